//! Lists, pipelines and compound commands.

use super::{Command, Joint, Kind, Parser, Part, Piece, Script, Word, is_name_byte};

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

    pub(super) fn skip_blanks(&mut self) {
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
