# Agent Firewall's policy. A change reaches running servers within a second.
# Patterns match a whole value: * is any text, ? is one character.
version: 1

# What each built-in rule does: block, ask, flag (pass and log) or off.
rules:
  rm_rf: block
  system_destruct: block
  drop_table: block
  truncate: block
  secret_leak: block
  pipe_to_shell: block
  reverse_shell: block
  tamper: block
  data_loss: ask
  git_danger: ask
  git_supply: ask
  persistence: ask
  secret_exfil: ask
  hijack: ask
  irreversible: ask
  unwatched: ask

# Tools by name. An allow list that is not empty blocks every tool outside it.
# methods, prompts and resources take the same lists.
tools:
  deny: []
  ask: []

# Text that comes back from a server is checked for injected instructions.
inspection:
  action: flag # or redact, or block
  threshold: 5
  withhold: suspicious # or changed: hide every changed tool until you accept it

# Any of the above for one server, under the name that its host gives it:
# servers:
#   github:
#     tools:
#       deny: ["delete_*"]
