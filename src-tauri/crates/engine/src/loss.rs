//! What a call would delete or overwrite, however it is spelt, and what the disk says is at stake.
//!
//! Paths are absolute, with forward slashes. They may hold a shell's wildcards, and end in a slash as they were written.

use crate::paths::{Known, canonical, wildcard_matches};

/// One thing that a call would destroy, if it is there.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Loss {
    /// Files are removed and, if `recursive`, folders too. With a `search`, those that it finds below `path`.
    Remove {
        path: String,
        recursive: bool,
        search: Option<Search>,
    },
    /// A file is written whole.
    Replace(String),
    /// What `to` holds gives way to what is copied or moved there.
    Copy(Copying),
    /// Git acts in the repository that `folder` lies in.
    Git { folder: String, loss: GitLoss },
}

/// What `find` picks. A test that we do not know is left out, so it may pick less, but never more.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Search {
    /// The start as it was written, which the tests on whole paths see.
    pub start: String,
    pub test: Option<NameTest>,
    /// What matches one of these is not picked.
    pub except: Vec<NameTest>,
    /// Folders that are not entered.
    pub pruned: Vec<NameTest>,
    pub only_folders: bool,
    pub only_files: bool,
    pub min_depth: usize,
    pub max_depth: Option<usize>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct NameTest {
    pub pattern: String,
    pub on_whole_path: bool,
    pub ignores_case: bool,
}

impl NameTest {
    pub fn name(pattern: &str) -> Self {
        Self {
            pattern: pattern.into(),
            ..Self::default()
        }
    }

    pub fn matches(&self, path: &str) -> bool {
        let text = if self.on_whole_path {
            path
        } else {
            path.rsplit('/').next().unwrap_or(path)
        };
        match self.ignores_case {
            true => wildcard_matches(&self.pattern.to_ascii_lowercase(), &text.to_ascii_lowercase()),
            false => wildcard_matches(&self.pattern, text),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Copying {
    /// None if it is on another machine, or cannot be known.
    pub from: Option<String>,
    /// The source's name, where only that is known.
    pub name: String,
    pub to: String,
    /// `to` becomes the copy, even if it is a folder already.
    pub is_onto: bool,
    /// What the source lacks is removed, as by `rsync --delete`, but for these names.
    pub prunes_except: Option<Vec<String>>,
}

/// In each of these, no `paths` means the whole work tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GitLoss {
    /// Tracked files go back to what the index holds or, with `staged_too`, to a commit.
    Changes { paths: Vec<String>, staged_too: bool },
    /// `git checkout WORD`, which discards the changes under `path` unless `word` names a commit.
    BranchOrPath { word: String, path: String },
    Untracked {
        paths: Vec<String>,
        in_folders: bool,
        ignored: Ignored,
        except: Vec<String>,
    },
    /// A branch is deleted or moved.
    Branch {
        branch: Branch,
        /// The last commit to go, if not the branch's tip.
        up_to: Option<String>,
        /// Where the branch is moved to.
        to: Option<String>,
        /// The branches that go along, and so keep nothing.
        others: Vec<String>,
    },
    /// Every branch is deleted, but the one that is checked out.
    Branches,
    /// One entry of the stash, or all.
    Stash(Option<usize>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Branch {
    Named(String),
    /// The one that is checked out, after any `git checkout` of this word earlier in the command.
    CheckedOut(Option<String>),
}

/// Which files `git clean` takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ignored {
    Kept,
    Too,
    Only,
}

/// What some losses come to, as the disk is now.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Stake {
    pub level: Level,
    /// In words: "3 changed files and 1 untracked, such as src/cart.js".
    pub what: String,
    /// Some of it lies neither in the project nor among the temporary files, whatever is there.
    pub is_outside: bool,
    /// It is too large to be saved.
    pub has_no_undo: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Absent, scratch, rebuildable, or committed and clean.
    Nothing,
    /// It may go once it is saved.
    Saveable,
    /// We could not look, or not in time.
    #[default]
    Unseen,
    /// It is for the user to give up.
    Serious,
}

/// What a command line says of one `git push`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Push {
    pub remote: Option<String>,
    /// What an earlier part of the command checks out.
    pub switched_to: Option<String>,
    /// That branch is made by the command itself.
    pub is_new_branch: bool,
    /// The local names that it pushes.
    pub names: Vec<String>,
}

/// Where a push leads, by the repository's own settings.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Remote {
    pub name: String,
    pub url: String,
    /// It is a folder among the temporary files.
    pub is_temporary: bool,
    pub default_branch: Option<String>,
    /// The branch there that a push with no refspec changes; none if that may be several.
    pub pushed_branch: Option<String>,
    pub current_branch: Option<String>,
    /// Whether one of the names that were asked about is a tag.
    pub has_tag: bool,
}

/// Whether the rules take the file at this path for one that holds credentials.
pub fn holds_secrets(path: &str, home: &str) -> bool {
    Known::new(&canonical(path), &canonical(home)).secrecy().is_some()
}
