//! Backslash escapes, as `$'…'`, `printf` and most languages read them.

use std::iter::Peekable;
use std::str::Chars;

/// An unknown escape keeps its backslash.
pub(crate) fn unescape(source: &str) -> String {
    let mut text = String::with_capacity(source.len());
    let mut chars = source.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '\\' {
            text.push(c);
        } else if let Some(&digit @ '0'..='7') = chars.peek() {
            // `echo -e` writes a zero before its three digits.
            let mut ahead = chars.clone();
            let is_padded =
                digit == '0' && ahead.nth(1) == Some('1') && ahead.take(2).filter(|c| c.is_digit(8)).count() == 2;
            text.extend(number(&mut chars, 8, if is_padded { 4 } else { 3 }));
        } else {
            match chars.next() {
                Some('n') => text.push('\n'),
                Some('t') => text.push('\t'),
                Some('r') => text.push('\r'),
                Some('x') => text.extend(number(&mut chars, 16, 2)),
                Some('u') => text.extend(number(&mut chars, 16, 4)),
                Some('U') => text.extend(number(&mut chars, 16, 8)),
                Some(plain @ ('\\' | '\'' | '"')) => text.push(plain),
                other => text.extend(['\\'].into_iter().chain(other)),
            }
        }
    }
    text
}

fn number(chars: &mut Peekable<Chars>, radix: u32, most_digits: usize) -> Option<char> {
    let digits = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix))?.to_digit(radix));
    char::from_u32(digits.take(most_digits).reduce(|value, digit| value * radix + digit)?).map(disarm)
}

/// Replaces the control characters that the rules use as marks with one that means nothing, to them or to a shell.
pub(crate) fn disarm(c: char) -> char {
    if matches!(c, '\u{1}'..='\u{6}' | '\u{1c}'..='\u{1f}') {
        '\u{7f}'
    } else {
        c
    }
}
