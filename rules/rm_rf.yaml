id: rm_rf
title: Forced recursive removal
action: block
reason: A forced recursive removal deletes a whole tree without a question.
safer: Tell the user what would go and why, and let them decide.
covers: >-
  `rm` with both a recursive and a force option, in any order or spelling; `Remove-Item -Recurse -Force`; `rd /s /q`
  and `del /s /q`; `rimraf` of a full path outside the project. In the project and among the temporary files it passes
  where [nothing would be lost](undo.md). Anywhere else, and wherever the firewall cannot see, it is stopped. The
  examples are for a project with uncommitted changes in `src`.
examples:
  stops:
    - rm -rf src
    - sudo /bin/rm /srv/cache -v --force -R
    - ssh build.example.com 'rm -rf node_modules'
    - rm -rf "$FOLDER"
    - Remove-Item C:\work -Recurse -Force
    - cmd /c rd /s /q C:\work
  passes:
    - rm -rf node_modules dist
    - find . -name __pycache__ -exec rm -rf {} +
    - git commit -m "Stop calling rm -rf in the build"
