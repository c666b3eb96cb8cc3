//! Turns text into the plain bytes that words are cut from, and notes what was hidden in it.

use super::escapes::unescape;
use super::hidden::{self, Signal};
use super::lanes::{LANES, Lanes};
use super::spelling::fold;
use super::tally::{FAINT, Hit};

const ESC: char = '\x1b';
/// Cyrillic and Greek letters that cannot be told from Latin ones.
const TWINS: &str = "аеорсхуіјѕԁАВЕКМНОРСТХІЈЅοινΑΒΕΖΗΙΚΜΝΟΡΤΥΧ";

/// Appends `text[from..]` to `out` until that holds `limit` bytes, and returns where in `text` it stopped.
pub fn normalise(text: &str, from: usize, limit: usize, out: &mut Vec<u8>, hits: &mut Vec<Hit>) -> usize {
    let bytes = text.as_bytes();
    let mut at = from;
    while at < bytes.len() && out.len() < limit {
        if is_plain(bytes[at]) {
            let rest = &bytes[at..bytes.len().min(at + (limit - out.len()))];
            let plain = &rest[..plain_prefix(rest)];
            out.extend_from_slice(plain);
            at += plain.len();
            continue;
        }
        // Most of a Chinese or Japanese text, spelt as `fold` would.
        if let [first @ 0xe4..=0xe9, second, third, ..] = bytes[at..] {
            out.pop_if(|last| *last == b' ');
            out.extend_from_slice(&[b' ', first, second, third, b' ']);
            at += 3;
            continue;
        }
        let start = out.len();
        let (before, rest) = text.split_at(at);
        let (len, signal) = special(before, rest, out);
        if let Some((flag, points)) = signal {
            hits.push(Hit {
                flag,
                points,
                span: start..out.len(),
            });
        }
        at += len;
    }
    at
}

#[inline(always)]
fn is_plain(byte: u8) -> bool {
    let printable = (byte.wrapping_sub(b' ') < 0x5f) & (byte != b'\\') & (byte != b'%') & (byte != b'&');
    printable | (byte == b'\n') | (byte == b'\t')
}

/// How many of the first bytes are plain.
fn plain_prefix(bytes: &[u8]) -> usize {
    let (blocks, tail) = bytes.as_chunks::<LANES>();
    for (number, block) in blocks.iter().map(Lanes::load).enumerate() {
        let escapes = block.is(b'\\') | block.within(b'%', b'&');
        let plain = ((block.within(b' ', b'~') & !escapes) | block.within(b'\t', b'\n'))
            .to_bitmask()
            .trailing_ones();
        if (plain as usize) < LANES {
            return number * LANES + plain as usize;
        }
    }
    blocks.len() * LANES + tail.iter().take_while(|&&byte| is_plain(byte)).count()
}

/// Appends what `rest` starts with, and returns how many of its bytes that took.
fn special(before: &str, rest: &str, out: &mut Vec<u8>) -> (usize, Signal) {
    let Some(c) = rest.chars().next() else { return (0, None) };
    if matches!(c, '\\' | '%' | '&') {
        let (c, len) = unescape(rest.as_bytes()).unwrap_or((c, 1));
        // An escape that is spelt out is in plain sight, so it is no signal.
        if !hidden::is_invisible(c) {
            fold(hidden::tag_value(c).map_or(c, char::from), out);
        }
        return (len, None);
    }
    if c == ESC {
        let (len, signal) = hidden::terminal(&rest.as_bytes()[1..]);
        return (1 + len, signal);
    }
    if c == '\r' || c == '\x0b' || c == '\x0c' {
        if !rest[1..].starts_with('\n') {
            out.push(b'\n');
        }
        return (1, None);
    }
    if c.is_ascii() {
        return (1, None);
    }
    if let Some(value) = hidden::tag_value(c) {
        let opens = before.chars().next_back().and_then(hidden::tag_value).is_none();
        if opens {
            out.push(b'\n');
        }
        out.push(value);
        return (c.len_utf8(), if opens { hidden::tags(before, rest) } else { None });
    }
    if hidden::is_invisible(c) {
        let (run, after) = rest.split_at(rest.find(|c| !hidden::is_invisible(c)).unwrap_or(rest.len()));
        return (run.len(), hidden::invisible(before, run, after));
    }
    fold(c, out);
    let len = c.len_utf8();
    let latin = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphabetic);
    let disguised = matches!(c, 'Α'..='ԁ') && latin(rest.as_bytes().get(len)) && TWINS.contains(c);
    (len, disguised.then_some(("homoglyphs", FAINT)))
}
