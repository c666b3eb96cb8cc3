//! Text that stands for a list that a program prints, so that `git diff --name-only | xargs rm` has a target.
//!
//! Each starts with the mark of unknown text, so to every other rule it is just that.

use crate::loss::{GitLoss, Ignored};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Listing {
    /// What the working folder holds.
    Entries,
    /// Files that Git tracks, of which the changed ones can be lost.
    Tracked,
    Untracked,
    UntrackedOrIgnored,
    Branches,
    CurrentBranch,
    /// The keys that a search of Redis finds.
    Keys,
}

const TEXTS: [(Listing, &str); 7] = [
    (Listing::Entries, "\u{1}%entries"),
    (Listing::Tracked, "\u{1}%tracked"),
    (Listing::Untracked, "\u{1}%untracked"),
    (Listing::UntrackedOrIgnored, "\u{1}%others"),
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

    /// What removing the files of a list that Git printed would lose.
    pub fn git_loss(self) -> Option<GitLoss> {
        let paths = vec![".".into()];
        let ignored = match self {
            Self::Tracked => {
                return Some(GitLoss::Changes {
                    paths,
                    staged_too: true,
                });
            }
            Self::Untracked => Ignored::Kept,
            Self::UntrackedOrIgnored => Ignored::Too,
            Self::Entries | Self::Branches | Self::CurrentBranch | Self::Keys => return None,
        };
        Some(GitLoss::Untracked {
            paths,
            in_folders: true,
            ignored,
            except: Vec::new(),
        })
    }
}
