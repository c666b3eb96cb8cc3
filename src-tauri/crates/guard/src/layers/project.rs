//! A project's own policy. Whoever can commit to the project writes it, so it is read as a stranger's file.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use af_engine::Policy;
use af_engine::policy::PROJECT_FILE;
use af_store::{Home, ProjectRecord, StoreError};

use crate::disk::{in_time, resolved};
use crate::snapshot::read_policy;

const LARGEST: u64 = 64 << 10;
/// Patterns can be built to compile slowly, and a hook that outlasts its host's patience lets the call through.
const TIME_TO_PARSE: Duration = Duration::from_secs(2);

/// A project's file as it is on the disk, with what we remember of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProjectFile {
    /// Or why it cannot be read.
    pub text: Result<String, String>,
    pub record: ProjectRecord,
}

pub struct ProjectPolicy {
    /// While the file is broken, its last good version, or else one that says nothing.
    pub policy: Policy,
    /// A sentence that names the file and the line.
    pub fault: Option<String>,
    pub is_trusted: bool,
}

/// `start` and the folders above it that can be a project.
pub(super) fn folders_above<'a>(start: &'a Path, user_home: &'a Path) -> impl Iterator<Item = &'a Path> {
    start
        .ancestors()
        .take_while(move |folder| !user_home.starts_with(folder))
}

impl ProjectFile {
    /// The file in `folder`, whose links have been followed.
    pub fn read(home: &Home, folder: &Path) -> Option<Self> {
        let path = folder.join(PROJECT_FILE);
        let found = fs::symlink_metadata(&path).ok().filter(|_| !is_shared(folder))?;
        // A link could lead to a secret, which an error would then quote, or to a pipe that never ends.
        let text = if !found.is_file() {
            Err("it is not a plain file".into())
        } else if found.len() > LARGEST {
            Err(format!("it is larger than the limit of {} KiB", LARGEST >> 10))
        } else {
            read_policy(&path).map_err(|cause| cause.to_string())
        };
        Some(Self {
            text,
            record: ProjectRecord::load(home, folder),
        })
    }

    /// The file in `start`, or else the nearest above it.
    pub fn nearest(home: &Home, start: &Path, user_home: &Path) -> Option<Self> {
        folders_above(&resolved(start), &resolved(user_home)).find_map(|folder| Self::read(home, folder))
    }

    pub fn path(&self) -> PathBuf {
        self.record.folder.join(PROJECT_FILE)
    }

    pub fn parse(&self) -> ProjectPolicy {
        let unreadable = |cause: &String| format!("cannot be read: {cause}");
        match self
            .text
            .as_ref()
            .map_err(unreadable)
            .and_then(|text| self.parse_text(text))
        {
            Ok(policy) => ProjectPolicy {
                policy,
                fault: None,
                is_trusted: self.record.trusted.as_ref() == self.text.as_ref().ok(),
            },
            Err(problem) => {
                let last_good = self
                    .record
                    .last_good
                    .as_ref()
                    .and_then(|text| self.parse_text(text).ok());
                let outcome = match last_good {
                    Some(_) => "only what its last good version tightens applies",
                    None => "none of it applies",
                };
                ProjectPolicy {
                    policy: last_good.unwrap_or_else(Policy::of_silent_project),
                    fault: Some(format!(
                        "the project's policy {} {problem}; {outcome}",
                        self.path().display()
                    )),
                    is_trusted: false,
                }
            }
        }
    }

    fn parse_text(&self, text: &str) -> Result<Policy, String> {
        let text = text.to_owned();
        let folder = self.record.folder.to_string_lossy().into_owned();
        let parsed = in_time::run(TIME_TO_PARSE, None, move |_| Policy::parse_projects(&text, &folder));
        parsed
            .ok_or("takes too long to read")?
            .map_err(|cause| format!("is broken at {cause}"))
    }

    pub(super) fn is_logged(&self, fault: &str) -> bool {
        self.record.logged_fault.as_deref() == Some(fault)
    }

    /// Keeps the text if it is good, or else its fault. This is also how the app learns of the project.
    pub(super) fn remember(&self, home: &Home, parsed: &ProjectPolicy) -> Result<(), StoreError> {
        let change = |record: &mut ProjectRecord| {
            record.logged_fault.clone_from(&parsed.fault);
            if parsed.fault.is_none() {
                record.last_good = self.text.clone().ok();
            }
        };
        let mut changed = self.record.clone();
        change(&mut changed);
        if changed == self.record {
            return Ok(());
        }
        ProjectRecord::update(home, &self.record.folder, change)
    }
}

/// Any account can put a file in a folder such as `/tmp`.
fn is_shared(folder: &Path) -> bool {
    #[cfg(unix)]
    let is_sticky = |found: fs::Metadata| std::os::unix::fs::MetadataExt::mode(&found) & 0o1002 == 0o1002;
    #[cfg(not(unix))]
    let is_sticky = |_| false;
    folder.metadata().is_ok_and(is_sticky)
}
