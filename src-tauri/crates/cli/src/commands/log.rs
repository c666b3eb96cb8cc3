//! `log`: prints the events, oldest first.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::thread::sleep;
use std::time::Duration;

use af_control::api::ExportFormat;
use af_control::{Control, Options};
use af_engine::Decision;
use af_store::{Filter, Home, Timestamp};

use crate::event_line::line;
use crate::tail::Tail;

const FOLLOW_INTERVAL: Duration = Duration::from_millis(100);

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
    /// Only this agent session; the start of its id is enough
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only the last 10m, 1h or 2d, say, or from a time such as 2026-01-31T09:00:00Z
    #[arg(long, value_name = "TIME", value_parser = crate::time::moment)]
    since: Option<Timestamp>,
    /// Only events that hold all these words
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
}

fn decision(text: &str) -> Result<Decision, serde_json::Error> {
    serde_json::from_value(text.into())
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let control = || Control::new(home.clone(), Options::default());
    let session = match args.session {
        // One that is not in the log yet may still be followed.
        Some(start) => control().session_id(&start)?.unwrap_or(start),
        None => String::new(),
    };
    let mut filter = Filter {
        session,
        since: args.since,
        decisions: args.decision,
        host: args.host.unwrap_or_default(),
        server: args.server.unwrap_or_default(),
        search: args.search.unwrap_or_default(),
        ..Filter::default()
    };
    if !filter.search.is_empty() {
        filter = control().with_names(filter)?;
    }
    let format = args
        .json
        .then_some(ExportFormat::Jsonl)
        .or(args.csv.then_some(ExportFormat::Csv));
    let mut out = BufWriter::new(io::stdout().lock());
    let mut tail = Tail::open(home, filter, args.last)?;
    format.map_or(Ok(()), |format| format.write_header(&mut out))?;
    loop {
        let events = tail.read()?;
        match format {
            Some(format) => format.write(&mut out, &events)?,
            None => events.iter().try_for_each(|event| writeln!(out, "{}", line(event)))?,
        }
        out.flush()?;
        if events.is_empty() {
            if !args.follow {
                return Ok(ExitCode::SUCCESS);
            }
            sleep(FOLLOW_INTERVAL);
        }
    }
}
