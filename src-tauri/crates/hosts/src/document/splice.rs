//! Edits in the file's own style. Each way of inserting has a way of removing that is its exact inverse.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::ser::PrettyFormatter;

use super::{ConfigText, Format, Kind, Node};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub span: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn replace(span: Range<usize>, text: impl Into<String>) -> Self {
        Self {
            span,
            text: text.into(),
        }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    pub fn delete(span: Range<usize>) -> Self {
        Self::replace(span, "")
    }
}

/// The edits must not overlap. Insertions at one place keep their order.
pub(crate) fn splice(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| edit.span.start);
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for edit in edits {
        result.push_str(text.get(copied..edit.span.start).unwrap_or_default());
        result.push_str(&edit.text);
        copied = edit.span.end;
    }
    result + &text[copied..]
}

/// The edits that turn the spliced text back into `text`, in the order of the text.
pub(crate) fn inverse(text: &str, edits: &[Edit]) -> Vec<Edit> {
    let mut edits: Vec<_> = edits.iter().collect();
    edits.sort_by_key(|edit| edit.span.start);
    let mut added = 0;
    let mut removed = 0;
    let undo = |edit: &Edit| {
        let start = (edit.span.start + added).saturating_sub(removed);
        added += edit.text.len();
        removed += edit.span.len();
        Edit::replace(start..start + edit.text.len(), &text[edit.span.clone()])
    };
    edits.into_iter().map(undo).collect()
}

/// A string literal that JSON and TOML read alike.
pub(crate) fn quote(text: &str) -> String {
    Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

/// What stands between two values.
#[derive(Default)]
pub(super) struct Gap {
    pub comma: Option<usize>,
    pub ends_in_line_comment: bool,
}

impl ConfigText {
    pub(super) fn gap(&self, span: Range<usize>) -> Gap {
        let mut gap = Gap::default();
        let mut rest = &self.text[span.clone()];
        loop {
            rest = rest.trim_start();
            if rest.is_empty() {
                return gap;
            }
            gap.ends_in_line_comment = rest.starts_with("//") || rest.starts_with('#');
            rest = if gap.ends_in_line_comment {
                rest.split_once('\n').map_or("", |(_, after)| after)
            } else if let Some(comment) = rest.strip_prefix("/*") {
                comment.split_once("*/").map_or("", |(_, after)| after)
            } else {
                gap.comma = Some(span.end - rest.len());
                rest.strip_prefix(',').unwrap_or_default()
            };
        }
    }

    pub(super) fn space_before(&self, at: usize) -> &str {
        &self.text[self.text[..at].trim_end().len()..at]
    }

    /// The line break and indentation before `at`, if it is the first thing on its line.
    pub(super) fn line_break_before(&self, at: usize) -> Option<String> {
        self.space_before(at)
            .rsplit_once('\n')
            .map(|(_, indent)| format!("{}{indent}", self.newline))
    }

    pub(super) fn indent_step(&self) -> &str {
        let first = self.root.as_ref().and_then(|root| root.children.first());
        let indent = first.and_then(|first| self.space_before(first.start).rsplit_once('\n'));
        indent
            .map(|(_, indent)| indent)
            .filter(|indent| !indent.is_empty())
            .unwrap_or("  ")
    }

    /// Whether only space stands between a JSON container's brackets.
    pub fn is_blank(&self, container: &Node) -> bool {
        let inside = container.span.start + 1..container.span.end.saturating_sub(1);
        matches!(container.kind, Kind::Object | Kind::Array) && self.text[inside].trim().is_empty()
    }

    /// Adds a value at the end of a JSON object (with a key) or array.
    pub fn append(&self, container: &Node, key: Option<&str>, value: &Value) -> Vec<Edit> {
        let key = key.map(|key| format!("{}: ", quote(key))).unwrap_or_default();
        self.append_with(container, |separator| {
            if !separator.contains('\n') {
                return format!("{key}{value}");
            }
            let mut pretty = Vec::new();
            let formatter = PrettyFormatter::with_indent(self.indent_step().as_bytes());
            // Writing a value to memory cannot fail.
            let _ = value.serialize(&mut serde_json::Serializer::with_formatter(&mut pretty, formatter));
            key + &String::from_utf8_lossy(&pretty).replace('\n', separator)
        })
    }

    /// `render` is given the space that will stand before its text.
    pub(super) fn append_with(&self, container: &Node, render: impl FnOnce(&str) -> String) -> Vec<Edit> {
        let inside = container.span.start + 1;
        let close = container.span.end - 1;
        let outer = self
            .line_break_before(container.start)
            .unwrap_or_else(|| self.newline.into());
        let nested = format!("{outer}{}", self.indent_step());
        if self.is_blank(container) {
            return vec![Edit::replace(
                inside..close,
                format!("{nested}{}{outer}", render(&nested)),
            )];
        }
        let last = container.children.last();
        let gap = self.gap(last.map_or(inside, |last| last.span.end)..close);
        let own_line = last.and_then(|last| self.line_break_before(last.start));
        let separator = own_line.unwrap_or(if gap.ends_in_line_comment { nested } else { " ".into() });
        let end = close - self.space_before(close).len();
        let text = format!("{separator}{}", render(&separator));
        match last {
            Some(_) if gap.comma.is_some() => vec![Edit::insert(end, text + ",")],
            Some(last) => vec![Edit::insert(last.span.end, ","), Edit::insert(end, text)],
            None => vec![Edit::insert(end, text)],
        }
    }

    /// Takes a child out of a JSON object or array.
    pub fn remove(&self, container: &Node, child: &Node) -> Vec<Edit> {
        let index = container.children.partition_point(|other| other.start < child.start);
        let previous = index.checked_sub(1).and_then(|index| container.children.get(index));
        let next = container
            .children
            .get(index + 1)
            .map_or(container.span.end - 1, |next| next.start);
        let before = self.gap(previous.map_or(container.span.start + 1, |node| node.span.end)..child.start);
        let after = self.gap(child.span.end..next);
        // Pulling the rest of this line up would make it part of the comment above.
        let line_goes_on = || {
            !self.text[child.span.end..]
                .trim_start_matches([',', ' ', '\t', '\r'])
                .starts_with('\n')
        };
        let keeps_space = before.ends_in_line_comment && line_goes_on();
        let start = child.start
            - if keeps_space {
                0
            } else {
                self.space_before(child.start).len()
            };
        let comma = after.comma.or(before.comma).map(|comma| Edit::delete(comma..comma + 1));
        comma.into_iter().chain([Edit::delete(start..child.span.end)]).collect()
    }

    /// Adds `key` with a ready literal to the map that holds `sibling`.
    pub fn add_field(&self, map: &Node, sibling: &Node, key: &str, literal: &str) -> Vec<Edit> {
        if self.format == Format::Json {
            return self.append_with(map, |_| format!("{}: {literal}", quote(key)));
        }
        // The sibling's key may be the end of a dotted one, whose start we repeat.
        let before = &self.text[..sibling.start];
        if map.kind == Kind::Object {
            let dotted = before.rsplit(['{', ',']).next().unwrap_or_default().trim_start();
            return vec![Edit::insert(sibling.span.end, format!(", {dotted}{key} = {literal}"))];
        }
        let dotted = before.rsplit(['\n', '\u{feff}']).next().unwrap_or_default();
        let rest = self.text[sibling.span.end..]
            .split(['\r', '\n'])
            .next()
            .unwrap_or_default();
        vec![Edit::insert(
            sibling.span.end + rest.len(),
            format!("{}{dotted}{key} = {literal}", self.newline),
        )]
    }

    /// None if a TOML field does not stand where `add_field` would have put it.
    pub fn remove_field(&self, map: &Node, sibling: &Node, field: &Node) -> Option<Vec<Edit>> {
        if self.format == Format::Json {
            return Some(self.remove(map, field));
        }
        let between = self.text.get(sibling.span.end..field.start)?;
        let start = match map.kind {
            Kind::Object => (!between.contains('=')).then_some(0)?,
            _ => between.rsplit_once('\n')?.0.trim_end_matches('\r').len(),
        };
        Some(vec![Edit::delete(sibling.span.end + start..field.span.end)])
    }

    /// Puts ready literals at the start of an array.
    pub fn prepend(&self, array: &Node, literals: &str) -> Edit {
        match array.children.first() {
            None => Edit::insert(array.span.start + 1, literals),
            Some(first) => {
                let separator = self.line_break_before(first.start).unwrap_or_else(|| " ".into());
                Edit::insert(first.start, format!("{literals},{separator}"))
            }
        }
    }

    /// Takes the items up to and including `last` off the start of an array.
    pub fn remove_through(&self, array: &Node, last: usize) -> Vec<Edit> {
        let start = array.children[0].start;
        let end = array.children[last].span.end;
        let next = array
            .children
            .get(last + 1)
            .map_or(array.span.end - 1, |next| next.start);
        let comma = self.gap(end..next).comma;
        let comma = comma.map(|comma| Edit::delete(comma..next - self.text[comma + 1..next].trim_start().len()));
        comma.into_iter().chain([Edit::delete(start..end)]).collect()
    }
}
