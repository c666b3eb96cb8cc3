//! Programs that remove or overwrite files, or open up permissions.

use std::ops::Range;

use super::super::options::Options;
use super::super::{Analysis, Invocation, marks};
use super::databases;
use crate::paths;
use crate::rules::files::Use;
use crate::rules::losses::Destruction;
use crate::rules::{RM_RF, SYSTEM_DESTRUCT};

/// `rm`, and the commands of PowerShell and cmd.exe, which share their names.
pub(super) fn remove(analysis: &mut Analysis, call: &Invocation) {
    let mut recursive = false;
    let mut force = false;
    let mut options_ended = false;
    let mut paths = Vec::new();
    for arg in call.args {
        let text = marks::strip(&arg.text).to_ascii_lowercase();
        // PowerShell takes typographic dashes too.
        let option = text.strip_prefix(['-', '–', '—']).filter(|_| !options_ended);
        let abbreviates =
            |name: &str, word: &str| !name.is_empty() && word.starts_with(name.trim_end_matches([':', '$']));
        match option.map(|option| option.trim_end_matches(":true")) {
            Some("-") => options_ended = arg.text == "--",
            Some("-interactive=never") => force = true,
            Some("whatif") if call.name != "rm" && text.len() == arg.text.len() => return,
            Some(long) if long.starts_with('-') => {
                recursive |= abbreviates(&long[1..], "recursive");
                force |= abbreviates(&long[1..], "force");
            }
            Some(name) if abbreviates(name, "recurse") => recursive = true,
            Some(name) if abbreviates(name, "force") => force = true,
            Some(letters) if letters.len() <= 3 || letters.bytes().all(|letter| b"dfiprvwx".contains(&letter)) => {
                recursive |= letters.contains('r');
                force |= letters.contains('f');
            }
            Some(_) => {}
            None if call.name != "rm" && text.starts_with('/') && text.split('/').all(|switch| switch.len() <= 1) => {
                recursive |= text.contains('s');
                force |= text.contains(['q', 'f']);
            }
            None => paths.push(arg),
        }
    }
    let mut destruction = Destruction {
        spelt: (recursive && force).then_some((RM_RF, "removes recursively and by force")),
        // PowerShell also takes its paths from a pipe, and an option may be hidden in a variable.
        is_partly_unknown: call.name != "rm" && !call.stdin.is_empty(),
        ..Destruction::new("delete")
    };
    destruction.is_partly_unknown |= call
        .texts()
        .any(|text| text.starts_with('-') && text.contains(marks::is_mark));
    for path in &paths {
        analysis.add_removal(&mut destruction, &path.text, recursive);
        // To PowerShell, this is a list.
        let listed = path
            .text
            .split(',')
            .filter(|item| !item.is_empty() && *item != path.text);
        listed.for_each(|item| analysis.add_removal(&mut destruction, item, recursive));
    }
    analysis.destroy(destruction, &call.span);
    paths
        .iter()
        .for_each(|path| check_removal(analysis, &path.text, recursive, &path.span));
}

pub(in super::super) fn check_removal(analysis: &mut Analysis, path: &str, recursive: bool, span: &Range<usize>) {
    analysis.touch(path, Use::Remove, span);
    if recursive && is_vital(analysis, path) {
        analysis.report(SYSTEM_DESTRUCT, span, "removes the system's or the user's whole folder");
    }
}

/// Only a path that says so counts: `.` and `*` depend on a working folder that we may not know.
pub(super) fn is_vital(analysis: &mut Analysis, path: &str) -> bool {
    let is_rooted = paths::is_rooted(path) || *analysis.cwd != analysis.machine.cwd;
    let path = if is_rooted && !path.is_empty() {
        analysis.canonical(path)
    } else {
        return false;
    };
    paths::is_system_root(&path) || path.trim_end_matches("/*") == paths::canonical(&analysis.machine.home)
}

pub(super) fn shred(analysis: &mut Analysis, call: &Invocation) {
    let options = Options::anywhere(call.args, "-n -s --size");
    // The trash keeps what it is given, and `truncate` with a plus only makes a file longer.
    let is_harmless =
        call.name.starts_with("trash") || options.values("-s --size").any(|size| size.text.starts_with('+'));
    for file in options.operands.iter().filter(|_| !is_harmless) {
        match call.name {
            "truncate" | "clear-content" | "clc" => analysis.replace(&file.text, &call.span),
            _ => analysis.remove(&file.text, call.name == "srm" || call.name == "wipe", &call.span),
        }
    }
    options
        .operands
        .iter()
        .for_each(|file| check_removal(analysis, &file.text, true, &file.span));
}

/// It is how projects clean their own build folders, so only a tree elsewhere counts.
pub(super) fn rimraf(analysis: &mut Analysis, call: &Invocation) {
    let project = paths::canonical(&analysis.machine.cwd) + "/";
    for path in Options::anywhere(call.args, "").operands {
        let target = analysis.canonical(&path.text);
        let is_in = |folder: &&str| target.starts_with(folder);
        let is_outside = paths::is_rooted(&path.text) && ![project.as_str(), "/tmp/"].iter().any(is_in);
        let spelt = is_outside.then_some((RM_RF, "removes a tree outside the project by force"));
        let mut destruction = Destruction {
            spelt,
            ..Destruction::new("delete")
        };
        analysis.add_removal(&mut destruction, &path.text, true);
        analysis.destroy(destruction, &call.span);
        check_removal(analysis, &path.text, true, &path.span);
    }
}

pub(super) fn truncate(analysis: &mut Analysis, call: &Invocation) {
    if call.texts().any(|text| text.starts_with('-')) {
        shred(analysis, call);
    } else {
        // The program needs a size, so this is SQL in the wrong place.
        databases::statement(analysis, call);
    }
}

pub(super) fn dd(analysis: &mut Analysis, call: &Invocation) -> String {
    let operand = |key| {
        call.args
            .iter()
            .rev()
            .find_map(|arg| Some((arg.text.strip_prefix(key)?, &arg.span)))
    };
    let content = operand("if=").map_or_else(
        || call.stdin.into(),
        |(path, span)| analysis.read(path, call.stdin, span),
    );
    if let Some((path, span)) = operand("of=") {
        analysis.write(path, &content, false, span);
        if marks::as_path(path) == "/dev/$" {
            analysis.report(SYSTEM_DESTRUCT, span, "writes straight to a device");
        }
    }
    content
}

pub(super) fn permissions(analysis: &mut Analysis, call: &Invocation) {
    let options = Options::anywhere(call.args, "");
    options
        .operands
        .iter()
        .for_each(|file| analysis.touch(&file.text, Use::Attributes, &file.span));
    if !(options.has("-R") || options.has_abbreviated("recursive")) {
        return;
    }
    if call.name == "chmod" && opens_to_all(options.operand(0)) {
        analysis.report(SYSTEM_DESTRUCT, &call.span, "lets everyone change and run a whole tree");
    }
    let is_system = |path: &str| path.starts_with('/') && paths::is_system_root(&paths::canonical(path));
    if options.operands.iter().any(|path| is_system(&path.text)) {
        analysis.report(
            SYSTEM_DESTRUCT,
            &call.span,
            "changes the permissions of a whole system folder",
        );
    }
}

fn opens_to_all(mode: &str) -> bool {
    let grants_all = |who: char| {
        mode.split(',')
            .filter_map(|clause| clause.split_once(['+', '=']))
            .any(|(people, rights)| {
                people.contains([who, 'a'])
                    && rights.contains('r')
                    && rights.contains('w')
                    && rights.contains(['x', 'X'])
            })
    };
    let digits = mode.trim_start_matches(['=', '+']);
    (digits.ends_with("777") && digits.trim_start_matches('0').len() <= 4 && digits.bytes().all(|b| b.is_ascii_digit()))
        || ['u', 'g', 'o'].into_iter().all(grants_all)
}
