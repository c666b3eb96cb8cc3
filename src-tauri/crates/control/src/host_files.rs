//! Reading and changing the hosts' files.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use af_hosts::{Backup, FileProblem, HostOperation, HostOutcome, HostScan, HostSelection, Hosts, Protection, System};
use af_store::Settings;

use crate::api::Notice;
use crate::background::Change;
use crate::failure::Result;
use crate::text::counted;
use crate::{Control, Role};

impl Control {
    pub fn plan_hosts(&self, operation: HostOperation) -> Result<HostOutcome> {
        Ok(self.hosts()?.plan(&operation))
    }

    pub fn apply_hosts(&self, operation: HostOperation) -> Result<HostOutcome> {
        self.apply_with(&self.hosts()?, &operation)
    }

    /// For a caller whose options are not those of [`Self::hosts`].
    pub fn apply_with(&self, hosts: &Hosts, operation: &HostOperation) -> Result<HostOutcome> {
        // So that the next protect does not take it from its host again.
        if let HostOperation::Unprotect { selection } = operation
            && !selection.servers.is_empty()
        {
            for (.., server) in self.assessed_scan().servers() {
                if server.state == Protection::NeedsSignIn && selection.servers.contains(&server.id) {
                    hosts.note_sign_in(&server.id)?;
                }
            }
        }
        self.as_users_change(|| self.change_hosts(hosts, operation))
    }

    pub fn backups(&self, file: PathBuf) -> Result<Vec<Backup>> {
        Ok(self.hosts()?.backups(&file))
    }

    pub fn remove_from_hosts(&self) -> Result<HostOutcome> {
        Settings::update(&self.home, |settings| settings.auto_protect = false)?;
        let selection = HostSelection {
            project_files: true,
            shell: true,
            ..HostSelection::default()
        };
        self.apply_hosts(HostOperation::Unprotect { selection })
    }

    /// Turns the routed entries into bridges, as the proxy is no longer where they point.
    pub(crate) fn replace_routes(&self) -> Result<()> {
        let scan = self.rescan();
        let routes = af_store::Routes::load(&self.home)?.routes;
        let routed = scan
            .servers()
            .filter(|(_, _, server)| server.route.as_ref().is_some_and(|id| routes.contains_key(id)));
        let servers: Vec<_> = routed.map(|(_, _, server)| server.id.clone()).collect();
        if servers.is_empty() {
            return Ok(());
        }
        let outcome = self.apply_hosts(HostOperation::Protect {
            selection: HostSelection {
                servers,
                ..HostSelection::default()
            },
        })?;
        outcome
            .errors
            .into_iter()
            .next()
            .map_or(Ok(()), |error| Err(error.into()))
    }

    pub(crate) fn change_hosts(&self, hosts: &Hosts, operation: &HostOperation) -> HostOutcome {
        let outcome = hosts.apply(operation);
        let (verb, lowers) = match operation {
            HostOperation::Protect { .. } => ("Protected", false),
            HostOperation::Unprotect { .. } => ("Unprotected", true),
            HostOperation::Restore { .. } => ("Restored", true),
        };
        if !outcome.changes.is_empty() {
            let hosts = Vec::from_iter(BTreeSet::from_iter(
                outcome.changes.iter().map(|change| change.host.as_str()),
            ));
            self.record(
                "hosts",
                format!(
                    "{verb} {} of {}",
                    counted(outcome.changes.len(), "file"),
                    hosts.join(", ")
                ),
                lowers,
            );
        }
        outcome
    }

    pub fn hosts(&self) -> Result<Hosts, FileProblem> {
        let system = self.options.system.clone().map_or_else(System::current, Ok)?;
        let settings = self.effective_settings();
        let options = af_hosts::Options {
            roots: settings.project_folders,
            open_roots: self.options.roots.clone(),
            folder: std::env::current_dir()
                .ok()
                .filter(|_| self.options.role == Role::Cli && self.options.system.is_none()),
            wants_sign_in: Some(af_proxy::sign_in::wants_sign_in),
            binary: self.options.cli.clone(),
            listen: settings.listeners.proxy,
            ..af_hosts::Options::default()
        };
        Ok(Hosts::new(system, self.home.clone(), options))
    }

    /// The watcher's latest scan, or a new one if nothing watches.
    pub(crate) fn current_scan(&self) -> Arc<HostScan> {
        let kept = self.scan.lock().clone().filter(|_| self.background.is_running());
        kept.unwrap_or_else(|| self.rescan())
    }

    /// Reads the hosts' files, and tells subscribers if they have changed.
    pub(crate) fn rescan(&self) -> Arc<HostScan> {
        let unusable = |problem| HostScan {
            errors: vec![problem],
            ..HostScan::default()
        };
        let scan = Arc::new(self.hosts().map_or_else(unusable, |hosts| hosts.scan()));
        let earlier = self.scan.lock().replace(Arc::clone(&scan));
        if earlier.is_some_and(|earlier| earlier != scan) {
            self.announce(&Notice::Servers);
            self.background.home_watcher.notify(Change::Home);
            // A slower scan may have overwritten a newer one, which the watcher's next look puts right.
            self.background.host_watcher.notify(Change::Hosts);
        }
        scan
    }
}
