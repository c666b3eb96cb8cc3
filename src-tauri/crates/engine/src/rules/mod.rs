//! The hard rules: a value and its role in, every rule that it breaks out.

mod catalog;
mod command;
mod dotenv;
mod files;
pub(crate) mod losses;
pub mod patch;
mod settings;

use std::ops::Range;
use std::rc::Rc;

pub use catalog::*;
pub(crate) use command::{TextSearch, observe, shows_secret};
use files::{FileUse, Showing, Use};
pub(crate) use settings::CallEdits;
pub use settings::{Edit, Replacement};

use crate::context::Context;
use crate::paths;
use crate::roles::{Access, Role};
use crate::secrets;
use crate::sql::{self, Reading};

/// One match of a rule.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub rule: RuleId,
    /// The offending part of the judged text.
    pub span: Range<usize>,
    /// What was seen, as a clause: "reads a file that holds credentials". It never quotes the text.
    pub note: String,
    /// What a yes covers for the rest of the agent session. See [`crate::Verdict::grant`].
    pub grant: String,
    /// That in words, for the prompt.
    pub covers: String,
    /// What this very call would do, where that says more than the rule's general reason.
    pub sentence: String,
    /// The program that it was found in with its expanded arguments, and then those that start that one.
    pub commands: Vec<Rc<[String]>>,
    /// The command that it was found in, as it stands in the text.
    pub part: Option<Range<usize>>,
    pub targets: Vec<Target>,
    /// The working folder of the command that it was found in.
    pub folder: Option<Rc<str>>,
}

/// A path that a finding is about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    pub written: String,
    pub absolute: String,
}

impl Finding {
    pub(crate) fn new(rule: RuleId, span: Range<usize>, note: impl Into<String>) -> Self {
        Self {
            rule,
            span,
            note: note.into(),
            grant: String::new(),
            covers: String::new(),
            sentence: String::new(),
            commands: Vec::new(),
            part: None,
            targets: Vec::new(),
            folder: None,
        }
    }

    /// Whether it says nothing that `earlier`, in the same `text`, has not.
    pub(crate) fn repeats(&self, earlier: &Self, text: &str) -> bool {
        self.rule == earlier.rule
            && self.part == earlier.part
            && self.commands.first().map(Rc::as_ptr) == earlier.commands.first().map(Rc::as_ptr)
            && (&self.note, &self.sentence, &self.grant) == (&earlier.note, &earlier.sentence, &earlier.grant)
            && self.targets == earlier.targets
            && text.get(self.span.clone()) == text.get(earlier.span.clone())
    }
}

/// What the rules make of one value.
#[derive(Debug, Clone, Default)]
pub struct Scan {
    /// Every match, in the order of [`IDS`].
    pub findings: Vec<Finding>,
    /// See [`crate::Verdict::notes`].
    pub notes: Vec<String>,
    /// See [`crate::Verdict::losses`].
    pub losses: Vec<crate::loss::Loss>,
    pub knows_of_no_undo: bool,
}

impl From<Vec<Finding>> for Scan {
    fn from(findings: Vec<Finding>) -> Self {
        Self {
            findings,
            ..Self::default()
        }
    }
}

/// Reads `text` as `role` says.
pub fn scan(role: Role, access: Access, text: &str, context: &Context) -> Scan {
    let mut scan = match role {
        Role::Command => command::scan(text, context),
        Role::Code => command::scan_code(text, context),
        Role::Sql | Role::Query => command::scan_query(text, context),
        Role::Path => scan_path(text, access, context).into(),
        Role::Url | Role::Unknown if looks_like_path(without_viewer(text)) => scan_path(text, access, context).into(),
        Role::Url | Role::Unknown | Role::Content => Scan::default(),
    };
    let reading = match role {
        Role::Sql => Some(Reading::Sql),
        Role::Query => Some(Reading::MaybeProse),
        Role::Content => None,
        _ => starts_as_sql(text).then_some(Reading::MaybeProse),
    };
    scan.findings
        .extend(reading.into_iter().flat_map(|reading| scan_sql(text, reading)));
    complete(scan, text, context)
}

/// The same for a command that starts without a shell. Spans are in `argv.join(" ")`.
pub fn scan_argv(argv: &[&str], context: &Context) -> Scan {
    let joined = argv.join(" ");
    complete(command::scan_argv(argv, &joined, context), &joined, context)
}

/// Adds what holds for every role, and puts the findings in order.
fn complete(mut scan: Scan, text: &str, context: &Context) -> Scan {
    let credentials = secrets::to_keep(text, context.by_spelling);
    let finding =
        |credential: secrets::Credential| Finding::new(SECRET_EXFIL, credential.span.clone(), holds(&credential));
    scan.findings.extend(credentials.map(finding));
    scan.findings
        .sort_by_key(|finding| IDS.iter().position(|id| *id == finding.rule));
    scan
}

fn holds(credential: &secrets::Credential) -> String {
    format!("holds a credential ({})", credential.kind)
}

fn scan_sql(text: &str, reading: Reading) -> Vec<Finding> {
    let finding = |(danger, span)| {
        let (rule, note) = sql_breach(danger);
        Finding::new(rule, span, note)
    };
    sql::scan(text, reading).into_iter().map(finding).collect()
}

fn sql_breach(danger: sql::Danger) -> files::Breach {
    match danger {
        sql::Danger::Drop => (DROP_TABLE, "drops a table, a schema or a database"),
        sql::Danger::Truncate => (TRUNCATE, "empties a table"),
        sql::Danger::EveryRow => (IRREVERSIBLE, "deletes or changes every row of a table"),
        sql::Danger::TooDeep => (UNREADABLE, "nests SQL in strings too deeply to be judged"),
    }
}

/// Whether a value that is not known to be SQL can hardly be anything else.
fn starts_as_sql(text: &str) -> bool {
    let after = |verb| paths::strip_prefix_ignoring_case(text.trim_start(), verb);
    let changes_rows = after("delete from ").is_some() || after("update ").is_some();
    let object = after("drop").or_else(|| after("truncate")).map(str::trim_start);
    changes_rows
        || object
            .is_some_and(|rest| rest.starts_with("/*") || paths::strip_prefix_ignoring_case(rest, "table ").is_some())
}

fn scan_path(text: &str, access: Access, context: &Context) -> Vec<Finding> {
    // An editing tool shows what it edits, and a moved file can be read under its new name.
    let uses: &[Use] = match access {
        Access::Read => &[Use::Show],
        Access::Write => &[Use::Change, Use::Remove, Use::Show],
        Access::Overwrite => &[Use::Change],
    };
    let path = without_viewer(text);
    let file = |usage| FileUse {
        path,
        usage,
        cwd: &context.machine.cwd,
        showing: Showing::Values,
    };
    let edit = || context.edits?.of(path);
    let findings = uses
        .iter()
        .filter_map(|&usage| files::judge(&file(usage), &edit, &(0..text.len()), context));
    findings.collect()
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
