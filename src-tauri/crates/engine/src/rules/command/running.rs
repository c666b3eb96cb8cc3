//! Starts a program in the walk: finds the function, script or known program behind its name.

use std::ops::Range;
use std::rc::Rc;

use super::{Analysis, Arg, Invocation, marks, programs};
use crate::context::Location;
use crate::rules::files::Use;
use crate::rules::{PIPE_TO_SHELL, REVERSE_SHELL};

/// What an argument costs beyond its length.
const ARGUMENT_COST: usize = 4;
/// An exception can name the program that a finding is in, or one of the nearest that start it.
const MOST_LAUNCHERS: usize = 4;

impl Analysis<'_> {
    /// Judges a program and its arguments. Returns what it prints.
    pub(super) fn run(&mut self, argv: &[Arg], stdin: &str) -> String {
        let [program, args @ ..] = argv else {
            return String::new();
        };
        // Even adding up the cost is work, which must end with the fuel.
        if !self.spend(stdin.len()) || !argv.iter().all(|arg| self.spend(arg.text.len() + ARGUMENT_COST)) {
            return String::new();
        }
        // A program's rules may look through its options once for each argument.
        let options = args.iter().filter(|arg| arg.text.starts_with('-')).count();
        if !self.spend(options.saturating_mul(args.len())) {
            return String::new();
        }
        let span = program.span.start..args.last().map_or(0, |last| last.span.end).max(program.span.end);
        self.check_origin(&program.text, &span);
        if let Some(split) = programs::split_switches(program) {
            return self.run(&[&split, args].concat(), stdin);
        }
        let name = programs::name_of(&program.text);
        let call = Invocation {
            name: &name,
            args,
            stdin,
            span,
        };
        let known = self.findings.len();
        let location = self.context.location;
        let starts_anywhere = std::mem::replace(&mut self.starts_anywhere, !programs::starts_in_place(&call));
        if starts_anywhere && location == Location::Here {
            self.context.location = Location::Unknown;
        }
        let in_packages = self.state.in_packages;
        self.state.in_packages |= programs::starts_in_packages(&call);
        let output = self.deeper(|analysis| {
            let mut output = analysis.call_function(&program.text, &call).unwrap_or_default();
            // cmd.exe finds a program in the working folder.
            let is_local = [".exe", ".bat", ".cmd"]
                .iter()
                .any(|ending| program.text.ends_with(ending));
            if is_local || program.text.contains(['/', '\\']) {
                analysis.touch(&program.text, Use::Run, &program.span);
                if let Some(source) = analysis.written(&program.text) {
                    output.push_str(&programs::run_file(analysis, &source, &call));
                }
            }
            output + &analysis.observed(&call, programs::run)
        });
        self.context.location = location;
        self.starts_anywhere = starts_anywhere;
        self.state.in_packages = in_packages;
        if !programs::prints_exactly(&call, &output)
            && output.contains(|c: char| !marks::is_mark(c) && !c.is_whitespace())
        {
            self.state.guesses += 1;
        }
        if self.findings.len() > known {
            let words: Rc<[String]> = std::iter::once(name.clone())
                .chain(args.iter().map(|arg| arg.text.clone()))
                .collect();
            let open = self.findings[known..]
                .iter_mut()
                .filter(|finding| finding.commands.len() < MOST_LAUNCHERS);
            open.for_each(|finding| finding.commands.push(Rc::clone(&words)));
        }
        output
    }

    /// Reports code that begins with text from the network or from a decoder.
    pub(super) fn check_origin(&mut self, code: &str, span: &Range<usize>) {
        match code
            .trim_start_matches(|c: char| c == marks::UNKNOWN || c.is_whitespace())
            .chars()
            .next()
        {
            Some(marks::DOWNLOADED) => self.report(PIPE_TO_SHELL, span, "runs downloaded text as code"),
            Some(marks::DECODED) => self.report(PIPE_TO_SHELL, span, "runs decoded text as code"),
            Some(marks::SOCKET) => self.report(REVERSE_SHELL, span, "runs what a network connection sends"),
            _ => {}
        }
    }

    fn call_function(&mut self, name: &str, call: &Invocation) -> Option<String> {
        // Taken out while it runs, so that recursion ends.
        let (name, body) = self.state.functions.remove_entry(name)?;
        let output = self.with_parameters(call.name, call.args, |analysis| {
            analysis.shell(&body, call.stdin, &call.span)
        });
        self.state.functions.insert(name, body);
        Some(output)
    }

    pub(super) fn with_parameters(
        &mut self,
        zero: &str,
        args: &[Arg],
        work: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let parameters = std::iter::once(zero.into())
            .chain(args.iter().map(|arg| arg.text.clone()))
            .collect();
        let outer = std::mem::replace(&mut self.state.positional, parameters);
        let output = work(self);
        self.state.positional = outer;
        output
    }
}
