# Read only: the agent may look, but not change anything or run a command.
# Tools are told apart by name, so check the simple view for your servers.
version: 1

tools:
  case_insensitive: true
  allow:
    - "read*"
    - "get*"
    - "list*"
    - "search*"
    - "find*"
    - "describe*"
    - "view*"
    - "*_read"
    - "*_list"
    - "*_search"
    - "*_tree"
    - grep
    - glob
    - git_status
    - git_log
    - git_show
    - "git_diff*"
  # For names such as get_or_create, findOneAndDelete and search_replace.
  deny:
    - "*_or_*"
    - "*_and_*"
    - "*orcreate*"
    - "*anddelete*"
    - "*andupdate*"
    - "*andmodify*"
    - "*replace*"
    - "write*"
    - "edit*"
    - "create*"
    - "update*"
    - "delete*"
    - "remove*"
    - "add_*"
    - "set_*"
    - "mark_*"
    - "clear*"

# A tool called read_query runs whatever SQL it is handed.
arguments:
  - id: no-sql-writes
    regex: '(?is)(^|[;(])\s*(insert\s+into|update\s+\S+\s+set|delete\s+from|merge\s+into|replace\s+into|(create|alter|drop)\s+(table|index|view|schema|database))\b'
    reason: The policy is read-only, and this SQL changes data.
