//! `run`: a whole agent in the sandbox.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use af_store::Home;

#[derive(clap::Args)]
#[cfg_attr(not(unix), allow(dead_code))]
pub struct Args {
    /// Let it reach this host without a question
    #[arg(long, value_name = "HOST[:PORT]", value_delimiter = ',')]
    allow_host: Vec<String>,
    /// Let it read this hidden place, such as ~/.aws
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<PathBuf>,
    /// Let it write to this folder too
    #[arg(long, value_name = "FOLDER")]
    allow_write: Vec<PathBuf>,
    /// Start even if this system cannot enforce a limit
    #[arg(long)]
    best_effort: bool,
    /// How long a connection waits for approval [default: 50]
    #[arg(long, value_name = "SECONDS")]
    ask_timeout: Option<u16>,
    /// The agent's command
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

#[cfg(unix)]
pub fn run(home: Home, mut args: Args) -> anyhow::Result<ExitCode> {
    use af_engine::Transport;
    use af_guard::{Guard, Origin, Workplace};
    use af_hosts::{HookStatus, Hosts, System, TerminalAgent};
    use af_proxy::contain::Flags;
    use af_proxy::run::{self, Options};
    use af_sandbox::Grants;

    use crate::guard_args::GuardArgs;

    let system = System::current()?;
    let agent = TerminalAgent::of_command(&args.command);
    let needs = agent.map(|agent| agent.needs(&system)).unwrap_or_default();
    let hosts = Hosts::new(system, home.clone(), af_hosts::Options::default());
    let hook = agent.and_then(|agent| hosts.hook(agent.host));
    if let Some(advice) = agent.and_then(|agent| agent.advice_on(&args.command)) {
        eprintln!("agent-firewall: {advice}");
    }
    if let Some(agent) = agent {
        agent.adapt(&mut args.command);
    }
    let program = args
        .command
        .first()
        .and_then(|program| std::path::Path::new(program).file_stem());
    let origin = Origin {
        host: agent.map_or_else(
            || program.unwrap_or_default().to_string_lossy().into(),
            |agent| agent.host.into(),
        ),
        server: af_engine::roles::BUILT_IN.into(),
        transport: Transport::System,
        workplace: Workplace::here(),
    };
    let texts = |paths: Vec<PathBuf>| paths.iter().map(|path| path.to_string_lossy().into_owned()).collect();
    let grants = Grants {
        hosts: args.allow_host,
        read: texts(args.allow_read),
        write: texts(args.allow_write),
        best_effort: args.best_effort,
        ..Grants::default()
    };
    let options = Options {
        command: args.command,
        flags: Flags {
            grants,
            ..Flags::default()
        },
        hosts: needs.hosts,
        urls: needs.urls,
        state: needs.state,
        readable: needs.readable,
        read_only: needs.read_only,
        has_hooks: hook.is_some_and(|hook| hook.status == HookStatus::Active),
    };
    let guard_args = GuardArgs {
        ask_timeout: args.ask_timeout,
        ..GuardArgs::default()
    };
    let guard = Guard::open(home, guard_args.options())?;
    let ending = run::run(&guard, &origin, options);
    guard.flush();
    Ok(ending?.imitate().into())
}

#[cfg(not(unix))]
pub fn run(_: Home, _: Args) -> anyhow::Result<ExitCode> {
    let missing = af_sandbox::probe().missing().unwrap_or_default();
    anyhow::bail!("refusing to start, as these limits cannot be enforced: {missing}")
}
