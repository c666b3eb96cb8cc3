//! Changes one value of a YAML text and leaves every other byte, comments included, as it is.

use std::fmt::Write;
use std::ops::Range;

use serde_json::{Value, json};
use yamlpath::{Component, Document, Route};

const BOM: &str = "\u{feff}";
/// These end a line for the engine's parser (YAML 1.1) but not for this one, so the two could see different keys.
const OLD_LINE_BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];
const STEP: usize = 2;

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is written in a form that cannot be edited automatically. Change it in the YAML editor")]
pub struct Uneditable(String);

/// A text under edit. Values are addressed by their keys from the top.
pub struct Yaml {
    text: String,
    bom: bool,
    crlf: bool,
}

/// Where a value stands in the text.
struct Node {
    span: Range<usize>,
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// Nothing, `~`, `{}` or `[]` after a key that starts its line at this column.
    Vacant(usize),
    Flow,
    Block,
}

impl Yaml {
    pub fn new(source: &str) -> Self {
        let mut text = source.trim_start_matches(BOM).replace("\r\n", "\n").replace('\r', "\n");
        if !text.ends_with('\n') {
            text.push('\n');
        }
        Self {
            text,
            bom: source.starts_with(BOM),
            crlf: source.contains("\r\n"),
        }
    }

    pub fn text(&self) -> String {
        let body = if self.crlf {
            self.text.replace('\n', "\r\n")
        } else {
            self.text.clone()
        };
        if self.bom { format!("{BOM}{body}") } else { body }
    }

    /// For a text that holds nothing but comments: that text, and then `line`.
    pub fn started_with(mut self, line: &str) -> Option<String> {
        let is_blank = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#') || line == "---";
        self.text.lines().all(is_blank).then(|| {
            self.text = format!("{}{line}\n", self.text.trim_start());
            self.text()
        })
    }

    /// The line and column, from 1, of a key or of one item of its list.
    pub fn positions(&self) -> impl Fn(&[&str], Option<usize>) -> Option<(usize, usize)> + use<> {
        let document = Document::new(self.text.as_str()).ok();
        move |path, index| {
            let document = document.as_ref()?;
            let feature = match index {
                Some(index) => document.query_exact(&route(path).with_key(index)).ok()??,
                None => document.query_key_only(&route(path)).ok()?,
            };
            let before = &document.source()[..feature.location.byte_span.0];
            Some((
                feature.location.point_span.0.0 + 1,
                before.rsplit('\n').next()?.chars().count() + 1,
            ))
        }
    }

    /// Sets a scalar or an empty list.
    pub fn set(&mut self, path: &[&str], value: &Value) -> Result<(), Uneditable> {
        match locate(&self.parse(path)?, path)? {
            Some(Node { span, .. }) if span.is_empty() => self.text.insert_str(span.end, &format!(" {}", flow(value))),
            Some(Node { span, .. }) => self.text.replace_range(span, &flow(value)),
            None => return self.create(path, value.clone()),
        }
        Ok(())
    }

    /// Adds items, at least one, to the end of a list.
    pub fn push(&mut self, path: &[&str], items: Vec<Value>) -> Result<(), Uneditable> {
        let document = self.parse(path)?;
        match locate(&document, path)? {
            Some(node) => self.extend(&document, &node, &items.into()),
            None => return self.create(path, items.into()),
        }
        Ok(())
    }

    /// Removes one item of a list.
    pub fn remove(&mut self, path: &[&str], index: usize) -> Result<(), Uneditable> {
        let document = self.parse(path)?;
        let item = |index: usize| {
            let (start, end) = document
                .query_exact(&route(path).with_key(index))
                .ok()??
                .location
                .byte_span;
            Some(start..content_end(&document, start..end))
        };
        let (Some(list), Some(span)) = (locate(&document, path)?, item(index)) else {
            return Err(uneditable(path));
        };
        if list.span.start > span.start {
            return Err(uneditable(path));
        }
        if list.shape == Shape::Flow {
            let rest = self.text[span.end..].trim_start_matches(' ');
            let before = self.text[..span.start].trim_end_matches(' ');
            let cut = match (rest.strip_prefix(','), before.strip_suffix(',')) {
                (Some(rest), _) => span.start..self.text.len() - rest.trim_start_matches(' ').len(),
                (None, Some(before)) => before.len()..span.end,
                (None, None) => span,
            };
            // A comment needs a space before it.
            let needs_space = self.text[cut.end..].starts_with('#') && !self.text[..cut.start].ends_with(' ');
            self.text.replace_range(cut, if needs_space { " " } else { "" });
            return Ok(());
        }
        let dash = self.text[..span.start].rfind('-').ok_or_else(|| uneditable(path))?;
        let end = line_end(&self.text, span.end);
        if self.text[span.end..end].trim().is_empty() {
            self.text.replace_range(line_start(&self.text, dash)..=end, "");
        } else {
            let comment = end - self.text[span.end..end].trim_start().len();
            self.text.replace_range(dash..comment, "");
        }
        if index == 0 && item(1).is_none() {
            self.set(path, &json!([]))?;
        }
        Ok(())
    }

    /// The parser follows aliases, so each key on the way is checked for being shared.
    fn parse(&self, path: &[&str]) -> Result<Document, Uneditable> {
        if self.text.contains(OLD_LINE_BREAKS) {
            return Err(uneditable(path));
        }
        let document = Document::new(self.text.as_str()).map_err(|_| uneditable(path))?;
        (1..path.len()).try_for_each(|depth| locate(&document, &path[..depth]).map(drop))?;
        Ok(document)
    }

    /// Adds `value` under the keys of `path` that do not exist yet.
    fn create(&mut self, path: &[&str], mut value: Value) -> Result<(), Uneditable> {
        let document = self.parse(path)?;
        for (depth, key) in path.iter().enumerate().rev() {
            value = json!({ *key: value });
            if let Some(parent) = locate(&document, &path[..depth])? {
                self.extend(&document, &parent, &value);
                return Ok(());
            }
        }
        Err(uneditable(path))
    }

    /// Adds the entries or items of `more` to a collection of the same kind.
    fn extend(&mut self, document: &Document, node: &Node, more: &Value) {
        let Range { start, end } = node.span;
        match node.shape {
            Shape::Vacant(column) => {
                self.text
                    .insert_str(line_end(&self.text, end) + 1, &block(more, column + STEP));
                self.text
                    .replace_range(self.text[..start].trim_end_matches(' ').len()..end, "");
            }
            Shape::Block => {
                let lines = block(more, start - line_start(&self.text, start));
                self.text.insert_str(line_end(&self.text, end) + 1, &lines);
            }
            Shape::Flow => {
                let last = content_end(document, start..end - 1);
                let separator = match self.text.as_bytes()[last - 1] {
                    b'[' | b'{' => "",
                    b',' => " ",
                    _ => ", ",
                };
                let whole = flow(more);
                self.text
                    .insert_str(last, &format!("{separator}{}", &whole[1..whole.len() - 1]));
            }
        }
    }
}

fn uneditable(path: &[&str]) -> Uneditable {
    Uneditable(path.join("."))
}

/// The parser compares keys as they are written, so they are looked up in the form that we write.
fn route(path: &[&str]) -> Route<'static> {
    Route::default().with_keys(path.iter().map(|key| Component::from(escape(key))))
}

fn locate(document: &Document, path: &[&str]) -> Result<Option<Node>, Uneditable> {
    let text = document.source();
    let Ok(value) = document.query_exact(&route(path)) else {
        return Ok(None);
    };
    let key = document
        .query_key_only(&route(path))
        .ok()
        .map(|key| key.location.byte_span);
    let colon = key
        .and_then(|(_, end)| Some(end + text[end..].find(':')? + 1))
        .unwrap_or(0);
    let (start, end) = value.map_or((colon, colon), |value| value.location.byte_span);
    // An alias or an anchor shares the value with other keys, which must not change with it.
    if start < colon || text[colon..].trim_start().starts_with(['&', '*', '!']) {
        return Err(uneditable(path));
    }
    let span = start..content_end(document, start..end);
    let column = key
        .map(|(start, _)| &text[line_start(text, start)..start])
        .filter(|lead| lead.trim().is_empty());
    let ends_line = text[span.end..line_end(text, span.end)]
        .trim_start()
        .chars()
        .next()
        .is_none_or(|next| next == '#');
    let shape = match (&text[span.clone()], column) {
        ("" | "~" | "null" | "{}" | "[]", Some(lead)) if ends_line => Shape::Vacant(lead.len()),
        (value, _) if value.starts_with(['{', '[']) => Shape::Flow,
        _ => Shape::Block,
    };
    Ok(Some(Node { span, shape }))
}

/// The end of `span` without the blanks and comments that trail it.
fn content_end(document: &Document, span: Range<usize>) -> usize {
    let text = document.source();
    let mut end = span.end;
    loop {
        end = span.start + text[span.start..end].trim_end().len();
        let line = line_start(text, end).max(span.start);
        let mut hashes = text[line..end].match_indices('#').map(|(at, _)| line + at);
        match hashes.find(|&at| document.range_spanned_by_comment(at, at + 1)) {
            Some(comment) => end = comment,
            None => return end,
        }
    }
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

/// The position of the newline that ends the line. The text always ends with one.
fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len() - 1, |newline| at + newline)
}

fn block(value: &Value, indent: usize) -> String {
    let pad = " ".repeat(indent);
    match value {
        Value::Object(entries) => entries
            .iter()
            .map(|(key, value)| match value {
                Value::Object(_) | Value::Array(_) if value != &json!([]) => {
                    format!("{pad}{}:\n{}", scalar(key), block(value, indent + STEP))
                }
                _ => format!("{pad}{}: {}\n", scalar(key), flow(value)),
            })
            .collect(),
        Value::Array(items) => items
            .iter()
            .map(|item| format!("{pad}- {}", block(item, indent + STEP).trim_start()))
            .collect(),
        _ => format!("{pad}{}\n", flow(value)),
    }
}

pub(super) fn flow(value: &Value) -> String {
    match value {
        Value::Object(entries) => {
            let entries: Vec<_> = entries
                .iter()
                .map(|(key, value)| format!("{}: {}", scalar(key), flow(value)))
                .collect();
            format!("{{{}}}", entries.join(", "))
        }
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::String(text) => scalar(text),
        other => other.to_string(),
    }
}

fn scalar(text: &str) -> String {
    let plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        && !["true", "false", "null"].contains(&text.to_ascii_lowercase().as_str());
    if plain {
        text.into()
    } else {
        format!("\"{}\"", escape(text))
    }
}

/// Names come from servers, so nothing in one may end the string, break the line or hide.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '"' | '\\' => escaped.extend(['\\', c]),
            '\n' => escaped.push_str("\\n"),
            '\'' => escaped.push(c),
            _ if c.escape_debug().len() == 1 => escaped.push(c),
            _ => _ = write!(escaped, "\\U{:08X}", u32::from(c)),
        }
    }
    escaped
}

#[cfg(test)]
mod tests;
