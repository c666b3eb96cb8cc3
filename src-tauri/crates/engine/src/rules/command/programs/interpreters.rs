//! Shells, interpreters, and the built-in commands that run text or bind names.

use super::super::listings::Listing;
use super::super::options::Options;
use super::super::tokens::Language;
use super::super::{Analysis, Arg, Invocation, join, marks};
use super::{files, firewall, loaded, unknown, unwatched};
use crate::rules::files::Use;
use crate::rules::{PERSISTENCE, REVERSE_SHELL, TAMPER};
use crate::shell::ShellDialect;

pub(super) fn shell(analysis: &mut Analysis, call: &Invocation) -> String {
    // `+x` and `+o name` are options too.
    let as_option = |arg: &Arg| {
        arg.text
            .strip_prefix('+')
            .map_or_else(|| arg.clone(), |name| arg.with(format!("-{name}")))
    };
    let args: Vec<_> = call.args.iter().map(as_option).collect();
    let scripts = if call.name == "fish" {
        "-C --init-command --command"
    } else {
        "--command"
    };
    let options = Options::leading(&args, &format!("-o -O --rcfile --init-file {scripts}"));
    let rest = if options.rest.first().is_some_and(|arg| arg.text == "-") {
        &options.rest[1..]
    } else {
        options.rest
    };
    analysis.state.traces |= loaded::traces(call);
    if let Some(command) = options.value(scripts) {
        return analysis.shell(&command.text, call.stdin, &command.span);
    }
    match rest {
        _ if options.has("-n") && !options.has("-c -i") && !call.texts().any(|text| text.starts_with('+')) => {
            String::new()
        }
        [command, parameters @ ..] if options.has("-c") => {
            let (zero, parameters) = parameters
                .split_first()
                .map_or((call.name, parameters), |(zero, rest)| (&zero.text, rest));
            analysis.with_parameters(zero, parameters, |analysis| {
                analysis.shell(&command.text, call.stdin, &command.span)
            })
        }
        [_, ..] if !options.has("-s") => source(analysis, &call.with_args(rest)),
        _ => session(analysis, call),
    }
}

/// A shell that takes its commands from its input.
pub(super) fn session(analysis: &mut Analysis, call: &Invocation) -> String {
    if analysis.state.has_socket && call.stdin.is_empty() {
        analysis.report(REVERSE_SHELL, &call.span, "joins a shell to a network connection");
    }
    unwatched::check_prompt(analysis, call);
    let output = analysis.shell(call.stdin, "", &call.span);
    if marks::strip(call.stdin).trim().is_empty() {
        marks::SESSION.into()
    } else {
        output
    }
}

pub(super) fn eval(analysis: &mut Analysis, call: &Invocation) -> String {
    let args = if call.texts().next() == Some("--") {
        &call.args[1..]
    } else {
        call.args
    };
    analysis.shell(&join(args), call.stdin, &call.span)
}

pub(super) fn source(analysis: &mut Analysis, call: &Invocation) -> String {
    let [file, parameters @ ..] = call.args else {
        return String::new();
    };
    let script = program_file(analysis, file, call);
    analysis.with_parameters(&file.text, parameters, |analysis| {
        analysis.shell(&script, "", &call.span)
    })
}

/// What a file that is run holds. Running one is not showing it, so only a sure secret counts.
fn program_file(analysis: &mut Analysis, file: &Arg, call: &Invocation) -> String {
    if file.text == "-" || file.text.starts_with("/dev/") || file.text.starts_with("/proc/") {
        return analysis.read(&file.text, call.stdin, &file.span);
    }
    if matches!(call.name, "source" | ".") {
        analysis.touch_loaded(file);
    } else {
        analysis.touch(&file.text, Use::Run, &file.span);
    }
    analysis.written(&file.text).unwrap_or_default()
}

/// Judges a file that this command wrote and now starts by its path.
pub(in super::super) fn run_file(analysis: &mut Analysis, source: &str, call: &Invocation) -> String {
    let shebang = source
        .strip_prefix("#!")
        .and_then(|rest| rest.lines().next())
        .unwrap_or("");
    match shebang.split([' ', '/']).find_map(language_of) {
        Some(language) => analysis.code(source, language, call.stdin, &call.span),
        None if call.name.ends_with(".ps1") || call.name.ends_with(".bat") => {
            analysis.check_origin(source, &call.span);
            analysis.inner_script(source, ShellDialect::Windows, "", &call.span)
        }
        None => analysis.with_parameters(call.name, call.args, |analysis| {
            analysis.shell(source, call.stdin, &call.span)
        }),
    }
}

/// A Makefile's recipes count only where it comes with the command, as we cannot tell which target needs which.
pub(super) fn make(analysis: &mut Analysis, call: &Invocation) -> String {
    if Options::anywhere(call.args, "-f --file")
        .values("-f --file")
        .any(|file| file.text == "-")
    {
        analysis.check_origin(call.stdin, &call.span);
        for recipe in call.stdin.lines().filter_map(|line| line.strip_prefix('\t')) {
            analysis.shell(recipe.trim_start_matches(['@', '-']), "", &call.span);
        }
    }
    unknown::open_operands(analysis, call.args);
    marks::UNKNOWN.into()
}

/// `trap` and `at` keep a script for later.
pub(super) fn later(analysis: &mut Analysis, call: &Invocation) {
    let options = Options::anywhere(call.args, "-f -q -t");
    let has_job = !call.stdin.is_empty() || options.has("-f");
    if call.name != "trap" && has_job && !options.has("-l -c -d -r") && !analysis.context.by_spelling {
        analysis.report(PERSISTENCE, &call.span, "leaves a job to run later");
    }
    let script = if call.name == "trap" {
        call.texts().find(|text| *text != "--").unwrap_or("")
    } else {
        call.stdin
    };
    analysis.shell(script, "", &call.span);
}

pub(super) fn language_of(name: &str) -> Option<Language> {
    Some(match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "python" | "pypy" | "py" | "ipython" => Language::Python,
        "node" | "nodejs" | "deno" | "bun" | "tsx" | "ts-node" | "zx" => Language::JavaScript,
        "perl" | "ruby" | "php" => Language::Perl,
        "lua" | "luajit" | "rscript" | "osascript" | "julia" | "expect" | "tclsh" => Language::Other,
        _ => return None,
    })
}

pub(super) fn interpreter(analysis: &mut Analysis, call: &Invocation) -> String {
    let Some(language) = language_of(call.name) else {
        return String::new();
    };
    let (inline, others) = match language {
        Language::Python => ("-c", "-m -W -X"),
        Language::JavaScript => (
            "-e --eval --print",
            "-r --require --import --loader --env-file --input-type",
        ),
        _ if call.name.starts_with("php") => ("-r", "-d -c -S -t"),
        Language::Perl => ("-e -E", "-I -M -m -r"),
        _ => ("-e -c", "-l"),
    };
    let options = Options::leading(call.args, &format!("{inline} {others}"));
    let mut programs: Vec<_> = options.values(inline).map(|code| code.text.as_str()).collect();
    let mut rest = options.rest;
    if language == Language::JavaScript && programs.is_empty() {
        let verb = rest.first().map_or("", |verb| &verb.text);
        if matches!(verb, "eval" | "run" | "x" | "exec") {
            rest = Options::leading(&rest[1..], "").rest;
        }
        if options.has("-p") || verb == "eval" {
            programs.extend(rest.split_off_first().map(|code| code.text.as_str()));
        }
    }
    if let Some(module) = options.value("-m").filter(|_| language == Language::Python) {
        if !matches!(module.text.as_str(), "venv" | "virtualenv") {
            unknown::open_operands(analysis, rest);
        }
        let decodes = module.text == "base64" && call.has("-d");
        return if decodes {
            super::decode(call.stdin)
        } else {
            marks::origin(call.stdin)
        };
    }
    let source = match rest.first() {
        _ if !programs.is_empty() => programs.join("\n"),
        Some(file) if file.text.starts_with("https://") && call.name == "deno" => marks::DOWNLOADED.into(),
        // What follows `php --` is for the program on the input.
        Some(file) if !file.text.starts_with("--") => program_file(analysis, file, call),
        _ => call.stdin.into(),
    };
    if matches!(call.name, "expect" | "tclsh") {
        let verbs = ["spawn ", "exec "];
        let started = source
            .split([';', '\n'])
            .filter_map(|line| verbs.iter().find_map(|verb| line.trim().strip_prefix(verb)));
        started.for_each(|command| drop(analysis.shell(command, "", &call.span)));
    }
    if call.name == "osascript" && source.contains("quit") && firewall::names_us(&source) {
        analysis.report(TAMPER, &call.span, "stops the firewall");
    }
    unknown::hosted_code(analysis, &call.with_args(rest));
    if language == Language::Perl && options.has("-i") {
        rest.iter()
            .for_each(|file| analysis.touch(&file.text, Use::Change, &file.span));
    }
    unknown::open_operands(analysis, rest);
    analysis.with_parameters(call.name, rest, |analysis| {
        analysis.code(&source, language, call.stdin, &call.span)
    })
}

pub(super) fn awk(analysis: &mut Analysis, call: &Invocation) -> String {
    let options = Options::anywhere(call.args, "-F -v -f -e -i");
    let mut operands = options.operands.as_slice();
    let program = match options.value("-f") {
        Some(file) => program_file(analysis, file, call),
        None => options
            .value("-e")
            .or_else(|| operands.split_off_first().copied())
            .map(|arg| arg.text.clone())
            .unwrap_or_default(),
    };
    if options.has("-i") {
        operands
            .iter()
            .for_each(|file| analysis.touch(&file.text, Use::Change, &file.span));
    }
    let input = files::concatenate(analysis, call, operands);
    let output = analysis.code(&program, Language::Awk, &input, &call.span);
    if firewall::names_us(&program) {
        format!("{output}{}", marks::OUR_PROCESS)
    } else if Listing::of(&input).is_some() && marks::strip(&output).trim().is_empty() {
        // It picks some of the list's names.
        input
    } else {
        output
    }
}

pub(super) fn alias(analysis: &mut Analysis, call: &Invocation) {
    let words: Vec<_> = call.texts().filter(|text| !text.starts_with('-')).collect();
    let aliases = match (call.name, &words[..]) {
        ("alias", _) => words.iter().filter_map(|text| text.split_once('=')).collect(),
        ("hash", [path, name]) => vec![(*name, *path)],
        (_, [name, value]) => vec![(*name, *value)],
        _ => Vec::new(),
    };
    for (name, value) in aliases {
        analysis.state.functions.insert(name.into(), format!("{value} \"$@\""));
    }
}

/// Commands that give variables their values.
pub(super) fn bind(analysis: &mut Analysis, call: &Invocation) {
    analysis.state.traces |= call.name == "set" && loaded::traces(call);
    match (call.name, call.args) {
        ("shift", count) => {
            let count = count
                .first()
                .and_then(|count| count.text.parse().ok())
                .unwrap_or(1usize);
            let positional = &mut analysis.state.positional;
            let length = positional.len();
            positional.drain(length.min(1)..length.min(count.saturating_add(1)));
            analysis.spend(length);
        }
        ("read", args) => {
            let names = Options::anywhere(args, "-d -n -p -t -u").operands;
            for name in names
                .iter()
                .map(|name| name.text.as_str())
                .chain(names.is_empty().then_some("REPLY"))
            {
                if analysis.spend(call.stdin.len()) {
                    analysis.assign(name, call.stdin.trim().into());
                }
            }
        }
        ("set", [dashes, parameters @ ..]) if dashes.text == "--" => {
            analysis.state.positional = ["sh".into()]
                .into_iter()
                .chain(parameters.iter().map(|arg| arg.text.clone()))
                .collect();
        }
        (_, args) => args.iter().for_each(|arg| _ = analysis.assignment(arg)),
    }
}
