//! The state of every server and hook: what the hosts' files say, held against what runs and what has failed.
//! Overview, Servers, Health, the tray, `status`, `doctor` and `hosts scan` all show what [`Control::assess`] finds.

mod failures;
mod flagging;
mod processes;
mod sandbox;
mod server;
mod shells;

use std::sync::Arc;

use af_engine::Mode;
use af_engine::paths::Machine;
use af_engine::policy::Policy;
use af_hosts::{HookReport, HostScan, Protection, ServerStatus};
use af_proxy::http::proof::{Answerer, who_answers};
use af_store::{Home, Run, Settings, Timestamp};

use self::failures::Failures;
pub(crate) use self::failures::is_evidence;
pub(crate) use self::flagging::ONLY_FLAGS;
use self::processes::Processes;
pub(crate) use self::sandbox::{SANDBOX, contain_obstacle, current_sandbox, sandbox_of, stale_sandbox};
use crate::Control;
use crate::api::{Coverage, ListenerKind};

/// The reason of each server that waits for the policy to be repaired.
pub(crate) const POLICY_BROKEN: &str = "It cannot start while the policy is broken.";

/// All that is known at run time, read once for all servers.
pub(crate) struct Evidence {
    home: Home,
    pub settings: Settings,
    pub is_on: bool,
    /// With the administrator's layer. The user's is the default one while the saved one is broken.
    pub policy: Arc<Policy>,
    machine: Machine,
    pub policy_error: Option<String>,
    pub runs: Vec<Run>,
    failures: Failures,
    processes: Processes,
    /// Who is at the proxy's address. It is asked only if a server is routed there.
    pub proxy: Option<Answerer>,
}

pub(crate) struct Assessment {
    /// With the true `state` and `reason` of each server and hook.
    pub scan: HostScan,
    pub coverage: Coverage,
    /// What holds for everything behind the firewall, if that is not protection.
    pub overall: Option<(Protection, String)>,
    /// Why calls are blocked for want of a score.
    pub scorer_failure: Option<String>,
    /// In contain mode, a sentence for each terminal agent that works outside the sandbox.
    pub uncontained_shells: Vec<String>,
    pub evidence: Evidence,
}

impl Control {
    /// Every host's files, with the state of each server and hook.
    pub fn assessed_scan(&self) -> HostScan {
        self.assess(&self.rescan()).scan
    }

    pub(crate) fn assess(&self, files: &HostScan) -> Assessment {
        let evidence = self.gather(files);
        let mut scan = files.clone();
        for (host, assessed) in files.hosts.iter().zip(&mut scan.hosts) {
            for server in assessed.files.iter_mut().flat_map(|file| &mut file.servers) {
                if let Some((state, reason)) = evidence.judge(files, host, server) {
                    server.state = state;
                    server.reason = reason;
                }
            }
        }
        // Counted first, as a hook that denies every call is still in place.
        let coverage = coverage(&scan, evidence.runs.len());
        if evidence.policy_error.is_some() && evidence.enforces() {
            for hook in running_hooks(&mut scan).filter(|hook| hook.state == Protection::Protected) {
                hook.state = Protection::Failing;
                hook.note = Some("The policy is broken, so the hook denies every call.".into());
            }
        }
        let uncontained_shells = match evidence.is_containing() {
            true => shells::note_uncontained(&mut scan, self.db().ok().as_ref()),
            false => Vec::new(),
        };
        let overall = evidence.overall();
        let mut assessment = Assessment {
            coverage,
            scorer_failure: evidence.failures.scorer().filter(|_| evidence.enforces()),
            overall: None,
            uncontained_shells,
            scan,
            evidence,
        };
        if let Some((state, reason)) = overall {
            assessment.apply_to_all(state, &reason);
        }
        assessment.apply_policy();
        assessment
    }

    fn gather(&self, files: &HostScan) -> Evidence {
        let settings = self.effective_settings();
        let policy = self.saved_policy();
        let is_routed = files.servers().any(|(.., server)| server.route.is_some());
        let (listeners, _) = self.background.condition();
        let is_listening = listeners
            .iter()
            .any(|own| own.kind == ListenerKind::Proxy && own.error.is_none());
        let answerer = || match is_listening {
            true => Answerer::Us,
            false => who_answers(&self.home, &settings.listeners.proxy),
        };
        let user_home = self.options.system.as_ref().map(|system| system.home.clone());
        Evidence {
            home: self.home.clone(),
            is_on: settings.is_on(Timestamp::now()),
            policy_error: policy.as_ref().err().map(ToString::to_string),
            policy: crate::team::with_administrators(policy.unwrap_or_default()),
            machine: self.machine(),
            runs: Run::list(&self.home).unwrap_or_default(),
            failures: Failures::read(self.db().ok(), &settings),
            processes: Processes::of_user(user_home.or_else(std::env::home_dir).unwrap_or_default()),
            proxy: is_routed.then(answerer),
            settings,
        }
    }
}

impl Evidence {
    pub fn is_containing(&self) -> bool {
        self.is_on && self.settings.mode == Mode::Contain
    }

    fn enforces(&self) -> bool {
        self.is_on && self.settings.mode != Mode::Observe
    }

    /// The mode that a running process of ours is in now. One that its own file has switched off blocks nothing either.
    pub fn mode_of(&self, run: &Run) -> Mode {
        let lock = self.policy.lock();
        if !lock.forbid_off && run.enabled_file.as_ref().is_some_and(|file| !file.exists()) {
            return Mode::Observe;
        }
        if run.mode_is_fixed {
            lock.mode(run.mode)
        } else {
            self.settings.mode
        }
    }

    /// The state of a process that belongs to no entry.
    pub fn state_of(&self, run: &Run) -> Protection {
        match self.overall() {
            Some((state @ (Protection::Off | Protection::Failing), _)) => state,
            _ if !self.blocks_in(run) => Protection::Observing,
            _ => Protection::Protected,
        }
    }

    fn overall(&self) -> Option<(Protection, String)> {
        if !self.is_on {
            return Some((
                Protection::Off,
                "Protection is off or paused, so nothing is judged.".into(),
            ));
        }
        if let Some(fault) = self.policy.fault() {
            return Some((Protection::Failing, format!("Every call is blocked, as {fault}.")));
        }
        if self.settings.mode == Mode::Observe {
            return Some((
                Protection::Observing,
                "The mode is Observe, so nothing is blocked.".into(),
            ));
        }
        self.failures
            .configured_scorer()
            .map(|reason| (Protection::Failing, reason))
    }
}

impl Assessment {
    /// Whether the mode enforces, and yet no policy in use blocks anything.
    pub fn only_flags(&self) -> bool {
        self.overall.as_ref().is_some_and(|(_, reason)| reason == ONLY_FLAGS)
    }

    /// Nothing stays protected under a policy that only flags.
    fn apply_policy(&mut self) {
        let nothing_blocks = self.evidence.mark_only_flagged(&mut self.scan);
        if self.overall.is_some() {
            return;
        }
        if nothing_blocks && self.scorer_failure.is_none() {
            self.overall = Some((Protection::Observing, ONLY_FLAGS.into()));
        } else {
            self.coverage = Coverage {
                protected_hosts: self.coverage.protected_hosts,
                ..coverage(&self.scan, self.coverage.running)
            };
        }
    }

    /// Gives this state to all that would otherwise be protected.
    pub fn apply_to_all(&mut self, state: Protection, reason: &str) {
        self.overall = Some((state, reason.into()));
        for host in &mut self.scan.hosts {
            for server in host.files.iter_mut().flat_map(|file| &mut file.servers) {
                let keeps_own_mode = state == Protection::Observing && server.facts.fixed_mode.is_some();
                if (is_protected(server.state) || server.state == Protection::Hooked) && !keeps_own_mode {
                    server.state = state;
                    server.reason = reason.into();
                }
            }
        }
        for hook in running_hooks(&mut self.scan) {
            // A failure blocks only where the hook runs, so a partial hook keeps its warning.
            if hook.state == Protection::Protected || state != Protection::Failing {
                hook.state = state;
                hook.note = Some(reason.into());
            }
        }
    }
}

fn is_running(hook: &HookReport) -> bool {
    matches!(hook.state, Protection::Protected | Protection::Partial)
}

fn running_hooks(scan: &mut HostScan) -> impl Iterator<Item = &mut HookReport> {
    let hooks = scan.hosts.iter_mut().filter_map(|host| host.hook.as_mut());
    hooks.filter(|hook| is_running(hook))
}

pub(crate) fn is_protected(state: Protection) -> bool {
    matches!(state, Protection::Protected | Protection::Ready)
}

fn coverage(scan: &HostScan, running: usize) -> Coverage {
    let servers = || {
        scan.servers()
            .map(|(.., server)| server)
            .filter(|server| !server.disabled)
    };
    // A host that is not installed may share a hook's file with one that is.
    let hosts = || scan.hosts.iter().filter(|host| host.installed);
    let has_us = |host: &&af_hosts::HostReport| {
        let mut servers = host.files.iter().flat_map(|file| &file.servers);
        host.hook.as_ref().is_some_and(is_running) || servers.any(|server| server.status == ServerStatus::Protected)
    };
    Coverage {
        hosts: hosts().count(),
        protected_hosts: hosts().filter(has_us).count(),
        servers: servers().count(),
        protected_servers: servers().filter(|server| is_protected(server.state)).count(),
        hooked_servers: servers().filter(|server| server.state == Protection::Hooked).count(),
        routed_servers: servers()
            .filter(|server| server.status == ServerStatus::Protected && server.route.is_some())
            .count(),
        running,
    }
}
