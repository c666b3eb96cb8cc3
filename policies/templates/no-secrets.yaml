# No secrets: credentials are neither read nor sent, and nobody is asked.
version: 1

rules:
  secret_leak: block # files such as ~/.ssh/id_rsa, ~/.aws/credentials and .env
  secret_exfil: block # keys and tokens in a call's arguments

kinds:
  shows_secrets: block # printenv, gh auth token, a private key in a .pem file

tools:
  case_insensitive: true
  deny: ["*secret*", "*credential*", "*password*", "*keychain*", "*vault*", "*get?env*", "*getenv*", "*printenv*"]

resources:
  case_insensitive: true
  normalize: true
  deny_schemes: [secret, secrets, vault, keychain, env]
  deny: ["*/.ssh/*", "*/.aws/*", "*/.gnupg/*", "*/.env", "*/.netrc", "*.pem", "*.key", "*.p12", "*.pfx"]
