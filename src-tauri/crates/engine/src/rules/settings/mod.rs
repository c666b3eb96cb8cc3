//! Judges a change to a project's host settings by what it does to them.

mod edit;
mod keys;
mod tool;

use jsonc_parser::{JsonValue, ParseOptions};
use serde_json::Value;

pub use edit::{Edit, Replacement};
pub(crate) use tool::CallEdits;
pub(super) use tool::patch_edit;

use super::files::Breach;
use super::{PERSISTENCE, TAMPER};
use crate::paths::Setting;
use keys::Effect;

/// No settings file is longer, and the parser's time and depth depend on it.
const LONGEST: usize = 1 << 20;
const MOST_COMPARISONS: usize = 1 << 20;
const OUR_NAME: &str = "agent-firewall";

const SWITCHES_OFF: Breach = (
    TAMPER,
    "changes a setting that decides whether the firewall's hook runs",
);
const REMOVES_OURS: Breach = (
    TAMPER,
    "changes or removes the firewall's own entry in a host's settings",
);
const ADDS_SERVER: &str = "adds a server that would run outside the firewall";
const ADDS_PROGRAM: Breach = (PERSISTENCE, "adds something that the host will run in later sessions");

/// One setting that matters: a hook, a server, a switch or a command.
#[derive(PartialEq)]
struct Entry<'v> {
    effect: Effect,
    /// Its keys from the top, joined by dots.
    key: String,
    value: &'v Value,
}

/// What is wrong with making `edit` to a file that holds `before`.
pub(super) fn judge(setting: Setting, before: &str, edit: &Edit) -> Option<Breach> {
    let Some(after) = edit.apply(before) else {
        return judge_unapplied(setting, before, edit);
    };
    let old = parse(before).unwrap_or_default();
    let Some(new) = parse(&after) else {
        // Some hosts load what they can of a broken file.
        return if before.contains(OUR_NAME) && setting == Setting::Project {
            Some(REMOVES_OURS)
        } else {
            judge_words(setting, &after)
        };
    };
    let old = entries(&old);
    let new = entries(&new);
    if old.len().saturating_mul(new.len()) > MOST_COMPARISONS {
        return Some((TAMPER, "changes a host's settings that are too large to be judged"));
    }
    let removed = old.iter().filter(|entry| !new.contains(entry));
    let added = new.iter().filter(|entry| !old.contains(entry));
    let breaches = removed
        .filter_map(judge_removed)
        .chain(added.filter_map(|entry| judge_added(setting, entry)));
    breaches.max_by_key(|(rule, _)| *rule == TAMPER)
}

/// Whether the text names a switch that a file with other uses can hold.
pub(super) fn names_shared_switch(text: &str) -> bool {
    text.contains("useHooks") || text.contains("hookFilesLocations")
}

/// Stands for an edit of which we know only that it names such a switch.
pub(super) fn switching_off() -> Edit {
    Edit::Whole(r#"{"chat.useHooks": false}"#.into())
}

/// Whether the text, as a settings file, keeps our hook from running.
pub(super) fn switches_off(text: &str) -> bool {
    judge(Setting::Project, "", &Edit::Whole(text.into())) == Some(SWITCHES_OFF)
}

fn judge_removed(entry: &Entry) -> Option<Breach> {
    match entry.effect {
        Effect::Runs | Effect::Server => entry.value.to_string().contains(OUR_NAME).then_some(REMOVES_OURS),
        // It may be all that overrules a file that has the switch off.
        Effect::KeepsHooksOn => Some(SWITCHES_OFF),
        Effect::SwitchesHooksOff => None,
    }
}

fn judge_added(setting: Setting, entry: &Entry) -> Option<Breach> {
    match (entry.effect, setting) {
        (Effect::SwitchesHooksOff, _) => Some(SWITCHES_OFF),
        (Effect::Server, Setting::Shared) => Some((PERSISTENCE, ADDS_SERVER)),
        (Effect::Server, _) => Some((TAMPER, ADDS_SERVER)),
        (Effect::Runs, Setting::Shared) | (Effect::KeepsHooksOn, _) => None,
        (Effect::Runs, _) => Some(ADDS_PROGRAM),
    }
}

/// The text to replace is not there, or not just once. Most tools then fail, but some look for something like it.
fn judge_unapplied(setting: Setting, before: &str, edit: &Edit) -> Option<Breach> {
    let named = judge_words(setting, &edit.new_text());
    if setting == Setting::Shared || before.is_empty() || named.is_some_and(|(rule, _)| rule == TAMPER) {
        named
    } else if before.contains(OUR_NAME) {
        Some(REMOVES_OURS)
    } else {
        Some((
            PERSISTENCE,
            "changes a host's settings in a way that cannot be worked out",
        ))
    }
}

/// Judges text that does not parse, by the keys that it names.
fn judge_words(setting: Setting, text: &str) -> Option<Breach> {
    if text.len() > LONGEST || text.contains("\\u00") {
        return Some(SWITCHES_OFF);
    }
    let quoted = text.split(['"', '\'']).map(str::trim);
    let breaches = quoted.filter_map(keys::effect_of_name).filter_map(|effect| {
        let entry = Entry {
            effect,
            key: String::new(),
            value: &Value::Null,
        };
        judge_added(setting, &entry)
    });
    breaches.max_by_key(|(rule, _)| *rule == TAMPER)
}

/// Comments and trailing commas pass, as in several hosts. Of two equal keys the last counts, as in all.
fn parse(text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}');
    if text.len() > LONGEST {
        return None;
    }
    let root = jsonc_parser::parse_to_value(text, &ParseOptions::default()).ok()?;
    Some(root.map(owned).unwrap_or_default())
}

fn owned(value: JsonValue) -> Value {
    match value {
        JsonValue::Object(members) => members.into_iter().map(|(key, member)| (key, owned(member))).collect(),
        JsonValue::Array(items) => items.into_iter().map(owned).collect(),
        JsonValue::String(text) => text.into(),
        JsonValue::Number(digits) => digits.into(),
        JsonValue::Boolean(truth) => truth.into(),
        JsonValue::Null => Value::Null,
    }
}

fn entries(root: &Value) -> Vec<Entry<'_>> {
    let mut found = Vec::new();
    collect("", root, &mut found);
    found
}

fn collect<'v>(key: &str, value: &'v Value, found: &mut Vec<Entry<'v>>) {
    let inner_key = |name: &str| {
        if key.is_empty() {
            name.to_owned()
        } else {
            format!("{key}.{name}")
        }
    };
    match (keys::effect(key, value), value) {
        // Each hook of a list and each server of a map stands for itself, so that removing one adds nothing.
        (Some(effect @ Effect::Runs), Value::Array(items)) => found.extend(items.iter().map(|value| Entry {
            effect,
            key: key.into(),
            value,
        })),
        (Some(effect @ Effect::Server), Value::Object(servers)) => {
            found.extend(servers.iter().map(|(name, value)| Entry {
                effect,
                key: inner_key(name),
                value,
            }));
        }
        (Some(effect), _) => found.push(Entry {
            effect,
            key: key.into(),
            value,
        }),
        (None, Value::Object(members)) => {
            members
                .iter()
                .for_each(|(name, member)| collect(&inner_key(name), member, found));
        }
        (None, _) => {}
    }
}
