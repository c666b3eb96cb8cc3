//! Which files a Git command would discard.

use std::path::{Path, PathBuf};

use af_engine::loss::{GitLoss, Ignored};
use af_engine::paths::wildcard_matches;

use super::areas::{Area, resolved};
use super::files::{Pick, is_excepted};
use super::look::{Look, Manner};
use super::repository::{Repository, Status, root_of};
use super::{commits, slashed};

impl Look<'_> {
    pub fn git(&mut self, folder: &Path, loss: &GitLoss) {
        let folder = resolved(folder);
        let Some(repository) = self
            .repository(&folder)
            .filter(|repository| repository.can_read_index())
        else {
            // With no repository there, the command fails, unless an earlier part of it brings one.
            self.doomed.is_partial |=
                root_of(&folder).is_some() || (folder.exists() && self.area(&folder) != Area::Temporary);
            return;
        };
        let is_scratch = self.area(&repository.root) == Area::Temporary;
        match loss {
            GitLoss::Branch { .. } | GitLoss::Branches | GitLoss::Stash(_)
                if is_scratch && repository.is_temporary(self.areas) => {}
            GitLoss::Branch { .. } | GitLoss::Branches | GitLoss::Stash(_) => match commits::lost(&repository, loss) {
                Some(lost) => {
                    self.doomed.bytes += lost.iter().map(|commits| commits.bytes).sum::<u64>();
                    self.doomed.commits.extend(lost);
                }
                None => self.doomed.is_partial = true,
            },
            _ if is_scratch => {}
            GitLoss::Changes { paths, staged_too } => self.changes(&repository, paths, *staged_too),
            GitLoss::BranchOrPath { word, .. } if repository.git.rev_parse_single(word.as_str()).is_ok() => {}
            GitLoss::BranchOrPath { path, .. } => self.changes(&repository, std::slice::from_ref(path), false),
            GitLoss::Untracked {
                paths,
                in_folders,
                ignored,
                except,
            } => {
                for pathspec in pathspecs(&repository, paths) {
                    self.untracked(&repository, &pathspec, *in_folders, *ignored, except);
                }
            }
        }
    }

    fn changes(&mut self, repository: &Repository, paths: &[String], staged_too: bool) {
        for pathspec in pathspecs(repository, paths) {
            let is_named = pathspec.path.is_file() || pathspec.path.is_symlink();
            let mut files = if is_named {
                vec![pathspec.path.clone()]
            } else {
                repository.tracked_below(&pathspec.folder)
            };
            files.retain(|file| is_named || pathspec.matches(file));
            let statuses = if staged_too {
                repository.statuses(&files)
            } else {
                repository.statuses_against_index(&files)
            };
            // Another commit may hold a file of that name, which then takes its place.
            let is_lost = |status: &Status| *status == Status::Changed || (*status == Status::Untracked && staged_too);
            for (file, status) in files.into_iter().zip(statuses).filter(|(_, status)| is_lost(status)) {
                if self.goes_on() {
                    self.file(file, status, if is_named { Manner::Named } else { Manner::Wholesale });
                }
            }
        }
    }

    fn untracked(
        &mut self,
        repository: &Repository,
        pathspec: &Pathspec,
        in_folders: bool,
        ignored: Ignored,
        except: &[String],
    ) {
        let mut is_ignored = repository.ignoring();
        let mut pick = |path: &Path, is_folder: bool, _| {
            if is_folder && repository.tracks_below(path) {
                return Pick::Enter;
            }
            let is_kept = || {
                let relative = path.strip_prefix(&repository.root).unwrap_or(path);
                path.ends_with(".git")
                    || is_excepted(relative, except)
                    || (is_folder && (!in_folders || path.join(".git").exists()))
            };
            if (!is_folder && repository.tracks(path)) || is_kept() {
                return Pick::Skip;
            }
            match (ignored, is_ignored(path, is_folder)) {
                (Ignored::Kept, true) => Pick::Skip,
                (Ignored::Only, false) => Pick::Enter,
                _ if is_folder || !pathspec.matches(path) => Pick::Enter,
                _ => Pick::Take,
            }
        };
        if !pathspec.path.is_file() {
            self.tree(&pathspec.folder, Pick::Enter, &mut pick);
        } else if pick(&pathspec.path, false, 0) == Pick::Take {
            self.file(pathspec.path.clone(), Status::Untracked, Manner::Named);
        }
    }
}

/// A path, or a pattern in which `*` also stands for folders.
struct Pathspec {
    path: PathBuf,
    /// The deepest folder that holds all that it matches.
    folder: PathBuf,
}

impl Pathspec {
    fn matches(&self, file: &Path) -> bool {
        self.folder == self.path
            || file
                .ancestors()
                .any(|path| wildcard_matches(&slashed(&self.path), &slashed(path)))
    }
}

fn pathspecs(repository: &Repository, paths: &[String]) -> Vec<Pathspec> {
    let read = |path: PathBuf| {
        let is_pattern = |folder: &&Path| !folder.exists() && folder.to_string_lossy().contains(['*', '?', '[']);
        let folder = path
            .ancestors()
            .find(|folder| !is_pattern(folder))
            .unwrap_or(&repository.root)
            .into();
        Pathspec { path, folder }
    };
    let whole = paths.is_empty().then(|| repository.root.clone());
    paths
        .iter()
        .map(|path| resolved(Path::new(path)))
        .chain(whole)
        .map(read)
        .collect()
}
