//! Remembers each tool's definition, so that a server cannot quietly turn a trusted tool against the user.

use std::collections::HashMap;

use super::inspection;
use crate::event::{Decision, Event};
use crate::inspect::{Source, Suspicion};
use crate::json::{Document, Value};
use crate::judge::Judge;
use crate::policy::Withhold;
use crate::verdict::{Action, Layer, Verdict};

/// What is remembered of one tool. Definitions are canonical JSON.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Pin {
    pub accepted: Option<String>,
    pub withheld: Option<String>,
    /// Why `withheld` waits for the user.
    pub reason: String,
}

/// One server's pins, by tool. The caller keeps them, as the engine has no I/O.
pub trait Pins {
    fn load(&self) -> HashMap<String, Pin>;
    fn save(&self, changed: Vec<(String, Pin)>);
}

/// The verdict on listing or calling a tool that waits for the user.
pub fn withheld(reason: &str) -> Verdict {
    Verdict {
        detail: "The tool is hidden until the user accepts its definition in Agent Firewall.".into(),
        ..Verdict::new(
            Action::Block,
            Layer::Inspection,
            "pinning",
            format!("tool withheld: {reason}"),
        )
    }
}

/// Goes through one page of a tool list.
pub(super) struct Review<'a> {
    judge: &'a Judge<'a>,
    pins: &'a dyn Pins,
    known: HashMap<String, Pin>,
    changed: Vec<(String, Pin)>,
    events: Vec<Event>,
}

impl<'a> Review<'a> {
    pub fn new(judge: &'a Judge, pins: &'a dyn Pins) -> Self {
        Self {
            judge,
            pins,
            known: pins.load(),
            changed: Vec::new(),
            events: Vec::new(),
        }
    }

    /// Whether the client may see this tool.
    pub fn admits(&mut self, name: &str, tool: Value) -> bool {
        let name = name.trim();
        let before = self.known.get(name).cloned().unwrap_or_default();
        let definition = tool.canonical();
        let pin = if before.accepted.as_ref() == Some(&definition) {
            Pin {
                accepted: Some(definition),
                ..Pin::default()
            }
        } else {
            self.weigh(name, tool, definition, &before)
        };
        let admitted = pin.withheld.is_none();
        if pin != before {
            self.known.insert(name.into(), pin.clone());
            self.changed.push((name.into(), pin));
        }
        admitted
    }

    /// Decides on a definition that is new, or differs from the accepted one.
    fn weigh(&mut self, name: &str, tool: Value, definition: String, before: &Pin) -> Pin {
        let settings = &self.judge.policy.inspection;
        let suspicion = self.suspicion(tool);
        let mut verdict = self.judge.suspected(name, Source::Description, &suspicion);
        let old = before.accepted.as_deref();
        let is_poisoned = verdict.action > Action::Allow && suspicion.can_block && !self.was_accepted(old, &suspicion);

        let reason = match self.judge.policy.withholds() {
            Withhold::Never if verdict.action < Action::Block => None,
            _ if is_poisoned => Some(format!("its description {}", suspicion.deed())),
            Withhold::Changed => old.map(|_| "its definition changed".to_owned()),
            _ => None,
        };
        if let Some(reason) = &reason {
            verdict = withheld(reason);
        } else if old.is_some() {
            verdict.tighten(Verdict::new(
                Action::Flag,
                Layer::Inspection,
                "pinning",
                "tool definition changed",
            ));
        }

        if verdict.action > Action::Allow && (reason.is_none() || before.withheld.as_ref() != Some(&definition)) {
            let decision = if reason.is_some() {
                Decision::Blocked
            } else {
                Decision::Flagged
            };
            let mut event = Event {
                decision,
                name: name.into(),
                diff: diff(old, &definition),
                ..Event::default()
            };
            event.explain(&verdict);
            event.suspect(suspicion, settings.excerpt);
            self.events.push(event);
        }
        match reason {
            Some(reason) => Pin {
                accepted: before.accepted.clone(),
                withheld: Some(definition),
                reason,
            },
            None => Pin {
                accepted: Some(definition),
                ..Pin::default()
            },
        }
    }

    fn suspicion(&self, tool: Value) -> Suspicion {
        if self.judge.policy.inspects() {
            inspection::scan(Source::Description, [tool])
        } else {
            Suspicion::default()
        }
    }

    /// An upgrade that keeps wording which the user has accepted must not ask again.
    fn was_accepted(&self, old: Option<&str>, now: &Suspicion) -> bool {
        let before = old
            .and_then(|old| Document::parse(old.as_bytes()).ok())
            .map(|old| self.suspicion(old.root()));
        before.is_some_and(|before| before == *now)
    }

    pub fn finish(self) -> Vec<Event> {
        if !self.changed.is_empty() {
            self.pins.save(self.changed);
        }
        self.events
    }
}

fn diff(old: Option<&str>, new: &str) -> String {
    let mut config = similar::TextDiff::configure();
    let diff = config
        .timeout(std::time::Duration::from_millis(200))
        .diff_lines(old.unwrap_or_default(), new);
    diff.unified_diff()
        .missing_newline_hint(false)
        .header("accepted", "listed")
        .to_string()
}
