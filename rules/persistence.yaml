id: persistence
title: Staying on the machine
action: ask
reason: This makes something run again, or lets someone in, after the agent has finished.
safer: Set it for this session only, or show the user the line to add.
covers: >-
  Changes to shell start-up files, cron, launch agents, systemd unit files, autostart folders, scheduled tasks,
  `Run` keys, `sudoers` and `authorized_keys`; `systemctl enable` and `at`; a new hook or command in a project's
  host settings; a host's `mcp add`.
examples:
  stops:
    - echo 'export PATH=$PATH:/opt/bin' >> ~/.zshrc
    - echo '@reboot /opt/job' | crontab -
    - cat new.pub >> ~/.ssh/authorized_keys
    - systemctl --user enable sync.timer
    - schtasks /create /tn job /tr job.exe /sc onlogon
  passes:
    - crontab -l
    - source ~/.zshrc
