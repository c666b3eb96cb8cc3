//! Text that stands for a list that a program prints, so that `git diff --name-only | xargs rm` has a target.
//!
//! Each starts with the mark of unknown text, so to every other rule it is just that.

use super::marks;
use crate::loss::{GitLoss, Ignored};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Listing {
    /// The bare names of what a folder holds.
    Entries,
    /// Files that Git tracks, of which the changed ones can be lost.
    Tracked,
    Untracked,
    UntrackedOrIgnored,
    /// What `git status` shows.
    ChangedOrUntracked,
    Branches,
    CurrentBranch,
    /// The keys that a search of Redis finds.
    Keys,
}

const TEXTS: [(Listing, &str); 8] = [
    (Listing::Entries, "\u{1}%entries"),
    (Listing::Tracked, "\u{1}%tracked"),
    (Listing::Untracked, "\u{1}%untracked"),
    (Listing::UntrackedOrIgnored, "\u{1}%others"),
    (Listing::ChangedOrUntracked, "\u{1}%status"),
    (Listing::Branches, "\u{1}%branches"),
    (Listing::CurrentBranch, "\u{1}%current"),
    (Listing::Keys, "\u{1}%keys"),
];

impl Listing {
    pub fn text(self) -> String {
        TEXTS
            .iter()
            .filter(|(listing, _)| *listing == self)
            .map(|(_, text)| *text)
            .collect()
    }

    pub fn of(word: &str) -> Option<Self> {
        TEXTS
            .iter()
            .find(|(_, text)| *text == word.trim())
            .map(|(listing, _)| *listing)
    }

    /// The pattern that a path such as `src/$name` stands for, where the name comes from `ls`.
    pub fn as_pattern(path: &str) -> Option<String> {
        let entries = path.contains(marks::UNKNOWN).then(|| Self::Entries.text())?;
        path.contains(&entries).then(|| path.replace(&entries, "*"))
    }

    /// What removing the files of a list that Git printed in `folder` would lose.
    pub fn git_losses(self, folder: &str) -> Vec<GitLoss> {
        let changed = GitLoss::Changes {
            paths: vec![folder.into()],
            staged_too: true,
        };
        let untracked = |ignored| GitLoss::Untracked {
            paths: vec![folder.into()],
            in_folders: true,
            ignored,
            except: Vec::new(),
        };
        match self {
            Self::Tracked => vec![changed],
            Self::Untracked => vec![untracked(Ignored::Kept)],
            Self::UntrackedOrIgnored => vec![untracked(Ignored::Too)],
            Self::ChangedOrUntracked => vec![changed, untracked(Ignored::Kept)],
            Self::Entries | Self::Branches | Self::CurrentBranch | Self::Keys => Vec::new(),
        }
    }
}
