//! Which files a removal, a write or a copy reaches.

use std::borrow::Cow;
use std::fs::{self, FileType};
use std::path::{Path, PathBuf};

use af_engine::loss::{Copying, Search};
use af_engine::paths::wildcard_matches;

use super::areas::{Area, resolved};
use super::disposable::{self, Rebuildable};
use super::look::{Look, Manner};
use super::slashed;

/// Files are compared with their source only up to this size.
const LARGEST_COMPARED: u64 = 1 << 20;

/// What a walk does with one entry.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pick {
    /// With all that it holds.
    Take,
    /// It stays, but what it holds is looked at.
    Enter,
    Skip,
}

impl Look<'_> {
    pub fn removal(&mut self, pattern: &str, recursive: bool, search: Option<&Search>) {
        // All the temporary files together are other programs' too.
        let whole = resolved(Path::new(pattern.trim_end_matches(['*', '/'])));
        let takes_all = search.is_none() && self.areas.is_temporary_root(&whole);
        self.doomed.is_outside |= takes_all || self.area(&located(Path::new(pattern), false)) == Area::Outside;
        let enters = pattern.ends_with(['/', '.']);
        for written in self.expand(pattern) {
            let path = located(&written, enters);
            let area = self.area(&path);
            self.doomed.is_outside |= area == Area::Outside;
            let Ok(found) = fs::symlink_metadata(&path) else {
                continue;
            };
            if area == Area::Temporary {
                continue;
            }
            match search {
                Some(search) if found.is_dir() => self.search(&path, search, recursive),
                _ if found.is_dir() && recursive => self.tree(&path, Pick::Take, &mut |_, _, _| Pick::Take),
                _ if found.is_dir() => {}
                _ if written == Path::new(pattern) => self.one_file(path, Manner::Named),
                _ => self.one_file(path, Manner::Wholesale),
            }
        }
    }

    pub fn replacement(&mut self, path: &Path, manner: Manner) {
        let path = resolved(path);
        if path.is_file() && self.area(&path) != Area::Temporary {
            self.one_file(path, manner);
        }
    }

    fn one_file(&mut self, path: PathBuf, manner: Manner) {
        let is_in_project = self.areas.project_of(&path).is_some();
        let repository = self.repository(&path).filter(|_| is_in_project);
        let is_tracked = || repository.as_ref().is_some_and(|repository| repository.tracks(&path));
        if !self.lies_in_rebuildable(&path) || is_tracked() {
            self.files(vec![path], repository.as_deref(), manner);
        }
    }

    pub fn copy(&mut self, copying: &Copying) {
        let sources = copying
            .from
            .as_deref()
            .map(|from| self.expand(from))
            .unwrap_or_default();
        let targets = self.expand(&copying.to);
        let Some(to) = targets.last().map(|to| resolved(to)) else {
            return;
        };
        let place = |name: &std::ffi::OsStr| {
            if to.is_dir() && !copying.is_onto {
                to.join(name)
            } else {
                to.clone()
            }
        };
        if sources.is_empty() {
            let target = place(copying.name.as_ref());
            self.prune(None, &target, copying);
            return self.replacement(&target, Manner::Replaced);
        }
        let mut replaced = Vec::new();
        for source in sources {
            let target = place(source.file_name().unwrap_or_default());
            self.prune(Some(&source), &target, copying);
            self.collisions(source, target, &mut replaced);
        }
        // To copy over many files of the project at once is to give up their changes wholesale.
        let is_wholesale = replaced.len() > 1 && self.areas.project_of(&to).is_some();
        for path in replaced {
            self.replacement(
                &path,
                if is_wholesale {
                    Manner::Wholesale
                } else {
                    Manner::Replaced
                },
            );
        }
    }

    /// The files at `target` that those at `source` would change.
    fn collisions(&mut self, source: PathBuf, target: PathBuf, found: &mut Vec<PathBuf>) {
        let mut pending = vec![(source, target)];
        while let Some((source, target)) = pending.pop().filter(|_| self.goes_on()) {
            if target.is_file() && !are_same(&source, &target) {
                found.push(target);
            } else if target.is_dir() && self.areas.of(&target) != Area::Temporary && !self.is_rebuildable(&target) {
                let names = self
                    .entries(&source)
                    .into_iter()
                    .filter_map(|(path, _)| Some(path.file_name()?.to_owned()));
                pending.extend(names.map(|name| (source.join(&name), target.join(&name))));
            }
        }
    }

    /// What `rsync --delete` removes. A source that we cannot see may lack anything.
    fn prune(&mut self, source: Option<&Path>, target: &Path, copying: &Copying) {
        let Some(except) = copying.prunes_except.as_ref().filter(|_| target.is_dir()) else {
            return;
        };
        if self.area(target) == Area::Temporary {
            return;
        }
        self.tree(target, Pick::Enter, &mut |path, _, _| {
            let relative = path.strip_prefix(target).unwrap_or(path);
            match source {
                _ if is_excepted(relative, except) => Pick::Skip,
                Some(source) if fs::symlink_metadata(source.join(relative)).is_err() => Pick::Take,
                Some(_) => Pick::Enter,
                None if path.is_dir() => Pick::Enter,
                None => Pick::Take,
            }
        });
    }

    fn search(&mut self, start: &Path, search: &Search, recursive: bool) {
        let name = search
            .test
            .as_ref()
            .filter(|test| !test.on_whole_path)
            .map_or("", |test| &test.pattern);
        if disposable::is_scratch_file(name) || disposable::folder(name) == Some(Rebuildable::Always) {
            return;
        }
        let mut tests = search.test.iter().chain(&search.except).chain(&search.pruned);
        let needs_whole_path = tests.any(|test| test.on_whole_path);
        let mut pick = |path: &Path, is_folder: bool, depth: usize| {
            let printed: Cow<str> = if depth == 0 {
                search.start.as_str().into()
            } else if needs_whole_path {
                let relative = slashed(path.strip_prefix(start).unwrap_or(path));
                format!("{}/{relative}", search.start.trim_end_matches('/')).into()
            } else {
                path.file_name().unwrap_or_default().to_string_lossy()
            };
            let is_picked = depth >= search.min_depth
                && search.test.as_ref().is_none_or(|test| test.matches(&printed))
                && !search.except.iter().any(|test| test.matches(&printed))
                && if is_folder {
                    recursive && !search.only_files
                } else {
                    !search.only_folders
                };
            match is_picked {
                _ if search.pruned.iter().any(|test| test.matches(&printed)) => Pick::Skip,
                // `rm` refuses to remove `.` itself.
                true if printed != "." => Pick::Take,
                _ if search.max_depth.is_some_and(|deepest| depth >= deepest) => Pick::Skip,
                _ => Pick::Enter,
            }
        };
        let first = pick(start, true, 0);
        self.tree(start, first, &mut pick);
    }

    /// Weighs what `pick` takes below `top`. It is given each path, whether that is a folder, and its depth.
    pub fn tree(&mut self, top: &Path, first: Pick, pick: &mut dyn FnMut(&Path, bool, usize) -> Pick) {
        let is_in_project = self.areas.project_of(top).is_some();
        let is_output = self.lies_in_rebuildable(top);
        let mut pending = vec![(top.to_owned(), first, 0)];
        let mut taken = Vec::new();
        let mut outputs = Vec::new();
        while let Some((folder, picked, depth)) = pending.pop().filter(|_| self.goes_on()) {
            if picked == Pick::Skip {
                continue;
            }
            if is_output || self.is_rebuildable(&folder) {
                outputs.extend((picked == Pick::Take).then_some(folder));
                continue;
            }
            for (path, kind) in self.entries(&folder) {
                let picked = if picked == Pick::Take {
                    Pick::Take
                } else {
                    pick(&path, kind.is_dir(), depth + 1)
                };
                if kind.is_dir() {
                    pending.push((path, picked, depth + 1));
                } else if picked == Pick::Take {
                    taken.push(path);
                }
            }
            if picked == Pick::Take {
                self.companion(folder);
            }
            // Outside the project every file counts, so a few are enough to know, however large the tree is.
            if !is_in_project {
                self.files(std::mem::take(&mut taken), None, Manner::Wholesale);
            }
        }
        if is_in_project && !(taken.is_empty() && outputs.is_empty()) {
            let repository = self.repository(top);
            // Somebody may have committed, and then changed, a file among the output.
            taken.extend(
                repository
                    .iter()
                    .flat_map(|repository| outputs.iter().flat_map(|folder| repository.tracked_below(folder))),
            );
            let loses_history = taken.iter().any(|path| path.ends_with(".git/HEAD"));
            self.files(
                taken,
                repository.as_deref().filter(|_| !loses_history),
                Manner::Wholesale,
            );
        }
    }

    /// A folder that cannot be read may hold anything.
    fn entries(&mut self, folder: &Path) -> Vec<(PathBuf, FileType)> {
        let listed = |entry: fs::DirEntry| Some((entry.path(), entry.file_type().ok()?));
        match fs::read_dir(folder) {
            Ok(entries) => entries.flatten().filter_map(listed).collect(),
            Err(error) => {
                self.doomed.is_partial |= error.kind() == std::io::ErrorKind::PermissionDenied;
                Vec::new()
            }
        }
    }

    /// The paths that a shell makes of `pattern`, and the pattern itself, as it may have been quoted.
    fn expand(&mut self, pattern: &str) -> Vec<PathBuf> {
        let mut paths = vec![PathBuf::new()];
        for part in Path::new(pattern).components() {
            let wanted = part.as_os_str().to_string_lossy();
            let mut next: Vec<_> = paths.iter().map(|path| path.join(part)).collect();
            for folder in paths.iter().filter(|_| wanted.contains(['*', '?', '['])) {
                let entries = if self.goes_on() {
                    self.entries(folder)
                } else {
                    Vec::new()
                };
                next.extend(entries.into_iter().map(|(path, _)| path).filter(|path| {
                    let name = path.file_name().unwrap_or_default().to_string_lossy();
                    name != wanted && shell_matches(&wanted, &name)
                }));
            }
            paths = next;
        }
        paths.retain(|path| fs::symlink_metadata(path).is_ok());
        paths
    }
}

/// On Windows a wildcard ignores case, and also stands for a leading dot.
fn shell_matches(pattern: &str, name: &str) -> bool {
    if cfg!(windows) {
        return wildcard_matches(&pattern.to_lowercase(), &name.to_lowercase());
    }
    (pattern.starts_with('.') || !name.starts_with('.')) && wildcard_matches(pattern, name)
}

/// Where `path` is. A link at its end is itself what is meant, unless the path `enters` it.
fn located(path: &Path, enters: bool) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !enters && path.is_symlink() => resolved(folder).join(name),
        _ => resolved(path),
    }
}

/// Whether one of the patterns matches the path or its name.
pub(super) fn is_excepted(relative: &Path, patterns: &[String]) -> bool {
    let name = relative.file_name().unwrap_or_default().to_string_lossy();
    patterns
        .iter()
        .any(|pattern| wildcard_matches(pattern, &name) || wildcard_matches(pattern, &slashed(relative)))
}

fn are_same(one: &Path, other: &Path) -> bool {
    let size = |path: &Path| {
        fs::metadata(path)
            .ok()
            .filter(|found| found.is_file())
            .map(|found| found.len())
    };
    let is_comparable = size(one).is_some_and(|bytes| bytes <= LARGEST_COMPARED && Some(bytes) == size(other));
    is_comparable && fs::read(one).is_ok_and(|bytes| fs::read(other).is_ok_and(|others| bytes == others))
}
