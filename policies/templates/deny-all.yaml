# Deny all: servers connect, and can do nothing. An emergency stop that breaks no host.
version: 1

tools:
  deny: ["*"]

# The gateway has no tools, so its requests are stopped by their kind.
kinds:
  reads: block
  writes: block
  destroys: block
  sends: block

prompts:
  deny: ["*"]

resources:
  deny: ["*"]

methods:
  deny: ["sampling/*", "elicitation/*", "roots/*", "completion/*"]
