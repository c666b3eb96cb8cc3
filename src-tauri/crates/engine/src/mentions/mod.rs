//! What a text names, as digests. A session keeps these, and never the text.
//!
//! Prose is what a stranger can write freely. A field is a value that a service's own record holds, such as the
//! sender of a message. A destination that only prose has named is what `hijack` looks for.

mod records;
mod words;

use std::collections::HashSet;
use std::hash::{BuildHasherDefault, Hasher};

pub use words::Digester;
pub(crate) use words::{is_account_number, starts_iban};

use words::Place;

/// A text with more different words than this is taken to name everything.
const MOST_WORDS: usize = 1 << 15;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Mentions {
    pub prose: Vec<u64>,
    pub fields: Vec<u64>,
    /// True when some of the prose was left out.
    pub is_cut: bool,
}

/// Gathers the mentions of one result or prompt.
pub struct Collector {
    digester: Digester,
    prose: Digests,
    fields: Digests,
}

type Digests = HashSet<u64, BuildHasherDefault<Unchanged>>;

impl Collector {
    pub fn new(digester: Digester) -> Self {
        Self {
            digester,
            prose: Digests::default(),
            fields: Digests::default(),
        }
    }

    /// Addresses, and the words of sentences. A word that stands alone in a list or a table tells nobody to do anything.
    pub fn prose(&mut self, text: &str) {
        words::read(self.digester, text, |digest, place| {
            if place != Place::Alone {
                add(&mut self.prose, digest);
            }
        });
    }

    /// Every word of a text that can be trusted: a field's value, or what the user typed.
    pub fn field(&mut self, text: &str) {
        words::read(self.digester, text, |digest, _| add(&mut self.fields, digest));
    }

    /// Takes back what a call's own `arguments` hold. A service that repeats them does not vouch for them, and one
    /// that confirms what it did has not chosen them.
    pub fn discount(&mut self, arguments: &str, is_confirmation: bool) {
        words::read(self.digester, arguments, |digest, _| {
            self.fields.remove(&digest);
            if is_confirmation && self.prose.len() < MOST_WORDS {
                self.prose.remove(&digest);
            }
        });
    }

    pub fn finish(self) -> Mentions {
        Mentions {
            is_cut: self.prose.len() >= MOST_WORDS,
            prose: self.prose.into_iter().collect(),
            fields: self.fields.into_iter().collect(),
        }
    }
}

fn add(digests: &mut Digests, digest: u64) {
    if digests.len() < MOST_WORDS {
        digests.insert(digest);
    }
}

/// A digest is its own hash.
#[derive(Default)]
struct Unchanged(u64);

impl Hasher for Unchanged {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes
            .iter()
            .fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    fn write_u64(&mut self, digest: u64) {
        self.0 = digest;
    }
}
