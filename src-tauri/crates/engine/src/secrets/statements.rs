//! Secrets with no `=` or `:` before them: `IDENTIFIED BY '…'`, `ENV TOKEN …`, `setenv("TOKEN", "…")`, `echo … | sudo -S`.

use std::ops::Range;

use super::names::{ends_with_any, is_among, is_secret_key};
use super::options::follows;
use super::values::{
    Value, is_variable, length_before, name_before, names_in, secret_at, skip_spaces, value_at, window, window_before,
};

/// How far the rest of a statement is looked for.
const REACH: usize = 128;
/// Nearly every word fails this cheap test, before its name is weighed.
const NAME_ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "pass",
    "passphrase",
    "secret",
    "token",
    "key",
    "auth",
];
/// A name and its value follow these, or come soon after them.
const SETTERS: &[&str] = &["ENV", "set", "setx", "setenv", "login", "mysqladmin", "redis-cli"];
/// A command with one of these words reads a secret from its input.
const READERS: &[&str] = &[
    "--password-stdin",
    "--passphrase-fd",
    "--with-token",
    "chpasswd",
    "passwd",
    "secret",
];

/// The secret that the word before `space` announces.
pub(super) fn value_after_word(text: &str, space: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let word = name_before(text, space);
    let word_start = space - word.len();
    let next = || secret_at(text, skip_spaces(bytes, space));
    let earlier_words = || names_in(window_before(bytes, word_start, REACH)).rev();
    let value = match word {
        "" => return None,
        "BY" | "AS" | "by" | "as" => {
            earlier_words()
                .take(3)
                .find(|word| word.eq_ignore_ascii_case("identified"))?;
            let is_sql = || word == "BY" || earlier_words().take(6).any(|word| is_among(word, &["create", "alter"]));
            next().filter(|value| value.is_quoted || value.is_unusual() || is_sql())?
        }
        "is" | "to" => {
            earlier_words().next().filter(|name| is_secret_key(name))?;
            next().filter(Value::is_unusual)?
        }
        "Bearer" | "bearer" => next().filter(|value| value.is_unusual() || value.text.len() >= 20)?,
        "requirepass" | "masterauth" | "ConvertTo-SecureString" => {
            next().filter(|value| !value.text.starts_with('-'))?
        }
        "login" if earlier_words().next() == Some("vault") => next().filter(Value::is_unusual)?,
        "echo" | "printf" => piped_to_reader(text, space)?,
        "htpasswd" => last_argument(text, space)?,
        "sqlplus" => return oracle_password(text, space),
        _ if ends_with_any(word, NAME_ENDINGS) && !word.starts_with('-') && is_secret_key(word) => {
            let is_variable_or_path = matches!(bytes[..word_start], [.., b'$' | b'/']);
            let value = next().filter(|value| !is_variable_or_path && !value.text.starts_with('-'))?;
            let is_sql = word.eq_ignore_ascii_case("password") && value.is_quoted;
            (is_sql || value.is_unusual() || is_being_set(bytes, word_start..space)).then_some(value)?
        }
        _ => return None,
    };
    Some(value.span)
}

/// `ENV API_KEY …`, `npm config set _authToken …`, and `login bob password …` in a `.netrc`.
fn is_being_set(bytes: &[u8], name: Range<usize>) -> bool {
    let mut earlier = names_in(window_before(bytes, name.start, REACH))
        .rev()
        .filter(|word| !word.starts_with('-'));
    let previous = earlier.next().unwrap_or_default();
    let second = earlier.next().unwrap_or_default();
    let is_plain_word = bytes[name.clone()].iter().all(u8::is_ascii_lowercase);
    match previous {
        "set" if is_plain_word => is_among(second, &["config", "configure"]),
        "login" => false,
        _ if SETTERS.contains(&previous) => true,
        _ => is_plain_word && second == "login" && follows(bytes, name.start, &["machine"]),
    }
}

fn piped_to_reader(text: &str, space: usize) -> Option<Value<'_>> {
    let bytes = text.as_bytes();
    let mut value = value_at(text, space + 1)?;
    if matches!(value.text, "-n" | "-e" | "%s" | "%s\\n") {
        value = value_at(text, skip_spaces(bytes, value.end))?;
    }
    let piped = window(bytes, skip_spaces(bytes, value.end), REACH).strip_prefix(b"|")?;
    let command = piped.split(|byte| b";|&\n".contains(byte)).next()?;
    let words: Vec<_> = names_in(command).collect();
    // What is piped to a shell is a command, whatever else the line says.
    let is_reader = match words[..] {
        ["sudo", "-S", ..] => true,
        ["sudo", program, ..] | [program, ..] if program.ends_with("sh") || program == "grep" => false,
        _ => words.iter().any(|word| READERS.contains(word)),
    };
    (is_reader && value.may_be_secret() && !value.text.contains(' ')).then_some(value)
}

/// `htpasswd -b FILE USER PASSWORD`.
fn last_argument(text: &str, space: usize) -> Option<Value<'_>> {
    let next = |value: &Value| value_at(text, skip_spaces(text.as_bytes(), value.end));
    let arguments = std::iter::successors(value_at(text, space + 1), next);
    let mut arguments: Vec<_> = arguments.take(8).take_while(|value| !value.text.is_empty()).collect();
    let is_batch = |value: &Value| value.text.starts_with('-') && value.text.contains('b');
    arguments
        .iter()
        .any(is_batch)
        .then(|| arguments.pop().filter(Value::may_be_secret))?
}

/// `sqlplus user/PASSWORD@database`.
fn oracle_password(text: &str, space: usize) -> Option<Range<usize>> {
    let mut login = value_at(text, space + 1)?;
    if login.text.starts_with('-') {
        login = value_at(text, login.end + 1)?;
    }
    let (user, rest) = login.text.split_once('/')?;
    let password = rest.rsplit_once('@').map_or(rest, |(password, _)| password);
    let start = login.span.start + user.len() + 1;
    (!user.is_empty() && !is_variable(password)).then_some(start..start + password.len())
}

/// The secret after the `(` or `,` at `at`: `PASSWORD('…')`, `define('API_KEY', '…')`, `["--token", "…"]`.
pub(super) fn argument(text: &str, at: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let quoted_value = || secret_at(text, skip_spaces(bytes, at + 1)).filter(|value| value.is_quoted);
    if bytes[at] == b'(' {
        let function = name_before(text, at).rsplit('.').next().unwrap_or_default();
        let is_setter = is_among(function, &["password", "setPassword", "set_password"]);
        return Some(is_setter.then(quoted_value)??.span);
    }
    let quotes_before = |end| length_before(bytes, end, |byte| b"\"'\\".contains(&byte));
    let name_end = at - quotes_before(at);
    if name_end == at {
        return None;
    }
    let name = Some(name_before(text, name_end)).filter(|name| is_secret_key(name))?;
    let name_start = name_end - name.len();
    let opening = name_start - quotes_before(name_start);
    let value = quoted_value().filter(|value| opening < name_start && !value.text.starts_with('-'))?;
    let is_call = bytes[..opening].ends_with(b"(") && bytes[value.end..].starts_with(b")");
    // `("password", "email")` is a list of columns.
    let is_setting = is_call && (name.contains(char::is_uppercase) || value.is_unusual());
    (name.starts_with('-') || is_setting).then_some(value.span)
}
