//! What needs the user's attention about servers and hooks, as sentences for the status.

use af_engine::Mode;
use af_hosts::{FileScope, HookStatus, Protection, ServerStatus};

use crate::api::{Concern, ConcernKind};
use crate::evidence::{Assessment, POLICY_BROKEN, sandbox_of, stale_sandbox};
use crate::text::counted;

/// More servers than this with one fault are counted, not named.
const NAMED: usize = 3;

/// The gravest first. A server that we cannot reach shows in the coverage instead.
pub(crate) fn of(assessment: &Assessment) -> Vec<Concern> {
    let mut concerns = Vec::new();
    let mut raise = |kind, message: String| concerns.push(Concern { kind, message });
    let scan = &assessment.scan;
    if let Some(failure) = &assessment.scorer_failure {
        raise(ConcernKind::Scorer, failure.clone());
    }
    for problem in scan.problems() {
        raise(ConcernKind::HostConfig, problem.to_string());
    }
    let faults = [
        (Protection::Failing, ConcernKind::Failing, "cannot work"),
        (
            Protection::NeedsSignIn,
            ConcernKind::Failing,
            "cannot sign in through the firewall",
        ),
        (
            Protection::Bypassed,
            ConcernKind::Restart,
            "must restart to go through the firewall",
        ),
        (
            Protection::Observing,
            ConcernKind::Unprotected,
            "only observed, with nothing blocked",
        ),
    ];
    for (state, kind, summary) in faults {
        servers_in(assessment, state, summary)
            .into_iter()
            .for_each(|message| raise(kind, message));
    }
    unprotected(assessment)
        .chain(hooks(assessment))
        .chain(assessment.uncontained_shells.iter().cloned())
        .for_each(|message| raise(ConcernKind::Unprotected, message));
    concerns.extend(sandboxes(assessment));
    concerns
}

fn servers_in(assessment: &Assessment, state: Protection, summary: &str) -> Vec<String> {
    let is_told = |reason: &String| {
        let overall = assessment.overall.as_ref().map(|(_, reason)| reason);
        [overall, assessment.scorer_failure.as_ref()].contains(&Some(reason)) || reason == POLICY_BROKEN
    };
    let servers = assessment
        .scan
        .servers()
        .filter(|(.., server)| server.state == state && !is_told(&server.reason));
    let named: Vec<_> = servers
        .map(|(host, _, server)| format!("The server {} in {}: {}", server.name, host.name, server.reason))
        .collect();
    if named.len() > NAMED {
        vec![format!("{} {summary}.", counted(named.len(), "server"))]
    } else {
        named
    }
}

fn unprotected(assessment: &Assessment) -> impl Iterator<Item = String> {
    let open = assessment
        .scan
        .servers()
        .filter(|(.., server)| server.status == ServerStatus::Unprotected && !server.disabled);
    let may_change_projects = assessment.evidence.settings.protect_projects;
    let (waiting, others): (Vec<_>, Vec<_>) =
        open.partition(|(_, file, _)| file.scope == FileScope::Project && !may_change_projects);
    let switch = "in projects not protected yet: turn on \"Protect project files too\" in Settings";
    let counts = [(others.len(), "not protected yet"), (waiting.len(), switch)];
    let counts = counts.into_iter().filter(|(count, _)| *count > 0);
    counts.map(|(count, what)| format!("{} {what}.", counted(count, "server")))
}

fn hooks(assessment: &Assessment) -> impl Iterator<Item = String> {
    let installed = assessment.scan.hosts.iter().filter(|host| host.installed);
    installed.filter_map(|host| {
        let hook = host.hook.as_ref()?;
        if hook.state == Protection::Observing && assessment.overall.is_none() {
            return Some(format!("{}'s own shell: {}", host.name, hook.note.as_ref()?));
        }
        if hook.status == HookStatus::Active && hook.state != Protection::Partial {
            return None;
        }
        let todo = hook.todo.as_deref().unwrap_or("Protect installs its hook.");
        let how = if hook.state == Protection::Partial {
            "only partly protected"
        } else {
            "not protected"
        };
        Some(format!("{}'s own shell is {how}. {todo}", host.name))
    })
}

fn sandboxes(assessment: &Assessment) -> Option<Concern> {
    let evidence = &assessment.evidence;
    let sandboxed = evidence
        .runs
        .iter()
        .filter(|run| sandbox_of(run).is_sandboxed() && !sandbox_of(run).agent)
        .count();
    if sandboxed > 0 && !evidence.is_on {
        return Some(Concern {
            kind: ConcernKind::StillContained,
            message: format!("{} will stay sandboxed until restarted.", counted(sandboxed, "server")),
        });
    }
    let is_stale = |run: &&af_store::Run| {
        let containing = evidence.is_on && evidence.mode_of(run) == Mode::Contain;
        evidence.policy_error.is_none() && stale_sandbox(run, containing, evidence).is_some()
    };
    let stale = evidence.runs.iter().filter(is_stale).count();
    (stale > 0).then(|| Concern {
        kind: if evidence.is_containing() {
            ConcernKind::Restart
        } else {
            ConcernKind::StillContained
        },
        message: format!(
            "{} must restart for the sandbox to match the mode and the policy.",
            counted(stale, "server")
        ),
    })
}
