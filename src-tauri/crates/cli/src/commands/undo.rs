//! `undo`: puts back what was saved before a call destroyed it.

use std::io::{self, Write};
use std::process::ExitCode;

use af_control::api::Undoable;
use af_control::{Control, Options, visible, visible_json};
use af_store::Home;

use crate::time::ago;

#[derive(clap::Args)]
pub struct Args {
    /// What to put back, as --list names it [default: the latest]
    #[arg(conflicts_with = "list")]
    id: Option<String>,
    /// List what can be undone, newest first
    #[arg(long)]
    list: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let control = Control::new(home, Options::default());
    let printed = match (args.list, args.json) {
        (true, true) => visible_json(&serde_json::to_string(&control.undoable()?)?),
        (true, false) => listing(&control.undoable()?),
        (false, true) => visible_json(&serde_json::to_string(&control.undo(args.id)?)?),
        (false, false) => visible(&control.undo(args.id)?.sentence),
    };
    writeln!(io::stdout(), "{printed}")?;
    Ok(ExitCode::SUCCESS)
}

fn listing(entries: &[Undoable]) -> String {
    let lines = |entry: &Undoable| {
        let state = if entry.is_undone { " (undone)" } else { "" };
        let head = format!("{}  {}  {}{state}", entry.id, ago(&entry.time), visible(&entry.call));
        let place = if entry.folder.is_empty() {
            String::new()
        } else {
            format!(", in {}", entry.folder)
        };
        format!("{head}\n          {}", visible(&format!("{}{place}", entry.summary)))
    };
    match entries {
        [] => "Nothing is saved. Files and commits are saved just before a call destroys them.".into(),
        _ => entries.iter().map(lines).collect::<Vec<_>>().join("\n"),
    }
}
