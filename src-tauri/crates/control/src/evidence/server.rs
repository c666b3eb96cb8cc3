//! The state of one server.

use std::path::{Path, PathBuf};

use af_engine::Mode;
use af_engine::bridge::NEEDS_SIGN_IN;
use af_engine::policy::server_id;
use af_hosts::{HostReport, HostScan, Protection, ServerReport, ServerStatus};
use af_proxy::contain;
use af_proxy::http::proof::Answerer;
use af_store::{Run, last_failure};

use super::{Evidence, POLICY_BROKEN, contain_obstacle};

const HAND_BACK: &str = "Hand it back to the host, which can sign in.";

type Finding = Option<(Protection, String)>;

impl Evidence {
    /// None if the files have said it all.
    pub(super) fn judge(&self, files: &HostScan, host: &HostReport, server: &ServerReport) -> Finding {
        match server.status {
            _ if server.disabled => None,
            ServerStatus::Unprotected | ServerStatus::Broken => None,
            ServerStatus::Unreachable if server.facts.fixed_mode == Some(Mode::Observe) => {
                Some(match self.policy.lock().mode(Mode::Observe) {
                    Mode::Observe => (Protection::Observing, server.reason.clone()),
                    least => (
                        Protection::Protected,
                        format!("Its --mode is raised to {least} by the administrator."),
                    ),
                })
            }
            ServerStatus::Unreachable => hooked(host, server),
            ServerStatus::Protected => {
                let runs: Vec<_> = self.runs_of(&host.id, &server.label).collect();
                let failing = self
                    .cannot_work(host, server, &runs)
                    .map(|why| (Protection::Failing, why));
                failing
                    .or_else(|| self.refused(host, server))
                    .or_else(|| observed(&runs).filter(|_| self.policy.lock().mode(Mode::Observe) == Mode::Observe))
                    .or_else(|| self.not_started(files, host, server, &runs))
            }
        }
    }

    pub fn runs_of<'a>(&'a self, host: &'a str, label: &'a str) -> impl Iterator<Item = &'a Run> {
        self.runs
            .iter()
            .filter(move |run| run.host == host && run.server == label)
    }

    /// The mode in which it will next start.
    pub(super) fn mode_for(&self, server: &ServerReport) -> Mode {
        let asked = server.facts.fixed_mode.unwrap_or(self.settings.mode);
        self.policy.lock().mode(asked)
    }

    fn cannot_work(&self, host: &HostReport, server: &ServerReport, runs: &[&Run]) -> Option<String> {
        if let Some(why) = self
            .failures
            .scorer_of(&host.id, &server.label)
            .filter(|_| self.enforces())
        {
            return Some(why);
        }
        if server.route.is_some() {
            let address = &self.settings.listeners.proxy;
            let why = match self.proxy? {
                Answerer::Us => return None,
                Answerer::Nobody => "It cannot connect until the app or `agent-firewall serve` runs.".into(),
                Answerer::Stranger => format!("Another program listens on {address}, and gets its credentials."),
            };
            return Some(format!("{why} Protect again, and it needs neither the app nor a port."));
        }
        let obstacle = runs.is_empty().then(|| self.cannot_start(host, server)).flatten();
        obstacle.or_else(|| last_failure::read(&self.home, &host.id, &server.label))
    }

    fn cannot_start(&self, host: &HostReport, server: &ServerReport) -> Option<String> {
        match own_policy(server) {
            Some(own) if own.is_absolute() && !own.exists() => {
                return Some(format!(
                    "It cannot start: its policy, {}, was not found.",
                    own.display()
                ));
            }
            None if self.policy_error.is_some() => return Some(POLICY_BROKEN.into()),
            _ => {}
        }
        if server.facts.lacks_program {
            return Some(format!(
                "It cannot start: its program, {}, was not found.",
                server.command.as_ref()?
            ));
        }
        let policy = self.policy.for_server(&server_id(&host.id, &server.label));
        let is_contained = self.is_on && self.mode_for(server) == Mode::Contain;
        let grants = contain::grants_under_layers(policy);
        let has_flag = server.facts.flags.iter().any(|flag| flag == "--best-effort");
        let is_flag_void = contain::ceiling(policy).is_some_and(|most| most.best_effort == Some(false));
        let may_go_without = grants.exempt || grants.best_effort || (has_flag && !is_flag_void);
        let must_hold = is_contained && server.url.is_none() && !may_go_without;
        let obstacle = must_hold.then(|| af_sandbox::uncontainable(&server.facts.argv).or_else(contain_obstacle))??;
        Some(format!(
            "Contain mode refuses to start it: {obstacle}. Use Enforce, or set containment.best_effort for it in the policy."
        ))
    }

    fn refused(&self, host: &HostReport, server: &ServerReport) -> Finding {
        server.url.as_ref()?;
        // A new start may have brought new credentials, and says so itself if it is refused too.
        let started = Run::last_start(&self.home, &host.id, &server.label);
        let since = started.max(server.facts.protected_at);
        let event = self.failures.refusal_of(&host.id, &server.label, since)?;
        let why = match event.reason.as_str() {
            NEEDS_SIGN_IN => "It has asked for an OAuth sign-in.",
            _ => "It has refused the credentials in its entry. Renew them, if they have expired.",
        };
        Some((Protection::NeedsSignIn, format!("{why} {HAND_BACK}")))
    }

    /// A host reads its file only now and then, so a change counts once a process of ours shows it.
    fn not_started(&self, files: &HostScan, host: &HostReport, server: &ServerReport, runs: &[&Run]) -> Finding {
        let restart = &host.restart;
        let may_run_bare = |other: &ServerReport| !other.behind_firewall && other.facts.argv == server.facts.argv;
        if !files.servers().any(|(.., other)| may_run_bare(other))
            && let Some(pid) = self.processes.without_firewall(&server.facts.argv)
        {
            return Some((
                Protection::Bypassed,
                format!("It still runs without the firewall, as process {pid}. {restart}"),
            ));
        }
        let protected_at = server
            .facts
            .protected_at
            .filter(|_| runs.is_empty() && server.route.is_none())?;
        match Run::last_start(&self.home, &host.id, &server.label) {
            Some(started) if started >= protected_at => None,
            // It is in use, and the host may have started it while it was unprotected.
            Some(_) => Some((
                Protection::Bypassed,
                format!("It has not started through the firewall since it was protected again. {restart}"),
            )),
            None => Some((Protection::Ready, server.reason.clone())),
        }
    }
}

/// The policy that its entry gives it in place of the user's.
pub(super) fn own_policy(server: &ServerReport) -> Option<&Path> {
    let mut flags = server.facts.flags.iter();
    flags.find(|flag| *flag == "--policy")?;
    flags.next().map(Path::new)
}

fn hooked(host: &HostReport, server: &ServerReport) -> Finding {
    let hook = host.hook.as_ref()?;
    let is_here = |project: &PathBuf| hook.not_in.iter().any(|without| project.starts_with(without));
    let is_covered = match hook.state {
        Protection::Protected => true,
        Protection::Partial => !server.facts.project.as_ref().is_some_and(is_here),
        _ => false,
    };
    let limit = if hook.not_in.is_empty() { "" } else { ", where it runs" };
    let reason = format!("{} {}'s hook judges its calls{limit}.", server.reason, host.name);
    (is_covered && !server.facts.is_elsewhere).then_some((Protection::Hooked, reason))
}

fn observed(runs: &[&Run]) -> Finding {
    let observes = |run: &&Run| run.mode_is_fixed && run.mode == Mode::Observe;
    let why = "It was started with --mode observe, so nothing is blocked until it is restarted.";
    runs.iter().any(observes).then(|| (Protection::Observing, why.into()))
}
