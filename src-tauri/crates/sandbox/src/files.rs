//! Decides what a contained server can read and write, for every system.

use std::fs;
use std::path::{Path, PathBuf};

use crate::launcher::{Launcher, Tool};
use crate::request::{Request, launch_words};
use crate::stores;

/// A tree with holes in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Area {
    pub root: PathBuf,
    /// Paths strictly beneath `root` that are left out. They need not exist.
    pub except: Vec<PathBuf>,
}

impl Area {
    fn new<'a>(root: PathBuf, fences: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let beneath = fences
            .into_iter()
            .filter(|fence| **fence != root && fence.starts_with(&root));
        Self {
            except: beneath.cloned().collect(),
            root,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct FilePlan {
    pub readable: Vec<Area>,
    /// The project, the folders in the arguments, the package cache and the policy's folders.
    pub writable: Vec<Area>,
    pub temp: Vec<Area>,
    pub notes: Vec<String>,
}

impl FilePlan {
    pub(crate) fn new(request: &Request, launcher: Option<&Launcher>) -> Self {
        let home = resolve(&request.user_home);
        let fences = Fences::new(request, &home, launcher);
        let hidden = || fences.own.iter().chain(&fences.hosts).chain(&fences.secrets);
        let unwritable = || hidden().chain(&fences.start_up);
        let mut plan = Self {
            readable: vec![Area::new("/".into(), hidden())],
            ..Self::default()
        };

        let code = stores::HOST_CODE.iter().map(|path| home.join(path));
        for path in code.chain(plan.granted(request, &request.policy.read, &request.flags.read)) {
            if let Some(root) = plan.admit(&path, &fences.own, hidden()) {
                plan.readable.push(Area::new(root, hidden()));
            }
        }

        let projects: Vec<_> = stores::HOST_PROJECTS.iter().map(|path| home.join(path)).collect();
        for root in implied_folders(request, &home, launcher) {
            if !within(&root, unwritable()) || (within(&root, &projects) && !within(&root, &fences.own)) {
                plan.allow_writing(Area::new(root, unwritable()));
            }
        }
        let never: Vec<_> = fences.own.iter().chain(&fences.hosts).cloned().collect();
        for path in plan.granted(request, &request.policy.write, &request.flags.write) {
            if let Some(root) = plan.admit(&path, &never, unwritable()) {
                plan.allow_writing(Area::new(root, unwritable()));
            }
        }

        for folder in [request.temp_dir(), "/tmp".into(), "/var/tmp".into(), "/dev/shm".into()] {
            let Ok(root) = folder.canonicalize() else { continue };
            let known = plan.temp.iter().any(|area| area.root == root);
            if !known && root != home && root.parent().is_some() && !within(&root, unwritable()) {
                plan.temp.push(Area::new(root, unwritable().chain([&home])));
            }
        }
        plan
    }

    /// Whether `path` lies in a tree that the server can write to.
    pub(crate) fn can_write(&self, path: &Path) -> bool {
        self.writable
            .iter()
            .chain(&self.temp)
            .any(|area| path.starts_with(&area.root) && !within(path, &area.except))
    }

    fn allow_writing(&mut self, area: Area) {
        if !self.writable.contains(&area) {
            self.writable.push(area);
        }
    }

    fn granted(&mut self, request: &Request, policy: &[String], flags: &[String]) -> Vec<PathBuf> {
        let paths = policy
            .iter()
            .chain(flags)
            .filter(|text| !text.trim().is_empty())
            .map(|text| request.path(text));
        let (present, absent): (Vec<_>, Vec<_>) = paths.partition(|path| path.exists());
        self.notes.extend(
            absent
                .iter()
                .map(|path| format!("{} is not granted: it does not exist.", path.display())),
        );
        present
    }

    /// A grant opens a fenced place only by naming it: a link, which a server may have planted, does not.
    fn admit<'a>(
        &mut self,
        path: &Path,
        never: &[PathBuf],
        fences: impl Iterator<Item = &'a PathBuf> + Clone,
    ) -> Option<PathBuf> {
        let root = path.canonicalize().ok()?;
        if within(&root, never) || (within(&root, fences.clone()) && !within(path, fences)) {
            self.notes.push(format!(
                "{} is not granted: it leads to protected files.",
                path.display()
            ));
            return None;
        }
        Some(root)
    }
}

/// Each place is listed as spelt and as resolved, so that neither a link nor its target can be replaced.
struct Fences {
    own: Vec<PathBuf>,
    hosts: Vec<PathBuf>,
    secrets: Vec<PathBuf>,
    start_up: Vec<PathBuf>,
}

impl Fences {
    fn new(request: &Request, home: &Path, launcher: Option<&Launcher>) -> Self {
        let default_config = if cfg!(target_os = "macos") {
            "Library/Application Support"
        } else {
            ".config"
        };
        let mut configs = vec![home.join(default_config)];
        configs.extend(request.var("XDG_CONFIG_HOME").map(PathBuf::from));
        let homes = [home.to_owned(), request.user_home.clone()];
        let under = |folders: &[PathBuf], names: &[&str]| -> Vec<PathBuf> {
            folders
                .iter()
                .flat_map(|folder| names.iter().map(|name| folder.join(name)))
                .collect()
        };

        let mut own = under(&homes, &[".agent-firewall"]);
        own.extend(request.own_files.iter().map(|path| request.cwd.join(path)));

        let mut hosts = [under(&homes, stores::HOSTS), under(&configs, stores::CONFIG_HOSTS)].concat();
        hosts.extend(
            stores::HOST_VARIABLES
                .iter()
                .filter_map(|name| request.var(name))
                .map(PathBuf::from),
        );
        let is_backup = |entry: &fs::DirEntry| {
            entry
                .file_name()
                .to_string_lossy()
                .starts_with(stores::CLAUDE_CODE_FILE)
        };
        hosts.extend(
            fs::read_dir(home)
                .into_iter()
                .flatten()
                .flatten()
                .filter(is_backup)
                .map(|entry| entry.path()),
        );

        let mut secrets = [under(&homes, stores::SECRETS), under(&configs, stores::CONFIG_SECRETS)].concat();
        // It holds registry tokens, but npm cannot find its cache without it.
        if launcher.is_none_or(|launcher| launcher.tool != Tool::Npm) {
            secrets.push(home.join(".npmrc"));
        }
        let [own, hosts, secrets, start_up] =
            [own, hosts, secrets, under(&homes, stores::START_UP)].map(both_spellings);
        Self {
            own,
            hosts,
            secrets,
            start_up,
        }
    }
}

fn both_spellings(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.retain(|path| path.is_absolute());
    paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths.dedup();
    let resolved: Vec<_> = paths
        .iter()
        .map(|path| (path, resolve(path)))
        .filter(|(path, real)| *path != real)
        .collect();
    let resolved: Vec<_> = resolved.into_iter().map(|(_, real)| real).collect();
    paths.extend(resolved);
    paths
}

/// The project, the folders named in the arguments, and the package cache.
fn implied_folders(request: &Request, home: &Path, launcher: Option<&Launcher>) -> Vec<PathBuf> {
    let project = request.cwd.canonicalize().ok().filter(|cwd| !home.starts_with(cwd));
    let words = launch_words(&request.command);
    let values = words.iter().skip(1).map(|word| match word.split_once('=') {
        Some((flag, value)) if flag.starts_with('-') => value,
        _ => word,
    });
    let named = values
        .filter(|value| !value.is_empty())
        .map(|value| request.path(value));
    let caches = launcher.into_iter().flat_map(|launcher| launcher.writable());
    let folders = named
        .chain(caches)
        .filter_map(|path| path.canonicalize().ok())
        .filter(|path| path.is_dir());
    project.into_iter().chain(folders).collect()
}

fn within<'a>(path: &Path, fences: impl IntoIterator<Item = &'a PathBuf>) -> bool {
    fences.into_iter().any(|fence| path.starts_with(fence))
}

/// Follows links as far as the path exists.
fn resolve(path: &Path) -> PathBuf {
    let existing = path.ancestors().find(|ancestor| ancestor.exists());
    let resolved = existing.and_then(|base| {
        let mut real = base.canonicalize().ok()?;
        real.extend(path.strip_prefix(base).ok()?);
        Some(real)
    });
    resolved.unwrap_or_else(|| path.to_owned())
}
