//! The administrator's policy, at a place that no flag or variable can move.

use std::path::Path;

use af_engine::Policy;

use crate::snapshot::{is_missing, read_policy};

/// On Windows, any user may make a folder in `ProgramData`, but not in `Program Files`.
const PATH: &str = if cfg!(windows) {
    r"C:\Program Files\Agent Firewall\policy.yaml"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/Agent Firewall/policy.yaml"
} else {
    "/etc/agent-firewall/policy.yaml"
};

/// Its text, or why that cannot be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AdministratorFile(pub Result<String, String>);

impl AdministratorFile {
    pub fn path() -> &'static Path {
        Path::new(PATH)
    }

    /// None on a machine that has no such policy.
    pub fn read() -> Option<Self> {
        match read_policy(Self::path()) {
            // A link that leads nowhere is a delivery that went wrong.
            Err(cause) if is_missing(&cause) && !Self::path().is_symlink() => None,
            text => Some(Self(text.map_err(|cause| cause.to_string()))),
        }
    }

    /// The error is a sentence that names the file and the line.
    pub fn parse(&self) -> Result<Policy, String> {
        let unreadable = |cause| format!("the administrator's policy {PATH} cannot be read: {cause}");
        let broken = |cause| format!("the administrator's policy {PATH} is broken at {cause}");
        Policy::parse_administrators(self.0.as_ref().map_err(unreadable)?).map_err(broken)
    }

    /// The layer to judge by, which blocks every call if the file is broken.
    pub fn layer(&self) -> Policy {
        self.parse().unwrap_or_else(Policy::closed)
    }

    /// Whether somebody other than root could replace it. Windows' access lists are not read.
    pub fn is_open_to_users() -> bool {
        #[cfg(unix)]
        let is_open = |path: &Path| {
            use std::os::unix::fs::MetadataExt;
            let is_writable = |found: std::fs::Metadata| found.uid() != 0 || found.mode() & 0o002 != 0;
            path.metadata().is_ok_and(is_writable)
        };
        #[cfg(not(unix))]
        let is_open = |_: &Path| false;
        Self::path().ancestors().take(2).any(is_open)
    }
}
