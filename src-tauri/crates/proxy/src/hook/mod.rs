//! A host's pre-tool hook: one payload in, at most one line out. It starts for every command, so it does little.

mod call;
mod callee;
mod format;

use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use af_engine::json::{Document, MAX_BYTES, Value};
use af_engine::roles::BUILT_IN;
use af_engine::{Action, Subject, Transport, Verdict};
use af_store::Home;

use self::call::HookedCall;
use self::callee::{Callee, JudgedElsewhere};
pub use self::format::HookFormat;
use af_guard::{Asking, Guard, GuardOptions, Origin, Request, Workplace};

/// A hook that outlasts its host's timeout lets the tool run. This is after the wait for the user, and before that.
const DEADLINE: Duration = Duration::from_secs(55);

/// What the hosts' config files say. It is asked only about MCP calls and borrowed hooks.
pub trait HostFiles {
    /// Whether the host will run a hook of ours from its own file.
    fn has_hook(&self, host: &str) -> bool;
    /// The MCP servers that the host can call while it works in `folder`.
    fn servers(&self, host: &str, folder: &Path) -> Vec<Server>;
}

pub struct Server {
    /// The id of the host whose file lists it.
    pub host: &'static str,
    pub name: String,
    /// Its name in events and in the policy.
    pub label: String,
    pub is_protected: bool,
    pub is_remote: bool,
}

/// Judges the payload of the hook that was registered for `registered`, and gives the line to print, if any.
pub fn answer(home: Home, registered: HookFormat, input: impl Read, files: &impl HostFiles) -> Option<String> {
    let bytes = read(input).map_err(|error| format!("the hook's input cannot be read: {error}"));
    let document = bytes.as_ref().map_err(String::clone).and_then(|bytes| parse(bytes));
    let payload = document.as_ref().map(Document::root).map_err(String::clone);
    let format = payload
        .as_ref()
        .map_or(registered, |payload| registered.sender(*payload));
    // Most hosts run the tool when a hook crashes.
    let verdict = catch_unwind(AssertUnwindSafe(|| decide(home, registered, format, payload, files)));
    format.reply(&verdict.unwrap_or_else(|_| Verdict::unreadable("the firewall failed while it judged this")))
}

/// Keeps just more than the limit. The rest is drained, as a host may take a closed pipe for a failed hook.
fn read(mut input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if input.by_ref().take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_BYTES {
        io::copy(&mut input.take(16 * MAX_BYTES as u64), &mut io::sink())?;
    }
    Ok(bytes)
}

fn parse(bytes: &[u8]) -> Result<Document<'_>, String> {
    Document::parse(bytes).map_err(|error| error.to_string())
}

fn decide(
    home: Home,
    registered: HookFormat,
    format: HookFormat,
    payload: Result<Value, String>,
    files: &impl HostFiles,
) -> Verdict {
    let (guard, payload) = match Guard::open(home.clone(), GuardOptions::default()) {
        Ok(guard) => (guard, payload),
        // The switch and the mode still hold, and the denial is logged.
        Err(fault) => {
            match Guard::open(
                home,
                GuardOptions {
                    survive_broken_policy: true,
                    ..GuardOptions::default()
                },
            ) {
                Ok(guard) => (guard, Err(fault.to_string())),
                Err(fault) => return Verdict::unreadable(fault.to_string()),
            }
        }
    };
    if !guard.snapshot().on {
        return Verdict::default();
    }
    let origin = |server: &str| Origin {
        host: format.id().into(),
        server: server.into(),
        transport: Transport::Hook,
        workplace: Workplace::default(),
    };
    let (call, prompts) =
        match payload.and_then(|payload| Ok((HookedCall::read(format, payload)?, format.prompts(payload)))) {
            Ok(read) => read,
            Err(cause) => return refuse(&guard, &origin(BUILT_IN), String::new(), cause),
        };

    // VS Code and Copilot share one hook file, so only Claude Code's is ever a second hook.
    let is_borrowed = registered == HookFormat::ClaudeCode && format != registered;
    let mut callee = Callee::find(guard.home(), files, format, is_borrowed, &call);
    if callee.judged_elsewhere == JudgedElsewhere::Yes {
        return Verdict::default();
    }
    if format == HookFormat::Codex && callee.server != BUILT_IN {
        let server = af_engine::policy::server_id(format.id(), &callee.server);
        callee.respell(&guard.snapshot().policy.for_server(&server).tools);
    }
    let workplace = Workplace {
        folder: Some(call.folder.to_string_lossy().into_owned()),
        given: call.given_folders,
        location: callee.location,
    };
    let origin = Origin {
        workplace,
        ..origin(&callee.server)
    };
    let subject = Subject::Call {
        tool: &callee.tool,
        arguments: &call.arguments,
    };
    let verdict = guard.scope(&origin).judge(&guard.snapshot().policy).evaluate(subject);
    if callee.judged_elsewhere == JudgedElsewhere::Probably && verdict.action < Action::Block {
        return Verdict::default();
    }
    let asking = if prompts { Asking::Host } else { guard.asking() };
    let request = Request {
        arguments: call.arguments,
        asking,
        ..tool_call(callee.tool, verdict)
    };
    decide_in_time(&guard, origin, request)
}

/// Only a remote scorer can take longer than the wait for the user, so only then is there a thread.
fn decide_in_time(guard: &Arc<Guard>, origin: Origin, request: Request) -> Verdict {
    if !guard.snapshot().scores_remotely() {
        return guard.decide(&origin, request);
    }
    let (sender, decided) = mpsc::channel();
    let name = request.name.clone();
    let shared = Arc::clone(guard);
    let own_origin = origin.clone();
    thread::spawn(move || sender.send(shared.decide(&own_origin, request)).is_ok());
    let late = |_| {
        refuse(
            guard,
            &origin,
            name,
            "the scorer did not answer before the host would give up".into(),
        )
    };
    decided.recv_timeout(DEADLINE).unwrap_or_else(late)
}

fn refuse(guard: &Guard, origin: &Origin, tool: String, cause: String) -> Verdict {
    guard.decide(origin, tool_call(tool, Verdict::unreadable(cause)))
}

fn tool_call(name: String, verdict: Verdict) -> Request {
    Request {
        method: "tools/call".into(),
        name,
        verdict,
        ..Request::default()
    }
}
