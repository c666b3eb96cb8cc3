//! The machine as the catalog sees it. It is passed in, so that any platform's paths can be tested on any other.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::FileProblem;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Linux,
    Mac,
    Windows,
}

#[derive(Debug, Clone)]
pub struct System {
    pub platform: Platform,
    /// The user's home folder.
    pub home: PathBuf,
    /// Where machine-wide paths such as `etc` start.
    pub root: PathBuf,
    vars: BTreeMap<OsString, OsString>,
}

/// Where a path of the catalog starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Base {
    Home,
    /// `~/Library/Application Support`, `%APPDATA%` or `~/.config`.
    Config,
    /// As `Config`, but `~/.config` on macOS too.
    DotConfig,
    /// `$XDG_CONFIG_HOME` or `~/.config` on every platform.
    Xdg,
    LocalAppData,
    /// A variable's value, or else this folder in the home.
    VarOr(&'static str, &'static str),
    Var(&'static str),
    /// The machine-wide root, on one platform only.
    Root(Platform),
    /// Any folder under the user's project folders.
    Project,
}

/// A path under a base. A segment may list alternatives (`a|b`), and each may hold one `*`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Place(pub Base, pub &'static str);

impl System {
    pub fn new(platform: Platform, home: PathBuf, vars: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let root = home.ancestors().last().unwrap_or(&home).to_owned();
        Self {
            platform,
            home,
            root,
            vars: vars.into_iter().collect(),
        }
    }

    pub fn current() -> Result<Self, FileProblem> {
        let platform = match std::env::consts::OS {
            "windows" => Platform::Windows,
            "macos" => Platform::Mac,
            _ => Platform::Linux,
        };
        let home =
            af_store::user_home().ok_or_else(|| FileProblem::new("~", "the home folder is unknown: set HOME"))?;
        Ok(Self::new(platform, home, std::env::vars_os()))
    }

    /// Every path that `place` can mean, existing or not. A `*` matches only what exists.
    pub(crate) fn paths(&self, Place(base, pattern): Place) -> Vec<PathBuf> {
        self.folders(base)
            .iter()
            .flat_map(|folder| expand(folder, pattern))
            .collect()
    }

    pub(crate) fn search_path(&self) -> Option<&OsStr> {
        let mut vars = self.vars.iter();
        vars.find(|(name, _)| name.eq_ignore_ascii_case("PATH"))
            .map(|(_, path)| path.as_os_str())
    }

    fn var(&self, name: &str) -> Option<PathBuf> {
        self.vars
            .get(&OsString::from(name))
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    }

    fn folders(&self, base: Base) -> Vec<PathBuf> {
        let in_home = |folder: &str| expand(&self.home, folder);
        let var_or = |name, folder| self.var(name).map_or_else(|| in_home(folder), |path| vec![path]);
        match (base, self.platform) {
            (Base::Home, _) => vec![self.home.clone()],
            (Base::Config | Base::DotConfig, Platform::Windows) => var_or("APPDATA", "AppData/Roaming"),
            (Base::Config, Platform::Mac) => in_home("Library/Application Support"),
            (Base::Config | Base::DotConfig | Base::Xdg, _) => self
                .var("XDG_CONFIG_HOME")
                .into_iter()
                .chain(in_home(".config"))
                .collect(),
            (Base::LocalAppData, Platform::Windows) => var_or("LOCALAPPDATA", "AppData/Local"),
            (Base::VarOr(name, folder), _) => var_or(name, folder),
            (Base::Var(name), _) => self.var(name).into_iter().collect(),
            (Base::Root(only), platform) if only == platform => vec![self.root.clone()],
            (Base::LocalAppData | Base::Root(_) | Base::Project, _) => Vec::new(),
        }
    }
}

pub(crate) fn expand(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let segments = pattern.split('/').filter(|segment| !segment.is_empty());
    segments.fold(vec![folder.to_owned()], |parents, segment| {
        parents
            .iter()
            .flat_map(|parent| segment.split('|').flat_map(|name| children(parent, name)))
            .collect()
    })
}

/// Whether the last segments of `path` fit `pattern`.
pub(crate) fn ends_with(path: &Path, pattern: &str) -> bool {
    let mut names = path.iter().rev();
    pattern.rsplit('/').all(|segment| {
        names
            .next()
            .is_some_and(|name| segment.split('|').any(|choice| fits(&name.to_string_lossy(), choice)))
    })
}

fn children(parent: &Path, pattern: &str) -> Vec<PathBuf> {
    if !pattern.contains('*') {
        return vec![parent.join(pattern)];
    }
    let entries = std::fs::read_dir(parent).into_iter().flatten().flatten();
    let mut found: Vec<_> = entries
        .filter(|entry| fits(&entry.file_name().to_string_lossy(), pattern))
        .map(|entry| entry.path())
        .collect();
    found.sort();
    found
}

fn fits(name: &str, pattern: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == pattern,
    }
}
