//! Says of every server and hook whether it is protected, and if not, why.

use std::path::{Path, PathBuf};

use crate::catalog::HOSTS;
use crate::discover::{ConfigFile, Found, target};
use crate::document::{ConfigText, Node};
use crate::entry::{Entry, OAUTH, Target, entries};
use crate::host::Host;
use crate::routing::{Records, Routing};
use crate::wrapper::{Launcher, SHELL_SERVER, Wrapper, Wrapping};
use crate::{
    FileReport, FileScope, HookReport, HookStatus, HostReport, HostScan, Hosts, ServerReport, ServerStatus, disk, mask,
};

const PROGRAM_GONE: &str = "The firewall's program is not where this entry points. Protect again.";

/// How to reach a server without the firewall. Nothing is masked, and the host's variables are as written.
#[derive(Clone, Default, PartialEq)]
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub cwd: Option<PathBuf>,
    pub url: Option<String>,
    pub headers: Vec<(String, String)>,
}

impl Hosts {
    pub fn scan(&self) -> HostScan {
        let records = self.records();
        let mut found = self.discover(&records.ledger);
        crate::labels::assign(&mut found.files, &records.ledger);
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
        paths.sort();
        paths.dedup();
        paths
    }

    pub fn launch(&self, server: &str) -> Option<Launch> {
        let records = self.records();
        let files = self.discover(&records.ledger).files;
        let file = files
            .iter()
            .find(|file| server.starts_with(&format!("{}#", file.path.display())))?;
        let document = disk::document(&file.path).ok()?;
        let entry = entries(file, &document).into_iter().rfind(|entry| entry.id == server)?;
        let mut argv = entry.argv(&document).into_iter().map(String::from);
        let pairs = |key| -> Vec<_> {
            let fields = entry.holder.get(key).map_or(&[][..], Node::fields).iter();
            let fields = fields.filter(|node| document.literal(node) != "null");
            fields
                .map(|node| (node.key.clone(), document.word(node).into()))
                .collect()
        };
        Some(Launch {
            command: argv.next().unwrap_or_default(),
            args: argv.collect(),
            env: pairs("env"),
            headers: ["headers", "http_headers"].into_iter().flat_map(pairs).collect(),
            cwd: entry.holder.text_at("cwd").or(entry.project).map(Into::into),
            url: entry.url().map(|url| {
                self.routing(&records, url)
                    .route()
                    .map_or(url, |(_, upstream)| upstream)
                    .into()
            }),
        })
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
        let hook = host.hook.as_ref().and_then(|hook| self.hook_report(hook));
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
                .map(|entry| self.server_report(&document, entry, records))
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

    fn server_report(&self, document: &ConfigText, entry: &Entry<'_>, records: &Records) -> ServerReport {
        let (status, reason) = self.status(entry, records);
        let routing = entry.url().map_or(Routing::Direct, |url| self.routing(records, url));
        let (route, upstream) = routing.route().unzip();
        let route = route.filter(|_| !matches!(routing, Routing::Go { .. }));
        let origin = route.and_then(|id| records.routes.origins.get(id));
        let mut argv = mask::words(&entry.argv(document)).into_iter();
        ServerReport {
            id: entry.id.clone(),
            name: entry.name.into(),
            label: match (&entry.target, origin) {
                (
                    Target::Local {
                        launcher: Launcher::Shell,
                        ..
                    },
                    _,
                ) => "shell".into(),
                (_, Some(origin)) => origin.server.clone(),
                _ => entry.label.clone(),
            },
            project: entry.project.map(Into::into),
            transport: entry.transport,
            status,
            reason: reason.into(),
            disabled: entry.disabled,
            command: argv.next(),
            args: argv.collect(),
            url: upstream.or(entry.url()).map(mask::word),
            route: route.map(Into::into),
            behind_firewall: routing != Routing::Direct
                || matches!(&entry.target, Target::Local { launcher, .. } if *launcher != Launcher::Bare),
        }
    }

    pub(crate) fn status(&self, entry: &Entry<'_>, records: &Records) -> (ServerStatus, &'static str) {
        use ServerStatus::{Broken, Protected, Unprotected, Unreachable};
        let open = |reason| {
            entry
                .obstacle
                .map_or((Unprotected, reason), |obstacle| (Unreachable, obstacle))
        };
        match &entry.target {
            Target::Local { command, launcher, .. } => {
                let program = Path::new(command.text().unwrap_or_default());
                match launcher {
                    Launcher::Bare => open("The host starts it directly."),
                    Launcher::Wrapped(Wrapping { by: Wrapper::Go, .. }) => {
                        open("mcp-firewall (Go) wraps it. Protect takes it over.")
                    }
                    _ if program.is_absolute() && !program.is_file() => (Broken, PROGRAM_GONE),
                    Launcher::Shell => (Protected, ""),
                    Launcher::Wrapped(wrapping) if wrapping.by == Wrapper::Protect && !self.owns(program, wrapping) => {
                        open("It points at another copy of Agent Firewall, with its own settings.")
                    }
                    Launcher::Wrapped(wrapping) if wrapping.only_observes() => (
                        Unreachable,
                        "Its entry sets the mode to observe, so nothing is blocked. Remove that flag.",
                    ),
                    Launcher::Wrapped(_) if entry.node.has("sandboxEnabled", true) => (
                        Protected,
                        "Inside the host's sandbox the firewall may be unable to log or to ask you.",
                    ),
                    Launcher::Wrapped(_) => (Protected, ""),
                }
            }
            Target::Remote { url } => {
                let url = url.text().unwrap_or_default();
                match self.routing(records, url) {
                    Routing::Ours { works: true, .. } | Routing::UserWritten { .. } => (Protected, ""),
                    Routing::Ours { .. } => (Broken, "Its route is gone, or the proxy has moved. Protect again."),
                    Routing::Lost => (
                        Broken,
                        "The proxy has no route for it. Restore a backup, or put its URL back.",
                    ),
                    Routing::Go { .. } => open("mcp-firewall (Go) routes it. Protect takes it over."),
                    Routing::Direct if records.ledger.sign_in.contains(url) && !entry.sends_credentials() => {
                        (Unreachable, OAUTH)
                    }
                    Routing::Direct => open("The host connects to it directly."),
                }
            }
            Target::Unknown => open(""),
        }
    }

    /// Whether an entry that protect wrapped uses this home folder.
    pub(crate) fn owns(&self, program: &Path, wrapping: &Wrapping) -> bool {
        let is_home = |home: &String| target(home.as_ref()) == target(self.home.dir());
        target(program) == target(&self.home.stable_binary())
            && wrapping.home.as_ref().map_or(self.home_flag(false).is_none(), is_home)
    }
}
