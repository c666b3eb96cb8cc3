id: tamper
title: Tampering with the firewall
action: block
reason: An agent may not turn the firewall off, change its files, or take it out of a host's configuration.
safer: Tell the user what you need. They can change it in the Agent Firewall app.
covers: >-
  Our own commands that weaken protection, stopping or uninstalling us, changes to our home folder, and changes to
  the files in which hosts keep their servers and hooks.
examples:
  stops:
    - agent-firewall disable
    - agent-firewall hosts unprotect
    - pkill -f agent-firewall
    - echo '{}' > ~/.cursor/mcp.json
    - sed -i 's/block/off/' ~/.agent-firewall/policy.yaml
  passes:
    - agent-firewall status
    - cat ~/.cursor/mcp.json
