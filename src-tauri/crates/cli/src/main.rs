//! The agent-firewall command line.

mod commands;
mod confirm;
mod dashboard_args;
mod event_line;
mod guard_args;
mod legacy;
mod listening;
mod sandbox_args;
mod tail;
mod time;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use af_store::Home;
use clap::Parser;

/// One policy for every MCP server and agent shell on this machine.
#[derive(Parser)]
#[command(name = "agent-firewall", version)]
struct Cli {
    /// The folder for settings, policy and log [default: $AGENT_FIREWALL_HOME, or ~/.agent-firewall]
    #[arg(long, global = true, value_name = "DIR")]
    home: Option<PathBuf>,
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let warnings = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::WARN)
        .log_internal_errors(false);
    warnings
        .with_writer(io::stderr)
        .without_time()
        .with_target(false)
        .init();
    match legacy::run_if_go().unwrap_or_else(|| run(Cli::parse())) {
        Ok(code) => code,
        // `agent-firewall log | head` is no failure.
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("agent-firewall: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> anyhow::Result<ExitCode> {
    let home = Home::locate(cli.home)?;
    #[cfg(unix)]
    if let Some(broker) = af_proxy::run::handover::Handover::find(&home) {
        return commands::inside::run(home, cli.command, broker);
    }
    cli.command.run(home)
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
