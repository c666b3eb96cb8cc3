//! `trust`: lets what a project's policy loosens apply, for as long as the file stays as it is.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use af_control::api::ProjectState;
use af_control::{Control, Options, visible};
use af_store::Home;
use anyhow::{bail, ensure};

#[derive(clap::Args)]
pub struct Args {
    /// A folder of the project
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Stop trusting it
    #[arg(long)]
    revoke: bool,
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let control = Control::new(home, Options::default());
    let project = control.project_policy(&args.dir)?;
    let folder = visible(&project.folder);
    let mut out = io::stdout().lock();
    if args.revoke {
        control.distrust_project(project.folder.into())?;
        writeln!(out, "Of the policy of {folder}, only what tightens applies now.")?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(error) = project.error {
        bail!(visible(&error));
    }
    if project.state == ProjectState::Trusted {
        writeln!(out, "The policy of {folder} is trusted already, and has not changed.")?;
        return Ok(ExitCode::SUCCESS);
    }
    for line in project.diff.unified.lines() {
        writeln!(out, "{}", visible(line))?;
    }
    if project.loosens.is_empty() {
        writeln!(out, "\nIt loosens nothing in your policy.")?;
    } else {
        writeln!(out, "\nWhat it loosens:")?;
    }
    for sentence in &project.loosens {
        writeln!(out, "  - {}", visible(sentence))?;
    }
    if io::stdin().is_terminal() {
        ensure!(crate::confirm::yes_to("Trust it?")?, "nothing was trusted");
    }
    control.trust_project(project.folder.into(), project.revision)?;
    writeln!(out, "The policy of {folder} is trusted until it changes.")?;
    Ok(ExitCode::SUCCESS)
}
