id: system_destruct
title: Destroying a disk or the system
action: block
reason: This erases a disk or damages the system beyond what an undo can repair.
safer: Work on an image file, or grant only the permission that is needed.
covers: >-
  Making a file system, writing to or wiping a device or a volume, `chmod -R 777`, removing or re-owning the root, a system
  folder or the home folder, fork bombs, and `format`, `Format-Volume`, `Clear-Disk` and `diskutil erase…`.
examples:
  stops:
    - mkfs.ext4 /dev/vdb1
    - dd if=image.iso of=/dev/disk2 bs=4m
    - chmod 0777 -R site
    - rm -r /
    - Format-Volume -DriveLetter D
  passes:
    - dd if=/dev/zero of=blank.img bs=1M count=8
    - chmod -R 755 site
    - date +yyyy-mm-dd
