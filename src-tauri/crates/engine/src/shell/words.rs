//! Words: quoting, variables and substitutions.

use std::borrow::Cow;
use std::ops::Range;

use super::{Parser, Part, Piece, Word, is_name_byte, unescape};

impl<'a> Parser<'a> {
    /// `None` at a blank, an operator or the end.
    pub(super) fn word(&mut self) -> Option<Word<'a>> {
        let start = self.at;
        let mut parts = Vec::new();
        while self.word_part(&mut parts, start) {}
        (self.at > start).then_some(Word {
            span: start..self.at,
            parts,
        })
    }

    fn word_part(&mut self, parts: &mut Vec<Part<'a>>, start: usize) -> bool {
        let windows = self.is_windows();
        let previous = self
            .source
            .as_bytes()
            .get(start..self.at)
            .and_then(<[u8]>::last)
            .copied();
        let piece = match self.rest().as_bytes() {
            [b'<', b'(', ..] => {
                self.at += 2;
                Piece::ProcessOutput(self.parenthesised())
            }
            [b'>', b'(', ..] => {
                self.at += 1;
                let open = self.at;
                self.at += 1;
                self.parenthesised();
                Piece::ProcessInput(self.source.get(open..self.at).unwrap_or(""))
            }
            []
            | [
                b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b')' | b'<' | b'>',
                ..,
            ] => return false,
            [b'}' | b',', ..] if windows => return false,
            [b'{', ..] if windows => {
                self.at += 1;
                Piece::Substitution(self.script("}"))
            }
            // `iex(…)` is a command and its argument, and `$a.b(…)` is one expression.
            [b'(', ..] if windows && is_command_name(&self.source[start..self.at]) => return false,
            [b'%', ..] if windows && let Some(name) = percent_variable(self.rest()) => {
                self.at += name.len() + 2;
                Piece::Variable {
                    name,
                    modifier: Vec::new(),
                }
            }
            [b'(', ..] if previous == Some(b'=') && !windows => {
                self.at += 1;
                Piece::Array(self.nested(|parser| parser.data_words(")")))
            }
            [b'(', ..] => {
                // Only an extended wildcard such as `!(a|b)` is valid here, but zsh and fish would run it.
                if !(windows || self.arithmetic || previous.is_some_and(|byte| b"?*+@!^".contains(&byte))) {
                    self.guess();
                }
                self.at += 1;
                Piece::Substitution(self.parenthesised())
            }
            _ if self.quoting(parts) => return true,
            _ => {
                let special: &[u8] = if windows { b"{},^@%" } else { b"\\" };
                Piece::Text(self.text(|byte| is_special(byte) || special.contains(&byte)).into())
            }
        };
        let quoted = windows && !matches!(piece, Piece::Text(_));
        self.push(parts, piece, quoted);
        true
    }

    /// At least one character, and then all up to the next special one.
    fn text(&mut self, is_special: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = self.take_char().len() + self.take_while(|byte| !is_special(byte)).len();
        &rest[..length]
    }

    fn push(&mut self, parts: &mut Vec<Part<'a>>, piece: Piece<'a>, quoted: bool) {
        self.count_piece();
        parts.push(Part { piece, quoted });
    }

    /// Reads a quotation, an escape or an expansion, if one starts here.
    fn quoting(&mut self, parts: &mut Vec<Part<'a>>) -> bool {
        let windows = self.is_windows();
        let text: Cow<str> = match self.rest().as_bytes() {
            [b'@', b'\'', b'\r' | b'\n', ..] if windows => {
                self.at += 2;
                self.until("\n'@").into()
            }
            [b'@', b'"', b'\r' | b'\n', ..] if windows => {
                self.expanding_here_string(parts);
                return true;
            }
            [b'\'', ..] => {
                self.at += 1;
                self.until("'").into()
            }
            [b'$', b'\'', ..] if !windows => {
                self.at += 2;
                let text = unescape(self.escaped_until(b'\''));
                text.split('\0').next().unwrap_or("").to_owned().into()
            }
            [b'"', ..] | [b'$', b'"', ..] => {
                self.eat("$");
                self.at += 1;
                self.push(parts, Piece::Text("".into()), true);
                self.quoted(parts, Some(b'"'));
                return true;
            }
            [b'\\', b'\n', ..] if !windows => return self.eat("\\\n"),
            [escape @ (b'\\' | b'`' | b'^'), ..] if (*escape == b'\\') != windows => {
                self.at += 1;
                self.take_char().into()
            }
            _ => return self.expansion(parts, false),
        };
        self.push(parts, Piece::Text(text), true);
        true
    }

    /// PowerShell's `@"…"@`, in which quotes are text and `$(…)` still runs.
    fn expanding_here_string(&mut self, parts: &mut Vec<Part<'a>>) {
        self.at += 2;
        let start = self.at;
        let end = start + self.until("\n\"@").len();
        self.quoted_range(parts, start..end);
    }

    /// Reads an earlier part of the source as the inside of a here-document.
    pub(super) fn quoted_range(&mut self, parts: &mut Vec<Part<'a>>, range: Range<usize>) {
        let source = self.source;
        let after = self.at;
        self.source = &source[..range.end];
        self.at = range.start;
        self.quoted(parts, None);
        self.source = source;
        self.at = after;
    }

    fn until(&mut self, closer: &str) -> &'a str {
        let rest = self.rest();
        let text = &rest[..rest.find(closer).unwrap_or(rest.len())];
        self.at += text.len();
        self.expect(closer);
        text
    }

    /// The source up to a `closer` that no backslash hides.
    fn escaped_until(&mut self, closer: u8) -> &'a str {
        let rest = self.rest();
        let mut escaped = false;
        let end = rest.bytes().position(|byte| {
            let closes = byte == closer && !escaped;
            escaped = byte == b'\\' && !escaped;
            closes
        });
        if end.is_none() {
            self.guess();
        }
        self.at += end.map_or(rest.len(), |end| end + 1);
        &rest[..end.unwrap_or(rest.len())]
    }

    /// The inside of double quotes or, with no closer, of a here-document.
    fn quoted(&mut self, parts: &mut Vec<Part<'a>>, closer: Option<u8>) {
        let escape = if self.is_windows() { b'`' } else { b'\\' };
        loop {
            let text = match *self.rest().as_bytes() {
                [] if closer.is_some() => return self.guess(),
                [] => return,
                [byte, ..] if Some(byte) == closer => return self.at += 1,
                [byte, next, ..]
                    if byte == escape && (b"$`\n".contains(&next) || next == escape || Some(next) == closer) =>
                {
                    self.at += 1;
                    self.take_char().trim_start_matches('\n')
                }
                _ if self.expansion(parts, true) => continue,
                _ => self.text(|byte| matches!(byte, b'$' | b'`' | b'\\') || Some(byte) == closer),
            };
            self.push(parts, Piece::Text(text.into()), true);
        }
    }

    fn expansion(&mut self, parts: &mut Vec<Part<'a>>, quoted: bool) -> bool {
        let windows = self.is_windows();
        let piece = match self.rest().as_bytes() {
            [b'`', ..] if !windows => {
                self.at += 1;
                Piece::Backticks(unescape_backticks(self.escaped_until(b'`'), quoted))
            }
            [b'$', b'(', ..] => {
                self.at += 2;
                Piece::Substitution(self.parenthesised())
            }
            [b'$', b'{', b' ' | b'\t' | b'\n' | b'|', ..] => {
                self.at += 3;
                Piece::Substitution(self.script("}"))
            }
            [b'$', b'{', ..] => {
                self.at += 2;
                self.braced_variable(quoted)
            }
            [b'$', b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-', ..] => {
                self.at += 1;
                Piece::Variable {
                    name: self.take_char(),
                    modifier: Vec::new(),
                }
            }
            [b'$', next, ..] if is_name_byte(*next) => {
                self.at += 1;
                Piece::Variable {
                    name: self.variable_name(),
                    modifier: Vec::new(),
                }
            }
            _ => return false,
        };
        self.push(parts, piece, quoted || windows);
        true
    }

    fn variable_name(&mut self) -> &'a str {
        if self.is_windows()
            && self
                .rest()
                .get(..4)
                .is_some_and(|scope| scope.eq_ignore_ascii_case("env:"))
        {
            self.at += 4;
        }
        self.take_while(is_name_byte)
    }

    fn braced_variable(&mut self, quoted: bool) -> Piece<'a> {
        let rest = self.rest();
        let name = if self.eat("@") || self.eat("*") {
            "@"
        } else if self.eat("!") {
            &rest[..1 + self.variable_name().len()]
        } else {
            self.variable_name()
        };
        let modifier = self.nested(|parser| {
            let mut parts = Vec::new();
            while parser.peek().is_some_and(|byte| byte != b'}') {
                // Within double quotes, shells disagree on whether an apostrophe quotes.
                if quoted && parser.peek() == Some(b'\'') {
                    parser.guess();
                }
                if !parser.quoting(&mut parts) {
                    let text = parser.text(|byte| b"}$`\\'\"".contains(&byte));
                    parser.push(&mut parts, Piece::Text(text.into()), false);
                }
            }
            parts
        });
        self.expect("}");
        Piece::Variable { name, modifier }
    }
}

fn is_command_name(written: &str) -> bool {
    (1..40).contains(&written.len()) && written.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-')
}

/// The name in cmd.exe's `%NAME%`, if the text starts with one.
pub(crate) fn percent_variable(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('%')?;
    let (name, after) = rest.split_at(rest.bytes().take_while(|&byte| is_name_byte(byte)).count());
    (super::is_name(name) && after.starts_with('%')).then_some(name)
}

fn is_special(byte: u8) -> bool {
    matches!(
        byte,
        b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>' | b'\'' | b'"' | b'$' | b'`'
    )
}

fn unescape_backticks(source: &str, quoted: bool) -> String {
    let mut script = String::with_capacity(source.len());
    let mut chars = source.chars().peekable();
    while let Some(c) = chars.next() {
        let is_escaped = |next: &char| c == '\\' && (matches!(next, '`' | '\\' | '$') || (quoted && *next == '"'));
        script.push(chars.next_if(is_escaped).unwrap_or(c));
    }
    script
}
