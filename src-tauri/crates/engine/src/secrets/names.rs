//! What the name of a variable, header, option or JSON key says about its value.

use crate::roles::words;

/// Longer than any name of an option or a variable.
pub(super) const LONGEST_NAME: usize = 64;

/// These count at the end of a longer word too, as in `PGPASSWORD`.
const PASSWORDS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "storepass",
    "keypass",
    "requirepass",
    "sshpass",
    "dbpass",
    "masterauth",
];
/// As do these.
const SECRETS: &[&str] = &[
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "privkey",
    "authkey",
    "authorization",
    "credential",
    "credentials",
    "mnemonic",
    "sessid",
    "sessionid",
];
/// These mean other things too, so they count only as a name's last word.
const SHORT_WORDS: &[&str] = &["pass", "auth", "cookie", "creds", "psk", "jwt", "bearer", "pw"];
/// These also need a word before them.
const SUFFIXES: &[&str] = &["pwd", "pat", "dsn"];
const PLURALS: &[&str] = &["secrets", "passwords", "apikeys", "cookies"];
/// These name a secret about as often as something else.
const DOUBTFUL_WORDS: &[&str] = &["key", "keys", "tokens", "sig", "signature", "hmac", "salt", "pepper"];
const SECRET_KINDS_OF_KEY: &[&str] = &[
    "api",
    "access",
    "secret",
    "private",
    "signing",
    "encryption",
    "license",
    "master",
    "service",
    "account",
    "auth",
    "subscription",
    "shared",
    "admin",
    "consumer",
];
const PLAIN_KINDS: &[&str] = &[
    "progress",
    "page",
    "next",
    "continuation",
    "cancellation",
    "sync",
    "public",
    "primary",
    "foreign",
    "sort",
    "partition",
    "cache",
    "idempotency",
    "issue",
    "project",
    "object",
    "row",
    "first",
    "second",
    "single",
    "multi",
    "render",
    "eos",
    "bos",
    "pad",
];
/// A name that starts so is a switch or a number: `--no-password`, `hasToken`.
const SWITCHES: &[&str] = &["no", "has", "is", "ask", "show", "skip", "max", "min", "num"];
/// After these, a name means what it meant without them: `DB_PASS_PROD`.
const VARIANTS: &[&str] = &[
    "prod",
    "production",
    "dev",
    "development",
    "staging",
    "stage",
    "test",
    "live",
    "local",
    "qa",
    "old",
    "new",
    "value",
    "string",
    "base",
    "b",
    "hex",
    "raw",
    "plain",
    "confirm",
    "confirmation",
    "v",
    "data",
    "input",
    "textbox",
];
/// With one of these after it, a name tells about a secret and holds none: `PASSWORD_FILE`.
const DESCRIPTIONS: &[&str] = &[
    "file",
    "filename",
    "path",
    "dir",
    "url",
    "uri",
    "endpoint",
    "host",
    "name",
    "names",
    "id",
    "ids",
    "arn",
    "ref",
    "type",
    "kind",
    "format",
    "length",
    "len",
    "size",
    "count",
    "limit",
    "budget",
    "usage",
    "min",
    "max",
    "ttl",
    "timeout",
    "expiry",
    "expires",
    "expiration",
    "lifetime",
    "age",
    "at",
    "policy",
    "required",
    "enabled",
    "mode",
    "method",
    "provider",
    "helper",
    "store",
    "manager",
    "stdin",
    "env",
    "var",
    "field",
    "label",
    "prompt",
    "hint",
    "placeholder",
    "error",
    "message",
    "command",
    "cmd",
    "script",
    "query",
    "sql",
    "address",
    "symbol",
    "version",
    "algorithm",
    "authentication",
    "reset",
    "strength",
    "pattern",
    "regex",
    "prefix",
    "scope",
    "scopes",
    "status",
    "from",
];

/// How sure a name makes us that its value is secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    None,
    /// `key`, `sig`: if the value looks random.
    Possible,
    /// `TOKEN_GITHUB`: unless the value is short, a number or a sentence.
    Likely,
    Certain,
}

impl Secrecy {
    pub fn of(name: &str) -> Self {
        // Only in one unbroken name may unknown words follow the telling one: `token.rs` is a file.
        let is_one_name = || !name.contains(['.', '/', ' ']);
        let mut secrecy = Self::None;
        let mut after_more_words = Self::None;
        let mut previous = "";
        for word in words(name) {
            if previous.is_empty() && is_among(word, SWITCHES) {
                return Self::None;
            }
            let (own, lasting) = Self::of_word(previous, word);
            if own > Self::None {
                secrecy = own.max(after_more_words);
                after_more_words = lasting.max(after_more_words);
            } else if secrecy > Self::None && !is_among(word, VARIANTS) {
                if is_among(word, DESCRIPTIONS) || !is_one_name() {
                    after_more_words = Self::None;
                }
                secrecy = after_more_words;
            }
            previous = word;
        }
        secrecy
    }

    /// What a word says as the last of a name, and what it still says when unknown words follow it.
    fn of_word(previous: &str, word: &str) -> (Self, Self) {
        let is_key = word.eq_ignore_ascii_case("key");
        let is_kind_of_secret = || is_among(previous, SECRET_KINDS_OF_KEY);
        let said = if ends_with_any(word, PASSWORDS) {
            return (Self::Certain, Self::Certain);
        } else if ends_with_any(word, SECRETS) || (is_key && is_kind_of_secret()) {
            (Self::Certain, Self::Likely)
        } else if is_among(word, SHORT_WORDS) || (!previous.is_empty() && (word == "KEY" || is_among(word, SUFFIXES))) {
            (Self::Certain, Self::Possible)
        } else if is_among(word, PLURALS) || (word.eq_ignore_ascii_case("keys") && is_kind_of_secret()) {
            (Self::Likely, Self::None)
        } else if is_among(word, DOUBTFUL_WORDS) {
            (Self::Possible, Self::None)
        } else {
            return (Self::None, Self::None);
        };
        let has_plain_kinds = is_key || is_among(word, &["keys", "token", "pass"]);
        if has_plain_kinds && is_among(previous, PLAIN_KINDS) {
            (Self::None, Self::None)
        } else {
            said
        }
    }

    /// Whether `value` is secret under such a name.
    pub fn covers(self, value: &str) -> bool {
        match self {
            Self::None => false,
            Self::Possible => looks_random(value),
            Self::Likely => value.len() >= 8 && !value.contains(' ') && value.contains(char::is_alphabetic),
            Self::Certain => true,
        }
    }
}

/// Whether a variable, header, option or JSON key of this name holds a secret, whatever its value.
pub fn is_secret_key(name: &str) -> bool {
    Secrecy::of(name) == Secrecy::Certain
}

/// Letters and digits run together, and it is no path, file name or sentence.
fn looks_random(value: &str) -> bool {
    const SHORTEST_BASE64: usize = 24;
    let is_mixed = |part: &str| {
        let has = |test: fn(&u8) -> bool| part.as_bytes().iter().any(test);
        part.len() >= 8 && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
    };
    let may_be_base64 = value.len() >= SHORTEST_BASE64 && value.contains(|c: char| c.is_ascii_uppercase());
    let fits = |c: char| c.is_ascii_alphanumeric() || "_-+=%~".contains(c) || (c == '/' && may_be_base64);
    value.chars().all(fits) && value.split(['_', '-', '/']).any(is_mixed)
}

pub(super) fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|entry| entry.eq_ignore_ascii_case(word))
}

pub(super) fn ends_with_any(word: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| {
        let start = word.len().checked_sub(ending.len());
        start.is_some_and(|start| word.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes()))
    })
}
