//! A second walk of a command, which notes what it does instead of what rules it breaks.

mod network;
mod printing;
mod programs;
mod services;

pub(super) use printing::is_secret_variable;
pub(crate) use printing::{TextSearch, shows_secret};

use super::listings::Listing;
use super::{Analysis, Invocation, marks};
use crate::calls::{CallKind, Conduct, add_path};
use crate::context::{Context, Location};
use crate::rules::files::Use;
use crate::secrets::is_secret_key;

/// Stands for a secret in what a program prints. To forge it only makes the command look worse.
const SECRET: char = '\u{e000}';
const MOST_VARIABLES: usize = 256;

pub(super) struct Observer<'m> {
    /// The real one. The walk itself gets none of the disk, which the rules have looked at already.
    pub context: Context<'m>,
    conduct: Conduct,
    /// How many programs have started.
    started: usize,
    /// The files that the current program has read out.
    shown: Vec<String>,
    has_printed_secret: bool,
}

pub(crate) fn observe(command: &str, context: &Context, conduct: &mut Conduct) {
    let command = &*marks::disarmed(command);
    let blind = Context {
        location: Location::Elsewhere,
        ..Context::new(context.machine)
    };
    let mut analysis = Analysis::new(&blind, command.len());
    analysis.observer = Some(Box::new(Observer {
        context: *context,
        conduct: std::mem::take(conduct),
        started: 0,
        shown: Vec::new(),
        has_printed_secret: false,
    }));
    analysis.name_variables(command, context);
    let (mut output, _) = analysis.source(command, crate::shell::ShellDialect::Posix, "");
    if analysis.looks_like_windows || context.is_powershell {
        output += &analysis.source(command, crate::shell::ShellDialect::Windows, "").0;
    }
    *conduct = analysis.observer.map(|observer| observer.conduct).unwrap_or_default();
    if analysis.fuel == 0 {
        // What was left unread may send anything anywhere.
        conduct.kinds.add(CallKind::Sends);
        conduct.has_more_destinations = true;
    }
    conduct.prints_secret |= output.contains([SECRET, printing::SECRET_VARIABLE]);
    for (path, _) in analysis.state.files.iter().filter(|(_, text)| marks::is_foreign(text)) {
        add_path(&mut conduct.downloads, path.clone());
    }
    if !conduct.kinds.changes() {
        conduct.kinds.add(CallKind::Reads);
    }
}

impl Analysis<'_> {
    /// Gives each variable from outside its own name as its value, so that what stays unknown is a program's output.
    fn name_variables(&mut self, command: &str, context: &Context) {
        for after in command.split('$').skip(1).take(MOST_VARIABLES) {
            let after = after.trim_start_matches('{');
            let after = crate::paths::strip_prefix_ignoring_case(after, "env:").unwrap_or(after);
            let length = after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let (name, rest) = after.split_at(length.unwrap_or(after.len()));
            if !crate::shell::is_name(name) || name.is_empty() || self.variable(name).is_some() {
                continue;
            }
            // `${TOKEN:0:4}` shows too little to matter.
            let is_cut = rest
                .strip_prefix(':')
                .is_some_and(|rest| !rest.starts_with(['-', '=', '?']));
            let is_secret = !is_cut && printing::is_secret_variable(name, context);
            let mark = is_secret.then_some(printing::SECRET_VARIABLE);
            let value = format!("${name}{}", String::from_iter(mark));
            self.state.variables.insert(name.to_ascii_lowercase(), value.clone());
            self.state.variables.insert(name.into(), value);
        }
    }

    /// Runs a program, and notes what it does if this walk is for that. Returns what it prints.
    pub(super) fn observed(&mut self, call: &Invocation, run: fn(&mut Self, &Invocation) -> String) -> String {
        let Some(observer) = &mut self.observer else {
            return run(self, call);
        };
        observer.started += 1;
        let started = observer.started;
        let output = run(self, call);
        let Some(mut observer) = self.observer.take() else {
            return output;
        };
        let is_launcher = observer.started > started;
        let only_helps = matches!(call.args, [only] if matches!(&*only.text, "--help" | "--version"));
        let is_known = only_helps
            || network::observe(self, call, &mut observer.conduct)
            || services::observe(call, &mut observer.conduct);
        if !is_known {
            programs::observe(call, is_launcher, &mut observer.conduct);
        }
        let output = if is_launcher {
            output
        } else {
            printing::printed(self, call, output, &mut observer)
        };
        self.observer = Some(observer);
        output
    }

    pub(super) fn observe_file(&mut self, path: &str, usage: Use) {
        let Some(observer) = &mut self.observer else { return };
        let listed = Listing::as_pattern(path);
        let path = self
            .machine
            .absolute(&marks::as_path(listed.as_deref().unwrap_or(path)), &self.cwd);
        let conduct = &mut observer.conduct;
        match usage {
            _ if path.starts_with("/dev/") => {}
            Use::Change => {
                conduct.kinds.add(CallKind::Writes);
                add_path(&mut conduct.written_files, path);
            }
            // A script of the project may have the name of a program that only reads.
            Use::Run
                if !["/bin/", "/usr/", "/opt/"]
                    .iter()
                    .any(|system| path.starts_with(system)) =>
            {
                conduct.kinds.add(CallKind::Writes);
            }
            Use::Remove => conduct.remove(path),
            Use::Show => {
                add_path(&mut observer.shown, path.clone());
                add_path(&mut conduct.read_files, path);
            }
            _ => {}
        }
    }

    /// What is left of a command's output once it has gone to a file.
    pub(super) fn after_redirection(&self, output: &mut String) {
        if self.observer.is_some() {
            output.retain(|c| !printing::is_secret_mark(c));
        }
    }
}

fn has_secret_name(name: &str) -> bool {
    is_secret_key(name) && !crate::calls::names::Name::new(name).ends_with("file path dir sock id url name pwd")
}
