//! What a caller asks for.

use std::path::PathBuf;

use af_store::Home;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "action", rename_all = "camelCase")]
pub enum HostOperation {
    Protect {
        selection: HostSelection,
    },
    Unprotect {
        selection: HostSelection,
    },
    /// Returns each selected file to `backup`, or else to its newest backup from before protection.
    Restore {
        selection: HostSelection,
        backup: Option<PathBuf>,
    },
}

/// An empty list selects everything; lists that are given must all match. The default is "Protect all".
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct HostSelection {
    /// Host ids.
    pub hosts: Vec<String>,
    pub files: Vec<PathBuf>,
    /// Ids from a scan. When given, hooks are left alone.
    pub servers: Vec<String>,
    /// Lets protect change project files. Naming a file or a server opts in as well.
    pub project_files: bool,
    /// Servers that the host starts.
    pub local: bool,
    /// Servers that the host reaches by URL.
    pub remote: bool,
    pub hooks: bool,
    /// Protect: also register our `shell` server in hosts that have no hooks.
    /// Unprotect removes that server when this or `local` is set.
    pub shell: bool,
}

impl Default for HostSelection {
    fn default() -> Self {
        Self {
            hosts: Vec::new(),
            files: Vec::new(),
            servers: Vec::new(),
            project_files: false,
            local: true,
            remote: true,
            hooks: true,
            shell: false,
        }
    }
}

/// Where to look, and what protected entries point at.
#[derive(Debug, Clone)]
pub struct Options {
    /// Folders to search for project files.
    pub roots: Vec<PathBuf>,
    /// Further folders to search. Naming one here opts in to changes of its files.
    pub open_roots: Vec<PathBuf>,
    /// How many folders deep a project may lie under a root.
    pub depth: usize,
    /// The program that protect copies to the stable path first. With None, the stable copy must exist.
    pub binary: Option<PathBuf>,
    /// Further flags for `wrap`.
    pub wrap_args: Vec<String>,
    /// The folder that the user is working in, whose settings may switch a hook off.
    pub folder: Option<PathBuf>,
    /// Point remote servers at the MCP proxy, as mcp-firewall (Go) does, in place of a bridge.
    pub routes_remote_servers: bool,
    /// Asks whether a program that is not ours listens at an address.
    pub is_taken: Option<fn(&Home, &str) -> bool>,
    /// The MCP proxy's address and path.
    pub listen: String,
    pub mcp_path: String,
    /// None for the home folder's.
    pub routes_file: Option<PathBuf>,
    pub backup: bool,
    /// Lets unprotect also undo what mcp-firewall (Go) wrapped or routed.
    pub unwrap_go: bool,
    /// Asks a URL whether it wants an OAuth sign-in, which only its host can do.
    pub wants_sign_in: Option<fn(&str) -> bool>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            roots: Vec::new(),
            open_roots: Vec::new(),
            depth: 4,
            binary: None,
            wrap_args: Vec::new(),
            folder: None,
            routes_remote_servers: false,
            is_taken: None,
            listen: "127.0.0.1:17880".into(),
            mcp_path: "/mcp".into(),
            routes_file: None,
            backup: true,
            unwrap_go: false,
            wants_sign_in: None,
        }
    }
}
