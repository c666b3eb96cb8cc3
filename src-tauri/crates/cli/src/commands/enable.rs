//! `enable`: turns protection on, for running servers too.

use std::process::ExitCode;

use af_control::{Control, Options};
use af_store::Home;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(home: Home, _: Args) -> anyhow::Result<ExitCode> {
    super::status::print(&Control::new(home, Options::default()).set_enabled(true)?)
}
