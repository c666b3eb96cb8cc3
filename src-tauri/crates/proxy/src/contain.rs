//! Decides a server's sandbox from the mode, the policy and the flags, and logs what the sandbox refuses.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use af_engine::policy::{Containment, ServerPolicy};
use af_engine::{Authority, Decision, Event, Layer, Mode, Transport};
use af_sandbox::{Ceiling, Destination, Gatekeeper, Grants, HostList, Refusal, Report, Request, Sandbox, SandboxError};
use af_store::{Run, RunGuard};
use parking_lot::Mutex;

use af_guard::scorers::SECRET_ENV;
use af_guard::{Guard, Origin};

/// The rule that events and exceptions name for a host without a grant.
pub const HOSTS_RULE: &str = "containment.hosts";
/// A server that retries in a loop must not fill the log: within this time, each host and port is logged once.
const QUIET: Duration = Duration::from_secs(10);
const MOST_HOSTS: usize = 100;

/// What the command line asks for, in any mode.
#[derive(Debug, Clone, Default)]
pub struct Flags {
    pub no_network: bool,
    pub grants: Grants,
}

/// A server to start.
#[derive(Debug, Clone, Default)]
pub struct Launch {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    /// Variables on top of ours.
    pub env: Vec<(OsString, OsString)>,
    /// Ours, if none is given.
    pub cwd: Option<PathBuf>,
    pub flags: Flags,
}

pub fn grants(policy: &Containment) -> Grants {
    let Containment {
        hosts,
        read,
        write,
        programs,
        best_effort,
        enabled,
    } = policy.clone();
    Grants {
        hosts: hosts.unwrap_or_default(),
        read: read.unwrap_or_default(),
        write: write.unwrap_or_default(),
        programs: programs.unwrap_or_default(),
        best_effort: best_effort.unwrap_or_default(),
        exempt: enabled == Some(false),
    }
}

/// The user's grants, without the ways out of the sandbox that a layer closes.
pub fn grants_under_layers(policy: &ServerPolicy) -> Grants {
    let mut grants = grants(&policy.containment);
    for layer in &policy.layers {
        grants.exempt &= layer.containment.enabled != Some(true);
        grants.best_effort &= layer.containment.best_effort != Some(false);
        // To list programs at all is to forbid the others.
        if grants.programs.is_empty() && layer.authority == Authority::Project {
            grants.programs = layer.containment.programs.clone().unwrap_or_default();
        }
    }
    grants
}

/// The administrator's grants, which give nothing and limit everybody else's.
pub fn ceiling(policy: &ServerPolicy) -> Option<&Containment> {
    let administrators = policy
        .layers
        .iter()
        .find(|layer| layer.authority == Authority::Administrator);
    administrators.map(|layer| &layer.containment)
}

fn with_policy<T>(guard: &Guard, origin: &Origin, read: impl FnOnce(&ServerPolicy) -> T) -> T {
    read(
        guard
            .policy_for(&guard.snapshot().policy, origin)
            .for_server(&origin.server_id()),
    )
}

/// What the policy grants `origin` now.
pub(crate) fn policy_grants(guard: &Guard, origin: &Origin) -> Grants {
    with_policy(guard, origin, grants_under_layers)
}

pub(crate) fn is_grantable(guard: &Guard, origin: &Origin, destination: &Destination) -> bool {
    with_policy(guard, origin, |policy| {
        let most = ceiling(policy).and_then(|ceiling| ceiling.hosts.as_ref());
        let is_readable = policy.each().all(|layer| layer.fault.is_none());
        is_readable && most.is_none_or(|hosts| HostList::of_valid(hosts).allows(destination))
    })
}

/// The event of a connection that is not made.
pub(crate) fn refusal_event(origin: &Origin, refusal: &Refusal) -> Event {
    Event {
        transport: Transport::Egress,
        method: "connect".into(),
        name: refusal.destination.host.clone(),
        uri: refusal.destination.to_string(),
        policy_rule: HOSTS_RULE.into(),
        decided_by: if refusal.is_final {
            Authority::Administrator
        } else {
            Authority::User
        },
        ..event(origin, Decision::Blocked, "host not granted", refusal.explanation())
    }
}

/// The sandbox that `launch` gets now, which is none if nothing asks for one.
pub fn sandbox(guard: &Arc<Guard>, origin: &Origin, launch: &Launch) -> Result<Sandbox, SandboxError> {
    let keeper = PolicyKeeper {
        guard: Arc::clone(guard),
        origin: origin.clone(),
        logged: Recent::default(),
    };
    Sandbox::new(request(guard, origin, launch)?, keeper)
        .inspect_err(|error| log_refusal_to_start(guard, origin, error))
}

/// For a server that an agent under `run` starts. It shares that agent's sandbox, with what its own flags add.
pub fn sandbox_inside_agent(launch: &Launch) -> Result<Sandbox, SandboxError> {
    struct NoHosts;

    impl Gatekeeper for NoHosts {
        fn granted(&self) -> Vec<String> {
            Vec::new()
        }

        fn overrule(&self, _: &Refusal) -> bool {
            false
        }
    }

    let request = Request {
        no_network: launch.flags.no_network,
        flags: launch.flags.grants.clone(),
        command: launch.command.clone(),
        cwd: std::env::current_dir().unwrap_or_default(),
        user_home: std::env::home_dir().unwrap_or_default(),
        ..Request::default()
    };
    Sandbox::new(request, NoHosts)
}

pub(crate) fn log_refusal_to_start(guard: &Guard, origin: &Origin, error: &SandboxError) {
    guard.record(event(
        origin,
        Decision::Blocked,
        "cannot be contained",
        error.to_string(),
    ));
}

pub(crate) fn request(guard: &Guard, origin: &Origin, launch: &Launch) -> Result<Request, SandboxError> {
    let snapshot = guard.snapshot();
    let options = guard.options();
    let json_log = options.json_log.as_ref().and_then(|log| log.file.clone());
    let own_files = [
        Some(guard.home().dir().into()),
        options.policy_file.clone(),
        options.enabled_file.clone(),
        json_log,
    ];
    let is_passed = |(name, _): &&(OsString, OsString)| !SECRET_ENV.iter().any(|secret| name == secret);
    let policy = policy_grants(guard, origin);
    let most = with_policy(guard, origin, |policy| ceiling(policy).cloned().unwrap_or_default());
    Ok(Request {
        ceiling: Ceiling {
            hosts: most.hosts,
            read: most.read,
            write: most.write,
            programs: most.programs,
            forbids_best_effort: most.best_effort == Some(false),
        },
        contain: snapshot.on && snapshot.mode == Mode::Contain && !policy.exempt,
        no_network: launch.flags.no_network,
        policy,
        flags: launch.flags.grants.clone(),
        command: launch.command.clone(),
        env: launch.env.iter().filter(is_passed).cloned().collect(),
        cwd: launch.cwd.clone().unwrap_or_else(|| guard.machine().cwd.clone().into()),
        user_home: guard.machine().home.clone().into(),
        own_files: own_files
            .into_iter()
            .flatten()
            .map(std::path::absolute)
            .collect::<Result<_, _>>()?,
        agent: None,
    })
}

/// Lists this process as running in that sandbox, for as long as the result lives, and warns of limits that it lacks.
pub fn announce(guard: &Guard, origin: &Origin, report: &Report) -> Option<RunGuard> {
    warn_of_gaps(guard, origin, report);
    let stored = if report.limits.is_empty() {
        None
    } else {
        serde_json::to_value(report).ok()
    };
    let mut run = Run::new(
        &origin.host,
        &origin.server,
        guard.snapshot().mode,
        stored.unwrap_or_default(),
    );
    run.mode_is_fixed = guard.options().mode.is_some();
    let absolute = |file: Option<&std::path::Path>| std::path::absolute(file?).ok();
    run.enabled_file = absolute(guard.options().enabled_file.as_deref());
    run.policy_file = absolute(guard.options().policy_file.as_deref());
    run.folder = origin.workplace.folder.clone();
    run.is_remote = matches!(origin.transport, Transport::Http | Transport::Gateway);
    run.register(guard.home())
        .inspect_err(|error| tracing::warn!("the app will not see this server running: {error}"))
        .ok()
}

pub(crate) fn warn_of_gaps(guard: &Guard, origin: &Origin, report: &Report) {
    if let Some(missing) = report.missing() {
        warn(
            guard,
            origin,
            "not fully contained",
            format!("Started with best effort. These limits do not hold: {missing}"),
        );
    }
}

/// Says what the command line asks for in vain.
pub fn warn_of_cuts(guard: &Guard, origin: &Origin, sandbox: &Sandbox) {
    if !sandbox.cuts().is_empty() {
        let cuts = sandbox.cuts().join(", ");
        let detail = format!("The administrator's policy grants less than is asked for here: {cuts}");
        warn(guard, origin, "limited by the administrator", detail);
    }
}

/// Says what may have gone wrong, when a server in `sandbox` has failed.
pub fn advise(guard: &Guard, origin: &Origin, sandbox: &Sandbox) {
    if let Some(advice) = sandbox.advice() {
        warn(guard, origin, "failed in the sandbox", advice);
    }
}

fn warn(guard: &Guard, origin: &Origin, reason: &str, detail: String) {
    tracing::warn!("{detail}");
    guard.record(event(origin, Decision::Flagged, reason, detail));
}

fn event(origin: &Origin, decision: Decision, reason: &str, detail: String) -> Event {
    let event = Event {
        decision,
        layer: Some(Layer::Containment),
        reason: reason.into(),
        detail,
        ..Event::default()
    };
    Event {
        transport: Transport::System,
        ..origin.attribute(event)
    }
}

/// Gives a server the hosts that the policy grants at each moment, and logs those that it is refused.
struct PolicyKeeper {
    guard: Arc<Guard>,
    origin: Origin,
    logged: Recent,
}

impl Gatekeeper for PolicyKeeper {
    fn granted(&self) -> Vec<String> {
        policy_grants(&self.guard, &self.origin).hosts
    }

    fn is_grantable(&self, destination: &Destination) -> bool {
        is_grantable(&self.guard, &self.origin, destination)
    }

    fn overrule(&self, refusal: &Refusal) -> bool {
        if self.logged.is_due(&refusal.destination) {
            self.guard.record(refusal_event(&self.origin, refusal));
        }
        false
    }
}

/// The refusals that have lately been logged.
#[derive(Default)]
pub(crate) struct Recent(Mutex<HashMap<Destination, Instant>>);

impl Recent {
    /// Whether to log this one. If so, it counts as logged.
    pub fn is_due(&self, destination: &Destination) -> bool {
        let mut recent = self.0.lock();
        recent.retain(|_, logged| logged.elapsed() < QUIET);
        let is_due = recent.len() < MOST_HOSTS && !recent.contains_key(destination);
        if is_due {
            recent.insert(destination.clone(), Instant::now());
        }
        is_due
    }
}
