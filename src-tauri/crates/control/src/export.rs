//! Events as CSV and as JSON lines.

use std::io::{self, Write};

use af_engine::{Event, Offence};
use serde_json::Value;

use crate::api::ExportFormat;

/// Named as in the JSON form.
const COLUMNS: [&str; 24] = [
    "seq",
    "ts",
    "decision",
    "host",
    "server",
    "transport",
    "direction",
    "method",
    "name",
    "uri",
    "layer",
    "reason",
    "detail",
    "policyRule",
    "policyPattern",
    "approval",
    "score",
    "suspicionScore",
    "suspicionFlags",
    "requestId",
    "offence",
    "arguments",
    "session",
    "folder",
];

impl ExportFormat {
    /// Writes what comes before the first event.
    pub fn write_header(self, out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Csv => writeln!(out, "{}", COLUMNS.join(",")),
            Self::Jsonl => Ok(()),
        }
    }

    pub fn write(self, out: &mut impl Write, events: &[Event]) -> io::Result<()> {
        match self {
            Self::Jsonl => events
                .iter()
                .try_for_each(|event| writeln!(out, "{}", visible_json(&serde_json::to_string(event)?))),
            Self::Csv => {
                // Quoted throughout, so that a spreadsheet that splits at `;` or a tab cannot start a cell of its own.
                let mut table = csv::WriterBuilder::new()
                    .quote_style(csv::QuoteStyle::Always)
                    .from_writer(Vec::new());
                for event in events {
                    let mut fields = serde_json::to_value(event)?;
                    fields["offence"] = event.offence.as_ref().map(Offence::text).into();
                    fields["suspicionFlags"] = event.suspicion_flags.join(" ").into();
                    table.write_record(COLUMNS.map(|column| cell(&fields[column])))?;
                }
                out.write_all(&table.into_inner().map_err(csv::IntoInnerError::into_error)?)
            }
        }
    }
}

/// JSON leaves some terminal controls and all direction marks raw; its own escapes make them inert.
pub fn visible_json(json: &str) -> String {
    replace_hidden(json, |c| match c {
        // Inside a string it is escaped already.
        '\n' => c.into(),
        _ => c
            .encode_utf16(&mut [0; 2])
            .iter()
            .map(|unit| format!("\\u{unit:04x}"))
            .collect(),
    })
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        // A spreadsheet would run these as a formula.
        Value::String(text)
            if text
                .trim_start()
                .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) =>
        {
            format!("'{}", visible(text))
        }
        Value::String(text) => visible(text),
        other => other.to_string(),
    }
}

/// Spells out the characters that would act on a terminal, or hide or reorder text.
pub fn visible(text: &str) -> String {
    replace_hidden(text, |c| c.escape_default().collect())
}

fn replace_hidden(text: &str, spell: impl Fn(char) -> String) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) {
            shown.push_str(&spell(c))
        } else {
            shown.push(c)
        }
    }
    shown
}

/// Controls, line separators, and what Unicode calls default ignorable: the characters that draw nothing.
fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
            | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fff8}'
            | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exported(format: ExportFormat, name: &str) -> String {
        let mut out = Vec::new();
        format.write_header(&mut out).unwrap();
        format
            .write(
                &mut out,
                &[Event {
                    name: name.into(),
                    ..Event::default()
                }],
            )
            .unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_cell_stays_text_in_a_spreadsheet() {
        for (name, expected) in [
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", "' @SUM(A1)"),
            ("\t-2", "'\\t-2"),
            ("a,\"b\"\n=c", "a,\"b\"\\n=c"),
            ("café", "café"),
        ] {
            let text = exported(ExportFormat::Csv, name);
            let rows: Vec<_> = csv::Reader::from_reader(text.as_bytes()).into_records().collect();
            assert_eq!(rows.len(), 1);
            assert_eq!(&rows[0].as_ref().unwrap()[8], expected);
        }
    }

    #[test]
    fn a_character_that_draws_nothing_is_spelt_out() {
        assert_eq!(
            visible("é\u{ad}\u{3164}\u{fe01}\u{e0100}"),
            r"é\u{ad}\u{3164}\u{fe01}\u{e0100}"
        );
    }

    #[test]
    fn a_json_line_is_inert_and_loses_nothing() {
        let name = "\u{1b}[2J\u{9b}\u{202e}\u{e0041}é";
        let text = exported(ExportFormat::Jsonl, name);
        assert!(
            text.replace('é', "")
                .trim_end()
                .bytes()
                .all(|byte| byte.is_ascii_graphic()),
            "{text}"
        );
        assert_eq!(serde_json::from_str::<Event>(&text).unwrap().name, name);
    }
}
