//! `shell`: an MCP server with the tool `execute_bash_command`.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use af_engine::Transport;
use af_guard::{Guard, Origin};
use af_proxy::{child, shell_tool};
use af_store::Home;
use clap::value_parser;

use crate::guard_args::{GuardArgs, announce_scorer};
use crate::sandbox_args::SandboxArgs;

/// Even with every byte escaped, a reply stays within the limit for a message.
const MOST_OUTPUT: i64 = 8 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The server's name in the log and under `servers:` in the policy
    #[arg(long, default_value = "shell")]
    pub name: String,
    /// The host that starts the server, for the log
    #[arg(long)]
    pub host: Option<String>,
    /// How long a command may run
    #[arg(long, default_value_t = 120, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    pub timeout: u32,
    /// How much of a command's output is returned: its start and its end
    #[arg(long, default_value_t = 1 << 20, value_name = "BYTES", value_parser = value_parser!(u32).range(..=MOST_OUTPUT))]
    pub max_output: u32,
    #[command(flatten)]
    pub guard: GuardArgs,
    #[command(flatten)]
    pub sandbox: SandboxArgs,
}

impl Args {
    pub(super) fn origin(&self) -> Origin {
        Origin {
            host: self.host.clone().unwrap_or_default(),
            server: self.name.clone(),
            transport: Transport::Stdio,
            workplace: af_guard::Workplace::here(),
        }
    }

    pub(super) fn take_options(&mut self) -> shell_tool::Options {
        shell_tool::Options {
            timeout: Duration::from_secs(self.timeout.into()),
            max_output: self.max_output as usize,
            flags: std::mem::take(&mut self.sandbox).flags(),
        }
    }
}

pub fn run(home: Home, mut args: Args) -> anyhow::Result<ExitCode> {
    let origin = args.origin();
    let options = args.take_options();
    let guard = Guard::open(home, args.guard.options())?;
    announce_scorer(&guard);
    let signalled = Arc::clone(&guard);
    // Running commands end with this process, however it ends.
    child::on_stop_signal(move || {
        child::end_sessions();
        signalled.flush();
        std::process::exit(1);
    })?;
    let served = shell_tool::serve(&guard, origin, options);
    guard.flush();
    served?;
    Ok(ExitCode::SUCCESS)
}
