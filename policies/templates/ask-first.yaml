# Ask first: reading is free, and anything that changes something waits for you.
# A call is judged by what it does: its tool's verb, its command, its SQL. What we do not know counts as a write.
# Where nobody can answer, those calls are blocked.
version: 1

kinds:
  writes: ask
  destroys: ask
  sends: ask

# For a tool whose name misleads:
# tool_kinds:
#   - { tool: forecast, is: [reads] }
