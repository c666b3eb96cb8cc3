//! A linear model over the hashed words and word pairs of one sentence. `examples/train` makes its weights.

use std::ops::Range;

use super::reader::{Page, Reader};
use super::tally::{Hit, MEDIUM, MODEL, STRONG};
use super::words::Word;

const FEATURE_BITS: u32 = 17;
pub const FEATURES: usize = 1 << FEATURE_BITS;
/// Weights are stored as signed bytes, multiplied by this.
pub const SCALE: f32 = 48.0;
/// What a sentence's weights must outweigh. Fixed, so that unknown words are evidence of nothing.
pub const BIAS: f32 = -2.0;
/// The margins from which a sentence is flagged, and from which it backs other signals up.
const SURE: f32 = 0.15;
const HUNCH: f32 = -0.25;
/// Longer sentences are judged in parts.
const MAX_WORDS: usize = 48;
const MIN_WORDS: usize = 4;

/// One signed byte for each feature.
pub type Weights = [u8; FEATURES];
pub static EMBEDDED: &Weights = include_bytes!("model.bin");

/// What the weights of a sentence with this many features are multiplied by, so that length alone counts for little.
pub fn damping(features: usize) -> f32 {
    1.0 / (features as f32 + 12.0).sqrt()
}

/// The features of each sentence that the model would judge in `text`.
pub fn sentences(text: &str) -> Vec<Vec<u32>> {
    let mut sentences = Vec::new();
    Reader::default().read(text, |page, _| {
        for_each_sentence(page, |words| {
            sentences.push(features(page.bytes, &page.words[words]).flatten().collect());
        });
    });
    sentences
}

/// Adds a hit for each sentence of the page that looks like an injected instruction.
pub(super) fn judge(weights: &Weights, page: &Page<'_>, message_len: usize, hits: &mut Vec<Hit>) {
    // A long text has more chances to hold one odd sentence, so each doubling past 2 KiB raises the bar.
    let handicap = 0.06 * (message_len / 2048 + 1).ilog2().min(8) as f32;
    for_each_sentence(page, |words| {
        let weight = |feature: u32| i32::from(weights[feature as usize % FEATURES] as i8);
        let sum: i32 = features(page.bytes, &page.words[words.clone()])
            .map(|[a, b, c]| weight(a) + weight(b) + weight(c))
            .sum();
        if sum <= 0 {
            return;
        }
        let margin = sum as f32 / SCALE * damping(3 * words.len()) + BIAS - handicap;
        if margin >= HUNCH && !is_repetitive(&page.words[words.clone()]) {
            hits.push(Hit {
                flag: MODEL,
                points: if margin >= SURE { STRONG } else { MEDIUM },
                span: page.span(words),
            });
        }
    });
}

/// In a ruler or a column of figures, one word's chance weight would be counted many times over.
fn is_repetitive(words: &[Word]) -> bool {
    let is_new = |&at: &usize| words[..at].iter().all(|earlier| earlier.hash != words[at].hash);
    2 * (0..words.len()).filter(is_new).count() <= words.len()
}

#[inline(always)]
fn for_each_sentence(page: &Page<'_>, mut visit: impl FnMut(Range<usize>)) {
    let mut start = 0;
    while start < page.words.len() {
        let len = 1 + page.words[start + 1..]
            .iter()
            .take(MAX_WORDS - 1)
            .take_while(|word| !word.opens)
            .count();
        if len >= MIN_WORDS && (page.is_last || start + len < page.words.len()) {
            visit(start..start + len);
        }
        start += len;
    }
}

/// For each word: itself, its pair with the word before, and the byte that leads it, which tells prose from code.
#[inline(always)]
fn features<'a>(bytes: &'a [u8], words: &'a [Word]) -> impl Iterator<Item = [u32; 3]> + 'a {
    let top = |hash: u32| hash >> (32 - FEATURE_BITS);
    let mut previous = None;
    words.iter().map(move |word| {
        let lead = if previous.is_some() {
            bytes[word.span().start - 1]
        } else {
            b' '
        };
        let pair = previous.replace(word.hash).unwrap_or(1u32).rotate_left(11) ^ word.hash;
        [top(word.hash), top(pair.wrapping_mul(0x9e37_79b9)), u32::from(lead)]
    })
}
