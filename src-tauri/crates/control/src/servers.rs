//! The Servers view: what the hosts' files say, joined with what runs and what was seen.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use af_engine::policy::{Policy, section_keys, server_id};
use af_engine::{Decision, Event, Mode, Transport};
use af_hosts::{
    Backup, FileProblem, FileReport, HostOperation, HostOutcome, HostReport, HostScan, HostSelection, Hosts,
    ServerReport, ServerStatus, System,
};
use af_proxy::contain::grants;
use af_sandbox::{Grants, REMOTE_SERVER, Report, Support, uncontainable};
use af_store::{Filter, Page, Routes, Run, Settings, Timestamp};

use crate::Control;
use crate::api::{Notice, Running, ServerState, Servers};
use crate::background::Change;
use crate::editing::own_grants;
use crate::failure::Result;
use crate::text::counted;

/// How far back refused hosts are offered.
const REFUSALS: u32 = 500;

pub(crate) static SANDBOX: LazyLock<Support> = LazyLock::new(af_sandbox::probe);

/// What is known at run time, read once for all servers.
struct Observed {
    policy: Policy,
    containing: bool,
    runs: Vec<Run>,
    last_seen: HashMap<(String, String), String>,
    refusals: Vec<Event>,
}

impl Control {
    /// A broken policy or log leaves out what it would have told, so that hosts can still be managed.
    pub fn servers(&self) -> Result<Servers> {
        let scan = self.rescan();
        let hosts = self.hosts()?;
        let seen = self.observe();
        let describe = |(host, file, server): (&HostReport, &FileReport, &ServerReport)| {
            let mut state = seen.state(&host.id, &server.label);
            let command: Vec<_> = server.command.iter().chain(&server.args).collect();
            state.uncontainable = if server.url.is_some() {
                Some(REMOTE_SERVER.into())
            } else {
                uncontainable(&command)
            };
            state.restart = awaited_restart(&hosts, host, file, server, &state).or(state.restart);
            (server.id.clone(), state)
        };
        let states: std::collections::BTreeMap<_, _> = scan.servers().map(describe).collect();
        let listed: BTreeSet<_> = states.values().map(|state| (&state.host, &state.server)).collect();
        let running: BTreeSet<_> = seen.runs.iter().map(|run| (&run.host, &run.server)).collect();
        let others = running
            .difference(&listed)
            .map(|(host, server)| seen.state(host, server))
            .collect();
        Ok(Servers {
            others,
            states,
            scan: Arc::unwrap_or_clone(scan),
            sandbox: SANDBOX.clone(),
        })
    }

    pub fn plan_hosts(&self, operation: HostOperation) -> Result<HostOutcome> {
        Ok(self.hosts()?.plan(&operation))
    }

    pub fn apply_hosts(&self, operation: HostOperation) -> Result<HostOutcome> {
        self.apply_with(&self.hosts()?, &operation)
    }

    /// For a caller whose options are not those of [`Self::hosts`].
    pub fn apply_with(&self, hosts: &Hosts, operation: &HostOperation) -> Result<HostOutcome> {
        self.on_purpose(|| self.change_hosts(hosts, operation))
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

    /// Points the routed entries at the proxy's new address.
    pub(crate) fn repoint_routes(&self) -> Result<()> {
        let scan = self.rescan();
        let routes = Routes::load(&self.home)?.routes;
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
            wants_sign_in: Some(af_proxy::sign_in::wants_sign_in),
            binary: self.options.cli.clone(),
            listen: settings.listeners.proxy,
            ..af_hosts::Options::default()
        };
        Ok(Hosts::new(system, self.home.clone(), options))
    }

    /// The watcher's latest scan, or a new one if nothing watches.
    pub(crate) fn current_scan(&self) -> Arc<HostScan> {
        let kept = self.scan.lock().clone().filter(|_| self.services.is_running());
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
            self.services.feed.ring(Change::Home);
            // A slower scan may have overwritten a newer one, which the watcher's next look puts right.
            self.services.coverage.ring(Change::Hosts);
        }
        scan
    }

    fn observe(&self) -> Observed {
        let settings = self.effective_settings();
        let logged = self.db().and_then(|db| {
            let filter = Filter {
                decisions: vec![Decision::Blocked],
                rule: "containment.hosts".into(),
                ..Filter::default()
            };
            Ok((db.traffic()?, db.events(&filter, Page::Latest { limit: REFUSALS })?))
        });
        let (traffic, refusals) = logged.unwrap_or_default();
        Observed {
            policy: self.saved_policy().unwrap_or_default(),
            containing: settings.is_on(Timestamp::now()) && settings.mode == Mode::Contain,
            runs: Run::list(&self.home).unwrap_or_default(),
            last_seen: traffic
                .into_iter()
                .map(|seen| ((seen.host, seen.server), seen.last_seen))
                .collect(),
            refusals,
        }
    }
}

impl Observed {
    fn state(&self, host: &str, server: &str) -> ServerState {
        let runs = || self.runs.iter().filter(|run| run.host == host && run.server == server);
        let running = |run: &Run| Running {
            pid: run.pid,
            started: format!("{:.3}", run.started),
            mode: run.mode,
            sandbox: Some(sandbox_of(run)).filter(|report| *report != Report::default()),
        };
        let section = server_id(host, server);
        let wider = section_keys(&section).filter(|key| *key != section);
        let granted = &self.policy.for_server(&section).containment.hosts;
        let refusals = self
            .refusals
            .iter()
            .filter(|event| event.host == host && event.server == server);
        let refused: BTreeSet<_> = refusals
            .filter_map(refused_host)
            .filter(|host| !granted.contains(host))
            .collect();
        ServerState {
            host: host.into(),
            server: server.into(),
            last_seen: self.last_seen.get(&(host.into(), server.into())).cloned(),
            running: runs().map(running).collect(),
            restart: runs()
                .find_map(|run| stale_sandbox(run, self.containing, &self.policy))
                .map(String::from),
            uncontainable: None,
            grants: own_grants(&self.policy, &section),
            shared_grants: wider
                .map(|key| (key.to_owned(), own_grants(&self.policy, key)))
                .filter(|(_, grants)| *grants != Grants::default())
                .collect(),
            section: section.clone(),
            refused_hosts: refused.into_iter().collect(),
        }
    }
}

/// A host reads its file only now and then, so a change counts once a wrapper or traffic shows it.
fn awaited_restart(
    hosts: &Hosts,
    host: &HostReport,
    file: &FileReport,
    server: &ServerReport,
    state: &ServerState,
) -> Option<String> {
    let seen_since_protected = || {
        let protected = hosts
            .backups(&file.path)
            .into_iter()
            .find(|backup| backup.before_protection);
        let time = |text: &str| text.parse::<Timestamp>().ok();
        state.last_seen.as_deref().and_then(time) > protected.and_then(|backup| time(&backup.taken))
    };
    let why = match (server.status == ServerStatus::Protected, state.running.is_empty()) {
        (true, true) if !server.disabled && !seen_since_protected() => "It has not started through the firewall yet.",
        (false, false) if server.status == ServerStatus::Unprotected => "It still runs behind the firewall.",
        _ => return None,
    };
    Some(format!("{why} {}", host.restart))
}

/// The grant that would have let a refused connection through.
pub(crate) fn refused_host(event: &Event) -> Option<String> {
    (event.transport == Transport::Egress).then(|| event.name.clone())
}

pub(crate) fn sandbox_of(run: &Run) -> Report {
    serde_json::from_value(run.containment.clone()).unwrap_or_default()
}

/// Why a start now would give this server another sandbox, if it would.
pub(crate) fn stale_sandbox(run: &Run, containing: bool, policy: &Policy) -> Option<&'static str> {
    let report = sandbox_of(run);
    let why = match (report.contain, containing) {
        (false, true) => "It started outside contain mode. Restart it to put it in the sandbox.",
        (true, false) => "It stays in its sandbox until it is restarted.",
        _ => "Its grants have changed. Restart it to apply them.",
    };
    report
        .needs_restart(containing, &grants(&policy.for_server(&server_id(&run.host, &run.server)).containment))
        .then_some(why)
}
