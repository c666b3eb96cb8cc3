//! Secrets that only the strings beside them give away, as in a list of arguments.

use std::ops::Range;

use super::names::{LONGEST_NAME, Secrecy};
use super::values::is_variable;
use super::{MASK, find, masked_part};

/// Whether `value` is the second word of `--password S`.
pub fn follows_secret_flag(previous: &str, value: &str) -> bool {
    let is_flag = previous.starts_with('-') && previous.len() <= LONGEST_NAME && !previous.contains([' ', '=']);
    is_flag && !value.starts_with('-') && (previous == "--key" || Secrecy::of(previous).covers(value))
}

/// The same, or whether its `key` calls it secret, or it is the S of `{"name": "API_KEY", "value": S}`.
pub fn is_announced(previous: &str, key: &str, value: &str) -> bool {
    let is_pair = key.eq_ignore_ascii_case("value") && previous.len() <= LONGEST_NAME;
    follows_secret_flag(previous, value)
        || Secrecy::of(key).covers(value)
        || (is_pair && Secrecy::of(previous).covers(value))
}

/// Masks the words of a command line, reading each beside the others: `redis-cli`, `-a`, `S`.
pub fn mask_words(words: &[&str]) -> Vec<String> {
    let line = words.join(" ");
    let found = find(&line);
    let mut previous = "";
    let mut start = 0;
    let mut masked = Vec::with_capacity(words.len());
    for word in words {
        let span: Range<usize> = start..start + word.len();
        start = span.end + 1;
        if follows_secret_flag(previous, word) && !word.is_empty() && !is_variable(word) {
            masked.push(MASK.into());
        } else {
            masked.push(masked_part(&line, &found, span));
        }
        previous = word;
    }
    masked
}
