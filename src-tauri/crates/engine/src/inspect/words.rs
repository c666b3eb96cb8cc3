//! Cuts normalised text into words and sentences, 64 bytes at a time.

use std::ops::Range;

use super::lanes::{LANES, Lanes, Mask};
use super::spelling::{self, STEM};

const BLOCK: usize = 64;
/// Spaces that follow the text, so that every block and every word can be read whole.
pub const PADDING: usize = BLOCK + STEM;
/// Marks the edge at which a sentence opens.
const OPENS: u32 = 1 << 31;

#[derive(Debug, Clone, Copy)]
pub struct Word {
    pub hash: u32,
    pub start: u32,
    pub end: u32,
    /// The word's place in the phrases' lexicon, or 0.
    pub id: u16,
    /// Whether it is the first of a sentence.
    pub opens: bool,
}

impl Word {
    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Replaces `words` by those of `padded`, which is a text and then `PADDING` spaces. `edges` is scratch space.
pub fn split(padded: &[u8], edges: &mut Vec<u32>, words: &mut Vec<Word>) {
    find_edges(padded, edges);
    words.clear();
    words.extend(edges.as_chunks().0.iter().map(|&[edge, end]| {
        let start = edge & !OPENS;
        let window = padded[start as usize..].first_chunk().unwrap_or(&[0; STEM]);
        let hash = spelling::hash(window, (end - start) as usize);
        Word {
            hash: (hash >> 32) as u32,
            start,
            end,
            id: super::phrases::word_id(hash),
            opens: edge & OPENS != 0,
        }
    }));
}

/// Lists the start and the end of each word in turn.
fn find_edges(padded: &[u8], edges: &mut Vec<u32>) {
    edges.clear();
    let mut in_word = 0;
    let mut stopped = true;
    for base in (0..=padded.len() - PADDING).step_by(BLOCK) {
        let Some(block) = padded[base..].first_chunk::<{ BLOCK + 2 }>() else {
            break;
        };
        let (word, stop) = classify(block);
        let after_word = (word << 1) | in_word;
        in_word = word >> 63;
        // Adding a stop to the run of separators that it lies in carries it to the next word.
        let carried = u128::from(!word) + u128::from(stop | (u64::from(stopped) & !word));
        let opens = (carried as u64 | u64::from(stopped)) & word;
        stopped = carried >> 64 != 0;

        let mut left = word ^ after_word;
        edges.extend((0..left.count_ones()).map(|_| {
            let at = left.trailing_zeros();
            left &= left.wrapping_sub(1);
            (base as u32 + at) | ((opens.wrapping_shr(at) as u32) << 31)
        }));
    }
}

/// One bit for each byte of the block: those of words, and those that end a sentence.
#[inline(always)]
fn classify(block: &[u8; BLOCK + 2]) -> (u64, u64) {
    let mut words = 0;
    let mut stops = 0;
    for at in (0..BLOCK).step_by(LANES) {
        let load = |ahead: usize| Lanes::load(block[at + ahead..].first_chunk().unwrap_or(&[0; LANES]));
        let byte = load(0);
        let next = load(1);
        let after = load(2);
        let full_stop = (byte.is(b'.') | byte.is(b'!') | byte.is(b'?')) & !in_word(next);
        // Before a lower-case letter, a line break only wraps the sentence.
        let line_end = byte.is(b'\n') & !next.within(b'a', b'z');
        // What sets a value apart in JSON, YAML, tables and markup.
        let label = byte.is(b':') & ((next.is(b' ') & !after.within(b'a', b'z')) | next.is(b'"'));
        let value_end = byte.is(b'"') & next.is(b',') & (after.is(b'"') | after.is(b'\n'));
        let bracket = byte.within(b'{', b'}') | byte.is(b'>');
        words |= u64::from(in_word(byte).to_bitmask()) << at;
        stops |= u64::from((full_stop | line_end | label | value_end | bracket).to_bitmask()) << at;
    }
    (words, stops)
}

/// `spelling::is_word_byte` for each lane.
#[inline(always)]
fn in_word(bytes: Lanes) -> Mask {
    bytes.within(b'a', b'z') | bytes.within(b'A', b'Z') | bytes.within(b'0', b'9') | bytes.within(0x80, 0xff)
}
