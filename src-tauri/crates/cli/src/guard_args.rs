//! The flags of every subcommand that enforces.

use std::path::PathBuf;
use std::time::Duration;

use af_engine::Mode;
use af_guard::{Guard, GuardOptions};

#[derive(clap::Args, Default)]
pub struct GuardArgs {
    /// The policy to follow in place of the home folder's
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// observe, enforce or contain, in place of the mode in the settings
    #[arg(long)]
    pub mode: Option<Mode>,
    /// How long a call waits for approval in the app [default: 50]
    #[arg(long, value_name = "SECONDS")]
    pub ask_timeout: Option<u16>,
    /// What has no flag of its own, for the translator of other programs' command lines to set.
    #[arg(skip)]
    pub base: GuardOptions,
}

impl GuardArgs {
    pub fn options(self) -> GuardOptions {
        let ask_timeout = self.ask_timeout.map(|seconds| Duration::from_secs(seconds.into()));
        GuardOptions {
            policy_file: self.policy,
            mode: self.mode,
            ask_timeout,
            ..self.base
        }
    }
}

/// A stray variable is enough to select a remote scorer, so say that text will leave the machine.
pub fn announce_scorer(guard: &Guard) {
    if let Some(name) = guard.snapshot().scorer_name() {
        eprintln!("agent-firewall: calls are sent to {name} for scoring");
    }
}
