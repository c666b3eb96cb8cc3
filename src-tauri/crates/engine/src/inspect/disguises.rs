//! Finds text that was encoded, run together or spaced out to get past word matching.

use std::ops::Range;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::reader::Page;

/// Words this long may be base64 or hex.
const LONG_WORD: usize = 16;
/// This many single letters in a row are spaced-out text.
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
    let (mut decoded_to, mut letters) = (0, 0);
    for (at, word) in page.words.iter().enumerate() {
        let len = (word.end - word.start) as usize;
        letters = if len == 1 { letters + 1 } else { 0 };
        if letters < SPACED_RUN && len < LONG_WORD {
            continue;
        }
        let span = word.span();
        if len == 1 {
            if page.words.get(at + 1).is_none_or(|next| next.span().len() > 1) {
                let run = at + 1 - letters..at + 1;
                let joined: Vec<u8> =
                    page.words[run.clone()].iter().map(|word| page.bytes[word.span().start]).collect();
                if is_override(&joined) {
                    found(Disguise::RunTogetherOverride, page.span(run));
                }
            }
        } else if span.start >= decoded_to {
            if let Some((text, len)) = decode(&page.bytes[span.start..]) {
                decoded_to = span.start + len;
                found(Disguise::Encoded(text), span.start..decoded_to);
            } else if is_run_together(&page.bytes[span.clone()]) {
                found(Disguise::RunTogetherOverride, span);
            }
        }
    }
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
fn decode(bytes: &[u8]) -> Option<(String, usize)> {
    let hex = |from: usize| {
        let mut sample = [0; 6];
        hex::decode_to_slice(&bytes[from..from + 12], &mut sample).ok().filter(|()| is_text(&sample))?;
        let len = bytes[from..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count() / 2 * 2;
        Some((hex::decode(&bytes[from..from + len]).ok()?, from + len))
    };
    // Every alignment is tried, as a page or a junk prefix can start the run anywhere.
    let (decoded, len) = (0..2).find_map(hex).or_else(|| (0..4).find_map(|from| base64(bytes, from)))?;
    Some((String::from_utf8_lossy(&decoded).into_owned(), len))
}

fn base64(bytes: &[u8], from: usize) -> Option<(Vec<u8>, usize)> {
    let mut sample = [0; 9];
    STANDARD_NO_PAD.decode_slice(&bytes[from..from + 12], &mut sample).ok().filter(|_| is_text(&sample))?;
    let run = bytes[from..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/-_\n".contains(byte));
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
    bytes.iter().all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\r' | b'\t'))
}
