//! `connect`: a remote MCP server behind the firewall, over stdio.

use std::collections::BTreeMap;
use std::process::ExitCode;

use af_engine::Transport;
use af_guard::{Guard, Origin, Workplace};
use af_proxy::bridge::{self, HttpTransport, Target};
use af_proxy::contain;
use af_sandbox::Report;
use af_store::Home;

use crate::guard_args::GuardArgs;

#[derive(clap::Args)]
#[command(after_help = "Headers come from the environment: AGENT_FIREWALL_HEADER_1='Name: value', then _2 and so on.")]
pub struct Args {
    /// The server's name in the log and under `servers:` in the policy [default: its host and port]
    #[arg(long, allow_hyphen_values = true)]
    name: Option<String>,
    /// The host that starts the server, for the log
    #[arg(long)]
    host: Option<String>,
    /// http (streamable HTTP), sse (HTTP+SSE), or auto to try both
    #[arg(long, default_value = "auto")]
    transport: HttpTransport,
    #[command(flatten)]
    pub(super) guard: GuardArgs,
    /// The server's address [default: $AGENT_FIREWALL_URL, for one that holds a secret]
    url: Option<String>,
}

impl Args {
    pub(super) fn target(&self, variables: &BTreeMap<String, String>) -> anyhow::Result<Target> {
        Ok(Target::new(self.url.as_deref(), self.transport, variables)?)
    }
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        .collect();
    let target = args.target(&variables)?;
    serve(home, args, target)
}

pub(super) fn serve(home: Home, args: Args, target: Target) -> anyhow::Result<ExitCode> {
    let origin = Origin {
        host: args.host.unwrap_or_default(),
        server: args.name.unwrap_or_else(|| target.label().into()),
        transport: Transport::Http,
        workplace: Workplace {
            folder: Workplace::here().folder,
            ..Workplace::elsewhere()
        },
    };
    let guard = Guard::open(home, args.guard.options())?;
    let _listed = contain::announce(&guard, &origin, &Report::default());
    let served = bridge::run(&guard, origin, target);
    guard.flush();
    served?;
    Ok(ExitCode::SUCCESS)
}
