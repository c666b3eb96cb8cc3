//! Adds a value deep in a JSON file, making the containers on the way, and takes all of that out again.

use serde_json::{Value, json};

use crate::FileProblem;
use crate::document::{ConfigText, Edit, Kind, Node};
use crate::ledger::{Before, Notes};

/// A config file while it is being rewritten.
pub(crate) struct Draft {
    pub document: ConfigText,
    /// Whether the file is there, or is to be.
    pub exists: bool,
    pub notes: Notes,
    pub summary: Vec<String>,
}

impl Draft {
    /// Appends to the object (with a `key`) or array at `path`.
    pub fn add(&mut self, path: &[&str], key: Option<&str>, value: &Value) -> Result<(), FileProblem> {
        let mut just_made = self.ensure_root()?;
        for depth in 0..=path.len() {
            let document = &self.document;
            let here = &path[..depth];
            let step = path.get(depth).copied();
            let (kind, noun) = if step.or(key).is_some() {
                (Kind::Object, "an object")
            } else {
                (Kind::Array, "a list")
            };
            let Some(container) = document.at(here).filter(|node| node.kind == kind) else {
                return Err(document.problem(format!("`{}` must be {noun}", here.join("."))));
            };
            if !just_made && document.is_blank(container) {
                self.notes
                    .insert(here.join("/"), Before::Empty(document.literal(container).into()));
            }
            just_made = step.is_some_and(|step| container.get(step).is_none());
            let edits = match step {
                None => document.append(container, key, value),
                Some(_) if just_made => {
                    self.notes.insert(path[..=depth].join("/"), Before::Absent);
                    let is_list = depth + 1 == path.len() && key.is_none();
                    document.append(container, step, &if is_list { json!([]) } else { json!({}) })
                }
                Some(_) => Vec::new(),
            };
            self.document.edit(edits)?;
        }
        Ok(())
    }

    fn ensure_root(&mut self) -> Result<bool, FileProblem> {
        let ConfigText {
            root: None,
            text,
            newline,
            ..
        } = &self.document
        else {
            return Ok(false);
        };
        let ends_line = text.trim_start_matches('\u{feff}').is_empty() || text.ends_with('\n');
        let added = format!("{}{{}}{newline}", if ends_line { "" } else { newline });
        self.notes.insert(
            String::new(),
            if self.exists {
                Before::Blank(added.clone())
            } else {
                Before::Absent
            },
        );
        self.exists = true;
        self.document.edit(vec![Edit::insert(text.len(), added)])?;
        Ok(true)
    }

    /// Removes what `find` picks, as (parent, child), from under `path`, and then each container that was only for it.
    pub fn remove(
        &mut self,
        path: &[&str],
        find: impl Fn(&Node) -> Option<(&Node, &Node)>,
    ) -> Result<bool, FileProblem> {
        let Some((parent, child)) = self.document.at(path).and_then(find) else {
            return Ok(false);
        };
        self.document.edit(self.document.remove(parent, child))?;
        for depth in (0..=path.len()).rev() {
            let document = &self.document;
            let here = &path[..depth];
            let Some(container) = document.at(here).filter(|node| document.is_blank(node)) else {
                break;
            };
            let parent = here.split_last().and_then(|(_, outer)| document.at(outer));
            let edits = match (self.notes.get(&here.join("/")), parent) {
                (Some(Before::Empty(literal)), _) => vec![Edit::replace(container.span.clone(), literal)],
                (Some(Before::Absent), Some(parent)) => document.remove(parent, container),
                (Some(Before::Absent), None) => {
                    self.exists = document.text.trim() != document.literal(container);
                    Vec::new()
                }
                (Some(Before::Blank(added)), _) => {
                    let emptied =
                        crate::document::splice(&document.text, vec![Edit::replace(container.span.clone(), "{}")]);
                    vec![Edit::replace(
                        0..document.text.len(),
                        emptied.strip_suffix(added).unwrap_or(&emptied),
                    )]
                }
                (None, _) => break,
            };
            self.document.edit(edits)?;
        }
        Ok(true)
    }
}
