//! Turns words into arguments: variables, substitutions, braces and splitting.

use std::ops::Range;

use super::marks::{self, BREAK, UNKNOWN};
use super::{Analysis, Arg};
use crate::paths::wildcard_matches;
use crate::shell::{Part, Piece, ShellDialect, Word};

// Unquoted braces and commas, while a word is being expanded.
const OPEN: char = '\u{1c}';
const COMMA: char = '\u{1d}';
const CLOSE: char = '\u{1e}';

impl Analysis<'_> {
    /// Appends the arguments that `word` becomes.
    pub(super) fn expand(&mut self, word: &Word, stdin: &str, args: &mut Vec<Arg>) {
        let mut text = String::new();
        for part in &word.parts {
            match &part.piece {
                Piece::Text(plain) if part.quoted || !plain.contains(['{', ',', '}']) => text.push_str(plain),
                Piece::Text(plain) => text.extend(plain.chars().map(|c| match c {
                    '{' => OPEN,
                    ',' => COMMA,
                    '}' => CLOSE,
                    other => other,
                })),
                piece if part.quoted => text.push_str(&self.value_of(piece, stdin, &word.span)),
                piece => {
                    let value = self.value_of(piece, stdin, &word.span);
                    let separators = self
                        .state
                        .variables
                        .get("IFS")
                        .and_then(|ifs| ifs.get(..ifs.len().min(8)));
                    let splits = |c: char| c.is_ascii_whitespace() || separators.is_some_and(|ifs| ifs.contains(c));
                    text.extend(value.chars().map(|c| if splits(c) { BREAK } else { c }));
                }
            }
        }
        if !text.contains([OPEN, COMMA, CLOSE, BREAK]) {
            if !text.is_empty() || word.parts.iter().any(|part| part.quoted) {
                args.push(Arg {
                    text,
                    span: word.span.clone(),
                });
            }
            return;
        }
        for text in self.braces(text) {
            for field in text.split(BREAK).filter(|field| !field.is_empty()) {
                if self.spend(size_of::<Arg>()) {
                    args.push(Arg {
                        text: field.into(),
                        span: word.span.clone(),
                    });
                }
            }
        }
    }

    /// The parts as one text, the way an assignment reads them.
    pub(super) fn text_of(&mut self, parts: &[Part], stdin: &str, span: &Range<usize>) -> String {
        parts
            .iter()
            .map(|part| self.value_of(&part.piece, stdin, span))
            .collect()
    }

    fn braces(&mut self, word: String) -> Vec<String> {
        let mut pending = vec![word];
        let mut done = Vec::new();
        while let Some(word) = pending.pop() {
            if !self.spend(word.len()) {
                break;
            }
            match innermost_list(&word) {
                Some(list) => {
                    let before = &word[..list.start];
                    let after = &word[list.end + 1..];
                    for item in word[list.start + 1..list.end].rsplit(COMMA) {
                        if self.spend(before.len() + after.len()) {
                            pending.push(format!("{before}{item}{after}"));
                        }
                    }
                }
                None => done.push(word.replace(OPEN, "{").replace(COMMA, ",").replace(CLOSE, "}")),
            }
        }
        done
    }

    fn value_of(&mut self, piece: &Piece, stdin: &str, span: &Range<usize>) -> String {
        let trimmed = |mut output: String| {
            output.truncate(output.trim_end_matches('\n').len());
            output
        };
        let guesses = self.state.guesses;
        let value = match piece {
            Piece::Text(text) => return text.to_string(),
            Piece::Variable { name, modifier } => {
                let modifier = self.deeper(|analysis| analysis.text_of(modifier, stdin, span));
                self.modified(name, &modifier)
            }
            Piece::Substitution(script) => trimmed(self.subshell(script, stdin)),
            Piece::Backticks(source) => trimmed(self.shell(source, stdin, span)),
            Piece::ProcessOutput(script) => {
                let output = self.subshell(script, stdin);
                let path = format!("/dev/fd/{}", 63 + self.state.files.len());
                self.state.files.insert(path.clone(), output);
                path
            }
            Piece::ProcessInput(source) => {
                self.state.readers.push((*source).into());
                "/dev/null".into()
            }
            Piece::Array(words) => self.deeper(|analysis| {
                let mut items = Vec::new();
                words.iter().for_each(|word| analysis.expand(word, stdin, &mut items));
                items.iter().map(|item| format!("{BREAK}{}", item.text)).collect()
            }),
        };
        self.state.is_guessing |= self.state.guesses > guesses;
        if self.spend(value.len()) { value } else { String::new() }
    }

    pub(super) fn variable(&self, name: &str) -> Option<String> {
        if let Some(pointer) = name.strip_prefix('!') {
            return self.state.variables.get(self.state.variables.get(pointer)?).cloned();
        }
        let windows = self.dialect == ShellDialect::Windows;
        if let Some(value) = self.state.variables.get(name) {
            return Some(value.clone());
        }
        if windows && let Some(value) = self.state.variables.get(&name.to_ascii_lowercase()) {
            return Some(value.clone());
        }
        let home = &self.machine.home;
        Some(
            match if windows {
                name.to_ascii_uppercase()
            } else {
                name.into()
            }
            .as_str()
            {
                "@" | "*" => self.state.positional.get(1..)?.join(&BREAK.to_string()),
                "HOME" | "USERPROFILE" => home.clone(),
                "SYSTEMROOT" | "WINDIR" => "/windows".into(),
                "SYSTEMDRIVE" => "c:".into(),
                "PROFILE" if windows => format!("{home}/Documents/PowerShell/profile.ps1"),
                "AGENT_FIREWALL_HOME" => self.machine.firewall_home.clone(),
                "PWD" => self.cwd.to_string(),
                "IFS" => " ".into(),
                // Which number it is matters to no rule.
                "$" | "RANDOM" | "BASHPID" => "48151".into(),
                "TMPDIR" if !self.machine.is_windows() => self.context.facts.temporary_folder()?,
                "TEMP" | "TMP" if self.machine.is_windows() => self.context.facts.temporary_folder()?,
                "SHELL" | "BASH" => "/bin/sh".into(),
                "COMSPEC" => "cmd".into(),
                // The shell tool's commands are our children.
                "PPID" => marks::OUR_PROCESS.into(),
                "0" if self.state.positional.is_empty() => "sh".into(),
                other => match other.parse::<usize>() {
                    Ok(number) => self.state.positional.get(number)?.clone(),
                    Err(_) => self.machine.usual_place(other)?,
                },
            },
        )
    }

    /// The value of `${name…}`. A modifier that we do not work out leaves the value as it is.
    fn modified(&mut self, name: &str, modifier: &str) -> String {
        let value = self.variable(name);
        let operator = modifier.strip_prefix(':').unwrap_or(modifier);
        let operand = operator.get(1..).unwrap_or("");
        match (operator.chars().next(), value) {
            (Some('+'), value) => {
                // An unknown variable may be unset, which the second walk tries.
                self.reassigned |= value.is_none();
                if value.is_none() && self.keeps_first_values {
                    String::new()
                } else {
                    operand.into()
                }
            }
            (Some(sign @ ('-' | '=')), value) if value.as_ref().is_none_or(|value| marks::strip(value).is_empty()) => {
                // It may well be set, to something other than the default.
                self.state.is_guessing |= name != "TMPDIR" && value.as_ref().is_none_or(|value| !value.is_empty());
                if sign == '=' {
                    self.assign(name, operand.into());
                }
                value.unwrap_or_default() + operand
            }
            (_, None) => UNKNOWN.into(),
            (None, Some(value)) => value,
            (_, Some(value)) if self.spend(value.len().saturating_mul(modifier.len())) => {
                edit(&value, modifier).unwrap_or(value)
            }
            _ => String::new(),
        }
    }
}

/// Slices, replacements, and removal of a prefix or a suffix.
fn edit(value: &str, modifier: &str) -> Option<String> {
    let (operator, operand) = modifier.split_at_checked(1)?;
    let doubled = operand.strip_prefix(operator);
    let pattern = doubled.unwrap_or(operand);
    let cuts = || (0..=value.len().min(256)).filter_map(|at| value.split_at_checked(at));
    Some(match operator {
        ":" => {
            let (start, length) = operand.split_once(':').unwrap_or((operand, "65536"));
            value
                .chars()
                .skip(start.parse().ok()?)
                .take(length.parse().ok()?)
                .collect()
        }
        "[" => value
            .split(BREAK)
            .filter(|item| !item.is_empty())
            .nth(operand.strip_suffix(']')?.parse().ok()?)?
            .into(),
        "/" => {
            let (from, to) = pattern.split_once('/').unwrap_or((pattern, ""));
            value.replacen(from, to, if doubled.is_some() { usize::MAX } else { 1 })
        }
        "#" => {
            let mut rests = cuts()
                .filter(|(head, _)| wildcard_matches(pattern, head))
                .map(|(_, rest)| rest);
            if doubled.is_some() {
                rests.next_back()
            } else {
                rests.next()
            }?
            .into()
        }
        "%" if value.len() <= 256 => {
            let mut heads = cuts()
                .filter(|(_, tail)| wildcard_matches(pattern, tail))
                .map(|(head, _)| head);
            if doubled.is_some() {
                heads.next()
            } else {
                heads.next_back()
            }?
            .into()
        }
        _ => return None,
    })
}

/// From the opening to the closing brace of the first list that holds no other.
fn innermost_list(word: &str) -> Option<Range<usize>> {
    let mut open = Vec::new();
    for (at, c) in word.char_indices() {
        match c {
            OPEN => open.push((at, false)),
            COMMA => open.last_mut().into_iter().for_each(|(_, is_list)| *is_list = true),
            CLOSE => {
                if let Some((start, true)) = open.pop() {
                    return Some(start..at);
                }
            }
            _ => {}
        }
    }
    None
}
