//! Commands that spell out what they put in a file.

use super::super::options::Options;
use super::super::{Analysis, Arg, marks};
use super::{Intent, Spelt, Stage, literal};
use crate::rules::{Edit, Replacement};
use crate::shell::Redirect;

/// `length` is that of the whole pipeline, of which `stages` may be only the start.
pub(super) fn of(analysis: &Analysis, stages: &[Stage], length: usize) -> Vec<Spelt> {
    let spelt = |span: &std::ops::Range<usize>, edit| Spelt {
        span: span.clone(),
        intent: Intent::Edits(edit),
    };
    let mut found = Vec::new();
    let mut piped = None;
    for stage in stages {
        piped = printed(stage, piped);
        let Some(text) = &piped else { break };
        if stage.name == "tee" && stage.args.iter().all(|file| !file.text.starts_with('-')) {
            found.extend(
                stage
                    .args
                    .iter()
                    .map(|file| spelt(&file.span, Edit::Whole(text.clone()))),
            );
        }
        if let Some((target, appends)) = stage.output() {
            // With `2>&1`, the program's own messages land in the file too, but those are not settings.
            found.extend((!appends).then(|| spelt(&target.span, Edit::Whole(text.clone()))));
            break;
        }
    }
    if let [only] = stages
        && length == 1
        && only.is_literal()
    {
        let patch = (only.name == "apply_patch").then(|| match &only.args[..] {
            [patch] => Some(patch.text.clone()),
            _ => input(only, None),
        });
        found.extend(patch.flatten().map(|patch| Spelt {
            span: only.span.clone(),
            intent: Intent::Patches(patch),
        }));
        found.extend(
            substitution(only)
                .or_else(|| copy(analysis, only))
                .map(|(file, edit)| spelt(&file.span, edit)),
        );
    }
    found
}

/// Exactly what the stage prints. Shells differ on backslashes, so text with one is not known.
fn printed(stage: &Stage, piped: Option<String>) -> Option<String> {
    let is_plain = |arg: &Arg| !arg.text.contains(['\\', marks::UNKNOWN]) && !arg.text.starts_with('-');
    let is_quoted = stage.words.iter().all(|word| word.parts.iter().all(|part| part.quoted));
    let is_one_word = |arg: &Arg| is_plain(arg) && (is_quoted || !arg.text.contains(['*', '?', '[']));
    match (stage.name.as_str(), &stage.args[..]) {
        ("echo", [text]) if is_one_word(text) => Some(format!("{}\n", text.text)),
        ("printf", [format, text]) if matches!(&*format.text, "%s" | "%s\\n") && is_one_word(text) => {
            Some(text.text.clone())
        }
        ("printf", [format]) => {
            let text = format.with(format.text.replace("\\n", "\n"));
            (is_one_word(&text) && !text.text.contains('%')).then_some(text.text)
        }
        ("cat", []) | ("tee", _) => input(stage, piped),
        _ => None,
    }
}

fn input(stage: &Stage, piped: Option<String>) -> Option<String> {
    let redirects = stage.command.redirects.iter();
    let mut inputs = redirects.filter(|redirect| !matches!(redirect, Redirect::Write { .. }));
    match (inputs.next(), inputs.next()) {
        (None, _) => piped,
        (Some(Redirect::Text(body)), None) => literal(body.get()?),
        _ => None,
    }
}

/// `sed -i 's/old/new/' FILE`, where neither side has a character that is special to `sed`.
fn substitution<'s>(stage: &'s Stage) -> Option<(&'s Arg, Edit)> {
    let args: Vec<_> = stage
        .args
        .iter()
        .filter(|arg| !matches!(&*arg.text, "" | "-e"))
        .collect();
    let [in_place, script, file] = args[..] else {
        return None;
    };
    let (delimiter, rest) = script.text.strip_prefix('s')?.split_at_checked(1)?;
    let [old, new, flags] = rest.split(delimiter).collect::<Vec<_>>()[..] else {
        return None;
    };
    let is_plain = !old.contains(['\\', '.', '*', '[', '^', '$', '\n']) && !new.contains(['\\', '&', '\n']);
    let replacement = Replacement {
        old: old.into(),
        new: new.into(),
        is_for_all: flags == "g",
    };
    let is_substitution = stage.name == "sed" && in_place.text.starts_with("-i") && matches!(flags, "" | "g");
    (is_substitution && is_plain && !old.is_empty()).then(|| (file, Edit::Replace(vec![replacement])))
}

/// `cp SOURCE FILE`, where this command has written nothing so far.
fn copy<'s>(analysis: &Analysis, stage: &'s Stage) -> Option<(&'s Arg, Edit)> {
    if stage.name != "cp" || !analysis.state.files.is_empty() || analysis.state.has_edited {
        return None;
    }
    let options = Options::anywhere(&stage.args, "");
    let [source, target] = options.operands[..] else {
        return None;
    };
    let has_only_force = stage
        .args
        .iter()
        .all(|arg| !arg.text.starts_with('-') || arg.text == "-f");
    if !has_only_force || !target.text.ends_with(".json") || !target.text.contains(['/', '\\']) {
        return None;
    }
    let text = analysis
        .facts()
        .filter(|_| analysis.is_sure_of(&source.text))?
        .text(&analysis.machine.absolute(&source.text, &analysis.cwd))?;
    Some((target, Edit::Whole(text)))
}
