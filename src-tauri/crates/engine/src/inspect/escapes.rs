//! Reads one escaped character: `\n`, `\x41`, `\u0041`, `%41`, `&#65;` or `&lt;`.

const ENTITIES: [(&[u8], char); 7] = [
    (b"&lt;", '<'),
    (b"&gt;", '>'),
    (b"&amp;", '&'),
    (b"&quot;", '"'),
    (b"&apos;", '\''),
    (b"&nbsp;", ' '),
    (b"&shy;", '\u{ad}'),
];

/// The character that `text` starts with an escape for, and the escape's length.
pub fn unescape(text: &[u8]) -> Option<(char, usize)> {
    match text {
        [b'\\', b'n', ..] => Some(('\n', 2)),
        [b'\\', b'r' | b't', ..] => Some((' ', 2)),
        [b'\\', quote @ (b'"' | b'\''), ..] => Some((char::from(*quote), 2)),
        [b'\\', b'x', rest @ ..] => Some((number(rest.get(..2)?, 16)?, 4)),
        [b'\\', b'u', rest @ ..] => Some((number(rest.get(..4)?, 16)?, 6)),
        [b'%', rest @ ..] => Some((number(rest.get(..2)?, 16).filter(char::is_ascii)?, 3)),
        [b'&', b'#', rest @ ..] => {
            let end = rest.iter().take(9).position(|&byte| byte == b';')?;
            let c = match &rest[..end] {
                [b'x' | b'X', digits @ ..] => number(digits, 16),
                digits => number(digits, 10),
            };
            Some((c?, end + 3))
        }
        [b'&', b'a'..=b's', ..] => ENTITIES
            .iter()
            .find(|(name, _)| text.starts_with(name))
            .map(|(name, c)| (*c, name.len())),
        _ => None,
    }
}

/// The character whose code is written in `digits`.
pub fn number(digits: &[u8], radix: u32) -> Option<char> {
    let add = |sum: u32, &digit| sum.checked_mul(radix)?.checked_add(char::from(digit).to_digit(radix)?);
    char::from_u32(digits.iter().try_fold(0, add)?)
}
