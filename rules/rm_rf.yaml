id: rm_rf
title: Forced recursive removal
action: block
reason: A forced recursive removal deletes a whole tree without a question, and cannot be undone.
safer: Remove the files by name, use rm -r without -f, or move the folder to the trash.
covers: >-
  `rm` with both a recursive and a force option, in any order or spelling; `Remove-Item -Recurse -Force`; `rd /s /q`
  and `del /s /q`; `rimraf` of a full path outside the project.
examples:
  stops:
    - rm -rf node_modules
    - sudo /bin/rm cache -v --force -R
    - find . -name dist -exec sh -c 'rm -fr "$1"' _ {} +
    - Remove-Item C:\work -Recurse -Force
    - cmd /c rd /s /q C:\work
  passes:
    - rm -r node_modules
    - rm -f notes.txt
    - git commit -m "Stop calling rm -rf in the build"
