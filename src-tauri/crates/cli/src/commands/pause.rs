//! `pause`: turns protection off for a while. It comes back by itself, whether or not anything of ours is running.

use std::process::ExitCode;
use std::time::Duration;

use af_control::{Control, Options};
use af_store::Home;

#[derive(clap::Args)]
pub struct Args {
    /// How long, such as 30s, 10m or 2h; at most a day
    #[arg(value_parser = crate::time::duration)]
    time: Duration,
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    super::status::print(&Control::new(home, Options::default()).pause_for(args.time)?)
}
