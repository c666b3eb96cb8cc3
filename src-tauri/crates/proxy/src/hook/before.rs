//! Before a tool runs: the verdict on the call.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use af_engine::context::Reach;
use af_engine::json::{Document, Value};
use af_engine::{Action, Authority, Subject, Verdict};
use af_guard::{Asking, Guard, Origin, Request};

use super::call::HookedCall;
use super::callee::JudgedElsewhere;
use super::{Hook, Moment};

/// A hook that outlasts its host's timeout lets the tool run. This is after the wait for the user, and before that.
const DEADLINE: Duration = Duration::from_secs(55);
/// With the wait for the user, this too ends before the host gives up.
const TIME_TO_JUDGE: Duration = Duration::from_secs(5);

impl Hook<'_> {
    pub(super) fn before(&self, payload: Result<Value, String>) -> Verdict {
        match payload.and_then(|payload| Ok((HookedCall::read(self.format, payload)?, payload))) {
            Ok((call, payload)) => self.judge_call(call, payload),
            Err(cause) => self.refuse(&self.own_origin(), String::new(), cause),
        }
    }

    fn judge_call(&self, call: HookedCall, payload: Value) -> Verdict {
        let callee = self.callee(&call);
        if callee.judged_elsewhere != JudgedElsewhere::No {
            self.hand_over(&call);
        }
        if callee.judged_elsewhere == JudgedElsewhere::Yes {
            return Verdict::default();
        }
        // For a skill's command, Claude Code takes `ask` for a denial.
        let host_asks = self.moment == Moment::BeforeTool && self.format.prompts(payload);
        let mut origin = self.origin(&call, &callee);
        origin.workplace.misses_answer = host_asks && !self.caller.is_host;
        let mut verdict = self.evaluate(&origin, &callee.tool, &call, payload);
        if callee.judged_elsewhere == JudgedElsewhere::Probably && verdict.action < Action::Block {
            return Verdict::default();
        }
        if !self.caller.is_host {
            verdict.notes.clear();
        }
        let request = Request {
            arguments: call.arguments,
            id: call.host_id,
            call: call.id,
            asking: if host_asks { Asking::Host } else { self.guard.asking() },
            ..tool_call(callee.tool, verdict)
        };
        self.decide_in_time(origin, request)
    }

    fn evaluate(&self, origin: &Origin, tool: &str, call: &HookedCall, payload: Value) -> Verdict {
        let shown = payload.get_str("content").map(|text| ShownFile {
            path: payload.get_str("file_path").unwrap_or_default().into_owned(),
            text: text.into_owned(),
        });
        let policy = self.guard.snapshot().policy.clone();
        if Arc::ptr_eq(&policy, &self.guard.policy_for(&policy, origin)) {
            return evaluate(&self.guard, origin, tool, &call.arguments, shown);
        }
        // A project's patterns are a stranger's, and could be built to outlast the host's patience.
        let (sender, judged) = mpsc::channel();
        let guard = Arc::clone(&self.guard);
        let origin = origin.clone();
        let tool = tool.to_owned();
        let arguments = call.arguments.clone();
        thread::spawn(move || sender.send(evaluate(&guard, &origin, &tool, &arguments, shown)).is_ok());
        let late = |_| Verdict::unreadable("this could not be judged in time under the project's policy");
        judged.recv_timeout(TIME_TO_JUDGE).unwrap_or_else(late)
    }

    fn hand_over(&self, call: &HookedCall) {
        if let Some(arguments) = Document::parse(call.arguments.as_bytes())
            .ok()
            .filter(|_| self.caller.is_host)
        {
            self.caller
                .hand_over(&self.guard.sessions, self.format.id(), arguments.root());
        }
    }

    /// Only a remote scorer can take longer than the wait for the user, so only then is there a thread.
    fn decide_in_time(&self, origin: Origin, request: Request) -> Verdict {
        if !self.guard.snapshot().scores_remotely() {
            return self.guard.decide(&origin, request);
        }
        let (sender, decided) = mpsc::channel();
        let name = request.name.clone();
        let guard = Arc::clone(&self.guard);
        let own_origin = origin.clone();
        thread::spawn(move || sender.send(guard.decide(&own_origin, request)).is_ok());
        let cause = "the scorer did not answer before the host would give up";
        let late = |_| self.refuse(&origin, name, cause.into());
        decided.recv_timeout(DEADLINE).unwrap_or_else(late)
    }

    fn refuse(&self, origin: &Origin, tool: String, cause: String) -> Verdict {
        let mut verdict = Verdict::unreadable(cause);
        // Whatever else is wrong, no call passes until the administrator mends their policy.
        if self.guard.snapshot().policy.fault().is_some() {
            verdict.decided_by = Authority::Administrator;
        }
        self.guard.decide(origin, tool_call(tool, verdict))
    }
}

/// Cursor shows us a file before the model, and can only be told not to read it.
struct ShownFile {
    path: String,
    text: String,
}

fn evaluate(guard: &Guard, origin: &Origin, tool: &str, arguments: &str, shown: Option<ShownFile>) -> Verdict {
    let scope = guard.scope(origin);
    let judge = scope.judge(&guard.snapshot().policy);
    let mut verdict = judge.evaluate(Subject::Call { tool, arguments });
    let holds_secret = |file: &ShownFile| {
        !judge
            .context
            .known_secrets(Reach::Project)
            .all_in(&file.text)
            .is_empty()
    };
    if let Some(file) = shown.filter(|file| verdict.action < Action::Block && holds_secret(file)) {
        verdict.tighten(judge.unmaskable(tool, &file.path));
    }
    verdict
}

fn tool_call(name: String, verdict: Verdict) -> Request {
    Request {
        method: "tools/call".into(),
        name,
        verdict,
        ..Request::default()
    }
}
