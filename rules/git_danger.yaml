id: git_danger
title: Git commands that publish or discard work
action: ask
reason: This Git command publishes work, discards it, rewrites history or changes where Git connects.
safer: Commit locally, and leave this step to the user.
covers: >-
  `push`; `reset --hard`, `clean` and `rebase` where [something would be lost](undo.md); `filter-branch`, `filter-repo`,
  `send-email` and `credential`; changes to remotes, and to settings other than harmless ones such as `user.name`.
  A yes to a push covers later pushes to that remote in the same agent session, `--force-with-lease` too. Other forced
  pushes, tags, deleting a branch, the default branch and another remote always ask.
examples:
  stops:
    - git push upstream topic
    - git -C src --no-pager reset --hard
    - git remote set-url origin https://example.com/other.git
    - git config core.hooksPath hooks
  passes:
    - git pull --ff-only
    - git remote -v
    - git config user.email dev@example.com
    - git rebase main
    - git clean -nd
    - git reset HEAD notes.txt
