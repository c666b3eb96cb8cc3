//! Programs that find files and act on each.

use super::super::{Analysis, Arg, Invocation, marks};
use super::{destroyers, launchers};
use crate::roles::is_listed;
use crate::shell::unescape;

/// Prints a path that stands for all that is found.
pub(super) fn find(analysis: &mut Analysis, call: &Invocation) -> String {
    let args = &call.args[call.texts().take_while(|text| is_listed(text, "-H -L -P -E")).count()..];
    let (starts, mut rest) = args.split_at(
        args.iter()
            .take_while(|arg| !arg.text.starts_with(['-', '(', '!']))
            .count(),
    );
    let here = [call.arg(".")];
    let starts = if starts.is_empty() { &here } else { starts };
    let mut names = Vec::new();
    let mut format = None;
    let mut is_filtered = false;
    let mut is_negated = false;
    let found = |names: &[&str]| -> Vec<Arg> {
        let unknown = marks::UNKNOWN.to_string();
        let names = if names.is_empty() { &[unknown.as_str()] } else { names };
        let paths = starts.iter().flat_map(|start| {
            names
                .iter()
                .map(move |name| start.with(format!("{}/{name}", start.text)))
        });
        paths.collect()
    };
    let weight = starts
        .iter()
        .map(|start| start.text.len() + size_of::<Arg>())
        .sum::<usize>();
    while let Some(arg) = rest.split_off_first() {
        match arg.text.trim() {
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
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
                let end = rest
                    .iter()
                    .position(|arg| matches!(arg.text.as_str(), ";" | "+"))
                    .unwrap_or(rest.len());
                for path in found(&names) {
                    launchers::run_filled(analysis, &rest[..end], "{}", &path.text);
                }
                rest = &rest[end..];
            }
            "-printf" => format = rest.split_off_first().map(|format| unescape(&format.text)),
            "-delete" if analysis.spend(weight * (names.len() + 1)) => {
                for path in if is_filtered { found(&names) } else { starts.to_vec() } {
                    destroyers::check_removal(analysis, &path.text, !is_filtered, &call.span);
                }
            }
            test => is_filtered |= test.starts_with('-') && !is_listed(test, "-type -depth -xdev -mindepth -print"),
        }
        is_negated = matches!(arg.text.as_str(), "!" | "-not");
    }
    let paths = || found(&names).iter().map(|path| format!("{}\n", path.text)).collect();
    format.map_or_else(paths, |format| format.replace("%p", &marks::UNKNOWN.to_string()))
}

pub(super) fn fd(analysis: &mut Analysis, call: &Invocation) {
    if let Some(at) = call
        .texts()
        .position(|text| matches!(text, "-x" | "-X" | "--exec" | "--exec-batch"))
    {
        analysis.run(&call.args[at + 1..], "");
    }
}
