//! A tree with holes in it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Area {
    pub root: PathBuf,
    /// Paths strictly beneath `root` that are left out. They need not exist.
    pub except: Vec<PathBuf>,
}

impl Area {
    pub(crate) fn new<'a>(root: PathBuf, protected: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let is_beneath = |place: &&PathBuf| is_in(place, &root) && **place != root;
        let mut except: Vec<_> = protected.into_iter().filter(is_beneath).cloned().collect();
        except.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        except.dedup();
        Self { root, except }
    }

    pub(super) fn covers(&self, path: &Path) -> bool {
        is_in(path, &self.root) && !self.except.iter().any(|hole| lies_in(path, hole))
    }

    /// Whether `path` is named like a backup or a draft of what is left out, such as `.claude.json.tmp`.
    pub(super) fn is_copy_of_hole(&self, path: &Path) -> bool {
        let is_copy = |hole: &PathBuf| matches!(rest_after(path, hole), Some([b'.' | b'~', ..]));
        self.except.iter().any(is_copy)
    }
}

/// Letter case does not count, as on some disks `.GIT` is `.git`.
pub(super) fn lies_in(path: &Path, place: &Path) -> bool {
    matches!(rest_after(path, place), Some([] | [b'/', ..]))
}

fn rest_after<'a>(path: &'a Path, start: &Path) -> Option<&'a [u8]> {
    let start = start.as_os_str().as_encoded_bytes();
    let (head, rest) = path.as_os_str().as_encoded_bytes().split_at_checked(start.len())?;
    head.eq_ignore_ascii_case(start).then_some(rest)
}

pub(super) fn within<'a>(path: &Path, places: impl IntoIterator<Item = &'a PathBuf>) -> bool {
    places.into_iter().any(|place| is_in(path, place))
}

/// `Path::starts_with` for plain paths. That one parses both, which is slow for every call and hundreds of places.
pub(super) fn is_in(path: &Path, place: &Path) -> bool {
    let place = place.as_os_str().as_encoded_bytes();
    let rest = path
        .as_os_str()
        .as_encoded_bytes()
        .strip_prefix(place.strip_suffix(b"/").unwrap_or(place));
    matches!(rest, Some([] | [b'/', ..]))
}

/// Follows links as far as the path exists.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let existing = path.ancestors().find(|ancestor| ancestor.exists());
    let resolved = existing.and_then(|base| {
        let mut real = base.canonicalize().ok()?;
        real.extend(path.strip_prefix(base).ok()?);
        Some(real)
    });
    resolved.unwrap_or_else(|| path.to_owned())
}

/// Each path as it is spelt and as it resolves, so that neither a link nor its target can be replaced.
pub(super) fn both_spellings(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut resolver = Resolver::default();
    let spellings = |path: PathBuf| {
        [
            resolver.all_but_last(&path),
            resolver.whole(&path),
            path.iter().collect(),
        ]
    };
    let mut all: Vec<_> = paths.into_iter().flat_map(spellings).collect();
    all.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
    all
}

/// As [`resolve`], for many paths that share their folders.
#[derive(Default)]
pub(super) struct Resolver(HashMap<PathBuf, PathBuf>);

impl Resolver {
    pub(super) fn whole(&mut self, path: &Path) -> PathBuf {
        if let Some(known) = self.0.get(path) {
            return known.clone();
        }
        let entry = self.all_but_last(path);
        let real = if entry.is_symlink() { resolve(&entry) } else { entry };
        self.0.insert(path.into(), real.clone());
        real
    }

    fn all_but_last(&mut self, path: &Path) -> PathBuf {
        match path.parent().zip(path.file_name()) {
            Some((folder, name)) => self.whole(folder).join(name),
            None => resolve(path),
        }
    }
}
