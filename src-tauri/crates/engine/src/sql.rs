//! Finds the SQL statements that destroy a table.
//!
//! It reads tokens, not a grammar: a statement that one dialect's grammar rejects still runs on another's server.

use std::ops::Range;

use crate::roles::is_listed;

/// How deep SQL may sit in strings that SQL executes.
const MAX_DEPTH: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Danger {
    Drop,
    Truncate,
    TooDeep,
}

/// Servers disagree on where strings and comments end, so the text is read in each way.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    /// Dollar quotes, `E'\''` and nested comments.
    Postgres,
    /// Backslash escapes, `#` comments and `/*! code */`.
    MySql,
    /// SQLite and SQL Server: `[names]`.
    Bracketed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Word,
    QuotedName,
    String,
    Symbol,
}

#[derive(Clone, Copy)]
struct Token<'a> {
    kind: Kind,
    /// Without its quotes.
    text: &'a str,
    start: usize,
    end: usize,
    starts_line: bool,
}

impl Token<'_> {
    fn is(&self, words: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Symbol) && is_listed(self.text, words)
    }
}

/// Words that open a statement. SQL Server needs no semicolon before the next one.
const STATEMENTS: &str = "select insert update delete create drop truncate begin declare set use if else while print \
    exec execute with commit rollback go do end merge waitfor";
const AFTER_TABLE_NAME: &str = "; , * ) \\ cascade restrict restart continue purge reuse";

/// The first place of each danger.
pub(crate) fn scan(sql: &str) -> Vec<(Danger, Range<usize>)> {
    let mut found = Vec::new();
    for dialect in [Dialect::Postgres, Dialect::MySql, Dialect::Bracketed] {
        scan_as(sql, dialect, 0, &mut |danger, span| {
            if found.iter().all(|(known, _)| *known != danger) {
                found.push((danger, span));
            }
        });
    }
    found
}

fn scan_as(sql: &str, dialect: Dialect, depth: usize, report: &mut dyn FnMut(Danger, Range<usize>)) {
    let mut tokens = Lexer { sql, at: 0, dialect, unclosed: false };
    let (mut at_start, mut in_statement, mut executes) = (true, false, false);
    while let Some(token) = tokens.next() {
        if token.kind == Kind::String && executes {
            let (mut code, mut end) = (token.text.to_owned(), token.end);
            let mut ahead = tokens.clone();
            while let Some(next) = ahead.next().filter(|next| next.kind == Kind::String || next.is("| +")) {
                code.push_str(if next.kind == Kind::String { next.text } else { "" });
                (end, tokens) = (next.end, ahead.clone());
            }
            // The name may be joined on at run time.
            code.push_str(if code.ends_with(' ') { "name" } else { "" });
            if depth == MAX_DEPTH {
                return report(Danger::TooDeep, token.start..end);
            }
            scan_as(&code.replace("''", "'"), dialect, depth + 1, &mut |danger, _| report(danger, token.start..end));
        } else if token.kind == Kind::Word && token.is("drop truncate") {
            let is_first = at_start || token.starts_line;
            if let Some((danger, end)) = destruction(token, tokens.clone()).filter(|_| is_first || in_statement) {
                report(danger, token.start..end);
            }
        }
        if token.text == ";" && token.kind == Kind::Symbol {
            (at_start, in_statement, executes) = (true, false, false);
        } else if token.kind == Kind::Word {
            in_statement |= (at_start || token.starts_line) && token.is(STATEMENTS);
            executes |= token.is("execute exec prepare sp_executesql dblink_exec function procedure");
            executes |= at_start && token.is("do set declare");
            at_start = false;
        }
    }
}

/// The danger and the end of its statement's head, if `verb` and what follows read as SQL and not as a sentence.
fn destruction(verb: Token, mut tokens: Lexer) -> Option<(Danger, usize)> {
    let mut next = tokens.next()?;
    if verb.is("drop") {
        if next.is("temporary temp foreign external") {
            next = tokens.next()?;
        }
        return next.is("table tables database schema keyspace").then_some((Danger::Drop, next.end));
    }
    if next.is("table only") {
        return Some((Danger::Truncate, next.end));
    }
    loop {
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
            _ => return Some((Danger::Truncate, next.end)),
        }
    }
}

#[derive(Clone)]
struct Lexer<'a> {
    sql: &'a str,
    at: usize,
    dialect: Dialect,
    /// Once a quote stays open, quotes hide nothing: `'; DROP TABLE t` is the tail of someone's statement.
    unclosed: bool,
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let starts_line = self.skip_blanks();
        let start = self.at;
        let rest = self.sql.get(start..)?;
        let first = rest.chars().next()?;
        let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | '\u{1}'..='\u{6}');
        let (kind, text, length) = self.quotation(rest).unwrap_or_else(|| {
            // `1DROP` is two tokens to SQL Server.
            let fits = |c: char| if first.is_ascii_digit() { c.is_ascii_digit() } else { is_word(c) };
            let length = rest.find(|c| !fits(c)).unwrap_or(rest.len());
            let (kind, length) = if length > 0 { (Kind::Word, length) } else { (Kind::Symbol, first.len_utf8()) };
            (kind, &rest[..length], length)
        });
        self.at += length;
        Some(Token { kind, text, start, end: self.at, starts_line })
    }
}

impl<'a> Lexer<'a> {
    /// Skips comments too. Returns whether a line ended.
    fn skip_blanks(&mut self) -> bool {
        let mysql = self.dialect == Dialect::MySql;
        let mut new_line = false;
        loop {
            let rest = &self.sql.as_bytes()[self.at..];
            self.at += match rest {
                [byte, ..] if byte.is_ascii_whitespace() || *byte == 0x0b => {
                    new_line |= *byte == b'\n';
                    1
                }
                [0xef, 0xbb, 0xbf, ..] => 3,
                [b'-', b'-', next, ..] if mysql && !next.is_ascii_whitespace() => return new_line,
                [b'-', b'-', ..] => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'#', ..] if mysql => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'*', b'!', code @ ..] | [b'/', b'*', b'M', b'!', code @ ..] if mysql => {
                    rest.len() - code.len() + code.iter().take_while(|byte| byte.is_ascii_digit()).count()
                }
                [b'*', b'/', ..] if mysql => 2,
                [b'/', b'*', ..] => comment_length(rest, self.dialect == Dialect::Postgres),
                _ => return new_line,
            };
        }
    }

    /// The kind, the inside and the whole length of a string or quoted name that starts here.
    fn quotation(&mut self, rest: &'a str) -> Option<(Kind, &'a str, usize)> {
        let (kind, opening, closer, backslashes) = match (rest.as_bytes(), self.dialect) {
            _ if self.unclosed => return None,
            ([b'\'', ..], dialect) => (Kind::String, 1, "'", dialect == Dialect::MySql),
            ([b'e' | b'E', b'\'', ..], Dialect::Postgres) => (Kind::String, 2, "'", true),
            ([b'"', ..], Dialect::MySql) => (Kind::String, 1, "\"", true),
            ([b'"', ..], _) => (Kind::QuotedName, 1, "\"", false),
            ([b'`', ..], Dialect::MySql | Dialect::Bracketed) => (Kind::QuotedName, 1, "`", false),
            ([b'[', ..], Dialect::Bracketed) => (Kind::QuotedName, 1, "]", false),
            ([b'$', tag @ ..], Dialect::Postgres) => {
                let length = tag.iter().take(64).position(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_')?;
                (Kind::String, length + 2, rest.get(..length + 2).filter(|tag| tag.ends_with('$'))?, false)
            }
            _ => return None,
        };
        let bytes = rest.as_bytes();
        let mut at = opening;
        while at < bytes.len() {
            if !bytes[at..].starts_with(closer.as_bytes()) {
                at += if backslashes && bytes[at] == b'\\' { 2 } else { 1 };
            } else if closer == "'" && bytes.get(at + 1) == Some(&b'\'') {
                at += 2;
            } else {
                return Some((kind, &rest[opening..at], at + closer.len()));
            }
        }
        self.unclosed = true;
        None
    }
}

fn comment_length(comment: &[u8], nests: bool) -> usize {
    let (mut at, mut open) = (2, 1);
    while open > 0 && at < comment.len() {
        match comment[at..] {
            [b'*', b'/', ..] => (at, open) = (at + 2, open - 1),
            [b'/', b'*', ..] if nests => (at, open) = (at + 2, open + 1),
            _ => at += 1,
        }
    }
    at
}
