//! Values that are secret because of the name beside them: `PASSWORD=…`, `"apiKey": "…"`, `--token …`, `user:…@host`.

use std::ops::Range;

use super::formats::length_while;
use crate::roles::{is_listed, words};

const LONGEST_NAME: usize = 64;
const LONGEST_VALUE: usize = 4096;
/// How far before an option its program is looked for.
const PROGRAM_REACH: usize = 256;

/// Whether a variable, header, option or JSON key of this name holds a secret.
pub fn is_secret_key(name: &str) -> bool {
    const ENDINGS: &[&str] = &[
        "password",
        "passwd",
        "passphrase",
        "secret",
        "apikey",
        "authorization",
        "credential",
        "credentials",
    ];
    const KEY_KINDS: &[&str] = &[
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
    ];
    const PLAIN_TOKENS: &[&str] = &["progress", "page", "next", "continuation", "cancellation", "sync"];
    let (before, last) = words(name).fold(("", ""), |(_, before), word| (before, word));
    let among = |word: &str, list: &[&str]| list.iter().any(|entry| entry.eq_ignore_ascii_case(word));
    let ends_with = |ending: &str| {
        last.len()
            .checked_sub(ending.len())
            .is_some_and(|start| last[start..].eq_ignore_ascii_case(ending))
    };
    ENDINGS.iter().any(|ending| ends_with(ending))
        || (ends_with("token") && !among(before, PLAIN_TOKENS))
        || among(last, &["cookie", "auth"])
        || (!before.is_empty() && among(last, &["pass", "pwd", "pat", "dsn"]))
        || (last.eq_ignore_ascii_case("key") && (among(before, KEY_KINDS) || (last == "KEY" && !before.is_empty())))
}

pub(super) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let bytes = text.as_bytes();
    let mut done = 0;
    for at in memchr::memchr3_iter(b'=', b':', b'-', bytes) {
        if at < done {
            continue;
        }
        let value = match bytes[at..] {
            [b':', b'/', b'/', ..] => url_password(bytes, at + 3),
            [b'-', b'-', b'a'..=b'z', ..] => option_value(text, at + 2).or_else(|| login(bytes, at)),
            [b'-', ..] => login(bytes, at),
            _ => assigned_value(text, at),
        };
        if let Some(value) = value.filter(|value| !value.is_empty() && text.get(value.clone()).is_some()) {
            done = value.end;
            found.push(value);
        }
    }
    // `contains` needs no setting up, unlike the search itself.
    for verb in ["configure set ", "config set "]
        .into_iter()
        .filter(|verb| text.contains(verb))
    {
        let values = text
            .match_indices(verb)
            .filter_map(|(at, _)| option_value(text, at + verb.len()));
        found.extend(values.filter(|value| !value.is_empty() && text.get(value.clone()).is_some()));
    }
}

/// The password of an option that means something else to other programs: `curl -u bob:…`, `mysql -p…`.
fn login(bytes: &[u8], at: usize) -> Option<Range<usize>> {
    let before = bytes[at.saturating_sub(PROGRAM_REACH)..at].strip_suffix(b" ")?;
    let follows = |programs| {
        let command = before.rsplit(|byte| b";|&".contains(byte)).next().unwrap_or_default();
        let mut words = command.split(|byte| byte.is_ascii_whitespace() || b"\"'(/".contains(byte));
        words.any(|word| str::from_utf8(word).is_ok_and(|word| is_listed(word, programs)))
    };
    let option = ["-u ", "-u", "--user ", "--user=", "--proxy-user ", "-p ", "-p"]
        .into_iter()
        .find(|option| bytes[at..].starts_with(option.as_bytes()))?;
    let is_login = match option {
        "-p" => follows("mysql mysqldump mysqladmin mariadb mariadb-dump"),
        "-p " => before.ends_with(b"sshpass") || follows("login"),
        _ => follows("curl"),
    };
    let value = is_login.then(|| value_at(bytes, at + option.len()))??;
    if option.starts_with("-p") {
        return Some(value);
    }
    let start = value.start + memchr::memchr(b':', bytes.get(value.clone())?)? + 1;
    (bytes.get(start) != Some(&b'$')).then_some(start..value.end)
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

fn ends_bare_value(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b"\"'\\`&;|<>(),".contains(&byte)
}

fn window(bytes: &[u8], start: usize, length: usize) -> &[u8] {
    &bytes[start..bytes.len().min(start + length)]
}

fn url_password(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    let rest = window(bytes, start, LONGEST_VALUE);
    let authority = &rest[..length_while(rest, |byte| {
        byte != b'/' && (b"()".contains(&byte) || !ends_bare_value(byte))
    })];
    // A mask must not hide a command.
    let authority = &authority[..memchr::memmem::find(authority, b"$(").unwrap_or(authority.len())];
    let end = memchr::memrchr(b'@', authority)?;
    let colon = memchr::memchr(b':', &authority[..end])?;
    (authority[colon + 1] != b'$').then_some(start + colon + 1..start + end)
}

fn option_value(text: &str, start: usize) -> Option<Range<usize>> {
    let end = start + length_while(window(text.as_bytes(), start, LONGEST_NAME), is_name_byte);
    let takes_value = matches!(text.as_bytes()[end..], [b' ', next, ..] if next != b'-');
    (takes_value && is_secret_key(&text[start..end])).then(|| value_at(text.as_bytes(), end + 1))?
}

fn assigned_value(text: &str, separator: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let before = &bytes[separator.saturating_sub(LONGEST_NAME)..separator];
    let padding = before.iter().rev().take_while(|byte| b" \"'\\".contains(byte)).count();
    let name_end = separator - padding;
    let name_length = before
        .iter()
        .rev()
        .skip(padding)
        .take_while(|&&byte| is_name_byte(byte))
        .count();
    let name = text.get(name_end - name_length..name_end)?;
    if !is_secret_key(name) {
        return (bytes[separator] == b'=' && padding == 0).then(|| doubtful_value(bytes, name, separator))?;
    }

    let start = separator + 1 + length_while(window(bytes, separator + 1, 8), |byte| byte == b' ');
    let value = value_at(bytes, start)?;
    let is_quoted = matches!(bytes[start], b'"' | b'\'' | b'\\');
    let is_tight = bytes[separator] == b'=' && padding == 0 && start == separator + 1;
    if is_quoted || is_tight || value.start > start {
        return Some(value);
    }
    // Prose, source code and JSON numbers also follow such names.
    let is_json_key = bytes[name_end..separator].contains(&b'"');
    let looks_random = value.len() >= 6 && bytes[value.clone()].iter().any(u8::is_ascii_digit);
    (!is_json_key && (looks_random || name.eq_ignore_ascii_case("cookie"))).then_some(value)
}

/// `Pwd=` and `key=` also name a folder, a file or a column, so the value must look the part.
fn doubtful_value(bytes: &[u8], name: &str, separator: usize) -> Option<Range<usize>> {
    let value = is_listed(name, "pwd key --key").then(|| value_at(bytes, separator + 1))??;
    let text = bytes.get(value.clone())?;
    let is_secret = if name.eq_ignore_ascii_case("pwd") {
        !matches!(text, [b'/' | b'~' | b'.', ..] | [_, b':', ..])
    } else {
        text.len() >= 8 && text.iter().any(u8::is_ascii_digit) && !text.iter().any(|byte| b"./".contains(byte))
    };
    is_secret.then_some(value)
}

/// The quoted or bare value at `start`, without an authentication scheme. References such as `$TOKEN` are no secret.
fn value_at(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    let (opening, quote) = match bytes[start..] {
        // In `"token=","next"` the quote closes a string and opens none.
        [b'"', b',' | b':' | b']' | b'}', ..] => return None,
        [b'\\', b'"', _, ..] => (2, true),
        [b'"' | b'\'', _, ..] => (1, true),
        _ => (0, false),
    };
    let mut start = start + opening;
    let closing = &bytes[start - opening..start];
    let schemes = ["Bearer ", "bearer ", "Basic ", "token ", "Token "];
    start += schemes
        .iter()
        .find(|scheme| bytes[start..].starts_with(scheme.as_bytes()))
        .map_or(0, |s| s.len());
    let rest = window(bytes, start, LONGEST_VALUE);
    if b"$[{<=".contains(rest.first()?) {
        return None;
    }
    let bare = length_while(rest, |byte| !ends_bare_value(byte));
    let length = if quote {
        quoted_length(rest, closing).unwrap_or(bare)
    } else {
        bare
    };
    Some(start..start + length)
}

/// `None` if the quote stays open or could hold a command, which a mask must not hide from whoever approves it.
fn quoted_length(rest: &[u8], closing: &[u8]) -> Option<usize> {
    let mut at = 0;
    let mut spaced = false;
    let mut operator = false;
    while !rest.get(at..)?.starts_with(closing) {
        match *rest.get(at)? {
            b'\n' | b'"' => return None,
            b'\\' => at += 1,
            b' ' => spaced = true,
            b';' | b'|' | b'&' | b'`' | b'(' => operator = true,
            _ => {}
        }
        at += 1;
    }
    (!(spaced && operator)).then_some(at)
}

#[cfg(test)]
mod tests {
    use crate::secrets::{MASK, mask};

    #[test]
    fn a_password_is_known_by_its_program_or_its_place() {
        for shape in [
            "curl -s -u bob:§ https://example.com",
            "curl --user 'bob:§' https://example.com",
            r#"{"command":"mysql -uroot -p§"}"#,
            "sshpass -p § ssh -p 22 host",
            "docker login -u bob -p §",
            "aws configure set aws_secret_access_key §",
            "server --key=§",
            "Server=a;Pwd=§;",
            "https://example.com/mcp?key=§&a=1",
        ] {
            assert_eq!(mask(&shape.replace('§', "hunter2abc")), shape.replace('§', MASK));
        }
        assert_eq!(mask("postgres://u:pa(ss@h/d"), "postgres://u:[masked]@h/d");
    }

    #[test]
    fn the_same_options_of_other_programs_are_left_alone() {
        for text in [
            "docker run -u 1000:1000 -p8080:80 app",
            "mysql -u root -p shop; mkdir -pv a",
            "curl -u bob:$PASS https://example.com",
            "aws configure set region eu-west-1",
            "sort --key=2 a; server --key=tls/dev1.key; PWD=/srv/app1",
            "https://example.com/?key=name",
            "curl http://a:b$(id)@example.com",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
