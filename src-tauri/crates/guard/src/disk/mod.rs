//! The facts that the engine asks for, read from the disk.
//!
//! Looking runs no program, so nothing that a repository supplies (hooks, filters, fsmonitor) is ever started.

mod areas;
mod commits;
mod disposable;
mod doomed;
mod files;
pub(crate) mod in_time;
mod look;
mod remote;
mod repository;
mod work_tree;

use std::cell::{Cell, OnceCell};
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use af_engine::loss::{GitLoss, Level, Loss, Push, Remote, Stake};
use af_engine::{Facts, Memory};
use af_store::{Home, digest};

pub(crate) use areas::resolved;
use areas::{Area, Areas};
pub(crate) use doomed::Doomed;
use look::{Look, made_key, moved_key};
use repository::Repository;

/// The rules read only settings and the like, which are small.
const LARGEST_TEXT: u64 = 1 << 20;
/// For all the looking that one call needs.
const TIME_LIMIT: Duration = Duration::from_secs(2);

/// The disk as one call finds it.
#[derive(Debug)]
pub(crate) struct Disk<'a> {
    home: &'a Home,
    user_home: &'a str,
    folder: &'a str,
    given: &'a [String],
    pub may_make_key: bool,
    areas: OnceCell<Arc<Areas>>,
    time_left: Cell<Duration>,
}

impl<'a> Disk<'a> {
    pub fn new(home: &'a Home, user_home: &'a str, folder: &'a str, given: &'a [String]) -> Self {
        Self {
            home,
            user_home,
            folder,
            given,
            may_make_key: false,
            areas: OnceCell::new(),
            time_left: Cell::new(TIME_LIMIT),
        }
    }

    fn areas(&self) -> &Arc<Areas> {
        self.areas
            .get_or_init(|| Arc::new(Areas::find(self.user_home, self.folder, self.given)))
    }

    fn area(&self, path: &str) -> Area {
        self.areas().of(&resolved(Path::new(path)))
    }

    /// All that these losses would destroy. None if that takes longer than `time`.
    pub fn doomed(&self, losses: &[Loss], session: Option<&dyn Memory>, time: Duration) -> Option<Doomed> {
        let areas = Arc::clone(self.areas());
        let losses = losses.to_vec();
        // It stops by itself a little sooner, so that what it has found by then still counts.
        let deadline = Instant::now() + time.mul_f32(0.9);
        in_time::run(time, session, move |session| {
            Look::new(&areas, session, deadline).at(&losses)
        })
    }

    /// Runs `work` with what is left of the call's time.
    fn timed<T>(&self, work: impl FnOnce(Duration) -> Option<T>) -> Option<T> {
        let started = Instant::now();
        let found = Some(self.time_left.get()).filter(|left| !left.is_zero()).and_then(work);
        self.time_left
            .set(self.time_left.get().saturating_sub(started.elapsed()));
        found
    }

    /// Reads the repository that `path` lies in.
    fn in_repository<T: Send + 'static>(
        &self,
        path: &str,
        work: impl FnOnce(&Repository, &Areas, &Path) -> Option<T> + Send + 'static,
    ) -> Option<T> {
        let areas = Arc::clone(self.areas());
        let path = resolved(Path::new(path));
        let read = move |_: &dyn Memory| work(&Repository::open(repository::root_of(&path)?)?, &areas, &path);
        self.timed(|time| in_time::run(time, None, read)).flatten()
    }

    /// Most calls that write something destroy nothing, and one look at the path shows it.
    fn is_surely_harmless(&self, loss: &Loss) -> bool {
        match loss {
            Loss::Replace(path)
            | Loss::Git {
                loss: GitLoss::BranchOrPath { path, .. },
                ..
            } => self.is_absent(path),
            Loss::Copy(copying) => self.is_absent(&copying.to) && !copying.to.contains(['*', '?', '[']),
            Loss::Remove { .. } | Loss::Git { .. } => false,
        }
    }
}

impl Facts for Disk<'_> {
    fn project(&self) -> Option<String> {
        self.areas().projects.first().map(|project| slashed(project))
    }

    fn is_absent(&self, path: &str) -> bool {
        fs::symlink_metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound)
    }

    fn is_folder(&self, path: &str) -> bool {
        Path::new(path).is_dir()
    }

    fn is_temporary(&self, path: &str) -> bool {
        self.area(path) == Area::Temporary
    }

    fn is_built(&self, path: &str) -> bool {
        let path = resolved(Path::new(path));
        let project = self.areas().project_of(&path);
        project.is_some_and(|project| {
            path.ancestors()
                .take_while(|part| *part != project)
                .any(disposable::is_built)
        })
    }

    fn temporary_folder(&self) -> Option<String> {
        std::env::var(if cfg!(windows) { "TEMP" } else { "TMPDIR" })
            .ok()
            .filter(|folder| self.is_temporary(folder) && Path::new(folder).is_absolute())
    }

    fn text(&self, path: &str) -> Option<String> {
        // Opening a pipe or a device could wait for ever.
        fs::metadata(path)
            .ok()
            .filter(|found| found.is_file() && found.len() <= LARGEST_TEXT)?;
        let mut text = String::new();
        File::open(path)
            .ok()?
            .take(LARGEST_TEXT)
            .read_to_string(&mut text)
            .ok()?;
        Some(text)
    }

    fn is_committed(&self, path: &str) -> bool {
        self.in_repository(path, |repository, _, path| Some(repository.is_committed(path))) == Some(true)
    }

    fn stake(&self, losses: &[Loss], session: Option<&dyn Memory>) -> Stake {
        if losses.iter().all(|loss| self.is_surely_harmless(loss)) {
            return Stake {
                level: Level::Nothing,
                ..Stake::default()
            };
        }
        self.timed(|time| self.doomed(losses, session, time))
            .map(|doomed| doomed.stake())
            .unwrap_or_default()
    }

    fn notes_on_making(&self, path: &str) -> Vec<String> {
        if !self.is_absent(path) || self.is_temporary(path) {
            return Vec::new();
        }
        let path = resolved(Path::new(path));
        let first_new = path.ancestors().take_while(|folder| !folder.exists()).last();
        first_new.map(made_key).into_iter().collect()
    }

    fn notes_on_moving(&self, from: &str, to: &str) -> Vec<String> {
        let to = resolved(Path::new(to));
        let areas = self.areas();
        if areas.of(&to) != Area::Temporary || self.is_temporary(from) {
            return Vec::new();
        }
        let name = Path::new(from)
            .file_name()
            .filter(|_| to.is_dir() && !from.contains(['*', '?']));
        let arrived = name.map_or(to.clone(), |name| to.join(name));
        let holders = arrived
            .ancestors()
            .skip(1)
            .take_while(|folder| !areas.is_temporary_root(folder));
        holders
            .map(|folder| moved_key(folder, false))
            .chain([moved_key(&arrived, true)])
            .collect()
    }

    fn remote(&self, folder: &str, push: Push) -> Option<Remote> {
        self.in_repository(folder, move |repository, areas, _| remote::of(&push, repository, areas))
    }

    fn is_scratch_repository(&self, folder: &str) -> bool {
        let has_none = || repository::root_of(&resolved(Path::new(folder))).is_none();
        let is_scratch = |repository: &Repository, areas: &Areas, _: &Path| Some(repository.is_temporary(areas));
        self.is_temporary(folder) && (has_none() || self.in_repository(folder, is_scratch) == Some(true))
    }

    fn keyed_digest(&self, text: &str) -> Option<String> {
        if self.may_make_key {
            digest::ensure_key(self.home).ok()?;
        }
        digest::keyed(self.home, text)
    }
}

/// Whether Git tracks the file, and it differs from the last commit.
pub(crate) fn has_uncommitted_changes(path: &Path) -> bool {
    let repository = repository::root_of(path).and_then(Repository::open);
    repository.is_some_and(|repository| repository.statuses(&[path.into()]) == [repository::Status::Changed])
}

/// A path as the engine writes it.
fn slashed(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) {
        text.replace('\\', "/")
    } else {
        text.into_owned()
    }
}
