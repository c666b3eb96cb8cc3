//! The checks of our own files: the installed program, the settings, the policies and the log.

use std::process::{Command, Stdio};

use af_engine::Mode;
use af_guard::layers::AdministratorFile;
use af_hosts::ServerStatus;
use af_store::Settings;

use super::{Finding, PROTECT, TIGHTEN, fault, fine};
use crate::Control;
use crate::api::{ConcernKind, Health};
use crate::evidence::Assessment;
use crate::text::counted;

impl Control {
    pub(super) fn check_binary(&self, assessment: &Assessment) -> Finding {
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

    pub(super) fn check_settings(&self) -> Finding {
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

    pub(super) fn check_policies(&self, assessment: &Assessment) -> Vec<Finding> {
        let mut findings = vec![self.check_policy_file(assessment)];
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

    fn check_policy_file(&self, assessment: &Assessment) -> Finding {
        let path = self.policy_path();
        match self.saved_policy() {
            Ok(_) if assessment.only_flags() => fault(
                Health::Warning,
                "the policy in use only flags, so nothing is blocked",
                TIGHTEN,
            ),
            Ok(_) if path.exists() => fine(format!("{} is valid", path.display())),
            Ok(_) => fine("the default policy is in force"),
            Err(error) => fault(
                Health::Failed,
                error,
                format!("Correct {}, or roll back under Policy in the app.", path.display()),
            ),
        }
    }

    pub(super) fn check_log(&self) -> Finding {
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
}
