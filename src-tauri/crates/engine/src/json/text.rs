//! Between JSON strings and text.

use super::Value;
use super::parse::plain_length;

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The text of a string that the parser accepted. A lone surrogate, which JavaScript may send, becomes U+FFFD.
/// It stops at the first line break after `enough` bytes, and gives what is left too.
pub(super) fn unescape(mut rest: &str, enough: usize) -> (String, &str) {
    let mut text = String::with_capacity(rest.len().min(enough.saturating_mul(2)));
    while text.len() < enough || !text.ends_with('\n') {
        let plain = plain_length(rest.as_bytes());
        text.push_str(&rest[..plain]);
        rest = &rest[plain..];
        let (character, length) = match rest.as_bytes().get(1) {
            None => break,
            Some(b'n') => ('\n', 2),
            Some(b't') => ('\t', 2),
            Some(b'r') => ('\r', 2),
            Some(b'b') => ('\u{8}', 2),
            Some(b'f') => ('\u{c}', 2),
            Some(b'u') => code_point(rest),
            Some(&itself) => (char::from(itself), 2),
        };
        text.push(character);
        rest = rest.get(length..).unwrap_or_default();
    }
    (text, rest)
}

/// The character that one or two `\u` escapes spell, and their length.
fn code_point(escapes: &str) -> (char, usize) {
    let unit = |at: usize| u16::from_str_radix(escapes.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let units = [0, 6].into_iter().map_while(unit);
    let character = char::decode_utf16(units)
        .next()
        .and_then(Result::ok)
        .unwrap_or(char::REPLACEMENT_CHARACTER);
    (character, character.len_utf16() * 6)
}

pub(super) fn write_canonical(value: Value, depth: usize, out: &mut String) {
    let (brackets, entries): (_, Vec<_>) = if value.is_object() {
        let mut members: Vec<_> = value
            .members()
            .map(|(key, value)| (quote(&key) + ": ", value))
            .collect();
        members.sort_by(|one, other| one.0.cmp(&other.0));
        (['{', '}'], members)
    } else if value.is_array() {
        (['[', ']'], value.items().map(|item| (String::new(), item)).collect())
    } else {
        return out.push_str(
            &value
                .as_str()
                .map_or_else(|| value.raw().to_owned(), |text| quote(&text)),
        );
    };
    out.push(brackets[0]);
    for (count, (label, entry)) in entries.iter().enumerate() {
        out.push_str(if count == 0 { "\n" } else { ",\n" });
        out.push_str(&"  ".repeat(depth + 1));
        out.push_str(label);
        write_canonical(*entry, depth + 1, out);
    }
    if !entries.is_empty() {
        out.push('\n');
        out.push_str(&"  ".repeat(depth));
    }
    out.push(brackets[1]);
}
