//! A tree with holes in it.

use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Area {
    pub root: PathBuf,
    /// Paths strictly beneath `root` that are left out. They need not exist.
    pub except: Vec<PathBuf>,
}

impl Area {
    pub(crate) fn new<'a>(root: PathBuf, fences: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let is_beneath = |fence: &&PathBuf| fence.starts_with(&root) && **fence != root;
        let mut except: Vec<_> = fences.into_iter().filter(is_beneath).cloned().collect();
        except.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        except.dedup();
        Self { root, except }
    }

    pub(super) fn covers(&self, path: &Path) -> bool {
        path.starts_with(&self.root) && !self.except.iter().any(|hole| lies_in(path, hole))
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
    places.into_iter().any(|place| path.starts_with(place))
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
    let spellings = |path: PathBuf| {
        let link = path.parent().zip(path.file_name());
        let link = link.map(|(folder, name)| resolve(folder).join(name));
        [resolve(&path), path].into_iter().chain(link)
    };
    paths.into_iter().flat_map(spellings).collect()
}
