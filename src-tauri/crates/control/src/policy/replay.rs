//! Judging without running: the try box, and a row's replay.

use std::sync::Arc;

use af_engine::inspect::Source;
use af_engine::judge::Judge;
use af_engine::paths::Machine;
use af_engine::policy::Policy;
use af_engine::roles::BUILT_IN;
use af_engine::{Action, Direction, Event, Layer, Subject, Transport, Verdict};
use af_guard::incoming::Inspected;
use af_guard::{Origin, Scope};
use af_store::{Filter, Page, scrub_verdict};
use serde_json::json;

use super::known_tools::host_and_name;
use crate::Control;
use crate::api::{Failure, Replay, Trial};
use crate::failure::Result;
use crate::team::with_administrators;

pub(super) const RECENT_CALLS: usize = 5000;
const BATCH: u32 = 2000;

impl Control {
    pub fn try_action(&self, trial: Trial, yaml: Option<String>) -> Result<Verdict> {
        let policy = with_administrators(self.draft_or_saved(yaml)?);
        let machine = self.machine();
        let (Trial::Command { server, .. } | Trial::Call { server, .. } | Trial::Result { server, .. }) = &trial;
        let (host, server) = host_and_name(server);
        let origin = Origin {
            host: host.into(),
            server: server.into(),
            ..Origin::default()
        };
        let scope = Scope::new(&self.home, &machine, &origin);
        let judge = scope.judge(&policy);
        Ok(masked(match &trial {
            Trial::Command { command, .. } => self.try_command(judge, server, command)?,
            Trial::Call { tool, arguments, .. } => {
                if !arguments.trim().is_empty() {
                    let malformed = |error| Failure::invalid(format!("The arguments are not JSON: {error}"));
                    serde_json::from_str::<serde::de::IgnoredAny>(arguments).map_err(malformed)?;
                }
                judge.evaluate(Subject::Call { tool, arguments })
            }
            Trial::Result { text, .. } => try_result(&judge, &self.home, text),
        }))
    }

    /// Judges a command as a call of the tool that `server` has for commands.
    fn try_command(&self, judge: Judge, server: &str, command: &str) -> Result<Verdict> {
        let known = (!server.is_empty())
            .then(|| self.known_tools().remove(server))
            .flatten()
            .unwrap_or_default();
        match known.command {
            Some((tool, key)) => {
                let arguments = json!({ key: command }).to_string();
                Ok(judge.evaluate(Subject::Call {
                    tool: &tool,
                    arguments: &arguments,
                }))
            }
            // A host's own tools are known only once they have been called.
            None if known.tools.is_empty() || server == BUILT_IN => Ok(judge.evaluate(Subject::Command(command))),
            None => Err(Failure::invalid(format!(
                "{server} has no tool that runs a command. Try a tool call instead"
            ))),
        }
    }

    pub fn replay(&self, seq: i64, yaml: Option<String>) -> Result<Replay> {
        let event = self.logged(seq)?;
        if !is_replayable(&event) {
            return Err(Failure::invalid(
                "Only calls can be replayed: the log keeps no results or unreadable messages",
            ));
        }
        let verdict = self.simulate(yaml, &event)?;
        let inexact = match event.layer {
            _ if event.inexact => Some("Secrets were masked or long text was cut before this was logged."),
            Some(Layer::Semantic) if verdict.action == Action::Allow => Some("A replay asks no remote scorer."),
            Some(Layer::HardRule) if verdict.rule != event.policy_rule => {
                Some("A replay looks at the disk as it is now, and knows nothing of the agent's session.")
            }
            _ => None,
        };
        Ok(Replay {
            verdict,
            inexact: inexact.map(String::from),
        })
    }

    pub(crate) fn simulate(&self, yaml: Option<String>, event: &Event) -> Result<Verdict> {
        Ok(masked(self.judge_under(
            &with_administrators(self.draft_or_saved(yaml)?),
            &self.machine(),
            event,
        )))
    }

    /// Visits the logged calls, newest first, until `visit` returns false.
    pub(super) fn each_call(&self, filter: &Filter, mut visit: impl FnMut(Event) -> bool) -> Result<()> {
        self.each_event(filter, |event| !is_call(&event) || visit(event))
    }

    pub(super) fn each_event(&self, filter: &Filter, mut visit: impl FnMut(Event) -> bool) -> Result<()> {
        let db = self.db()?;
        let mut seq = i64::MAX;
        loop {
            let events = db.events(filter, Page::Before { seq, limit: BATCH })?;
            let Some(oldest) = events.last() else { return Ok(()) };
            seq = oldest.seq;
            if !events.into_iter().all(&mut visit) {
                return Ok(());
            }
        }
    }

    /// Judges a logged call in the folder that it ran in.
    pub(super) fn judge_under(&self, policy: &Arc<Policy>, machine: &Machine, event: &Event) -> Verdict {
        let origin = Origin::of_event(event);
        judge_again(Scope::new(&self.home, machine, &origin).judge(policy), event)
    }

    pub(super) fn logged(&self, seq: i64) -> Result<Event> {
        self.db()?
            .event(seq)?
            .ok_or_else(|| Failure::not_found("That event is no longer in the log"))
    }
}

/// Whether the event holds all that a policy judges.
pub(super) fn is_replayable(event: &Event) -> bool {
    matches!(
        event.transport,
        Transport::Stdio | Transport::Http | Transport::Hook | Transport::Gateway
    ) && event.direction == Direction::ToServer
        && event.layer != Some(Layer::Pipeline)
        && !event.method.is_empty()
}

/// Whether it asks for a tool, a prompt or a resource.
pub(super) fn is_call(event: &Event) -> bool {
    is_replayable(event) && !(event.name.is_empty() && event.uri.is_empty())
}

pub(super) fn judge_again(judge: Judge, event: &Event) -> Verdict {
    judge.evaluate(Subject::Logged {
        method: &event.method,
        name: &event.name,
        uri: &event.uri,
        arguments: &event.arguments,
    })
}

/// A result gets the inspection that any entry gives it, with the classifier that the settings name.
fn try_result(judge: &Judge, home: &af_store::Home, text: &str) -> Verdict {
    let classifier = af_guard::scorers::Classifier::configure(&af_store::Settings::in_force(home).classifier);
    let inspector = af_guard::incoming::Inspector {
        judge,
        classifier: classifier.as_ref(),
        style: af_engine::mcp::Style::Own,
    };
    let Inspected {
        mut verdict, masked, ..
    } = inspector.inspect_text(Source::Tool, text);
    if !masked.is_empty() {
        let note = format!(
            "{} The model would get a placeholder for {}.",
            verdict.detail,
            masked.join(", ")
        );
        verdict.detail = note.trim_start().into();
    }
    verdict
}

fn masked(mut verdict: Verdict) -> Verdict {
    scrub_verdict(&mut verdict);
    verdict
}
