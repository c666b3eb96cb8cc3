id: git_supply
title: Fetching other people's code with Git
action: ask
reason: Cloning a repository or a submodule brings code onto this machine that nobody here has reviewed.
safer: Read the code on the web, or ask the user to clone it.
covers: >-
  `git clone`, `gh repo clone`, and the forms of `git submodule` that fetch or change something. A yes to a clone
  covers later clones from that host in the same agent session, and a clone of a folder on this machine passes.
examples:
  stops:
    - git clone https://example.com/tool.git
    - git submodule add https://example.com/lib.git vendor/lib
  passes:
    - git submodule status
    - git fetch origin
