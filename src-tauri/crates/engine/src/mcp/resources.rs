//! Takes denied resources, and links to them, out of a result: from its blocks, its records, and their copy as text.

use crate::event::{Decision, Event};
use crate::json::{Document, Edits, Value, quote};
use crate::judge::Judge;
use crate::verdict::Action;

/// What the model is told, so that it does not take the resource for empty.
pub const REMOVED: &str = "[Agent Firewall] A resource that the policy blocks was removed from this result.";

pub(super) struct Removal<'a> {
    pub judge: &'a Judge<'a>,
    pub edits: &'a mut Edits,
    /// One for each resource, as if enforced.
    pub events: Vec<Event>,
}

/// A tool's result in its host's own shape, without the denied resources, if it had any.
pub fn without_denied(judge: &Judge, result: Value) -> Option<(String, Vec<Event>)> {
    let mut edits = Edits::default();
    let mut removal = Removal {
        judge,
        edits: &mut edits,
        events: Vec::new(),
    };
    removal.anywhere(result, true);
    let events = removal.events;
    (!events.is_empty()).then(|| (edits.apply(result), events))
}

impl Removal<'_> {
    pub fn payload(&mut self, payload: Value) {
        for (key, member) in payload.pairs() {
            if key.is_key("structuredContent") {
                self.anywhere(member, true);
            } else if ["content", "contents", "messages"]
                .iter()
                .any(|known| key.is_key(known))
            {
                self.blocks(member);
            }
        }
    }

    /// In a list of blocks, whatever has a URI is a resource.
    fn blocks(&mut self, blocks: Value) {
        // A prompt's or a sampling message's `content` may be one block rather than a list.
        let kept = self.retain(blocks, |removal, block| {
            removal.denies(block) || block.get("content").is_some_and(|inner| removal.denies(inner))
        });
        for block in kept {
            self.payload(block);
            block.get("content").into_iter().for_each(|inner| self.payload(inner));
            block.get("text").into_iter().for_each(|text| self.anywhere(text, true));
        }
    }

    /// Among records, only what has the shape of a resource is one. `unpacks` lets it look into JSON in a string.
    fn anywhere(&mut self, value: Value, unpacks: bool) {
        let is_denied = |removal: &mut Self, item: Value| is_resource(item) && removal.denies(item);
        if is_denied(self, value) {
            return self.edits.replace(value, "{}".into());
        }
        for item in self.retain(value, is_denied) {
            self.anywhere(item, unpacks);
        }
        value.pairs().for_each(|(_, member)| self.anywhere(member, unpacks));
        let raw = value.raw();
        let is_packed = unpacks && (raw.starts_with("\"{") || raw.starts_with("\"["));
        let has_uri = || memchr::memmem::find(raw.as_bytes(), br#"\"uri\""#).is_some();
        if let Some(text) = (is_packed && has_uri()).then(|| value.as_str()).flatten()
            && let Ok(document) = Document::parse(text.as_bytes())
        {
            let outer = std::mem::take(self.edits);
            self.anywhere(document.root(), false);
            let inner = std::mem::replace(self.edits, outer);
            if !inner.is_empty() {
                self.edits.replace(value, quote(&inner.apply(document.root())));
            }
        }
    }

    /// Removes the denied items of a list, and gives the others.
    fn retain<'v>(&mut self, list: Value<'v>, is_denied: impl Fn(&mut Self, Value<'v>) -> bool) -> Vec<Value<'v>> {
        let keeps: Vec<_> = list.items().map(|item| !is_denied(self, item)).collect();
        let mut each = keeps.iter();
        self.edits.retain(list, |_| each.next() == Some(&true));
        list.items()
            .zip(keeps)
            .filter(|(_, keep)| *keep)
            .map(|(item, _)| item)
            .collect()
    }

    fn denies(&mut self, block: Value) -> bool {
        let holders = std::iter::once(block).chain(block.all("resource"));
        for uri in holders.flat_map(|holder| holder.all("uri")).filter_map(Value::as_str) {
            let verdict = self.judge.returned_resource(&uri);
            if verdict.action != Action::Block {
                continue;
            }
            if self.events.iter().rev().take(64).all(|event| event.uri != uri) {
                let mut event = Event {
                    decision: Decision::Blocked,
                    uri: uri.into(),
                    ..Event::default()
                };
                event.explain(&verdict);
                self.events.push(event);
            }
            return true;
        }
        false
    }
}

fn is_resource(value: Value) -> bool {
    let has = |key| value.get(key).is_some();
    let is_typed = || matches!(value.get_str("type").as_deref(), Some("resource" | "resource_link"));
    value.is_object() && (is_typed() || (has("uri") && (has("text") || has("blob") || has("mimeType"))))
}
