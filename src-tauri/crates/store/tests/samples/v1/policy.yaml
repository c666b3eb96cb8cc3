# Every top-level key of version 1.
version: 1
metadata: { note: a sample }
methods: { deny: ["sampling/*"] }
tools: { allow: ["read_*", query], ask: [deploy], strict: true, case_insensitive: true }
prompts: { deny: ["*"] }
resources: { allow_schemes: [file], deny_schemes: [http], deny: ["*.key"], normalize: true }
rules: { git_supply: flag, truncate: off }
arguments:
  - { id: no-production, tool: query, key: database, match: "prod*", regex: "^p", action: ask, reason: It is live. }
roles:
  - { tool: query, key: text, role: sql }
exceptions:
  - { rule: git_danger, server: shell, tool: execute_bash_command, match: git push, note: mine }
inspection: { enabled: true, action: redact, threshold: 6, thresholds: { tools: 4 }, excerpt: true, withhold: changed }
semantic: { threshold: 0.9 }
containment: { hosts: [example.com], read: [/srv], write: [/srv/out], programs: [git], best_effort: false }
servers:
  files:
    tools: { deny: [read_media_file] }
