//! One look at what some losses would destroy: which files matter, and how much.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use af_engine::Memory;
use af_engine::loss::{self, Loss};

use super::areas::{Area, Areas};
use super::disposable::{self, Rebuildable};
use super::doomed::{Doomed, MOST_FILES, Unsaved, Worth};
use super::repository::{self, Repository, Status};
use super::slashed;

/// The file system's clock lags behind ours by up to a tick.
const CLOCK_TICK: Duration = Duration::from_millis(20);

const LARGEST_SCRATCH: u64 = 8 << 20;

/// The session's note that it made `path`.
pub(super) fn made_key(path: &Path) -> String {
    format!("made {}", path.display())
}

/// The session's note that it moved work to this temporary path or, if not `is_itself`, to somewhere below it.
pub(super) fn moved_key(path: &Path, is_itself: bool) -> String {
    format!("moved {} {}", if is_itself { "to" } else { "into" }, path.display())
}

/// How a file comes to be destroyed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Manner {
    /// The call names this very file.
    Named,
    /// It goes with a tree, a pattern or a search.
    Wholesale,
    /// Another file is written in its place.
    Replaced,
}

pub(super) struct Look<'a> {
    pub areas: &'a Areas,
    session: &'a dyn Memory,
    deadline: Instant,
    pub doomed: Doomed,
    repositories: HashMap<PathBuf, Option<Rc<Repository>>>,
    made: HashMap<PathBuf, Option<SystemTime>>,
}

impl<'a> Look<'a> {
    pub fn new(areas: &'a Areas, session: &'a dyn Memory, deadline: Instant) -> Self {
        Self {
            areas,
            session,
            deadline,
            doomed: Doomed::default(),
            repositories: HashMap::new(),
            made: HashMap::new(),
        }
    }

    pub fn at(mut self, losses: &[Loss]) -> Doomed {
        for loss in losses {
            match loss {
                Loss::Remove {
                    path,
                    recursive,
                    search,
                } => self.removal(path, *recursive, search.as_ref()),
                Loss::Replace(path) => self.replacement(Path::new(path), Manner::Replaced),
                Loss::Copy(copying) => self.copy(copying),
                Loss::Git { folder, loss } => self.git(Path::new(folder), loss),
            }
        }
        self.add_folders();
        self.doomed
    }

    /// A folder may go once it is empty, and an undo is to give it its mode back.
    fn add_folders(&mut self) {
        let is_lasting = |folder: &Path| {
            self.areas
                .projects
                .iter()
                .chain([&self.areas.home])
                .any(|kept| kept.starts_with(folder))
        };
        let above = self
            .doomed
            .unsaved
            .iter()
            .take(MOST_FILES)
            .flat_map(|file| file.path.ancestors().skip(1));
        let folders: BTreeSet<_> = above.collect();
        let folders: Vec<_> = folders
            .into_iter()
            .filter(|folder| !is_lasting(folder))
            .map(Path::to_path_buf)
            .collect();
        folders.into_iter().for_each(|folder| self.companion(folder));
    }

    /// Whether to go on. There is no need to once too much to save has been found, and some of it is serious.
    pub fn goes_on(&mut self) -> bool {
        let is_over = Instant::now() > self.deadline || (self.doomed.is_too_large() && self.doomed.is_serious());
        self.doomed.is_partial |= is_over;
        !is_over
    }

    /// Work that the session moved among the temporary files is still the user's.
    pub fn area(&self, path: &Path) -> Area {
        let was_moved = || {
            let mut keys = path
                .ancestors()
                .map(|folder| moved_key(folder, true))
                .chain([moved_key(path, false)]);
            keys.any(|key| self.session.since(&key).is_some())
        };
        match self.areas.of(path) {
            Area::Temporary if was_moved() => Area::Outside,
            area => area,
        }
    }

    /// The repository that `path` lies in. One that cannot be read has saved nothing.
    pub fn repository(&mut self, path: &Path) -> Option<Rc<Repository>> {
        let root = repository::root_of(path)?;
        self.repositories
            .entry(root.into())
            .or_insert_with(|| Repository::open(root).map(Rc::new))
            .clone()
    }

    /// Whether all that Git does not track in this folder can be rebuilt.
    pub fn is_rebuildable(&mut self, folder: &Path) -> bool {
        let sureness = folder.file_name().and_then(|name| disposable::folder(name.to_str()?));
        let (Some(sureness), Some(parent)) = (sureness, folder.parent()) else {
            return false;
        };
        if sureness == Rebuildable::Always || self.areas.project_of(parent).is_none() {
            return sureness == Rebuildable::Always;
        }
        let repository = self.repository(parent);
        let is_ignored = || {
            repository
                .as_ref()
                .is_some_and(|repository| repository.is_ignored(folder, true))
        };
        let is_output = || {
            let is_beside_manifest = self.areas.project_of(parent) == Some(parent) || disposable::has_manifest(parent);
            let is_tracked = repository
                .as_ref()
                .is_some_and(|repository| repository.tracks_below(folder));
            sureness == Rebuildable::IfIgnoredOrBesideManifest && is_beside_manifest && !is_tracked
        };
        (is_ignored() || is_output()) && !holds_data(folder)
    }

    /// Whether a folder above `path` can be rebuilt.
    pub fn lies_in_rebuildable(&mut self, path: &Path) -> bool {
        let top = self.areas.project_of(path).unwrap_or(&self.areas.home);
        path.ancestors()
            .skip(1)
            .take_while(|folder| *folder != top)
            .any(|folder| self.is_rebuildable(folder))
    }

    /// Weighs files that would go. `repository` is the one that they lie in.
    pub fn files(&mut self, paths: Vec<PathBuf>, repository: Option<&Repository>, manner: Manner) {
        let statuses = match repository {
            Some(repository) => repository.statuses(&paths),
            None => vec![Status::Untracked; paths.len()],
        };
        for (path, status) in paths.into_iter().zip(statuses) {
            if status == Status::Committed && manner != Manner::Replaced {
                self.companion(path);
            } else if self.goes_on() {
                self.file(path, status, manner);
            }
        }
    }

    /// Notes something that is no loss by itself.
    pub fn companion(&mut self, path: PathBuf) {
        // One more than fit shows that they do not.
        if self.doomed.companions.len() <= MOST_FILES {
            self.doomed.companion_bytes += fs::symlink_metadata(&path).map_or(0, |found| found.len());
            self.doomed.companions.push(path);
        }
    }

    pub fn file(&mut self, path: PathBuf, status: Status, manner: Manner) {
        let Ok(found) = fs::symlink_metadata(&path) else { return };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let in_git = path
            .components()
            .skip_while(|part| part.as_os_str() != ".git")
            .nth(1)
            .map(|part| part.as_os_str());
        let is_untracked = status == Status::Untracked;
        let is_scratch =
            is_untracked && (disposable::is_scratch_file(&name) || (in_git.is_some() && name.ends_with(".lock")));
        // A log that is removed by name may be missed, so a small one is saved all the same.
        let is_worth_saving = manner == Manner::Named && in_git.is_none() && found.len() <= LARGEST_SCRATCH;
        if !(found.is_file() || found.is_symlink()) {
            return;
        }
        if (is_scratch && !is_worth_saving) || (is_untracked && found.len() == 0) {
            return self.companion(path);
        }
        let is_history =
            |entry: &std::ffi::OsStr| manner == Manner::Wholesale || !(entry == "hooks" || entry == "info");
        let worth = match status {
            _ if in_git.is_some_and(is_history) => Worth::Repository,
            Status::Committed => Worth::Ordinary,
            _ if is_scratch => Worth::Ordinary,
            _ if found.is_file() && loss::holds_secrets(&slashed(&path), &slashed(&self.areas.home)) => Worth::Secrets,
            _ if found.is_file() && is_database(&path, &name, manner) => Worth::Database,
            _ if manner == Manner::Replaced => Worth::Ordinary,
            Status::Changed => Worth::Changed,
            Status::Untracked if self.areas.project_of(&path).is_none() => Worth::Outside,
            Status::Untracked => Worth::Untracked,
        };
        let is_serious = match worth {
            Worth::Ordinary => false,
            // The user may have filled in a secrets file that the agent made.
            Worth::Secrets if manner != Manner::Wholesale => true,
            Worth::Changed | Worth::Untracked if manner == Manner::Named => false,
            _ => !found.is_symlink() && !self.is_made_by_session(&path, &found),
        };
        self.doomed.bytes += found.len();
        let shown = self.areas.shown(&path);
        self.doomed.unsaved.push(Unsaved {
            path,
            shown,
            worth,
            is_serious,
        });
    }

    /// A file that was moved into a folder of the session's is older than that folder, and does not count.
    fn is_made_by_session(&mut self, path: &Path, found: &Metadata) -> bool {
        let Ok(born) = found.created().or_else(|_| found.modified()) else {
            return false;
        };
        path.ancestors().any(|folder| {
            let noted = self
                .made
                .entry(folder.into())
                .or_insert_with(|| self.session.since(&made_key(folder)));
            noted.is_some_and(|noted| born + CLOCK_TICK >= noted)
        })
    }
}

fn is_database(path: &Path, name: &str, manner: Manner) -> bool {
    disposable::has_database_name(name) || (manner != Manner::Wholesale && disposable::is_sqlite(path))
}

/// Whether somebody keeps a database or secrets at the top of a folder that would otherwise count as output.
fn holds_data(folder: &Path) -> bool {
    let is_data = |path: PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        disposable::has_database_name(&name) || (name.starts_with(".env") && loss::holds_secrets(&slashed(&path), ""))
    };
    let is_scratch = folder.ends_with("tmp") || folder.ends_with("temp") || folder.ends_with("cache");
    !is_scratch
        && fs::read_dir(folder).is_ok_and(|entries| entries.flatten().take(1000).any(|entry| is_data(entry.path())))
}
