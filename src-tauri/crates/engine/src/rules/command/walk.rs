//! Walks a parsed script: pipes, redirections, loops and assignments.

use std::ops::Range;
use std::rc::Rc;

use super::effects::is_socket;
use super::folders::Step;
use super::{Analysis, Arg, marks, programs};
use crate::roles::is_listed;
use crate::rules::{PIPE_TO_SHELL, REVERSE_SHELL, SECRET_EXFIL, SYSTEM_DESTRUCT};
use crate::secrets;
use crate::shell::{self, Command, Joint, Kind, Piece, Redirect, Script, ShellDialect, Word};

/// Variables whose value some program runs.
const COMMAND_VARIABLES: &str = "PAGER MANPAGER EDITOR VISUAL BROWSER PROMPT_COMMAND LESSOPEN GIT_PAGER GIT_EDITOR \
    GIT_SEQUENCE_EDITOR GIT_SSH_COMMAND GIT_EXTERNAL_DIFF GIT_ASKPASS";

impl Analysis<'_> {
    /// Returns what the script prints.
    pub(super) fn script(&mut self, script: &Script, stdin: &str) -> String {
        self.deeper(|analysis| {
            let mut output = String::new();
            let mut before = Joint::Sequence;
            let mut chain = analysis.state.folder_changes.len();
            for (at, pipeline) in script.iter().enumerate() {
                let first = analysis.state.folder_changes.len();
                let spelt = analysis.spelt.len();
                analysis.note_spelt(pipeline);
                output.push_str(&analysis.pipeline(pipeline, stdin));
                analysis.spelt.truncate(spelt);
                let Some(done) = pipeline.last() else { continue };
                analysis.after_test(done.joint);
                if analysis.state.folder_changes.len() > chain {
                    let next = script.get(at + 1).and_then(|next| next.first());
                    analysis.after_pipeline(Step { before, done, next }, chain, first);
                }
                if done.joint != Joint::And {
                    chain = analysis.state.folder_changes.len();
                }
                before = done.joint;
            }
            output
        })
    }

    fn pipeline(&mut self, pipeline: &[Command], stdin: &str) -> String {
        let [first, .., last] = pipeline else {
            return pipeline
                .first()
                .map(|only| self.command(only, stdin))
                .unwrap_or_default();
        };
        let known = self.findings.len();
        let cwd = Rc::clone(&self.cwd);
        let guesses = self.state.guesses;
        let was_guessing = self.state.is_guessing;
        let mut piped = None;
        for command in pipeline {
            self.state.is_guessing |= self.state.guesses > guesses;
            piped = Some(self.command(command, piped.as_deref().unwrap_or(stdin)));
        }
        self.state.is_guessing = was_guessing;
        self.cwd = cwd;
        // The fault lies in the joining of the commands.
        let is_joint = |rule| rule == PIPE_TO_SHELL || rule == REVERSE_SHELL;
        for finding in self.findings[known..]
            .iter_mut()
            .filter(|finding| is_joint(finding.rule))
        {
            finding.span = first.span.start..last.span.end;
            finding.part = Some(finding.span.clone());
            finding.commands.clear();
        }
        piped.unwrap_or_default()
    }

    pub(super) fn subshell(&mut self, script: &Script, stdin: &str) -> String {
        let cwd = Rc::clone(&self.cwd);
        let output = self.script(script, stdin);
        self.cwd = cwd;
        output
    }

    fn command(&mut self, command: &Command, piped: &str) -> String {
        if !self.spend(piped.len()) {
            return String::new();
        }
        let waiting = self.state.readers.len();
        let known = self.findings.len();
        let redirected = command
            .redirects
            .iter()
            .fold(None, |stdin, redirect| self.input(redirect, piped).or(stdin));
        let stdin = redirected.as_deref().unwrap_or(piped);
        let mut output = match &command.kind {
            Kind::Simple(words) if words.is_empty() => stdin.into(),
            Kind::Simple(words) => self.simple(words, stdin),
            Kind::Arithmetic(words) => self.arithmetic(words, stdin),
            Kind::Loop { head, body } => self.for_each(head, body, stdin, command.span.len()),
            Kind::Group(script) => self.script(script, stdin),
            Kind::Subshell(script) => self.subshell(script, stdin),
            Kind::Function { name, body } => self.define(name, body, &command.span),
            Kind::Data(words) => {
                let texts: Vec<_> = words
                    .iter()
                    .map(|word| self.text_of(&word.parts, stdin, &word.span))
                    .collect();
                self.note_test(&texts.iter().map(String::as_str).collect::<Vec<_>>());
                String::new()
            }
        };
        for redirect in &command.redirects {
            if let Redirect::Write { target, append } = redirect {
                self.output(target, &output, *append, &command.span);
            }
        }
        if command.stdout.is_some() {
            self.after_redirection(&mut output);
        }
        for reader in self.state.readers.split_off(waiting.min(self.state.readers.len())) {
            let printed = self.shell(&reader, &output, &command.span);
            output.push_str(&printed);
        }
        for finding in &mut self.findings[known..] {
            finding.part.get_or_insert_with(|| command.span.clone());
        }
        output
    }

    fn input(&mut self, redirect: &Redirect, piped: &str) -> Option<String> {
        match redirect {
            Redirect::Write { .. } => None,
            Redirect::Text(body) => body.get().map(|body| self.text_of(&body.parts, piped, &body.span)),
            Redirect::ReadDescriptor(word) => {
                self.text_of(&word.parts, piped, &word.span);
                self.state.has_socket.then(|| marks::SOCKET.into())
            }
            Redirect::Read(word) => {
                let path = self.path_of(word);
                self.state.has_socket |= is_socket(&path);
                Some(self.read(&path, piped, &word.span))
            }
        }
    }

    fn output(&mut self, target: &Word, content: &str, append: bool, command: &Range<usize>) {
        let path = self.path_of(target);
        let is_descriptor = |path: &str| path.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        self.state.has_socket |= is_socket(&path);
        let may_be_socket = is_socket(&path) || (self.state.has_socket && is_descriptor(&marks::strip(&path)));
        if may_be_socket && content.contains(marks::SESSION) {
            self.report(REVERSE_SHELL, command, "joins a shell to a network connection");
        }
        if !is_socket(&path) && !is_descriptor(&path) {
            self.write(&path, content, append, &target.span);
        }
    }

    fn path_of(&mut self, word: &Word) -> String {
        let is_profile = matches!(
            word.parts[..],
            [shell::Part {
                piece: Piece::Variable { name: "PROFILE", .. },
                ..
            }]
        );
        self.looks_like_windows |= is_profile || is_windows_word(word);
        self.text_of(&word.parts, "", &word.span)
    }

    fn define(&mut self, name: &str, body: &str, span: &Range<usize>) -> String {
        let calls_itself = |side: Option<&str>| side == Some(name);
        let is_bomb = body.split_once('|').is_some_and(|(left, right)| {
            let is_gap = |c: char| c.is_whitespace() || "{}()&;".contains(c);
            calls_itself(left.trim_end().rsplit(is_gap).next()) && calls_itself(right.trim_start().split(is_gap).next())
        });
        if is_bomb {
            self.report(SYSTEM_DESTRUCT, span, "defines a fork bomb");
        }
        // A shell that lives on can call it in a later command.
        let cwd = Rc::clone(&self.cwd);
        self.shell(body, "", span);
        self.cwd = cwd;
        self.state.functions.insert(name.into(), body.into());
        String::new()
    }

    /// Walks a loop's body once for each item or, if that is too much work, once with all of them.
    fn for_each(&mut self, head: &[Word], body: &Script, stdin: &str, length: usize) -> String {
        let mut args = Vec::new();
        head.iter().for_each(|word| self.expand(word, stdin, &mut args));
        let name = args.get(1).map_or("", |name| &name.text);
        let mut items: Vec<_> = match args.get(3..) {
            Some(listed) => listed.iter().map(|item| item.text.clone()).collect(),
            None => self.state.positional.iter().skip(1).cloned().collect(),
        };
        // The `for` of cmd.exe and of fish has no `do` of ours.
        if !shell::is_name(name) {
            self.looks_like_windows = true;
        }
        match self.loop_budget.checked_sub(items.len().saturating_mul(length)) {
            _ if items.is_empty() => items.push(marks::UNKNOWN.into()),
            Some(left) => self.loop_budget = left,
            None => items = vec![items.join(&marks::BREAK.to_string())],
        }
        let round = |item| {
            self.state.variables.insert(name.into(), item);
            self.script(body, stdin)
        };
        items.into_iter().map(round).collect()
    }

    /// Run as a command too, except that a downloaded value in first place is a number.
    fn arithmetic(&mut self, words: &[Word], stdin: &str) -> String {
        let mut args = Vec::new();
        words.iter().for_each(|word| self.expand(word, stdin, &mut args));
        if let Some(first) = args
            .first_mut()
            .filter(|first| marks::strip(&first.text).len() < first.text.len())
        {
            first.text = format!("{}{}", marks::UNKNOWN, marks::strip(&first.text));
        }
        let assignments = words.iter().take_while(|word| is_assignment(word)).count();
        self.run(args.get(assignments..).unwrap_or_default(), stdin)
    }

    /// The text as written is searched for credentials elsewhere; this finds one that is put together from parts.
    fn check_assembled(&mut self, word: &Word, arg: &Arg) {
        let is_written_out = |secret: &str| {
            let mut pieces = word.parts.iter().map(|part| &part.piece);
            pieces.any(|piece| matches!(piece, Piece::Text(std::borrow::Cow::Borrowed(text)) if text.contains(secret)))
        };
        let mut credentials = secrets::to_keep(&arg.text, self.context.by_spelling);
        if let Some(credential) =
            credentials.find(|found| !arg.text.get(found.span.clone()).is_some_and(is_written_out))
        {
            self.report(SECRET_EXFIL, &arg.span, &crate::rules::holds(&credential));
        }
    }

    fn simple(&mut self, words: &[Word], stdin: &str) -> String {
        let assignments = words.iter().take_while(|word| is_assignment(word)).count();
        let mut args = Vec::with_capacity(words.len());
        for word in &words[assignments..] {
            self.looks_like_windows |= is_windows_word(word);
            // After `export`, an assignment is not split either.
            if is_assignment(word) && args.first().is_some_and(|first: &Arg| programs::declares(&first.text)) {
                args.push(Arg {
                    text: self.text_of(&word.parts, stdin, &word.span),
                    span: word.span.clone(),
                });
            } else {
                let known = args.len();
                self.expand(word, stdin, &mut args);
                if word.parts.len() > 1 {
                    args[known..].iter().for_each(|arg| self.check_assembled(word, arg));
                }
            }
        }
        for word in &words[..assignments] {
            let text = self.text_of(&word.parts, stdin, &word.span);
            self.assignment(&Arg {
                text,
                span: word.span.clone(),
            });
        }
        if self.dialect == ShellDialect::Windows
            && let Some(value) = programs::powershell_value(self, &words[assignments..], &mut args, stdin)
        {
            return value;
        }
        self.run(&args, stdin)
    }

    /// Applies `NAME=value`. Returns false if the argument is something else.
    pub(super) fn assignment(&mut self, arg: &Arg) -> bool {
        let Some((name, value)) = arg.text.split_once('=') else {
            return false;
        };
        if let Some(name) = name.strip_suffix('+').or(name.split_once('[').map(|(array, _)| array)) {
            let old = self.state.variables.get(name).cloned().unwrap_or_default();
            self.spend(old.len() / 16);
            let joint = if arg.text[name.len()..].starts_with('[') {
                " "
            } else {
                ""
            };
            self.assign(name, format!("{old}{joint}{value}"));
            return shell::is_name(name);
        }
        if is_listed(name, COMMAND_VARIABLES) {
            self.shell(value.trim_start_matches('|'), "", &arg.span);
        }
        self.assign(name, value.into());
        shell::is_name(name)
    }
}

fn leading_text<'a>(word: &'a Word) -> Option<&'a str> {
    match word.parts.first()? {
        shell::Part {
            piece: Piece::Text(text),
            quoted: false,
        } => Some(text),
        _ => None,
    }
}

fn is_assignment(word: &Word) -> bool {
    let name = leading_text(word)
        .and_then(|text| text.split_once('='))
        .map(|(name, _)| name);
    name.is_some_and(|name| shell::is_name(name.split(['[', '+']).next().unwrap_or(name)))
}

/// A backslash before a letter, `$env:`, `%NAME%`, `^` and a lone `{` have a use on Windows and hardly any in a POSIX shell.
fn is_windows_word(word: &Word) -> bool {
    let escapes_letter = word
        .parts
        .windows(2)
        .any(|pair| match (&pair[0].piece, &pair[1].piece) {
            (Piece::Variable { name, .. }, Piece::Text(text)) if name.eq_ignore_ascii_case("env") => {
                text.starts_with(':')
            }
            (_, Piece::Text(text)) => {
                pair[1].quoted && !pair[0].quoted && matches!(text.as_bytes(), [b'.' | b'a'..=b'z' | b'A'..=b'Z'])
            }
            _ => false,
        });
    let has_caret = |text: &str| text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.contains('^');
    let is_cmd_text = |text: &str| {
        shell::percent_variable(text).is_some() || (has_caret(text) && text.len() < 16 && !text.ends_with('^'))
    };
    escapes_letter || leading_text(word).is_some_and(|text| text == "{" || is_cmd_text(text))
}
