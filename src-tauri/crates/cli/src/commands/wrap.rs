//! `wrap`: a stdio MCP server behind the firewall.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use af_control::Role;
use af_control::dashboard::Facts;
use af_engine::Transport;
use af_guard::{Guard, Origin};
use af_proxy::contain::{self, Launch};
use af_proxy::stdio::{self, Framing, Framings};
use af_proxy::{Conversation, child};
use af_sandbox::Limit;
use af_store::Home;
use anyhow::Context;

use crate::dashboard_args::{DashboardArgs, OwnProxy};
use crate::guard_args::GuardArgs;
use crate::sandbox_args::SandboxArgs;

/// The exit codes after SIGHUP, SIGINT, SIGKILL, SIGPIPE and SIGTERM.
const TOLD_TO_END: [u8; 5] = [129, 130, 137, 141, 143];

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
    #[command(flatten)]
    pub sandbox: SandboxArgs,
    /// How the client separates messages: line, lsp or auto
    #[arg(long, default_value = "line", value_name = "FRAMING")]
    pub client_framing: Framing,
    /// How the server separates messages: line, lsp or auto
    #[arg(long, default_value = "line", value_name = "FRAMING")]
    pub server_framing: Framing,
    /// The server's command
    #[arg(last = true, required = true)]
    pub command: Vec<OsString>,
    #[command(flatten)]
    pub dashboard: DashboardArgs,
}

impl Args {
    pub(super) fn origin(&self) -> Origin {
        origin(self.host.clone(), self.name.clone(), &self.command)
    }

    pub(super) fn framings(&self) -> Framings {
        Framings {
            client: self.client_framing,
            server: self.server_framing,
        }
    }
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let program = args.command.first().context("no server command was given")?.clone();
    let origin = args.origin();
    let framings = args.framings();
    let guard = Guard::open(home, args.guard.options())?;
    let launch = Launch {
        command: args.command,
        flags: args.sandbox.flags(),
        ..Launch::default()
    };
    let sandbox = contain::sandbox(&guard, &origin, &launch)?;
    contain::warn_of_cuts(&guard, &origin, &sandbox);
    let command = sandbox.command(child::command)?;

    let facts = Facts {
        upstream: None,
        no_network: sandbox.report().holds(Limit::Network),
        best_effort: launch.flags.grants.best_effort,
        allowed_bins: launch.flags.grants.programs.clone(),
    };
    let _dashboard = args.dashboard.start(&guard, Role::Wrap, facts, OwnProxy::default())?;
    let _listed = contain::announce(&guard, &origin, sandbox.report());
    let conversation = Conversation::new(guard.clone(), origin.clone());
    let code = stdio::supervise(conversation, command, child::Tree::spawn, framings);
    if code
        .as_ref()
        .is_ok_and(|code| *code != 0 && !TOLD_TO_END.contains(code))
    {
        contain::advise(&guard, &origin, &sandbox);
    }
    guard.flush();
    Ok(code
        .with_context(|| format!("cannot start {}", program.display()))?
        .into())
}

/// A server with no name goes by its program's.
pub(super) fn origin(host: Option<String>, name: Option<String>, command: &[OsString]) -> Origin {
    let program = || Some(Path::new(command.first()?).file_stem()?.to_string_lossy().into_owned());
    let server = name.or_else(program).unwrap_or_default();
    Origin {
        host: host.unwrap_or_default(),
        workplace: af_guard::Workplace::of_server(&server, command),
        server,
        transport: Transport::Stdio,
    }
}
