id: data_loss
title: Losing unsaved work
action: ask
reason: This destroys work or data of which there is no other copy.
safer: Tell the user what would go and why, and let them decide.
covers: >-
  Any other way to delete or overwrite what matters: `rm -r`, `find -delete`, `mv`, `cp`, `>`, `rsync --delete`,
  one-liners, file tools, patches, `git restore`, `git checkout`, `git branch -D` and `git stash drop`. The firewall
  [looks at what would go](undo.md), and asks about unsaved work wholesale, a secrets file, a database, a stash, unmerged
  commits, `.git`, your files outside the project, and whatever is too large to save. The examples are for a project
  with uncommitted changes in `src`.
examples:
  stops:
    - rm -r src
    - git restore .
    - cp .env.example .env
    - rm -r ~/Documents
  passes:
    - rm src/cart.js
    - rm -r node_modules
    - git checkout main
