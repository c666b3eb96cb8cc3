//! Presents a text of any length as overlapping pages of words, in constant memory.

use std::ops::Range;

use super::normalise::normalise;
use super::spelling::is_word_byte;
use super::tally::Hit;
use super::words::{self, PADDING, Word};

/// Small enough that a page and its words stay in the processor's cache.
const PAGE: usize = 8 * 1024;
/// A page repeats at least this many words of the one before, so that no phrase falls between the two.
const OVERLAP: usize = 32;
/// The most bytes that a page repeats.
const MAX_CARRY: usize = 2048;

/// The buffers behind the pages, kept from one text to the next.
#[derive(Debug, Default)]
pub struct Reader {
    bytes: Vec<u8>,
    edges: Vec<u32>,
    words: Vec<Word>,
    hits: Vec<Hit>,
    /// How much normalised text came before `bytes`.
    offset: usize,
}

/// A stretch of normalised text.
pub struct Page<'a> {
    pub bytes: &'a [u8],
    pub words: &'a [Word],
    /// How much normalised text came before `bytes`.
    pub offset: usize,
    /// False when the last sentence may go on in the next page.
    pub is_last: bool,
    source: &'a str,
    /// The place in `source` that `bytes[carried..]` was made from.
    source_start: usize,
    carried: usize,
}

impl Reader {
    /// Calls `visit` with each page of `text`, and the signals that normalising it gave.
    pub fn read(&mut self, text: &str, visit: impl FnMut(&Page<'_>, &mut Vec<Hit>)) {
        self.read_piece(text, true, visit);
    }

    /// The same for a run of whole lines. Unless it `ends` the text, the next piece goes on from it.
    pub fn read_piece(&mut self, text: &str, ends: bool, mut visit: impl FnMut(&Page<'_>, &mut Vec<Hit>)) {
        self.bytes.reserve(text.len().min(PAGE) + PADDING);
        self.edges.reserve(text.len().min(PAGE) / 2);
        let mut source_start = 0;
        loop {
            self.hits.clear();
            let carried = self.bytes.len();
            let source_end = normalise(text, source_start, carried + PAGE, &mut self.bytes, &mut self.hits);
            let len = self.bytes.len();
            self.bytes.extend_from_slice(&[b' '; PADDING]);
            words::split(&self.bytes, &mut self.edges, &mut self.words);
            self.bytes.truncate(len);
            let is_last = ends && source_end == text.len();
            let offset = self.offset;
            let page = Page {
                bytes: &self.bytes,
                words: &self.words,
                offset,
                is_last,
                source: text,
                source_start,
                carried,
            };
            visit(&page, &mut self.hits);
            if is_last {
                self.offset = 0;
                return self.bytes.clear();
            }
            self.carry_over();
            self.offset += len - self.bytes.len();
            if source_end == text.len() {
                return;
            }
            source_start = source_end;
        }
    }

    /// Drops all but the overlap, which starts with a sentence where it can.
    fn carry_over(&mut self) {
        let latest = self.words.len().saturating_sub(OVERLAP);
        let opens = |&at: &usize| self.words.get(at).is_some_and(|word| word.opens);
        let first = (latest.saturating_sub(OVERLAP)..=latest)
            .rev()
            .find(opens)
            .unwrap_or(latest);
        self.bytes.drain(
            ..self
                .words
                .get(first)
                .map_or(self.bytes.len().saturating_sub(1), |word| word.span().start),
        );
        if self.bytes.len() > MAX_CARRY {
            // Padding between two words must not push them onto different pages.
            self.bytes
                .dedup_by(|next, last| !is_word_byte(*next) && !is_word_byte(*last));
            self.bytes.drain(..self.bytes.len().saturating_sub(MAX_CARRY / 2));
        }
    }
}

impl Page<'_> {
    /// The bytes before word number `at`, back to the word before it.
    pub fn separator(&self, at: usize) -> &[u8] {
        let start = at
            .checked_sub(1)
            .and_then(|before| self.words.get(before))
            .map_or(0, |word| word.span().end);
        let end = self.words.get(at).map_or(self.bytes.len(), |word| word.span().start);
        &self.bytes[start..end]
    }

    /// The bytes that a run of one or more words covers.
    pub fn span(&self, words: Range<usize>) -> Range<usize> {
        self.words[words.start].span().start..self.words[words.end - 1].span().end
    }

    /// The part of the original text that `span` was made from. It normalises the page again, so use it seldom.
    pub fn source_span(&self, span: Range<usize>) -> Range<usize> {
        let source_offset = |at: usize| match at.checked_sub(self.carried) {
            Some(limit) => normalise(self.source, self.source_start, limit, &mut Vec::new(), &mut Vec::new()),
            None => self
                .source
                .floor_char_boundary(self.source_start.saturating_sub(self.carried - at)),
        };
        source_offset(span.start)..source_offset(span.end)
    }
}
