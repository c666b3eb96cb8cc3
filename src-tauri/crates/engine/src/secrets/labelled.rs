//! Values that are secret because of what stands beside them. Each kind has a module; this one reads assignments:
//! `PASSWORD=…`, `"apiKey": "…"`, `'secret' => '…'`, `<password>…</password>`.

use std::ops::Range;

use super::formats::length_while;
use super::names::{Secrecy, ends_with_any, is_among, is_secret_key};
use super::values::{Value, length_before, name_before, names_in, secret_at, skip_spaces, window, window_before};
use super::{headers, options, statements, urls};

/// How far from a `value` the `name` of its pair is looked for.
const PAIR_REACH: usize = 128;
/// In a query string these carry a login, though elsewhere they are ordinary names.
const QUERY_NAMES: &[&str] = &["code", "session", "sid", "ticket"];
/// What follows `password:` in source code.
const TYPE_NAMES: &[&str] = &[
    "string", "str", "bytes", "text", "bool", "boolean", "int", "number", "any", "required", "optional", "inherit",
    "include", "read", "write",
];

pub(super) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let bytes = text.as_bytes();
    let mut done = 0;
    for (at, byte) in bytes.iter().enumerate() {
        let value = match byte {
            _ if at < done => continue,
            b':' if bytes[at..].starts_with(b"://") => urls::secret(text, at),
            b'=' | b':' => assigned_value(text, at),
            b'-' => options::value(text, at),
            b' ' => statements::value_after_word(text, at),
            b',' | b'(' => statements::argument(text, at),
            b'>' => element_text(text, at),
            b'@' => urls::login_without_scheme(text, at),
            _ => continue,
        };
        if let Some(value) = value.filter(|value| !value.is_empty() && text.get(value.clone()).is_some()) {
            done = value.end;
            found.push(value);
        }
    }
}

fn assigned_value(text: &str, separator: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let name_end = separator - length_before(bytes, separator, |byte| b" \t\"'\\]".contains(&byte));
    let name = name_before(text, name_end);
    let name_start = name_end - name.len();
    let is_in_query = matches!(bytes[..name_start], [.., b'?' | b'&']);
    let is_pwd = name.eq_ignore_ascii_case("pwd");
    let secrecy = match Secrecy::of(name) {
        Secrecy::None if is_pwd => Secrecy::Certain,
        Secrecy::None if is_in_query && is_among(name, QUERY_NAMES) => Secrecy::Possible,
        Secrecy::None if ends_with_any(name, &["value"]) => secrecy_of_pair(bytes, name_start..name_end),
        secrecy => secrecy,
    };
    if secrecy == Secrecy::None {
        return None;
    }

    let operator = match bytes[separator..] {
        [b':', b':', ..] => return None,
        [b':', b'=' | b'-', ..] | [b'=', b'>', ..] => 2,
        _ => 1,
    };
    let start = skip_spaces(bytes, separator + operator);
    // A bare word after a JSON key is a number, or `true`.
    if bytes[name_end..separator].contains(&b'"') && operator == 1 && !b"\"'\\".contains(bytes.get(start)?) {
        return None;
    }
    if let Some(header) = headers::value(text, name, start) {
        return Some(header);
    }
    let value = secret_at(text, start).filter(|value| secrecy.covers(value.text))?;
    // `PWD` also names the current folder.
    if is_pwd && matches!(value.text.as_bytes(), [b'/' | b'~' | b'.', ..] | [_, b':', ..]) {
        return None;
    }
    let has_no_spaces = name_end == separator && start == separator + operator;
    let is_assignment = has_no_spaces && (bytes[separator] == b'=' || operator == 2);
    // In `TOKEN= make` the value is empty.
    if bytes[separator] == b'=' && name_end == separator && !has_no_spaces && !value.is_quoted && !value.is_unusual() {
        return None;
    }
    let is_secret = value.is_quoted || value.has_scheme || is_assignment || is_setting(bytes, name_start, &value);
    is_secret.then_some(value.span)
}

/// Whether a bare value after `name:` or `name =` is a setting or a header, since prose and source code look so too.
fn is_setting(bytes: &[u8], name_start: usize, value: &Value) -> bool {
    let after = &bytes[value.end..];
    if after.starts_with(b"(") || is_among(value.text, TYPE_NAMES) {
        return false;
    }
    if value.text.len() >= 6 && value.text.contains(|c: char| c.is_ascii_digit()) {
        return true;
    }
    let indent = length_before(bytes, name_start, |byte| b" \t-".contains(&byte));
    let starts_line = matches!(bytes[..name_start - indent], [] | [.., b'\n' | b'"' | b'\'']);
    let ends_line = matches!(
        after,
        [] | [b'\r' | b'\n' | b'"' | b'\'', ..] | [b'\\', b'"', ..] | [b' ', b'#', ..]
    );
    let is_copied_variable = value.text.contains('.') && is_secret_key(value.text);
    starts_line && ends_line && !is_copied_variable
}

/// For the `value` in `name: API_KEY, value: …`, in whatever syntax and order.
fn secrecy_of_pair(bytes: &[u8], value_key: Range<usize>) -> Secrecy {
    let is_edge = |byte: &u8| b"{}<>".contains(byte);
    let before = window_before(bytes, value_key.start, PAIR_REACH).rsplit(is_edge).next();
    let after = window(bytes, value_key.end, PAIR_REACH).split(is_edge).next();
    let is_pair = |pair: &&[&str]| ends_with_any(pair[0], &["name"]) || is_among(pair[0], &["key", "ParameterKey"]);
    let [before, after] = [before, after].map(|part| names_in(part.unwrap_or_default()).collect::<Vec<_>>());
    let pair = before
        .windows(2)
        .rfind(is_pair)
        .or_else(|| after.windows(2).find(is_pair));
    pair.map_or(Secrecy::None, |pair| Secrecy::of(pair[1]))
}

/// The text of an XML element, given the `>` of its opening tag.
fn element_text(text: &str, bracket: usize) -> Option<Range<usize>> {
    const LONGEST_TEXT: usize = 256;
    let bytes = text.as_bytes();
    let name = name_before(text, bracket);
    if !bytes[..bracket - name.len()].ends_with(b"<") || !is_secret_key(name) {
        return None;
    }
    let start = bracket + 1;
    let end = start
        + length_while(window(bytes, start, LONGEST_TEXT), |byte| {
            !b"<\"\\`( \n".contains(&byte)
        });
    (bytes[end..].starts_with(b"</") && secret_at(text, start).is_some()).then_some(start..end)
}
