//! JSON as a firewall needs it: strict, borrowed from the message, with every member kept and located.
//!
//! A general parser hides what we must see (duplicate keys) and loses what we must keep (the sender's own
//! spelling of whatever we do not edit).

mod edit;
mod parse;
mod skim;
mod text;

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

pub use edit::Edits;
pub use parse::{JsonError, MAX_BYTES, MAX_DEPTH};
pub use skim::Skimmer;
pub use text::quote;

/// One value's place in the text, and the index of the node that follows its last descendant.
#[derive(Debug, Clone, Copy)]
struct Node {
    start: u32,
    end: u32,
    next: u32,
}

/// A parsed text. An object's nodes alternate between key and value.
#[derive(Debug)]
pub struct Document<'a> {
    text: &'a str,
    nodes: Vec<Node>,
}

impl<'a> Document<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, JsonError> {
        parse::document(bytes)
    }

    pub fn root(&self) -> Value<'_> {
        Value { document: self, index: 0 }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Value<'a> {
    document: &'a Document<'a>,
    index: usize,
}

impl<'a> Value<'a> {
    fn node(self) -> Node {
        self.document.nodes[self.index]
    }

    fn span(self) -> Range<usize> {
        self.node().start as usize..self.node().end as usize
    }

    /// The value as its sender spelt it.
    pub fn raw(self) -> &'a str {
        &self.document.text[self.span()]
    }

    pub fn is_object(self) -> bool {
        self.raw().starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.raw().starts_with('[')
    }

    pub fn is_null(self) -> bool {
        self.raw() == "null"
    }

    pub fn as_str(self) -> Option<Cow<'a, str>> {
        Some(text::unescape(self.raw().strip_prefix('"')?.strip_suffix('"')?))
    }

    fn children(self) -> impl Iterator<Item = Value<'a>> {
        let (mut index, end) = (self.index + 1, self.node().next as usize);
        std::iter::from_fn(move || {
            let child = (index < end).then_some(Value { index, ..self })?;
            index = child.node().next as usize;
            Some(child)
        })
    }

    /// An array's elements; nothing for any other value.
    pub fn items(self) -> impl Iterator<Item = Value<'a>> {
        let is_array = self.is_array();
        self.children().take_while(move |_| is_array)
    }

    fn pairs(self) -> impl Iterator<Item = (Value<'a>, Value<'a>)> {
        let is_object = self.is_object();
        let mut children = self.children().take_while(move |_| is_object);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// An object's members in order, duplicates included; nothing for any other value.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Value<'a>)> {
        self.pairs().map(|(key, value)| (key.as_str().unwrap_or_default(), value))
    }

    /// The member that the most lenient receiver would take for `key`. Check [`Self::clash`] before trusting it.
    pub fn get(self, key: &str) -> Option<Value<'a>> {
        self.members().find(|(name, _)| same_key(name, key)).map(|(_, value)| value)
    }

    pub fn get_str(self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.as_str()
    }

    /// The elements of the array under `key`.
    pub fn list(self, key: &str) -> impl Iterator<Item = Value<'a>> + use<'a> {
        self.get(key).into_iter().flat_map(Value::items)
    }

    /// A key that this object holds twice, letter case aside. Receivers disagree on which one counts.
    pub fn clash(self) -> Option<Cow<'a, str>> {
        self.repeated_key(true)
    }

    /// A key that any object in this value holds twice, spelt alike.
    pub fn duplicate(self) -> Option<Cow<'a, str>> {
        (self.index..self.node().next as usize).find_map(|index| Value { index, ..self }.repeated_key(false))
    }

    fn repeated_key(self, ignore_case: bool) -> Option<Cow<'a, str>> {
        const FEW: usize = 8;
        if !self.is_object() {
            return None;
        }
        let mut keys = self.members().map(|(key, _)| key);
        if self.pairs().nth(FEW).is_some() {
            let mut seen = HashSet::new();
            return keys.find(|key| !seen.insert(if ignore_case { fold(key).collect() } else { key.clone() }));
        }
        let mut seen: [Cow<str>; FEW] = Default::default();
        for (count, key) in keys.enumerate() {
            if seen[..count].iter().any(|other| if ignore_case { same_key(other, &key) } else { *other == key }) {
                return Some(key);
            }
            seen[count] = key;
        }
        None
    }

    /// Calls `visit` with each string value and the nearest key above it, and with each key and `None`.
    pub fn strings(self, visit: &mut impl FnMut(Option<&str>, Value<'a>)) {
        self.strings_under("", visit);
    }

    fn strings_under(self, key: &str, visit: &mut impl FnMut(Option<&str>, Value<'a>)) {
        match self.raw().as_bytes().first() {
            Some(b'"') => visit(Some(key), self),
            Some(b'[') => self.items().for_each(|item| item.strings_under(key, visit)),
            Some(b'{') => self.pairs().for_each(|(key, value)| {
                visit(None, key);
                value.strings_under(&key.as_str().unwrap_or_default(), visit);
            }),
            _ => {}
        }
    }

    /// The value indented, with sorted keys, so that equal values give equal text.
    pub fn canonical(self) -> String {
        let mut out = String::new();
        text::write_canonical(self, 0, &mut out);
        out
    }
}

/// Go's decoder, among others, matches keys after Unicode case folding, under which `ſ` is `s` and `K` is `k`.
pub(crate) fn fold(key: &str) -> impl Iterator<Item = char> {
    key.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase)
}

pub(crate) fn same_key(one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other) || (!(one.is_ascii() && other.is_ascii()) && fold(one).eq(fold(other)))
}

#[cfg(test)]
mod tests;
