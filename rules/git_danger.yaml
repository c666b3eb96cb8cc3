id: git_danger
title: Git commands that publish or discard work
action: ask
reason: This Git command publishes work, discards it, rewrites history or changes where Git connects.
safer: Commit locally, or use git stash or git revert, and leave this step to the user.
covers: >-
  `push`, `reset --hard` and `--merge`, `clean`, `rebase`, `filter-branch`, `filter-repo`, `send-email`,
  `credential`, and changes to remotes and configuration. Read-only forms, dry runs, `rebase --abort` and
  `rebase --continue` pass.
examples:
  stops:
    - git push upstream topic
    - git -C app --no-pager reset --hard v2
    - git remote set-url origin https://example.com/other.git
    - git config core.hooksPath hooks
  passes:
    - git pull --ff-only
    - git remote -v
    - git config --get user.email
    - git clean -nd
    - git reset HEAD notes.txt
