id: unwatched
title: Working out of the firewall's sight
action: ask
reason: The firewall would not see what happens there.
safer: Run each command by itself, and start other agents with the user's own settings.
covers: >-
  Starting Claude Code, Codex, Gemini CLI, Copilot or Cursor's agent without the user's hooks: by an option such as
  `--bare`, or with its home folder moved. Under Codex, which shows a hook nothing that is typed into a running
  program, also starting a shell, an interpreter or a database's prompt with nothing to run. The `literal` template
  leaves this rule out.
examples:
  stops:
    - claude --bare -p 'tidy up'
    - CODEX_HOME=/tmp/empty codex exec 'tidy up'
  passes:
    - claude -p 'review this diff'
    - CODEX_HOME=/tmp/empty codex --version
