//! The policies that are judged beside the user's: the administrator's, and those of the projects that a call is in.

mod administrator;
mod project;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use af_engine::paths::Machine;
use af_engine::{Policy, Transport};
use af_store::Home;
use parking_lot::Mutex;

pub use self::administrator::AdministratorFile;
pub use self::project::{ProjectFile, ProjectPolicy};
use crate::disk::resolved;
use crate::snapshot::FRESH_FOR;
use crate::{Guard, Origin};

/// `policy` with the layers of the projects that `origin` works in. It reads their files each time.
pub fn in_projects(policy: &Arc<Policy>, home: &Home, machine: &Machine, origin: &Origin) -> Arc<Policy> {
    let files = find(home, machine, origin);
    join(policy, files.iter().map(|(file, is_own)| (file.parse(), *is_own)))
}

/// The outermost first, each with whether the call starts in its folder.
fn find(home: &Home, machine: &Machine, origin: &Origin) -> Vec<(ProjectFile, bool)> {
    let workplace = &origin.workplace;
    // A listener serves every project, whichever folder it was started in.
    if workplace.folder.is_none() && matches!(origin.transport, Transport::Http | Transport::Gateway) {
        return Vec::new();
    }
    let here = resolved(Path::new(workplace.folder.as_deref().unwrap_or(&machine.cwd)));
    // A server that was given another folder still works for the project that its host started it in.
    let started_in = Some(&machine.cwd).filter(|_| origin.transport == Transport::Stdio);
    let others = workplace.given.iter().chain(started_in);
    let starts: Vec<_> = others
        .map(|folder| resolved(Path::new(folder)))
        .chain([here.clone()])
        .collect();
    let user_home = resolved(Path::new(&machine.home));
    let mut folders: Vec<PathBuf> = starts
        .iter()
        .flat_map(|start| project::folders_above(start, &user_home))
        .map(Path::to_owned)
        .collect();
    folders.sort();
    folders.dedup();
    let read = |folder: &PathBuf| Some((ProjectFile::read(home, folder)?, here.starts_with(folder)));
    folders.iter().filter_map(read).collect()
}

fn join(policy: &Arc<Policy>, projects: impl Iterator<Item = (ProjectPolicy, bool)>) -> Arc<Policy> {
    let mut joined = Arc::clone(policy);
    for (project, is_own) in projects {
        if project.is_trusted && is_own {
            joined = Arc::new(joined.trusting(&project.policy));
        }
        joined = Arc::new(joined.beside(&project.policy));
    }
    joined
}

/// The last answer of [`Guard::policy_for`]. A process that has projects works in one place.
#[derive(Default)]
pub(crate) struct ProjectCache(Mutex<Option<Cached>>);

struct Cached {
    folder: Option<String>,
    given: Vec<String>,
    base: Arc<Policy>,
    read_at: Instant,
    files: Vec<(ProjectFile, bool)>,
    joined: Arc<Policy>,
}

impl Guard {
    /// A snapshot's `policy`, with the layers of the projects that `origin` works in.
    pub fn policy_for(&self, policy: &Arc<Policy>, origin: &Origin) -> Arc<Policy> {
        let workplace = &origin.workplace;
        let mut cache = self.projects.0.lock();
        let is_for_this = |cached: &Cached| {
            Arc::ptr_eq(&cached.base, policy) && cached.folder == workplace.folder && cached.given == workplace.given
        };
        let mut earlier = cache.as_mut().filter(|cached| is_for_this(cached));
        if let Some(cached) = earlier.as_ref().filter(|cached| cached.read_at.elapsed() < FRESH_FOR) {
            return Arc::clone(&cached.joined);
        }
        let files = find(&self.home, &self.machine, origin);
        if let Some(cached) = earlier.take_if(|cached| cached.files == files) {
            cached.read_at = Instant::now();
            return Arc::clone(&cached.joined);
        }
        let projects = files.iter().map(|(file, is_own)| (self.take_in(file, policy), *is_own));
        let joined = join(policy, projects);
        *cache = Some(Cached {
            folder: workplace.folder.clone(),
            given: workplace.given.clone(),
            base: Arc::clone(policy),
            read_at: Instant::now(),
            joined: Arc::clone(&joined),
            files,
        });
        joined
    }

    /// Parses a project's file, remembers it, and says what the user should know about it.
    fn take_in(&self, file: &ProjectFile, users: &Policy) -> ProjectPolicy {
        let project = file.parse();
        match &project.fault {
            Some(fault) if file.is_logged(fault) => tracing::warn!("{fault}"),
            Some(fault) => self.journal.warn(fault.clone()),
            None if project.is_trusted || users.loosened_by(&project.policy).is_empty() => {}
            None => tracing::warn!(
                "what {} loosens does not apply until you run `agent-firewall trust` there",
                file.path().display()
            ),
        }
        if let Err(error) = file.remember(&self.home, &project) {
            tracing::warn!("cannot remember {}: {error}", file.path().display());
        }
        project
    }
}
