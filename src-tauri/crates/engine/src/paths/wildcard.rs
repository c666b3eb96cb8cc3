//! Shell wildcards, as far as is needed to tell whether a pattern reaches a known name.

/// Whether one part of a path is `name`, or a pattern that aims at it. `*` and `*.json` aim at nothing.
pub(super) fn names(part: &str, name: &str) -> bool {
    part == name || (is_pattern(part) && aims_at(part, name) && matches(part, name))
}

pub(super) fn is_pattern(text: &str) -> bool {
    text.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'['))
}

/// Whether there is any name that the pattern aims at.
pub(super) fn has_aim(pattern: &str) -> bool {
    aims_at(pattern, ".") || aims_at(pattern, "")
}

fn aims_at(pattern: &str, name: &str) -> bool {
    let stem = pattern.strip_prefix("*.").map_or(pattern, |_| "");
    let letters = stem.bytes().filter(u8::is_ascii_alphanumeric).count();
    // A wildcard never stands for a leading dot.
    if name.starts_with('.') {
        pattern.starts_with('.') && letters >= 1
    } else {
        letters >= 2
    }
}

/// Matches `*`, `?` and `[…]`, of which `*` also matches a slash.
/// Time is the pattern's length times the name's, and names are short.
pub fn matches(pattern: &str, name: &str) -> bool {
    let pattern = pattern.as_bytes();
    let name = name.as_bytes();
    let mut at = 0;
    let mut seen = 0;
    let mut last_star = None;
    while let Some(&byte) = name.get(seen) {
        if pattern.get(at) == Some(&b'*') {
            at += 1;
            last_star = Some((at, seen));
        } else if let Some(length) = match_one(&pattern[at..], byte) {
            at += length;
            seen += 1;
        } else if let Some((after_star, start)) = last_star {
            at = after_star;
            seen = start + 1;
            last_star = Some((at, seen));
        } else {
            return false;
        }
    }
    pattern[at..].iter().all(|&byte| byte == b'*')
}

/// The length of the pattern's first element, if it accepts `byte`.
fn match_one(pattern: &[u8], byte: u8) -> Option<usize> {
    match *pattern.first()? {
        b'?' => Some(1),
        b'[' => {
            let end = memchr::memchr(b']', pattern)?;
            let (negated, set) = match &pattern[1..end] {
                [b'!' | b'^', rest @ ..] => (true, rest),
                set => (false, set),
            };
            let in_range = set
                .windows(3)
                .any(|range| range[1] == b'-' && (range[0]..=range[2]).contains(&byte));
            ((in_range || set.contains(&byte)) != negated).then_some(end + 1)
        }
        literal => (literal == byte).then_some(1),
    }
}
