//! Judges a command by working out what it would run, without running anything.
//!
//! The walk keeps what is constant (variables, functions, the working folder, files written, text in pipes) and
//! hands each program with its expanded arguments to `programs`. Text that cannot be known is a mark from `marks`.

mod code;
mod conduct;
mod destroying;
mod effects;
mod expand;
mod folders;
mod invocation;
mod listings;
mod marks;
mod options;
mod programs;
mod running;
mod signatures;
mod spelt;
mod strict;
mod tokens;
mod values;
mod walk;

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

pub(crate) use conduct::{TextSearch, observe, shows_secret};
use invocation::{Arg, Invocation, join};

use super::{DATA_LOSS, Finding, RM_RF, RuleId, Scan, UNREADABLE};
use crate::context::{Context, Facts, Location};
use crate::loss::{Loss, Search};
use crate::paths::Machine;
use crate::shell::{self, Flaw, ShellDialect};

/// Expansion can multiply text. The walk may handle this much, plus a multiple of the input.
const BASE_FUEL: usize = 2 << 20;
const FUEL_PER_BYTE: usize = 32;
/// How many bytes of loop bodies are walked once for each item. After that, a loop's items are judged together.
const LOOP_BUDGET: usize = 16 << 10;

/// A command with more findings than this is refused, as nobody could weigh them all.
const MOST_FINDINGS: usize = 1000;

/// What earlier commands have left behind.
#[derive(Default)]
struct State {
    variables: BTreeMap<String, String>,
    positional: Vec<String>,
    /// Functions and aliases, as source.
    functions: BTreeMap<String, String>,
    /// What was written, by canonical path.
    files: BTreeMap<String, String>,
    /// The sources of `>(…)` that wait for their input.
    readers: Vec<String>,
    has_socket: bool,
    loaded: programs::Loaded,
    /// `set -x`: each command is printed with its values.
    traces: bool,
    /// A file has been edited, so that the disk no longer shows what a further edit starts from.
    has_edited: bool,
    /// The text names a switch of the hosts' hooks.
    names_switch: bool,
    /// Where `cd -` leads.
    previous_cwd: Option<Rc<str>>,
    folder_changes: Vec<folders::FolderChange>,
    /// `set -e`.
    stops_on_error: bool,
    /// The file that the last command tested for, and whether it succeeded if that is absent.
    last_test: Option<(String, bool)>,
    /// What follows a test runs only if these are absent, as in `[ -f .env ] || cp …`.
    tested_absent: Vec<String>,
    /// The program at work runs in some or all of the project's packages.
    in_packages: bool,
    /// The paths that were made, moved and linked.
    made: Vec<String>,
    renamings: Vec<destroying::Renaming>,
    /// What `find` printed, and the search that this stands for.
    searches: Vec<(String, Search)>,
    git: programs::GitState,
    /// How often a program has printed text that we only guess at.
    guesses: usize,
    /// Arguments may now be other than we take them to be, so the disk cannot excuse a command.
    is_guessing: bool,
}

struct Analysis<'m> {
    machine: &'m Machine,
    /// Its location changes within `ssh` and the like.
    context: Context<'m>,
    findings: Vec<Finding>,
    notes: Vec<String>,
    losses: Vec<Loss>,
    knows_of_no_undo: bool,
    /// The program at work may start others in any folder, or on another machine.
    starts_anywhere: bool,
    /// What the pipelines that are being walked spell out about their files.
    spelt: Vec<spelt::Spelt>,
    state: State,
    cwd: Rc<str>,
    dialect: ShellDialect,
    depth: usize,
    fuel: usize,
    loop_budget: usize,
    /// How many files have been judged.
    lookups: usize,
    /// Set on meeting something that only PowerShell or cmd.exe would write.
    looks_like_windows: bool,
    /// Set when a variable may have had another value, as the branch that changed it may never run.
    reassigned: bool,
    keeps_first_values: bool,
    /// Set in the walk that notes what the command does.
    observer: Option<Box<conduct::Observer<'m>>>,
}

pub(super) fn scan(text: &str, context: &Context) -> Scan {
    let text = &*marks::disarmed(text);
    let mut analysis = Analysis::new(context, text.len());
    analysis.any_shell(text);
    if analysis.reassigned {
        analysis.keeps_first_values = true;
        analysis.any_shell(text);
    }
    analysis.finish(text)
}

pub(super) fn scan_argv(argv: &[&str], joined: &str, context: &Context) -> Scan {
    let mut end = 0;
    let args = argv.iter().map(|&text| {
        let start = end;
        end += text.len() + 1;
        Arg {
            text: marks::disarmed(text).into(),
            span: start..end - 1,
        }
    });
    let mut analysis = Analysis::new(context, joined.len());
    analysis.run(&args.collect::<Vec<_>>(), "");
    analysis.finish(joined)
}

/// Judges a program in a language that nobody named.
pub(super) fn scan_code(source: &str, context: &Context) -> Scan {
    let source = &*marks::disarmed(source);
    let whole = 0..source.len();
    let mut analysis = Analysis::new(context, source.len());
    for language in [tokens::Language::Python, tokens::Language::JavaScript] {
        analysis.code(source, language, "", &whole);
    }
    // AppleScript.
    if source.contains("do shell script") {
        analysis.code(source, tokens::Language::Other, "", &whole);
    }
    // It may be a shell script, and a shell runs the lines before the first that it cannot parse.
    let is_sound = |text: &&str| shell::is_sound(text);
    let sound_lines = || source.split_inclusive('\n').take_while(is_sound).map(str::len).sum();
    analysis.source(
        if is_sound(&source) {
            source
        } else {
            &source[..sound_lines()]
        },
        ShellDialect::Posix,
        "",
    );
    // A notebook's escape to the shell.
    for command in source.lines().filter_map(|line| line.trim_start().strip_prefix('!')) {
        analysis.shell(command, "", &whole);
    }
    analysis.finish(source)
}

/// Judges the files that a query names, the programs that it starts, and a store that it empties.
pub(super) fn scan_query(sql: &str, context: &Context) -> Scan {
    let mut analysis = Analysis::new(context, sql.len());
    let query = marks::disarmed(sql);
    programs::check_sql_strings(&mut analysis, &query, &(0..sql.len()));
    programs::check_store_query(&mut analysis, &query, &(0..sql.len()));
    analysis.finish(sql)
}

impl<'m> Analysis<'m> {
    fn new(context: &Context<'m>, length: usize) -> Self {
        let machine = context.machine;
        Self {
            machine,
            context: *context,
            findings: Vec::new(),
            notes: Vec::new(),
            losses: Vec::new(),
            knows_of_no_undo: false,
            starts_anywhere: false,
            spelt: Vec::new(),
            state: State::default(),
            cwd: machine.cwd.as_str().into(),
            dialect: ShellDialect::Posix,
            depth: 0,
            fuel: BASE_FUEL.saturating_add(length.saturating_mul(FUEL_PER_BYTE)),
            loop_budget: LOOP_BUDGET,
            lookups: 0,
            looks_like_windows: false,
            reassigned: false,
            keeps_first_values: false,
            observer: None,
        }
    }

    fn finish(mut self, text: &str) -> Scan {
        if self.fuel == 0 {
            let note = "is too long, nests too deeply or expands too far to be judged";
            self.findings.push(Finding::new(UNREADABLE, 0..text.len(), note));
        }
        Scan {
            findings: self.findings,
            notes: self.notes,
            losses: self.losses,
            knows_of_no_undo: self.knows_of_no_undo,
        }
    }

    /// The disk, unless this part of the command runs where we cannot see.
    fn facts(&self) -> Option<&'m dyn Facts> {
        self.context.disk()
    }

    /// Judges what runs on another machine or in a container.
    fn elsewhere<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let location = std::mem::replace(&mut self.context.location, Location::Elsewhere);
        let known = self.findings.len();
        let result = work(self);
        self.context.location = location;
        // An exception for a command here says nothing of the same command there.
        for finding in &mut self.findings[known..] {
            finding.commands.clear();
            finding.targets.clear();
        }
        result
    }

    fn report(&mut self, rule: RuleId, span: &Range<usize>, note: &str) {
        self.report_finding(Finding::new(rule, span.clone(), note));
    }

    fn report_finding(&mut self, finding: Finding) {
        // The walk that only observes is blind to the disk, and must not end on what the other has excused.
        if self.observer.is_some() {
            return;
        }
        if self.findings.len() >= MOST_FINDINGS {
            self.fuel = 0;
        } else {
            let folder = Some(Rc::clone(&self.cwd));
            self.findings.push(Finding { folder, ..finding });
        }
    }

    /// Pays for work on `bytes`. Once this fails the walk unwinds, and the command is unreadable.
    fn spend(&mut self, bytes: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(bytes + 1);
        self.fuel > 0
    }

    fn deeper(&mut self, work: impl FnOnce(&mut Self) -> String) -> String {
        if self.depth >= 2 * shell::MAX_DEPTH {
            self.fuel = 0;
        }
        if self.fuel == 0 {
            return String::new();
        }
        self.depth += 1;
        let output = work(self);
        self.depth -= 1;
        if self.spend(output.len()) {
            output
        } else {
            String::new()
        }
    }

    /// Judges text as PowerShell if it is known to go there. Otherwise as POSIX, and again as Windows if it looks like that.
    fn any_shell(&mut self, source: &str) {
        if self.context.is_powershell && self.read_from_start(source, ShellDialect::Windows) {
            return self.reread_powershell_as_posix(source);
        }
        let mut is_sound = self.read_from_start(source, ShellDialect::Posix);
        let names_windows = || programs::names_windows(source) || shell::has_here_string(source);
        if !self.context.is_powershell && (self.looks_like_windows || (!is_sound && names_windows())) {
            is_sound |= self.read_from_start(source, ShellDialect::Windows);
        }
        if !is_sound {
            self.strict_look(source);
        }
    }

    /// PowerShell hands other programs their commas and braces as they are, which only the POSIX reading knows.
    fn reread_powershell_as_posix(&mut self, source: &str) {
        // To a POSIX shell, the lines after an apostrophe in a here-string are commands.
        if shell::has_here_string(source) {
            return;
        }
        let known = self.findings.len();
        self.read_from_start(source, ShellDialect::Posix);
        // It misreads the paths of Windows, so it has no say in what they would lose.
        if self.looks_like_windows {
            let is_loss = |finding: &mut Finding| [RM_RF, DATA_LOSS].contains(&finding.rule);
            self.findings.extract_if(known.., is_loss).for_each(drop);
        }
    }

    /// Whether it parsed without a guess. Only one reading is the true one, so none sees what another has left.
    fn read_from_start(&mut self, source: &str, dialect: ShellDialect) -> bool {
        self.cwd = self.machine.cwd.as_str().into();
        self.state = State {
            names_switch: super::settings::names_shared_switch(source),
            ..State::default()
        };
        self.source(source, dialect, "").1
    }

    /// Returns what the script prints, and whether it parsed without a guess.
    fn source(&mut self, source: &str, dialect: ShellDialect, stdin: &str) -> (String, bool) {
        if !self.spend(source.len()) {
            return (String::new(), true);
        }
        let (script, flaw) = shell::parse(source, dialect);
        if flaw == Some(Flaw::Limit) {
            self.fuel = 0;
            return (String::new(), true);
        }
        let outer = std::mem::replace(&mut self.dialect, dialect);
        if dialect == ShellDialect::Windows {
            programs::check_powershell_source(self, source);
        }
        // Its spans are places in another text.
        let spelt = std::mem::take(&mut self.spelt);
        let output = self.script(&script, stdin);
        self.spelt = spelt;
        self.dialect = outer;
        (output, flaw.is_none())
    }

    /// Judges a script that sits inside the text at `span`, as the operand of `sh -c` does.
    fn inner_script(&mut self, source: &str, dialect: ShellDialect, stdin: &str, span: &Range<usize>) -> String {
        self.blaming(span, |analysis| {
            // The mark would otherwise become part of the first word.
            let source = source.strip_prefix(marks::DECODED).map_or(source, |decoded| {
                analysis.check_origin(source, span);
                decoded
            });
            let (output, is_sound) = analysis.source(source, dialect, stdin);
            if !is_sound {
                analysis.strict_look(source);
            }
            output
        })
    }

    fn shell(&mut self, source: &str, stdin: &str, span: &Range<usize>) -> String {
        self.inner_script(source, ShellDialect::Posix, stdin, span)
    }

    /// Points whatever `work` finds at `span`, as its own spans are in some other text.
    fn blaming(&mut self, span: &Range<usize>, work: impl FnOnce(&mut Self) -> String) -> String {
        let known = self.findings.len();
        let output = self.deeper(work);
        self.findings[known..].iter_mut().for_each(|finding| {
            finding.span = span.clone();
            finding.part = None;
        });
        output
    }

    fn assign(&mut self, name: &str, value: String) {
        let is_set = self.state.variables.get(name).is_some_and(|old| *old != value);
        self.reassigned |= is_set;
        if !(is_set && self.keeps_first_values) {
            self.state.variables.insert(name.into(), value);
        }
    }
}
