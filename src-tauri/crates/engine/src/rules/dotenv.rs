//! What showing a `.env` file would give away.

use crate::secrets::{self, env_secret_names};

/// The last line of a key in Base64 can end in `=` too, so a long word of mixed case is taken for that.
const LONGEST_NAME: usize = 60;

/// Whether cutting each line at its `=` leaves no part of a value.
pub(super) fn has_one_line_values(text: &str) -> bool {
    let is_name = |name: &str| {
        let is_one_case = !name.contains(char::is_lowercase) || !name.contains(char::is_uppercase);
        let is_short = name.len() <= if is_one_case { LONGEST_NAME } else { LONGEST_NAME / 2 };
        is_short && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
    };
    text.trim_start_matches('\u{feff}').lines().map(str::trim).all(|line| {
        let assignment = line.strip_prefix("export ").unwrap_or(line).split_once('=');
        line.is_empty() || line.starts_with('#') || assignment.is_some_and(|(name, _)| is_name(name.trim()))
    })
}

/// Whether it holds only placeholders and settings such as a port, in its comments too.
pub(super) fn is_template(text: &str) -> bool {
    let holds_credential = secrets::credentials(text)
        .iter()
        .any(|credential| !credential.is_example);
    has_one_line_values(text) && env_secret_names(text).is_empty() && !holds_credential
}
