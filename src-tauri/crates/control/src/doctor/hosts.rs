//! The checks of each host's servers and hook.

use af_hosts::{FileScope, HookStatus, HostScan, Protection, ServerStatus};

use super::{Finding, PROTECT, TIGHTEN, failed_if, fault, fine};
use crate::api::Health;
use crate::evidence::{Assessment, ONLY_FLAGS, is_protected};
use crate::text::counted;

pub(super) fn check_hosts(assessment: &Assessment) -> Vec<Finding> {
    let scan = &assessment.scan;
    let mut findings: Vec<_> = scan
        .problems()
        .map(|problem| fault(Health::Failed, problem, "Correct it; we leave a broken file alone."))
        .collect();
    let is_overall = |reason: &String| {
        assessment
            .overall
            .as_ref()
            .is_some_and(|(_, overall)| overall == reason)
    };
    for (host, file, server) in scan.servers().filter(|(.., server)| !is_overall(&server.reason)) {
        let protect = match file.scope {
            FileScope::Project => {
                "Turn on \"Protect project files too\" in Settings, or give `hosts protect` its --root."
            }
            _ => PROTECT,
        };
        let hand_back = format!(
            "Run `agent-firewall hosts unprotect --host {} --server {}`.",
            host.id,
            shell_word(&server.name)
        );
        let (health, what, fix) = match (server.state, server.status) {
            (Protection::Failing, ServerStatus::Broken) => (Health::Failed, "is not protected", protect),
            (Protection::Failing, _) => (Health::Failed, "does not work", "Put that right, and restart the host."),
            (Protection::NeedsSignIn, _) => (Health::Failed, "does not work", &*hand_back),
            (Protection::Bypassed, _) => (Health::Warning, "is not protected yet", &*host.restart),
            (Protection::Observing, _) if server.reason == ONLY_FLAGS => (Health::Warning, "is only observed", TIGHTEN),
            (Protection::Observing, _) => (Health::Warning, "is only observed", "Start it without that flag."),
            (Protection::Unprotected, ServerStatus::Unprotected) => (Health::Warning, "is not protected", protect),
            (Protection::Unprotected, _) => (
                Health::Warning,
                "is not protected",
                "Remove it from the host unless you trust it.",
            ),
            _ => continue,
        };
        let detail = format!(
            "{}: {} {what}. {}",
            host.name,
            server.name,
            server.reason.trim_end_matches(fix)
        );
        findings.push(fault(health, detail.trim_end(), fix));
    }
    let count = |fits: fn(Protection) -> bool| scan.servers().filter(|(.., server)| fits(server.state)).count();
    let protected = count(is_protected);
    let mut summary = format!("{} protected", counted(protected, "server"));
    let more = [
        (count(|state| state == Protection::Ready), "of them from the next start"),
        (
            count(|state| state == Protection::Hooked),
            "more judged by a host's hook",
        ),
    ];
    for (count, how) in more.into_iter().filter(|(count, _)| *count > 0) {
        summary += &format!(", {count} {how}");
    }
    match &assessment.overall {
        Some((state, reason)) if assessment.coverage.protected_servers + assessment.coverage.running > 0 => {
            findings.push(fault(
                failed_if(*state == Protection::Failing),
                reason,
                "See the checks of the settings, the policy and the scorer.",
            ));
        }
        _ if protected > 0 || findings.is_empty() => findings.push(fine(summary)),
        _ => {}
    }
    findings
}

/// The user may paste the command, and whoever wrote a project's file chose the name.
fn shell_word(name: &str) -> String {
    if name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
        name.into()
    } else {
        format!("'{}'", name.replace('\'', r"'\''"))
    }
}

pub(super) fn check_hooks(scan: &HostScan) -> Vec<Finding> {
    let installed = scan.hosts.iter().filter(|host| host.installed);
    let findings: Vec<_> = installed
        .filter_map(|host| {
            let name = &host.name;
            let hook = host.hook.as_ref()?;
            let fix = hook.todo.as_deref().unwrap_or(PROTECT);
            let note = hook.note.as_ref().map(|note| format!(". {note}")).unwrap_or_default();
            Some(match (hook.status, hook.state) {
                (HookStatus::Outdated, _) => fault(Health::Warning, format!("{name}: installed only in part"), fix),
                (_, Protection::Partial) => fault(
                    Health::Warning,
                    format!("{name}: installed, but only partly active"),
                    fix,
                ),
                (HookStatus::Active, Protection::Protected) => fine(format!("{name}: installed{note}")),
                (HookStatus::Active, state) => fault(
                    failed_if(state == Protection::Failing),
                    format!("{name}: installed{note}"),
                    "See the checks of the settings, the policy and the scorer.",
                ),
                (HookStatus::NeedsUser, _) => fault(Health::Warning, format!("{name}: installed, but not active"), fix),
                (HookStatus::Missing, _) => fault(Health::Warning, format!("{name}: not installed"), fix),
                (HookStatus::Broken, _) => fault(
                    Health::Failed,
                    format!("{name}: altered, or its program cannot be run"),
                    fix,
                ),
            })
        })
        .collect();
    if findings.is_empty() {
        vec![fine("no host with hooks was found")]
    } else {
        findings
    }
}
