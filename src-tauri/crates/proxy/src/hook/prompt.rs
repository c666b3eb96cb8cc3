//! The user's side of a session: what they type, and how they answered the host's own questions.

use af_engine::event::ANSWER;
use af_engine::json::Value;
use af_engine::{Approval, Event};

use super::{Hook, Moment};

/// The `source` of a prompt that a person wrote. Timers and finished background tasks also submit prompts.
const PEOPLE: [&str; 2] = ["user", "sdk"];

impl Hook<'_> {
    pub(super) fn follow_user(&self, payload: Value) {
        let sessions = &self.guard.sessions;
        let Some(session) = sessions.get(&self.caller.session).filter(|_| self.caller.is_host) else {
            return;
        };
        let source = payload.get_str("source");
        if self.moment == Moment::SessionStart {
            if source.is_some_and(|source| source != "startup") {
                self.caller.take_over(sessions);
            }
            return;
        }
        if self.moment == Moment::Prompt {
            let prompt = payload.get_str("prompt").unwrap_or_default();
            let is_a_machines = source.is_some_and(|source| !PEOPLE.contains(&&*source));
            // A subagent's prompt is written by the agent.
            let is_an_agents = payload.get_str("agent_id").is_some_and(|agent| !agent.is_empty());
            if is_a_machines || is_an_agents || prompt.starts_with("<task-notification>") {
                return;
            }
            session.hear_prompt(&prompt);
        }
        for question in session.decline_open_questions() {
            self.log_answer(&question.call, &question.tool, Approval::Denied);
        }
    }

    pub(super) fn log_answer(&self, call: &str, tool: &str, approval: Approval) {
        self.guard.note_answer_for_undo(call, approval);
        self.guard.record(self.own_origin().attribute(Event {
            method: ANSWER.into(),
            call: call.into(),
            name: tool.into(),
            approval: Some(approval),
            ..Event::default()
        }));
    }
}
