//! Decides what a contained program can read and write, for every system.

mod agent;
mod area;
mod protected;

use std::path::{Path, PathBuf};

pub(crate) use area::{Area, resolve};
use area::{is_in, lies_in, within};
use protected::Protected;

use crate::command_line::launch_words;
use crate::launcher::Launcher;
use crate::request::Request;

#[derive(Debug, Default)]
pub(crate) struct FilePlan {
    pub readable: Vec<Area>,
    /// The project, the folders in the arguments, an agent's own state and the policy's folders.
    pub writable: Vec<Area>,
    /// An agent's package caches, which need not exist yet.
    pub caches: Vec<Area>,
    pub temp: Vec<Area>,
    /// The places in an agent's project that it may not change.
    pub guarded: Vec<PathBuf>,
    pub notes: Vec<String>,
    /// What the administrator's ceiling takes from a server's arguments.
    pub cuts: Vec<String>,
}

impl FilePlan {
    pub(crate) fn new(request: &Request, launcher: Option<&Launcher>) -> Self {
        let mut protected = Protected::new(request);
        let mut plan = Self {
            readable: vec![Area::new("/".into(), protected.hidden())],
            ..Self::default()
        };
        match &request.agent {
            Some(agent) => plan.admit_agent(request, agent, &mut protected),
            None => {
                for folder in default_folders(request, &protected.home, launcher) {
                    plan.admit_folder(folder, &protected);
                }
            }
        }
        plan.admit_temp(request, &protected);
        if request.agent.is_none() {
            plan.admit_named_folders(request, &protected);
        }
        plan.admit_reading(request, &protected);
        for path in plan.granted(request, &request.policy.write, &request.flags.write, &protected) {
            let Some(root) = plan.admit(&path, protected.never_writable(), protected.unwritable()) else {
                continue;
            };
            // What can be written can be read.
            if within(&root, protected.hidden()) && !request.may_open(&root) {
                let note = format!("{} is not granted: your administrator keeps it hidden.", path.display());
                plan.notes.push(note);
            } else {
                plan.allow_writing(Area::new(root, protected.unwritable()));
            }
        }
        plan
    }

    /// Every tree that can be written to.
    pub(crate) fn changeable(&self) -> impl Iterator<Item = &Area> + Clone {
        self.writable.iter().chain(&self.caches).chain(&self.temp)
    }

    /// This and the following take a real path.
    pub(crate) fn can_read(&self, path: &Path) -> bool {
        let covers = |area: &Area| area.covers(path) && !area.is_copy_of_hole(path);
        self.readable.iter().chain(self.changeable()).any(covers)
    }

    pub(crate) fn can_write(&self, path: &Path) -> bool {
        self.changeable().any(|area| area.covers(path))
    }

    pub(crate) fn is_guarded(&self, path: &Path) -> bool {
        self.guarded.iter().any(|place| lies_in(path, place))
    }

    /// Whether a place that cannot be written lies beneath `path`, or would.
    pub(crate) fn holds_protected(&self, path: &Path) -> bool {
        let mut holes = self.changeable().flat_map(|area| &area.except);
        holes.any(|hole| lies_in(hole, path) && !self.can_write(hole))
    }

    /// Whether something else may take the name. That would move any protected or granted place beneath it.
    pub(crate) fn can_replace(&self, path: &Path) -> bool {
        self.can_write(path) && !self.holds_protected(path) && !self.holds_grant(path)
    }

    /// The folders on the way to a cache may be made too.
    pub(crate) fn can_make_folder(&self, path: &Path) -> bool {
        self.can_write(path)
            || self
                .caches
                .iter()
                .any(|cache| cache.root.starts_with(path) && cache.root != path)
    }

    fn holds_grant(&self, path: &Path) -> bool {
        self.changeable().any(|area| is_in(&area.root, path))
    }

    fn allow_writing(&mut self, area: Area) {
        if !self.writable.contains(&area) {
            self.writable.push(area);
        }
    }

    /// For a folder that nobody granted by name. Returns whether it is writable now.
    fn admit_folder(&mut self, root: PathBuf, protected: &Protected) -> bool {
        let is_work = within(&root, &protected.host_work) && !within(&root, &protected.own);
        let is_admitted = is_work || !within(&root, protected.unwritable());
        if is_admitted {
            if is_work {
                self.readable.push(Area::new(root.clone(), protected.hidden()));
            }
            self.allow_writing(Area::new(root, protected.unwritable()));
        }
        is_admitted
    }

    fn admit_named_folders(&mut self, request: &Request, protected: &Protected) {
        for folder in named_folders(request) {
            let parts = request.writable_parts(&folder);
            let cut = format!("writing to {}", folder.display());
            if !parts.contains(&folder) && !self.can_write(&folder) && !self.cuts.contains(&cut) {
                self.cuts.push(cut);
            }
            for part in parts {
                self.admit_folder(part, protected);
            }
        }
    }

    fn admit_reading(&mut self, request: &Request, protected: &Protected) {
        for path in &protected.host_code {
            if let Some(root) = self.admit(path, &protected.own, protected.hidden()) {
                self.readable
                    .push(Area::new(root, protected.secrets.iter().chain(&protected.own)));
            }
        }
        for path in self.granted(request, &request.policy.read, &request.flags.read, protected) {
            let Some(root) = self.admit(&path, &protected.own, protected.hidden()) else {
                continue;
            };
            if within(&root, protected.hidden()) {
                self.open_for_reading(root, protected);
            }
        }
    }

    /// Opens all of a hidden place.
    fn open_for_reading(&mut self, place: PathBuf, protected: &Protected) {
        for root in protected.link_targets(&place).into_iter().chain([place]) {
            self.readable.push(Area::new(root, &protected.own));
        }
    }

    fn admit_temp(&mut self, request: &Request, protected: &Protected) {
        for folder in [request.temp_dir(), "/tmp".into(), "/var/tmp".into(), "/dev/shm".into()] {
            let Ok(root) = folder.canonicalize() else { continue };
            let known = self.temp.iter().any(|area| area.root == root);
            if !known && root != protected.home && root.parent().is_some() && !within(&root, protected.unwritable()) {
                self.temp
                    .push(Area::new(root, protected.unwritable().chain([&protected.home])));
            }
        }
    }

    fn granted(
        &mut self,
        request: &Request,
        policy: &[String],
        flags: &[String],
        protected: &Protected,
    ) -> Vec<PathBuf> {
        let under_real_home = |path: PathBuf| match path.strip_prefix(&request.user_home) {
            Ok(rest) => protected.home.join(rest),
            Err(_) => path,
        };
        let paths = policy
            .iter()
            .chain(flags)
            .filter(|text| !text.trim().is_empty())
            .map(|text| under_real_home(request.path(text)));
        let (present, absent): (Vec<_>, Vec<_>) = paths.partition(|path| path.exists());
        self.notes.extend(
            absent
                .iter()
                .map(|path| format!("{} is not granted: it does not exist.", path.display())),
        );
        present
    }

    /// A grant opens a protected place only by naming it: a link, which a server may have planted, does not.
    fn admit<'a>(
        &mut self,
        path: &Path,
        never: impl IntoIterator<Item = &'a PathBuf>,
        protected: impl Iterator<Item = &'a PathBuf> + Clone,
    ) -> Option<PathBuf> {
        let root = path.canonicalize().ok()?;
        if within(&root, never) || (within(&root, protected.clone()) && !within(path, protected)) {
            self.notes.push(format!(
                "{} is not granted: it leads to protected files.",
                path.display()
            ));
            return None;
        }
        Some(root)
    }
}

/// A server's working directory and its launcher's cache.
fn default_folders(request: &Request, home: &Path, launcher: Option<&Launcher>) -> Vec<PathBuf> {
    let project = request.cwd.canonicalize().ok().filter(|cwd| !home.starts_with(cwd));
    let caches = launcher.into_iter().flat_map(|launcher| launcher.writable());
    project.into_iter().chain(caches.filter_map(real_folder)).collect()
}

/// The folders that a server's arguments name.
fn named_folders(request: &Request) -> Vec<PathBuf> {
    let words = launch_words(&request.command);
    let values = words.iter().skip(1).map(|word| match word.split_once('=') {
        Some((flag, value)) if flag.starts_with('-') => value,
        _ => word,
    });
    let paths = values
        .filter(|value| !value.is_empty())
        .map(|value| request.path(value));
    paths.filter_map(real_folder).collect()
}

fn real_folder(path: PathBuf) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|path| path.is_dir())
}
