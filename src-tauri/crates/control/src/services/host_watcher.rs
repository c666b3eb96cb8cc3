//! Watches the hosts' files, so that a server added later or an entry that a host rewrote does not go unnoticed.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use af_hosts::{FileScope, HookReport, HookStatus, HostOperation, HostScan, HostSelection, ServerStatus};
use af_store::Home;
use serde::{Deserialize, Serialize};

use crate::api::{Failure, Notice, Uncovered};
use crate::background::{Change, Files};
use crate::failure::Result;
use crate::{Control, Role};

/// Lets a host finish writing.
const SETTLE: Duration = Duration::from_millis(250);
/// Finds what no known file announces: a new project or profile, a port that has become free.
const ROUND: Duration = Duration::from_secs(60);
/// A program that undoes every change of ours wins after this many rounds, as each one leaves a backup.
const MAX_CLOSINGS: usize = 3;
const CLOSINGS_COUNT_FOR: Duration = Duration::from_secs(600);

/// Something that protect would cover.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Gap {
    /// By its id in a scan.
    Server(String),
    /// By the host's id.
    Hook(String),
}

pub(super) struct HostWatcher {
    control: Arc<Control>,
    files: Files,
    /// When each gap was lately closed automatically.
    closed: Vec<(Instant, Gap)>,
}

impl HostWatcher {
    pub fn new(control: Arc<Control>) -> Self {
        let mut watcher = Self {
            files: Files::new(control.background.host_watcher.clone()),
            control,
            closed: Vec::new(),
        };
        watcher.watch();
        // What the very first look finds is no news.
        if watcher.control.options.role != Role::Wrap && KnownGaps::load(&watcher.control.home).is_none() {
            watcher
                .control
                .as_users_change(|| ())
                .unwrap_or_else(|error| tracing::warn!("{error}"));
        }
        watcher
    }

    pub fn run(mut self) {
        while self.control.background.is_running() {
            self.watch();
            // News is told once, and a wrapper's dashboard must not take it from the app.
            if self.control.options.role == Role::Wrap {
                self.control.rescan();
            } else {
                self.look()
                    .unwrap_or_else(|error| tracing::warn!("cannot look for new servers: {error}"));
            }
            self.control.sync_listeners();
            self.control.background.host_watcher.wait(ROUND);
            sleep(SETTLE);
        }
    }

    fn watch(&mut self) {
        let paths = self.control.hosts().map(|hosts| hosts.watched()).unwrap_or_default();
        self.files.watch(paths.into_iter().map(|path| (path, Change::Hosts)));
    }

    fn look(&mut self) -> Result<()> {
        let control = Arc::clone(&self.control);
        let _lock = af_store::lock(&KnownGaps::path(&control.home))?;
        self.complete_hooks()?;
        let scan = control.current_scan();
        let mut known = KnownGaps::load(&control.home).unwrap_or_default();
        let fresh: BTreeSet<_> = gaps(&scan).difference(&known).cloned().collect();
        let settings = control.effective_settings();
        if settings.auto_protect && !fresh.is_empty() {
            let uncontested = self.uncontested(&fresh);
            self.protect(&scan, &uncontested, settings.protect_projects)?;
        }
        let now = gaps(&control.current_scan());
        let describe = |gap: &Gap| {
            let (host, name) = match gap {
                Gap::Server(id) => scan
                    .servers()
                    .find(|(_, _, server)| server.id == *id)
                    .map(|(host, _, server)| (host, &*server.name))?,
                Gap::Hook(id) => (scan.hosts.iter().find(|host| host.id == *id)?, "hook"),
            };
            Some(Uncovered {
                host: host.name.clone(),
                name: name.into(),
                protected: !now.contains(gap),
            })
        };
        let found: Vec<_> = fresh.iter().filter_map(describe).collect();
        // A file that cannot be read just now still holds the servers that it held.
        if scan.problems().next().is_none() {
            known.clear();
        }
        known.extend(now);
        if !found.is_empty() {
            control.announce(&Notice::Uncovered { found });
        }
        KnownGaps::save(&control.home, known)
    }

    /// Adds the newer hooks to hosts that the user has protected already. That needs no setting, and is no news.
    fn complete_hooks(&mut self) -> Result<()> {
        let scan = self.control.rescan();
        let is_outdated = |hook: &HookReport| hook.status == HookStatus::Outdated;
        let hosts = scan
            .hosts
            .iter()
            .filter(|host| host.hook.as_ref().is_some_and(is_outdated));
        let outdated = self.uncontested(&hosts.map(|host| Gap::Hook(host.id.clone())).collect());
        if outdated.is_empty() {
            Ok(())
        } else {
            self.protect(&scan, &outdated, false)
        }
    }

    fn uncontested(&mut self, fresh: &BTreeSet<Gap>) -> BTreeSet<Gap> {
        self.closed.retain(|(when, _)| when.elapsed() < CLOSINGS_COUNT_FOR);
        let closings = |gap: &Gap| self.closed.iter().filter(|(_, closed)| closed == gap).count();
        let gaps: BTreeSet<_> = fresh
            .iter()
            .filter(|gap| closings(gap) < MAX_CLOSINGS)
            .cloned()
            .collect();
        self.closed.extend(gaps.iter().map(|gap| (Instant::now(), gap.clone())));
        gaps
    }

    fn protect(&self, scan: &HostScan, fresh: &BTreeSet<Gap>, projects: bool) -> Result<()> {
        let servers: Vec<_> = scan
            .servers()
            .filter(|(_, file, server)| {
                (projects || file.scope != FileScope::Project) && fresh.contains(&Gap::Server(server.id.clone()))
            })
            .map(|(_, _, server)| server.id.clone())
            .collect();
        let hosts: Vec<_> = scan
            .hosts
            .iter()
            .map(|host| host.id.clone())
            .filter(|id| fresh.contains(&Gap::Hook(id.clone())))
            .collect();
        // An empty list would select everything.
        let selections = [
            (!servers.is_empty()).then(|| HostSelection {
                servers,
                ..HostSelection::default()
            }),
            (!hosts.is_empty()).then(|| HostSelection {
                hosts,
                local: false,
                remote: false,
                ..HostSelection::default()
            }),
        ];
        for selection in selections.into_iter().flatten() {
            let outcome = self
                .control
                .change_hosts(&self.control.hosts()?, &HostOperation::Protect { selection });
            outcome
                .errors
                .iter()
                .for_each(|error| tracing::warn!("cannot protect automatically: {error}"));
        }
        self.control.rescan();
        Ok(())
    }
}

impl Control {
    /// Runs a change of the hosts' files that the user asked for. What it leaves unprotected raises no notice
    /// and is not protected again automatically, by this process or by the app.
    pub(crate) fn as_users_change<T>(&self, change: impl FnOnce() -> T) -> Result<T> {
        self.home.ensure()?;
        let _lock = af_store::lock(&KnownGaps::path(&self.home))?;
        let before = gaps(&self.rescan());
        // A gap that another program opened, and that nobody has been told of yet, stays news.
        let untold = KnownGaps::load(&self.home)
            .map(|known| &before - &known)
            .unwrap_or_default();
        let outcome = change();
        if let Err(error) = KnownGaps::save(&self.home, &gaps(&self.rescan()) - &untold) {
            tracing::warn!("what was left unprotected may be reported as new: {error}");
        }
        Ok(outcome)
    }
}

/// The gaps that the user knows of. They are on disk, so that one which opens while the app is closed is still news.
#[derive(Serialize, Deserialize)]
struct KnownGaps {
    version: u32,
    gaps: BTreeSet<Gap>,
}

impl KnownGaps {
    fn path(home: &Home) -> PathBuf {
        home.dir().join("unprotected.json")
    }

    fn load(home: &Home) -> Option<BTreeSet<Gap>> {
        serde_json::from_slice(&std::fs::read(Self::path(home)).ok()?)
            .ok()
            .map(|known: Self| known.gaps)
    }

    fn save(home: &Home, gaps: BTreeSet<Gap>) -> Result<()> {
        if Self::load(home).as_ref() != Some(&gaps) {
            let text = serde_json::to_vec_pretty(&Self { version: 1, gaps }).map_err(Failure::failed)?;
            af_store::write_atomic(&Self::path(home), &text)?;
        }
        Ok(())
    }
}

fn gaps(scan: &HostScan) -> BTreeSet<Gap> {
    let servers = scan.servers().map(|(_, _, server)| server);
    let servers = servers.filter(|server| matches!(server.status, ServerStatus::Unprotected | ServerStatus::Broken));
    let hosts = scan.hosts.iter().filter(|host| host.installed);
    let hosts = hosts.filter(|host| {
        host.hook
            .as_ref()
            .is_some_and(|hook| matches!(hook.status, HookStatus::Missing | HookStatus::Broken))
    });
    servers
        .map(|server| Gap::Server(server.id.clone()))
        .chain(hosts.map(|host| Gap::Hook(host.id.clone())))
        .collect()
}
