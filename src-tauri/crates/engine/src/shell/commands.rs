//! Lists, pipelines, compound commands and redirections.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Command, Heredoc, Joint, Kind, Parser, Part, Piece, Redirect, Script, Word, is_name_byte};

impl<'a> Parser<'a> {
    /// Reads up to and including `closer`; an empty one stands for the end of the text.
    pub(super) fn script(&mut self, closer: &str) -> Script<'a> {
        self.nested(|parser| {
            let mut script = Vec::new();
            let mut expects_pattern = closer == "esac";
            let mut pipeline_end = None;
            loop {
                parser.skip_lines();
                if parser.peek().is_none() {
                    if !closer.is_empty() {
                        parser.guess();
                    }
                    return script;
                }
                let is_bracket = closer == ")" || (closer == "}" && parser.is_windows());
                if if is_bracket {
                    parser.eat(closer)
                } else {
                    !closer.is_empty() && parser.eat_keyword(closer)
                } {
                    return script;
                }
                // A group that was left open ends with the parentheses round it.
                if parser.peek() == Some(b')') && parser.open_parentheses > 0 {
                    parser.guess();
                    return script;
                }
                let start = parser.at;
                if std::mem::take(&mut expects_pattern) {
                    let kind = Kind::Data(parser.data_words(")"));
                    script.push(vec![Command {
                        span: start..parser.at,
                        kind,
                        redirects: Vec::new(),
                        stdout: None,
                        joint: Joint::Sequence,
                    }]);
                } else if parser.eat(";;") || parser.eat(";&") {
                    parser.eat("&");
                    expects_pattern = closer == "esac";
                } else if !parser.rest().starts_with("&>") && (parser.eat("&&") || parser.eat("&")) {
                    // With no command before it, this is PowerShell's call operator.
                    if pipeline_end != Some(start) && !parser.is_windows() && !parser.arithmetic {
                        parser.guess();
                    }
                } else if !(parser.eat(";") || parser.eat("||") || parser.skip_connective()) {
                    script.push(parser.pipeline());
                    pipeline_end = Some(parser.at);
                    if parser.at == start {
                        parser.guess();
                        parser.take_char();
                    }
                }
            }
        })
    }

    fn skip_connective(&mut self) -> bool {
        let word = self.bare_word();
        if self.is_windows() {
            return false;
        }
        if matches!(word, "fi" | "done" | "esac" | "}") {
            self.guess();
        } else if !matches!(word, "then" | "else" | "elif" | "do") {
            return false;
        }
        self.eat(word)
    }

    fn pipeline(&mut self) -> Vec<Command<'a>> {
        let mut commands = vec![self.command()];
        while !self.rest().starts_with("||") && self.eat("|") {
            self.eat("&");
            self.skip_lines();
            commands.push(self.command());
        }
        commands
    }

    fn command(&mut self) -> Command<'a> {
        self.count_piece();
        self.skip_prefixes();
        let start = self.at;
        let compound = if self.is_windows() {
            self.powershell_assignment()
        } else {
            self.compound()
        };
        let mut words = Vec::new();
        let mut redirects = Vec::new();
        let mut stdout = None;
        let mut end = self.at;
        loop {
            self.skip_blanks();
            let takes_stdout = [">", "1>", "&>"]
                .iter()
                .any(|operator| self.rest().starts_with(operator));
            if let Some(redirect) = self.redirect() {
                if takes_stdout {
                    stdout = Some(redirects.len());
                }
                redirects.push(redirect);
            } else if compound.is_some() {
                self.expect_end_of_compound();
                break;
            } else if let Some(word) = self.word() {
                words.push(word);
            } else {
                break;
            }
            end = self.at;
        }
        let plain = if self.arithmetic {
            Kind::Arithmetic
        } else {
            Kind::Simple
        };
        Command {
            span: start..end,
            kind: compound.unwrap_or_else(|| plain(words)),
            redirects,
            stdout,
            joint: self.joint(),
        }
    }

    /// `(Get-Item a).Length` goes on as only PowerShell does.
    fn expect_end_of_compound(&mut self) {
        let is_ended = matches!(self.peek(), None | Some(b';' | b'&' | b'|' | b')' | b'\n'));
        let is_keyword = matches!(
            self.bare_word(),
            "then" | "do" | "else" | "elif" | "fi" | "done" | "esac" | "{" | "}"
        );
        if !is_ended && !is_keyword && !self.arithmetic && !self.is_windows() {
            self.guess();
        }
    }

    fn joint(&self) -> Joint {
        match self.rest().as_bytes() {
            [b'&', b'&', ..] => Joint::And,
            [b'|', b'|', ..] => Joint::Or,
            [b'&', ..] => Joint::Background,
            _ => Joint::Sequence,
        }
    }

    /// `!`, `time` and `coproc` can stand before a compound command.
    fn skip_prefixes(&mut self) {
        loop {
            self.skip_blanks();
            let is_timed = self.bare_word() == "time" && !self.rest()[4..].trim_start().starts_with('-');
            if !(self.eat_keyword("!") || self.eat_keyword("coproc") || self.eat("time -p ") || is_timed) {
                return;
            }
            if is_timed {
                self.eat("time");
            }
        }
    }

    fn compound(&mut self) -> Option<Kind<'a>> {
        if self.eat("(") {
            return Some(Kind::Subshell(self.parenthesised()));
        }
        let start = self.at;
        let keyword = self.bare_word();
        let closer = match keyword {
            "{" => "}",
            "if" => "fi",
            "while" | "until" | "for" | "select" => "done",
            "case" => "esac",
            "[[" => "]]",
            _ => return self.function(),
        };
        let mut head = Vec::from_iter(self.word());
        self.skip_blanks();
        let head = match keyword {
            "[[" => return Some(Kind::Data(self.data_words("]]"))),
            "case" => {
                head.extend(self.word());
                self.skip_lines();
                self.expect("in");
                Kind::Data(head)
            }
            "for" | "select" if self.peek() != Some(b'(') => {
                while self.bare_word() != "do"
                    && let Some(word) = self.word()
                {
                    head.push(word);
                    self.skip_blanks();
                }
                // Bash takes braces in place of `do` and `done`.
                self.eat(";");
                self.skip_lines();
                let closer = if self.eat_keyword("{") { "}" } else { closer };
                return Some(Kind::Loop {
                    head,
                    body: self.script(closer),
                });
            }
            _ => return Some(Kind::Group(self.script(closer))),
        };
        let mut script = vec![vec![Command {
            span: start..self.at,
            kind: head,
            redirects: Vec::new(),
            stdout: None,
            joint: Joint::Sequence,
        }]];
        script.extend(self.script(closer));
        Some(Kind::Group(script))
    }

    /// What follows an opening parenthesis. Arithmetic is read as commands too, since `((a) )` is one.
    pub(super) fn parenthesised(&mut self) -> Script<'a> {
        let outer = self.arithmetic;
        self.arithmetic |= self.peek() == Some(b'(') && !self.is_windows();
        self.open_parentheses += 1;
        let script = self.script(")");
        self.open_parentheses -= 1;
        self.arithmetic = outer;
        script
    }

    fn function(&mut self) -> Option<Kind<'a>> {
        let start = self.at;
        let has_keyword = self.eat_keyword("function");
        self.skip_blanks();
        let name = self.take_while(|byte| is_name_byte(byte) || b"-:.".contains(&byte));
        self.skip_blanks();
        let has_parentheses = self.eat("()") || self.eat("( )");
        if name.is_empty() || !(has_keyword || has_parentheses) {
            self.at = start;
            return None;
        }
        self.skip_lines();
        let body = self.nested(|parser| parser.command().span);
        Some(Kind::Function {
            name,
            body: self.source.get(body).unwrap_or(""),
        })
    }

    /// `$name = PIPELINE`, as the POSIX `name="$(PIPELINE)"`.
    fn powershell_assignment(&mut self) -> Option<Kind<'a>> {
        let start = self.at;
        let name = if self.eat("$") {
            self.take_while(is_name_byte)
        } else {
            ""
        };
        self.skip_blanks();
        if name.is_empty() || !self.eat("=") {
            self.at = start;
            return None;
        }
        let parts = vec![
            Part {
                piece: Piece::Text(format!("{}=", name.to_ascii_lowercase()).into()),
                quoted: false,
            },
            Part {
                piece: Piece::Substitution(vec![self.nested(Self::pipeline)]),
                quoted: true,
            },
        ];
        Some(Kind::Simple(vec![Word {
            span: start..self.at,
            parts,
        }]))
    }

    /// Words up to `closer`, among which operators mean nothing.
    pub(super) fn data_words(&mut self, closer: &str) -> Vec<Word<'a>> {
        let mut words = Vec::new();
        loop {
            self.skip_lines();
            if self.eat(closer) {
                return words;
            }
            if matches!(self.peek(), None | Some(b';')) {
                self.guess();
                return words;
            }
            match if self.peek() == Some(b'(') { None } else { self.word() } {
                Some(word) => words.push(word),
                None => drop(self.take_char()),
            }
        }
    }

    fn redirect(&mut self) -> Option<Redirect<'a>> {
        const OPERATORS: [&str; 12] = ["<<<", "<<-", "<<", "<>", "<&", "<", "&>>", "&>", ">>", ">|", ">&", ">"];
        // A descriptor is given by its number, or as `{name}`.
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let named = self
            .rest()
            .strip_prefix('{')
            .and_then(|rest| rest.trim_start_matches(is_name).strip_prefix('}'));
        let rest = named.unwrap_or_else(|| self.rest().trim_start_matches(|c: char| c.is_ascii_digit()));
        if !rest.starts_with(['<', '>', '&']) || rest.starts_with("<(") || rest.starts_with(">(") {
            return None;
        }
        let operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator))?;
        self.at = self.source.len() - rest.len() + operator.len();
        self.skip_blanks();
        let target = self.word().unwrap_or_else(|| {
            self.guess();
            Word {
                span: self.at..self.at,
                parts: Vec::new(),
            }
        });
        Some(match operator {
            "<<<" => Redirect::Text(Rc::new(OnceCell::from(target))),
            "<<" | "<<-" if !self.arithmetic => self.open_heredoc(&target, operator == "<<-"),
            "<&" => Redirect::ReadDescriptor(target),
            "<" | "<<" | "<<-" => Redirect::Read(target),
            _ => Redirect::Write {
                target,
                append: operator.ends_with(">>"),
            },
        })
    }

    fn open_heredoc(&mut self, word: &Word<'a>, strips_tabs: bool) -> Redirect<'a> {
        let written = self.source.get(word.span.clone()).unwrap_or("");
        let delimiter = written.replace(['\'', '"', '\\'], "");
        // In `a[1<<2]=x` this was a shift, and shells differ on a delimiter that expands.
        if delimiter.contains([']', '$', '`', '}']) || written.contains("\\\\") || written.contains("\\\n") {
            self.guess();
        }
        let body = Rc::new(OnceCell::new());
        let expands = delimiter.len() == written.len();
        self.heredocs.push(Heredoc {
            delimiter,
            expands,
            strips_tabs,
            body: Rc::clone(&body),
        });
        Redirect::Text(body)
    }

    fn read_heredoc(&mut self, heredoc: &Heredoc<'a>) {
        let start = self.at;
        let end = loop {
            let line_start = self.at;
            if self.peek().is_none() {
                self.guess();
                break line_start;
            }
            let line = self.take_while(|byte| byte != b'\n');
            let text = if heredoc.strips_tabs {
                line.trim_start_matches('\t')
            } else {
                line
            };
            let after = text.strip_prefix(heredoc.delimiter.as_str());
            // Bash lets `EOF)` end both the document and its substitution.
            if let Some(after) = after.filter(|after| self.depth > 1 && after.starts_with(')')) {
                self.at -= after.len();
                break line_start;
            }
            self.eat("\n");
            if matches!(after, Some("" | "\r")) {
                break line_start;
            }
            // A continued line can spell the delimiter.
            if heredoc.expands
                && text
                    .strip_suffix('\\')
                    .is_some_and(|head| heredoc.delimiter.starts_with(head))
            {
                self.guess();
            }
        };
        let mut parts = Vec::new();
        if heredoc.expands {
            self.quoted_range(&mut parts, start..end);
        } else {
            parts.push(Part {
                piece: Piece::Text(self.source[start..end].into()),
                quoted: true,
            });
        }
        heredoc.body.get_or_init(|| Word {
            span: start..end,
            parts,
        });
    }

    fn skip_blanks(&mut self) {
        let windows = self.is_windows();
        loop {
            self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r') || (windows && byte == b','));
            if !(if windows {
                self.eat("`\n") || self.eat("`\r\n") || self.eat("^\n")
            } else {
                self.eat("\\\n")
            }) {
                break;
            }
        }
        if self.peek() == Some(b'#') && !self.arithmetic {
            self.take_while(|byte| byte != b'\n');
        }
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            for heredoc in std::mem::take(&mut self.heredocs) {
                self.read_heredoc(&heredoc);
            }
            self.skip_blanks();
        }
    }

    /// The next word as written, if it is short enough to be a keyword.
    fn bare_word(&self) -> &'a str {
        let rest = self.rest();
        let end = rest.bytes().take(10).position(|byte| b" \t\r\n;&|()<>".contains(&byte));
        end.map_or(if rest.len() < 10 { rest } else { "" }, |end| &rest[..end])
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.rest().starts_with(keyword) && self.bare_word() == keyword && self.eat(keyword)
    }
}
