//! PowerShell and cmd.exe. Commands that have a POSIX twin share its handler.

use super::super::{Analysis, Arg, Invocation, join, marks};
use super::{decode, firewall};
use crate::roles::is_listed;
use crate::rules::files::Use;
use crate::rules::{PIPE_TO_SHELL, SYSTEM_DESTRUCT};
use crate::shell::ShellDialect;

const VERBS: &str = "get set new remove invoke start stop add out clear format copy move write select where foreach \
    register join test";

pub(super) fn is_windows_program(name: &str) -> bool {
    name.split_once('-').is_some_and(|(verb, _)| is_listed(verb, VERBS))
        || matches!(
            name,
            "iex" | "iwr" | "irm" | "gc" | "gci" | "ri" | "del" | "rd" | "copy" | "reg" | "foreach" | "%"
        )
        || (name.starts_with('[') && name.contains("]::"))
}

/// For text that is no POSIX script, and so may not have shown its programs.
pub(in super::super) fn names_windows(source: &str) -> bool {
    let is_call = |statement: &str| statement.trim_start().starts_with("& ");
    source.contains("]::")
        || source.split([';', '\n']).any(is_call)
        || source
            .split(|c: char| !c.is_ascii_alphabetic() && c != '-')
            .any(|word| word.len() > 2 && is_windows_program(&word.to_ascii_lowercase()))
}

/// cmd.exe needs no space before a switch: `rd/s/q` as `rd` and `/s/q`.
pub(in super::super) fn split_switches(program: &Arg) -> Option<[Arg; 2]> {
    let (name, switches) = program.text.split_at(program.text.find('/')?);
    let are_switches = switches.split('/').all(|switch| switch.len() <= 1);
    (is_listed(name, "rd rmdir del erase cmd") && are_switches).then(|| [program.with(name), program.with(switches)])
}

pub(super) fn evaluate(analysis: &mut Analysis, script: &str, span: &std::ops::Range<usize>) -> String {
    analysis.check_origin(script, span);
    analysis.inner_script(script, ShellDialect::Windows, "", span)
}

pub(super) fn invoke_expression(analysis: &mut Analysis, call: &Invocation) -> String {
    let args = &call.args[usize::from(call.texts().next().is_some_and(|first| abbreviates(first, "command")))..];
    let script = if args.is_empty() { call.stdin.into() } else { join(args) };
    if script.contains(marks::DOWNLOADED) {
        analysis.report(PIPE_TO_SHELL, &call.span, "runs downloaded text as code");
    }
    evaluate(analysis, &script, &call.span)
}

/// Whether `text` is the parameter `name`, which PowerShell lets one shorten.
fn abbreviates(text: &str, name: &str) -> bool {
    text.strip_prefix(['-', '/'])
        .is_some_and(|short| !short.is_empty() && name.starts_with(&short.to_ascii_lowercase()))
}

pub(super) fn parameter<'a>(call: &Invocation<'a>, names: &[&str]) -> Option<&'a Arg> {
    let pair = call
        .args
        .windows(2)
        .find(|pair| names.iter().any(|name| abbreviates(&pair[0].text, name)));
    pair.map(|pair| &pair[1])
}

pub(super) fn powershell(analysis: &mut Analysis, call: &Invocation) -> String {
    let mut rest = call.args;
    while let [option, after @ ..] = rest
        && option.text.len() > 1
        && option.text.starts_with(['-', '/'])
    {
        if let Some(encoded) = after.first().filter(|_| {
            ["encodedcommand", "ec"]
                .iter()
                .any(|name| abbreviates(&option.text, name))
        }) {
            return evaluate(analysis, &decode(&encoded.text), &call.span);
        }
        let names = [
            "executionpolicy",
            "ep",
            "windowstyle",
            "version",
            "workingdirectory",
            "inputformat",
            "outputformat",
        ];
        let takes_value = names.iter().any(|name| abbreviates(&option.text, name));
        rest = after.get(usize::from(takes_value)..).unwrap_or(&[]);
        if abbreviates(&option.text, "command") {
            break;
        }
    }
    let script = match rest {
        [] => call.stdin.into(),
        [only] if only.text == "-" => call.stdin.into(),
        [file, ..] => analysis.written(&file.text).unwrap_or_else(|| join(rest)),
    };
    evaluate(analysis, &script, &call.span)
}

pub(super) fn cmd(analysis: &mut Analysis, call: &Invocation) -> String {
    let is_switch = |text: &&str| text.starts_with('/') && text.len() <= 6 && !text.contains(' ');
    let command = &call.args[call.texts().take_while(is_switch).count()..];
    let script = if command.is_empty() {
        call.stdin.into()
    } else {
        join(command)
    };
    let glued = crate::paths::strip_prefix_ignoring_case(&script, "/c");
    evaluate(analysis, glued.unwrap_or(&script), &call.span)
}

pub(super) fn download(analysis: &mut Analysis, call: &Invocation) -> String {
    let body = marks::DOWNLOADED.to_string();
    if let Some(file) = parameter(call, &["infile"]) {
        analysis.touch(&file.text, Use::Show, &file.span);
    }
    if call.name == "certutil" && call.has("-encode -dump") {
        call.args
            .iter()
            .for_each(|file| analysis.touch(&file.text, Use::Open, &file.span));
    }
    let last = call
        .args
        .last()
        .filter(|_| call.name == "certutil" && call.has("-urlcache -decode"));
    if let Some(file) = parameter(call, &["outfile", "destination"]).or(last) {
        analysis.write(&file.text, &body, false, &file.span);
    }
    body
}

/// The path of a cmdlet: named, or its first operand.
fn path<'a>(call: &Invocation<'a>) -> Option<&'a Arg> {
    parameter(call, &["path", "filepath", "literalpath"])
        .or_else(|| call.args.iter().find(|arg| !arg.text.starts_with('-')))
}

pub(super) fn write(analysis: &mut Analysis, call: &Invocation) {
    if let Some(file) = path(call) {
        let is_new_item = matches!(call.name, "new-item" | "ni");
        if !matches!(call.name, "add-content" | "ac") && !call.has("-append") && (!is_new_item || call.has("-force")) {
            analysis.replace(&file.text, &file.span);
        }
        let value = parameter(call, &["value"]).or(call.args.last().filter(|last| last.span != file.span));
        analysis.write(
            &file.text,
            value.map_or(call.stdin, |value| &value.text),
            true,
            &file.span,
        );
    }
}

pub(super) fn list(_: &mut Analysis, call: &Invocation) -> String {
    let parts: Vec<_> = call.texts().filter(|text| !text.starts_with('-')).collect();
    parts.join("/")
}

pub(super) fn start(analysis: &mut Analysis, call: &Invocation) {
    let mut words = Vec::new();
    let mut texts = call.texts();
    while let Some(text) = texts.next() {
        if is_listed(text, "-verb -windowstyle -workingdirectory -credential /d") {
            texts.next();
        } else if !(text.is_empty()
            || is_listed(text, "-filepath -argumentlist -args -wait -nonewwindow /b /wait /min"))
        {
            words.push(text);
        }
    }
    analysis.inner_script(&words.join(" "), ShellDialect::Windows, "", &call.span);
}

/// Programs that fetch a script by its address and run it.
pub(super) fn script_host(analysis: &mut Analysis, call: &Invocation) {
    if call
        .texts()
        .any(|text| text.trim_start_matches("/i:").starts_with("http"))
    {
        analysis.report(PIPE_TO_SHELL, &call.span, "runs a downloaded script");
    }
}

pub(super) fn wmic(analysis: &mut Analysis, call: &Invocation) {
    if call.has("shadowcopy") && call.has("delete") {
        analysis.report(SYSTEM_DESTRUCT, &call.span, "erases the system's restore points");
    } else if call.has("delete terminate") {
        firewall::kill(analysis, call);
    } else if let Some(command) = call.args.last().filter(|_| call.has("create")) {
        evaluate(analysis, &command.text, &command.span);
    }
}
