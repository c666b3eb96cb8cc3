//! `allow`: lets a logged, stopped call pass next time, and prints the exception that does it.

use std::io::{self, Write};
use std::process::ExitCode;

use af_control::{Control, Options, visible};
use af_store::{Home, once};

#[derive(clap::Args)]
pub struct Args {
    /// The event's number, as the block, `log` or `sessions` gives it
    #[arg(value_parser = event_number)]
    seq: i64,
    /// Only its next try, within an hour (the default)
    #[arg(long, conflicts_with = "project")]
    once: bool,
    /// From now on in its project, by an exception in the policy
    #[arg(long)]
    project: bool,
}

fn event_number(text: &str) -> Result<i64, std::num::ParseIntError> {
    text.trim_start_matches('#').parse()
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let policy_file = home.policy_file();
    let control = Control::new(home, Options::default());
    let (allowed, outcome) = if args.project {
        (
            control.allow_in_project(args.seq)?,
            format!("{} now has, under exceptions:", policy_file.display()),
        )
    } else {
        let minutes = once::LIFETIME.as_mins();
        (
            control.allow_once(args.seq)?,
            format!("For the next try only, within {minutes} minutes:"),
        )
    };
    let mut out = io::stdout().lock();
    writeln!(out, "{}.\n{outcome}", visible(&allowed.sentence))?;
    for exception in &allowed.exceptions {
        writeln!(out, "  - {}", visible(exception))?;
    }
    writeln!(out, "Tell the agent to try again.")?;
    Ok(ExitCode::SUCCESS)
}
