//! Which part of the disk a path lies in: the project, the temporary files, or the user's other files.

use std::path::{Component, Path, PathBuf};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Area {
    Project,
    Temporary,
    Outside,
}

/// All with their links followed.
#[derive(Debug)]
pub(super) struct Areas {
    pub projects: Vec<PathBuf>,
    pub home: PathBuf,
    temporary: Vec<PathBuf>,
}

impl Areas {
    /// `folder` is where the call starts, and `given` the folders that its agent or server was given.
    pub fn find(home: &str, folder: &str, given: &[String]) -> Self {
        let home = resolved(Path::new(home));
        let usual = ["/tmp", "/var/tmp", "/dev/shm"].map(PathBuf::from);
        let temporary = usual
            .into_iter()
            .chain([std::env::temp_dir()])
            .map(|folder| resolved(&folder));
        // `TMPDIR=~` must not make the user's files worthless.
        let temporary: Vec<_> = temporary
            .filter(|folder| *folder != home && folder.parent().is_some())
            .collect();
        let can_be_project = |folder: &Path| !home.starts_with(folder) && !temporary.iter().any(|temp| temp == folder);
        let work_tree = |folder: &Path| {
            let mut candidates = folder.ancestors().take_while(|folder| can_be_project(folder));
            candidates
                .find(|folder| folder.join(".git").exists())
                .map(Path::to_path_buf)
        };
        let project_of = |folder: &str| {
            let folder = resolved(Path::new(folder));
            work_tree(&folder).or_else(|| can_be_project(&folder).then_some(folder))
        };
        // A shell that has wandered off has not changed what the agent was given.
        let mut projects: Vec<_> = given.iter().filter_map(|folder| project_of(folder)).collect();
        let here = resolved(Path::new(folder));
        let is_scratch = temporary.iter().any(|temp| here.starts_with(temp)) && !here.starts_with(&home);
        match given {
            [] => projects.extend(project_of(folder)),
            _ if is_scratch => {}
            _ => projects.extend(work_tree(&here)),
        }
        // The project that the call starts in is the call's own.
        projects.sort_by_key(|project| !here.starts_with(project));
        projects.dedup();
        Self {
            projects,
            home,
            temporary,
        }
    }

    /// A project or a home folder that lies among the temporary files is not temporary, nor is what holds it.
    pub fn of(&self, path: &Path) -> Area {
        if self.project_of(path).is_some() {
            return Area::Project;
        }
        let holds_work = self
            .projects
            .iter()
            .chain([&self.home])
            .any(|folder| folder.starts_with(path));
        let is_in =
            |temp: &PathBuf| path.starts_with(temp) && (temp.starts_with(&self.home) || !path.starts_with(&self.home));
        if !holds_work && self.temporary.iter().any(is_in) {
            Area::Temporary
        } else {
            Area::Outside
        }
    }

    pub fn is_temporary_root(&self, path: &Path) -> bool {
        self.temporary.iter().any(|folder| folder == path)
    }

    /// A path as a person would name it.
    pub fn shown(&self, path: &Path) -> String {
        let from = |folder: &Path| {
            path.strip_prefix(folder)
                .ok()
                .filter(|rest| !rest.as_os_str().is_empty())
        };
        match (
            self.projects.first().and_then(|project| from(project)),
            from(&self.home),
        ) {
            (Some(rest), _) => super::slashed(rest),
            (None, Some(rest)) => format!("~/{}", super::slashed(rest)),
            (None, None) => super::slashed(path),
        }
    }

    pub fn project_of(&self, path: &Path) -> Option<&Path> {
        self.projects
            .iter()
            .map(PathBuf::as_path)
            .find(|project| path.starts_with(project))
    }
}

/// The place that `path` leads to, even if its last parts do not exist.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    // Git's bash shows Windows' folder for temporary files as `/tmp`.
    let in_temp = cfg!(windows).then(|| Some(std::env::temp_dir().join(path.strip_prefix("/tmp").ok()?)));
    let path = in_temp.as_ref().and_then(Option::as_deref).unwrap_or(path);
    if let Ok(real) = dunce::canonicalize(path) {
        return real;
    }
    let mut real = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            _ => real.push(part),
        }
        // Windows and macOS also find a name in another case, and Windows in its short form.
        let has_other_spellings = cfg!(any(windows, target_os = "macos")) && real.has_root();
        if has_other_spellings || real.is_symlink() {
            real = dunce::canonicalize(&real).unwrap_or(real);
        }
    }
    real
}
