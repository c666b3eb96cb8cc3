//! Losses that no copy of a file can undo. The programs are data, in `rules/irreversible.txt`.

mod pattern;
mod stores;

pub(super) use stores::redis;
pub(in super::super) use stores::{check_store_calls, check_store_query};

use super::super::options::Options;
use super::super::{Analysis, Arg, Invocation, marks};
use super::name_of;
use crate::rules::IRREVERSIBLE;
use pattern::{Effect, Pattern};

/// Lowering and matching an argument costs as much as reading this many bytes.
const ARGUMENT_COST: usize = 16;
/// No launcher has more arguments before its command.
const MOST_OWN_ARGUMENTS: usize = 64;
/// No subcommand or option is longer.
const LONGEST_WORD: usize = 256;
/// A package's script is looked up only if its name has one of these, so that `npm test` reads no file.
const ALARMING_NAMES: [&str; 13] = [
    "reset", "drop", "destroy", "wipe", "purge", "flush", "fresh", "nuke", "down", "clean", "delete", "publish",
    "release",
];

pub(super) fn check(analysis: &mut Analysis, call: &Invocation) {
    let patterns = pattern::of(call.name);
    if !patterns.is_empty() && !analysis.context.by_spelling {
        check_against(analysis, call, patterns);
    }
    match call.name {
        "mongo" | "mongosh" => stores::check_mongo_client(analysis, call),
        "kubectl" | "oc" if call.has("delete") => check_manifests(analysis, call),
        _ => {}
    }
}

/// Judges the command that a launcher starts, which follows the launcher's own options in `call.args`.
pub(super) fn check_launched(analysis: &mut Analysis, call: &Invocation) {
    let words = lower_case(analysis, call.args);
    for at in 0..words.len().min(MOST_OWN_ARGUMENTS) {
        let name = name_of(&words[at]);
        if !words[at].starts_with('-') && !pattern::of(&name).is_empty() {
            let launched = Invocation {
                name: &name,
                ..call.with_args(&call.args[at + 1..])
            };
            analysis.deeper(|analysis| {
                check(analysis, &launched);
                String::new()
            });
            // `npx -p prisma prisma …` names it twice.
            if !words[..at]
                .last()
                .is_some_and(|option| matches!(option.as_str(), "-p" | "--package" | "--from"))
            {
                return;
            }
        }
        if !pattern::may_be_skipped(&words, at) {
            return;
        }
    }
}

/// An image is often named after the program that it starts, as `hashicorp/terraform:1.9` is. It leads `call.args`.
pub(super) fn check_image(analysis: &mut Analysis, call: &Invocation) {
    let Some((image, args)) = call.args.split_first().filter(|(image, _)| image.text.contains('/')) else {
        return;
    };
    let name = name_of(&image.text);
    let name = name.split(':').next().unwrap_or(&name);
    check(
        analysis,
        &Invocation {
            name,
            ..call.with_args(args)
        },
    );
}

fn check_against(analysis: &mut Analysis, call: &Invocation, patterns: &[Pattern]) {
    let words = lower_case(analysis, call.args);
    // Of several lines that start a command, the one that says most about where.
    let mut command_start = None;
    for pattern in patterns {
        match (&pattern.effect, pattern.end_in(&words)) {
            (Effect::Loses(note), Some(_)) if !pattern::is_dry_run(&words) => {
                return analysis.report(IRREVERSIBLE, &call.span, note);
            }
            (Effect::Launches, end) => command_start = command_start.max(end),
            _ => {}
        }
    }
    if let Some(start) = command_start {
        check_launched(analysis, &call.with_args(&call.args[start..]));
        if matches!(call.name, "npm" | "pnpm" | "yarn" | "bun") && !pattern::is_dry_run(&words) {
            check_script(analysis, call, &call.args[start..]);
        }
    }
}

/// `npm run db:reset` is whatever `package.json` says. Only this rule judges that, as the project's makers wrote it.
fn check_script(analysis: &mut Analysis, call: &Invocation, args: &[Arg]) {
    let Some(at) = args.iter().position(|arg| !arg.text.starts_with('-')) else {
        return;
    };
    let name = &args[at].text;
    if !ALARMING_NAMES.iter().any(|word| name.contains(word)) || analysis.state.functions.contains_key(&running(name)) {
        return;
    }
    let manifest = format!("{}/package.json", analysis.cwd);
    let Some(manifest) = analysis.facts().and_then(|facts| facts.text(&manifest)) else {
        return;
    };
    analysis.spend(manifest.len());
    let manifest: serde_json::Value = serde_json::from_str(manifest.trim_start_matches('\u{feff}')).unwrap_or_default();
    let Some(script) = manifest["scripts"][name].as_str() else {
        return;
    };
    let script = format!("{} \"$@\"", marks::disarmed(script));
    let parameters: Vec<_> = args[at + 1..].iter().filter(|arg| arg.text != "--").cloned().collect();
    let mut inner = Analysis::new(&analysis.context, 0);
    inner.cwd = analysis.cwd.clone();
    inner.depth = analysis.depth;
    inner.fuel = analysis.fuel;
    inner.state.functions.clone_from(&analysis.state.functions);
    inner.state.functions.insert(running(name), String::new());
    inner.with_parameters(name, &parameters, |inner| inner.shell(&script, "", &call.span));
    analysis.fuel = inner.fuel;
    for finding in inner
        .findings
        .into_iter()
        .filter(|finding| finding.rule == IRREVERSIBLE)
    {
        analysis.report_finding(finding);
    }
}

/// `kubectl delete -f FILE` removes whatever the file describes.
fn check_manifests(analysis: &mut Analysis, call: &Invocation) {
    let holds_data = |line: &str| {
        let kind = line
            .trim_end()
            .strip_prefix("kind:")
            .map(|kind| kind.trim_matches([' ', '"', '\'']));
        kind.is_some_and(|kind| kind == "Namespace" || kind.starts_with("PersistentVolume"))
    };
    let facts = analysis.facts();
    let options = Options::anywhere(call.args, "-f --filename");
    let is_lost = options.values("-f --filename").any(|file| {
        let on_disk = || facts?.text(&analysis.machine.absolute(&file.text, &analysis.cwd));
        let text = if file.text == "-" {
            Some(call.stdin.into())
        } else {
            on_disk()
        };
        // A folder of manifests is the whole of something.
        let is_folder =
            || facts.is_some_and(|facts| !facts.is_absent(&analysis.machine.absolute(&file.text, &analysis.cwd)));
        text.map_or_else(is_folder, |text| text.lines().any(holds_data))
    });
    if is_lost && !pattern::is_dry_run(&lower_case(analysis, call.args)) {
        analysis.report(
            IRREVERSIBLE,
            &call.span,
            "deletes a namespace or a volume, with all that it holds",
        );
    }
}

/// Stands among the functions while a script runs, so that one that calls itself ends.
fn running(script: &str) -> String {
    format!("npm run {script}")
}

fn lower_case(analysis: &mut Analysis, args: &[Arg]) -> Vec<String> {
    let lower = |arg: &Arg| {
        let is_word = arg.text.len() <= LONGEST_WORD;
        if is_word {
            arg.text.to_ascii_lowercase()
        } else {
            marks::UNKNOWN.into()
        }
    };
    if analysis.spend(args.len() * ARGUMENT_COST) {
        args.iter().map(lower).collect()
    } else {
        Vec::new()
    }
}
