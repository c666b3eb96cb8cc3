//! `doctor`: checks the installation. It exits 1 if a check fails; a warning is no failure.

use std::io::{self, Write};
use std::process::ExitCode;

use af_control::api::{Diagnosis, Health};
use af_control::{Control, Options, visible, visible_json};
use af_store::Home;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let diagnoses = Control::new(home, Options::default()).doctor()?;
    let mut out = io::stdout().lock();
    if args.json {
        writeln!(out, "{}", visible_json(&serde_json::to_string_pretty(&diagnoses)?))?;
    } else {
        diagnoses.iter().try_for_each(|diagnosis| print(&mut out, diagnosis))?;
    }
    let failed = diagnoses.iter().any(|diagnosis| diagnosis.health == Health::Failed);
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn print(
    out: &mut impl Write,
    Diagnosis {
        check,
        health,
        detail,
        fix,
    }: &Diagnosis,
) -> io::Result<()> {
    let word = match health {
        Health::Ok => "ok",
        Health::Warning => "warn",
        Health::Failed => "FAIL",
    };
    writeln!(out, "{word:<5} {check:<10} {}", visible(detail))?;
    if fix.is_empty() {
        Ok(())
    } else {
        writeln!(out, "{:16} Fix: {}", "", visible(fix))
    }
}
