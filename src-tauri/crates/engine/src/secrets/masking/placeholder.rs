//! What the model sees in place of a secret.

use std::ops::Range;

use memchr::memmem;

use super::colours::Uncoloured;
use super::values::{self, Strength};
use super::{KnownSecret, KnownSecrets};
use crate::secrets::credentials;

/// How every placeholder starts. No part of one needs escaping in JSON.
const OPENING: &str = "[firewall masked ";
const LONGEST_PLACEHOLDER: usize = 256;

/// A secret in a text.
pub struct Found {
    pub span: Range<usize>,
    /// What the user knows it by: `$PAY_KEY`, or `GitHub token`.
    pub label: String,
    placeholder: String,
}

impl Found {
    fn known(span: Range<usize>, secret: &KnownSecret) -> Self {
        let plain = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
        let label = format!("${}", plain(&secret.name));
        let file = secret.file.as_deref().and_then(|path| path.rsplit(['/', '\\']).next());
        let from = file.map(|file| format!(" from {}", plain(file))).unwrap_or_default();
        let what = if secret.is_part { "part of a value" } else { "secret" };
        Self {
            span,
            placeholder: format!("{OPENING}{what}: use {label}{from}]"),
            label,
        }
    }

    fn of_kind(span: Range<usize>, kind: &str, text: &str) -> Self {
        let advice = match text.get(..span.start).and_then(assigned_variable) {
            Some(name) => format!("use ${name}"),
            None => "pass it on by a variable or a pipe".into(),
        };
        Self {
            span,
            label: kind.into(),
            placeholder: format!("{OPENING}{kind}: {advice}]"),
        }
    }
}

/// The `NAME` of a text that ends with `NAME=`.
fn assigned_variable(before: &str) -> Option<&str> {
    let label = before.trim_end_matches(['"', '\'']).strip_suffix('=')?;
    let is_in_name = |byte: &u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || *byte == b'_';
    let length = label.bytes().rev().take(64).take_while(is_in_name).count();
    (length > 1).then(|| &label[label.len() - length..])
}

impl KnownSecrets {
    /// These secrets and those of well-known formats, in order and apart from each other.
    pub fn all_in(&self, text: &str) -> Vec<Found> {
        // A search colours what it matched, which may be a part of a secret.
        let Some(plain) = Uncoloured::of(text) else {
            return self.all_in_plain(text);
        };
        let mut found = self.all_in_plain(&plain.text);
        found
            .iter_mut()
            .for_each(|secret| secret.span = plain.original(&secret.span));
        found
    }

    fn all_in_plain(&self, text: &str) -> Vec<Found> {
        let known = self.find(text).into_iter();
        let mut found: Vec<_> = known.map(|(span, secret)| Found::known(span, secret)).collect();
        let real = credentials(text)
            .into_iter()
            .filter(|credential| !credential.is_example);
        found.extend(real.map(|credential| Found::of_kind(credential.span, credential.kind, text)));
        found.extend(url_passwords(text).map(|span| Found::of_kind(span, "password", text)));
        // The sort is stable, so a secret that has a name keeps it.
        found.sort_by_key(|secret| secret.span.start);
        found.dedup_by(|next, kept| {
            let overlaps = next.span.start < kept.span.end;
            if overlaps {
                kept.span.end = kept.span.end.max(next.span.end);
            }
            overlaps
        });
        found
    }

    /// The text with a placeholder for each secret, if it holds any. Their labels are added to `labels`.
    pub fn conceal(&self, text: &str, labels: &mut Vec<String>) -> Option<String> {
        const MOST_LABELS: usize = 64;
        let found = Some(self.all_in(text)).filter(|found| !found.is_empty())?;
        let mut concealed = String::with_capacity(text.len());
        let mut copied = 0;
        for secret in found {
            concealed.push_str(&text[copied..secret.span.start]);
            concealed.push_str(&secret.placeholder);
            copied = secret.span.end;
            if labels.len() < MOST_LABELS && !labels.contains(&secret.label) {
                labels.push(secret.label);
            }
        }
        Some(concealed + &text[copied..])
    }
}

/// The password of `scheme://user:password@host`, where it looks too random to be an example.
fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    memmem::find_iter(text.as_bytes(), "://").filter_map(|at| {
        let start = at + "://".len();
        let ends = |byte: &u8| !byte.is_ascii_graphic() || b"/\"'`<>\\".contains(byte);
        let length = text.as_bytes()[start..]
            .iter()
            .take(512)
            .take_while(|byte| !ends(byte))
            .count();
        let (user, _) = text[start..start + length].rsplit_once('@')?;
        let (name, password) = user.split_once(':')?;
        let is_mixed = password.contains(|c: char| c.is_ascii_digit()) && password.contains(char::is_alphabetic);
        let is_real = password.len() >= 12 && is_mixed && values::rated(password)?.1 == Strength::Strong;
        is_real.then_some(start + name.len() + 1..start + user.len())
    })
}

/// Where `text` holds a placeholder of ours.
pub fn placeholder_in(text: &str) -> Option<Range<usize>> {
    let start = memmem::find(text.as_bytes(), OPENING.as_bytes())?;
    let length = text[start..]
        .bytes()
        .take(LONGEST_PLACEHOLDER)
        .position(|byte| byte == b']');
    Some(start..start + length.map_or(OPENING.len(), |length| length + 1))
}
