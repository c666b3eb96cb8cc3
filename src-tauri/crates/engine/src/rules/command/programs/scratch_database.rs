//! Databases in which nothing can be lost: those in memory, and files that are only scratch.

use super::super::tokens::Token;
use super::super::{Analysis, Arg, Invocation, marks};
use crate::roles::is_listed;

/// After one of these, a statement may reach another database than the one that was opened.
const OPENS_ANOTHER: [&str; 6] = ["attach", ".op", ".rea", ".conn", "-init", "md:"];
const VALUED: &str = "-c -s -f -cmd -separator -newline -nullvalue -vfs -mmap -maxsize -escape";
const CONNECTS: &str = "connect Database DatabaseSync create_engine create_async_engine";

/// Whether all that a call of SQLite or DuckDB can reach is scratch.
pub(super) fn is_opened_by(analysis: &Analysis, call: &Invocation) -> bool {
    if !matches!(call.name, "sqlite" | "sqlite3" | "duckdb") || analysis.context.by_spelling {
        return false;
    }
    let database = database_at(call);
    let others = call.texts().enumerate().filter(|(at, _)| Some(*at) != database);
    let script = others
        .map(|(_, text)| text)
        .chain([call.stdin])
        .collect::<Vec<_>>()
        .join("\n")
        .to_ascii_lowercase();
    if script.contains(marks::is_mark) || call.has("-f") || OPENS_ANOTHER.iter().any(|word| script.contains(word)) {
        return false;
    }
    database.is_none_or(|at| is_scratch(analysis, &call.args[at].text, script.contains("create table")))
}

/// Which argument of SQLite or DuckDB names the database.
pub(super) fn database_at(call: &Invocation) -> Option<usize> {
    let takes_value = |arg: &Arg| is_listed(&arg.text.replacen("--", "-", 1), VALUED);
    let is_value = |at: usize| call.args[..at].last().is_some_and(takes_value);
    (0..call.args.len()).find(|&at| !call.args[at].text.starts_with('-') && !is_value(at))
}

/// Whether a program connects to such databases, and to no other.
pub(in super::super) fn opens_only_scratch(analysis: &Analysis, tokens: &[Token]) -> bool {
    let mut connections = tokens
        .windows(4)
        .filter_map(|call| match call {
            [Token::Name(name), Token::Symbol('('), given, after] if is_listed(name, CONNECTS) => Some((given, after)),
            _ => None,
        })
        .peekable();
    let attaches = |token: &Token| matches!(token, Token::Text(text) if text.to_ascii_lowercase().contains("attach"));
    if analysis.context.by_spelling || connections.peek().is_none() || tokens.iter().any(attaches) {
        return false;
    }
    connections.all(|connection| match connection {
        (Token::Text(database), Token::Symbol(')' | ',')) => {
            let database = database.strip_prefix("sqlite:///").unwrap_or(database);
            is_scratch(analysis, database, false)
        }
        _ => false,
    })
}

/// A missing file may only be a sign that we look in the wrong folder, so it counts if the script `makes_tables`.
fn is_scratch(analysis: &Analysis, database: &str, makes_tables: bool) -> bool {
    if matches!(
        database,
        ":memory:" | "file::memory:" | "file::memory:?cache=shared" | "sqlite://"
    ) {
        return true;
    }
    let Some(facts) = analysis.facts().filter(|_| !database.contains(marks::is_mark)) else {
        return false;
    };
    let path = analysis.machine.absolute(database, &analysis.cwd);
    let is_plain_path = !database.contains(['*', '?']) && !database.starts_with("file:");
    let is_new = || makes_tables && facts.is_absent(&path) && analysis.state.files.is_empty();
    is_plain_path && analysis.is_sure_of(database) && (facts.is_temporary(&path) || is_new())
}
