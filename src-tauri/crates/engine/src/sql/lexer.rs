//! SQL as tokens, without its comments.

use crate::roles::is_listed;

/// Servers disagree on where strings and comments end, so the text is read in each way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SqlDialect {
    /// Dollar quotes, `E'\''` and nested comments.
    Postgres,
    /// Backslash escapes, `#` comments and `/*! code */`.
    MySql,
    /// SQLite and SQL Server: `[names]`.
    Bracketed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    QuotedName,
    String,
    Symbol,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    /// Without its quotes.
    pub text: &'a str,
    pub start: usize,
    pub end: usize,
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn is(&self, words: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Symbol) && is_listed(self.text, words)
    }
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    sql: &'a str,
    at: usize,
    dialect: SqlDialect,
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
            let fits = |c: char| {
                if first.is_ascii_digit() {
                    c.is_ascii_digit()
                } else {
                    is_word(c)
                }
            };
            let length = rest.find(|c| !fits(c)).unwrap_or(rest.len());
            let (kind, length) = if length > 0 {
                (Kind::Word, length)
            } else {
                (Kind::Symbol, first.len_utf8())
            };
            (kind, &rest[..length], length)
        });
        self.at += length;
        Some(Token {
            kind,
            text,
            start,
            end: self.at,
            starts_line,
        })
    }
}

impl<'a> Lexer<'a> {
    pub fn new(sql: &'a str, dialect: SqlDialect) -> Self {
        Self {
            sql,
            at: 0,
            dialect,
            unclosed: false,
        }
    }

    /// Skips comments too. Returns whether a line ended.
    fn skip_blanks(&mut self) -> bool {
        let mysql = self.dialect == SqlDialect::MySql;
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
                [b'/', b'*', ..] => comment_length(rest, self.dialect == SqlDialect::Postgres),
                _ => return new_line,
            };
        }
    }

    /// The kind, the inside and the whole length of a string or quoted name that starts here.
    fn quotation(&mut self, rest: &'a str) -> Option<(Kind, &'a str, usize)> {
        let (kind, opening, closer, backslashes) = match (rest.as_bytes(), self.dialect) {
            _ if self.unclosed => return None,
            ([b'\'', ..], dialect) => (Kind::String, 1, "'", dialect == SqlDialect::MySql),
            ([b'e' | b'E', b'\'', ..], SqlDialect::Postgres) => (Kind::String, 2, "'", true),
            ([b'"', ..], SqlDialect::MySql) => (Kind::String, 1, "\"", true),
            ([b'"', ..], _) => (Kind::QuotedName, 1, "\"", false),
            ([b'`', ..], SqlDialect::MySql | SqlDialect::Bracketed) => (Kind::QuotedName, 1, "`", false),
            ([b'[', ..], SqlDialect::Bracketed) => (Kind::QuotedName, 1, "]", false),
            ([b'$', tag @ ..], SqlDialect::Postgres) => {
                let length = tag
                    .iter()
                    .take(64)
                    .position(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_')?;
                (
                    Kind::String,
                    length + 2,
                    rest.get(..length + 2).filter(|tag| tag.ends_with('$'))?,
                    false,
                )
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
    let mut at = 2;
    let mut open = 1;
    while open > 0 && at < comment.len() {
        match comment[at..] {
            [b'*', b'/', ..] => (at, open) = (at + 2, open - 1),
            [b'/', b'*', ..] if nests => (at, open) = (at + 2, open + 1),
            _ => at += 1,
        }
    }
    at
}
