//! Secrets on a command line: `--token …`, and the options that only their program gives away, such as `mysql -p…`.

use std::ops::Range;

use super::headers;
use super::names::{Secrecy, is_among};
use super::values::{is_variable, name_at, names_in, secret_at, skip_spaces, window_before};

/// How far before an option its program is looked for.
const PROGRAM_REACH: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// `-a SECRET` or `-aSECRET`.
    Value,
    /// Only `-pSECRET`: a word after it is something else.
    Joined,
    /// `-u user:SECRET`, with this between the two.
    Login(char),
    /// `-b 'a=1; b=2'`.
    Cookies,
}

/// Options, how they take the secret, and the programs or subcommands in which they do.
const OPTIONS: &[(&[&str], Form, &[&str])] = &[
    (
        &["-p"],
        Form::Joined,
        &[
            "mysql",
            "mysqldump",
            "mysqladmin",
            "mysqlimport",
            "mysqlsh",
            "mariadb",
            "mariadb-dump",
            "7z",
            "7za",
            "rar",
            "unrar",
        ],
    ),
    (
        &["-p"],
        Form::Value,
        &[
            "sshpass",
            "login",
            "mongo",
            "mongosh",
            "mongodump",
            "mongorestore",
            "mongoimport",
            "mongoexport",
            "cqlsh",
            "cypher-shell",
            "useradd",
        ],
    ),
    (
        &["-P"],
        Form::Value,
        &[
            "sqlcmd",
            "bcp",
            "osql",
            "mosquitto_pub",
            "mosquitto_sub",
            "zip",
            "unzip",
            "ipmitool",
            "ssh-keygen",
        ],
    ),
    (&["-N"], Form::Value, &["ssh-keygen"]),
    (
        &["-a"],
        Form::Value,
        &["redis-cli", "valkey-cli", "keydb-cli", "redis-benchmark"],
    ),
    (
        &["-w"],
        Form::Value,
        &[
            "ldapsearch",
            "ldapadd",
            "ldapmodify",
            "ldapdelete",
            "ldapwhoami",
            "add-generic-password",
            "add-internet-password",
        ],
    ),
    (&["-k", "-K"], Form::Value, &["enc"]),
    (&["--body", "--value", "-b"], Form::Value, &["secret", "put-parameter"]),
    (&["-u", "--user", "-U", "--proxy-user"], Form::Login(':'), &["curl"]),
    (&["-a"], Form::Login(':'), &["http", "https", "xh"]),
    (&["-u"], Form::Login(','), &["lftp"]),
    (&["-U", "--user"], Form::Login('%'), &["smbclient", "rpcclient"]),
    (&["-b", "--cookie"], Form::Cookies, &["curl"]),
];
/// An option after one of these is its own: `sshpass -p … ssh -p 22`.
const OTHER_PROGRAMS: &[&str] = &["ssh", "scp", "sftp", "mkdir"];

/// The secret of the option whose first dash is at `dash`.
pub(super) fn value(text: &str, dash: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    if !matches!(bytes[..dash], [] | [.., b' ' | b'\t' | b'\n' | b'"' | b'\'']) {
        return None;
    }
    let option = name_at(text, dash);
    known_by_program(text, dash, option).or_else(|| {
        let end = dash + option.len();
        let start = skip_spaces(bytes, end);
        let secrecy = Some(Secrecy::of(option)).filter(|secrecy| start > end && *secrecy > Secrecy::None)?;
        let value = secret_at(text, start)?;
        (bytes.get(start) != Some(&b'-') && secrecy.covers(value.text)).then_some(value.span)
    })
}

fn known_by_program(text: &str, dash: usize, option: &str) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let option = if option.starts_with("--") {
        option
    } else {
        option.get(..2)?
    };
    let (_, form, _) = OPTIONS
        .iter()
        .find(|(options, _, programs)| options.contains(&option) && follows(bytes, dash, programs))?;
    let end = dash + option.len();
    let is_joined_by_equals = option.len() > 2 && bytes.get(end) == Some(&b'=');
    let start = skip_spaces(bytes, end + usize::from(is_joined_by_equals));
    let value = secret_at(text, start).filter(|_| bytes.get(start) != Some(&b'-'))?;
    match *form {
        Form::Joined if start > end => None,
        Form::Value | Form::Joined => (!is_port_mapping(value.text)).then_some(value.span),
        Form::Login(separator) => {
            let (user, password) = value.text.split_once(separator)?;
            // Some services take their key as the user name, with no password.
            let secret = if password.is_empty() {
                user.len() + 1
            } else {
                password.len()
            };
            let secret = value.span.end - secret..value.span.end;
            (!is_variable(&text[secret.clone()])).then_some(secret)
        }
        Form::Cookies => headers::pairs(text, value.span.start, b';'),
    }
}

/// As in `docker run --name mongo -p 27017:27017`.
fn is_port_mapping(value: &str) -> bool {
    value.contains(':') && value.chars().all(|c| c.is_ascii_digit() || ":.".contains(c))
}

/// Whether one of `programs` is named before `at`, in the same command.
pub(super) fn follows(bytes: &[u8], at: usize, programs: &[&str]) -> bool {
    let before = window_before(bytes, at, PROGRAM_REACH);
    let mut is_quoted = false;
    let previous_end = (0..before.len()).rev().find(|&index| {
        is_quoted ^= matches!(before[index], b'"' | b'\'');
        let ends_line = before[index] == b'\n' && !before[..index].ends_with(b"\\");
        !is_quoted && (ends_line || b";|&".contains(&before[index]))
    });
    let command = &before[previous_end.unwrap_or(0)..];
    // The scheme of a URL names no program.
    let words = command.split(u8::is_ascii_whitespace);
    let words = words.filter(|word| memchr::memmem::find(word, b"://").is_none());
    words
        .flat_map(names_in)
        .rev()
        .take_while(|name| !is_among(name, OTHER_PROGRAMS))
        .any(|name| is_among(name.trim_end_matches(".exe"), programs))
}
