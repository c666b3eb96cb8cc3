//! Secrets that only the string before them gives away.

use super::is_secret_key;

/// Longer than any name of an option or a variable.
const LONGEST_NAME: usize = 64;

/// Whether `value` is the second word of `--password S`.
pub fn follows_secret_flag(previous: &str, value: &str) -> bool {
    let is_flag = previous.starts_with('-') && previous.len() <= LONGEST_NAME && !previous.contains([' ', '=']);
    is_flag && !value.starts_with('-') && (previous == "--key" || is_secret_key(previous))
}

/// The same, or whether it is the S of `{"name": "API_KEY", "value": S}`. `key` is the one that it stands under.
pub fn is_announced(previous: &str, key: &str, value: &str) -> bool {
    follows_secret_flag(previous, value)
        || (key == "value" && previous.len() <= LONGEST_NAME && is_secret_key(previous))
}
