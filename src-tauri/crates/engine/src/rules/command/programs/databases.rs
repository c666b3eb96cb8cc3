//! Database clients, and the SQL that they are given.

use std::ops::Range;

use super::super::{Analysis, Call};
use super::launchers;
use crate::rules::files::Use;
use crate::rules::{DROP_TABLE, sql_breach};
use crate::sql;

/// How the clients' own prompts start a shell.
const SHELL_ESCAPES: [&str; 4] = ["\\!", ".shell ", ".system ", "system "];

/// Each client has its own options for SQL, so every argument is read as SQL. Names and hosts never look like any.
pub(super) fn client(analysis: &mut Analysis, call: &Call) {
    check_script(analysis, call.stdin, &call.span);
    for arg in call.args {
        let value = match arg.text.strip_prefix('-') {
            Some(long) if long.starts_with('-') && !long.starts_with("- ") => {
                long.split_once('=').map_or("", |(_, value)| value)
            }
            Some(short) if !short.starts_with('-') => {
                short.split_once(['c', 'e', 'f', 'q', 'Q']).map_or("", |(_, value)| value)
            }
            _ => &arg.text,
        };
        check_script(analysis, value, &arg.span);
        let file = ["source ", ".read ", "\\i ", "@"].iter().find_map(|verb| value.strip_prefix(verb)).unwrap_or(value);
        if let Some(script) = analysis.written(file) {
            check_script(analysis, &script, &arg.span);
        }
        if call.name.contains("lite") && !value.contains(' ') {
            analysis.touch(value, Use::Open, &arg.span);
        }
    }
    if call.name == "wrangler" {
        launchers::open_operands(analysis, call.args);
    }
}

fn check_script(analysis: &mut Analysis, script: &str, span: &Range<usize>) {
    check_sql(analysis, script, span);
    for line in script.lines() {
        if let Some(command) = SHELL_ESCAPES.iter().find_map(|escape| line.trim_start().strip_prefix(escape)) {
            analysis.shell(command, "", span);
        }
    }
}

pub(in super::super) fn check_sql(analysis: &mut Analysis, text: &str, span: &Range<usize>) {
    for (danger, _) in sql::scan(text) {
        let (rule, note) = sql_breach(danger);
        analysis.report(rule, span, note);
    }
}

pub(super) fn administer(analysis: &mut Analysis, call: &Call) {
    if call.name == "dropdb" || call.has("drop") {
        analysis.report(DROP_TABLE, &call.span, "drops a database");
    }
}
