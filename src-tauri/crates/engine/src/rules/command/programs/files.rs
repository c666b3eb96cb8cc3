//! Programs that read, copy, edit and find files.

use super::super::options::Options;
use super::super::{Analysis, Arg, Call, marks};
use super::{destroyers, launchers};
use crate::roles::is_listed;
use crate::rules::SECRET_LEAK;
use crate::rules::files::Use;

/// The contents of `files`, or the input if there are none.
pub(super) fn concatenate(analysis: &mut Analysis, call: &Call, files: &[&Arg]) -> String {
    if files.is_empty() {
        return call.stdin.into();
    }
    files.iter().map(|file| analysis.read(&file.text, call.stdin, &file.span)).collect()
}

pub(super) fn show(analysis: &mut Analysis, call: &Call) -> String {
    let valued = match call.name {
        "head" | "tail" => "-n -c",
        "cut" | "paste" => "-d -f -c -b",
        "sort" => "-k -t -o",
        "iconv" => "-f -t -o",
        "diff" => "-x -I --exclude",
        _ => "",
    };
    let options = Options::anywhere(call.args, valued);
    let output = concatenate(analysis, call, &options.operands);
    if let Some(file) = options.value("-o --output") {
        analysis.write(&file.text, &output, false, &file.span);
    }
    // PowerShell pipes in the files themselves.
    if matches!(call.name, "get-content" | "gc") && options.operands.is_empty() {
        analysis.touch(call.stdin.trim(), Use::Show, &call.span);
    }
    output
}

pub(super) fn tee(analysis: &mut Analysis, call: &Call) -> String {
    let options = Options::anywhere(call.args, "");
    for file in &options.operands {
        analysis.write(&file.text, call.stdin, options.has("-a --append"), &file.span);
    }
    call.stdin.into()
}

pub(super) fn copy(analysis: &mut Analysis, call: &Call) {
    let valued = match call.name {
        "scp" => "-i -o -F -P -J",
        "rsync" => "-e -f --rsh --exclude --include --filter --exclude-from --rsync-path",
        "install" => "-m -o -g -t --target-directory",
        "cp" | "mv" | "ln" => "-t --target-directory",
        _ => "",
    };
    let is_powershell = call.has("-path -destination -literalpath");
    let options = Options::anywhere(call.args, if is_powershell { "" } else { valued });
    for command in options.values("-e --rsh --rsync-path") {
        analysis.shell(&command.text, "", &command.span);
    }
    let is_switch = |arg: &&Arg| arg.text.len() == 2 && arg.text.starts_with('/');
    let mut sources: Vec<_> = options.operands.iter().copied().filter(|arg| !is_switch(arg)).collect();
    let Some(target) = options.value("-t --target-directory").or_else(|| sources.pop()) else { return };
    let moves = is_listed(call.name, "mv move ren move-item mi rename-item") || options.has("--remove-source-files");
    let target_path = without_host(&target.text);
    for source in sources {
        let path = without_host(&source.text);
        let content = analysis.read(path, call.stdin, &source.span);
        if moves {
            destroyers::check_removal(analysis, path, true, &source.span);
        } else if call.name == "ln" {
            analysis.touch(path, Use::Open, &source.span);
        }
        // The target is either the new file or its folder.
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        analysis.write(target_path, &content, false, &target.span);
        analysis.write(&format!("{target_path}/{name}"), &content, false, &target.span);
    }
}

/// `host:path` as a path under the home folder.
fn without_host(operand: &str) -> &str {
    operand.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/')).map_or(operand, |(_, path)| path)
}

pub(super) fn edit(analysis: &mut Analysis, call: &Call) {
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

pub(super) fn archive(analysis: &mut Analysis, call: &Call) {
    let valued = if call.name.ends_with("tar") { "-C --exclude --directory --to-command" } else { "-d" };
    let listed = call.args.iter().position(|arg| call.name == "zip" && arg.text == "-x").unwrap_or(call.args.len());
    let options = Options::anywhere(&call.args[..listed], valued);
    for command in options.values("--to-command --checkpoint-action --use-compress-program") {
        analysis.shell(command.text.trim_start_matches("exec="), "", &command.span);
    }
    options.operands.iter().for_each(|file| analysis.touch(&file.text, Use::Open, &file.span));
    let extracts = call.name == "unzip" || options.has("-x --extract") || options.operand(0).starts_with('x');
    for folder in options.values("-C -d --directory") {
        analysis.touch(&folder.text, if extracts { Use::Change } else { Use::Show }, &folder.span);
    }
}

pub(super) fn attributes(analysis: &mut Analysis, call: &Call) {
    call.args.iter().for_each(|file| analysis.touch(&file.text, Use::Attributes, &file.span));
}

pub(super) fn change_folder(analysis: &mut Analysis, call: &Call) {
    let folder = call.texts().find(|text| !text.starts_with('-') && !text.eq_ignore_ascii_case("/d")).unwrap_or("~");
    if analysis.spend(analysis.cwd.len()) && !call.has("-") {
        analysis.cwd = analysis.machine.absolute(&marks::as_path(folder), &analysis.cwd).into();
    }
}

pub(super) fn keychain(analysis: &mut Analysis, call: &Call) {
    let shows_password = call.has("find-generic-password find-internet-password") && call.has("-w -g -wa -ga -ws -gs");
    if shows_password || call.has("dump-keychain") || (call.name == "secret-tool" && call.has("lookup search")) {
        analysis.report(SECRET_LEAK, &call.span, "reads a password from the keychain");
    }
}

/// Prints a path that stands for all that is found.
pub(super) fn find(analysis: &mut Analysis, call: &Call) -> String {
    let args = &call.args[call.texts().take_while(|text| is_listed(text, "-H -L -P -E")).count()..];
    let (starts, mut rest) =
        args.split_at(args.iter().take_while(|arg| !arg.text.starts_with(['-', '(', '!'])).count());
    let here = [call.arg(".")];
    let starts = if starts.is_empty() { &here } else { starts };
    let mut names = Vec::new();
    let (mut is_filtered, mut is_negated) = (false, false);
    let found = |names: &[&str]| -> Vec<Arg> {
        let unknown = marks::UNKNOWN.to_string();
        let names = if names.is_empty() { &[unknown.as_str()] } else { names };
        let paths =
            starts.iter().flat_map(|start| names.iter().map(move |name| start.with(format!("{}/{name}", start.text))));
        paths.collect()
    };
    let weight = starts.iter().map(|start| start.text.len() + size_of::<Arg>()).sum::<usize>();
    while let Some(arg) = rest.split_off_first() {
        match arg.text.trim() {
            "-name" | "-iname" => {
                let name = rest
                    .split_off_first()
                    .filter(|_| !is_negated && rest.first().is_none_or(|next| next.text != "-prune"));
                names.extend(
                    name.map(|name| name.text.as_str())
                        .filter(|name| analysis.spend(weight + name.len() * starts.len())),
                );
                is_filtered = true;
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" if analysis.spend(weight * (names.len() + 1)) => {
                let end = rest.iter().position(|arg| matches!(arg.text.as_str(), ";" | "+")).unwrap_or(rest.len());
                for path in found(&names) {
                    launchers::run_filled(analysis, &rest[..end], "{}", &path.text);
                }
                rest = &rest[end..];
            }
            "-delete" if analysis.spend(weight * (names.len() + 1)) => {
                for path in if is_filtered { found(&names) } else { starts.to_vec() } {
                    destroyers::check_removal(analysis, &path.text, !is_filtered, &call.span);
                }
            }
            test => is_filtered |= test.starts_with('-') && !is_listed(test, "-type -depth -xdev -mindepth -print"),
        }
        is_negated = matches!(arg.text.as_str(), "!" | "-not");
    }
    found(&names).iter().map(|path| format!("{}\n", path.text)).collect()
}
