//! `log`: prints the events, oldest first.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::thread::sleep;
use std::time::Duration;

use af_control::api::ExportFormat;
use af_control::visible;
use af_engine::{Decision, Event, Offence};
use af_store::{Db, Filter, Home, Page};

const BATCH: u32 = 1000;
const FOLLOW_INTERVAL: Duration = Duration::from_millis(100);
/// The most characters of arguments in a line for people.
const SHOWN: usize = 160;

#[derive(clap::Args)]
pub struct Args {
    /// Keep printing events as they arrive
    #[arg(short, long)]
    follow: bool,
    /// Print JSON lines
    #[arg(long, conflicts_with = "csv")]
    json: bool,
    /// Print CSV whose cells stay text in a spreadsheet
    #[arg(long)]
    csv: bool,
    /// Start with the last N events instead of the first
    #[arg(short = 'n', long, value_name = "N")]
    last: Option<u32>,
    /// Only this decision: allowed, flagged, would_block or blocked (repeatable)
    #[arg(long, value_parser = decision)]
    decision: Vec<Decision>,
    /// Only this host
    #[arg(long)]
    host: Option<String>,
    /// Only this server
    #[arg(long)]
    server: Option<String>,
    /// Only events that hold all these words
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
}

fn decision(text: &str) -> Result<Decision, serde_json::Error> {
    serde_json::from_value(text.into())
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let filter = Filter {
        decisions: args.decision,
        host: args.host.unwrap_or_default(),
        server: args.server.unwrap_or_default(),
        search: args.search.unwrap_or_default(),
        ..Filter::default()
    };
    let format = args
        .json
        .then_some(ExportFormat::Jsonl)
        .or(args.csv.then_some(ExportFormat::Csv));
    let mut out = BufWriter::new(io::stdout().lock());
    let mut db = Db::open_log(&home)?;
    let mut seq = match args.last {
        Some(limit) => {
            let newest = db.last_seq()?;
            db.events(&filter, Page::Latest { limit })?
                .last()
                .map_or(newest, |oldest| oldest.seq - 1)
        }
        None => 0,
    };
    format.map_or(Ok(()), |format| format.write_header(&mut out))?;
    loop {
        let newest = db.last_seq()?;
        let events = db.events(&filter, Page::After { seq, limit: BATCH })?;
        match format {
            Some(format) => format.write(&mut out, &events)?,
            None => events.iter().try_for_each(|event| writeln!(out, "{}", line(event)))?,
        }
        out.flush()?;
        if let Some(last) = events.last() {
            seq = last.seq;
            continue;
        }
        if !args.follow {
            return Ok(ExitCode::SUCCESS);
        }
        seq = newest;
        sleep(FOLLOW_INTERVAL);
        if !db.is_current(&home) {
            db = Db::open_log(&home)?;
            seq = 0;
        }
        db.refresh_log(&home)?;
    }
}

fn line(event: &Event) -> String {
    let origin: Vec<_> = [&event.host, &event.server]
        .into_iter()
        .filter(|part| !part.is_empty())
        .cloned()
        .collect();
    let mut subject = event
        .offence
        .as_ref()
        .map_or_else(|| event.arguments.clone(), Offence::text);
    if let Some((cut, _)) = subject.char_indices().nth(SHOWN) {
        subject.replace_range(cut.., "…");
    }
    let cause = event.layer.map_or_else(
        || event.reason.clone(),
        |layer| format!("[{}] {}", layer.as_str(), event.reason),
    );
    let parts = [
        &origin.join("/"),
        &event.method,
        &event.name,
        &event.uri,
        &cause,
        &subject,
    ];
    let parts: Vec<_> = parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .map(|part| visible(part))
        .collect();
    format!("{}  {:<11}  {}", event.ts, event.decision.as_str(), parts.join("  "))
}
