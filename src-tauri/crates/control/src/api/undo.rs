//! What can be undone.

use serde::Serialize;
use ts_rs::TS;

/// What was saved before one call. An event names it in `saved`.
#[derive(Debug, Clone, Serialize, TS)]
pub struct Undoable {
    pub id: String,
    /// RFC 3339 in UTC.
    pub time: String,
    pub host: String,
    pub session: String,
    pub folder: String,
    /// The command or the tool.
    pub call: String,
    /// What was at stake: "3 changed files and 1 untracked, such as src/cart.js".
    pub summary: String,
    /// The first few of the `files` that are saved.
    pub paths: Vec<String>,
    pub files: usize,
    pub is_undone: bool,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct Undone {
    pub id: String,
    /// What was done, for a person.
    pub sentence: String,
    /// The files that were put back.
    pub files: Vec<String>,
    /// The id under which the newer work that this replaced is saved.
    pub replaced: Option<String>,
}
