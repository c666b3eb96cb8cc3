//! Changes to a document that leave every other byte as it was.

use std::ops::Range;

use super::{Value, quote};

#[derive(Debug, Clone, Default)]
pub struct Edits(Vec<(Range<usize>, String)>);

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn replace(&mut self, value: Value, json: String) {
        self.0.push((value.span(), json));
    }

    /// Removes the elements of `array` for which `keep` is false.
    pub fn retain<'a>(&mut self, array: Value<'a>, mut keep: impl FnMut(Value<'a>) -> bool) {
        let items = array.items().map(|item| (item.span(), keep(item)));
        self.cut(items);
    }

    /// Replaces the member `old` of `object` with the member `new`, and drops an earlier `new`.
    pub fn swap_member(&mut self, object: Value, old: &str, new: &str, json: &str) {
        let span = |key: Value, value: Value| key.span().start..value.span().end;
        for (key, value) in object.pairs().filter(|(key, _)| key.is_key(old)) {
            self.0.push((span(key, value), format!("{}:{json}", quote(new))));
        }
        self.cut(object.pairs().map(|(key, value)| (span(key, value), !key.is_key(new))));
    }

    /// Cuts entries out of a list, each with one of its commas.
    fn cut(&mut self, entries: impl Iterator<Item = (Range<usize>, bool)>) {
        let mut previous_end = None;
        let mut kept_one = false;
        for (span, keep) in entries {
            let start = previous_end.unwrap_or(span.start);
            if !keep {
                self.0.push((start..span.end, String::new()));
            } else if !kept_one && start < span.start {
                self.0.push((start..span.start, String::new()));
            }
            kept_one |= keep;
            previous_end = Some(span.end);
        }
    }

    /// The text of `value` with the edits made. An edit inside a replaced or removed part has no effect.
    pub fn apply(mut self, value: Value) -> String {
        self.0
            .sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
        let text = value.document.text;
        let whole = value.span();
        let mut out = String::with_capacity(whole.len());
        let mut at = whole.start;
        for (span, json) in &self.0 {
            if span.start >= at && span.end <= whole.end {
                out.push_str(&text[at..span.start]);
                out.push_str(json);
                at = span.end;
            }
        }
        out + &text[at..whole.end]
    }
}
