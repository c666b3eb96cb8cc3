//! Cuts normalised text into words and sentences, 64 bytes at a time.

use std::ops::Range;

use super::spelling::{self, STEM, is_word_byte};

const BLOCK: usize = 64;
/// Spaces that follow the text, so that every block and every word can be read whole.
pub const PADDING: usize = BLOCK + STEM;
/// Marks the edge at which a sentence opens.
const OPENS: u32 = 1 << 31;

#[derive(Debug, Clone, Copy)]
pub struct Word {
    pub hash: u64,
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
        Word { hash, start, end, id: super::phrases::word_id(hash), opens: edge & OPENS != 0 }
    }));
}

/// Lists the start and the end of each word in turn.
fn find_edges(padded: &[u8], edges: &mut Vec<u32>) {
    edges.clear();
    let (mut in_word, mut stopped) = (0, true);
    for base in (0..=padded.len() - PADDING).step_by(BLOCK) {
        let Some(block) = padded[base..].first_chunk::<{ BLOCK + 2 }>() else { break };
        let (mut word, mut stop) = ([0; BLOCK], [0; BLOCK]);
        for at in 0..BLOCK {
            word[at] = u8::from(is_word_byte(block[at]));
            stop[at] = u8::from(ends_sentence(block[at], block[at + 1], block[at + 2]));
        }
        let (word, stop) = (pack(&word), pack(&stop));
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

/// Besides full stops, the punctuation that sets a value apart in JSON, YAML, tables and markup.
#[inline(always)]
fn ends_sentence(byte: u8, next: u8, after: u8) -> bool {
    let stop = ((byte == b'.') | (byte == b'!') | (byte == b'?')) & !is_word_byte(next);
    let label = (byte == b':') & (((next == b' ') & (after.wrapping_sub(b'a') >= 26)) | (next == b'"'));
    let value_end = (byte == b'"') & (next == b',') & ((after == b'"') | (after == b'\n'));
    // Before a lower-case letter, a line break only wraps the sentence.
    let line_end = (byte == b'\n') & (next.wrapping_sub(b'a') >= 26);
    stop | label | value_end | line_end | (byte.wrapping_sub(b'{') < 3) | (byte == b'>')
}

/// Turns bytes that are 0 or 1 into bits.
#[inline(always)]
fn pack(flags: &[u8; BLOCK]) -> u64 {
    let octet = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |bits, bytes| (bits << 8) | octet(bytes))
}
