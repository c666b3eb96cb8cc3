//! Finds the rows of the table that a path falls under.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::{Base, CONFIG_FOLDERS, TABLE, Tag};
use crate::paths::wildcard::{self, is_pattern};

/// A pattern must be tried against every row, so only this many of a path's last parts are.
const PATTERN_PARTS: usize = 16;
/// The key of the rows whose first name has no fixed length.
const ANY_LENGTH: usize = 0;

/// A row that a path falls under.
pub(crate) struct Found<'p> {
    pub tag: Tag,
    /// The row's path, in lower case and without its last slash.
    pub place: &'static str,
    /// What stands before the place.
    pub folder: &'p str,
    /// What lies beneath it, without the first slash. Empty for the place itself.
    pub inside: &'p str,
}

struct Row {
    tag: Tag,
    base: Base,
    path: String,
    /// How many slashes lie within `path`.
    depth: usize,
    is_folder: bool,
}

/// By the length of their first name, so that each part of a path is compared with only a few.
static ROWS: LazyLock<BTreeMap<usize, Vec<Row>>> = LazyLock::new(|| {
    let mut rows = BTreeMap::<usize, Vec<Row>>::new();
    for group in TABLE {
        for path in group.paths {
            let place = path.strip_suffix('/').unwrap_or(path);
            let (length, depth) = shape(place.as_bytes());
            rows.entry(length).or_default().push(Row {
                tag: group.tag,
                base: group.base,
                depth,
                path: place.to_ascii_lowercase(),
                is_folder: place.len() < path.len(),
            });
        }
    }
    rows
});

/// A row's key and its depth. Every hook works these out for the whole table, so it takes one pass.
fn shape(mut place: &[u8]) -> (usize, usize) {
    let mut length = 0;
    let mut has_star = false;
    let mut depth = 0;
    while let [byte, rest @ ..] = place {
        match byte {
            b'/' => depth += 1,
            _ if depth > 0 => {}
            b'*' => has_star = true,
            _ => length += 1,
        }
        place = rest;
    }
    (if has_star { ANY_LENGTH } else { length }, depth)
}

/// Every row that `path` is, or lies in. Both `path` and the user's `home` are canonical.
pub(crate) fn find<'p>(path: &'p str, home: &str) -> Vec<Found<'p>> {
    let mut found = Vec::new();
    let has_empty_end = path.ends_with('/');
    for (from_end, (slash, _)) in path.rmatch_indices('/').enumerate() {
        let folder = &path[..slash];
        let rest = &path[slash + 1..];
        let part = rest.split('/').next().unwrap_or(rest);
        let mut try_rows = |rows: &'static Vec<Row>| {
            for row in rows {
                // A path may end in an empty part, where a name of only dots stood.
                let is_too_deep = !row.is_folder && from_end > row.depth + usize::from(has_empty_end);
                if from_end < row.depth || is_too_deep {
                    continue;
                }
                if let Some(inside) = row.beneath(rest).filter(|_| row.starts_at(folder, home)) {
                    found.push(Found {
                        tag: row.tag,
                        place: &row.path,
                        folder,
                        inside,
                    });
                }
            }
        };
        if from_end < PATTERN_PARTS && is_pattern(part) && (wildcard::has_aim(part) || is_config_folder(folder)) {
            ROWS.values().for_each(try_rows);
        } else {
            ROWS.get(&part.len()).into_iter().for_each(&mut try_rows);
            ROWS.get(&ANY_LENGTH).into_iter().for_each(try_rows);
        }
    }
    found
}

impl Row {
    /// What is left of `rest` after this row's names, if it starts with them.
    fn beneath<'p>(&self, mut rest: &'p str) -> Option<&'p str> {
        if !matches!(rest.as_bytes().first(), Some(b'*' | b'?' | b'['))
            && !self.path.starts_with('*')
            && rest.as_bytes().first() != self.path.as_bytes().first()
        {
            return None;
        }
        // Any pattern reaches the files of a folder that is as specific as `.kube`.
        let is_specific = !self.is_folder && (self.path.starts_with('.') || self.base == Base::Config);
        for name in self.path.split('/') {
            let (part, after) = rest.split_once('/').unwrap_or((rest, ""));
            let fits = if let Some(ending) = name.strip_prefix('*').filter(|ending| !ending.contains('*')) {
                !part.is_empty() && part.ends_with(ending)
            } else if name.contains('*') {
                !part.is_empty() && wildcard::matches(name, part)
            } else {
                wildcard::names(part, name) || (is_specific && !name.starts_with('.') && wildcard::matches(part, name))
            };
            if !fits {
                return None;
            }
            rest = after;
        }
        (self.is_folder || rest.is_empty()).then_some(rest)
    }

    fn starts_at(&self, folder: &str, home: &str) -> bool {
        match self.base {
            Base::Project | Base::Anywhere => true,
            Base::Config => is_config_folder(folder),
            // A `.bashrc` in a project or a backup starts nothing.
            Base::Home if self.tag == Tag::StartUp && !self.path.contains('/') && !self.is_folder => {
                is_home(folder, home) || folder == "/etc/skel"
            }
            // A dotted name says what it is wherever it lies, and we do not know every home.
            Base::Home => self.path.starts_with('.') || is_home(folder, home),
        }
    }
}

/// Whether a folder is the user's `home`, or looks like somebody's. `$` is a folder that we cannot know.
pub(crate) fn is_home(folder: &str, home: &str) -> bool {
    folder == home
        || matches!(
            folder.rsplit_once('/'),
            Some(("/home" | "/users", _) | ("", "root") | (_, "$"))
        )
}

fn is_config_folder(folder: &str) -> bool {
    let ends_with = |ending: &str| {
        let start = folder.len().checked_sub(ending.len());
        start
            .and_then(|start| folder.split_at_checked(start))
            .is_some_and(|(head, tail)| head.ends_with('/') && tail.eq_ignore_ascii_case(ending))
    };
    let is_flatpaks = || ends_with("config") && folder.contains("/.var/app/");
    CONFIG_FOLDERS.iter().any(|(name, _)| ends_with(name)) || is_flatpaks() || ends_with("LocalCache/Roaming")
}
