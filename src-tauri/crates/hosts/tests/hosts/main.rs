//! The crate on scratch home folders. No command from a config is ever started.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod backups;
mod bridges;
mod decisions;
mod entries;
mod fixtures;
mod hooks;
mod labels;
mod places;
mod round_trip;
mod switches;
mod takeover;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use af_hosts::{
    HostOperation, HostOutcome, HostReport, HostSelection, Hosts, Options, Platform, ServerReport, ServerStatus, System,
};
use af_store::{Home, Routes};
use serde_json::Value;

const CURSOR: &str = ".cursor/mcp.json";
const DESKTOP: &str = ".config/Claude/claude_desktop_config.json";
const VSCODE: &str = ".config/Code/User/mcp.json";
const CODEX: &str = ".codex/config.toml";
const ONE_SERVER: &str = r#"{"mcpServers": {"a": {"command": "a-mcp"}}}"#;

struct Machine {
    scratch: tempfile::TempDir,
    system: System,
    home: Home,
    options: Options,
}

impl Machine {
    fn new() -> Self {
        Self::with(Platform::Linux, "user", &[])
    }

    /// The variables' values are folders in the user's home.
    fn with(platform: Platform, user: &str, vars: &[(&str, &str)]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let user = scratch.path().join(user);
        fs::create_dir_all(user.join("projects")).unwrap();
        let binary = scratch.path().join("program");
        fs::write(&binary, "first version").unwrap();
        let vars = vars
            .iter()
            .map(|(name, folder)| (name.into(), user.join(folder).into()));
        let mut system = System::new(platform, user.clone(), vars);
        system.root = user.join("root");
        let options = Options {
            binary: Some(binary),
            roots: vec![user.join("projects")],
            ..Options::default()
        };
        Self {
            scratch,
            system,
            home: Home::locate(Some(user.join(".agent-firewall"))).unwrap(),
            options,
        }
    }

    fn hosts(&self) -> Hosts {
        Hosts::new(self.system.clone(), self.home.clone(), self.options.clone())
    }

    fn path(&self, file: &str) -> PathBuf {
        self.system.home.join(file)
    }

    fn write(&self, file: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    fn json(&self, file: &str) -> Value {
        serde_json::from_str(&self.read(file)).unwrap()
    }

    fn edit(&self, file: &str, from: &str, to: &str) {
        assert!(self.read(file).contains(from), "{from} is not in {}", self.read(file));
        self.write(file, self.read(file).replacen(from, to, 1));
    }

    fn program(&self) -> String {
        self.home.stable_binary().to_str().unwrap().into()
    }

    fn routes(&self) -> BTreeMap<String, String> {
        Routes::load(&self.home).unwrap().routes
    }

    fn run(&self, operation: &HostOperation) -> HostOutcome {
        let outcome = self.hosts().apply(operation);
        assert_eq!(outcome.errors, []);
        outcome
    }

    fn protect(&self) -> HostOutcome {
        self.run(&protect_all())
    }

    fn unprotect(&self) -> HostOutcome {
        self.run(&HostOperation::Unprotect {
            selection: HostSelection::default(),
        })
    }

    fn host(&self, id: &str) -> HostReport {
        self.hosts()
            .scan()
            .hosts
            .into_iter()
            .find(|host| host.id == id)
            .unwrap()
    }

    fn servers(&self) -> Vec<ServerReport> {
        self.hosts()
            .scan()
            .servers()
            .map(|(.., server)| server.clone())
            .collect()
    }

    fn statuses(&self) -> Vec<ServerStatus> {
        self.servers().iter().map(|server| server.status).collect()
    }

    /// Every file and folder in the user's home but ours and the backups.
    fn contents(&self) -> BTreeMap<PathBuf, String> {
        fn walk(folder: &Path, found: &mut BTreeMap<PathBuf, String>) {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if !path.ends_with(".agent-firewall") && !path.to_string_lossy().contains(".bak-") {
                    found.insert(path.clone(), fs::read_to_string(&path).unwrap_or_default());
                    if path.is_dir() {
                        walk(&path, found);
                    }
                }
            }
        }
        let mut found = BTreeMap::new();
        walk(&self.system.home, &mut found);
        found
    }
}

fn protect_all() -> HostOperation {
    HostOperation::Protect {
        selection: HostSelection {
            project_files: true,
            ..HostSelection::default()
        },
    }
}
