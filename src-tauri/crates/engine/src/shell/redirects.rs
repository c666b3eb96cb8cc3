//! Redirections, and the here-documents that they open.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Heredoc, Parser, Part, Piece, Redirect, Word};

impl<'a> Parser<'a> {
    pub(super) fn redirect(&mut self) -> Option<Redirect<'a>> {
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

    pub(super) fn read_heredoc(&mut self, heredoc: &Heredoc<'a>) {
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
}
