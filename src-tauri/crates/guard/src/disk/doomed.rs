//! What a call would destroy, as it was found, and what that comes to in words.

use std::path::PathBuf;

use af_engine::loss::{Level, Stake};

use super::commits::LostCommits;

/// More than this is not saved for one call, as the agent would wait too long for it.
pub(super) const MOST_BYTES: u64 = 256 << 20;
pub(super) const MOST_FILES: usize = 5000;

/// Why a file matters, the weightiest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Worth {
    Repository,
    Secrets,
    Database,
    Outside,
    Changed,
    Untracked,
    /// Replaced whole, whatever Git knows of it.
    Ordinary,
}

#[derive(Debug)]
pub(super) struct Unsaved {
    pub path: PathBuf,
    pub shown: String,
    pub worth: Worth,
    /// It is for the user to give up.
    pub is_serious: bool,
}

#[derive(Default)]
pub(crate) struct Doomed {
    pub(super) unsaved: Vec<Unsaved>,
    pub(super) bytes: u64,
    /// Folders, links and committed files. They are saved along where there is room, so that an undo is whole.
    pub(super) companions: Vec<PathBuf>,
    pub(super) companion_bytes: u64,
    pub commits: Vec<LostCommits>,
    pub(super) is_outside: bool,
    /// There may be more.
    pub is_partial: bool,
}

impl Doomed {
    pub fn is_too_large(&self) -> bool {
        self.bytes > MOST_BYTES || self.unsaved.len() > MOST_FILES
    }

    pub fn is_empty(&self) -> bool {
        self.unsaved.is_empty() && self.commits.is_empty()
    }

    pub(super) fn is_serious(&self) -> bool {
        !self.commits.is_empty() || self.unsaved.iter().any(|file| file.is_serious)
    }

    /// What is to be saved, folders before what they hold.
    pub fn paths(&self) -> Vec<&PathBuf> {
        let has_room =
            self.bytes + self.companion_bytes <= MOST_BYTES && self.unsaved.len() + self.companions.len() <= MOST_FILES;
        let companions = self.companions.iter().filter(|_| has_room);
        let mut paths: Vec<_> = self.unsaved.iter().map(|file| &file.path).chain(companions).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    pub(super) fn stake(&self) -> Stake {
        let level = match self {
            _ if self.is_serious() => Level::Serious,
            _ if self.is_partial && !self.is_too_large() => Level::Unseen,
            _ if self.is_empty() => Level::Nothing,
            _ => Level::Saveable,
        };
        Stake {
            level,
            what: self.summary(),
            is_outside: self.is_outside,
            has_no_undo: self.is_too_large(),
        }
    }

    /// "3 changed files and 1 untracked, such as src/cart.js".
    pub fn summary(&self) -> String {
        let of = |worth| {
            let mut names: Vec<_> = self
                .unsaved
                .iter()
                .filter(|file| file.worth == worth)
                .map(|file| file.shown.as_str())
                .collect();
            names.sort_unstable();
            names.dedup();
            names
        };
        let mut parts: Vec<_> = self
            .commits
            .iter()
            .take(3)
            .map(|commits| commits.summary.clone())
            .collect();
        if self.commits.len() > 3 {
            parts.push(format!("{} more of that kind", self.commits.len() - 3));
        }
        if let Some(file) = of(Worth::Repository).first() {
            let folder = file.find(".git").map_or(*file, |at| &file[..at + ".git".len()]);
            parts.push(format!("the history of a Git repository ({folder})"));
        }
        let at_least = if self.is_partial { "at least " } else { "" };
        for (worth, one, many) in [
            (Worth::Secrets, "the secrets file ", "secrets files"),
            (Worth::Database, "the database ", "database files"),
            (
                Worth::Outside,
                "a file outside the project, ",
                "files outside the project",
            ),
            (Worth::Ordinary, "", "files"),
        ] {
            match of(worth)[..] {
                [] => {}
                [only] => parts.push(format!("{one}{only}")),
                [first, ref rest @ ..] => parts.push(format!("{at_least}{} {many}, such as {first}", rest.len() + 1)),
            }
        }
        let changed = of(Worth::Changed);
        let untracked = of(Worth::Untracked);
        let files = |count: usize| if count == 1 { "file" } else { "files" };
        parts.extend(match (&changed[..], &untracked[..]) {
            ([], []) => None,
            ([only], []) => Some(format!("the uncommitted changes in {only}")),
            ([], [only]) => Some(format!("the untracked file {only}")),
            ([first, ..], []) => Some(format!("{at_least}{} changed files, such as {first}", changed.len())),
            ([], [first, ..]) => Some(format!(
                "{at_least}{} untracked files, such as {first}",
                untracked.len()
            )),
            ([first, ..], _) => {
                let count = changed.len();
                Some(format!(
                    "{at_least}{count} changed {} and {} untracked, such as {first}",
                    files(count),
                    untracked.len()
                ))
            }
        });
        match parts.split_last() {
            Some((last, [])) => last.clone(),
            Some((last, others)) => format!("{}, and {last}", others.join(", ")),
            None => "nothing".into(),
        }
    }
}
