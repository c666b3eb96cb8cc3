//! Finds the SQL statements that destroy a table, or all of its rows.
//!
//! It reads tokens, not a grammar: a statement that one dialect's grammar rejects still runs on another's server.

mod every_row;
mod kinds;
mod lexer;

pub(crate) use kinds::kinds;
use std::ops::Range;

use lexer::{Kind, Lexer, SqlDialect, Token};

/// How deep SQL may sit in strings that SQL executes.
const MAX_DEPTH: usize = 4;
/// How many tokens of a list of names are read. No sentence has more.
const MAX_LIST_TOKENS: usize = 64;
/// How far a dotted name is followed.
const MAX_NAME_PARTS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Danger {
    Drop,
    Truncate,
    /// `DELETE` or `UPDATE` with no condition to speak of.
    EveryRow,
    TooDeep,
}

/// What is known of the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    /// It goes to a database, so the head of a statement is enough.
    Sql,
    /// It may be a sentence, such as "Drop table borders in the list".
    MaybeProse,
}

/// Words that open a statement. SQL Server needs no semicolon before the next one.
const STATEMENTS: &str = "select insert update delete create drop truncate begin declare set use if else while print \
    exec execute with commit rollback go do end merge waitfor";
const AFTER_TABLE_NAME: &str = "; , * ) \\ cascade restrict restart continue purge reuse";

/// The first place of each danger.
pub(crate) fn scan(sql: &str, reading: Reading) -> Vec<(Danger, Range<usize>)> {
    let mut found = Vec::new();
    for dialect in [SqlDialect::Postgres, SqlDialect::MySql, SqlDialect::Bracketed] {
        scan_as(sql, dialect, reading, 0, &mut |danger, span| {
            if found.iter().all(|(known, _)| *known != danger) {
                found.push((danger, span));
            }
        });
    }
    found
}

/// Each string with the word that leads up to it, as in `TO PROGRAM '…'` or `readfile('…')`.
pub(crate) fn strings(sql: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut keyword = "";
    Lexer::new(sql, SqlDialect::Postgres).filter_map(move |token| {
        let next = match token.kind {
            Kind::Word => token.text,
            Kind::Symbol if token.text == "(" => keyword,
            _ => "",
        };
        Some((std::mem::replace(&mut keyword, next), token.text)).filter(|_| token.kind == Kind::String)
    })
}

fn scan_as(
    sql: &str,
    dialect: SqlDialect,
    reading: Reading,
    depth: usize,
    report: &mut dyn FnMut(Danger, Range<usize>),
) {
    let mut tokens = Lexer::new(sql, dialect);
    let mut at_start = true;
    let mut in_statement = false;
    let mut executes = false;
    let mut follows_statement = false;
    let mut before = None;
    let mut changes = every_row::Changes::default();
    while let Some(token) = tokens.next() {
        changes.follow(token, at_start, tokens.clone());
        if token.kind == Kind::String && executes {
            let mut code = token.text.to_owned();
            let mut end = token.end;
            let mut ahead = tokens.clone();
            while let Some(next) = ahead.next().filter(|next| next.kind == Kind::String || next.is("| +")) {
                code.push_str(if next.kind == Kind::String { next.text } else { "" });
                end = next.end;
                tokens = ahead.clone();
            }
            // The name may be joined on at run time.
            code.push_str(if code.ends_with(' ') { "name" } else { "" });
            if depth == MAX_DEPTH {
                return report(Danger::TooDeep, token.start..end);
            }
            scan_as(
                &code.replace("''", "'"),
                dialect,
                reading,
                depth + 1,
                &mut |danger, _| match danger {
                    Danger::EveryRow => changes.add(token.start..end),
                    _ => report(danger, token.start..end),
                },
            );
        } else if token.kind == Kind::Word && token.is("drop truncate") {
            let is_first = at_start || token.starts_line;
            if let Some((danger, end)) = destruction(token, tokens.clone()).filter(|_| is_first || in_statement)
                && (reading == Reading::Sql || is_whole(token, tokens.clone(), follows_statement))
            {
                report(danger, token.start..end);
            }
        } else if token.is("delete update") && (at_start || token.starts_line || in_statement) {
            let end = every_row::head_end(sql, before, token, tokens.clone(), reading);
            end.into_iter().for_each(|end| changes.add(token.start..end));
        }
        let before_word = before.replace(token);
        if token.text == ";" && token.kind == Kind::Symbol {
            follows_statement |= in_statement;
            at_start = true;
            in_statement = false;
            executes = false;
        } else if token.kind == Kind::Word {
            in_statement |= (at_start || token.starts_line) && token.is(STATEMENTS);
            // `EXPLAIN ANALYZE` runs the statement that it explains.
            in_statement |= token.is("analyze") && before_word.is_some_and(|before: Token| before.is("explain ("));
            executes |= token.is("execute exec prepare sp_executesql dblink_exec function procedure");
            let sets_variable = || token.is("set") && tokens.clone().next().is_some_and(|next| next.is("@"));
            executes |= at_start && (token.is("do declare") || sets_variable());
            at_start = false;
        }
    }
    changes
        .first_lasting()
        .into_iter()
        .for_each(|span| report(Danger::EveryRow, span));
}

/// The danger and the end of its statement's head, if `verb` and what follows read as SQL and not as a sentence.
fn destruction(verb: Token, mut tokens: Lexer) -> Option<(Danger, usize)> {
    let mut next = tokens.next()?;
    if verb.is("drop") {
        if next.is("temporary temp foreign external") {
            next = tokens.next()?;
        }
        return next
            .is("table tables database schema keyspace owned")
            .then_some((Danger::Drop, next.end));
    }
    if next.is("table only database") {
        return Some((Danger::Truncate, next.end));
    }
    // The privilege and the trigger's event: `GRANT TRUNCATE ON`, `BEFORE TRUNCATE OR`.
    if next.is("on or") {
        return None;
    }
    for _ in 0..MAX_NAME_PARTS {
        if next.kind == Kind::Symbol && next.text != "%" {
            return None;
        }
        match tokens.next() {
            Some(joint) if joint.is(".") || next.text == "%" => {
                next = if joint.is(".") { tokens.next()? } else { joint }
            }
            Some(after) if !(after.is(AFTER_TABLE_NAME) || after.starts_line || after.is("select go end")) => {
                return None;
            }
            _ => break,
        }
    }
    Some((Danger::Truncate, next.end))
}

/// Whether the statement ends after its names, or goes on as only SQL does.
fn is_whole(verb: Token, tokens: Lexer, follows_statement: bool) -> bool {
    const KINDS: &str = "temporary temp foreign external table tables only database schema keyspace owned by";
    const CLAUSES: &str = "cascade restrict restart continue purge reuse sync select insert drop go";
    let mut tokens = tokens.take(MAX_LIST_TOKENS).peekable();
    let names_kind = tokens.next_if(|token| token.is(KINDS)).is_some();
    if names_kind {
        tokens.next_if(|token| token.is("table only by"));
    }
    // "truncate logs" is also something to search for.
    let is_marked = names_kind || follows_statement || verb.text == "TRUNCATE";
    let mut wants_name = true;
    let mut seen = 0;
    let mut end = 0;
    while let Some(token) = tokens.next() {
        let mut precedes = |words| tokens.peek().is_some_and(|next| next.is(words));
        let is_joined = std::mem::replace(&mut end, token.end) == token.start && token.kind == Kind::Word;
        seen += 1;
        if token.is("if") && precedes("exists") {
            return true;
        } else if token.is(". , - % #") {
            wants_name = true;
        } else if is_joined || (wants_name && token.kind != Kind::Symbol) {
            wants_name = false;
        } else if wants_name {
            return false;
        } else {
            let is_clause = token.is(CLAUSES)
                || (token.is("on") && precedes("cluster"))
                || (token.is("with") && precedes("("))
                || (token.starts_line && token.is(STATEMENTS));
            return token.is(";") || (is_marked && (is_clause || token.is(") * \\")));
        }
    }
    is_marked && (!wants_name || seen > MAX_LIST_TOKENS / 2)
}
