//! The record of what one call destroyed.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::versioned::Format;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub version: u32,
    pub id: String,
    pub time: Timestamp,
    pub host: String,
    pub session: String,
    pub folder: String,
    /// The command or the tool, masked.
    pub call: String,
    /// What was at stake, in words.
    pub summary: String,
    /// Folders come before what they hold.
    pub items: Vec<Item>,
    pub commits: Vec<Commits>,
    /// It holds the newer work that an undo replaced.
    pub is_from_undo: bool,
    pub is_undone: bool,
    /// See `Event::call`.
    pub call_id: String,
    /// The host's own prompt has the question, and we have not heard that the call went on.
    pub is_unanswered: bool,
    pub is_refused: bool,
}

impl Format for Entry {}

impl Default for Entry {
    fn default() -> Self {
        Self {
            version: Self::VERSION,
            id: String::new(),
            time: Timestamp::now(),
            host: String::new(),
            session: String::new(),
            folder: String::new(),
            call: String::new(),
            summary: String::new(),
            items: Vec::new(),
            commits: Vec::new(),
            is_from_undo: false,
            is_undone: false,
            call_id: String::new(),
            is_unanswered: false,
            is_refused: false,
        }
    }
}

impl Entry {
    /// The names of the contents that it needs.
    pub(super) fn objects(&self) -> impl Iterator<Item = &str> {
        let files = self.items.iter().filter_map(|item| match &item.content {
            Content::File { object, .. } => Some(object.as_str()),
            Content::Link { .. } | Content::Folder { .. } => None,
        });
        files.chain(
            self.commits
                .iter()
                .flat_map(|commits| &commits.objects)
                .map(|git| git.object.as_str()),
        )
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// Absolute, and with no link before its last part.
    pub path: PathBuf,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    File { object: String, mode: u32 },
    Link { target: PathBuf },
    Folder { mode: u32 },
}

/// A branch or an entry of the stash, with the objects that nothing else in its repository held.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Commits {
    pub repository: PathBuf,
    /// Empty for a stash, and for a detached head.
    pub branch: String,
    /// The message of a stash.
    pub stash: Option<String>,
    pub tip: String,
    pub objects: Vec<GitObject>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GitObject {
    /// `commit`, `tree` or `blob`.
    pub kind: String,
    pub object: String,
}
