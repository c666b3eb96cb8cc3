//! What this system can contain, and what a running server's sandbox really is.

use std::sync::LazyLock;

use af_engine::Transport;
use af_engine::policy::server_id;
use af_guard::{Origin, Workplace, layers};
use af_proxy::contain::grants_under_layers;
use af_sandbox::{Grants, Limit, Report, Support};
use af_store::Run;

use super::Evidence;

pub(crate) static SANDBOX: LazyLock<Support> = LazyLock::new(af_sandbox::probe);

/// Hosts and programs are limited only where the policy lists some, so a server can start without those two.
pub(crate) fn contain_obstacle() -> Option<String> {
    let lacking = SANDBOX
        .limits
        .iter()
        .any(|status| !status.holds && !matches!(status.limit, Limit::Hosts | Limit::Programs));
    let missing = SANDBOX.missing().filter(|_| lacking)?;
    Some(format!("This system cannot limit {missing}"))
}

pub(crate) fn sandbox_of(run: &Run) -> Report {
    serde_json::from_value(run.containment.clone()).unwrap_or_default()
}

/// Why a start now would give this server another sandbox, if it would.
pub(crate) fn stale_sandbox(run: &Run, containing: bool, evidence: &Evidence) -> Option<&'static str> {
    let report = sandbox_of(run);
    let why = match (report.contain, containing) {
        // It starts no server, so it never has one.
        _ if run.is_remote => return None,
        (false, true) => "It started outside contain mode. Restart it to put it in the sandbox.",
        (true, false) => "It stays in its sandbox until it is restarted.",
        _ => "Its grants have changed. Restart it to apply them.",
    };
    report
        .needs_restart(containing, &grants_now(run, evidence))
        .then_some(why)
}

/// The sandbox of `run`, with the hosts that it can reach now.
pub(crate) fn current_sandbox(run: &Run, evidence: &Evidence) -> Report {
    sandbox_of(run).with_policy_hosts(grants_now(run, evidence).hosts)
}

fn grants_now(run: &Run, evidence: &Evidence) -> Grants {
    let origin = Origin {
        // Unlike a wrapper's, this process's own folder is not among its projects.
        transport: Transport::Http,
        workplace: Workplace {
            folder: run.folder.clone(),
            ..Workplace::default()
        },
        ..Origin::default()
    };
    let policy = layers::in_projects(&evidence.policy, &evidence.home, &evidence.machine, &origin);
    grants_under_layers(policy.for_server(&server_id(&run.host, &run.server)))
}
