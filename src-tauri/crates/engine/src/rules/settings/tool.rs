//! Reads the edit that a file tool or a patch makes.

use std::cell::Cell;
use std::fmt;

use super::{Edit, Replacement};
use crate::context::Edits;
use crate::json::Value;
use crate::roles::{self, Access, is_listed};
use crate::rules::patch;

const PATH_KEYS: &str = "file_path filePath path target_file";
const CONTENT_KEYS: &str = "content contents file_text";
const OLD_KEYS: &str = "old_string oldString old_str oldText";
const NEW_KEYS: &str = "new_string newString new_str newText";
const LIST_KEYS: &str = "edits replacements";
/// The whole call is read for each use of a settings file that it names, of which a path has up to three.
const MOST_READINGS: usize = 256;

/// A tool's call. It is read only if it turns out to change a host's settings.
pub(crate) struct CallEdits<'a> {
    tool: &'a str,
    arguments: Value<'a>,
    readings: Cell<usize>,
}

impl<'a> CallEdits<'a> {
    pub fn new(tool: &'a str, arguments: Value<'a>) -> Self {
        Self {
            tool,
            arguments,
            readings: Cell::new(0),
        }
    }
}

impl fmt::Debug for CallEdits<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.tool)
    }
}

impl Edits for CallEdits<'_> {
    fn of(&self, path: &str) -> Option<Edit> {
        // What is left unread may switch the hook off.
        if self.readings.replace(self.readings.get() + 1) >= MOST_READINGS {
            return Some(super::switching_off());
        }
        if roles::applies_patch(self.tool) {
            let mut patches = Vec::new();
            self.arguments.strings(&mut |_, string| {
                patches.extend(string.as_str().filter(|text| text.contains('\n')).map(String::from));
            });
            return patch_edit(&patches.join("\n"), path);
        }
        let own_path = only(self.arguments, PATH_KEYS);
        let lists = self.arguments.members().filter(|(key, _)| is_listed(key, LIST_KEYS));
        let listed = lists.flat_map(|(_, list)| list.items());
        let mut replacements = Vec::new();
        for object in std::iter::once(self.arguments).chain(listed) {
            let Some(new) = only(object, NEW_KEYS) else { continue };
            let file = only(object, PATH_KEYS).or(own_path.clone())?;
            if file.trim() == path {
                replacements.push(Replacement {
                    old: only(object, OLD_KEYS)?,
                    new,
                    is_for_all: is_for_all(object),
                });
            } else if may_be_same(&file, path) {
                return None;
            }
        }
        let command = self.arguments.get_str("command");
        let appends =
            self.arguments.get("append").is_some() || self.arguments.get_str("mode").as_deref() == Some("append");
        let writes_whole = roles::access(self.tool) == Access::Overwrite || command.as_deref() == Some("create");
        if !writes_whole {
            return (!replacements.is_empty()).then_some(Edit::Replace(replacements));
        }
        let is_its_file = own_path.is_some_and(|file| file.trim() == path);
        only(self.arguments, CONTENT_KEYS)
            .filter(|_| is_its_file && !appends)
            .map(Edit::Whole)
    }
}

/// The text under one of `keys`. With two of them we cannot tell which one the tool takes.
fn only(object: Value, keys: &str) -> Option<String> {
    let mut members = object.members().filter(|(key, _)| is_listed(key, keys));
    let (_, value) = members.next()?;
    value.as_str().filter(|_| members.next().is_none()).map(String::from)
}

fn is_for_all(object: Value) -> bool {
    let is_true = |key| object.get(key).is_some_and(|value| value.raw() == "true");
    let expects_many = object
        .get("expected_replacements")
        .is_some_and(|count| count.raw() != "1");
    is_true("replace_all") || is_true("allow_multiple") || expects_many
}

/// Two spellings of one file would each be judged without the other's change.
fn may_be_same(path: &str, other: &str) -> bool {
    let ending = |path: &str| {
        let path = crate::paths::canonical(path);
        path.rsplit('/').take(2).collect::<String>()
    };
    ending(path) == ending(other)
}

/// What a patch, in Codex's format or as a unified diff, does to the file that it names as `path`.
pub(in crate::rules) fn patch_edit(text: &str, path: &str) -> Option<Edit> {
    let mut is_inside = false;
    let mut is_new = false;
    let mut hunks = Vec::<Replacement>::new();
    let empty_hunk = || Replacement {
        old: String::new(),
        new: String::new(),
        is_for_all: false,
    };
    let mut previous = "";
    for line in text.lines() {
        let follows_nothing = std::mem::replace(&mut previous, line).starts_with("--- /dev/null");
        if let Some(&(file, change)) = patch::files(line).first() {
            is_inside = file == path;
            let is_moved = line.contains("Move to:") || line.starts_with("rename to ");
            if may_be_same(file, path) && (!is_inside || is_moved) {
                return None;
            }
            if is_inside && (change != patch::Change::Edit || follows_nothing) {
                is_new = true;
                hunks.clear();
            }
            hunks.extend(is_inside.then(empty_hunk));
        } else if line.starts_with("diff --git ") || line.starts_with("*** End Patch") {
            is_inside = false;
        } else if is_inside && line.starts_with("@@") {
            hunks.push(empty_hunk());
        } else if let Some(hunk) = hunks.last_mut().filter(|_| is_inside && !line.ends_with(" /dev/null")) {
            let (sign, rest) = line.split_at_checked(1).unwrap_or((" ", ""));
            if matches!(sign, " " | "-") {
                hunk.old.extend([rest, "\n"]);
            }
            if matches!(sign, " " | "+") {
                hunk.new.extend([rest, "\n"]);
            }
        }
    }
    hunks.retain(|hunk| hunk.old != hunk.new);
    if is_new {
        let only_adds = hunks.iter().all(|hunk| hunk.old.is_empty());
        return only_adds.then(|| Edit::Whole(hunks.iter().map(|hunk| hunk.new.as_str()).collect()));
    }
    // The file's last line may have no line break.
    for hunk in hunks
        .iter_mut()
        .filter(|hunk| !hunk.old.is_empty() && !hunk.new.is_empty())
    {
        hunk.old.pop();
        hunk.new.pop();
    }
    (!hunks.is_empty()).then_some(Edit::Replace(hunks))
}
