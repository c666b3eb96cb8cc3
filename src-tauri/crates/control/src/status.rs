//! The one status, and the three switches: toggle, mode and pause.

use std::fs;
use std::io::ErrorKind;
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use af_engine::Mode;
use af_hosts::{HookStatus, HostReport, HostScan, ServerStatus};
use af_sandbox::Limit;
use af_store::{Run, Settings, Timestamp};

use crate::api::{Concern, ConcernKind, Coverage, Failure, State, Status};
use crate::background::Change;
use crate::failure::Result;
use crate::servers::{SANDBOX, sandbox_of, stale_sandbox};
use crate::text::counted;
use crate::{Control, Role};

const MAX_PAUSE_MINUTES: u32 = 24 * 60;
const CONNECT_PATIENCE: Duration = Duration::from_secs(2);

impl Control {
    /// Never fails: what cannot be read becomes a concern.
    pub fn status(&self) -> Result<Status> {
        let mut concerns = Vec::new();
        let mut raise = |kind, message: String| concerns.push(Concern { kind, message });

        let policy = self.saved_policy().inspect_err(|error| {
            raise(
                ConcernKind::Policy,
                format!("{error}. Running servers keep the last good policy; new ones cannot start."),
            );
        });
        if let Err(error) = Settings::load(&self.home) {
            raise(
                ConcernKind::Settings,
                format!("{error}. Protection stays on until you change a setting."),
            );
        }
        let withheld_tools = self
            .db()
            .and_then(|db| Ok(db.withheld()?.len()))
            .unwrap_or_else(|error| {
                raise(
                    ConcernKind::Log,
                    format!("The log cannot be opened, though enforcement goes on: {error}"),
                );
                0
            });
        let (listeners, troubles) = self.services.condition();
        troubles
            .into_iter()
            .for_each(|trouble| raise(trouble.kind, trouble.message));

        let settings = self.effective_settings();
        let now = Timestamp::now();
        let runs = Run::list(&self.home).unwrap_or_default();
        let scan = self.current_scan();
        let coverage = coverage(&scan, runs.len());
        if coverage.routed_servers > 0 && self.options.role == Role::Cli && !answers(&settings.listeners.proxy) {
            let servers = counted(coverage.routed_servers, "remote server");
            raise(
                ConcernKind::Listener,
                format!("{servers} cannot connect until the app or `agent-firewall serve` runs."),
            );
        }
        scan.problems()
            .for_each(|problem| raise(ConcernKind::HostConfig, problem.to_string()));
        gaps(&scan).for_each(|gap| raise(ConcernKind::Unprotected, gap));

        let containing = settings.is_on(now) && settings.mode == Mode::Contain;
        let sandboxed = runs.iter().filter(|run| sandbox_of(run).is_sandboxed()).count();
        let stale = |policy| {
            runs.iter()
                .filter(|run| stale_sandbox(run, containing, policy).is_some())
                .count()
        };
        let stale = policy.as_ref().map_or(0, stale);
        if sandboxed > 0 && !settings.is_on(now) {
            raise(
                ConcernKind::StillContained,
                format!("{} will stay sandboxed until restarted.", counted(sandboxed, "server")),
            );
        } else if stale > 0 {
            let kind = if containing {
                ConcernKind::Restart
            } else {
                ConcernKind::StillContained
            };
            raise(
                kind,
                format!(
                    "{} must restart for the sandbox to match the mode and the policy.",
                    counted(stale, "server")
                ),
            );
        }
        if withheld_tools > 0 {
            raise(
                ConcernKind::Withheld,
                format!(
                    "{} withheld until you review the change.",
                    counted(withheld_tools, "tool")
                ),
            );
        }

        let state = match settings.mode {
            _ if !settings.enabled => State::Off,
            _ if !settings.is_on(now) => State::Paused,
            _ if coverage.protected_hosts == 0 && coverage.running == 0 => State::Unprotected,
            Mode::Observe => State::Observing,
            Mode::Enforce => State::Enforcing,
            Mode::Contain => State::Containing,
        };
        let best_effort = policy.is_ok_and(|policy| policy.document().containment.best_effort == Some(true));
        Ok(Status {
            sentence: sentence(state, &coverage, concerns.len()),
            paused_until: settings
                .paused_until
                .filter(|_| state == State::Paused)
                .map(|until| format!("{until:.0}")),
            contain_unavailable: contain_obstacle().filter(|_| !best_effort),
            pending_approvals: self.questions.prompts().len(),
            enabled: settings.enabled,
            mode: settings.mode,
            state,
            coverage,
            concerns,
            withheld_tools,
            listeners,
        })
    }

    pub fn set_enabled(&self, enabled: bool) -> Result<Status> {
        if let Some(file) = &self.options.guard.enabled_file {
            let parent = || file.parent().map_or(Ok(()), fs::create_dir_all);
            let outcome = if enabled {
                parent().and_then(|()| fs::write(file, ""))
            } else {
                fs::remove_file(file)
            };
            match outcome {
                Err(error) if error.kind() == ErrorKind::NotFound && !enabled => {}
                other => other.map_err(|error| Failure::failed(format!("{}: {error}", file.display())))?,
            }
        }
        // An enabled file switches off only the processes that were given it.
        if enabled || self.options.guard.enabled_file.is_none() {
            Settings::update(&self.home, |settings| {
                (settings.enabled, settings.paused_until) = (enabled, None)
            })?;
        }
        self.switched(
            "toggle",
            format!("Protection turned {}", if enabled { "on" } else { "off" }),
            !enabled,
        )
    }

    pub fn set_mode(&self, mode: Mode) -> Result<Status> {
        if let Some(fixed) = self.options.guard.mode.filter(|fixed| *fixed != mode) {
            return Err(Failure::invalid(format!(
                "This process was started with --mode {fixed}, which the switch cannot change"
            )));
        }
        if mode == Mode::Contain
            && let Some(obstacle) = self.status()?.contain_unavailable
        {
            return Err(Failure::invalid(obstacle));
        }
        Settings::update(&self.home, |settings| settings.mode = mode)?;
        self.switched("mode", format!("Mode set to {mode}"), mode == Mode::Observe)
    }

    pub fn pause(&self, minutes: u32) -> Result<Status> {
        if minutes > MAX_PAUSE_MINUTES {
            return Err(Failure::invalid(
                "A pause lasts at most a day. To stop for longer, turn protection off",
            ));
        }
        if !self.effective_settings().enabled {
            return Err(Failure::invalid(
                "Protection is off, so there is nothing to pause or resume",
            ));
        }
        let until = (minutes > 0).then(|| Timestamp::now() + Duration::from_secs(60 * u64::from(minutes)));
        Settings::update(&self.home, |settings| settings.paused_until = until)?;
        let paused = |until| {
            format!(
                "Protection paused for {}, until {until:.0}",
                counted(minutes as usize, "minute")
            )
        };
        self.switched(
            "pause",
            until.map_or_else(|| "Protection resumed".into(), paused),
            until.is_some(),
        )
    }

    /// The settings that traffic is under: the last good ones if the file is unreadable, and this process's flags on top.
    pub(crate) fn effective_settings(&self) -> Settings {
        let mut settings = Settings::in_force(&self.home);
        settings.mode = self.options.guard.mode.unwrap_or(settings.mode);
        settings.enabled &= self
            .options
            .guard
            .enabled_file
            .as_ref()
            .is_none_or(|file| file.exists());
        settings.policy_history = self.options.policy_history.unwrap_or(settings.policy_history);
        if let Some(address) = self.options.proxy_address {
            settings.listeners.proxy = address.to_string();
        }
        settings
    }

    fn switched(&self, switch: &str, sentence: String, lowers: bool) -> Result<Status> {
        self.record(switch, sentence, lowers);
        self.services.feed.ring(Change::Home);
        self.status()
    }
}

/// Hosts and programs are limited only where the policy lists some, so a server can start without those two.
fn contain_obstacle() -> Option<String> {
    let lacking = SANDBOX
        .limits
        .iter()
        .any(|status| !status.holds && !matches!(status.limit, Limit::Hosts | Limit::Programs));
    let missing = SANDBOX.missing().filter(|_| lacking)?;
    Some(format!(
        "This system cannot limit {missing}. Set containment.best_effort in the policy to use the limits that it has"
    ))
}

pub(crate) fn is_protected(host: &HostReport) -> bool {
    host.hook.as_ref().is_some_and(|hook| hook.status == HookStatus::Active)
        || host
            .files
            .iter()
            .flat_map(|file| &file.servers)
            .any(|server| server.status == ServerStatus::Protected)
}

fn coverage(scan: &HostScan, running: usize) -> Coverage {
    let servers = || {
        scan.servers()
            .map(|(_, _, server)| server)
            .filter(|server| !server.disabled)
    };
    let protected = || servers().filter(|server| server.status == ServerStatus::Protected);
    // A host that is not installed may share a hook's file with one that is.
    let hosts = || scan.hosts.iter().filter(|host| host.installed);
    Coverage {
        hosts: hosts().count(),
        protected_hosts: hosts().filter(|host| is_protected(host)).count(),
        servers: servers().count(),
        protected_servers: protected().count(),
        routed_servers: protected().filter(|server| server.route.is_some()).count(),
        running,
    }
}

/// What the user can do something about. A server that we cannot reach shows in the coverage instead.
fn gaps(scan: &HostScan) -> impl Iterator<Item = String> {
    let count = |status| {
        scan.servers()
            .filter(|(_, _, server)| server.status == status && !server.disabled)
            .count()
    };
    let servers = [
        (ServerStatus::Broken, "cannot start until protected again"),
        (ServerStatus::Unprotected, "not protected yet"),
    ]
    .map(|(status, text)| {
        Some(count(status))
            .filter(|count| *count > 0)
            .map(|count| format!("{} {text}.", counted(count, "server")))
    });
    let hooks = scan.hosts.iter().filter(|host| host.installed).filter_map(|host| {
        let hook = host.hook.as_ref().filter(|hook| hook.status != HookStatus::Active)?;
        Some(format!(
            "{}'s own shell is not protected. {}",
            host.name,
            hook.todo.as_deref().unwrap_or("Protect installs its hook.")
        ))
    });
    servers.into_iter().flatten().chain(hooks)
}

fn sentence(state: State, coverage: &Coverage, concerns: usize) -> String {
    let Coverage {
        protected_hosts,
        protected_servers,
        servers,
        running,
        ..
    } = *coverage;
    let covered = match (protected_hosts, servers) {
        (0, _) => counted(running, "running server"),
        (_, 0) => counted(protected_hosts, "agent"),
        _ => format!(
            "{protected_servers} of {} in {}",
            counted(servers, "server"),
            counted(protected_hosts, "agent")
        ),
    };
    let main = match state {
        State::Off => return "Protection is off: nothing is judged or blocked.".into(),
        State::Paused => return "Protection is paused: nothing is judged or blocked until the pause ends.".into(),
        State::Unprotected => return "No agent is protected yet.".into(),
        State::Observing => format!("Observing {covered}, and blocking nothing"),
        State::Enforcing => format!("Enforcing your policy on {covered}"),
        State::Containing => format!("Enforcing your policy in contain mode on {covered}"),
    };
    match concerns {
        0 => format!("{main}."),
        1 => format!("{main}; 1 thing needs attention."),
        _ => format!("{main}; {concerns} things need attention."),
    }
}

/// Whether anything accepts connections at one of our own listeners' addresses.
pub(crate) fn answers(address: &str) -> bool {
    let mut addresses = address.to_socket_addrs().into_iter().flatten();
    addresses.any(|address| TcpStream::connect_timeout(&address, CONNECT_PATIENCE).is_ok())
}
