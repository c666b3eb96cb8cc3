//! Where the engine's sensitive places lie on this machine: moved by a variable, or kept as links.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use af_engine::paths::places::{self, Tag};

/// Users sort their keys into folders here, so links are looked for one level deeper than in other places.
const KEY_FOLDER: &str = ".ssh";

/// A place of the home folder that really lies somewhere else.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Elsewhere {
    pub real: PathBuf,
    /// Its usual path, relative to the home folder.
    pub usual: String,
}

/// The places that the environment has moved, each as spelt and as resolved.
pub fn moved(home: &Path, var: impl Fn(&str) -> Option<OsString>) -> Vec<Elsewhere> {
    let mut found = Vec::new();
    for row in places::MOVED {
        let Some(value) = var(row.variable) else { continue };
        for mut spelt in std::env::split_paths(&value).filter(|path| path.is_absolute()) {
            spelt.extend(Path::new(row.below));
            if spelt == home.join(row.usual) {
                continue;
            }
            let resolved = spelt.canonicalize().ok().filter(|resolved| *resolved != spelt);
            let paths = std::iter::once(spelt).chain(resolved);
            found.extend(paths.filter(|real| is_narrow(real, home)).map(|real| Elsewhere {
                real,
                usual: row.usual.into(),
            }));
        }
    }
    found
}

/// The targets of the links that are a place, lead to one or lie directly in one. It lists only those few folders.
pub fn links(home: &Path, moved: &[Elsewhere]) -> Vec<Elsewhere> {
    let places = places::in_home();
    let places: Vec<_> = places.iter().map(|(path, tag)| (path.as_str(), *tag)).collect();
    let mut search = LinkSearch {
        home,
        found: Vec::new(),
    };
    search.visit(home, "", &places);
    for Elsewhere { real, usual } in moved {
        search.visit(real, usual, &beneath(&places, usual));
    }
    search.found
}

/// Every path at which a place of the home folder can be reached. The paths need not exist.
pub fn locations(home: &Path, var: impl Fn(&str) -> Option<OsString>) -> Vec<(PathBuf, Tag)> {
    let mut elsewhere = moved(home, var);
    elsewhere.extend(links(home, &elsewhere));
    let mut found = Vec::new();
    for (path, tag) in places::in_home() {
        // A row with a pattern lies in a host's folder, which is a place itself.
        if path.contains('*') {
            continue;
        }
        let path = Path::new(path.trim_end_matches('/'));
        found.push((home.join(path), tag));
        for Elsewhere { real, usual } in &elsewhere {
            if let Ok(inside) = path.strip_prefix(usual) {
                found.push((real.iter().chain(inside).collect(), tag));
            } else if Path::new(usual).starts_with(path) {
                found.push((real.clone(), tag));
            }
        }
    }
    found
}

/// A link to `/dev/null` or to the whole home folder must not make all of that a secret.
fn is_narrow(real: &Path, home: &Path) -> bool {
    let holds_home = home.starts_with(real) || home.canonicalize().is_ok_and(|home| home.starts_with(real));
    !holds_home && !real.starts_with("/dev")
}

/// What is left of each place that is `name` or lies in it.
fn beneath<'p>(places: &[(&'p str, Tag)], name: &str) -> Vec<(&'p str, Tag)> {
    let rest = |&(path, tag): &(&'p str, Tag)| {
        let rest = path.strip_prefix(name)?;
        let rest = if rest.is_empty() { rest } else { rest.strip_prefix('/')? };
        Some((rest, tag))
    };
    places.iter().filter_map(rest).collect()
}

struct LinkSearch<'h> {
    home: &'h Path,
    found: Vec<Elsewhere>,
}

impl LinkSearch<'_> {
    /// `places` are relative to `folder`, whose usual path is `usual`. An empty one is the folder itself.
    fn visit(&mut self, folder: &Path, usual: &str, places: &[(&str, Tag)]) {
        let is_guarded = |tag| matches!(tag, Tag::Secret | Tag::StartUp | Tag::HostSetting | Tag::Own);
        let guards_all = places.iter().any(|&(path, tag)| path.is_empty() && is_guarded(tag));
        if !guards_all && places.iter().all(|(path, _)| path.is_empty()) {
            return;
        }
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let Ok(kind) = entry.file_type() else { continue };
            if !kind.is_symlink() && !kind.is_dir() {
                continue;
            }
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let mut inside = beneath(places, &name);
            if usual == KEY_FOLDER {
                inside.push(("", Tag::Secret));
            }
            if inside.is_empty() && !guards_all {
                continue;
            }
            let usual = if usual.is_empty() {
                name.into_owned()
            } else {
                format!("{usual}/{name}")
            };
            let path = entry.path();
            if kind.is_symlink() {
                let Some(real) = target(&path).filter(|real| is_narrow(real, self.home)) else {
                    continue;
                };
                self.found.push(Elsewhere {
                    real,
                    usual: usual.clone(),
                });
            }
            self.visit(&path, &usual, &inside);
        }
    }
}

/// Where a link leads. A missing target counts too: whoever creates it decides what the place holds.
fn target(link: &Path) -> Option<PathBuf> {
    link.canonicalize().ok().or_else(|| {
        let missing = link.parent()?.join(fs::read_link(link).ok()?);
        Some(missing.parent()?.canonicalize().ok()?.join(missing.file_name()?))
    })
}
