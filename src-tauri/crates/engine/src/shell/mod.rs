//! A forgiving parser for POSIX shells, and for PowerShell and cmd.exe as one further dialect.
//!
//! It is our own because a general grammar recovers from an error by dropping text. This one puts every byte in a
//! word, an operator or a comment, never backtracks, bounds its depth, and reports that it had to guess.

mod commands;
mod escapes;
mod redirects;
mod words;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

pub(crate) use escapes::{disarm, unescape};
pub(crate) use words::percent_variable;

/// How deep constructs may nest.
pub(crate) const MAX_DEPTH: usize = 48;
/// How many commands, words and parts of words a script may hold. This bounds the memory of its tree.
pub(crate) const MAX_PIECES: usize = 500_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum ShellDialect {
    #[default]
    Posix,
    Windows,
}

/// Why a tree may not say what a shell would do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Flaw {
    Syntax,
    /// The text is past a limit, and the rest of it was not read.
    Limit,
}

/// What joins a pipeline to the next.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Joint {
    #[default]
    Sequence,
    And,
    Or,
    Background,
}

/// Pipelines in order. Any of them may run.
pub(crate) type Script<'a> = Vec<Vec<Command<'a>>>;

pub(crate) struct Command<'a> {
    pub span: Range<usize>,
    pub kind: Kind<'a>,
    pub redirects: Vec<Redirect<'a>>,
    /// Which of the redirects takes what the command prints, and not only its errors.
    pub stdout: Option<usize>,
    pub joint: Joint,
}

pub(crate) enum Kind<'a> {
    Simple(Vec<Word<'a>>),
    /// Words within `((…))`, which some shells work out and others run.
    Arithmetic(Vec<Word<'a>>),
    /// The body of a `for`, after its head: `for`, the variable, `in` and the items.
    Loop {
        head: Vec<Word<'a>>,
        body: Script<'a>,
    },
    /// Braces, a conditional or any other loop.
    Group(Script<'a>),
    Subshell(Script<'a>),
    Function {
        name: &'a str,
        body: &'a str,
    },
    /// Words that are expanded but not run: a test, or the subject and patterns of a `case`.
    Data(Vec<Word<'a>>),
}

pub(crate) enum Redirect<'a> {
    Read(Word<'a>),
    /// `<&3`.
    ReadDescriptor(Word<'a>),
    Write {
        target: Word<'a>,
        append: bool,
    },
    /// A here-string, or a here-document, whose text is known only after the end of its line.
    Text(Rc<OnceCell<Word<'a>>>),
}

pub(crate) struct Word<'a> {
    pub span: Range<usize>,
    pub parts: Vec<Part<'a>>,
}

pub(crate) struct Part<'a> {
    pub piece: Piece<'a>,
    pub quoted: bool,
}

pub(crate) enum Piece<'a> {
    Text(Cow<'a, str>),
    /// `$name`, or `${name…}` with the operator and its operand as the modifier.
    Variable {
        name: &'a str,
        modifier: Vec<Part<'a>>,
    },
    Substitution(Script<'a>),
    /// The unescaped source between backticks.
    Backticks(String),
    /// `<(…)`.
    ProcessOutput(Script<'a>),
    /// `>(…)`, as source, since it runs on what is written to it later.
    ProcessInput(&'a str),
    Array(Vec<Word<'a>>),
}

pub(crate) fn parse(source: &str, dialect: ShellDialect) -> (Script<'_>, Option<Flaw>) {
    let mut parser = Parser {
        source,
        dialect,
        ..Parser::default()
    };
    let script = parser.script("");
    (script, parser.flaw)
}

/// Whether the text is a POSIX script that we read without a guess.
pub fn is_sound(source: &str) -> bool {
    parse(source, ShellDialect::Posix).1.is_none()
}

/// Whether the text holds what PowerShell reads as a here-string.
pub(crate) fn has_here_string(source: &str) -> bool {
    let is_closed = |quote: char| {
        let opens = |line: &str| {
            line.trim_end()
                .strip_suffix(quote)
                .is_some_and(|head| head.ends_with('@'))
        };
        let closes = |line: &str| line.strip_prefix(quote).is_some_and(|rest| rest.starts_with('@'));
        source.lines().skip_while(|line| !opens(line)).skip(1).any(closes)
    };
    source.contains('@') && (is_closed('\'') || is_closed('"'))
}

struct Heredoc<'a> {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Word<'a>>>,
}

#[derive(Default)]
struct Parser<'a> {
    source: &'a str,
    at: usize,
    dialect: ShellDialect,
    depth: usize,
    pieces: usize,
    open_parentheses: usize,
    /// Inside `((…))`, where `<<` shifts and `#` gives a base.
    arithmetic: bool,
    heredocs: Vec<Heredoc<'a>>,
    flaw: Option<Flaw>,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        self.source.get(self.at..).unwrap_or("")
    }

    fn peek(&self) -> Option<u8> {
        self.source.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        if found {
            self.at += text.len();
        }
        found
    }

    /// `fits` must treat all bytes above ASCII alike, so that a character is never split.
    fn take_while(&mut self, fits: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().position(|byte| !fits(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn take_char(&mut self) -> &'a str {
        let rest = self.rest();
        let length = rest.chars().next().map_or(0, char::len_utf8);
        self.at += length;
        &rest[..length]
    }

    fn is_windows(&self) -> bool {
        self.dialect == ShellDialect::Windows
    }

    fn guess(&mut self) {
        self.flaw = self.flaw.max(Some(Flaw::Syntax));
    }

    fn expect(&mut self, text: &str) {
        if !self.eat(text) {
            self.guess();
        }
    }

    fn give_up(&mut self) {
        self.flaw = Some(Flaw::Limit);
        self.at = self.source.len();
    }

    fn count_piece(&mut self) {
        self.pieces += 1;
        if self.pieces > MAX_PIECES {
            self.give_up();
        }
    }

    fn nested<T: Default>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_DEPTH {
            self.give_up();
            return T::default();
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether the text can name a variable.
pub(crate) fn is_name(text: &str) -> bool {
    text.bytes().all(is_name_byte) && text.starts_with(|first: char| !first.is_ascii_digit())
}
