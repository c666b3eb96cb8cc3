//! Swaps some fields of a map for others, in JSON and in each way that TOML can spell a table.

use std::ops::Range;

use super::{ConfigText, Edit, Format, Kind, Node, quote};

/// The value of a new field. The texts are literals, ready to stand in the file.
pub(crate) enum Literal {
    Plain(String),
    Map(Vec<(String, String)>),
}

impl ConfigText {
    /// False for a TOML table that is spelt with dotted keys inside braces, as it has no place of its own in the text.
    pub fn can_swap_fields(&self, map: &Node) -> bool {
        let has_place = |node: &Node| node.kind != Kind::Object || self.literal(node).starts_with('{');
        has_place(map) && map.fields().iter().all(has_place)
    }

    /// Puts `fields` where the field `old` stands.
    pub fn replace_field(&self, map: &Node, old: &Node, fields: &[(&str, Literal)]) -> Edit {
        let line_break = self
            .line_break_before(old.start)
            .filter(|_| self.format == Format::Json);
        let separator = match (&map.kind, &line_break) {
            // The old key may be the end of a dotted one, whose start each new line repeats.
            (Kind::Table, _) => format!(
                "{}{}",
                self.newline,
                &self.text[self.line_of(old.start).start..old.start]
            ),
            (_, Some(line_break)) => format!(",{line_break}"),
            (_, None) => ", ".into(),
        };
        let render = |(key, value): &(&str, Literal)| match value {
            Literal::Plain(literal) => self.field(key, literal),
            Literal::Map(inner) => self.field(key, &self.map_literal(inner, line_break.as_deref())),
        };
        let mut fields: Vec<_> = fields.iter().map(render).collect();
        // It stays on the first line, which is the one that a swap back replaces. The others are then removed.
        let comment = self.comment_after(old.span.end).filter(|_| map.kind == Kind::Table);
        let end = comment.map_or(old.span.end, |comment| comment.end);
        if let Some(first) = fields.first_mut() {
            first.push_str(&self.text[old.span.end..end]);
        }
        Edit::replace(old.start..end, fields.join(&separator))
    }

    /// Takes the fields `gone` out of `map`. The field `kept` must stay, or be replaced.
    pub fn remove_fields(&self, map: &Node, gone: &[&Node], kept: &Node) -> Vec<Edit> {
        let mut edits = Vec::new();
        for (index, field) in map.children.iter().enumerate() {
            if !gone.iter().any(|node| std::ptr::eq(*node, field)) {
                continue;
            }
            if map.kind == Kind::Table {
                self.remove_lines(field, &mut edits);
                continue;
            }
            let previous = index.checked_sub(1).and_then(|index| map.children.get(index));
            let next = map.children.get(index + 1).map_or(map.span.end - 1, |next| next.start);
            let before = self.gap(previous.map_or(map.span.start + 1, |node| node.span.end)..field.start);
            let space = if before.ends_in_line_comment {
                ""
            } else {
                self.space_before(field.start)
            };
            edits.push(Edit::delete(field.start - space.len()..field.span.end));
            // Each goes with the comma on the side of the kept field, so that no two take the same.
            let comma = if field.start < kept.start {
                self.gap(field.span.end..next).comma
            } else {
                before.comma
            };
            edits.extend(comma.map(|comma| Edit::delete(comma..comma + 1)));
        }
        edits
    }

    /// Adds fields at the end of a JSON object.
    pub fn append_fields(&self, map: &Node, fields: &[(String, String)]) -> Vec<Edit> {
        let fields: Vec<_> = fields.iter().map(|(key, literal)| self.field(key, literal)).collect();
        self.append_with(map, |separator| fields.join(&format!(",{separator}")))
    }

    fn remove_lines(&self, field: &Node, edits: &mut Vec<Edit>) {
        let first = self.line_of(field.start);
        if field.kind != Kind::Table {
            return edits.push(self.remove_up_to_comment(first.start, field.span.end));
        }
        if self.text[first.clone()].trim_start().starts_with('[') {
            let header_end = self.text[field.start..first.end].find(']').map_or(0, |at| at + 1);
            edits.push(self.remove_up_to_comment(first.start, field.start + header_end));
        }
        field.children.iter().for_each(|inner| self.remove_lines(inner, edits));
    }

    /// Removes whole lines, except for a comment after `end`.
    fn remove_up_to_comment(&self, start: usize, end: usize) -> Edit {
        let comment = self.comment_after(end);
        Edit::delete(start..comment.map_or(self.line_of(end).end, |comment| comment.start))
    }

    /// The TOML comment that is all that follows `at` on its line.
    fn comment_after(&self, at: usize) -> Option<Range<usize>> {
        let rest = self.text[at..].split(['\r', '\n']).next()?;
        let comment = Some(rest.trim_start()).filter(|comment| comment.starts_with('#'))?;
        Some(at + rest.len() - comment.len()..at + rest.len())
    }

    /// With its line break.
    fn line_of(&self, at: usize) -> Range<usize> {
        let before = self.text[..at].rsplit(['\n', '\u{feff}']).next().unwrap_or_default();
        let end = self.text[at..].find('\n').map_or(self.text.len(), |end| at + end + 1);
        at - before.len()..end
    }

    fn field(&self, key: &str, literal: &str) -> String {
        let is_bare = key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        match self.format {
            Format::Json => format!("{}: {literal}", quote(key)),
            Format::Toml if is_bare && !key.is_empty() => format!("{key} = {literal}"),
            Format::Toml => format!("{} = {literal}", quote(key)),
        }
    }

    fn map_literal(&self, fields: &[(String, String)], line_break: Option<&str>) -> String {
        let fields: Vec<_> = fields.iter().map(|(key, literal)| self.field(key, literal)).collect();
        let Some(outer) = line_break else {
            return format!("{{ {} }}", fields.join(", "));
        };
        let inner = format!("{outer}{}", self.indent_step());
        format!("{{{inner}{}{outer}}}", fields.join(&format!(",{inner}")))
    }
}
