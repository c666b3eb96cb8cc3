//! Masks a text, cuts it into parts that a service accepts, and remembers the answers.

use std::collections::HashMap;
use std::thread;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::ScoreError;

/// Neighbouring parts share this much, so that a cut hides nothing.
const OVERLAP: usize = 512;
/// Longer text is refused: it would cost too many requests.
const MAX_TEXT_BYTES: usize = 2 << 20;
const PARALLEL_REQUESTS: usize = 8;
const CACHE_ENTRIES: usize = 2048;

/// Rates every part of the masked text, several at a time, and stops at the first failure. Blank text has no parts.
pub fn rate_each<T: Send>(
    text: &str,
    part_bytes: usize,
    rate: impl Fn(&str) -> Result<T, ScoreError> + Sync,
) -> Result<Vec<T>, ScoreError> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(ScoreError::TooLong);
    }
    let masked = af_engine::secrets::mask(text);
    let mut ratings = Vec::new();
    for batch in split(&masked, part_bytes).chunks(PARALLEL_REQUESTS) {
        thread::scope(|scope| {
            let others: Vec<_> = batch[1..]
                .iter()
                .map(|part| scope.spawn(|| rate_or_halve(part, &rate)))
                .collect();
            ratings.extend(rate_or_halve(batch[0], &rate)?);
            for other in others {
                ratings.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            Ok::<_, ScoreError>(())
        })?;
    }
    Ok(ratings)
}

/// Only the service knows how many tokens a part comes to.
fn rate_or_halve<T>(part: &str, rate: &impl Fn(&str) -> Result<T, ScoreError>) -> Result<Vec<T>, ScoreError> {
    match rate(part) {
        Err(ScoreError::TooLong) if part.len() > 4 * OVERLAP => {
            let halves = split(part, part.len() / 2 + OVERLAP)
                .into_iter()
                .map(|half| rate_or_halve(half, rate));
            Ok(halves.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
        }
        rating => Ok(vec![rating?]),
    }
}

fn split(mut text: &str, part_bytes: usize) -> Vec<&str> {
    let mut parts = Vec::new();
    while text.len() > part_bytes {
        parts.push(&text[..text.floor_char_boundary(part_bytes)]);
        text = &text[text.floor_char_boundary(part_bytes - OVERLAP)..];
    }
    parts.push(text);
    parts.retain(|part| !part.trim().is_empty());
    parts
}

/// Answers by the digest of what was asked. Failures are never kept.
pub struct Cache<T>(Mutex<HashMap<[u8; 32], T>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Cache<T> {
    /// The lock is not held while `ask` runs, so a slow answer delays only its own caller.
    pub fn get_or_try(&self, question: &[&str], ask: impl FnOnce() -> Result<T, ScoreError>) -> Result<T, ScoreError> {
        let digest = question.iter().fold(Sha256::new(), |digest, part| {
            digest.chain_update(part).chain_update([0xff])
        });
        let digest = digest.finalize().into();
        let entries = || self.0.lock();
        if let Some(answer) = entries().get(&digest) {
            return Ok(answer.clone());
        }
        let answer = ask()?;
        let mut entries = entries();
        if entries.len() >= CACHE_ENTRIES {
            entries.clear();
        }
        entries.insert(digest, answer.clone());
        Ok(answer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_stretch_lies_whole_in_some_part() {
        let text: String = (0..3000).map(|number| format!("é{number}日")).collect();
        let parts = split(&text, 2000);
        assert!(parts.len() > 10 && parts.iter().all(|part| part.len() <= 2000));
        for (start, _) in text.char_indices().step_by(37) {
            let stretch = &text[start..text.floor_char_boundary(start + OVERLAP - 4)];
            assert!(parts.iter().any(|part| part.contains(stretch)));
        }
    }

    #[test]
    fn a_part_that_is_refused_as_too_long_is_halved_but_not_for_ever() {
        let text = "word ".repeat(4000);
        let picky = |part: &str| {
            if part.len() > 6000 {
                Err(ScoreError::TooLong)
            } else {
                Ok(part.len())
            }
        };
        assert!(rate_each(&text, 30_000, picky).unwrap().iter().sum::<usize>() >= text.len());
        assert_eq!(
            rate_each(&text, 30_000, |_| Err::<(), _>(ScoreError::TooLong)),
            Err(ScoreError::TooLong)
        );
    }
}
