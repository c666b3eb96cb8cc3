//! `wrap`: a stdio MCP server behind the firewall.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use af_engine::Transport;
use af_proxy::stdio::{self, Framing, Framings};
use af_proxy::{Conversation, Guard, Origin, child};
use af_store::{Home, Run};
use anyhow::Context;

use crate::guard_args::GuardArgs;

#[derive(clap::Args)]
pub struct Args {
    /// The server's name in the log and under `servers:` in the policy [default: its program's name]
    #[arg(long, allow_hyphen_values = true)]
    pub name: Option<String>,
    /// The host that starts the server, for the log
    #[arg(long)]
    pub host: Option<String>,
    #[command(flatten)]
    pub guard: GuardArgs,
    /// How the client separates messages: line, lsp or auto
    #[arg(long, default_value = "line", value_name = "FRAMING")]
    pub client_framing: Framing,
    /// How the server separates messages: line, lsp or auto
    #[arg(long, default_value = "line", value_name = "FRAMING")]
    pub server_framing: Framing,
    /// The server's command
    #[arg(last = true, required = true)]
    pub command: Vec<OsString>,
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let (program, arguments) = args.command.split_first().context("no server command was given")?;
    let program_name = Path::new(program).file_stem().unwrap_or(program).to_string_lossy();
    let origin = Origin {
        host: args.host.unwrap_or_default(),
        server: args.name.unwrap_or_else(|| program_name.into()),
        transport: Transport::Stdio,
    };
    let guard = Guard::open(home, args.guard.options())?;
    let mut command = child::command(program);
    command.args(arguments);

    let run = Run::new(&origin.host, &origin.server, guard.snapshot().mode, serde_json::Value::Null);
    let _listed = run
        .register(guard.home())
        .inspect_err(|error| tracing::warn!("the app will not see this server running: {error}"));
    let framings = Framings { client: args.client_framing, server: args.server_framing };
    let code = stdio::supervise(Conversation::new(guard.clone(), origin), command, child::Tree::spawn, framings);
    guard.flush();
    Ok(code.with_context(|| format!("cannot start {}", program.display()))?.into())
}
