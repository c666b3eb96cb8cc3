# Untrusted servers: for servers whose authors or content you do not know.
version: 1

rules:
  secret_exfil: block
  persistence: block

# A server may ask to use your model, or to see your folders.
methods:
  ask: ["sampling/*", "roots/list"]

inspection:
  action: block
  withhold: changed
  excerpt: true
