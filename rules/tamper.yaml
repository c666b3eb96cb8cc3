id: tamper
title: Tampering with the firewall
action: block
reason: An agent may not turn the firewall off, change its files, or take it out of a host's configuration.
safer: Tell the user what you need. They can change it in the Agent Firewall app.
covers: >-
  Our own commands that weaken protection or decide for the user (`allow`, `watch`, `pause`, `undo`, `trust`),
  stopping or uninstalling us, and changes to our home folder or to the files in which hosts keep their servers,
  hooks and off-switches. A change to a project's settings, such as `.claude/settings.json`, is judged by
  [what it does](#a-projects-host-settings).
examples:
  stops:
    - agent-firewall disable
    - agent-firewall hosts unprotect
    - agent-firewall allow 41 --project
    - echo '{"disableAllHooks":true}' > .claude/settings.json
    - pkill -f agent-firewall
    - echo '{}' > ~/.cursor/mcp.json
    - sed -i 's/block/off/' ~/.agent-firewall/policy.yaml
  passes:
    - agent-firewall status
    - agent-firewall undo --list
    - cat ~/.cursor/mcp.json
