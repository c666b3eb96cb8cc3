//! A host's hook: one payload in, at most one line out. It starts twice for every command, so it does little.

mod after;
mod before;
mod call;
mod callee;
mod format;
mod moment;
mod prompt;

use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use af_engine::hooks::Abilities;
use af_engine::json::{Document, MAX_BYTES, Value};
use af_engine::roles::BUILT_IN;
use af_engine::{Transport, Verdict};
use af_guard::session::Caller;
use af_guard::{Guard, GuardOptions, Origin, Workplace};
use af_store::Home;

use self::call::HookedCall;
use self::callee::Callee;
pub use self::format::HookFormat;
use self::moment::Moment;

/// Cursor can miss the output of a hook that ends at once.
const CURSOR_LINGER: Duration = Duration::from_millis(60);
/// Longer input is judged on a thread that can be given up, which costs too much for every call.
const SURELY_QUICK: usize = 8 << 10;
/// A hook that outlasts its host's timeout lets the tool run. We install ours with 90 seconds.
const DEADLINE: Duration = Duration::from_secs(80);

/// What the hosts' config files say. It is asked only about MCP calls and borrowed hooks.
pub trait HostFiles: Send + 'static {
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

pub struct Reply {
    pub line: String,
    /// How long the process must live on once it has printed the line.
    pub linger: Duration,
}

impl Reply {
    fn new(format: HookFormat, line: String) -> Self {
        let lingers = format == HookFormat::Cursor;
        Self {
            line,
            linger: if lingers { CURSOR_LINGER } else { Duration::ZERO },
        }
    }
}

/// Deals with the payload of the hook that was registered for `registered`, and gives what to print, if anything.
pub fn answer(home: Home, registered: HookFormat, input: impl Read, files: impl HostFiles) -> Option<Reply> {
    let bytes = read(input).map_err(|error| format!("the hook's input cannot be read: {error}"));
    match bytes {
        Ok(bytes) if bytes.len() > SURELY_QUICK => reply_within(DEADLINE, home, registered, bytes.into(), files),
        bytes => reply(home, registered, bytes.as_deref().map_err(String::clone), &files),
    }
}

fn reply_within(
    time: Duration,
    home: Home,
    registered: HookFormat,
    bytes: Arc<Vec<u8>>,
    files: impl HostFiles,
) -> Option<Reply> {
    let (sender, replied) = mpsc::channel();
    let own_bytes = Arc::clone(&bytes);
    // If it cannot start, the channel closes at once.
    let _ = thread::Builder::new().spawn(move || sender.send(reply(home, registered, Ok(&own_bytes), &files)).is_ok());
    replied.recv_timeout(time).unwrap_or_else(|_| {
        let document = parse(&bytes);
        let (format, moment) = occasion(registered, document.as_ref().ok().map(Document::root), &bytes);
        let verdict = Verdict::unreadable("it could not be judged before the host would give up");
        Some(Reply::new(format, format.failure(moment, &verdict)?))
    })
}

/// Who sent the payload, and when.
fn occasion(registered: HookFormat, payload: Option<Value>, bytes: &[u8]) -> (HookFormat, Moment) {
    match payload {
        Some(payload) => (registered.sender(payload), Moment::of(payload)),
        None => (registered, Moment::guess(bytes)),
    }
}

fn reply(home: Home, registered: HookFormat, bytes: Result<&[u8], String>, files: &dyn HostFiles) -> Option<Reply> {
    let document = bytes.clone().and_then(parse);
    let payload = document.as_ref().map(Document::root).map_err(String::clone);
    let (format, moment) = occasion(registered, payload.clone().ok(), bytes.unwrap_or_default());
    let work = || {
        let (guard, fault) = open_guard(home)?;
        let id = payload.as_ref().ok().and_then(|payload| session_id(*payload));
        let hook = Hook {
            caller: Caller::find(&guard.sessions, format.id(), id.as_deref()),
            guard,
            format,
            moment,
            // VS Code and Copilot share one hook file, so only Claude Code's is ever a second hook.
            is_borrowed: registered == HookFormat::ClaudeCode && format != registered,
            files,
        };
        Ok(hook.answer(payload, fault))
    };
    // Most hosts go on when a hook crashes.
    let crashed = |_| Err("the firewall failed while it judged this".to_owned());
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(crashed);
    let line = outcome.unwrap_or_else(|cause| format.failure(moment, &Verdict::unreadable(cause)))?;
    Some(Reply::new(format, line))
}

/// Keeps just more than the limit. The rest is drained, as a host may take a closed pipe for a failed hook.
pub(crate) fn read(mut input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if input.by_ref().take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_BYTES {
        io::copy(&mut input.take(16 * MAX_BYTES as u64), &mut io::sink())?;
    }
    Ok(bytes)
}

fn parse(bytes: &[u8]) -> Result<Document<'_>, String> {
    Document::parse(bytes).map_err(|error| error.to_string())
}

/// On a broken policy the switch and the mode still hold. The fault comes with the guard.
fn open_guard(home: Home) -> Result<(Arc<Guard>, Option<String>), String> {
    let fault = match Guard::open(home.clone(), GuardOptions::default()) {
        Ok(guard) => return Ok((guard, None)),
        Err(fault) => fault.to_string(),
    };
    let options = GuardOptions {
        survive_broken_policy: true,
        ..GuardOptions::default()
    };
    let guard = Guard::open(home, options).map_err(|fault| fault.to_string())?;
    Ok((guard, Some(fault)))
}

pub(crate) fn session_id(payload: Value) -> Option<String> {
    let keys = ["conversation_id", "session_id", "sessionId"];
    keys.iter().find_map(|key| payload.get_str(key)).map(String::from)
}

/// One run of the hook.
struct Hook<'a> {
    guard: Arc<Guard>,
    format: HookFormat,
    moment: Moment,
    /// Whether the host runs this hook from another host's file.
    is_borrowed: bool,
    caller: Caller,
    files: &'a dyn HostFiles,
}

impl Hook<'_> {
    fn answer(&self, payload: Result<Value, String>, policy_fault: Option<String>) -> Option<String> {
        if !self.guard.snapshot().on {
            return self.format.no_objection(self.moment);
        }
        let reply = match self.moment {
            Moment::BeforeTool | Moment::BeforeSkillCommand => {
                let verdict = self.before(policy_fault.map_or(payload, Err));
                self.format.ruling(self.moment, &verdict)
            }
            Moment::AfterTool | Moment::AfterFailure => self.after(payload),
            Moment::Prompt | Moment::SessionStart | Moment::SessionEnd => {
                payload.into_iter().for_each(|payload| self.follow_user(payload));
                None
            }
        };
        reply.or_else(|| self.format.no_objection(self.moment))
    }

    /// For what is not about one known call.
    fn own_origin(&self) -> Origin {
        Origin {
            host: self.format.id().into(),
            server: BUILT_IN.into(),
            transport: Transport::Hook,
            workplace: Workplace {
                session: self.caller.session.clone(),
                ..Workplace::default()
            },
        }
    }

    fn origin(&self, call: &HookedCall, callee: &Callee) -> Origin {
        let abilities = Abilities::of(self.format.id());
        let results = match self.moment {
            Moment::BeforeSkillCommand => af_engine::context::Replaceable::Never,
            _ if callee.server == BUILT_IN => abilities.built_in,
            _ => abilities.mcp,
        };
        let own = self.own_origin();
        Origin {
            server: callee.server.clone(),
            workplace: Workplace {
                folder: Some(call.folder.to_string_lossy().into_owned()),
                given: call.given_folders.clone(),
                location: callee.location,
                results,
                ..own.workplace
            },
            ..own
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Files on a disk that never answers.
    struct Stalled;

    impl HostFiles for Stalled {
        fn has_hook(&self, _: &str) -> bool {
            false
        }

        fn servers(&self, _: &str, _: &Path) -> Vec<Server> {
            loop {
                thread::park();
            }
        }
    }

    #[test]
    fn a_call_that_is_not_judged_in_time_is_denied() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::locate(Some(scratch.path().into())).unwrap();
        let payload = br#"{"hook_event_name": "PreToolUse", "tool_name": "mcp__files__read", "tool_input": {}}"#;
        let time = Duration::from_millis(200);
        let reply = reply_within(time, home, HookFormat::ClaudeCode, payload.to_vec().into(), Stalled).unwrap();
        assert!(reply.line.contains(r#""deny""#) && reply.line.contains("before the host would give up"));
    }
}
