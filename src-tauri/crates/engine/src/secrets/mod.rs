//! Finding credentials in text, and masking them.

mod examples;
mod formats;
mod headers;
mod labelled;
mod masking;
mod names;
mod neighbours;
mod options;
mod statements;
mod urls;
mod values;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use formats::{Credential, credentials};
pub(crate) use masking::env_secret_names;
pub use masking::{KnownSecret, KnownSecrets, is_env_file, placeholder_in};
pub use names::{Secrecy, is_secret_key};
pub use neighbours::{follows_secret_flag, is_announced, mask_words};

/// What stands in place of a secret. It needs no escaping in JSON.
pub const MASK: &str = "[masked]";

/// Replaces every secret with [`MASK`]. JSON stays JSON.
pub fn mask(text: &str) -> Cow<'_, str> {
    let secrets = find(text);
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    Cow::Owned(masked_part(text, &secrets, 0..text.len()))
}

/// A part of `text`, with whatever it holds of the secrets that were `found` there masked.
pub fn masked_part(text: &str, found: &[Range<usize>], part: Range<usize>) -> String {
    let mut masked = String::with_capacity(part.len());
    let mut copied = part.start;
    for secret in found
        .iter()
        .filter(|secret| secret.start.max(part.start) < secret.end.min(part.end))
    {
        masked.push_str(text.get(copied..secret.start).unwrap_or_default());
        masked.push_str(MASK);
        copied = copied.max(secret.end);
    }
    masked + text.get(copied..part.end).unwrap_or_default()
}

/// The credentials that must not be sent. A documented example is one only when the spelling alone decides.
pub(crate) fn to_keep(text: &str, by_spelling: bool) -> impl Iterator<Item = Credential> {
    credentials(text)
        .into_iter()
        .filter(move |credential| by_spelling || !credential.is_example)
}

/// What [`mask`] replaces, sorted and disjoint: well-known formats, and values that their label calls secret.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<_> = credentials(text)
        .into_iter()
        .map(|credential| credential.span)
        .collect();
    labelled::find(text, &mut found);
    found.sort_unstable_by_key(|span| span.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    found
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::prelude::BASE64_STANDARD;

    use super::*;

    /// Built at run time, so that no scanner takes this file for a leak.
    fn token() -> String {
        format!("ghp_{}", "a1B2c3".repeat(6))
    }

    fn private_key() -> String {
        format!(
            "-----BEGIN RSA {0}-----\n{1}\n{1}\n-----END RSA {0}-----",
            "PRIVATE KEY",
            "MIIEow1b".repeat(8)
        )
    }

    #[test]
    fn credentials_are_found_however_they_are_encoded() {
        for secret in [token(), private_key(), format!("AKIA{}", "Q7".repeat(8))] {
            let percent: String = secret.bytes().map(|byte| format!("%{byte:02X}")).collect();
            let base64 = BASE64_STANDARD.encode(format!("key={secret}"));
            let twice = BASE64_STANDARD.encode(&base64);
            for spelling in [secret.clone(), percent, base64, twice, hex::encode(&secret)] {
                for prefix in ["", "é ", "https://example.com/a/", "https://example.com/?q=", "line\\n"] {
                    let text = format!("{prefix}{spelling} end");
                    assert_eq!(credentials(&text).len(), 1, "{text}");
                    assert!(mask(&text).ends_with("[masked] end"), "{text}");
                }
            }
        }
    }

    #[test]
    fn labelled_values_are_masked_but_are_not_credentials() {
        for (text, masked) in [
            ("DB_PASSWORD=hunter2 make", "DB_PASSWORD=[masked] make"),
            (
                r#"{"apiKey": "two words", "n": 1}"#,
                r#"{"apiKey": "[masked]", "n": 1}"#,
            ),
            (r#"{"c":"TOKEN=\"abc123\" x"}"#, r#"{"c":"TOKEN=\"[masked]\" x"}"#),
            ("postgres://app:s3cret@db/app", "postgres://app:[masked]@db/app"),
            (
                "-H 'Authorization: Bearer abcdef'",
                "-H 'Authorization: Bearer [masked]'",
            ),
            ("tool --api-key abc123 --verbose", "tool --api-key [masked] --verbose"),
            (
                "https://a.example/?access_token=abc&x=1",
                "https://a.example/?access_token=[masked]&x=1",
            ),
        ] {
            assert_eq!(mask(text), masked);
            assert_eq!(mask(masked), masked);
            assert!(credentials(text).is_empty(), "{text}");
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "task-management-for-very-busy-people-2024 and sk-learn-pipeline-with-many-steps-2",
            "grep -r 'BEGIN RSA PRIVATE KEY-----' .",
            "commit 3ea751c087f32b16e039a2233dd6eefecef325d5",
            r#"{"max_tokens": 100, "token": 12345678, "key": "name", "progressToken": "a1"}"#,
            "let token = next_token(); TOKEN=$TOKEN; the password: never share it",
            "http://localhost:8080/a@b",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
