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
    kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Object,
    Array,
    /// A key in ASCII with no escapes, as nearly all are. It can be compared as it stands.
    Name,
    /// Any other string with no escapes.
    Plain,
    Escaped,
    Other,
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
        Value {
            document: self,
            index: 0,
        }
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
        self.node().kind == Kind::Object
    }

    pub fn is_array(self) -> bool {
        self.node().kind == Kind::Array
    }

    pub fn is_null(self) -> bool {
        self.raw() == "null"
    }

    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let inner = || &self.document.text[self.between_quotes()];
        match self.node().kind {
            Kind::Name | Kind::Plain => Some(Cow::Borrowed(inner())),
            Kind::Escaped => Some(Cow::Owned(text::unescape(inner(), usize::MAX).0)),
            Kind::Object | Kind::Array | Kind::Other => None,
        }
    }

    /// A long string with escapes, as runs of whole lines, so that no second copy of all of it is needed.
    pub(crate) fn pieces(self) -> Option<impl Iterator<Item = String>> {
        const PIECE: usize = 32 << 10;
        let is_long = self.node().kind == Kind::Escaped && self.span().len() > 2 * PIECE;
        let mut rest = is_long.then(|| &self.document.text[self.between_quotes()])?;
        Some(std::iter::from_fn(move || {
            let (piece, after) = text::unescape(rest, PIECE);
            rest = after;
            Some(piece).filter(|piece| !piece.is_empty())
        }))
    }

    fn between_quotes(self) -> Range<usize> {
        self.span().start + 1..self.span().end - 1
    }

    fn as_name(self) -> Option<&'a [u8]> {
        (self.node().kind == Kind::Name).then(|| &self.document.text.as_bytes()[self.between_quotes()])
    }

    /// Whether the most lenient receiver would take this key for `name`, which is ASCII.
    pub(crate) fn is_key(self, name: &str) -> bool {
        match self.as_name() {
            Some(own) => own.eq_ignore_ascii_case(name.as_bytes()),
            None => self.as_str().is_some_and(|own| fold(&own).eq(fold(name))),
        }
    }

    fn children(self) -> impl Iterator<Item = Value<'a>> {
        let mut index = self.index + 1;
        let end = self.node().next as usize;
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

    /// As [`Self::members`], with each key as it is spelt.
    pub fn pairs(self) -> impl Iterator<Item = (Value<'a>, Value<'a>)> {
        let is_object = self.is_object();
        let mut children = self.children().take_while(move |_| is_object);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// An object's members in order, duplicates included; nothing for any other value.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Value<'a>)> {
        self.pairs()
            .map(|(key, value)| (key.as_str().unwrap_or_default(), value))
    }

    /// The member that the most lenient receiver would take for `key`. Check [`Self::clash`] before trusting it.
    pub fn get(self, key: &str) -> Option<Value<'a>> {
        self.all(key).next()
    }

    /// Every member that some receiver might take for `key`.
    pub(crate) fn all(self, key: &str) -> impl Iterator<Item = Value<'a>> {
        self.pairs()
            .filter(move |(name, _)| name.is_key(key))
            .map(|(_, value)| value)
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
        if !self.is_object() || self.has_few_distinct_names() {
            return None;
        }
        let mut keys = self.members().map(|(key, _)| key);
        let mut seen = HashSet::new();
        keys.find(|key| !seen.insert(if ignore_case { fold(key).collect() } else { key.clone() }))
    }

    /// The usual case, told without allocating.
    fn has_few_distinct_names(self) -> bool {
        let mut seen: [&[u8]; 12] = Default::default();
        self.pairs().enumerate().all(|(count, (key, _))| {
            let Some(name) = key.as_name().filter(|_| count < seen.len()) else {
                return false;
            };
            seen[count] = name;
            !seen[..count].iter().any(|other| other.eq_ignore_ascii_case(name))
        })
    }

    /// Calls `visit` with each string value and the nearest key above it, and with each key and `None`.
    pub fn strings(self, visit: &mut impl FnMut(Option<&str>, Value<'a>)) {
        self.strings_under("", visit);
    }

    fn strings_under(self, key: &str, visit: &mut impl FnMut(Option<&str>, Value<'a>)) {
        match self.node().kind {
            Kind::Name | Kind::Plain | Kind::Escaped => visit(Some(key), self),
            Kind::Array => self.items().for_each(|item| item.strings_under(key, visit)),
            Kind::Object => self.pairs().for_each(|(key, value)| {
                visit(None, key);
                value.strings_under(&key.as_str().unwrap_or_default(), visit);
            }),
            Kind::Other => {}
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

#[cfg(test)]
mod tests;
