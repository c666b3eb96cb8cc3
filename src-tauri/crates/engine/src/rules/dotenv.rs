//! What a `.env` file holds.

use crate::roles::{is_listed, words};
use crate::secrets;

/// A value with one of these words stands in for the real one.
const PLACEHOLDER_WORDS: &str = "changeme change replace replaceme your yours example placeholder dummy fake sample \
    todo tbd fixme insert here xxx xxxx redacted";
/// So does one made of these words alone.
const GENERIC_WORDS: &str = "password secret key token api test dev local postgres root admin user pass none null \
    true false my a the me";
/// From this length on, letters mixed with digits may be a key, whatever their name.
const SHORTEST_RANDOM: usize = 16;

/// The name and the value of a line such as `export NAME="value"`.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches('\u{feff}').trim();
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let name = name.trim();
    let value = value.split(" #").next().unwrap_or(value);
    // The last line of a key in Base64 ends in `=` too.
    let is_name = name.len() <= 128
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    (is_name && !is_random(name)).then(|| (name, value.trim().trim_matches(['"', '\''])))
}

fn is_remark(line: &str) -> bool {
    let line = line.trim_start_matches('\u{feff}').trim();
    line.is_empty() || line.starts_with('#')
}

/// Whether cutting each line at its `=` leaves no part of a value.
pub(super) fn has_one_line_values(text: &str) -> bool {
    text.lines().all(|line| is_remark(line) || assignment(line).is_some())
}

/// Whether it holds only placeholders and settings such as a port, in its comments too.
pub(super) fn is_template(text: &str) -> bool {
    let remarks_are_clean = || {
        let remarks = text.lines().filter_map(|line| line.split_once('#'));
        remarks
            .map(|(_, remark)| remark)
            .all(|remark| !assignment(remark).is_some_and(|(name, value)| is_secret(name, value)) && !is_random(remark))
    };
    has_one_line_values(text) && secret_names(text).next().is_none() && remarks_are_clean()
}

/// The variables whose values may be secrets.
pub(super) fn secret_names(text: &str) -> impl Iterator<Item = &str> {
    let assignments = text.lines().filter_map(assignment);
    assignments
        .filter(|(name, value)| is_secret(name, value))
        .map(|(name, _)| name)
}

fn is_secret(name: &str, value: &str) -> bool {
    if is_random(value) {
        return true;
    }
    // In `postgres://app:changeme@db/app`, only the password has to be a placeholder.
    let labelled = secrets::find(value);
    if !labelled.is_empty() {
        return !labelled
            .into_iter()
            .all(|span| value.get(span).is_some_and(is_placeholder));
    }
    let has_secret_name = secrets::is_secret_key(name)
        || words(name).any(|word| {
            is_listed(
                word,
                "key secret token password passwd pass pwd salt pin dsn credentials",
            )
        });
    has_secret_name && !is_placeholder(value)
}

fn is_placeholder(value: &str) -> bool {
    let is_bracketed = |(open, close)| value.starts_with(open) && value.ends_with(close);
    let is_filler = value.chars().all(|c| "xX*.-_0 ".contains(c));
    let has_digits = value.contains(|c: char| c.is_ascii_digit());
    is_filler
        || [("<", ">"), ("${", "}"), ("{{", "}}"), ("[", "]"), ("__", "__")]
            .into_iter()
            .any(is_bracketed)
        || words(value).any(|word| is_listed(word, PLACEHOLDER_WORDS) || word.starts_with("xxxx"))
        || (!has_digits && words(value).all(|word| is_listed(word, GENERIC_WORDS)) && words(value).next().is_some())
}

fn is_random(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        let has = |fits: fn(&u8) -> bool| run.as_bytes().iter().any(fits);
        run.len() >= SHORTEST_RANDOM && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
    })
}
