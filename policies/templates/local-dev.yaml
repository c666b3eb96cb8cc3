# Local development: files, shell and git work freely on this machine.
# Tool names are only a hint. To keep a server off the network for certain, use Contain mode.
version: 1

rules:
  git_supply: flag # cloning is everyday work; pushing and rewriting history still ask

tools:
  case_insensitive: true
  ask: ["fetch", "fetch_*", "*web*", "*http*", "*browser*", "*upload*", "*send*", "*deploy*", "*publish*"]

# Resources that live on another machine.
resources:
  deny_schemes: [http, https, ftp, sftp, ws, wss, s3, gs, smtp, imap]
