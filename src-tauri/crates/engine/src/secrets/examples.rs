//! Keys that open nothing: those printed in their vendors' manuals, and placeholders.

/// The part after the prefix, which the manuals reuse for each kind of token. Split, so that no scanner objects.
const DOCUMENTED: &[&str] = &[
    // GitHub's pages on OAuth and on GitHub Apps.
    concat!("16C7e42F292c", "6912E7710c838347Ae178B4a"),
    concat!(
        "1B4a2e77838347a7E420ce178F2E7c6912E169246c3",
        "4E1ccbF66C46812d16D5B1A9Dc86A1498"
    ),
    // Stripe's API reference.
    concat!("4eC39HqLyjWD", "arjtT1zdp7dc"),
    concat!("BQokikJOvBiI", "2HlWgH4olfQ2"),
];
/// The token on the front page of jwt.io.
const DOCUMENTED_JWT: [&str; 3] = [
    "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9",
    "eyJzdWIiOiIxMjM0NTY3ODkwIiwibmFtZSI6IkpvaG4gRG9lIiwiaWF0IjoxNTE2MjM5MDIyfQ",
    "SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c",
];
const PLACEHOLDER_WORDS: &[&str] = &["example", "placeholder", "redacted", "replace", "your", "here", "xxx"];
/// No part of a placeholder is longer than `api03`, once those words are gone.
const LONGEST_PART: usize = 6;

/// The whole token must be an example, so that writing `EXAMPLE` after a real one excuses nothing.
pub(super) fn is_example(token: &[u8], prefix_length: usize) -> bool {
    const LONGEST_EXAMPLE: usize = 256;
    let Some(token) = str::from_utf8(token)
        .ok()
        .filter(|token| token.len() <= LONGEST_EXAMPLE)
    else {
        return false;
    };
    let token = token.trim_end_matches('.');
    let body = token.get(prefix_length..).unwrap_or_default();
    // An AWS key has a fixed length, and those in the manuals end so.
    let is_aws_example = token.len() == 20 && token.ends_with("EXAMPLE");
    is_aws_example || DOCUMENTED.contains(&body) || token.split('.').eq(DOCUMENTED_JWT) || is_placeholder(body)
}

fn is_placeholder(body: &str) -> bool {
    let body = body.to_ascii_lowercase();
    let rest = PLACEHOLDER_WORDS
        .iter()
        .fold(body.clone(), |rest, word| rest.replace(word, "-"));
    let left = rest.bytes().filter(u8::is_ascii_alphanumeric).count();
    rest != body && left <= 3 * LONGEST_PART && rest.split(['-', '_', '.']).all(|part| part.len() <= LONGEST_PART)
}
