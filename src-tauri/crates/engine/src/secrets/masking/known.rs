//! The secrets that the user really has: the values in the environment and in the project's `.env` files.

use std::fmt;
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use memchr::memmem::Finder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::values::{self, Strength};
use crate::json::quote;

const MOST_SECRETS: usize = 512;
/// A shorter value counts only as a whole word.
const STANDS_ANYWHERE: usize = 16;
const IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub struct KnownSecret {
    /// The variable that holds it.
    pub name: String,
    /// The file that sets that variable; none for the environment.
    pub file: Option<String>,
    /// True when it is only a part of the variable's value, as the password is of a URL.
    pub is_part: bool,
    strength: Strength,
    /// As it is, and then as JSON, URLs and base64 write it.
    spellings: Vec<Finder<'static>>,
    /// Its start and its end, by which it is found when a line has been cut short.
    ends: Option<[Finder<'static>; 2]>,
}

/// They live in memory only.
#[derive(Default)]
pub struct KnownSecrets(Vec<KnownSecret>);

impl fmt::Debug for KnownSecrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list()
            .entries(self.0.iter().map(|secret| &secret.name))
            .finish()
    }
}

impl KnownSecrets {
    pub fn none() -> &'static Self {
        static NONE: KnownSecrets = KnownSecrets(Vec::new());
        &NONE
    }

    /// Adds what is secret in a variable's value, if anything is.
    pub fn add(&mut self, name: &str, value: &str, file: Option<&str>) {
        let Some((secret, strength)) = values::secret_in(name, value, file.is_some()) else {
            return;
        };
        let is_known = |known: &KnownSecret| known.name == name && known.spellings[0].needle() == secret.as_bytes();
        if self.0.len() < MOST_SECRETS && !self.0.iter().any(is_known) {
            self.0.push(KnownSecret {
                name: name.into(),
                file: file.map(Into::into),
                is_part: secret.len() < value.trim().len(),
                strength,
                spellings: spellings(secret, strength),
                ends: (secret.is_ascii() && secret.len() > STANDS_ANYWHERE).then(|| {
                    let ends = [&secret[..STANDS_ANYWHERE], &secret[secret.len() - STANDS_ANYWHERE..]];
                    ends.map(|end| Finder::new(end).into_owned())
                }),
            });
        }
    }

    pub fn add_file(&mut self, path: &str, text: &str) {
        for (name, value) in super::dotenv::variables(text) {
            self.add(name, &value, Some(path));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &KnownSecret> {
        self.0.iter()
    }

    /// Every place of every secret, in no order.
    pub fn find(&self, text: &str) -> Vec<(Range<usize>, &KnownSecret)> {
        let mut found = Vec::new();
        for secret in &self.0 {
            for spelling in &secret.spellings {
                let places = spelling.find_iter(text.as_bytes());
                let spans = places.map(|at| at..at + spelling.needle().len());
                found.extend(
                    spans
                        .filter(|span| secret.counts_at(text, span))
                        .map(|span| (span, secret)),
                );
            }
            secret.find_pieces(text, |span| found.push((span, secret)));
        }
        found
    }
}

impl KnownSecret {
    /// Keys of one service start alike, so a piece counts only if it is much of the whole.
    fn find_pieces(&self, text: &str, mut found: impl FnMut(Range<usize>)) {
        const ALWAYS_ENOUGH: usize = 64;
        let Some([start, end]) = &self.ends else { return };
        let text = text.as_bytes();
        let whole = self.spellings[0].needle();
        let is_piece = |length: usize| ((whole.len() / 2).min(ALWAYS_ENOUGH)..whole.len()).contains(&length);
        for at in start.find_iter(text) {
            let length = text[at..]
                .iter()
                .zip(whole)
                .take_while(|(one, other)| one == other)
                .count();
            if is_piece(length) {
                found(at..at + length);
            }
        }
        for stop in end.find_iter(text).map(|at| at + STANDS_ANYWHERE) {
            let pairs = text[..stop].iter().rev().zip(whole.iter().rev());
            let length = pairs.take_while(|(one, other)| one == other).count();
            // The last line of a private key is the same in all of them.
            if is_piece(length) && !whole.ends_with(b"-----") {
                found(stop - length..stop);
            }
        }
    }

    fn counts_at(&self, text: &str, span: &Range<usize>) -> bool {
        let before = &text[..span.start];
        let after = &text[span.end..];
        let follows_escape = ["\\n", "\\t"].iter().any(|escape| before.ends_with(escape));
        let is_word = (follows_escape || !before.ends_with(|c: char| c.is_ascii_alphanumeric()))
            && !after.starts_with(|c: char| c.is_ascii_alphanumeric());
        match self.strength {
            Strength::Strong => is_word || span.len() >= STANDS_ANYWHERE,
            Strength::Weak => {
                let label = before.trim_end_matches(['=', ':', ' ', '"', '\'', '\\']);
                let is_labelled = !self.is_part && label.ends_with(&self.name);
                is_word && (is_labelled || (before.ends_with(':') && after.starts_with('@')))
            }
        }
    }
}

fn spellings(secret: &str, strength: Strength) -> Vec<Finder<'static>> {
    let in_json = quote(secret);
    let in_json = &in_json[1..in_json.len() - 1];
    let mut all = vec![secret.to_owned(), in_json.to_owned()];
    all.push(utf8_percent_encode(secret, IN_URL).to_string());
    all.extend(percent_decode_str(secret).decode_utf8().ok().map(String::from));
    // Go and PHP escape more than JSON needs.
    all.push(
        in_json
            .replace('&', "\\u0026")
            .replace('<', "\\u003c")
            .replace('>', "\\u003e"),
    );
    all.push(in_json.replace('/', "\\/"));
    if strength == Strength::Strong && secret.len() >= 12 {
        all.push(BASE64_STANDARD_NO_PAD.encode(secret));
        // Within a longer text it may start at any of three places in a group.
        let bytes = secret.as_bytes();
        let whole_groups = |skipped: usize| &bytes[skipped..bytes.len() - (bytes.len() - skipped) % 3];
        all.extend((0..3).map(|skipped| BASE64_STANDARD_NO_PAD.encode(whole_groups(skipped))));
    }
    let is_first = |(at, spelling): &(usize, &String)| !all[..*at].contains(spelling);
    let distinct = all.iter().enumerate().filter(is_first);
    distinct
        .map(|(_, spelling)| Finder::new(spelling).into_owned())
        .collect()
}
