//! `check`: says what the firewall would do with a command or a text. It never runs anything.

mod batch;
mod report;

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use af_engine::inspect::Source;
use af_engine::json::MAX_BYTES;
use af_guard::{Guard, GuardOptions};
use af_store::Home;
use anyhow::Context;
use report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// The command or text to judge; - reads it from standard input
    #[arg(required_unless_present = "batch")]
    text: Option<String>,
    /// What TEXT is
    #[arg(long, value_enum, default_value = "command", conflicts_with = "batch")]
    kind: Kind,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Judge each JSON line of FILE (- for standard input): {"command": …} or {"text": …, "kind": …}
    #[arg(long, value_name = "FILE", conflicts_with = "text")]
    batch: Option<PathBuf>,
    /// The policy to follow in place of the home folder's
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The server whose part of the policy applies
    #[arg(long, value_name = "NAME", default_value = "shell")]
    server: String,
}

#[derive(Clone, Copy, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
enum Kind {
    Command,
    ToolResult,
    ToolDescription,
}

struct Checker {
    guard: Arc<Guard>,
    server: String,
}

impl Checker {
    fn check(&self, kind: Kind, text: &str) -> Report {
        let source = match kind {
            _ if text.len() > MAX_BYTES => return Report::unreadable(too_long("the text")),
            Kind::Command => return Report::new(self.guard.preview_command(&self.server, text), None),
            Kind::ToolResult => Source::Tool,
            Kind::ToolDescription => Source::Description,
        };
        let inspected = self.guard.preview_incoming(&self.server, source, text);
        Report::new(inspected.verdict, Some(inspected.suspicion)).with_masked(inspected.masked)
    }
}

fn too_long(what: &str) -> String {
    format!("{what} is longer than {} MiB", MAX_BYTES >> 20)
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let guard = Guard::open(
        home,
        GuardOptions {
            policy_file: args.policy,
            ..GuardOptions::default()
        },
    )?;
    let checker = Checker {
        guard,
        server: args.server,
    };
    if let Some(file) = args.batch {
        batch::run(&checker, &file)?;
        return Ok(ExitCode::SUCCESS);
    }
    let text = args.text.filter(|text| text != "-").map_or_else(standard_input, Ok)?;
    let report = checker.check(args.kind, &text);
    let mut printed = if args.json {
        serde_json::to_string(&report)?
    } else {
        report.explanation()
    };
    if !args.json && report.decision.stops() && !checker.guard.snapshot().enforces() {
        printed.push_str("\nProtection is off or only observing, so at the moment this would not be stopped.");
    }
    // The exit code is the verdict, even when nobody reads the explanation.
    match writeln!(io::stdout(), "{printed}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(if report.decision.stops() {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        }),
    }
}

/// Reads just past the limit, which is enough to refuse the text.
fn standard_input() -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    io::stdin()
        .take(MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .context("cannot read standard input")?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text
        .strip_prefix('\u{feff}')
        .filter(|_| bytes.len() <= MAX_BYTES)
        .unwrap_or(&text)
        .into())
}
