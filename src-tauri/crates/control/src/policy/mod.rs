//! The policy file: reading it, saving it, and its history.

mod blocking;
mod edits;
mod impact;
mod known_tools;
mod least_privilege;
mod outline;
mod replay;
mod templates;
mod warnings;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::PathBuf;

use af_engine::policy::{DEFAULT_YAML, MAX_POLICY_BYTES, Policy, PolicyError};
use af_store::{Db, Home, PolicyVersion};

use crate::Control;
use crate::api::{Diff, Failure, FailureKind, Merged, PolicyCheck, PolicyFile, Remark};
use crate::background::Change;
use crate::editing::{differences, merge};
use crate::failure::Result;
use crate::text::revision;

const DEFAULT_REASON: &str = "The default policy";
/// These reasons say where a version came from, but not what it changed.
const EDITED: &str = "Edited in the app";
const EDITED_OUTSIDE: &str = "Edited outside the app";
pub(crate) const SAVED_BY_API: &str = "Saved through the API";

impl Control {
    pub fn policy(&self) -> Result<PolicyFile> {
        let mut file = self.policy_file();
        file.error = file.error.or_else(|| Policy::parse(&file.yaml).err().map(Remark::from));
        Ok(file)
    }

    pub fn check_policy(&self, yaml: String) -> Result<PolicyCheck> {
        let diff = Diff::between(&self.policy_file().yaml, &yaml);
        Ok(match Policy::parse(&yaml) {
            Ok(policy) => PolicyCheck {
                error: None,
                warnings: warnings::find(&yaml, &policy, &self.known_tools()),
                diff,
            },
            Err(error) => PolicyCheck {
                error: Some(error.into()),
                warnings: Vec::new(),
                diff,
            },
        })
    }

    pub fn diff(&self, before: String, after: String) -> Result<Diff> {
        Ok(Diff::between(&before, &after))
    }

    pub fn save_policy(&self, yaml: String, base: String, reason: String) -> Result<PolicyFile> {
        self.replace_policy(&yaml, Some(&base), &reason)
    }

    pub fn merge_policy(&self, original: String, yaml: String) -> Result<Merged> {
        let file = self.policy_file();
        let base = file.revision.clone();
        let (yaml, conflict) = merge(&original, &yaml, &file.text()?);
        Ok(Merged { yaml, base, conflict })
    }

    pub fn history(&self) -> Result<Vec<PolicyVersion>> {
        self.remember_outside_edit();
        let db = self.history_db()?;
        // With a first policy that is broken, there is still something to go back to.
        if db.policy_versions()?.is_empty() {
            self.remember(DEFAULT_YAML, DEFAULT_REASON);
        }
        let mut versions = db.policy_versions()?;
        versions.truncate(self.effective_settings().policy_history as usize);
        Ok(versions)
    }

    pub fn history_titles(&self) -> Result<BTreeMap<String, String>> {
        let versions = self.history_db()?.policy_versions()?;
        let pairs = versions.iter().zip(versions.iter().skip(1));
        let untitled = pairs.filter(|(version, _)| [EDITED, EDITED_OUTSIDE, SAVED_BY_API].contains(&&*version.reason));
        Ok(untitled
            .map(|(version, earlier)| (version.id.to_string(), title(&earlier.yaml, &version.yaml)))
            .collect())
    }

    pub fn rollback(&self, id: i64, base: Option<String>) -> Result<PolicyFile> {
        self.check_policy_writable()?;
        let version = self.version(id)?;
        self.replace_policy(&version.yaml, base.as_deref(), &format!("Rolled back to version {id}"))
    }

    pub(crate) fn version(&self, id: i64) -> Result<PolicyVersion> {
        self.history_db()?
            .policy_version(id)?
            .ok_or_else(|| Failure::not_found(format!("The history has no version {id}")))
    }

    pub(crate) fn check_policy_writable(&self) -> Result<()> {
        let refusal = || {
            let message = "The policy and its scorers are read-only here. Start with --policy-write to change them";
            Failure::new(FailureKind::Forbidden, message)
        };
        if self.options.policy_locked {
            Err(refusal())
        } else {
            Ok(())
        }
    }

    /// The only place that writes the policy. What it replaces goes into the history first, even if broken.
    pub(crate) fn replace_policy(&self, yaml: &str, base: Option<&str>, reason: &str) -> Result<PolicyFile> {
        self.check_policy_writable()?;
        Policy::parse(yaml)?;
        self.home.ensure()?;
        let _lock = af_store::lock(&self.home.policy_file())?;
        let before = self.policy_file();
        let conflict = || {
            Failure::new(
                FailureKind::Conflict,
                "The policy was changed elsewhere after you opened it",
            )
        };
        if base.is_some_and(|base| base != before.revision) {
            return Err(conflict());
        }
        if before.error.is_none() {
            self.remember_found(&before);
        } else if self.policy_path().exists() {
            // The history holds only text.
            af_store::keep_damaged(&self.policy_path())?;
        }
        // An editor takes no lock, and keeping the old version can have waited for the database.
        if self.policy_file().revision != before.revision {
            return Err(conflict());
        }
        let reason = if reason.trim().is_empty() { EDITED } else { reason };
        af_store::write_atomic(&self.policy_path(), yaml.as_bytes())?;
        self.remember(yaml, reason);
        self.record("policy", format!("Policy saved: {reason}"), false);
        self.background.home_watcher.notify(Change::Home);
        Ok(PolicyFile {
            yaml: yaml.into(),
            revision: revision(yaml),
            error: None,
        })
    }

    /// Keeps a valid version that an editor wrote. Under the lock, a save of ours is already on record.
    pub(crate) fn remember_outside_edit(&self) {
        let _lock = af_store::lock(&self.home.policy_file());
        let file = self.policy_file();
        if file.error.is_none() && Policy::parse(&file.yaml).is_ok() {
            self.remember_found(&file);
        }
    }

    fn remember_found(&self, file: &PolicyFile) {
        if !file.yaml.is_empty() {
            self.remember(
                &file.yaml,
                if file.yaml == DEFAULT_YAML {
                    DEFAULT_REASON
                } else {
                    EDITED_OUTSIDE
                },
            );
        }
    }

    /// A log that cannot be written must not stop the user from fixing the policy.
    fn remember(&self, yaml: &str, reason: &str) {
        let keep = self.effective_settings().policy_history;
        if let Err(error) = self
            .history_db()
            .and_then(|db| Ok(db.add_policy_version(yaml, reason, keep)?))
        {
            tracing::warn!("this version of the policy is not in the history: {error}");
        }
    }

    /// A file given by `--policy` has a history of its own, so that a rollback never brings another file's text.
    fn history_db(&self) -> Result<Db> {
        let path = self.policy_path();
        if path == self.home.policy_file() {
            return self.db();
        }
        let folder = self
            .home
            .dir()
            .join("history")
            .join(revision(path.as_os_str().as_encoded_bytes()));
        Ok(Db::open(&Home::locate(Some(folder))?)?)
    }

    pub(crate) fn policy_path(&self) -> PathBuf {
        let given = self
            .options
            .guard
            .policy_file
            .as_ref()
            .and_then(|file| std::path::absolute(file).ok());
        given.unwrap_or_else(|| self.home.policy_file())
    }

    /// The text on disk, not parsed. Its error is only about reading it.
    pub(crate) fn policy_file(&self) -> PolicyFile {
        let read = |file: File| {
            let mut bytes = Vec::new();
            file.take(MAX_POLICY_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
                .map(|_| bytes)
        };
        let (bytes, problem) = match File::open(self.policy_path()).and_then(read) {
            Err(error) if error.kind() == ErrorKind::NotFound && self.options.guard.policy_file.is_none() => {
                (DEFAULT_YAML.into(), None)
            }
            Err(error) => (Vec::new(), Some(format!("the file cannot be read: {error}"))),
            Ok(bytes) if bytes.len() > MAX_POLICY_BYTES => {
                (Vec::new(), Some("the file is larger than the limit of 4 MiB".into()))
            }
            Ok(bytes) if str::from_utf8(&bytes).is_err() => (bytes, Some("the file is not saved as UTF-8".into())),
            Ok(bytes) => (bytes, None),
        };
        PolicyFile {
            yaml: String::from_utf8_lossy(&bytes).into_owned(),
            revision: revision(&bytes),
            error: problem.map(|message| Remark {
                message,
                line: 1,
                column: 1,
            }),
        }
    }

    pub(crate) fn saved_policy(&self) -> Result<Policy> {
        Ok(Policy::parse(&self.policy_file().text()?)?)
    }

    fn draft_or_saved(&self, yaml: Option<String>) -> Result<Policy> {
        yaml.map_or_else(|| self.saved_policy(), |yaml| Ok(Policy::parse(&yaml)?))
    }
}

fn title(before: &str, after: &str) -> String {
    if Policy::parse(after).is_err() {
        return "A version with an error".into();
    }
    match differences(before, after).as_slice() {
        [] => "Change comments or layout".into(),
        [only] => only.to_string(),
        [first, more @ ..] => format!("{first}, and {} more", more.len()),
    }
}

impl PolicyFile {
    fn text(self) -> Result<String> {
        self.error.map_or(Ok(self.yaml), |error| {
            Err(Failure::invalid(format!("The policy has an error: {}", error.message)))
        })
    }
}

impl From<PolicyError> for Remark {
    fn from(PolicyError { message, line, column }: PolicyError) -> Self {
        Self { message, line, column }
    }
}
