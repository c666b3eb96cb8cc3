//! A Git repository, read with gix: which files are tracked, changed and ignored.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, thread};

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::{Mode, Stat, stat};
use gix::index::{Entry, State, extension};

use super::areas::{Area, Areas, resolved};
use super::slashed;

/// A larger file whose dates have changed is taken to have changed.
const LARGEST_HASHED: u64 = 32 << 20;
/// From this many files on, more threads than one ask the system about them.
const MANY_FILES: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Committed,
    Changed,
    Untracked,
}

pub(super) struct Repository {
    pub root: PathBuf,
    pub git: gix::Repository,
    index: OnceCell<Option<gix::index::File>>,
    /// The paths whose entry in the index is not what the last commit holds.
    staged: OnceCell<HashSet<BString>>,
}

/// The top of the work tree that `path` lies in.
pub(super) fn root_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

impl Repository {
    pub fn open(root: &Path) -> Option<Self> {
        let git = gix::open_opts(root, gix::open::Options::isolated()).ok()?;
        Some(Self {
            root: root.into(),
            git,
            index: OnceCell::new(),
            staged: OnceCell::new(),
        })
    }

    /// A work tree among the temporary files may belong to a repository that is not.
    pub fn is_temporary(&self, areas: &Areas) -> bool {
        areas.of(&resolved(self.git.common_dir())) == Area::Temporary
    }

    /// The branch that is checked out after `git checkout WORD`, which may be a file's name. Empty for a detached head.
    pub fn branch_after_checkout(&self, word: Option<&str>) -> Option<String> {
        let exists = |name: String| {
            self.git
                .try_find_reference(name.as_str())
                .is_ok_and(|found| found.is_some())
        };
        match word {
            Some(word) if exists(format!("refs/heads/{word}")) || exists(format!("refs/remotes/origin/{word}")) => {
                Some(word.into())
            }
            Some(word) if word == "-" || word.contains(char::is_control) || self.git.rev_parse_single(word).is_ok() => {
                None
            }
            _ => Some(
                self.git
                    .head_name()
                    .ok()?
                    .map(|name| name.shorten().to_string())
                    .unwrap_or_default(),
            ),
        }
    }

    fn index(&self) -> Option<&State> {
        // Checking its digest would take longer than all the rest.
        let read =
            || gix::index::File::at_or_default(self.git.index_path(), self.git.object_hash(), true, Default::default());
        self.index.get_or_init(|| read().ok()).as_deref()
    }

    pub fn can_read_index(&self) -> bool {
        self.index().is_some()
    }

    pub fn tracks(&self, path: &Path) -> bool {
        self.index()
            .is_some_and(|index| entry_of(index, &self.root, path).is_some())
    }

    pub fn tracks_below(&self, folder: &Path) -> bool {
        !self.entries_below(folder).is_empty()
    }

    /// Submodules are left out.
    pub fn tracked_below(&self, folder: &Path) -> Vec<PathBuf> {
        let Some(index) = self.index() else { return Vec::new() };
        let files = self
            .entries_below(folder)
            .iter()
            .filter(|entry| !entry.mode.is_submodule());
        files
            .filter_map(|entry| Some(self.root.join(entry.path(index).to_path().ok()?)))
            .collect()
    }

    fn entries_below(&self, folder: &Path) -> &[Entry] {
        let (Some(index), Ok(relative)) = (self.index(), folder.strip_prefix(&self.root)) else {
            return &[];
        };
        match slashed(relative) {
            top if top.is_empty() => index.entries(),
            prefix => index
                .prefixed_entries(format!("{prefix}/").as_str().into())
                .unwrap_or_default(),
        }
    }

    /// A test of whether Git ignores a path, which keeps what it has read.
    pub fn ignoring(&self) -> impl FnMut(&Path, bool) -> bool + '_ {
        let source = gix::worktree::stack::state::ignore::Source::WorktreeThenIdMappingIfNotSkipped;
        // The lists are read from the work tree alone, so the index need not be searched for them.
        let mut excludes = self
            .git
            .excludes(&State::new(self.git.object_hash()), None, source)
            .ok();
        move |path, is_folder| {
            let (Some(excludes), Ok(relative)) = (&mut excludes, path.strip_prefix(&self.root)) else {
                return false;
            };
            let mode = if is_folder { Mode::DIR } else { Mode::FILE };
            excludes
                .at_path(relative, Some(mode))
                .is_ok_and(|found| found.is_excluded())
        }
    }

    pub fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        self.ignoring()(path, is_folder)
    }

    pub fn is_committed(&self, path: &Path) -> bool {
        self.statuses(&[path.into()]) == [Status::Committed]
    }

    /// Against the last commit.
    pub fn statuses(&self, paths: &[PathBuf]) -> Vec<Status> {
        let mut statuses = self.statuses_against_index(paths);
        let staged = if statuses.contains(&Status::Committed) {
            self.staged()
        } else {
            return statuses;
        };
        for (path, status) in paths.iter().zip(&mut statuses).filter(|_| !staged.is_empty()) {
            if relative(&self.root, path).is_some_and(|path| staged.contains(path.as_bytes().as_bstr())) {
                *status = Status::Changed;
            }
        }
        statuses
    }

    pub fn statuses_against_index(&self, paths: &[PathBuf]) -> Vec<Status> {
        let Some(index) = self.index() else {
            return vec![Status::Untracked; paths.len()];
        };
        let root = &self.root;
        let of_each = |paths: &[PathBuf]| -> Vec<Status> {
            let status = |path: &PathBuf| match entry_of(index, root, path) {
                Some(entry) if is_as_indexed(index, entry, path) => Status::Committed,
                Some(_) => Status::Changed,
                None => Status::Untracked,
            };
            paths.iter().map(status).collect()
        };
        if paths.len() < MANY_FILES {
            return of_each(paths);
        }
        let threads = thread::available_parallelism().map_or(1, |count| count.get().min(8));
        thread::scope(|scope| {
            let shares = paths.chunks(paths.len().div_ceil(threads));
            let workers: Vec<_> = shares
                .map(|share| (share.len(), scope.spawn(move || of_each(share))))
                .collect();
            let joined = workers
                .into_iter()
                .map(|(count, worker)| worker.join().unwrap_or_else(|_| vec![Status::Changed; count]));
            joined.flatten().collect()
        })
    }

    fn staged(&self) -> &HashSet<BString> {
        self.staged.get_or_init(|| {
            let mut staged = HashSet::new();
            if let Some(index) = self.index() {
                let tree = self.git.head_tree_id().ok().map(|tree| tree.detach());
                self.compare(
                    index,
                    Folder {
                        entries: index.entries(),
                        depth: 0,
                        tree,
                        cached: index.tree(),
                    },
                    &mut staged,
                );
            }
            staged
        })
    }

    /// Adds the entries of one folder that differ from its committed tree.
    fn compare(&self, index: &State, folder: Folder, staged: &mut HashSet<BString>) {
        if folder
            .cached
            .is_some_and(|cached| cached.num_entries.is_some() && Some(cached.id) == folder.tree)
        {
            return;
        }
        let committed: HashMap<_, _> = folder.tree.and_then(|tree| self.tree_entries(tree)).unwrap_or_default();
        let id_of = |name: &[u8]| committed.get(name.as_bstr()).map(|(id, _)| *id);
        let mut rest = folder.entries;
        while let Some(first) = rest.first() {
            let path = first.path(index);
            let name = path.get(folder.depth..).unwrap_or_default();
            let Some(end) = name.find_byte(b'/') else {
                if id_of(name) != Some(first.id) {
                    staged.insert(path.into());
                }
                rest = &rest[1..];
                continue;
            };
            let depth = folder.depth + end + 1;
            let count = rest
                .partition_point(|entry| entry.path(index).starts_with(&path[..depth]))
                .max(1);
            let cached = folder
                .cached
                .and_then(|cached| cached.children.iter().find(|child| *child.name == name[..end]));
            self.compare(
                index,
                Folder {
                    entries: &rest[..count],
                    depth,
                    tree: id_of(&name[..end]),
                    cached,
                },
                staged,
            );
            rest = &rest[count..];
        }
    }

    /// Each name with its id, and whether it is a tree. Submodules are left out.
    pub fn tree_entries(&self, tree: ObjectId) -> Option<HashMap<BString, (ObjectId, bool)>> {
        let tree = self.git.find_tree(tree).ok()?;
        let entries = tree
            .decode()
            .ok()?
            .entries
            .into_iter()
            .filter(|entry| !entry.mode.is_commit());
        Some(
            entries
                .map(|entry| (entry.filename.into(), (entry.oid.into(), entry.mode.is_tree())))
                .collect(),
        )
    }
}

/// The entries of the index that lie in one folder.
struct Folder<'a> {
    entries: &'a [Entry],
    /// The length of its path, with the slash.
    depth: usize,
    tree: Option<ObjectId>,
    /// What the index remembers of the tree that these entries would make.
    cached: Option<&'a extension::Tree>,
}

/// Quicker than `Path::strip_prefix`, which counts with tens of thousands of files.
fn relative<'a>(root: &Path, path: &'a Path) -> Option<std::borrow::Cow<'a, str>> {
    let rest = path
        .to_str()?
        .strip_prefix(root.to_str()?)?
        .strip_prefix(std::path::is_separator)?;
    Some(if cfg!(windows) {
        rest.replace('\\', "/").into()
    } else {
        rest.into()
    })
}

fn entry_of<'a>(index: &'a State, root: &Path, path: &Path) -> Option<&'a Entry> {
    index.entry_by_path(BStr::new(&*relative(root, path)?))
}

/// Content is compared as it is. A filter is never run, so what needs one counts as changed once it is touched.
fn is_as_indexed(index: &State, entry: &Entry, path: &Path) -> bool {
    // A file that is gone has nothing to lose.
    let Ok(found) = gix::index::fs::Metadata::from_path_no_follow(path) else {
        return true;
    };
    let options = stat::Options {
        use_nsec: true,
        ..Default::default()
    };
    let is_untouched = Stat::from_fs(&found).is_ok_and(|stat| entry.stat.matches(&stat, options));
    if is_untouched && !entry.stat.is_racy(index.timestamp(), options) {
        return true;
    }
    let content = match found.is_symlink() {
        true => fs::read_link(path).ok().map(|target| slashed(&target).into_bytes()),
        false => (found.is_file() && found.len() <= LARGEST_HASHED)
            .then(|| fs::read(path).ok())
            .flatten(),
    };
    let is_indexed = |content: &[u8]| {
        gix::objs::compute_hash(index.object_hash(), gix::objs::Kind::Blob, content).is_ok_and(|id| id == entry.id)
    };
    // Git for Windows checks text out with CRLF.
    content.is_some_and(|content| is_indexed(&content) || (cfg!(windows) && is_indexed(&content.replace("\r\n", "\n"))))
}
