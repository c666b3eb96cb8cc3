//! Database clients, and the SQL that they are given.

use std::ops::Range;

use super::super::{Analysis, Invocation, join, marks};
use super::{scratch_database, unknown};
use crate::loss::Loss;
use crate::roles::is_listed;
use crate::rules::files::Use;
use crate::rules::{DROP_TABLE, Finding, IRREVERSIBLE, TRUNCATE, sql_breach};
use crate::sql::{self, Reading};

/// How the clients' own prompts start a shell.
const SHELL_ESCAPES: [&str; 4] = ["\\!", ".shell ", ".system ", "system "];

/// Each client has its own options for SQL, so every argument is read as SQL. Names and hosts never look like any.
/// Prints the strings of the SQL, since a query can write the statements for the next client.
pub(super) fn client(analysis: &mut Analysis, call: &Invocation) -> String {
    let known = analysis.findings.len();
    let is_scratch = scratch_database::is_opened_by(analysis, call);
    let mut printed = check_script(analysis, call.stdin, is_scratch, &call.span);
    for arg in call.args {
        let value = match arg.text.strip_prefix('-') {
            Some(long) if long.starts_with('-') && !long.starts_with("- ") => {
                long.split_once('=').map_or("", |(_, value)| value)
            }
            Some(short) if !short.starts_with('-') => short
                .split_once(['c', 'e', 'f', 'q', 'Q'])
                .map_or("", |(_, value)| value),
            _ => &arg.text,
        };
        printed += &check_script(analysis, value, is_scratch, &arg.span);
        let file = ["source ", ".read ", "\\i ", "@"]
            .iter()
            .find_map(|verb| value.strip_prefix(verb))
            .unwrap_or(value);
        if let Some(script) = analysis.written(file) {
            check_script(analysis, &script, false, &arg.span);
        }
        if call.name.contains("lite") && (crate::paths::is_rooted(value) || !value.contains(' ')) {
            analysis.touch(value, Use::Open, &arg.span);
        }
    }
    save_database(analysis, call, known);
    if call.name == "wrangler" {
        unknown::open_operands(analysis, call.args);
    }
    printed + &marks::origin(call.stdin)
}

/// A database that is one file is saved before it loses rows, as the findings from `known` on say that it will.
fn save_database(analysis: &mut Analysis, call: &Invocation, known: usize) {
    let loses_rows = |finding: &Finding| [DROP_TABLE, TRUNCATE, IRREVERSIBLE].contains(&finding.rule);
    if !matches!(call.name, "sqlite" | "sqlite3" | "duckdb") || !analysis.findings[known..].iter().any(loses_rows) {
        return;
    }
    let database = scratch_database::database_at(call).filter(|_| analysis.facts().is_some());
    for path in database
        .and_then(|at| analysis.places(&call.args[at].text))
        .unwrap_or_default()
    {
        // The latest rows may be only in the log beside it.
        let files = [format!("{path}-wal"), format!("{path}.wal"), path];
        let present = files.into_iter().filter(|file| !analysis.context.facts.is_absent(file));
        analysis.losses.extend(present.map(Loss::Replace));
    }
}

fn check_script(analysis: &mut Analysis, script: &str, is_scratch: bool, span: &Range<usize>) -> String {
    if !is_scratch {
        check_sql(analysis, script, span);
    }
    for line in script.lines() {
        if let Some(command) = SHELL_ESCAPES
            .iter()
            .find_map(|escape| line.trim_start().strip_prefix(escape))
        {
            analysis.shell(command, "", span);
        }
    }
    let selected = check_sql_strings(analysis, script, span);
    if script.contains("\\gexec") {
        check_sql(analysis, &selected, span);
    }
    selected
}

/// Judges the strings that name a file or a program. Returns those that open the result of a query.
pub(in super::super) fn check_sql_strings(analysis: &mut Analysis, text: &str, span: &Range<usize>) -> String {
    const READS: &str = "pg_read_file pg_read_binary_file lo_import load_file readfile read_text read_csv infile from";
    let mut selected = String::new();
    for (keyword, string) in sql::strings(text) {
        if is_listed(keyword, "program xp_cmdshell") {
            analysis.shell(string, "", span);
        } else if is_listed(keyword, READS) {
            analysis.touch(string, Use::Show, span);
        } else if is_listed(keyword, "outfile dumpfile writefile") {
            analysis.touch(string, Use::Change, span);
        } else if is_listed(keyword, "select concat format") {
            selected.extend([string, if string.ends_with(' ') { "name;\n" } else { ";\n" }]);
        }
    }
    selected
}

/// SQL that was handed to a shell.
pub(super) fn statement(analysis: &mut Analysis, call: &Invocation) {
    check_as(
        analysis,
        &format!("{} {};", call.name, join(call.args)),
        Reading::MaybeProse,
        &call.span,
    );
}

pub(in super::super) fn check_sql(analysis: &mut Analysis, text: &str, span: &Range<usize>) {
    check_as(analysis, text, Reading::Sql, span);
}

fn check_as(analysis: &mut Analysis, text: &str, reading: Reading, span: &Range<usize>) {
    if !analysis.spend(text.len()) {
        return;
    }
    for (danger, _) in sql::scan(&text.replace(marks::DECODED, ""), reading) {
        let (rule, note) = sql_breach(danger);
        analysis.report(rule, span, note);
    }
}

pub(super) fn administer(analysis: &mut Analysis, call: &Invocation) {
    if call.name == "dropdb" || call.has("drop") {
        analysis.report(DROP_TABLE, &call.span, "drops a database");
    }
}
