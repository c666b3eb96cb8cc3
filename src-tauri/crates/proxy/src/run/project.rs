//! The project that an agent is started in, as its Git repository describes it.

use std::fs;
use std::path::{Path, PathBuf};

/// In a Git folder, these name programs or lead Git to other settings.
const RUNS_OUTSIDE: [&str; 4] = ["hooks", "config", "config.worktree", "commondir"];
/// The folders that hold the Git folders of submodules and linked work trees. A submodule's name may have slashes.
const NESTED: [&str; 2] = ["modules", "worktrees"];
const DEEPEST_NESTING: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Project {
    pub root: PathBuf,
    /// The Git folder that all its work trees share.
    pub repository: Option<PathBuf>,
    /// The remotes, each as `HOST:PORT`.
    pub remotes: Vec<String>,
    /// What would later run outside the sandbox, or decide what is allowed there.
    pub read_only: Vec<PathBuf>,
}

impl Project {
    /// The work tree round `folder`, or else `folder` itself. A repository of the whole home folder is no project.
    pub fn find(folder: &Path, user_home: &Path) -> Self {
        Self::of_repository(folder, user_home).unwrap_or_else(|| Self {
            root: folder.into(),
            read_only: vec![folder.join(".git")],
            ..Self::default()
        })
    }

    fn of_repository(folder: &Path, user_home: &Path) -> Option<Self> {
        let repository = gix::discover(folder).ok()?;
        let root = repository.workdir()?.canonicalize().ok()?;
        if !folder.starts_with(&root) || user_home.canonicalize().ok()?.starts_with(&root) {
            return None;
        }
        let common = repository.common_dir().canonicalize().ok()?;
        let mut read_only = Vec::new();
        add_git_folders(&common, 0, &mut read_only);

        // In a linked work tree or a submodule, `.git` is a file that names the Git folder.
        let submodules = listed_paths(&root.join(".gitmodules"), "submodule", "path");
        let work_trees = submodules.iter().map(|path| root.join(path)).chain([root.clone()]);
        read_only.extend(work_trees.map(|tree| tree.join(".git")).filter(|git| !git.is_dir()));
        for section in ["include", "includeIf"] {
            let included = listed_paths(&common.join("config"), section, "path");
            read_only.extend(included.iter().map(|path| common.join(path)));
        }
        let hooks = repository.config_snapshot().trusted_path("core.hooksPath");
        let hooks = hooks
            .ok()
            .flatten()
            .map(|path| root.join(path))
            .filter(|path| *path != root);
        let scripts = hooks.as_deref().and_then(husky_scripts).filter(|path| *path != root);
        for folder in hooks.into_iter().chain(scripts).chain([common.join("hooks")]) {
            read_only.extend(children(&folder).filter(|hook| hook.is_symlink()));
            read_only.push(folder);
        }
        Some(Self {
            root,
            repository: Some(common),
            remotes: remotes(&repository),
            read_only,
        })
    }
}

/// Husky's hooks are stubs in a folder `_`. Each runs the script of its own name in the folder above.
fn husky_scripts(hooks: &Path) -> Option<PathBuf> {
    hooks.parent().filter(|_| hooks.ends_with("_")).map(Path::to_owned)
}

fn add_git_folders(folder: &Path, depth: usize, read_only: &mut Vec<PathBuf>) {
    let inner: Vec<_> = if folder.join("HEAD").is_file() {
        read_only.extend(RUNS_OUTSIDE.map(|name| folder.join(name)));
        NESTED.map(|name| folder.join(name)).into()
    } else {
        children(folder).collect()
    };
    for path in inner
        .iter()
        .filter(|path| depth < DEEPEST_NESTING && !path.is_symlink())
    {
        add_git_folders(path, depth + 1, read_only);
    }
}

/// The values of `key` in each section called `section` of a file in Git's format.
fn listed_paths(file: &Path, section: &str, key: &str) -> Vec<String> {
    let read = || gix::config::File::from_path_no_includes(file.into(), gix::config::Source::Local).ok();
    let Some(settings) = file.is_file().then(read).flatten() else {
        return Vec::new();
    };
    let sections = settings.sections_by_name(section).into_iter().flatten();
    let values = sections.flat_map(|section| section.values(key));
    values
        .map(|value| value.to_string())
        .filter(|path| !path.is_empty())
        .collect()
}

fn remotes(repository: &gix::Repository) -> Vec<String> {
    use gix::remote::Direction::{Fetch, Push};

    let mut hosts = Vec::new();
    for name in repository.remote_names() {
        let Ok(remote) = repository.find_remote(name.to_string().as_str()) else {
            continue;
        };
        for url in remote.urls(Fetch).chain(remote.urls(Push)) {
            let host = url.host().zip(url.port_or_default());
            hosts.extend(host.and_then(|(host, port)| af_sandbox::Destination::parse(&format!("{host}:{port}"))));
        }
    }
    hosts.dedup();
    hosts.iter().map(ToString::to_string).collect()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}
