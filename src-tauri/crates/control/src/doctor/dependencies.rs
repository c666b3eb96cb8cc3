//! The checks of what must run or answer: listeners, approvals, scorers, the keychain, the sandbox and the collector.

use af_engine::Mode;
use af_hosts::HostScan;
use af_proxy::http::proof::{Answerer, who_answers};
use af_store::{ScorerKind, Settings};

use super::{Finding, failed_if, fault, fine};
use crate::api::Health;
use crate::evidence::SANDBOX;
use crate::failure::Result;
use crate::text::counted;
use crate::{Control, questions};

impl Control {
    pub(super) fn check_listeners(&self, scan: &HostScan, settings: &Settings) -> Vec<Finding> {
        let (own, _) = self.background.condition();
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

    pub(super) fn check_approvals(&self) -> Finding {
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
    pub(super) fn check_scorers(&self, settings: &Settings) -> Vec<Finding> {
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

    pub(super) fn check_keychain(&self, settings: &Settings) -> Finding {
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

    pub(super) fn check_sandbox(&self, settings: &Settings) -> Result<Finding> {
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

    /// With sending off there is nothing to say.
    pub(super) fn check_collector(&self) -> Vec<Finding> {
        let status = match self.collector_status() {
            Ok(status) if status.on => status,
            Ok(_) => return Vec::new(),
            Err(error) => return vec![fault(Health::Failed, error, "See the check of the log.")],
        };
        let waiting = format!("{} waiting", counted(status.waiting as usize, "event"));
        let state = match status.error {
            Some(error) => fault(
                Health::Failed,
                format!("{error}; {waiting}"),
                "Put that right; a changed variable needs a restart of the app or `serve`. The events are then sent.",
            ),
            None if !status.running => fault(
                Health::Warning,
                format!("nothing is sending; {waiting}"),
                "Start the app, or run `agent-firewall serve`.",
            ),
            None => fine(format!("events go to {}; {waiting}", status.endpoint)),
        };
        let fix = "Check the collector's limits, or keep more events in Settings.";
        let loss = status.loss.map(|loss| fault(Health::Warning, loss, fix));
        [state].into_iter().chain(loss).collect()
    }
}
