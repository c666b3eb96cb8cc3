//! Checks the installation, and says how to fix each fault.

use std::process::{Command, Stdio};

use af_engine::Mode;
use af_guard::layers::AdministratorFile;
use af_hosts::{FileScope, HookStatus, HostScan, Protection, ServerStatus};
use af_proxy::http::proof::{Answerer, who_answers};
use af_store::{ScorerKind, Settings};

use crate::api::{ConcernKind, Diagnosis, Health};
use crate::evidence::{Assessment, SANDBOX, is_protected};
use crate::failure::Result;
use crate::text::counted;
use crate::{Control, questions};

const PROTECT: &str = "Run `agent-firewall hosts protect`, or press Protect all in the app.";

/// A diagnosis that has not been given its check's name yet.
pub(crate) struct Finding(Health, String, String);

pub(crate) fn fine(detail: impl ToString) -> Finding {
    Finding(Health::Ok, detail.to_string(), String::new())
}

pub(crate) fn fault(health: Health, detail: impl ToString, fix: impl ToString) -> Finding {
    Finding(health, detail.to_string(), fix.to_string())
}

fn failed_if(needed: bool) -> Health {
    if needed { Health::Failed } else { Health::Warning }
}

impl Control {
    pub fn doctor(&self) -> Result<Vec<Diagnosis>> {
        let settings = self.effective_settings();
        let scorers = self.check_scorers(&settings);
        let mut assessment = self.assess(&self.rescan());
        if assessment.overall.is_none() && scorers.iter().any(|Finding(health, ..)| *health == Health::Failed) {
            assessment.apply_to_all(
                Protection::Failing,
                "Calls are blocked while the scorer or the classifier fails.",
            );
        }
        let scan = &assessment.scan;
        let checks = [
            ("binary", vec![self.check_binary(&assessment)]),
            ("settings", vec![self.check_settings()]),
            ("policy", self.check_policies()),
            ("log", vec![self.check_log()]),
            ("hosts", check_hosts(&assessment)),
            ("hooks", check_hooks(scan)),
            ("listeners", self.check_listeners(scan, &settings)),
            ("approvals", vec![self.check_approvals()]),
            ("scorer", scorers),
            ("keychain", vec![self.check_keychain(&settings)]),
            ("sandbox", vec![self.check_sandbox(&settings)?]),
            ("collector", self.check_collector()),
        ];
        let name = |(check, findings): (&'static str, Vec<Finding>)| {
            findings.into_iter().map(move |Finding(health, detail, fix)| Diagnosis {
                check: check.into(),
                health,
                detail,
                fix,
            })
        };
        Ok(checks.into_iter().flat_map(name).collect())
    }

    fn check_binary(&self, assessment: &Assessment) -> Finding {
        let path = self.home.stable_binary();
        let needed = assessment.coverage.protected_hosts > 0
            || assessment
                .scan
                .servers()
                .any(|(_, _, server)| server.status == ServerStatus::Broken);
        if !path.exists() && !needed {
            return fine("not installed yet; protecting a host installs it");
        }
        let version = env!("CARGO_PKG_VERSION");
        match Command::new(&path).arg("--version").stdin(Stdio::null()).output() {
            Ok(output) if output.stdout.trim_ascii_end().ends_with(version.as_bytes()) => {
                fine(format!("{} is {version}", path.display()))
            }
            Ok(output) if output.status.success() => fault(
                Health::Warning,
                format!("{} is not version {version}", path.display()),
                PROTECT,
            ),
            Ok(output) => fault(
                Health::Failed,
                format!("{} ends with {}", path.display(), output.status),
                PROTECT,
            ),
            Err(error) => fault(
                Health::Failed,
                format!("{} does not start: {error}", path.display()),
                PROTECT,
            ),
        }
    }

    fn check_settings(&self) -> Finding {
        let mut settings = Settings::load(&self.home);
        settings
            .iter_mut()
            .for_each(|settings| settings.obey(crate::team::lock()));
        match settings {
            Ok(settings) if settings.is_on(af_store::Timestamp::now()) && settings.mode == Mode::Observe => fault(
                Health::Warning,
                "the mode is observe, so nothing is blocked",
                "Run `agent-firewall mode enforce`.",
            ),
            Ok(settings) if settings.is_on(af_store::Timestamp::now()) => {
                fine(format!("protection is on, in {} mode", settings.mode))
            }
            Ok(_) => fault(
                Health::Warning,
                "protection is off or paused",
                "Run `agent-firewall enable`.",
            ),
            Err(error) => fault(
                Health::Failed,
                error,
                "Repair the file, or run `agent-firewall enable` to go back to the last good settings.",
            ),
        }
    }

    fn check_policies(&self) -> Vec<Finding> {
        let mut findings = vec![self.check_policy_file()];
        if AdministratorFile::read().is_some_and(|file| file.parse().is_ok()) {
            findings.push(fine(format!(
                "the administrator's {} is valid",
                AdministratorFile::path().display()
            )));
        }
        findings.extend(self.team_concerns().into_iter().map(|concern| match concern.kind {
            ConcernKind::Administrator => fault(Health::Failed, concern.message, "Tell your administrator."),
            _ => fault(
                Health::Warning,
                concern.message,
                "Run `agent-firewall trust` in the project to see it.",
            ),
        }));
        findings
    }

    fn check_policy_file(&self) -> Finding {
        let path = self.policy_path();
        match self.saved_policy() {
            Ok(_) if path.exists() => fine(format!("{} is valid", path.display())),
            Ok(_) => fine("the default policy is in force"),
            Err(error) => fault(
                Health::Failed,
                error,
                format!("Correct {}, or roll back under Policy in the app.", path.display()),
            ),
        }
    }

    fn check_log(&self) -> Finding {
        match self.db().and_then(|db| {
            Ok(db
                .check_writable(&self.home)
                .and_then(|()| db.count(&Default::default()))?)
        }) {
            Ok(count) => fine(format!("holds {}", counted(count as usize, "event"))),
            Err(error) => fault(
                Health::Failed,
                error,
                format!(
                    "Check that {} is writable, that its disk has room, and that no other program holds firewall.db.",
                    self.home.dir().display()
                ),
            ),
        }
    }

    fn check_listeners(&self, scan: &HostScan, settings: &Settings) -> Vec<Finding> {
        let (own, _) = self.services.condition();
        let check = |name: &str, address: &str, start: &str| match own
            .iter()
            .find(|own| own.address == address)
            .and_then(|own| own.error.as_ref())
        {
            Some(error) => fault(
                Health::Failed,
                error,
                "Free the port, or choose another address in Settings.",
            ),
            None => match who_answers(&self.home, address) {
                Answerer::Us => fine(format!("our {name} answers on {address}")),
                Answerer::Stranger => fault(
                    Health::Failed,
                    format!("another program listens on {address}, in the {name}'s place"),
                    "Stop that program, or choose another address in Settings.",
                ),
                Answerer::Nobody => fault(
                    Health::Failed,
                    format!("the {name} is not running on {address}"),
                    format!("Start the app, or run `agent-firewall {start}`."),
                ),
            },
        };
        let listeners = &settings.listeners;
        let routed = scan.servers().any(|(_, _, server)| server.route.is_some());
        let proxy = if routed {
            check("MCP proxy", &listeners.proxy, "serve")
        } else {
            fine("no remote server needs the MCP proxy")
        };
        [proxy]
            .into_iter()
            .chain(
                listeners
                    .gateway_enabled
                    .then(|| check("REST gateway", &listeners.gateway, "gateway")),
            )
            .collect()
    }

    fn check_approvals(&self) -> Finding {
        if questions::is_open(&self.home) {
            return fine("the app or `agent-firewall watch` takes the questions");
        }
        fault(
            Health::Warning,
            "the app is not running, so what needs approval is blocked",
            "Start the app, or run `agent-firewall watch` in a terminal.",
        )
    }

    /// Sends each service that the settings name a harmless sample. With none, there is nothing to say.
    fn check_scorers(&self, settings: &Settings) -> Vec<Finding> {
        const FIX: &str = "Check its address and key under Settings, or switch it off there.";
        let tests = [
            (settings.scorer.kind != ScorerKind::Offline).then(|| ("scorer", self.test_scorer(None))),
            (!settings.classifier.url.is_empty()).then(|| ("classifier", self.test_classifier())),
        ];
        let finding = |(name, outcome): (&str, Result<String>)| match outcome {
            Ok(_) => fine(format!("the {name} answers")),
            Err(error) => fault(
                Health::Failed,
                format!("the {name} fails a harmless sample: {error}"),
                FIX,
            ),
        };
        tests.into_iter().flatten().map(finding).collect()
    }

    fn check_keychain(&self, settings: &Settings) -> Finding {
        let needed = settings.scorer.kind == ScorerKind::Typesafe;
        match af_store::keychain::get(&self.home) {
            Ok(Some(_)) => fine("holds a TypeSafe key"),
            Ok(None) if needed => fault(
                Health::Failed,
                "TypeSafe is the scorer, and no key is stored",
                "Run `agent-firewall key set`.",
            ),
            Ok(None) => fine("works; no key is needed"),
            Err(error) if needed => fault(
                Health::Failed,
                error,
                "Unlock or install the system's keychain, or choose the offline scorer.",
            ),
            Err(_) => fine("not available, and only the TypeSafe scorer needs it"),
        }
    }

    fn check_sandbox(&self, settings: &Settings) -> Result<Finding> {
        let Some(missing) = SANDBOX.missing() else {
            return Ok(fine(format!("{} can enforce every limit", SANDBOX.mechanism)));
        };
        let stops_servers = settings.mode == Mode::Contain && self.status()?.contain_unavailable.is_some();
        let fix = "Use enforce mode, or set containment.best_effort in the policy to use the limits that hold.";
        Ok(fault(
            failed_if(stops_servers),
            format!("this system cannot limit {missing}"),
            fix,
        ))
    }
}

fn check_hosts(assessment: &Assessment) -> Vec<Finding> {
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

fn check_hooks(scan: &HostScan) -> Vec<Finding> {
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
                (HookStatus::Broken, _) => {
                    fault(Health::Failed, format!("{name}: altered, or its program is gone"), fix)
                }
            })
        })
        .collect();
    if findings.is_empty() {
        vec![fine("no host with hooks was found")]
    } else {
        findings
    }
}
