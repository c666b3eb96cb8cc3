//! Says of every server and hook whether it is protected, and if not, why.

use std::path::PathBuf;

use af_engine::hooks::Abilities;

use crate::catalog::{HOSTS, IN_CONTAINER};
use crate::discover::{ConfigFile, Found, target};
use crate::entry::{Entry, entries};
use crate::host::Host;
use crate::routing::{Records, Routing};
use crate::shell_server::SHELL_SERVER;
use crate::wrapper::Launcher;
use crate::{
    FileReport, FileScope, HookReport, HookStatus, HostReport, HostScan, Hosts, Protection, ServerFacts, ServerReport,
    ServerStatus, disk, mask, plugins,
};

impl Hosts {
    pub fn scan(&self) -> HostScan {
        let records = self.records();
        let found = self.survey(&records.ledger);
        let hosts = HOSTS.iter().map(|host| self.host_report(host, &found, &records));
        // A row without markers is no program, only a place for files.
        let hosts = hosts
            .zip(&HOSTS)
            .filter(|(report, host)| !host.markers.is_empty() || !report.files.is_empty());
        HostScan {
            hosts: hosts.map(|(report, _)| report).collect(),
            errors: [&records.errors[..], &found.errors].concat(),
        }
    }

    /// One host's hook, without reading anything else.
    pub fn hook(&self, host: &str) -> Option<HookReport> {
        self.hook_report(HOSTS.iter().find(|row| row.id == host)?.hook.as_ref()?)
    }

    /// The files whose change can alter a scan, existing or not, and the targets of those that are links.
    pub fn watched(&self) -> Vec<PathBuf> {
        let files = self.discover(&self.records().ledger).files;
        let paths = files.into_iter().flat_map(|file| [target(&file.path), file.path]);
        let mut paths: Vec<_> = paths.chain([self.routes_file(), self.home.stable_binary()]).collect();
        for host in &HOSTS {
            paths.extend(host.settings_places().flat_map(|place| self.system.paths(place)));
            let homes = host.plugin_home.iter().flat_map(|home| self.system.paths(*home));
            paths.extend(homes.flat_map(|home| plugins::records(&home)));
        }
        paths.sort();
        paths.dedup();
        paths
    }

    fn host_report(&self, host: &Host, found: &Found, records: &Records) -> HostReport {
        let own = found.files.iter().filter(|file| file.host.id == host.id);
        let (present, absent): (Vec<_>, Vec<_>) = own.partition(|file| file.path.exists());
        let mut files: Vec<_> = present.iter().map(|file| self.file_report(file, records)).collect();
        let deleted = absent
            .into_iter()
            .filter(|file| !file.sections.is_empty() && !self.stored_backups(&file.path).is_empty());
        files.retain(|file| file.scope != FileScope::Managed || !file.servers.is_empty());
        let has_shell = files
            .iter()
            .flat_map(|file| &file.servers)
            .any(|server| server.name == SHELL_SERVER);
        let has_program = found.installed.contains(&host.id);
        let installed = has_program || files.iter().any(|file| !file.servers.is_empty());
        // Protect gives no hook to a host that is known only by a project's file, so none is missing.
        let hook = host.hook.as_ref().and_then(|hook| {
            let mut report = self.hook_report(hook)?;
            self.note_projects_without_hook(hook, &self.projects_of(host, found), &mut report);
            let abilities = Abilities::of(host.id);
            report.covers = abilities.covers();
            report.gaps = abilities.gaps();
            Some(report)
        });
        let hook = hook.filter(|hook| has_program || !installed || hook.status != HookStatus::Missing);
        HostReport {
            id: host.id.into(),
            name: host.name.into(),
            installed,
            restart: host.restart.into(),
            hook,
            shell_registered: (!found.shell_files(host).is_empty()).then_some(has_shell),
            files,
            deleted_files: deleted.map(|file| file.path.clone()).collect(),
        }
    }

    fn file_report(&self, file: &ConfigFile, records: &Records) -> FileReport {
        let servers = disk::document(&file.path).map(|document| {
            entries(file, &document)
                .iter()
                .map(|entry| self.server_report(entry, records))
                .collect()
        });
        FileReport {
            path: file.path.clone(),
            scope: file.scope,
            shared_with: file.shared_with.iter().map(|&name| name.into()).collect(),
            warning: file.warning(),
            error: servers.as_ref().err().cloned(),
            servers: servers.unwrap_or_default(),
        }
    }

    fn server_report(&self, entry: &Entry<'_>, records: &Records) -> ServerReport {
        let status = self.status(entry, records);
        let routing = self.routing_of(entry, records);
        let (route, upstream) = routing.route().unzip();
        let route = route.filter(|_| !matches!(routing, Routing::Go { .. }));
        let origin = route.and_then(|id| records.routes.origins.get(id));
        let mut argv = mask::words(&entry.argv()).into_iter();
        let disabled = entry.disabled || (status.is_banned && !status.must_hand_back);
        ServerReport {
            id: entry.id.clone(),
            name: entry.name.into(),
            label: origin.map_or_else(|| entry.logged_name(), |origin| origin.server.clone()),
            project: entry.project.map(Into::into),
            plugin: entry.file.plugin.as_ref().map(|plugin| plugin.name.clone()),
            transport: entry.transport,
            status: status.status,
            state: match status.status {
                _ if disabled => Protection::Disabled,
                ServerStatus::Protected => Protection::Protected,
                ServerStatus::Broken => Protection::Failing,
                ServerStatus::Unprotected | ServerStatus::Unreachable => Protection::Unprotected,
            },
            reason: status.reason,
            disabled,
            command: argv.next(),
            args: argv.collect(),
            url: upstream.or(entry.url()).map(mask::word),
            route: route.map(Into::into),
            behind_firewall: routing != Routing::Direct
                || entry.bridge().is_some()
                || entry.launcher().is_some_and(|launcher| *launcher != Launcher::Bare),
            facts: ServerFacts {
                argv: entry.argv().into_iter().map(Into::into).collect(),
                lacks_program: status.status == ServerStatus::Protected && self.lacks_program(entry),
                fixed_mode: entry.fixed_mode(),
                flags: entry.own_flags().to_vec(),
                protected_at: records.ledger.protected_at.get(&entry.id).copied(),
                project: entry.project_folder().map(Into::into),
                is_elsewhere: entry.file.note == Some(IN_CONTAINER),
            },
        }
    }
}
