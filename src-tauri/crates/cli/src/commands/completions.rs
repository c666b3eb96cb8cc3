//! `completions`: a shell's completion script, from the definitions that parse the command line.

use std::io::{self, Write};
use std::process::ExitCode;

use af_store::Home;
use clap::CommandFactory;

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(_: Home, args: Args) -> anyhow::Result<ExitCode> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "agent-firewall", &mut script);
    // For bash it spells the hyphen of our name in two ways, so that no subcommand's flags would be found.
    let script = String::from_utf8(script)?.replace("agent__subcmd__firewall", "agent__firewall");
    io::stdout().write_all(script.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
