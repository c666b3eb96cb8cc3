//! `sessions`: lists the agent sessions, or tells what one of them did.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use af_control::api::{SessionStep, SessionStory};
use af_control::{Control, Options, counted, visible, visible_json};
use af_engine::Decision;
use af_store::{Home, SessionSummary};

use crate::event_line::answer;
use crate::time::ago;

/// A story's summary names this many files, and hosts.
const MOST_NAMED: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// The session to open; the start of its id is enough
    id: Option<String>,
    /// List the last N sessions
    #[arg(short = 'n', long, value_name = "N", default_value_t = 50, conflicts_with = "id")]
    last: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let control = Control::new(home, Options::default());
    let mut out = BufWriter::new(io::stdout().lock());
    match (args.id, args.json) {
        (None, true) => writeln!(
            out,
            "{}",
            visible_json(&serde_json::to_string(&control.sessions(args.last)?)?)
        )?,
        (None, false) => print_list(&mut out, &control.sessions(args.last)?)?,
        (Some(id), true) => writeln!(out, "{}", visible_json(&serde_json::to_string(&control.session(id)?)?))?,
        (Some(id), false) => print_story(&mut out, &control.session(id)?)?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn print_list(out: &mut impl Write, sessions: &[SessionSummary]) -> io::Result<()> {
    if sessions.is_empty() {
        return writeln!(
            out,
            "No sessions yet. One appears when a protected agent makes its first call."
        );
    }
    sessions.iter().try_for_each(|summary| print_summary(out, summary))
}

fn print_summary(out: &mut impl Write, summary: &SessionSummary) -> io::Result<()> {
    let heading = [&summary.id, &summary.host, &summary.project, &ago(&summary.ended)];
    let heading: Vec<_> = heading
        .into_iter()
        .filter(|part| !part.is_empty())
        .map(|part| visible(part))
        .collect();
    let highlights = summary.highlights;
    let facts = [
        (true, counted(summary.calls as usize, "call")),
        (summary.stopped > 0, format!("{} stopped", summary.stopped)),
        (highlights.saved > 0, format!("{} saved for undo", highlights.saved)),
        (
            highlights.masked > 0,
            format!("secrets masked in {}", counted(highlights.masked as usize, "result")),
        ),
        (
            highlights.hijacks > 0,
            format!("{} held", counted(highlights.hijacks as usize, "hijack")),
        ),
        (summary.contained, "contained".into()),
    ];
    let facts: Vec<_> = facts
        .into_iter()
        .filter_map(|(holds, fact)| holds.then_some(fact))
        .collect();
    writeln!(out, "{}\n    {}", heading.join("  "), facts.join(", "))
}

fn print_story(out: &mut impl Write, story: &SessionStory) -> io::Result<()> {
    print_summary(out, &story.summary)?;
    for (label, names) in [("Changed", &story.changes), ("Contacted", &story.contacts)] {
        let (named, others) = names.split_at(names.len().min(MOST_NAMED));
        let more = if others.is_empty() {
            String::new()
        } else {
            format!(" and {} more", others.len())
        };
        if !named.is_empty() {
            writeln!(out, "    {label}: {}{more}", visible(&named.join(", ")))?;
        }
    }
    let mut last_day = "";
    for step in &story.steps {
        let (day, time) = step.ts.split_once('T').unwrap_or_default();
        if day != last_day {
            writeln!(out, "\n{day} (UTC)")?;
            last_day = day;
        }
        let time = time.get(..8).unwrap_or(time);
        let number = format!("#{}", step.seq);
        writeln!(
            out,
            "{time}  {number:<7}  {:<11}  {}",
            step.decision.as_str(),
            visible(&step.text)
        )?;
        for note in notes(step) {
            writeln!(out, "{:19}{}", "", visible(&note))?;
        }
    }
    Ok(())
}

fn notes(step: &SessionStep) -> Vec<String> {
    let mut notes = Vec::new();
    if !step.rule.is_empty() && step.masked.is_empty() {
        notes.push(format!("{}: {}", step.rule, step.detail));
    }
    notes.extend(step.source.map(|seq| format!("The text behind it came in at #{seq}")));
    notes.extend(step.approval.map(|approval| format!("Asked: {}", answer(approval))));
    let mut name = |label: &str, names: &[String]| {
        if names.iter().any(|name| !name.is_empty()) {
            notes.push(format!("{label}: {}", names.join(", ")));
        }
    };
    if step.decision != Decision::Blocked {
        name("Changes", &step.changes);
        name("Contacts", &step.contacts);
        name("Reads outside text", std::slice::from_ref(&step.outside));
    }
    name("Kept from the model", &step.masked);
    name("Reached the model", &step.exposed);
    notes.extend(step.undo.as_ref().map(|undo| match undo.is_undone {
        true => format!("Undone: {}", undo.summary),
        false => format!(
            "Saved: {}. To put it back: agent-firewall undo {}",
            undo.summary, undo.id
        ),
    }));
    notes
}
