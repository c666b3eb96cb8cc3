# Strict allow list: servers connect, but only what is listed can be used.
# Fill the lists by hand, with "Lock to current tools", or with Learn after a while in Observe.
version: 1

tools:
  strict: true
  allow: []

prompts:
  strict: true
  allow: []

resources:
  strict: true
  normalize: true
  allow: []

inspection:
  withhold: changed
