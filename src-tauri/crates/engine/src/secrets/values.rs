//! Where a name and a value start and end, in text whose language we do not know.
//!
//! Two things hold for every value. Masking it leaves JSON valid. And it never takes in a command, which whoever
//! approves the call must see.

use std::ops::Range;

use super::MASK;
use super::formats::length_while;
use super::names::{LONGEST_NAME, is_among};

const LONGEST_VALUE: usize = 4096;
/// These stay readable before a token.
const SCHEMES: &[&str] = &["bearer", "basic", "token", "bot"];
const SWITCH_VALUES: &[&str] = &[
    "true",
    "false",
    "yes",
    "no",
    "on",
    "off",
    "null",
    "none",
    "nil",
    "undefined",
];

pub(super) struct Value<'a> {
    pub text: &'a str,
    pub span: Range<usize>,
    /// Past the closing quote, if there is one.
    pub end: usize,
    pub is_quoted: bool,
    pub has_scheme: bool,
}

impl Value<'_> {
    /// False for `$TOKEN`, `<password>`, `true` and the like.
    pub fn may_be_secret(&self) -> bool {
        let text = self.text;
        let is_wrapped = |open, close| text.starts_with(open) && (!self.is_quoted || text.ends_with(close));
        let is_placeholder = is_wrapped('[', ']') || is_wrapped('{', '}') || is_wrapped('<', '>');
        let is_small_number = text.len() <= 2 && text.bytes().all(|byte| byte.is_ascii_digit());
        !(is_placeholder
            || is_small_number
            || is_variable(text)
            || text.starts_with(MASK)
            || text.starts_with('=')
            || is_among(text, SWITCH_VALUES))
    }

    /// Whether it is unlike a word, a number or a file name.
    pub fn is_unusual(&self) -> bool {
        let is_odd = |c: char| c.is_ascii_digit() || "!@#%^".contains(c);
        let text = self.text.trim_end_matches(['.', '!']);
        text.len() >= 7 && text.contains(is_odd) && text.contains(char::is_alphabetic) && !is_path(text)
    }
}

fn is_path(text: &str) -> bool {
    let has_extension = text.rsplit_once('.').is_some_and(|(_, ending)| ending.len() <= 4);
    has_extension || text.starts_with(['/', '~', '.']) || (text.contains('/') && !text.contains(char::is_uppercase))
}

/// `$ecret1` and `$2b$10$…` are values that merely start like a variable.
pub(super) fn is_variable(text: &str) -> bool {
    match text.as_bytes() {
        [b'$'] | [b'$', b'{' | b'(' | b'$', ..] | [b'{', b'{', ..] | [b'%', .., b'%'] | [b'%', b's'] => true,
        [b'$', name @ ..] => !(name.iter().any(u8::is_ascii_digit) && name.iter().any(u8::is_ascii_lowercase)),
        _ => false,
    }
}

/// The value at `start`, unless it cannot be a secret.
pub(super) fn secret_at(text: &str, start: usize) -> Option<Value<'_>> {
    value_at(text, start).filter(Value::may_be_secret)
}

/// The quoted or bare value at `start`, without an authentication scheme.
pub(super) fn value_at(text: &str, start: usize) -> Option<Value<'_>> {
    let bytes = text.as_bytes();
    let quote_length = match bytes.get(start..)? {
        // In `"token=","next"` and `grep "token=" file` the quote closes a string and opens none.
        [b'"', b',' | b':' | b']' | b'}', ..] | [b'"' | b'\'', b' ', ..] => return None,
        [b'\\', b'"' | b'\'', _, ..] => 2,
        [b'"' | b'\'', _, ..] => 1,
        _ => 0,
    };
    let quote = &bytes[start..start + quote_length];
    let opened = start + quote_length;
    let first_word = name_at(text, opened);
    let has_scheme = is_among(first_word, SCHEMES) && bytes.get(opened + first_word.len()) == Some(&b' ');
    let start = if has_scheme {
        opened + first_word.len() + 1
    } else {
        opened
    };
    let rest = window(bytes, start, LONGEST_VALUE);
    let quoted = (quote_length > 0).then(|| quoted_length(rest, quote)).flatten();
    let span = start..start + quoted.unwrap_or_else(|| bare_length(rest));
    Some(Value {
        text: text.get(span.clone())?,
        end: span.end + quoted.map_or(0, |_| quote_length),
        span,
        is_quoted: quote_length > 0,
        has_scheme,
    })
}

fn bare_length(rest: &[u8]) -> usize {
    let run_length = |bytes| length_while(bytes, |byte| !ends_bare_value(byte));
    let mut length = 0;
    loop {
        length += run_length(&rest[length..]);
        length += match &rest[length..] {
            [b'\\', escaped, ..] if b"$!#&;()*?/@".contains(escaped) => 2,
            // A comma is part of the value, unless another name and value follow it.
            [b',', after @ ..] if length > 0 => {
                let next = &after[..run_length(after)];
                if next.is_empty() || next.iter().any(|byte| b"=:".contains(byte)) {
                    break;
                }
                1
            }
            _ => break,
        };
    }
    let value = &rest[..length];
    if value.iter().any(|byte| b"[{".contains(byte)) {
        return length;
    }
    // These close something that opened before the value.
    length - value.iter().rev().take_while(|byte| b"]}".contains(byte)).count()
}

/// `None` if the quote stays open or could hold a command.
fn quoted_length(rest: &[u8], quote: &[u8]) -> Option<usize> {
    let expands = quote.ends_with(b"\"");
    let mut at = 0;
    let mut has_space = false;
    let mut has_operator = false;
    while !rest.get(at..)?.starts_with(quote) {
        match rest.get(at..)? {
            [] | [b'\n' | b'"', ..] => return None,
            [b'$', b'(', ..] | [b'`', ..] if expands => return None,
            [b'\\', ..] => at += 1,
            [b' ', ..] => has_space = true,
            [b';' | b'|' | b'&' | b'`' | b'(', ..] => has_operator = true,
            _ => {}
        }
        at += 1;
    }
    (!(has_space && has_operator)).then_some(at)
}

pub(super) fn ends_bare_value(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b"\"'\\`&;|<>(),".contains(&byte)
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// The name that starts at `start`, which may be empty.
pub(super) fn name_at(text: &str, start: usize) -> &str {
    let length = length_while(window(text.as_bytes(), start, LONGEST_NAME), is_name_byte);
    text.get(start..start + length).unwrap_or_default()
}

/// The name that ends at `end`, which may be empty.
pub(super) fn name_before(text: &str, end: usize) -> &str {
    let length = length_before(text.as_bytes(), end, is_name_byte);
    text.get(end - length..end).unwrap_or_default()
}

/// How many of the bytes just before `end` fit, up to the length of a name.
pub(super) fn length_before(bytes: &[u8], end: usize, fits: impl Fn(u8) -> bool) -> usize {
    let before = window_before(bytes, end, LONGEST_NAME);
    before.iter().rev().take_while(|&&byte| fits(byte)).count()
}

pub(super) fn skip_spaces(bytes: &[u8], start: usize) -> usize {
    start + length_while(window(bytes, start, LONGEST_NAME), |byte| matches!(byte, b' ' | b'\t'))
}

pub(super) fn window(bytes: &[u8], start: usize, length: usize) -> &[u8] {
    bytes.get(start..bytes.len().min(start + length)).unwrap_or_default()
}

pub(super) fn window_before(bytes: &[u8], end: usize, length: usize) -> &[u8] {
    &bytes[end.saturating_sub(length)..end]
}

/// The names in a stretch of text, without what stands between them.
pub(super) fn names_in(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &str> {
    let names = bytes.split(|&byte| !is_name_byte(byte)).filter(|name| !name.is_empty());
    names.filter_map(|name| str::from_utf8(name).ok())
}
