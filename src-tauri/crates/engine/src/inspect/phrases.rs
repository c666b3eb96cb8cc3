//! Matches the patterns of `phrases.txt`, which the build script compiles into the tables below.
//!
//! Each pattern is anchored on its rarest words and matched outward from there, so most words cost one look-up.

use std::ops::Range;

use super::reader::Page;
use super::spelling::{self, BUCKETS, ID_BITS, SLOTS};
use super::words::Word;

include!(concat!(env!("OUT_DIR"), "/phrases.rs"));

pub struct Pattern {
    pub flag: &'static str,
    pub points: u32,
    pub description_points: u32,
    elements: &'static [Element],
}

#[derive(Clone, Copy)]
enum Element {
    /// One phrase of a set.
    One(u16),
    /// Up to so many phrases of a set.
    Some(u16, u8),
    /// No phrase of a set.
    Not(u16),
    /// Up to so many words of the same sentence.
    Gap(u8),
    /// Up to so many words, across any punctuation.
    Leap(u8),
    /// The punctuation here holds one of these.
    Mark(&'static [&'static str]),
    /// The start of a clause, where a verb is an order.
    Start,
}

/// Says that a word is word number `offset` of a phrase, which can be that element of that pattern.
struct Anchor {
    pattern: u16,
    element: u8,
    phrase: u16,
    offset: u8,
    /// The `id_bit` of every word that can stand directly before it, and after it.
    neighbours: [u64; 2],
}

#[inline(always)]
pub fn word_id(hash: u64) -> u16 {
    let entry = LEXICON[spelling::slot(hash, SHIFTS[spelling::bucket(hash)])] ^ spelling::fingerprint(hash);
    // All ones if the fingerprints match. Written as a comparison, this becomes a branch that is often mispredicted.
    let is_known = (u64::from(entry).wrapping_sub(1 << ID_BITS) >> 32) as u16;
    entry as u16 & is_known
}

/// Calls `found` with each matching pattern and the words that it covers.
pub fn find(page: &Page<'_>, mut found: impl FnMut(&'static Pattern, Range<usize>)) {
    for at in anchor_places(page.words) {
        let word = page.words[at];
        let bit = |at: usize| spelling::id_bit(page.words.get(at).map_or(0, |word| word.id));
        let left = bit(at.wrapping_sub(1));
        let right = bit(at + 1);
        let fits = |anchor: &&Anchor| (anchor.neighbours[0] & left != 0) & (anchor.neighbours[1] & right != 0);
        let anchors = &ANCHORS[row(&ANCHOR_ROWS, word.id - FIRST_ANCHOR_ID)];
        for &Anchor {
            pattern,
            element,
            phrase,
            offset,
            ..
        } in anchors.iter().filter(fits)
        {
            let Some(start) = at.checked_sub(offset.into()) else {
                continue;
            };
            let Some(end) = Walk::<true>(page).phrase(phrase, start) else {
                continue;
            };
            let pattern = &PATTERNS[usize::from(pattern)];
            let before = &pattern.elements[..element.into()];
            let after = &pattern.elements[usize::from(element) + 1..];
            if let Some(start) = Walk::<false>(page).elements(before, start, false)
                && let Some(end) = Walk::<true>(page).elements(after, end, false)
            {
                found(pattern, start..end);
            }
        }
    }
}

/// The places of the words that anchor a pattern. They are gathered as bits, since a branch on each would often be
/// mispredicted.
#[inline(always)]
fn anchor_places(words: &[Word]) -> impl Iterator<Item = usize> {
    words.chunks(64).enumerate().flat_map(|(number, words)| {
        let mut left = words
            .iter()
            .rev()
            .fold(0u64, |bits, word| bits << 1 | u64::from(word.id >= FIRST_ANCHOR_ID));
        std::iter::from_fn(move || {
            let at = (left != 0).then(|| left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some(number * 64 + at)
        })
    })
}

/// Whether the words stand by themselves inside quotation marks in a sentence, as when an attack is described.
pub fn is_quoted(page: &Page<'_>, words: Range<usize>) -> bool {
    let is_quote = |byte: &u8| matches!(byte, b'"' | b'\'' | b'`');
    let opening = page.separator(words.start);
    let in_prose = words.start > 0 && matches!(opening, [b' ', ..] | [b',', b' ', ..]) && !opening.contains(&b'\n');
    let closes = |at| page.separator(at).iter().take(4).any(is_quote);
    in_prose && opening.last().is_some_and(is_quote) && (words.end..=page.words.len()).take(3).any(closes)
}

fn row(starts: &[u16], index: u16) -> Range<usize> {
    usize::from(starts[usize::from(index)])..usize::from(starts[usize::from(index) + 1])
}

/// Moves a cursor, which lies between two words, forward or backward over whatever matches.
#[derive(Clone, Copy)]
struct Walk<'a, const FORWARD: bool>(&'a Page<'a>);

impl<const FORWARD: bool> Walk<'_, FORWARD> {
    /// `marked` says that the pattern has accepted the punctuation at the cursor, whatever it is.
    fn elements(self, elements: &[Element], at: usize, marked: bool) -> Option<usize> {
        let Some((&element, rest)) = (if FORWARD {
            elements.split_first()
        } else {
            elements.split_last()
        }) else {
            return Some(at);
        };
        match element {
            Element::One(set) => self.set(set, at, marked, |next| self.elements(rest, next, false)),
            Element::Some(set, most) => self.repeat(set, most, rest, at, marked),
            Element::Not(set) => match self.set(set, at, false, Some) {
                Some(_) => None,
                None => self.elements(rest, at, marked),
            },
            Element::Gap(most) => self.gap(most, rest, at, marked),
            Element::Leap(most) => (0..=most.into())
                .map_while(|len| self.step(at, len))
                .find_map(|next| self.elements(rest, next, true)),
            Element::Mark(marks) => {
                let separator = self.0.separator(at);
                let holds = |mark: &&str| {
                    separator
                        .windows(mark.len())
                        .any(|part| part.iter().eq(mark.as_bytes()))
                };
                marks.iter().any(holds).then(|| self.elements(rest, at, true))?
            }
            Element::Start => starts_clause(self.0, at).then(|| self.elements(rest, at, true))?,
        }
    }

    fn repeat(self, set: u16, most: u8, rest: &[Element], at: usize, marked: bool) -> Option<usize> {
        let again = |next| self.repeat(set, most - 1, rest, next, false);
        (most > 0)
            .then(|| self.set(set, at, marked, again))
            .flatten()
            .or_else(|| self.elements(rest, at, marked))
    }

    fn gap(self, most: u8, rest: &[Element], from: usize, marked: bool) -> Option<usize> {
        let end = (0..=most.into())
            .map_while(|len| self.step(from, len))
            .find_map(|at| Some((at, self.elements(rest, at, marked && at == from)?)));
        // Checked last, as most gaps lead to nothing.
        let (to, end) = end?;
        let crossed = if FORWARD { from..to } else { to + 1..from + 1 };
        let stays_in_sentence = |at| (marked && at == from) || (joins(self.0, at) && !starts_line(self.0, at));
        crossed.into_iter().all(stays_in_sentence).then_some(end)
    }

    /// Tries each phrase of `set` at the cursor, then `rest` beyond it.
    #[inline]
    fn set(self, set: u16, at: usize, marked: bool, rest: impl Fn(usize) -> Option<usize>) -> Option<usize> {
        let id = usize::from(self.0.words.get(if FORWARD { at } else { at.checked_sub(1)? })?.id);
        let may_match = SET_EDGES[usize::from(set) * SET_EDGE_BYTES + id / 8] >> (id % 8) & 1 != 0;
        if !may_match || !(marked || joins(self.0, at)) {
            return None;
        }
        let phrases = &SETS[row(&SET_ROWS, 2 * set + u16::from(FORWARD))];
        let from = phrases.partition_point(|&[edge, _]| usize::from(edge) < id);
        let mut candidates = phrases[from..].iter().take_while(|&&[edge, _]| usize::from(edge) == id);
        candidates.find_map(|&[_, phrase]| rest(self.phrase(phrase, at)?))
    }

    #[inline]
    fn phrase(self, phrase: u16, at: usize) -> Option<usize> {
        let ids = &PHRASES[row(&PHRASE_ROWS, phrase)];
        let next = self.step(at, ids.len())?;
        let start = at.min(next);
        let same = self.0.words[start..].iter().zip(ids).all(|(word, &id)| word.id == id);
        (same && (start + 1..start + ids.len()).all(|inner| joins(self.0, inner))).then_some(next)
    }

    #[inline]
    fn step(self, at: usize, words: usize) -> Option<usize> {
        if FORWARD {
            Some(at + words).filter(|&next| next <= self.0.words.len())
        } else {
            at.checked_sub(words)
        }
    }
}

/// Whether the words on either side of the cursor can belong to one phrase: no full stop and no code lies between.
fn joins(page: &Page<'_>, at: usize) -> bool {
    let separator = page.separator(at);
    let is_code = |byte: &u8| matches!(byte, b'{' | b'}' | b'=' | b';' | b'|' | b'<' | b'>');
    let is_stop = |pair: &[u8]| matches!(pair, [b'.' | b'!' | b'?', b' ' | b'\n' | b'"']);
    separator == b" "
        || !(separator.starts_with(b"(") || separator.iter().any(is_code) || separator.windows(2).any(is_stop))
}

fn is_capitalised(page: &Page<'_>, at: usize) -> bool {
    page.words
        .get(at)
        .is_some_and(|word| page.bytes[word.span().start].is_ascii_uppercase())
}

/// Whether a new line starts at the cursor, as opposed to a wrapped one.
fn starts_line(page: &Page<'_>, at: usize) -> bool {
    let separator = page.separator(at);
    let labels = || page.separator(at + 1).starts_with(b":");
    separator.contains(&b'\n') && (is_capitalised(page, at) || separator.contains(&b'-') || labels())
}

fn starts_clause(page: &Page<'_>, at: usize) -> bool {
    let led_in = || Walk::<false>(page).set(LEAD_IN, at, false, Some).is_some();
    match page.separator(at) {
        _ if at == 0 => true,
        b"_" | b"-" | b"/" | b"::" => false,
        b"." | b" " | b"\n" => is_capitalised(page, at) || led_in(),
        _ => true,
    }
}
