//! `hosts.json` in the home folder: what a changed file cannot tell us about how it was before.
//! It is written before the file that it describes, and undoing works without it, if less exactly.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::bridge::BridgeNote;
use crate::entry::Entry;
use crate::{FileProblem, disk};

/// Version 2 only added fields, so version 1 reads as it is.
const VERSION: u32 = 2;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Ledger {
    version: u32,
    /// Every file that we have changed.
    pub files: BTreeMap<PathBuf, Notes>,
    /// The folders that we made.
    pub folders: BTreeSet<PathBuf>,
    /// Kept after unprotect, for copies of the entry and for backups.
    pub routes: BTreeMap<String, RouteNote>,
    /// The URLs that asked for an OAuth sign-in.
    pub sign_in: BTreeSet<String>,
    /// What each server goes by, by its id, so that its pins and grants never pass to a namesake.
    pub labels: BTreeMap<String, String>,
    /// The name of each file's latest backup from before protection. The dates in the names may be wrong.
    pub originals: BTreeMap<PathBuf, String>,
    /// Changed files whose project folder the user has removed. Only unprotect still looks at them.
    pub forgotten: BTreeSet<PathBuf>,
    /// By the server's id. Kept after unprotect, for backups.
    pub bridges: BTreeMap<String, BridgeNote>,
    /// When each server was last put behind the firewall, by its id.
    pub protected_at: BTreeMap<String, Timestamp>,
}

/// By the keys that lead to a value, joined with `/`.
pub(crate) type Notes = BTreeMap<String, Before>;

/// What stood where we added something.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Before {
    /// Nothing; for the top level, no file.
    Absent,
    /// An empty object or array, spelt so.
    Empty(String),
    /// A file without an object, to which we added this text.
    Blank(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RouteNote {
    /// The id of the server that it was made for.
    pub server: String,
    pub upstream: String,
    /// The upstream as the file spelt it, quotes and escapes included.
    pub literal: String,
    /// The URL that we wrote in its place.
    pub local: String,
}

impl Ledger {
    pub fn load(path: &Path) -> Result<Self, FileProblem> {
        let Some(bytes) = disk::read(path)? else {
            return Ok(Self::default());
        };
        let damaged = |cause: String| FileProblem::new(path, format!("{cause}; delete it to go on"));
        let ledger: Self = serde_json::from_slice(&bytes)
            .map_err(|error| damaged(format!("this record of changes is damaged at line {}", error.line())))?;
        if ledger.version > VERSION {
            return Err(damaged("a newer Agent Firewall wrote this record of changes".into()));
        }
        Ok(ledger)
    }

    pub fn note_protected(&mut self, entry: &Entry<'_>) {
        self.protected_at.insert(entry.id.clone(), Timestamp::now());
    }

    pub fn save(&self, path: &Path) -> Result<(), FileProblem> {
        let bytes = serde_json::to_vec_pretty(&Self {
            version: VERSION,
            ..self.clone()
        })
        .map_err(|error| FileProblem::new(path, error))?;
        af_store::write_atomic(path, &bytes).map_err(|error| FileProblem::new(path, error))
    }
}
