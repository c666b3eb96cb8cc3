//! Finds, rewrites and restores the config files of agent hosts.
//!
//! [`Hosts::scan`] reports every server and hook. [`Hosts::plan`] previews a [`HostOperation`] as diffs, and
//! [`Hosts::apply`] carries it out. Hosts are rows of data, in `catalog`, `hook_events` and `agents`.

mod agents;
mod apply;
mod backup;
mod binary;
mod bridge;
mod catalog;
mod decisions;
mod discover;
mod disk;
mod document;
mod draft;
mod entry;
mod hook_events;
mod hook_switches;
mod hooks;
mod host;
mod labels;
mod launch;
mod ledger;
mod mask;
mod plan;
mod plugins;
mod remote;
mod report;
mod request;
mod restore;
mod rewrite;
mod routing;
mod scan;
mod select;
mod server_lists;
mod settings_files;
mod shell_server;
mod status;
mod system;
mod usable;
mod variables;
mod wrapper;

use std::path::PathBuf;

use af_store::Home;

pub use agents::{AgentNeeds, TerminalAgent};
pub use binary::install_binary;
pub use launch::Launch;
pub use report::*;
pub use request::*;
pub use select::host_ids;
pub use system::{Platform, System};
pub use usable::UsableServer;

/// The hosts of one user. It holds no state: every call reads the files afresh.
#[derive(Debug, Clone)]
pub struct Hosts {
    system: System,
    home: Home,
    options: Options,
}

impl Hosts {
    pub fn new(system: System, home: Home, options: Options) -> Self {
        Self { system, home, options }
    }

    fn routes_file(&self) -> PathBuf {
        self.options
            .routes_file
            .clone()
            .unwrap_or_else(|| self.home.routes_file())
    }

    fn ledger_file(&self) -> PathBuf {
        self.home.dir().join("hosts.json")
    }
}

/// Keeps the app and the command line from changing files at the same time.
fn lock(home: &Home) -> Result<std::fs::File, FileProblem> {
    let locked = home.ensure().and_then(|()| af_store::lock(&home.dir().join("hosts")));
    locked.map_err(|error| FileProblem::new(home.dir(), error))
}
