//! PowerShell and cmd.exe. Commands that have a POSIX twin share its handler.

use super::super::{Analysis, Arg, Call, join, marks};
use super::decode;
use crate::roles::is_listed;
use crate::rules::files::Use;
use crate::rules::{PIPE_TO_SHELL, REVERSE_SHELL};
use crate::shell::{Dialect, Piece, Word};

const VERBS: &str = "get set new remove invoke start stop add out clear format copy move write select where foreach \
    register join test";

pub(super) fn is_windows_program(name: &str) -> bool {
    name.split_once('-').is_some_and(|(verb, _)| is_listed(verb, VERBS))
        || matches!(name, "iex" | "iwr" | "irm" | "gc" | "gci" | "ri" | "del" | "rd" | "copy" | "reg" | "foreach" | "%")
        || (name.starts_with('[') && name.contains("]::"))
}

/// For text that is no POSIX script, and so may not have shown its programs.
pub(in super::super) fn names_windows(source: &str) -> bool {
    source.contains("]::")
        || source
            .split(|c: char| !c.is_ascii_alphabetic() && c != '-')
            .any(|word| word.len() > 2 && is_windows_program(&word.to_ascii_lowercase()))
}

/// A script that opens a socket and evaluates text is a reverse shell, however the two are joined.
pub(in super::super) fn check_powershell_source(analysis: &mut Analysis, source: &str) {
    let words = || source.split(|c: char| !c.is_ascii_alphabetic() && c != '-');
    let has = |list| words().any(|word| is_listed(word, list));
    if has("tcpclient tcplistener") && has("getstream") && has("iex invoke-expression") {
        analysis.report(REVERSE_SHELL, &(0..source.len()), "runs what a network connection sends");
    }
}

/// Works out calls of .NET methods in `args`. Returns the value of a statement that is an expression, not a command.
pub(in super::super) fn powershell_value(analysis: &mut Analysis, words: &[Word], args: &mut [Arg]) -> Option<String> {
    for arg in args.iter_mut() {
        let lower = arg.text.to_ascii_lowercase();
        let after = |method: &str| lower.find(method).map(|at| &arg.text[at + method.len()..]);
        let value = if let Some(encoded) = after("::frombase64string") {
            decode(encoded)
        } else if after(".downloadstring").or(after(".downloaddata")).is_some() {
            marks::DOWNLOADED.into()
        } else if let Some(path) = ["::readalltext", "::readallbytes", "::readalllines"].into_iter().find_map(after) {
            analysis.read(path, "", &arg.span)
        } else if let Some(script) = after("scriptblock]::create") {
            evaluate(analysis, script, &arg.span)
        } else if let Some(decoded) = after(".getstring") {
            decoded.into()
        } else {
            continue;
        };
        arg.text = value;
    }
    let first = words.first()?.parts.first()?;
    let is_expression = match &first.piece {
        Piece::Text(text) => first.quoted || text.starts_with('['),
        _ => true,
    };
    // `& "git" push` has lost its operator, and is told from an expression by its arguments.
    let is_joined = args.get(1).is_none_or(|next| next.text == "+");
    (is_expression && is_joined).then(|| args.iter().map(|arg| arg.text.as_str()).filter(|text| *text != "+").collect())
}

fn evaluate(analysis: &mut Analysis, script: &str, span: &std::ops::Range<usize>) -> String {
    analysis.check_origin(script, span);
    analysis.inner_script(script, Dialect::Windows, "", span)
}

pub(super) fn invoke_expression(analysis: &mut Analysis, call: &Call) -> String {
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

fn parameter<'a>(call: &Call<'a>, names: &[&str]) -> Option<&'a Arg> {
    let pair = call.args.windows(2).find(|pair| names.iter().any(|name| abbreviates(&pair[0].text, name)));
    pair.map(|pair| &pair[1])
}

pub(super) fn powershell(analysis: &mut Analysis, call: &Call) -> String {
    if let Some(encoded) = parameter(call, &["encodedcommand", "ec"]) {
        return evaluate(analysis, &decode(&encoded.text), &call.span);
    }
    let mut rest = call.args;
    while let [option, after @ ..] = rest
        && option.text.len() > 1
        && option.text.starts_with(['-', '/'])
    {
        let names =
            ["executionpolicy", "ep", "windowstyle", "version", "workingdirectory", "inputformat", "outputformat"];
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

pub(super) fn cmd(analysis: &mut Analysis, call: &Call) -> String {
    let is_switch = |text: &&str| text.starts_with('/') && text.len() <= 6 && !text.contains(' ');
    let command = &call.args[call.texts().take_while(is_switch).count()..];
    let script = if command.is_empty() { call.stdin.into() } else { join(command) };
    let glued = crate::paths::strip_prefix_ignoring_case(&script, "/c");
    evaluate(analysis, glued.unwrap_or(&script), &call.span)
}

pub(super) fn download(analysis: &mut Analysis, call: &Call) -> String {
    let body = marks::DOWNLOADED.to_string();
    if let Some(file) = parameter(call, &["infile"]) {
        analysis.touch(&file.text, Use::Show, &file.span);
    }
    let last = call.args.last().filter(|_| call.name == "certutil" && call.has("-urlcache -decode"));
    if let Some(file) = parameter(call, &["outfile", "destination"]).or(last) {
        analysis.write(&file.text, &body, false, &file.span);
    }
    body
}

/// The path of a cmdlet: named, or its first operand.
fn path<'a>(call: &Call<'a>) -> Option<&'a Arg> {
    parameter(call, &["path", "filepath", "literalpath"])
        .or_else(|| call.args.iter().find(|arg| !arg.text.starts_with('-')))
}

pub(super) fn write(analysis: &mut Analysis, call: &Call) {
    if let Some(file) = path(call) {
        let value = parameter(call, &["value"]).or(call.args.last().filter(|last| last.span != file.span));
        analysis.write(&file.text, value.map_or(call.stdin, |value| &value.text), true, &file.span);
    }
}

pub(super) fn list(_: &mut Analysis, call: &Call) -> String {
    let parts: Vec<_> = call.texts().filter(|text| !text.starts_with('-')).collect();
    parts.join("/")
}

pub(super) fn start(analysis: &mut Analysis, call: &Call) {
    let is_own = |text: &str| {
        text.is_empty() || is_listed(text, "-filepath -argumentlist -args -wait -nonewwindow /b /wait /min")
    };
    let words: Vec<_> = call.texts().filter(|text| !is_own(text)).collect();
    analysis.inner_script(&words.join(" "), Dialect::Windows, "", &call.span);
}

pub(super) fn mshta(analysis: &mut Analysis, call: &Call) {
    if call.texts().any(|text| text.starts_with("http")) {
        analysis.report(PIPE_TO_SHELL, &call.span, "runs a downloaded page as code");
    }
}
