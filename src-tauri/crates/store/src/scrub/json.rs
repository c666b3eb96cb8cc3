//! Masks and cuts a call's arguments, which stay JSON. Numbers, order and repeated keys stay as they were sent.

use std::borrow::Cow;

use af_engine::json::{Document, JsonError, Value, quote};
use af_engine::secrets::{self, MASK, Secrecy};

use super::{CUT, MAX_DOCUMENT, MAX_TEXT, scrub_text, shorten};

/// These say what a `value` or a `text` beside them is: `{"name": "API_KEY", "value": …}`.
const LABEL_KEYS: [&str; 8] = [
    "name", "key", "header", "variable", "field", "label", "selector", "element",
];
const LONGEST_LABEL: usize = 128;

/// Masks and cuts the strings of a JSON text, which stays valid. Returns whether that changed its meaning.
pub fn scrub_arguments(json: &mut String) -> bool {
    let mut copy = MaskedCopy::default();
    match Document::parse(json.as_bytes()) {
        Ok(document) => copy.value(document.root(), Secrecy::None, ""),
        Err(JsonError::TooDeep | JsonError::TooLarge) => copy.replace(&shorten(json, MAX_TEXT).unwrap_or(json.clone())),
        Err(_) => return scrub_text(json),
    }
    *json = copy.out;
    copy.changed
}

#[derive(Default)]
struct MaskedCopy {
    out: String,
    changed: bool,
}

impl MaskedCopy {
    /// `secrecy` is what the keys above the value say. `program` is the command that a list may be the arguments of.
    fn value(&mut self, value: Value, secrecy: Secrecy, program: &str) {
        if value.is_object() {
            self.object(value, secrecy);
        } else if value.is_array() {
            self.array(value, secrecy, program);
        } else if let Some(text) = value.as_str() {
            self.string(value, &text, secrecy);
        } else if secrecy == Secrecy::Certain && !matches!(value.raw(), "true" | "false" | "null") {
            self.replace(MASK);
        } else if value.raw().len() > MAX_TEXT {
            self.replace(CUT);
        } else {
            self.out.push_str(value.raw());
        }
    }

    fn object(&mut self, object: Value, outer: Secrecy) {
        let inherited = if outer >= Secrecy::Likely { outer } else { Secrecy::None };
        let mut program = None;
        let mut labelled = None;
        self.out.push('{');
        for (index, (key, value)) in object.pairs().enumerate() {
            if !self.start_entry(index) {
                break;
            }
            let name = key.as_str().unwrap_or_default();
            self.string(key, &name, Secrecy::None);
            self.out.push(':');
            let mut secrecy = inherited.max(Secrecy::of(&name));
            if ends_with(&name, "value") || name == "text" {
                secrecy = secrecy.max(*labelled.get_or_insert_with(|| secrecy_of_label(object)));
            }
            if value.is_array() {
                program.get_or_insert_with(|| object.get_str("command").unwrap_or_default());
            }
            self.value(value, secrecy, program.as_deref().unwrap_or_default());
        }
        self.out.push('}');
    }

    fn array(&mut self, array: Value, secrecy: Secrecy, program: &str) {
        let masked_words = masked_words(array, program);
        let mut previous = Cow::Borrowed("");
        self.out.push('[');
        for (index, item) in array.items().enumerate() {
            if !self.start_entry(index) {
                break;
            }
            let Some(text) = item.as_str() else {
                self.value(item, secrecy, "");
                continue;
            };
            if secrets::follows_secret_flag(&previous, &text) || (index == 1 && is_pair(array, &previous, &text)) {
                self.string(item, &text, Secrecy::Certain);
            } else if let Some(masked) = masked_words
                .get(index)
                .filter(|masked| **masked != text && !secrecy.covers(&text))
            {
                self.replace(&secrets::mask(masked));
            } else {
                self.string(item, &text, secrecy);
            }
            previous = text;
        }
        self.out.push(']');
    }

    /// False once the copy is as long as it may be.
    fn start_entry(&mut self, index: usize) -> bool {
        if self.out.len() > MAX_DOCUMENT {
            self.changed = true;
            return false;
        }
        if index > 0 {
            self.out.push(',');
        }
        true
    }

    fn string(&mut self, value: Value, text: &str, secrecy: Secrecy) {
        if !text.is_empty() && secrecy.covers(text) {
            return self.replace(MASK);
        }
        match shorten(text, MAX_TEXT) {
            Some(shorter) => self.replace(&shorter),
            None => self.out.push_str(value.raw()),
        }
    }

    fn replace(&mut self, text: &str) {
        self.out.push_str(&quote(text));
        self.changed = true;
    }
}

fn secrecy_of_label(object: Value) -> Secrecy {
    let is_label = |key: &str| LABEL_KEYS.iter().any(|label| ends_with(key, label));
    let labels = object
        .members()
        .filter(|(key, label)| is_label(key) && label.raw().len() <= LONGEST_LABEL);
    let secrecies = labels.filter_map(|(_, label)| Some(Secrecy::of(&label.as_str()?)));
    secrecies.max().unwrap_or(Secrecy::None)
}

/// `["X-Api-Key", …]` is a header, and `["password", "email"]` a list of columns.
fn is_pair(array: Value, name: &str, value: &str) -> bool {
    let is_unlike_a_name =
        name.contains(char::is_uppercase) || value.contains(|c: char| c.is_ascii_digit() || c == ' ');
    is_unlike_a_name && secrets::is_secret_key(name) && !secrets::is_secret_key(value) && array.items().count() == 2
}

/// The items of a list that may be a command line, each masked in the light of the others. Nothing for other lists.
fn masked_words(array: Value, program: &str) -> Vec<String> {
    if array.raw().len() > MAX_TEXT || program.len() > MAX_TEXT {
        return Vec::new();
    }
    let Some(items) = array.items().map(Value::as_str).collect::<Option<Vec<_>>>() else {
        return Vec::new();
    };
    let words: Vec<&str> = std::iter::once(program)
        .chain(items.iter().map(|item| &**item))
        .collect();
    secrets::mask_words(&words).split_off(1)
}

fn ends_with(key: &str, ending: &str) -> bool {
    let start = key.len().checked_sub(ending.len());
    start.is_some_and(|start| key.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes()))
}
