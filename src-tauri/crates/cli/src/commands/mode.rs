//! `mode`: observe, enforce or contain.

use std::process::ExitCode;

use af_control::{Control, Options};
use af_engine::Mode;
use af_store::Home;

#[derive(clap::Args)]
pub struct Args {
    /// observe (log only), enforce, or contain (enforce, and start servers in a sandbox)
    mode: Mode,
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    super::status::print(&Control::new(home, Options::default()).set_mode(args.mode)?)
}
