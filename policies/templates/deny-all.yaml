# Deny all: servers connect, and can do nothing. An emergency stop that breaks no host.
version: 1

tools:
  deny: ["*"]

prompts:
  deny: ["*"]

resources:
  deny: ["*"]

methods:
  deny: ["sampling/*", "elicitation/*", "roots/*", "completion/*"]
