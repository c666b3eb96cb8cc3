//! The hard rules: a value and its role in, every rule that it breaks out.

mod catalog;
mod command;
mod files;

use std::ops::Range;

pub use catalog::*;
use files::Use;

use crate::paths::{self, Machine};
use crate::roles::{Access, Role};
use crate::secrets;
use crate::sql::{self, Reading};

/// The rule of a finding about input that is past a limit. No policy can turn it off.
pub const UNREADABLE: &str = "unreadable";

/// One match of a rule.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub rule: &'static str,
    /// The offending part of the judged text.
    pub span: Range<usize>,
    /// What was seen, as a clause: "reads a file that holds credentials". It never quotes the text.
    pub note: String,
}

/// The first match of each rule in `text`, read as `role` says.
pub fn scan(role: Role, access: Access, text: &str, machine: &Machine) -> Vec<Finding> {
    let mut findings = match role {
        Role::Command => command::scan(text, machine),
        Role::Code => command::scan_code(text, machine),
        Role::Sql => [scan_sql(text, Reading::Sql), command::scan_query(text, machine)].concat(),
        Role::Query => [scan_sql(text, Reading::MaybeProse), command::scan_query(text, machine)].concat(),
        Role::Path => scan_path(text, access, machine),
        Role::Url | Role::Unknown if looks_like_path(without_viewer(text)) => scan_path(text, access, machine),
        Role::Url | Role::Unknown | Role::Content => Vec::new(),
    };
    if !matches!(role, Role::Sql | Role::Query | Role::Content) && starts_as_sql(text) {
        findings.extend(scan_sql(text, Reading::MaybeProse));
    }
    complete(findings, text)
}

/// The same for a command that starts without a shell. Spans are in `argv.join(" ")`.
pub fn scan_argv(argv: &[&str], machine: &Machine) -> Vec<Finding> {
    let joined = argv.join(" ");
    complete(command::scan_argv(argv, &joined, machine), &joined)
}

/// Adds what holds for every role, and leaves one finding a rule, in the order of [`IDS`].
fn complete(mut findings: Vec<Finding>, text: &str) -> Vec<Finding> {
    findings.extend(secrets::credentials(text).into_iter().next().map(|credential| Finding {
        rule: SECRET_EXFIL,
        note: holds(&credential),
        span: credential.span,
    }));
    findings.sort_by_key(|finding| IDS.iter().position(|id| *id == finding.rule));
    findings.dedup_by_key(|finding| finding.rule);
    findings
}

fn holds(credential: &secrets::Credential) -> String {
    format!("holds a credential ({})", credential.kind)
}

fn scan_sql(text: &str, reading: Reading) -> Vec<Finding> {
    let finding = |(danger, span)| {
        let (rule, note) = sql_breach(danger);
        Finding {
            rule,
            span,
            note: note.into(),
        }
    };
    sql::scan(text, reading).into_iter().map(finding).collect()
}

fn sql_breach(danger: sql::Danger) -> files::Breach {
    match danger {
        sql::Danger::Drop => (DROP_TABLE, "drops a table, a schema or a database"),
        sql::Danger::Truncate => (TRUNCATE, "empties a table"),
        sql::Danger::TooDeep => (UNREADABLE, "nests SQL in strings too deeply to be judged"),
    }
}

/// Whether a value that is not known to be SQL can hardly be anything else.
fn starts_as_sql(text: &str) -> bool {
    let after = |verb| paths::strip_prefix_ignoring_case(text.trim_start(), verb);
    let object = after("drop").or_else(|| after("truncate")).map(str::trim_start);
    object.is_some_and(|rest| rest.starts_with("/*") || paths::strip_prefix_ignoring_case(rest, "table ").is_some())
}

fn scan_path(text: &str, access: Access, machine: &Machine) -> Vec<Finding> {
    // An editing tool shows what it edits, and a moved file can be read under its new name.
    let uses: &[Use] = match access {
        Access::Read => &[Use::Show],
        Access::Write => &[Use::Change, Use::Remove, Use::Show],
        Access::Overwrite => &[Use::Change],
    };
    let breaches = uses
        .iter()
        .filter_map(|&usage| files::judge(without_viewer(text), usage, &machine.cwd, machine));
    breaches
        .map(|(rule, note)| Finding {
            rule,
            span: 0..text.len(),
            note: note.into(),
        })
        .collect()
}

/// A browser opens what follows `view-source:`.
fn without_viewer(text: &str) -> &str {
    paths::strip_prefix_ignoring_case(text.trim(), "view-source:")
        .unwrap_or(text)
        .trim()
}

fn looks_like_path(text: &str) -> bool {
    if paths::is_rooted(text) {
        return !text.contains('\n');
    }
    let is_one_word = || !text.contains(char::is_whitespace) && !text.contains("://");
    text.len() <= 1024 && (text.starts_with('.') || text.contains(['/', '\\'])) && is_one_word()
}
