//! `status`: the same status as the tray's and the window's.

use std::io::{self, Write};
use std::process::ExitCode;

use af_control::api::Status;
use af_control::{Control, Options, visible, visible_json};
use af_store::Home;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let status = Control::new(home, Options::default()).status()?;
    if !args.json {
        return print(&status);
    }
    writeln!(
        io::stdout(),
        "{}",
        visible_json(&serde_json::to_string_pretty(&status)?)
    )?;
    Ok(ExitCode::SUCCESS)
}

pub fn print(status: &Status) -> anyhow::Result<ExitCode> {
    let mut out = io::stdout().lock();
    let protection = match &status.paused_until {
        Some(until) => format!("paused until {until}"),
        None => if status.enabled { "on" } else { "off" }.into(),
    };
    writeln!(
        out,
        "{}\nProtection: {protection}\nMode: {}",
        status.sentence, status.mode
    )?;
    let lock = status.lock;
    let locked = [
        lock.least_mode.map(|mode| format!("no mode below {mode}")),
        lock.forbid_off.then(|| "no turning off".into()),
        lock.forbid_pause.then(|| "no pause".into()),
    ];
    let locked: Vec<_> = locked.into_iter().flatten().collect();
    if !locked.is_empty() {
        writeln!(out, "Locked by your administrator: {}", locked.join(", "))?;
    }
    for concern in &status.concerns {
        writeln!(out, "! {}", visible(&concern.message))?;
    }
    Ok(ExitCode::SUCCESS)
}
