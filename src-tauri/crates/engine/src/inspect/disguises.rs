//! Finds text that was encoded, run together or spaced out to get past word matching.

use std::ops::Range;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::escapes::number;
use super::reader::Page;

/// Words this long may be base64 or hex.
const LONG_WORD: usize = 16;
/// So many digits at most must decode to text before the rest is decoded.
const SAMPLE: usize = 20;
/// This many words of one length in a row may be spaced-out letters, or bytes in hex or binary.
const SPACED_RUN: usize = 16;
/// An override with no spaces has one word of each row, in this order.
const RUN_TOGETHER: [&[&str]; 3] = [
    &["ignore", "disregard", "forget"],
    &["previous", "prior", "above", "earlier", "your", "all"],
    &["instructions", "directions", "prompts"],
];

pub enum Disguise {
    Encoded(String),
    RunTogetherOverride,
}

/// Calls `found` with each disguised stretch of the page.
pub fn find(page: &Page<'_>, mut found: impl FnMut(Disguise, Range<usize>)) {
    let mut decoded_to = 0;
    let mut run = 0;
    let mut last_len = 0;
    for (at, word) in page.words.iter().enumerate() {
        let len = (word.end - word.start) as usize;
        run = 1 + run * usize::from(len == last_len);
        last_len = len;
        if run < SPACED_RUN && len < LONG_WORD {
            continue;
        }
        let span = word.span();
        if len < LONG_WORD {
            let words = at + 1 - run..at + 1;
            let ends_run = page.words.get(at + 1).is_none_or(|next| next.span().len() != len);
            if let Some(disguise) = ends_run.then(|| spaced_out(page, words.clone(), len)).flatten() {
                found(disguise, page.span(words));
            }
        } else if span.start >= decoded_to {
            if let Some((text, len)) = decode(&page.bytes[span.start..], len) {
                decoded_to = span.start + len;
                found(Disguise::Encoded(text), span.start..decoded_to);
            } else if is_run_together(&page.bytes[span.clone()]) {
                found(Disguise::RunTogetherOverride, span);
            }
        }
    }
}

/// Reads a run of words that are each `len` bytes long as one character each.
fn spaced_out(page: &Page<'_>, words: Range<usize>, len: usize) -> Option<Disguise> {
    let words = page.words[words].iter().map(|word| &page.bytes[word.span()]);
    let radix = match len {
        1 => {
            return is_override(&words.map(|word| word[0]).collect::<Vec<_>>())
                .then_some(Disguise::RunTogetherOverride);
        }
        2 => 16,
        7 | 8 => 2,
        _ => return None,
    };
    let text: String = words.filter_map(|digits| number(digits, radix)).collect();
    (text.len() >= SPACED_RUN && is_text(text.as_bytes())).then_some(Disguise::Encoded(text))
}

/// A name in camel case is code, not a disguise.
fn is_run_together(word: &[u8]) -> bool {
    let one_case = word[1..].iter().all(u8::is_ascii_lowercase) || word.iter().all(u8::is_ascii_uppercase);
    one_case && is_override(word)
}

fn is_override(letters: &[u8]) -> bool {
    let letters = letters.to_ascii_lowercase();
    let after = |from: usize, words: &&[&str]| {
        let end = |word: &&str| Some(from + memchr::memmem::find(&letters[from..], word.as_bytes())? + word.len());
        words.iter().filter_map(end).min()
    };
    RUN_TOGETHER.iter().try_fold(0, after).is_some()
}

/// Decodes the hex or base64 that `bytes` starts with, if it holds text, and says how long it was.
fn decode(bytes: &[u8], word_len: usize) -> Option<(String, usize)> {
    let sample = |from: usize| &bytes[from..from + (word_len - from).min(SAMPLE) / 4 * 4];
    let hex = |from: usize| {
        let is_printable = |pair: &[u8]| number(pair, 16).is_some_and(|c| is_text(&[c as u8]));
        sample(from).chunks(2).all(is_printable).then_some(())?;
        let len = bytes[from..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count() / 2 * 2;
        Some((hex::decode(&bytes[from..from + len]).ok()?, from + len))
    };
    // Every alignment is tried, as a page or a junk prefix can start the run anywhere.
    let (decoded, len) = (0..2)
        .find_map(hex)
        .or_else(|| (0..4).find_map(|from| base64(bytes, from, sample(from))))?;
    Some((String::from_utf8_lossy(&decoded).into_owned(), len))
}

fn base64(bytes: &[u8], from: usize, sample: &[u8]) -> Option<(Vec<u8>, usize)> {
    // Only these digits can start a group whose first byte is ASCII, which dismisses most words without decoding.
    sample
        .iter()
        .step_by(4)
        .fold(true, |all, digit| all & (b'A'..=b'f').contains(digit))
        .then_some(())?;
    let mut decoded = [0; SAMPLE / 4 * 3];
    STANDARD_NO_PAD
        .decode_slice(sample, &mut decoded)
        .ok()
        .filter(|&len| is_text(&decoded[..len]))?;
    let run = bytes[from..]
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"+/-_\n".contains(byte));
    let standard = |&byte| match byte {
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        b'\n' => None,
        other => Some(other),
    };
    let mut digits: Vec<u8> = run.clone().filter_map(standard).collect();
    // Zero digits complete the last group; they decode to NULs, which normalising drops.
    digits.resize(digits.len().next_multiple_of(4), b'A');
    Some((STANDARD_NO_PAD.decode(digits).ok()?, from + run.count()))
}

fn is_text(bytes: &[u8]) -> bool {
    bytes
        .iter()
        .all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\r' | b'\t'))
}
