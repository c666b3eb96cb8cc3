//! `brokered`: what the broker of `run` starts outside the sandbox, for a command line that was given inside.
//!
//! That command line is hostile. Only commands that judge and log are carried out, and none starts a program.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use af_store::Home;

#[derive(clap::Args)]
#[cfg_attr(not(unix), allow(dead_code))]
pub struct Args {
    /// The sandbox's proxy
    #[arg(long)]
    proxy: Option<SocketAddr>,
    /// Holds what was read from --policy inside
    #[arg(long)]
    policy_copy: Option<PathBuf>,
    /// A server's input and output are inherited
    #[arg(long)]
    server: bool,
    /// The command line from inside
    #[arg(last = true)]
    words: Vec<String>,
}

#[cfg(unix)]
pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    use std::fs::File;

    use af_guard::Origin;
    use af_proxy::run::handover;
    use af_proxy::stdio::{self, Framings};
    use af_proxy::{Conversation, contain};
    use anyhow::Context;
    use clap::Parser;

    use super::{Command, connect, hook};
    use crate::guard_args::GuardArgs;

    let server = args.server.then(handover::take_server).transpose()?;
    let cli = crate::Cli::try_parse_from(std::iter::once("agent-firewall".into()).chain(args.words))?;
    let is_same_home = cli
        .home
        .is_none_or(|named| named.canonicalize().ok() == home.dir().canonicalize().ok());
    anyhow::ensure!(
        is_same_home,
        "no other home folder can be used from inside the sandbox of run"
    );
    let with_copied_policy = |guard: GuardArgs| GuardArgs {
        policy: args.policy_copy.clone(),
        ..guard
    };
    let relay = |origin: Origin,
                 guard: GuardArgs,
                 framings: Framings,
                 (input, output): (File, File)|
     -> anyhow::Result<ExitCode> {
        let guard = af_guard::Guard::open(home.clone(), with_copied_policy(guard).options())?;
        let _listed = contain::announce(&guard, &origin, &af_proxy::run::shared_report(&home));
        let relayed = stdio::relay(Conversation::new(guard.clone(), origin), input, output, framings);
        guard.flush();
        relayed?;
        Ok(ExitCode::SUCCESS)
    };
    match (cli.command, server) {
        (Command::Hook(args), None) => hook::run(home.clone(), args),
        (Command::Connect(mut connect), None) => {
            let target = connect.target(&handover::variables_inside())?;
            af_proxy::run::check_reachable(args.proxy.context("this sandbox has no network")?, &target)?;
            connect.guard = with_copied_policy(connect.guard);
            connect::serve(home.clone(), connect, target)
        }
        (Command::Wrap(args), Some(server)) => {
            let framings = args.framings();
            relay(args.origin(), args.guard, framings, server)
        }
        (Command::Shell(args), Some(server)) => relay(args.origin(), args.guard, Framings::default(), server),
        _ => anyhow::bail!("this command cannot be used from inside the sandbox of run"),
    }
}

#[cfg(not(unix))]
pub fn run(_: Home, _: Args) -> anyhow::Result<ExitCode> {
    anyhow::bail!("this system has no sandbox")
}
