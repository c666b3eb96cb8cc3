//! A text without a terminal's colour codes, and the way back to the original.

use std::ops::Range;

const OPENING: &str = "\u{1b}[";

pub(super) struct Uncoloured {
    pub text: String,
    /// For each code, its place in `text`, and the length of all the codes up to and including it.
    codes: Vec<(usize, usize)>,
}

impl Uncoloured {
    /// None if `original` has no escape at all.
    pub fn of(original: &str) -> Option<Self> {
        memchr::memchr(0x1b, original.as_bytes())?;
        let mut pieces = original.split(OPENING);
        let mut text = pieces.next().unwrap_or_default().to_owned();
        let mut codes = Vec::new();
        let mut removed = 0;
        for piece in pieces {
            let after_numbers = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
            match after_numbers.strip_prefix(['m', 'K']) {
                Some(rest) => {
                    removed += OPENING.len() + piece.len() - rest.len();
                    codes.push((text.len(), removed));
                    text.push_str(rest);
                }
                None => text.extend([OPENING, piece]),
            }
        }
        Some(Self { text, codes })
    }

    /// The codes within `span` belong to it, and those at its edges do not.
    pub fn original(&self, span: &Range<usize>) -> Range<usize> {
        let removed_before = |at: usize| {
            let count = self.codes.partition_point(|(place, _)| *place < at);
            self.codes[..count].last().map_or(0, |(_, removed)| *removed)
        };
        span.start + removed_before(span.start + 1)..span.end + removed_before(span.end)
    }
}
