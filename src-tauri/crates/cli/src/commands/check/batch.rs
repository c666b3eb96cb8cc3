//! `check --batch`: JSON lines in, one JSON line out for each.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use af_engine::json::{Document, MAX_BYTES};
use anyhow::{Context, ensure};
use clap::ValueEnum;

use super::{Checker, Kind, Report, too_long};

const BOM: &[u8] = "\u{feff}".as_bytes();

pub(super) fn run(checker: &Checker, file: &Path) -> anyhow::Result<()> {
    let cannot_read = || format!("cannot read {}", file.display());
    let source: Box<dyn Read> = if file == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(file).with_context(cannot_read)?)
    };
    let mut input = BufReader::with_capacity(1 << 16, source);
    let is_utf16 = matches!(
        input.fill_buf().with_context(cannot_read)?,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..]
    );
    ensure!(!is_utf16, "{} is UTF-16: save it as UTF-8", file.display());

    let mut out = BufWriter::new(io::stdout().lock());
    let mut line = Vec::new();
    for number in 1u64.. {
        // A program that feeds us one line at a time waits for each answer.
        if input.buffer().is_empty() {
            out.flush()?;
        }
        line.clear();
        if input
            .by_ref()
            .take(MAX_BYTES as u64 + 1)
            .read_until(b'\n', &mut line)
            .with_context(cannot_read)?
            == 0
        {
            break;
        }
        // Files joined with `cat` have a BOM on later lines too.
        let row = line.strip_prefix(BOM).unwrap_or(&line).trim_ascii();
        let outcome = if line.len() > MAX_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n').with_context(cannot_read)?;
            Err(too_long("it"))
        } else if row.is_empty() || row.starts_with(b"#") || row.starts_with(b"//") {
            continue;
        } else {
            check_row(checker, &without_trailing_commas(row))
        };
        let report = outcome.unwrap_or_else(|cause| {
            tracing::warn!("{}, line {number}: {cause}", file.display());
            Report::unreadable(format!("line {number}: {cause}"))
        });
        writeln!(out, "{}", serde_json::to_string(&report)?)?;
    }
    Ok(out.flush()?)
}

/// Drops a comma after the row and one before its closing brace, as a row copied from a list has them.
fn without_trailing_commas(row: &[u8]) -> Cow<'_, [u8]> {
    let row = row.strip_suffix(b",").unwrap_or(row).trim_ascii_end();
    let members = row
        .strip_suffix(b"}")
        .and_then(|open| open.trim_ascii_end().strip_suffix(b","));
    members.map_or(row.into(), |members| [members, b"}"].concat().into())
}

fn check_row(checker: &Checker, row: &[u8]) -> Result<Report, String> {
    let document = Document::parse(row).map_err(|error| error.to_string())?;
    let row = document.root();
    if let Some(command) = row.get_str("command") {
        return Ok(checker.check(Kind::Command, &command));
    }
    let text = row
        .get_str("text")
        .ok_or(r#"it needs a string under "command" or "text""#)?;
    let kind = row
        .get_str("kind")
        .and_then(|kind| Kind::from_str(kind.trim(), true).ok());
    let kind = kind.ok_or(r#""text" needs a "kind": command, tool_result or tool_description"#)?;
    Ok(checker.check(kind, &text))
}
