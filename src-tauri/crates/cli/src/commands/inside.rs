//! Our commands inside the sandbox of `run`, where the home folder is closed. The judging is handed to the broker.

use std::process::ExitCode;

use af_proxy::contain::{self, Launch};
use af_proxy::run::handover::Handover;
use af_proxy::{child, shell_tool};
use af_store::Home;
use anyhow::Context;

use super::{Command, hook};

pub fn run(home: Home, command: Command, broker: Handover) -> anyhow::Result<ExitCode> {
    let code = match command {
        Command::Hook(args) => match broker.run_hook() {
            Ok(code @ (0 | 2)) => code,
            // Most hosts run the tool when a hook fails. Here it cannot read the policy, and so denies.
            _ => return hook::run(home, args),
        },
        Command::Connect(args) => broker.with_policy(args.guard.policy.as_deref())?.run()?,
        Command::Wrap(args) => {
            let program = args.command.first().cloned().unwrap_or_default();
            let sandbox = contain::sandbox_inside_agent(&Launch {
                command: args.command,
                flags: args.sandbox.flags(),
                ..Launch::default()
            })?;
            let broker = broker.with_policy(args.guard.policy.as_deref())?;
            let code = broker.supervise(sandbox.command(child::command)?);
            code.with_context(|| format!("cannot start {}", program.display()))?
        }
        Command::Shell(mut args) => {
            let mut broker = broker.with_policy(args.guard.policy.as_deref())?;
            child::on_stop_signal(|| {
                child::end_sessions();
                std::process::exit(1);
            })?;
            let (requests, replies) = broker.relay()?;
            shell_tool::serve_inside_agent(requests, replies, &args.take_options())?;
            broker.wait()?
        }
        _ => anyhow::bail!("this command cannot be used inside the sandbox of run. Use it in another terminal"),
    };
    Ok(code.into())
}
