//! What a scan finds and what an operation does. Every text here has its secrets masked.

use std::path::PathBuf;

use af_engine::Mode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Every known host, installed or not.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HostScan {
    pub hosts: Vec<HostReport>,
    /// Trouble that belongs to no host's file, such as a project folder that is gone.
    pub errors: Vec<FileProblem>,
}

impl HostScan {
    pub fn files(&self) -> impl Iterator<Item = (&HostReport, &FileReport)> {
        self.hosts
            .iter()
            .flat_map(|host| host.files.iter().map(move |file| (host, file)))
    }

    pub fn servers(&self) -> impl Iterator<Item = (&HostReport, &FileReport, &ServerReport)> {
        self.files()
            .flat_map(|(host, file)| file.servers.iter().map(move |server| (host, file, server)))
    }

    /// Every file that may have backups, the deleted ones included.
    pub fn restorable_files(&self) -> impl Iterator<Item = &PathBuf> {
        let deleted = self.hosts.iter().flat_map(|host| &host.deleted_files);
        self.files().map(|(_, file)| &file.path).chain(deleted)
    }

    /// The scan's own errors and those of its files.
    pub fn problems(&self) -> impl Iterator<Item = &FileProblem> {
        self.errors
            .iter()
            .chain(self.files().filter_map(|(_, file)| file.error.as_ref()))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HostReport {
    /// As in `wrap --host` and in events.
    pub id: String,
    pub name: String,
    pub installed: bool,
    /// What makes the host pick up a changed file, as a sentence.
    pub restart: String,
    /// The files that exist.
    pub files: Vec<FileReport>,
    /// Files that are gone, and that a backup can bring back.
    pub deleted_files: Vec<PathBuf>,
    /// None for a host that has no hooks.
    pub hook: Option<HookReport>,
    /// For a host without hooks, whether our `shell` server is registered. None where it is not offered.
    pub shell_registered: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FileScope {
    User,
    Profile,
    /// Changed only when the user opts in, as it may be committed or synced.
    Project,
    /// Belongs to an extension, a plugin or an administrator: listed, never changed.
    Managed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FileReport {
    pub path: PathBuf,
    pub scope: FileScope,
    /// The names of other hosts that read this file too.
    pub shared_with: Vec<String>,
    /// What to know before changing it.
    pub warning: Option<String>,
    pub servers: Vec<ServerReport>,
    /// Why it could not be read.
    pub error: Option<FileProblem>,
}

/// What becomes of the calls of a server or a hook. A scan goes by the files alone; `control` corrects that by what
/// runs and what has failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Protection {
    Protected,
    /// Protected from its next start. Nothing shows that it runs without us now.
    Ready,
    /// It stays with its host, whose hook judges its calls.
    Hooked,
    /// A hook that does not run in some projects, or at some events.
    Partial,
    /// Its entry is protected, but the host still runs it without us.
    Bypassed,
    /// Its calls are logged, and none is blocked.
    Observing,
    /// The firewall is off or paused.
    Off,
    /// It cannot start or connect, or every call is blocked.
    Failing,
    /// A bridged server that has asked for a sign-in, which only its host can do.
    NeedsSignIn,
    Unprotected,
    /// The host does not start it.
    Disabled,
}

/// What the entry's file says, and so what protect can do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ServerStatus {
    Protected,
    /// Protect would cover it.
    Unprotected,
    /// Unprotected, and protect leaves it alone.
    Unreachable,
    /// Points at us but cannot work, or overturns a decision of the host's. Protect mends it.
    Broken,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ServerTransport {
    Stdio,
    Http,
    Sse,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ServerReport {
    /// Unique across all files and the same in every scan. Selects the server.
    pub id: String,
    /// The key in the host's file.
    pub name: String,
    /// The `server` of its events and its key in the policy. The name, unless that is ambiguous.
    pub label: String,
    /// The project, for an entry that a user file holds for one project only.
    pub project: Option<String>,
    /// The plugin that brings it.
    pub plugin: Option<String>,
    pub transport: ServerTransport,
    pub status: ServerStatus,
    pub state: Protection,
    /// Why it is not protected, or a limit of its protection. Empty when there is nothing to say.
    pub reason: String,
    /// Switched off in the host.
    pub disabled: bool,
    /// The server's own program and arguments, without our wrapper.
    pub command: Option<String>,
    pub args: Vec<String>,
    /// The server's own address, without our proxy.
    pub url: Option<String>,
    /// Its id in the routes file, when it goes through our proxy.
    pub route: Option<String>,
    /// Whether any firewall stands in front of it, whatever its status: ours, or mcp-firewall (Go).
    #[serde(skip)]
    pub behind_firewall: bool,
    #[serde(skip)]
    pub facts: ServerFacts,
}

/// What it takes to hold an entry against what runs. It is never shown, as nothing here is masked.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ServerFacts {
    pub argv: Vec<String>,
    pub lacks_program: bool,
    /// The mode that the entry's own flags set.
    pub fixed_mode: Option<Mode>,
    /// The flags that it gives to our program, such as `--policy FILE`.
    pub flags: Vec<String>,
    /// Unknown for an entry that the first release or the user wrote.
    pub protected_at: Option<Timestamp>,
    pub project: Option<PathBuf>,
    /// It runs where the host's hook is not installed.
    pub is_elsewhere: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum HookStatus {
    Active,
    /// Installed, but the host will not run it until the user does what `todo` says.
    NeedsUser,
    /// Calls are judged, but the hooks for results and prompts are not there yet. The app adds them by itself.
    Outdated,
    Missing,
    /// Altered, incomplete, or pointing at a binary that is gone. Protect repairs it.
    Broken,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HookReport {
    pub path: PathBuf,
    pub status: HookStatus,
    pub state: Protection,
    /// A limit that holds although the hook runs.
    pub note: Option<String>,
    /// What this host's hooks can do, a sentence each.
    pub covers: Vec<String>,
    /// What they cannot do.
    pub gaps: Vec<String>,
    /// The projects in which it does not run.
    pub not_in: Vec<PathBuf>,
    /// What the user must still do.
    pub todo: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS, thiserror::Error)]
#[serde(rename_all = "camelCase")]
#[error("{}{}: {message}", path.display(), line.zip(*column).map(|(l, c)| format!(":{l}:{c}")).unwrap_or_default())]
pub struct FileProblem {
    pub path: PathBuf,
    pub message: String,
    /// Counted from 1.
    pub line: Option<usize>,
    pub column: Option<usize>,
}

impl FileProblem {
    pub fn new(path: impl Into<PathBuf>, message: impl ToString) -> Self {
        Self {
            path: path.into(),
            message: message.to_string(),
            line: None,
            column: None,
        }
    }
}

/// What an operation would do, or did. Files with nothing to change are left out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HostOutcome {
    pub changes: Vec<FileChange>,
    /// Each of these files was left alone; the others proceeded.
    pub errors: Vec<FileProblem>,
}

impl HostOutcome {
    pub(crate) fn failed(problem: FileProblem) -> Self {
        Self {
            changes: Vec::new(),
            errors: vec![problem],
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FileChange {
    /// The host's id.
    pub host: String,
    pub path: PathBuf,
    pub scope: FileScope,
    /// One short line for each thing done, such as "wrap files".
    pub summary: Vec<String>,
    /// The servers that a restore brings back, by name.
    pub revived: Vec<String>,
    /// The servers that a restore takes away, as they are newer than the backup.
    pub dropped: Vec<String>,
    /// A unified diff.
    pub diff: String,
    pub warning: Option<String>,
    /// The backup taken. None in a plan, and for a new file.
    pub backup: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Backup {
    pub path: PathBuf,
    /// RFC 3339 in UTC.
    pub taken: String,
    /// Taken by protect, and holds nothing of ours.
    pub before_protection: bool,
}
