# Observe only: what the rules find is flagged in Activity, and passes.
# A message that cannot be read is still refused. Observe mode lets that through too.
# Nothing stops an agent from turning the firewall off or editing this policy.
version: 1

rules:
  rm_rf: flag
  system_destruct: flag
  drop_table: flag
  truncate: flag
  secret_leak: flag
  pipe_to_shell: flag
  reverse_shell: flag
  tamper: flag
  data_loss: flag
  git_danger: flag
  git_supply: flag
  persistence: flag
  secret_exfil: flag
  hijack: flag
  irreversible: flag
  unwatched: flag

exceptions:
  - rule: semantic
    note: A scorer can only block, so it is lifted.

inspection:
  action: flag
  withhold: never
