//! The administrator's policy and the projects': showing them, and trusting a project's.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use af_engine::Policy;
use af_engine::policy::{Lock, PROJECT_FILE};
use af_guard::layers::{AdministratorFile, ProjectFile};
use af_store::ProjectRecord;

use crate::Control;
use crate::api::{
    AdministratorPolicy, Concern, ConcernKind, Diff, Failure, FailureKind, ProjectPolicy, ProjectState, TeamPolicies,
};
use crate::background::Change;
use crate::failure::Result;
use crate::text::revision;

/// What the administrator has locked at this moment.
pub fn lock() -> Lock {
    AdministratorFile::read()
        .map(|file| file.layer().lock())
        .unwrap_or_default()
}

/// The user's policy as traffic meets it.
pub(crate) fn with_administrators(policy: Policy) -> Arc<Policy> {
    Arc::new(match AdministratorFile::read() {
        Some(file) => policy.beside(&file.layer()),
        None => policy,
    })
}

/// The refusal of a locked switch. `what` is a verb.
pub(crate) fn locked(what: &str) -> Failure {
    let file = AdministratorFile::path().display();
    Failure::new(
        FailureKind::Forbidden,
        format!("Your administrator's policy, {file}, does not let you {what}"),
    )
}

impl Control {
    pub fn team_policies(&self) -> Result<TeamPolicies> {
        let administrator = AdministratorFile::read().map(|file| AdministratorPolicy {
            lock: file.layer().lock(),
            error: file.parse().err(),
            yaml: file.0.unwrap_or_default(),
        });
        let records = ProjectRecord::all(&self.home);
        let files = records
            .iter()
            .filter_map(|record| ProjectFile::read(&self.home, &record.folder));
        Ok(TeamPolicies {
            administrator_file: AdministratorFile::path().display().to_string(),
            administrator,
            projects: files.map(|file| self.describe_project(&file)).collect(),
        })
    }

    /// The policy of the project that `folder` is in.
    pub fn project_policy(&self, folder: &Path) -> Result<ProjectPolicy> {
        Ok(self.describe_project(&self.project_file(folder)?))
    }

    pub fn trust_project(&self, folder: PathBuf, revision: String) -> Result<()> {
        self.check_policy_writable()?;
        let file = self.project_file(&folder)?;
        let project = self.describe_project(&file);
        if let Some(error) = project.error {
            return Err(Failure::invalid(error));
        }
        if project.revision != revision {
            let message = "The project's policy has changed since it was shown. Review it again";
            return Err(Failure::new(FailureKind::Conflict, message));
        }
        self.set_trusted(&file, file.text.clone().ok())
    }

    pub fn distrust_project(&self, folder: PathBuf) -> Result<()> {
        self.check_policy_writable()?;
        self.set_trusted(&self.project_file(&folder)?, None)
    }

    /// What needs attention about these policies, the gravest first.
    pub(crate) fn team_concerns(&self) -> Vec<Concern> {
        let Ok(team) = self.team_policies() else {
            return Vec::new();
        };
        let mut concerns = Vec::new();
        let mut raise = |kind, message| concerns.push(Concern { kind, message });
        if let Some(administrator) = team.administrator {
            if let Some(error) = administrator.error {
                raise(
                    ConcernKind::Administrator,
                    format!("Every call is blocked, as {error}."),
                );
            }
            if AdministratorFile::is_open_to_users() {
                let file = team.administrator_file;
                let message =
                    format!("Users can change {file}, so it binds nobody. Let only root write it and its folder.");
                raise(ConcernKind::Administrator, message);
            }
        }
        for ProjectPolicy {
            folder, state, error, ..
        } in team.projects
        {
            let message = match state {
                ProjectState::Tightens | ProjectState::Trusted => continue,
                ProjectState::Broken => format!("{}.", error.unwrap_or_default()),
                ProjectState::Untrusted => {
                    format!("The policy of {folder} would loosen yours, and waits for your trust.")
                }
                ProjectState::Changed => format!("The policy of {folder} has changed, and waits for your trust again."),
            };
            raise(ConcernKind::Project, message);
        }
        concerns
    }

    fn project_file(&self, folder: &Path) -> Result<ProjectFile> {
        let folder = std::path::absolute(folder).map_err(Failure::failed)?;
        let missing = || {
            Failure::not_found(format!(
                "There is no {PROJECT_FILE} in {} or above it",
                folder.display()
            ))
        };
        let file = ProjectFile::nearest(&self.home, &folder, Path::new(&self.machine().home));
        file.filter(|_| folder.exists()).ok_or_else(missing)
    }

    fn describe_project(&self, file: &ProjectFile) -> ProjectPolicy {
        let parsed = file.parse();
        let text = file.text.as_deref().unwrap_or_default();
        let earlier = file.record.trusted.as_deref().filter(|_| !parsed.is_trusted);
        let loosens = match parsed.fault {
            Some(_) => Vec::new(),
            None => self.saved_policy().unwrap_or_default().loosened_by(&parsed.policy),
        };
        ProjectPolicy {
            folder: file.record.folder.display().to_string(),
            state: match earlier {
                _ if parsed.fault.is_some() => ProjectState::Broken,
                _ if parsed.is_trusted => ProjectState::Trusted,
                _ if loosens.is_empty() => ProjectState::Tightens,
                Some(_) => ProjectState::Changed,
                None => ProjectState::Untrusted,
            },
            revision: revision(text),
            diff: Diff::between(earlier.unwrap_or_default(), text),
            error: parsed.fault,
            loosens,
        }
    }

    fn set_trusted(&self, file: &ProjectFile, text: Option<String>) -> Result<()> {
        let trusts = text.is_some();
        ProjectRecord::update(&self.home, &file.record.folder, |record| {
            record.last_good = text.clone().or(record.last_good.take());
            record.trusted = text;
        })?;
        let verb = if trusts { "Trusted" } else { "Stopped trusting" };
        self.record("trust", format!("{verb} {}", file.path().display()), trusts);
        self.background.home_watcher.notify(Change::Home);
        Ok(())
    }
}
