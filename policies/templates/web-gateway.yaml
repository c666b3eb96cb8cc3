# Web gateway: the agent reads the public web, and nothing on this machine.
version: 1

tools:
  case_insensitive: true
  allow: ["fetch", "fetch_*", "search", "web*", "*web_search", "http[._]*", "browser[._]*"]
  deny: ["*upload*", "*evaluate*", "*run_code*"]

kinds:
  writes: ask # a click can buy something
  destroys: block
  sends: block

resources:
  allow_schemes: [http, https]

# This reads a URL as it is written. It cannot see a public name that resolves to a private address.
arguments:
  - id: public-web-only
    regex: '(?i)^\s*(file:|[a-z]+:[/\\]+([^/@]*@)?((localhost|[^/?#]*\.(local|internal|localhost))\.?([:/?#]|$)|(0|10|127|169\.254|192\.168|172\.(1[6-9]|2\d|3[01]))\.\d|\[|(0x[0-9a-f.x]+|0[\d.]*|\d+)([:/?#]|$)))'
    reason: The policy allows the public web, and this address is local or private.
  - id: scheme-needed
    key: "*url"
    regex: '^\s*([^:]*(/|$)|[^:/]*:\d|[^/]*@|\[)'
    reason: The policy allows only addresses that start with http:// or https://.

# Web pages are where injected instructions come from.
inspection:
  action: redact
