//! Asks the user about each host that an agent has no grant for. The answers are kept here, out of its reach.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use af_engine::{Action, Approval, Decision, Event, Layer, Narrowest, Offence, Verdict};
use af_guard::ask::{self, Question};
use af_guard::{ASK_TIMEOUT, Guard, Origin};
use af_sandbox::{Destination, Gatekeeper, HostList, Refusal};
use parking_lot::Mutex;

use super::guarded::RefusedChanges;
use super::record::Record;
use crate::contain::{self, HOSTS_RULE, Recent};

pub(super) struct Asker {
    guard: Arc<Guard>,
    origin: Origin,
    record: Arc<Record>,
    refused_changes: Arc<RefusedChanges>,
    /// Each answer lasts as long as the run.
    approved: Mutex<Vec<String>>,
    denied: Mutex<Vec<String>>,
    logged: Recent,
}

impl Asker {
    pub fn new(
        guard: &Arc<Guard>,
        origin: &Origin,
        record: &Arc<Record>,
        refused_changes: &Arc<RefusedChanges>,
    ) -> Self {
        Self {
            guard: Arc::clone(guard),
            origin: origin.clone(),
            record: Arc::clone(record),
            refused_changes: Arc::clone(refused_changes),
            approved: Mutex::default(),
            denied: Mutex::default(),
            logged: Recent::default(),
        }
    }

    fn ask(&self, event: &Event, verdict: &Verdict) -> Approval {
        let time = self.guard.options().ask_timeout.unwrap_or(ASK_TIMEOUT);
        let question = Question {
            host: event.host.clone(),
            server: event.server.clone(),
            method: event.method.clone(),
            name: event.name.clone(),
            verdict: verdict.clone(),
            timeout_ms: time.as_millis().try_into().unwrap_or(u64::MAX),
            ..Question::default()
        };
        ask::ask(self.guard.home(), &question, &AtomicBool::new(false))
    }
}

impl Gatekeeper for Asker {
    fn granted(&self) -> Vec<String> {
        let mut hosts = contain::policy_grants(&self.guard, &self.origin).hosts;
        hosts.extend_from_slice(&self.approved.lock());
        hosts
    }

    fn is_grantable(&self, destination: &Destination) -> bool {
        contain::is_grantable(&self.guard, &self.origin, destination)
    }

    fn overrule(&self, refusal: &Refusal) -> bool {
        let destination = &refusal.destination;
        if refusal.is_final {
            if self.logged.is_due(destination) {
                self.guard.record(Event {
                    session: self.record.session(),
                    contained: true,
                    ..contain::refusal_event(&self.origin, refusal)
                });
            }
            return false;
        }
        let snapshot = self.guard.snapshot();
        let scope = self.guard.scope(&self.origin);
        let judge = scope.judge(&snapshot.policy);
        if judge.is_excepted(HOSTS_RULE, "", &destination.to_string()) {
            return true;
        }
        let verdict = Verdict {
            detail: refusal.explanation(),
            offence: Some(Offence::whole(&destination.to_string())),
            narrowest: Some(Box::new(Narrowest {
                text: destination.to_string(),
                project: judge.context.facts.project().unwrap_or_default(),
                ..Narrowest::default()
            })),
            ..Verdict::new(Action::Ask, Layer::Containment, HOSTS_RULE, "host not granted")
        };
        let mut event = self.record.connection(&self.record.session(), destination);
        event.explain(&verdict);
        let was_denied = HostList::of_valid(self.denied.lock().iter()).allows(destination);
        let approval = if was_denied {
            Approval::Denied
        } else {
            self.ask(&event, &verdict)
        };
        event.approval = Some(approval);
        if approval == Approval::Approved {
            if remember(&self.approved, destination) {
                self.guard.record(Event {
                    reason: "host granted".into(),
                    detail: format!("You let the agent connect to {destination}."),
                    ..event
                });
            }
            return true;
        }
        if approval == Approval::Denied {
            remember(&self.denied, destination);
        }
        if self.logged.is_due(destination) {
            self.guard.record(Event {
                decision: Decision::Blocked,
                uri: destination.to_string(),
                ..event
            });
        }
        false
    }

    fn reached(&self, destination: &Destination) {
        self.record.reached(destination);
    }

    fn refused_change(&self, file: &Path, is_by_git: bool) {
        if self.refused_changes.add(file, is_by_git) {
            self.record.refused_change(file);
        }
    }
}

/// Returns whether it is new. Several connections may have waited for one answer.
fn remember(answers: &Mutex<Vec<String>>, destination: &Destination) -> bool {
    let mut answers = answers.lock();
    let is_new = !answers.contains(&destination.to_string());
    answers.extend(is_new.then(|| destination.to_string()));
    is_new
}
