# Read only: the agent may look, but not change or send anything.
# A call is judged by what it does: its tool's verb, its command, its SQL. What we do not know counts as a write.
version: 1

kinds:
  writes: block
  destroys: block
  sends: block

# For a tool whose name misleads:
# tool_kinds:
#   - { tool: forecast, is: [reads] }
