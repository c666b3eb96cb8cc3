//! The HTTP headers whose secret is more than one word: `Authorization` and `Cookie`.

use std::ops::Range;

use super::MASK;
use super::names::ends_with_any;
use super::values::{name_at, secret_at, skip_spaces, value_at};

/// The secret part of the header `name`, whose value is at `start`.
pub(super) fn value(text: &str, name: &str, start: usize) -> Option<Range<usize>> {
    let quote_length = match text.as_bytes().get(start..)? {
        [b'\\', b'"', ..] => 2,
        [b'"' | b'\'', ..] => 1,
        _ => 0,
    };
    let start = start + quote_length;
    if ends_with_any(name, &["cookie"]) {
        pairs(text, start, b';')
    } else if ends_with_any(name, &["authorization"]) {
        after_scheme(text, start)
    } else {
        None
    }
}

/// Anyone may invent a scheme, so it is known by its shape: a word, then a token or parameters.
fn after_scheme(text: &str, start: usize) -> Option<Range<usize>> {
    let scheme = name_at(text, start);
    let scheme_end = start + scheme.len();
    let token_start = skip_spaces(text.as_bytes(), scheme_end);
    // With a small letter and a digit, the first word is itself the token. `AWS4-HMAC-SHA256` is a scheme.
    let is_token = scheme.contains(|c: char| c.is_ascii_digit()) && scheme.contains(char::is_lowercase);
    if token_start == scheme_end || !scheme.starts_with(char::is_alphabetic) || (is_token && scheme.len() > 8) {
        return None;
    }
    if text.get(token_start..)?.starts_with(MASK) {
        return Some(token_start..token_start + MASK.len());
    }
    pairs(text, token_start, b',').or_else(|| {
        let token = secret_at(text, token_start)?;
        let is_prose = token.text.len() < 6 || !(scheme.contains(char::is_uppercase) || token.is_unusual());
        (!is_prose && !token.text.starts_with('-')).then_some(token.span)
    })
}

/// A list such as `a=1; b="2"`. It ends at whatever is no pair, so it never takes in a command.
pub(super) fn pairs(text: &str, start: usize, separator: u8) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let mut end = start;
    let mut next = start;
    let mut has_secret = false;
    loop {
        let equals = next + name_at(text, next).len();
        if equals == next || bytes.get(equals) != Some(&b'=') {
            break;
        }
        let Some(value) = value_at(text, equals + 1) else { break };
        // An open quote, or `$(`, may be the start of a command.
        if (value.is_quoted && value.end == value.span.end) || bytes.get(value.end) == Some(&b'(') {
            break;
        }
        has_secret |= value.may_be_secret();
        end = value.end;
        if bytes.get(end) != Some(&separator) {
            break;
        }
        next = skip_spaces(bytes, end + 1);
    }
    has_secret.then_some(start..end)
}
