//! What is asked of the sandbox.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::ceiling::Ceiling;
use crate::report::Limit;

/// What a contained server may do beyond the default: the policy's `containment`, or the flags.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(rename = "SandboxGrants")]
pub struct Grants {
    /// `HOST`, `HOST:PORT` or `*.DOMAIN`.
    pub hosts: Vec<String>,
    pub read: Vec<String>,
    pub write: Vec<String>,
    /// Empty means any program.
    pub programs: Vec<String>,
    /// Start even if a limit cannot be enforced.
    pub best_effort: bool,
    /// Contain mode leaves it without a sandbox.
    pub exempt: bool,
}

/// What a whole agent needs that a server does not. With this, it may also listen on loopback and make terminals.
#[derive(Debug, Clone, Default)]
pub struct Agent {
    pub project: PathBuf,
    /// The project's Git folder, which a linked work tree has elsewhere.
    pub repository: Option<PathBuf>,
    /// Its own folders, with its sign-in.
    pub state: Vec<PathBuf>,
    /// Hidden places that it may read.
    pub readable: Vec<PathBuf>,
    /// Places that it may not change, as they would later run outside. They need not exist.
    pub read_only: Vec<PathBuf>,
    /// Its own API and the project's remotes.
    pub hosts: Vec<String>,
    /// What its hooks and wrappers start. No list of programs stops these, as that would switch the hooks off.
    pub hook_programs: Vec<PathBuf>,
    /// The one socket outside that it may reach. This process listens on it.
    pub broker: PathBuf,
}

#[derive(Debug, Clone, Default)]
pub struct Request {
    /// Contain mode: every limit. Without it, only what `no_network` and `flags` ask for.
    pub contain: bool,
    pub no_network: bool,
    pub policy: Grants,
    /// Hosts here imply `no_network`, and programs here limit programs in any mode.
    pub flags: Grants,
    pub ceiling: Ceiling,
    /// The server's program and arguments.
    pub command: Vec<OsString>,
    /// Variables that the server gets on top of ours.
    pub env: Vec<(OsString, OsString)>,
    pub cwd: PathBuf,
    pub user_home: PathBuf,
    /// The firewall's own folder and files, which no grant opens.
    pub own_files: Vec<PathBuf>,
    pub agent: Option<Agent>,
}

impl Request {
    pub(crate) fn asks(&self, limit: Limit) -> bool {
        let Self {
            contain,
            no_network,
            policy,
            flags,
            ..
        } = self;
        match limit {
            Limit::Network => *contain || *no_network || !flags.hosts.is_empty(),
            Limit::Hosts if self.agent.is_some() => true,
            Limit::Hosts => !flags.hosts.is_empty() || (self.asks(Limit::Network) && !policy.hosts.is_empty()),
            Limit::Programs => !flags.programs.is_empty() || (*contain && !policy.programs.is_empty()),
            Limit::Files | Limit::Processes => *contain,
        }
    }

    /// The hosts that are granted for as long as the sandbox lasts.
    pub(crate) fn fixed_hosts(&self) -> Vec<String> {
        let agents = self.agent.iter().flat_map(|agent| &agent.hosts);
        self.flags.hosts.iter().chain(agents).cloned().collect()
    }

    /// A variable as the server will see it.
    pub(crate) fn var(&self, name: &str) -> Option<OsString> {
        let own = self
            .env
            .iter()
            .rfind(|(key, _)| key == name)
            .map(|(_, value)| value.clone());
        own.or_else(|| std::env::var_os(name)).filter(|value| !value.is_empty())
    }

    pub(crate) fn temp_dir(&self) -> PathBuf {
        self.var("TMPDIR").map_or_else(std::env::temp_dir, PathBuf::from)
    }

    /// A path as users write it: absolute, under `~`, or relative to the working directory.
    pub(crate) fn path(&self, text: &str) -> PathBuf {
        Path::new(text)
            .strip_prefix("~")
            .map_or_else(|_| self.cwd.join(text), |rest| self.user_home.join(rest))
    }

    pub(crate) fn which(&self, program: &str) -> Option<PathBuf> {
        let program = if program.starts_with("~/") {
            self.path(program)
        } else {
            program.into()
        };
        which::which_in(program, self.var("PATH"), &self.cwd).ok()
    }
}
