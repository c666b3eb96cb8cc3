//! A config file as its text plus a tree of positions. Edits splice the text, so all else keeps its bytes.

mod fields;
mod parse;
mod splice;

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::FileProblem;
pub(crate) use fields::Literal;
pub(crate) use splice::{Edit, inverse, quote, splice};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    /// With comments and trailing commas.
    Json,
    Toml,
}

#[derive(Debug, Clone)]
pub(crate) struct ConfigText {
    pub path: PathBuf,
    pub format: Format,
    pub text: String,
    /// None for a file that holds only space and comments.
    pub root: Option<Node>,
    pub newline: &'static str,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Kind {
    Text(String),
    Bool(bool),
    Array,
    /// In braces.
    Object,
    /// A TOML table with one key a line.
    Table,
    Other,
}

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub kind: Kind,
    pub span: Range<usize>,
    /// Empty in an array.
    pub key: String,
    /// Where the key starts, or the value if it has none.
    pub start: usize,
    pub children: Vec<Node>,
}

impl ConfigText {
    pub fn parse(path: &Path, text: String) -> Result<Self, FileProblem> {
        let format = if path.extension().is_some_and(|end| end == "toml") {
            Format::Toml
        } else {
            Format::Json
        };
        let body = text.trim_start_matches('\u{feff}');
        let root = parse::tree(format, body, text.len() - body.len()).map_err(|(offset, message)| {
            let before = body.get(..offset).unwrap_or(body);
            let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
            let line = before.matches('\n').count() + 1;
            FileProblem {
                line: Some(line),
                column: Some(column),
                ..FileProblem::new(path, message)
            }
        })?;
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        Ok(Self {
            path: path.into(),
            format,
            text,
            root,
            newline,
        })
    }

    /// Applies `edits` and parses the result, so that a faulty edit is never written.
    pub fn edit(&mut self, edits: Vec<Edit>) -> Result<(), FileProblem> {
        if !edits.is_empty() {
            *self = Self::parse(&self.path, splice(&self.text, edits))
                .map_err(|error| self.problem(format!("its layout cannot be edited safely ({})", error.message)))?;
        }
        Ok(())
    }

    pub fn at(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self.root.as_ref()?, |node, key| node.get(key))
    }

    /// The value as it is spelt in the file.
    pub fn literal(&self, node: &Node) -> &str {
        &self.text[node.span.clone()]
    }

    /// A string's value, or the spelling of anything else.
    pub fn word<'a>(&'a self, node: &'a Node) -> &'a str {
        node.text().unwrap_or_else(|| self.literal(node))
    }

    pub fn equals(&self, node: &Node, value: &Value) -> bool {
        match value {
            Value::Object(fields) => {
                node.children.len() == fields.len()
                    && fields
                        .iter()
                        .all(|(key, value)| node.get(key).is_some_and(|node| self.equals(node, value)))
            }
            Value::Array(items) => {
                node.children.len() == items.len()
                    && node
                        .children
                        .iter()
                        .zip(items)
                        .all(|(node, value)| self.equals(node, value))
            }
            Value::String(text) => node.text() == Some(text),
            other => serde_json::from_str::<Value>(self.literal(node)).is_ok_and(|found| found == *other),
        }
    }

    pub fn problem(&self, message: impl ToString) -> FileProblem {
        FileProblem::new(&self.path, message)
    }
}

impl Node {
    /// Of equal keys the last counts, as it does for the hosts.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.fields().iter().rfind(|child| child.key == key)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, Kind::Object | Kind::Table)
    }

    pub fn fields(&self) -> &[Node] {
        if self.is_map() { &self.children } else { &[] }
    }

    pub fn items(&self) -> &[Node] {
        if self.kind == Kind::Array { &self.children } else { &[] }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    /// Numbers and dates come out as null.
    pub fn to_json(&self) -> Value {
        match &self.kind {
            Kind::Text(text) => text.as_str().into(),
            Kind::Bool(flag) => (*flag).into(),
            Kind::Array => self.children.iter().map(Self::to_json).collect(),
            Kind::Object | Kind::Table => self
                .children
                .iter()
                .map(|field| (&field.key, field.to_json()))
                .collect(),
            Kind::Other => Value::Null,
        }
    }

    pub fn has(&self, key: &str, value: bool) -> bool {
        self.get(key).is_some_and(|node| node.kind == Kind::Bool(value))
    }
}
