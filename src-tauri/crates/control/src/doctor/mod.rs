//! Checks the installation, and says how to fix each fault.

mod dependencies;
mod files;
mod hosts;

use af_hosts::Protection;

use self::hosts::{check_hooks, check_hosts};
use crate::Control;
use crate::api::{Diagnosis, Health};
use crate::failure::Result;

const PROTECT: &str = "Run `agent-firewall hosts protect`, or press Protect all in the app.";
const TIGHTEN: &str = "Set a rule to ask or block, or choose another template under Policy in the app.";

/// A diagnosis that has not been given its check's name yet.
struct Finding(Health, String, String);

fn fine(detail: impl ToString) -> Finding {
    Finding(Health::Ok, detail.to_string(), String::new())
}

fn fault(health: Health, detail: impl ToString, fix: impl ToString) -> Finding {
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
            ("policy", self.check_policies(&assessment)),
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
}
