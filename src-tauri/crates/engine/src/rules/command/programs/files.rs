//! Programs that list, read, copy and edit files.

use super::super::listings::Listing;
use super::super::options::Options;
use super::super::{Analysis, Arg, Invocation, marks};
use super::making;
use crate::rules::files::Use;
use crate::rules::{SECRET_LEAK, SYSTEM_DESTRUCT, TAMPER, patch};

/// The contents of `files`, or the input if there are none.
pub(super) fn concatenate(analysis: &mut Analysis, call: &Invocation, files: &[&Arg]) -> String {
    if files.is_empty() {
        return call.stdin.into();
    }
    files
        .iter()
        .map(|file| analysis.read(&file.text, call.stdin, &file.span))
        .collect()
}

/// Programs that print the names of files, and not what they hold.
pub(super) fn list(analysis: &mut Analysis, call: &Invocation) -> String {
    // A file that is read as a list of names comes back in the error messages.
    let lists = if call.name == "file" {
        "-f --files-from"
    } else {
        "--files0-from"
    };
    let options = Options::anywhere(call.args, lists);
    options
        .values(lists)
        .for_each(|file| analysis.touch(&file.text, Use::Show, &file.span));
    if call.name != "ls" {
        return marks::UNKNOWN.into();
    }
    match options.operands[..] {
        [] => Listing::Entries.text(),
        [only] if !options.has("-d --directory") && analysis.is_folder(&only.text) => Listing::Entries.text(),
        _ => options.operands.iter().map(|file| format!("{}\n", file.text)).collect(),
    }
}

/// `tree -o FILE`.
pub(super) fn tree(analysis: &mut Analysis, call: &Invocation) {
    if let Some(file) = Options::anywhere(call.args, "-o -L -P -I").value("-o") {
        analysis.write(&file.text, &marks::UNKNOWN.to_string(), false, &file.span);
    }
}

pub(super) fn show(analysis: &mut Analysis, call: &Invocation) -> String {
    let valued = match call.name {
        "head" | "tail" => "-n -c",
        "cut" | "paste" => "-d -f -c -b",
        "sort" => "-k -t -o --output",
        "uniq" => "-f -s -w",
        "iconv" => "-f -t -o --output",
        "diff" => "-x -I --exclude",
        _ => "",
    };
    let options = Options::anywhere(call.args, valued);
    let (inputs, written) = match (call.name, options.operands.as_slice()) {
        ("uniq", [input, written]) => (std::slice::from_ref(input), Some(*written)),
        (_, inputs) => (inputs, options.value("-o --output")),
    };
    let output = concatenate(analysis, call, inputs);
    if let Some(file) = written {
        analysis.write(&file.text, &output, false, &file.span);
    }
    // PowerShell pipes in the files themselves.
    if matches!(call.name, "get-content" | "gc") && options.operands.is_empty() {
        analysis.touch(call.stdin.trim(), Use::Show, &call.span);
    }
    output
}

pub(super) fn tee(analysis: &mut Analysis, call: &Invocation) -> String {
    let options = Options::anywhere(call.args, "");
    for file in &options.operands {
        analysis.write(&file.text, call.stdin, options.has("-a --append"), &file.span);
    }
    call.stdin.into()
}

/// Files whose names we cannot know land in `folder`.
pub(super) fn check_filling(analysis: &mut Analysis, folder: &str, arg: &Arg) {
    if analysis.machine.is_host_folder(&analysis.canonical(folder)) {
        analysis.report(TAMPER, &arg.span, "can replace a file that keeps the firewall in place");
    }
}

pub(super) fn edit(analysis: &mut Analysis, call: &Invocation) {
    let options = Options::anywhere(call.args, "-c --cmd");
    for command in options.values("-c --cmd").chain(options.operands.iter().copied()) {
        if let Some(script) = command.text.trim_start_matches(['+', ':']).strip_prefix('!') {
            analysis.shell(script, "", &command.span);
        }
    }
    for file in &options.operands {
        analysis.touch(&file.text, Use::Change, &file.span);
        analysis.touch(&file.text, Use::Open, &file.span);
    }
}

/// Codex's editor, which takes its patch as an argument or on its input.
pub(super) fn apply_patch(analysis: &mut Analysis, call: &Invocation) {
    for (path, change) in call.texts().chain([call.stdin]).flat_map(patch::files) {
        for usage in [Use::Change, Use::Remove, Use::Show] {
            analysis.touch(path, usage, &call.span);
        }
        match change {
            patch::Change::Replace => analysis.replace(path, &call.span),
            patch::Change::Delete => analysis.remove(path, false, &call.span),
            patch::Change::Edit => {}
        }
    }
}

pub(super) fn attributes(analysis: &mut Analysis, call: &Invocation) {
    call.args
        .iter()
        .for_each(|file| analysis.touch(&file.text, Use::Attributes, &file.span));
    let is_for_all = |grant: String| grant.starts_with("everyone:") && grant.trim_end_matches(')').ends_with('f');
    if call.name == "touch" {
        call.texts()
            .filter(|text| !text.starts_with('-'))
            .for_each(|file| making::make(analysis, file));
    }
    if call.name == "icacls" && call.has("/t") && call.texts().map(str::to_ascii_lowercase).any(is_for_all) {
        analysis.report(SYSTEM_DESTRUCT, &call.span, "lets everyone change and run a whole tree");
    }
}

pub(super) fn change_folder(analysis: &mut Analysis, call: &Invocation) {
    let folder = call
        .texts()
        .find(|text| !text.starts_with('-') && !text.eq_ignore_ascii_case("/d"))
        .unwrap_or("~");
    if !analysis.spend(analysis.cwd.len()) {
        return;
    }
    let before = std::rc::Rc::clone(&analysis.cwd);
    if call.name == "popd" || call.has("-") {
        match analysis.state.previous_cwd.take() {
            Some(previous) => analysis.cwd = previous,
            None => analysis.state.is_guessing = true,
        }
        // Only the last folder is remembered, not the whole stack.
        analysis.state.is_guessing |= call.name == "popd" && analysis.state.folder_changes.len() > 1;
    } else {
        analysis.change_folder_to(folder);
    }
    analysis.state.previous_cwd = Some(before);
}

pub(super) fn keychain(analysis: &mut Analysis, call: &Invocation) {
    let shows_password = call.has("find-generic-password find-internet-password") && call.has("-w -g -wa -ga -ws -gs");
    let shows_secret = match call.name {
        "security" => shows_password || call.has("dump-keychain"),
        "getent" => matches!(call.texts().next(), Some("shadow" | "gshadow")),
        _ => call.has("lookup search"),
    };
    if shows_secret {
        analysis.report(SECRET_LEAK, &call.span, "reads a password from the system's store");
    }
}
