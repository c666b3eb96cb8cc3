//! Takes denied and withheld items out of what a server sends.
//!
//! Results are recognised by their shape, never by their id, so no trick with ids gets one through unfiltered.

use super::Message;
use super::pinning::{self, Pins};
use crate::event::{Decision, Event};
use crate::json::{Edits, Value};
use crate::judge::Judge;
use crate::verdict::{Action, Verdict};

type ByName = fn(&Judge, &str) -> Verdict;

/// Each list, the key that names its items, and how that name is judged.
const LISTS: [(&str, &str, ByName); 4] = [
    ("tools", "name", |judge, name| judge.tool(name)),
    ("prompts", "name", |judge, name| judge.prompt(name)),
    ("resources", "uri", |judge, uri| judge.resource(uri)),
    ("resourceTemplates", "uriTemplate", |judge, uri| judge.resource(uri)),
];

/// The message without those items, if it had any, and an event for each thing worth telling, as if enforced.
pub fn filter(judge: &Judge, pins: &dyn Pins, message: &Message) -> (Option<String>, Vec<Event>) {
    let mut filter = Filter {
        judge,
        edits: Edits::default(),
        events: Vec::new(),
    };
    if let Some(result) = message.result {
        filter.lists(pins, result);
    }
    for payload in message.result.into_iter().chain(message.params).flat_map(payloads) {
        filter.links(payload);
    }
    let Filter { edits, events, .. } = filter;
    ((!edits.is_empty()).then(|| edits.apply(message.value)), events)
}

/// A result or params and, where that describes a task, the task's own result.
pub(super) fn payloads(body: Value) -> impl Iterator<Item = Value> {
    std::iter::once(body).chain(body.all("result"))
}

struct Filter<'a> {
    judge: &'a Judge<'a>,
    edits: Edits,
    events: Vec<Event>,
}

impl Filter<'_> {
    fn lists(&mut self, pins: &dyn Pins, result: Value) {
        let judge = self.judge;
        for (name, items) in result.pairs().filter(|(_, items)| items.is_array()) {
            let Some((list, key, verdict)) = LISTS.into_iter().find(|(list, ..)| name.is_key(list)) else {
                continue;
            };
            let mut review = (list == "tools").then(|| pinning::Review::new(judge, pins));
            let mut hidden = Vec::new();
            self.edits.retain(items, |item| {
                let name = item.get_str(key).unwrap_or_default();
                if item.clash().is_some() || verdict(judge, &name).action == Action::Block {
                    hidden.push(name);
                    return false;
                }
                review.as_mut().is_none_or(|review| review.admits(&name, item))
            });
            self.events.extend(review.into_iter().flat_map(pinning::Review::finish));
            if !hidden.is_empty() {
                let reason = format!("the policy denies {} of the listed {list}", hidden.len());
                self.events.push(Event {
                    reason,
                    detail: hidden.join(", "),
                    ..Event::default()
                });
            }
        }
    }

    /// Links to denied resources, and their contents, wherever content blocks can stand.
    fn links(&mut self, holder: Value) {
        for (key, blocks) in holder.pairs().filter(|(_, blocks)| blocks.is_array()) {
            if !["content", "contents", "messages"]
                .iter()
                .any(|known| key.is_key(known))
            {
                continue;
            }
            let mut kept = Vec::new();
            let Self { judge, edits, events } = self;
            edits.retain(blocks, |block| {
                // A prompt's or a sampling message's `content` may be one block rather than a list.
                let denial = denial(judge, block).or_else(|| denial(judge, block.get("content")?));
                let keep = denial.is_none();
                events.extend(denial);
                kept.extend(keep.then_some(block));
                keep
            });
            for block in kept {
                self.links(block);
                block
                    .get("content")
                    .filter(|inner| inner.is_object())
                    .into_iter()
                    .for_each(|inner| self.links(inner));
            }
        }
    }
}

fn denial(judge: &Judge, block: Value) -> Option<Event> {
    let uris = std::iter::once(block)
        .chain(block.all("resource"))
        .flat_map(|holder| holder.all("uri"));
    uris.filter_map(Value::as_str).find_map(|uri| {
        let verdict = Some(judge.resource(&uri)).filter(|verdict| verdict.action == Action::Block)?;
        let mut event = Event {
            decision: Decision::Blocked,
            uri: uri.into(),
            ..Event::default()
        };
        event.explain(&verdict);
        Some(event)
    })
}
