//! What a tool that writes, deletes, copies or moves files would destroy.

use std::borrow::Cow;

use super::Judge;
use crate::context::Location;
use crate::json::Value;
use crate::loss::{Copying, Loss};
use crate::paths::normalised;
use crate::roles::{self, Access, Role, has_only, has_word};
use crate::rules::losses::Destruction;
use crate::rules::{Target, patch};
use crate::verdict::Verdict;

const FILE_WORDS: &str = "file files dir directory directories folder folders path paths fs or item tree recursive";
const SOURCE_KEYS: &str = "source src from old";
const TARGET_KEYS: &str = "destination dest dst target to new";
/// Each source is tried against each target.
const MOST_COPIES: usize = 20_000;

pub(super) fn judge(judge: &Judge, tool: &str, arguments: Value) -> Verdict {
    let context = &judge.context;
    if context.by_spelling || context.location == Location::Elsewhere || roles::access(tool) == Access::Read {
        return Verdict::default();
    }
    let absolute = |written: &str| context.machine.absolute(written, &context.machine.cwd);
    let target = |written: &str| Target {
        written: written.into(),
        absolute: normalised(&absolute(written)),
    };
    let mut destruction = Destruction::new("overwrite");
    let mut notes = Vec::new();
    let mut replace = |destruction: &mut Destruction, path: &str| {
        notes.extend(
            context
                .session
                .into_iter()
                .flat_map(|_| context.facts.notes_on_making(&absolute(path))),
        );
        destruction.losses.push(Loss::Replace(absolute(path)));
        destruction.targets.push(target(path));
    };
    let remove = |destruction: &mut Destruction, path: &str| {
        destruction.verb = "delete";
        destruction.losses.push(Loss::Remove {
            path: absolute(path),
            recursive: true,
            search: None,
        });
        destruction.targets.push(target(path));
    };
    let paths = || {
        strings(arguments, |key| {
            roles::infer(tool, key) == Role::Path && !super::arguments::is_folder_key(key)
        })
    };

    if roles::applies_patch(tool) {
        for text in strings(arguments, |_| true) {
            for (path, change) in patch::files(&text) {
                match change {
                    patch::Change::Replace => replace(&mut destruction, path),
                    patch::Change::Delete => remove(&mut destruction, path),
                    patch::Change::Edit => {}
                }
            }
        }
    } else if is_named_for(tool, "delete remove rm unlink rmdir") {
        paths().iter().for_each(|path| remove(&mut destruction, path));
    } else if is_named_for(tool, "move rename copy mv cp") {
        let sources = strings(arguments, |key| has_word(key, SOURCE_KEYS));
        let targets = strings(arguments, |key| has_word(key, TARGET_KEYS));
        if sources.len().saturating_mul(targets.len()) > MOST_COPIES {
            return Verdict::unreadable("the call copies or moves too many files to be judged");
        }
        for to in targets {
            destruction.targets.push(target(&to));
            for from in sources.iter().map(|from| absolute(from)) {
                if context.session.is_some() && !has_word(tool, "copy cp") {
                    notes.extend(context.facts.notes_on_moving(&from, &absolute(&to)));
                }
                destruction.losses.push(Loss::Copy(Copying {
                    from: Some(from),
                    to: absolute(&to),
                    ..Copying::default()
                }));
            }
        }
    } else if writes_whole(tool, arguments) {
        paths().iter().for_each(|path| replace(&mut destruction, path));
    }
    if destruction.losses.is_empty() {
        return Verdict::default();
    }
    let written: Vec<_> = destruction
        .targets
        .iter()
        .map(|target| target.written.as_str())
        .collect();
    let text = written.join(" ");
    let mut scan = destruction.weigh(context, &(0..text.len()));
    scan.notes = notes;
    judge.findings(tool, &text, scan)
}

/// Whether the name is one of `verbs`, and names nothing but files.
fn is_named_for(tool: &str, verbs: &str) -> bool {
    has_word(tool, verbs) && has_only(tool, &format!("{verbs} {FILE_WORDS}"))
}

/// Making a folder counts too, so that the session remembers it.
fn writes_whole(tool: &str, arguments: Value) -> bool {
    let says = |key: &str, word: &str| arguments.get_str(key).is_some_and(|value| value == word);
    let appends = says("mode", "append") || arguments.get("append").is_some_and(|flag| flag.raw() == "true");
    !appends && (is_named_for(tool, "write create save new text to overwrite mkdir make") || says("command", "create"))
}

/// The strings under the keys that `fits`, be they alone or in a list.
fn strings<'a>(arguments: Value<'a>, fits: impl Fn(&str) -> bool) -> Vec<Cow<'a, str>> {
    let values = arguments.members().filter(|(key, _)| fits(key)).map(|(_, value)| value);
    let items = |value: Value<'a>| value.items().filter(move |_| value.is_array()).chain([value]);
    values
        .flat_map(items)
        .filter_map(Value::as_str)
        .filter(|text| !text.is_empty())
        .collect()
}
