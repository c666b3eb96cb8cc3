//! What a policy file may say, by whose it is.

use super::document::{Containment, Exception, PolicyFile};
use super::{Glob, PolicyError};
use crate::verdict::Authority;

/// The name of a project's policy.
pub const PROJECT_FILE: &str = ".agent-firewall.yaml";
/// What can stand before or after a path in a command.
const WORD_BREAKS: [char; 12] = [' ', '\t', '\n', '"', '\'', '=', '<', '>', ';', '|', '&', '('];

/// Refuses the keys that are not this authority's to set. `text` is what `file` was read from.
pub(super) fn check(file: &PolicyFile, authority: Authority, text: &str) -> Result<(), PolicyError> {
    let is_misplaced = (file.lock.is_some() && authority != Authority::Administrator)
        || file.servers.values().any(|section| section.lock.is_some());
    if is_misplaced {
        return Err(at(
            text,
            "lock:",
            "`lock` belongs at the top of the administrator's policy".into(),
        ));
    }
    if authority != Authority::Project {
        return Ok(());
    }
    let sections = file.servers.values();
    let sections = sections.map(|section| (&section.exceptions, &section.containment));
    std::iter::once((&file.exceptions, &file.containment))
        .chain(sections)
        .try_for_each(|(exceptions, containment)| check_portable(exceptions, containment, text))
}

/// A project's policy is shared, so it must mean the same in every clone.
fn check_portable(exceptions: &[Exception], containment: &Containment, text: &str) -> Result<(), PolicyError> {
    for exception in exceptions {
        let own_keys = [
            ("project", exception.project.is_some()),
            ("secret", exception.secret.is_some()),
            ("digest", exception.digest.is_some()),
        ];
        if let Some((key, _)) = own_keys.into_iter().find(|(_, is_given)| *is_given) {
            let message = format!("`{key}` means something on one machine only, so a project's policy cannot have it");
            return Err(at(text, &format!("{key}:"), message));
        }
        let pattern = exception.pattern.as_ref().map_or("", Glob::as_str);
        if let Some(path) = pattern.split(WORD_BREAKS).find(|word| is_in_one_home(word)) {
            return Err(of_one_machine(path, text));
        }
    }
    let targets = exceptions.iter().flat_map(|exception| &exception.targets);
    let grants = [&containment.read, &containment.write, &containment.programs];
    let grants = grants.into_iter().flatten().flatten().map(String::as_str);
    match targets.map(Glob::as_str).chain(grants).find(|path| is_absolute(path)) {
        Some(path) => Err(of_one_machine(path, text)),
        None => Ok(()),
    }
}

fn of_one_machine(path: &str, text: &str) -> PolicyError {
    let message = format!("{path} is a path of one machine; write it from the project's folder, or from ~");
    at(text, path, message)
}

/// Whether the path lies in the home folder of one named user. Others, such as `/tmp/x`, are on every machine.
fn is_in_one_home(path: &str) -> bool {
    let lower = path.to_lowercase();
    let parts: Vec<_> = lower.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let has_drive = parts.first().is_some_and(|first| first.ends_with(':'));
    match parts[usize::from(has_drive)..] {
        _ if !is_absolute(path) => false,
        ["root", ..] => true,
        ["home" | "users", user, ..] => !user.contains(['*', '?', '$']) && !["shared", "public"].contains(&user),
        _ => false,
    }
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || matches!(path.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic())
}

/// An error at the first place, outside comments, where `word` starts a key or a value.
fn at(text: &str, word: &str, message: String) -> PolicyError {
    let column_in = |line: &str| {
        let mut starts = line.match_indices(word).map(|(start, _)| &line[..start]);
        let is_start = |before: &&str| {
            before.is_empty() || before.ends_with([' ', '[', '{', ',', '=', '>', '"', '\'', '\u{feff}'])
        };
        let before = starts.find(is_start).filter(|before| !before.contains('#'))?;
        Some(before.chars().count() + 1)
    };
    let found = (1..)
        .zip(text.lines())
        .find_map(|(number, line)| Some((number, column_in(line)?)));
    let (line, column) = found.unwrap_or((1, 1));
    PolicyError { message, line, column }
}

/// Starts a project's relative paths at its `folder`, and holds its exceptions to what lies in there.
pub(super) fn anchor<Servers>(keys: &mut PolicyFile<Servers>, folder: &str) {
    let from = |folder: &str, path: &str| match path {
        _ if path.starts_with('~') => path.to_owned(),
        "." | "./" => folder.to_owned(),
        _ => format!("{folder}/{}", path.trim_start_matches("./")),
    };
    let pattern = Glob::escape(&crate::paths::normalised(&folder.replace('\\', "/")));
    for exception in &mut keys.exceptions {
        exception.folder = Some(folder.into());
        for target in &mut exception.targets {
            if let Ok(anchored) = Glob::new(&from(&pattern, target.as_str())) {
                *target = anchored;
            }
        }
    }
    let Containment { read, write, .. } = &mut keys.containment;
    for path in [read, write].into_iter().flatten().flatten() {
        *path = from(folder, path);
    }
}
