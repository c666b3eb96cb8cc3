//! Takes denied and withheld items out of what a server sends.
//!
//! Results are recognised by their shape, never by their id, so no trick with ids gets one through unfiltered.

use super::lists::{List, forbid_caching};
use super::pinning::{self, Pins};
use super::resources::{REMOVED, Removal};
use super::{Message, with_notice};
use crate::event::{Direction, Event};
use crate::json::{Document, Edits, Value};
use crate::judge::Judge;
use crate::verdict::{Action, Verdict};

/// How the reason of an event about hidden items begins.
const HIDING: &str = "the policy denies";

type ByName = fn(&Judge, &str) -> Verdict;

/// Each list, the key that names its items, how that name is judged, and whose rules those are.
const LISTS: [(&str, &str, ByName, List); 4] = [
    ("tools", "name", |judge, name| judge.tool(name), List::Tools),
    ("prompts", "name", |judge, name| judge.prompt(name), List::Prompts),
    ("resources", "uri", |judge, uri| judge.resource(uri), List::Resources),
    (
        "resourceTemplates",
        "uriTemplate",
        |judge, uri| judge.resource(uri),
        List::Resources,
    ),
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
    let Filter {
        mut edits, mut events, ..
    } = filter;
    let mut removal = Removal {
        judge,
        edits: &mut edits,
        events: Vec::new(),
    };
    let all_payloads = || message.result.into_iter().chain(message.params).flat_map(payloads);
    all_payloads().for_each(|payload| removal.payload(payload));
    let has_removed = !removal.events.is_empty();
    events.append(&mut removal.events);
    // The records may hold a second copy of the contents in any shape, and some hosts show the model the records in
    // place of our notice. Clients accept a result without them only as an error.
    for payload in all_payloads().filter(|payload| has_removed && payload.get("structuredContent").is_some()) {
        if holds_denied_contents(judge, payload) {
            edits.swap_member(payload, "structuredContent", "isError", "true");
        }
    }
    let filtered = (!edits.is_empty()).then(|| edits.apply(message.value));
    let told = filtered.as_ref().filter(|_| has_removed).and_then(|filtered| {
        let document = Document::parse(filtered.as_bytes()).ok()?;
        with_notice(&Message::read(document.root(), Direction::ToClient).ok()?, REMOVED)
    });
    (told.or(filtered), events)
}

/// Whether there is a denied resource in `value` that is more than a link.
fn holds_denied_contents(judge: &Judge, value: Value) -> bool {
    let has_contents = value.get("text").or(value.get("blob")).is_some();
    let mut uris = value.all("uri").filter_map(Value::as_str);
    let mut inner = value.items().chain(value.pairs().map(|(_, member)| member));
    (has_contents && uris.any(|uri| judge.returned_resource(&uri).action == Action::Block))
        || inner.any(|inner| holds_denied_contents(judge, inner))
}

/// The tools that a logged event says the policy took out of a list. One that the log cut short is left out.
pub fn hidden_tools(event: &Event) -> impl Iterator<Item = &str> {
    let is_about_tools = event.reason.starts_with(HIDING) && event.reason.ends_with("tools");
    let names = event.detail.split(", ");
    names.filter(move |name| is_about_tools && !name.is_empty() && !name.ends_with('…'))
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
            let Some((list, key, verdict, kind)) = LISTS.into_iter().find(|(list, ..)| name.is_key(list)) else {
                continue;
            };
            let mut review = (list == "tools").then(|| pinning::Review::new(judge, pins));
            let mut hidden = Vec::new();
            let mut has_withheld = false;
            self.edits.retain(items, |item| {
                let name = item.get_str(key).unwrap_or_default();
                if item.clash().is_some() || verdict(judge, &name).action == Action::Block {
                    hidden.push(name);
                    return false;
                }
                let is_admitted = review.as_mut().is_none_or(|review| review.admits(&name, item));
                has_withheld |= !is_admitted;
                is_admitted
            });
            // Clients take the hints of a list from its first page, and a later one may be filtered.
            let is_continued = result.get_str("nextCursor").is_some() && kind.is_restricted(judge.policy);
            if has_withheld || !hidden.is_empty() || is_continued {
                forbid_caching(&mut self.edits, result);
            }
            self.events.extend(review.into_iter().flat_map(pinning::Review::finish));
            if !hidden.is_empty() {
                let reason = format!("{HIDING} {} of the listed {list}", hidden.len());
                self.events.push(Event {
                    reason,
                    detail: hidden.join(", "),
                    ..Event::default()
                });
            }
        }
    }
}
