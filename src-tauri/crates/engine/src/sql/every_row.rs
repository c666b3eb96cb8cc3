//! `DELETE` and `UPDATE` that reach every row of a table.

use std::ops::Range;

use super::lexer::{Kind, Lexer, Token};
use super::{MAX_NAME_PARTS, Reading, STATEMENTS};

/// After these words the verb names an event, a lock or a clause: `ON DELETE`, `FOR UPDATE`, `DO UPDATE`.
const NOT_STATEMENTS_AFTER: &str = "on for key before after of or grant revoke , . explain plan verbose";
const MODIFIERS: &str = "low_priority quick ignore only or replace abort fail rollback";
/// What may follow the condition, or stand in its place.
const CLOSING_CLAUSES: &str = "returning order output option";
/// No condition that is plainly true has more tokens.
const LONGEST_TRUISM: usize = 64;

/// The changes to every row in a script, less those that are rolled back or are only part of a definition.
#[derive(Default)]
pub(super) struct Changes {
    lasting: Option<Range<usize>>,
    uncommitted: Option<Range<usize>>,
    in_transaction: bool,
    /// Within the statement that defines a trigger or a routine: how many of its blocks are open.
    definition: Option<usize>,
}

impl Changes {
    /// Takes note of each token, with those that follow it.
    pub fn follow(&mut self, token: Token, starts_statement: bool, mut ahead: Lexer) {
        if let Some(open) = self.definition {
            let ends_block = token.is("end") && !ahead.next().is_some_and(|next| next.is("if loop while repeat"));
            self.definition = match open {
                0 if token.is(";") => None,
                _ if token.is("begin case") => Some(open + 1),
                _ if ends_block => Some(open.saturating_sub(1)),
                _ => Some(open),
            };
        } else if starts_statement {
            self.start_statement(token, ahead);
        }
    }

    fn start_statement(&mut self, token: Token, ahead: Lexer) {
        if token.is("create") {
            let names_routine = ahead.take(4).any(|next| next.is("trigger function procedure rule"));
            self.definition = names_routine.then_some(0);
        } else if token.is("begin start") {
            self.in_transaction = true;
        } else if token.is("commit end") {
            self.lasting = self.lasting.take().or(self.uncommitted.take());
            self.in_transaction = false;
        } else if token.is("rollback") && !ahead.take(2).any(|next| next.is("to")) {
            self.uncommitted = None;
            self.in_transaction = false;
        }
    }

    pub fn add(&mut self, span: Range<usize>) {
        let first = if self.in_transaction {
            &mut self.uncommitted
        } else {
            &mut self.lasting
        };
        if self.definition.is_none() {
            first.get_or_insert(span);
        }
    }

    /// A transaction that is left open may be committed by the next call.
    pub fn first_lasting(self) -> Option<Range<usize>> {
        self.lasting.or(self.uncommitted)
    }
}

/// The end of the statement's head, if `verb` starts one that reaches every row. `before` is the token before it.
pub(super) fn head_end(
    sql: &str,
    before: Option<Token>,
    verb: Token,
    tokens: Lexer,
    reading: Reading,
) -> Option<usize> {
    // SQL Server's `SET NOCOUNT ON` needs no semicolon.
    let follows_setting = |before: &Token| before.is("on") && tokens.clone().next().is_some_and(|next| next.is("from"));
    if before.is_some_and(|before| before.is(NOT_STATEMENTS_AFTER) && !follows_setting(&before)) {
        return None;
    }
    let statement = statement(tokens)?;
    let mut rest = skip(&statement, MODIFIERS);
    let is_delete = verb.is("delete");
    // `DELETE FROM t`, `DELETE * FROM t`, `DELETE t FROM t` and `DELETE t`.
    let from = rest.iter().take(2).position(|token| is_delete && token.is("from"));
    if let Some(from) = from {
        rest = skip(&rest[from + 1..], "only");
    }
    let names_source = from.is_some();
    let (name_end, after_name) = table(rest)?;
    let clauses = without_alias(after_name);
    let is_sql = if is_delete {
        let is_ended = sql[statement.last()?.end..].trim_start().starts_with(';');
        let has_alias = clauses.len() < after_name.len();
        // "delete from list" and "delete old files" are also things to search for.
        let is_marked = is_ended || verb.text == "DELETE" || (reading == Reading::Sql && names_source);
        let goes_on = |next: &Token| next.is("where using") || next.is(CLOSING_CLAUSES);
        let is_bare_form = reading == Reading::Sql && !has_alias && before.is_none_or(|before| before.is(";"));
        clauses.first().is_none_or(goes_on) && is_marked && (names_source || is_bare_form)
    } else {
        matches!(clauses, [set, assigned @ ..] if set.is("set") && assigned.iter().any(|token| token.is("=")))
    };
    (is_sql && reaches_all(clauses) && !may_hide_condition(sql, verb.start, statement.last()?.end)).then_some(name_end)
}

/// The tokens up to the end of the statement. `None` if another `UPDATE` or `DELETE` lies in its parentheses.
fn statement(tokens: Lexer) -> Option<Vec<Token>> {
    let mut statement = Vec::new();
    let mut depth = 0;
    for token in tokens {
        let starts_next = token.starts_line && token.is(STATEMENTS) && !token.is("set else end if");
        if token.is(";") || (depth == 0 && (starts_next || token.is(") \\ update delete"))) {
            break;
        }
        // Stopping here keeps the time linear.
        if token.is("update delete") {
            return None;
        }
        depth += nesting(&token);
        statement.push(token);
    }
    Some(statement)
}

fn nesting(token: &Token) -> i32 {
    i32::from(token.is("(")) - i32::from(token.is(")"))
}

fn skip<'t, 'a>(tokens: &'t [Token<'a>], words: &str) -> &'t [Token<'a>] {
    &tokens[tokens.iter().take_while(|token| token.is(words)).count()..]
}

/// The end of a dotted name, and what follows it. SQL Server's temporary `#t` and `@t` are not names to this.
fn table<'t, 'a>(mut tokens: &'t [Token<'a>]) -> Option<(usize, &'t [Token<'a>])> {
    for _ in 0..MAX_NAME_PARTS {
        match tokens {
            [name, ..] if name.kind == Kind::Symbol => return None,
            [_, joint, rest @ ..] if joint.is(". -") => tokens = rest,
            [name, rest @ ..] => return Some((name.end, skip(rest, "*"))),
            [] => return None,
        }
    }
    None
}

fn without_alias<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    // Text that we cannot know may be the condition.
    let is_alias = |token: &Token| {
        token.kind == Kind::Word
            && token.text.starts_with(char::is_alphabetic)
            && !token.is("where using set")
            && !token.is(CLOSING_CLAUSES)
    };
    match tokens {
        [word, _, rest @ ..] if word.is("as") => rest,
        [alias, rest @ ..] if is_alias(alias) => rest,
        _ => tokens,
    }
}

/// Splits at each of the `words` that stands outside parentheses.
fn split<'t, 'a>(tokens: &'t [Token<'a>], words: &str) -> Vec<&'t [Token<'a>]> {
    let mut depth = 0;
    let is_joint = |token: &Token| {
        depth += nesting(token);
        depth == 0 && token.is(words)
    };
    tokens.split(is_joint).collect()
}

fn reaches_all(clauses: &[Token]) -> bool {
    if split(clauses, "limit join").len() > 1 {
        return false;
    }
    match split(clauses, "where")[..] {
        [_, after, ..] => {
            let condition = split(after, CLOSING_CLAUSES)[0];
            condition.len() <= LONGEST_TRUISM && is_always_true(condition)
        }
        // `SET a = 1 $REST` may well have a condition, unlike `SET a = $VALUE`.
        _ => !matches!(clauses, [.., before, last] if last.text.starts_with(char::is_control) && !before.is("=")),
    }
}

/// The conditions that are written to get past a tool that demands one.
fn is_always_true(condition: &[Token]) -> bool {
    if let alternatives @ [_, _, ..] = &split(condition, "or")[..] {
        return alternatives.iter().any(|part| is_always_true(part));
    }
    if let parts @ [_, _, ..] = &split(condition, "and")[..] {
        return parts.iter().all(|part| is_always_true(part));
    }
    let is_key = |token: &Token| token.is("id rowid");
    match condition {
        [open, inside @ .., close] if open.is("(") && close.is(")") => is_always_true(inside),
        [only] => only.is("true 1"),
        [left, sign, right] if sign.is("=") => {
            left.kind == right.kind && left.text == right.text && !left.text.contains(char::is_control)
        }
        [_, like, pattern] if like.is("like ilike") => pattern.kind == Kind::String && pattern.text == "%",
        [key, sign, zero] => (is_key(key) || key.is("1")) && sign.is(">") && zero.is("0"),
        [key, is, not, null] if is.is("is") => is_key(key) && not.is("not") && null.is("null"),
        [key, first, second, zero] => {
            is_key(key) && zero.is("0") && matches!((first.text, second.text), (">" | "!", "=") | ("<", ">"))
        }
        _ => false,
    }
}

/// Whether another dialect may end a string or a comment elsewhere, and so see a condition that this reading hid.
fn may_hide_condition(sql: &str, start: usize, end: usize) -> bool {
    const REACH: usize = 1024;
    let text = &sql.as_bytes()[start..sql.len().min(end + REACH)];
    let line_end = memchr::memchr(b'\n', &text[end - start..]).map_or(text.len(), |at| end - start + at);
    let text = String::from_utf8_lossy(&text[..line_end]).to_ascii_lowercase();
    ["\\'", "#>", "#-", "$$"].iter().any(|quirk| text.contains(quirk)) && text.contains("where")
}
