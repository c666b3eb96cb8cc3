//! After a tool has run: its result goes through the inspection that a wrapper's gets.

use std::borrow::Cow;

use af_engine::calls::{CallKind, Expected};
use af_engine::context::Replaceable;
use af_engine::inspect::Source;
use af_engine::json::{Document, Value, quote};
use af_engine::mcp::{self, Content};
use af_engine::roles::BUILT_IN;
use af_engine::{Action, Approval, Decision, Direction, Event, Judge, Verdict};
use af_guard::incoming::{Arrival, Incoming, WARNING, advice_to_rotate};

use super::call::HookedCall;
use super::callee::JudgedElsewhere;
use super::format::Amendment;
use super::{Hook, HookFormat, Moment};

/// Their results are meant as instructions: the host's, a skill's or the user's. What a subagent reads is inspected there.
const SPEAKING_FOR_THE_HOST: [&str; 7] = [
    "Task",
    "Agent",
    "Skill",
    "TodoWrite",
    "AskUserQuestion",
    "EnterPlanMode",
    "ExitPlanMode",
];

impl Hook<'_> {
    pub(super) fn after(&self, payload: Result<Value, String>) -> Option<String> {
        if self.is_borrowed && self.files.has_hook(self.format.id()) {
            return None;
        }
        let read = payload.and_then(|payload| Ok((HookedCall::read_past(self.format, payload), result(payload)?)));
        let outcome = read.and_then(|(call, result)| {
            let document = Document::parse(result.as_bytes()).map_err(|error| error.to_string())?;
            Ok(self.receive(&call, document.root()))
        });
        outcome.unwrap_or_else(|cause| self.cannot_read(cause))
    }

    fn receive(&self, call: &HookedCall, result: Value) -> Option<String> {
        let callee = self.callee(call);
        let session = self.guard.sessions.get(&self.caller.session);
        if self.caller.is_host && self.shows_that_it_ran(result) && session.is_some_and(|session| session.ran(&call.id))
        {
            self.log_answer(&call.id, &callee.tool, Approval::Approved);
        }
        if callee.judged_elsewhere == JudgedElsewhere::Yes {
            return None;
        }
        let mut origin = self.origin(call, &callee);
        let can_replace = self.moment == Moment::AfterTool && origin.workplace.results != Replaceable::Never;
        // The call has run, so there is no need to look for what it might print.
        origin.workplace.results = Replaceable::Always;
        let snapshot = self.guard.snapshot();
        let scope = self.guard.scope(&origin);
        let judge = scope.judge(&snapshot.policy);
        let arguments = Document::parse(call.arguments.as_bytes()).ok();
        let mut conduct = judge.conduct(&callee.tool, arguments.as_ref().map(Document::root));
        conduct.form.take_if(|_| !self.caller.is_host);
        let expected = Expected {
            session: self.caller.session.clone(),
            call: call.id.clone(),
            ..Expected::of(&conduct, &callee.server, &callee.tool, &call.arguments)
        };
        let event = || {
            origin.attribute(Event {
                direction: Direction::ToClient,
                method: "tools/call".into(),
                id: call.host_id.clone(),
                call: call.id.clone(),
                name: callee.tool.clone(),
                ..Event::default()
            })
        };

        let is_mcp = callee.server != BUILT_IN;
        let filtered = (is_mcp && can_replace)
            .then(|| self.without_denied(&judge, result, event))
            .flatten();
        let reread = filtered
            .as_ref()
            .and_then(|filtered| Document::parse(filtered.as_bytes()).ok());
        let content = Content::of_result(reread.as_ref().map_or(result, Document::root));
        let is_edit = !is_mcp && !conduct.runs_code && conduct.kinds.has(CallKind::Writes);
        let is_hosts = !is_mcp && SPEAKING_FOR_THE_HOST.contains(&&*callee.tool);
        let was_flagged = callee.judged_elsewhere == JudgedElsewhere::Probably && result.raw().contains(WARNING);
        let incoming = Incoming {
            source: Source::Tool,
            name: &callee.tool,
            content: &content,
            is_own_words: is_edit || is_hosts || was_flagged,
        };
        let arrival = Arrival {
            call: &expected,
            can_replace,
            event: &event,
        };
        let received = self.guard.receive(&snapshot, &judge, incoming, arrival);

        let refusal = received.refusal.map(|verdict| verdict.refusal());
        let withheld = refusal.as_ref().map(|refusal| match self.format {
            HookFormat::ClaudeCode if is_mcp => format!(r#"[{{"type":"text","text":{}}}]"#, quote(refusal)),
            _ => content.emptied(refusal),
        });
        let alarm = (!received.exposed.is_empty()).then(|| advice_to_rotate(&received.exposed));
        let mut notes = Vec::from_iter(received.warns.then(|| WARNING.to_owned()));
        notes.extend(filtered.as_ref().map(|_| mcp::REMOVED.to_owned()));
        notes.extend(
            alarm
                .iter()
                .map(|alarm| format!("[Agent Firewall] Do not repeat it, and tell the user: {alarm}")),
        );
        let amendment = Amendment {
            replacement: withheld.or(received.edited).or(filtered.clone()),
            refusal,
            note: notes.join("\n"),
            alarm,
        };
        self.format.amend(self.moment, &amendment)
    }

    /// Copilot and VS Code may also report a call that the user refused.
    fn shows_that_it_ran(&self, result: Value) -> bool {
        match self.format {
            HookFormat::Copilot => result.get_str("resultType").as_deref() == Some("success"),
            HookFormat::VsCode => !result.as_str().is_some_and(|text| text.starts_with("The user ")),
            _ => true,
        }
    }

    /// The result without the resources that the policy blocks, if it had any.
    fn without_denied(&self, judge: &Judge, result: Value, about: impl Fn() -> Event) -> Option<String> {
        let (filtered, removals) = mcp::without_denied(judge, result)?;
        let is_enforced = self.guard.snapshot().enforces();
        for removal in removals {
            self.guard.record(Event {
                decision: Decision::of(Action::Block, is_enforced),
                layer: removal.layer,
                reason: removal.reason,
                detail: removal.detail,
                policy_rule: removal.policy_rule,
                policy_pattern: removal.policy_pattern,
                uri: removal.uri,
                ..about()
            });
        }
        is_enforced.then_some(filtered)
    }

    fn cannot_read(&self, cause: String) -> Option<String> {
        let verdict = Verdict::unreadable(cause);
        let is_enforced = self.guard.snapshot().enforces();
        let action = if self.format.withholds_by_denial() {
            Action::Block
        } else {
            Action::Flag
        };
        let mut event = Event {
            direction: Direction::ToClient,
            decision: Decision::of(action, is_enforced),
            ..Event::default()
        };
        event.explain(&verdict);
        self.guard.record(self.own_origin().attribute(event));
        self.format.failure(self.moment, &verdict).filter(|_| is_enforced)
    }
}

/// What the model is to get, as JSON, from wherever this host keeps it.
fn result(payload: Value<'_>) -> Result<Cow<'_, str>, String> {
    // Cursor packs the result's JSON in a string.
    let unpacked = payload.get_str("tool_output");
    if let Some(json) = unpacked.filter(|text| text.starts_with(['{', '[']) && Document::parse(text.as_bytes()).is_ok())
    {
        return Ok(json);
    }
    let keys = ["tool_response", "toolResult", "tool_output", "error", "error_message"];
    let result = keys.iter().find_map(|key| payload.get(key));
    let result = result.ok_or("the hook's input holds no result")?;
    // The rest of Gemini CLI's is for the user's eyes.
    Ok(result.get("llmContent").unwrap_or(result).raw().into())
}
