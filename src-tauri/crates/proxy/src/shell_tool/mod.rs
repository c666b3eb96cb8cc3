//! The `execute_bash_command` tool: an ordinary MCP server, within this process, behind the stdio relay.

mod output;
mod runner;
mod server;
mod shell;

use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use af_sandbox::SandboxError;

use self::shell::Shell;
use crate::Conversation;
use crate::contain::Flags;
use crate::stdio::{self, Framings};
use af_guard::{Guard, Origin};

#[derive(Debug, Clone)]
pub struct Options {
    /// For each command.
    pub timeout: Duration,
    /// Bytes of output returned for each command.
    pub max_output: usize,
    pub flags: Flags,
}

/// Serves the tool on our stdin and stdout until stdin has ended and every call is answered.
pub fn serve(guard: &Arc<Guard>, mut origin: Origin, options: Options) -> Result<(), SandboxError> {
    let shell = Shell::find();
    origin.workplace.is_powershell = shell.is_powershell();
    let runner = runner::Runner::new(shell, Arc::clone(guard), origin.clone(), &options)?;
    let (requests, to_server) = io::pipe()?;
    let (from_server, replies) = io::pipe()?;
    thread::Builder::new().spawn(move || server::serve(requests, replies, runner))?;
    Ok(stdio::relay(
        Conversation::new(Arc::clone(guard), origin),
        to_server,
        from_server,
        Framings::default(),
    )?)
}

/// Serves the tool inside an agent's sandbox, on the pipes to a firewall outside. Returns when the requests have ended.
pub fn serve_inside_agent(
    requests: impl io::Read,
    replies: impl io::Write + Send,
    options: &Options,
) -> Result<(), SandboxError> {
    server::serve(requests, replies, runner::Runner::inside_agent(Shell::find(), options)?);
    Ok(())
}
