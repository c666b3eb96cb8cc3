//! What differs between two policies, key by key rather than line by line.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use af_engine::policy::{DEFAULT_YAML, plain_values};
use serde_json::Value;

pub(crate) struct Difference {
    /// The keys from the top of the file.
    path: Vec<String>,
    change: Change,
}

enum Change {
    Set(String),
    Unset,
    /// An item of a list, as JSON.
    Added(String),
    Removed(String),
}

/// Every value of a policy, by its keys.
#[derive(Default)]
struct Values {
    scalars: BTreeMap<Vec<String>, String>,
    items: BTreeSet<(Vec<String>, String)>,
}

/// A key that is left out is the same as one that spells out the default.
pub(crate) fn differences(before: &str, after: &str) -> Vec<Difference> {
    let before = Values::of(before);
    let after = Values::of(after);
    let mut found = Vec::new();
    let mut note = |path: &Vec<String>, change| {
        found.push(Difference {
            path: path.clone(),
            change,
        })
    };
    for (path, value) in &after.scalars {
        if before.scalars.get(path) != Some(value) {
            note(path, Change::Set(value.clone()));
        }
    }
    for (path, item) in after.items.difference(&before.items) {
        note(path, Change::Added(item.clone()));
    }
    for (path, item) in before.items.difference(&after.items) {
        note(path, Change::Removed(item.clone()));
    }
    for path in before.scalars.keys().filter(|path| !after.scalars.contains_key(*path)) {
        note(path, Change::Unset);
    }
    found
}

impl Values {
    fn of(yaml: &str) -> Self {
        let mut values = Self::default();
        for text in [DEFAULT_YAML, yaml] {
            values.collect(&mut Vec::new(), plain_values(text).unwrap_or_default());
        }
        values
    }

    fn collect(&mut self, path: &mut Vec<String>, value: Value) {
        match value {
            Value::Null => {}
            Value::Object(entries) => {
                for (key, value) in entries {
                    path.push(key);
                    self.collect(path, value);
                    path.pop();
                }
            }
            Value::Array(items) => self
                .items
                .extend(items.iter().map(|item| (path.clone(), item.to_string()))),
            scalar => drop(self.scalars.insert(path.clone(), name_of(&scalar))),
        }
    }
}

impl Difference {
    /// Its keys, from the top of the file or of a server's section.
    pub fn keys(&self) -> &[String] {
        match self.path.as_slice() {
            [first, _, rest @ ..] if first == "servers" => rest,
            all => all,
        }
    }

    /// The rule that it sets, or that it adds or removes an exception to.
    pub fn rule(&self) -> Option<String> {
        match (self.keys(), &self.change) {
            ([key, rule], _) if key == "rules" => Some(rule.clone()),
            ([key], Change::Added(item) | Change::Removed(item)) if key == "exceptions" => Some(name_of_item(item)),
            _ => None,
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys = self.keys().join(".");
        match &self.change {
            Change::Set(value) => write!(f, "Set {keys} to {value}")?,
            Change::Unset => write!(f, "Remove {keys}")?,
            Change::Added(item) => write!(f, "Add {} to {keys}", name_of_item(item))?,
            Change::Removed(item) => write!(f, "Remove {} from {keys}", name_of_item(item))?,
        }
        match self.path.as_slice() {
            [first, server, ..] if first == "servers" => write!(f, " on {server}"),
            _ => Ok(()),
        }
    }
}

fn name_of_item(json: &str) -> String {
    name_of(&serde_json::from_str(json).unwrap_or_default())
}

fn name_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Object(entries) => {
            let name = ["id", "rule", "tool", "key"].iter().find_map(|key| entries.get(*key));
            name.map_or_else(|| "an entry".into(), name_of)
        }
        other => other.to_string(),
    }
}
