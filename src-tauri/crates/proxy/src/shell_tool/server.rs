//! The MCP server itself. It judges nothing: it only ever sees what the firewall has let through.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread::{self, Scope};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::runner::Runner;
use super::shell::Shell;
use crate::stdio::Framing;
use crate::stdio::framing::{Frame, Frames};

use af_engine::roles::SHELL_TOOL as TOOL;
const MOST_CALLS: usize = 64;

/// Returns when the input has ended and every call is answered.
pub(super) fn serve(input: impl Read, output: impl Write + Send, runner: Runner) {
    let server = Server {
        output: Mutex::new(output),
        runner,
    };
    let mut frames = Frames::new(input, Framing::Line);
    let mut calls = Calls::new();
    thread::scope(|scope| {
        loop {
            match frames.advance() {
                Ok(Frame::Whole) => {
                    if let Ok(message) = serde_json::from_slice(frames.message()) {
                        server.handle(message, &mut calls, scope);
                    }
                }
                Ok(Frame::Oversized { .. }) if frames.drain(|_| ()).is_ok() => {}
                _ => break,
            }
        }
    });
    // Background jobs are ended before the output closes, as that ends the process.
    drop(server.runner);
}

/// The flag that cancels each running call, by its id as JSON.
type Calls = HashMap<String, Weak<AtomicBool>>;

struct Server<W> {
    output: Mutex<W>,
    runner: Runner,
}

impl<W: Write + Send> Server<W> {
    fn handle<'a>(&'a self, message: Value, calls: &mut Calls, scope: &'a Scope<'a, '_>) {
        let Some(method) = message["method"].as_str() else {
            return;
        };
        let caller = Caller::of(&message);
        match method {
            "notifications/cancelled" => {
                if let Some(cancelled) = calls
                    .get(&message["params"]["requestId"].to_string())
                    .and_then(Weak::upgrade)
                {
                    cancelled.store(true, Ordering::Relaxed);
                }
            }
            _ if caller.id.is_null() => {}
            "initialize" => self.send(&caller.result(json!({
                "protocolVersion": "2024-11-05",
                "capabilities": {"tools": {}},
                "serverInfo": server_info(),
            }))),
            "server/discover" if caller.is_modern => self.send(&caller.listing(json!({
                "supportedVersions": ["2026-07-28"],
                "capabilities": {"tools": {}},
                "_meta": {"io.modelcontextprotocol/serverInfo": server_info()},
            }))),
            "ping" => self.send(&caller.result(json!({}))),
            "tools/list" => self.send(&caller.listing(json!({"tools": [tool(&self.runner.shell)]}))),
            "tools/call" => self.call(caller, &message["params"], calls, scope),
            _ => self.send(&caller.error(-32601, &format!("method not found: {method}"))),
        }
    }

    fn call<'a>(&'a self, caller: Caller, params: &Value, calls: &mut Calls, scope: &'a Scope<'a, '_>) {
        let arguments = &params["arguments"];
        let is_valid = params["name"] == TOOL && (arguments.is_object() || arguments.is_null());
        let script = match &arguments["command"] {
            Value::String(script) if is_valid && !script.trim().is_empty() => script.clone(),
            Value::String(_) | Value::Null if is_valid => {
                return self.send(&caller.outcome(Err("missing required argument: command".into())));
            }
            _ => return self.send(&caller.error(-32602, "invalid tool call params")),
        };
        calls.retain(|_, cancelled| cancelled.strong_count() > 0);
        let busy = caller.outcome(Err(format!("too many commands are running; the limit is {MOST_CALLS}")));
        if calls.len() >= MOST_CALLS {
            return self.send(&busy);
        }
        let cancelled = Arc::new(AtomicBool::new(false));
        calls.insert(caller.id.to_string(), Arc::downgrade(&cancelled));
        let work = move || {
            let outcome = self.runner.run(&script, &cancelled);
            if !cancelled.load(Ordering::Relaxed) {
                self.send(&caller.outcome(outcome));
            }
        };
        if thread::Builder::new().spawn_scoped(scope, work).is_err() {
            self.send(&busy);
        }
    }

    fn send(&self, message: &Value) {
        // If the reader has gone, so has the client.
        let _ = self.output.lock().write_all(format!("{message}\n").as_bytes());
    }
}

/// Who a reply is for, and in which era's form.
struct Caller {
    id: Value,
    is_modern: bool,
}

impl Caller {
    fn of(message: &Value) -> Self {
        let is_modern = message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"].is_string();
        Self {
            id: message["id"].clone(),
            is_modern,
        }
    }

    fn result(&self, mut result: Value) -> Value {
        if self.is_modern {
            result["resultType"] = "complete".into();
        }
        json!({"jsonrpc": "2.0", "id": self.id, "result": result})
    }

    fn listing(&self, mut result: Value) -> Value {
        if self.is_modern {
            result["ttlMs"] = 0.into();
            result["cacheScope"] = "private".into();
        }
        self.result(result)
    }

    fn outcome(&self, outcome: Result<String, String>) -> Value {
        let (Ok(text) | Err(text)) = &outcome;
        self.result(json!({"content": [{"type": "text", "text": text}], "isError": outcome.is_err()}))
    }

    fn error(&self, code: i32, message: &str) -> Value {
        json!({"jsonrpc": "2.0", "id": self.id, "error": {"code": code, "message": message}})
    }
}

/// As agent-firewall (Go) introduces itself, for the sake of its users' set-ups.
fn server_info() -> Value {
    json!({"name": "mcp-firewall", "version": "0.1.0"})
}

fn tool(shell: &Shell) -> Value {
    let runs = shell.what_it_runs();
    json!({
        "name": TOOL,
        "description": format!("Runs {runs} and returns its output. Agent Firewall checks it first, and refuses dangerous ones."),
        "inputSchema": {
            "type": "object",
            "properties": {"command": {"type": "string", "description": shell.what_it_takes()}},
            "required": ["command"],
        },
    })
}
