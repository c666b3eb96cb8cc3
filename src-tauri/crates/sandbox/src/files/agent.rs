//! The files of a whole agent: its project, its own state and the package caches.

use std::fs;
use std::path::{Path, PathBuf};

use af_engine::paths::places::{Base, TABLE};

use super::area::{Area, Resolver, both_spellings, resolve, within};
use super::{FilePlan, Protected};
use crate::listing::children;
use crate::request::{Agent, Request};

/// Each cache as the variable that moves its folder, that folder in the home, and its paths inside the folder.
#[rustfmt::skip]
const CACHES: &[(&str, &str, &[&str])] = &[
    ("XDG_CACHE_HOME", ".cache", &[
        "pip", "uv", "pypoetry", "pdm", "yarn", "pnpm", "node", "node-gyp", "typescript", "deno", "go-build", "composer",
        "claude-cli-nodejs",
    ]),
    ("", "Library/Caches", &["pip", "pypoetry", "Yarn", "pnpm", "node-gyp", "deno", "go-build", "claude-cli-nodejs"]),
    ("npm_config_cache", ".npm", &[""]),
    ("UV_CACHE_DIR", ".cache/uv", &[""]),
    ("PIP_CACHE_DIR", ".cache/pip", &[""]),
    ("XDG_DATA_HOME", ".local/share", &["pnpm/store"]),
    ("", "", &[".yarn/berry/cache", ".yarn/berry/metadata", ".yarn/berry/index", "Library/pnpm/store"]),
    ("BUN_INSTALL", ".bun", &["install/cache"]),
    ("CARGO_HOME", ".cargo", &[
        "registry", "git", ".package-cache", ".package-cache-mutate", ".global-cache", ".global-cache-journal",
    ]),
    ("GOPATH", "go", &["pkg"]),
    ("GRADLE_USER_HOME", ".gradle", &["caches", "wrapper", "daemon", "native", ".tmp"]),
    ("", "", &[".m2/repository", ".nuget/packages", ".bundle/cache"]),
];

impl FilePlan {
    pub(super) fn admit_agent(&mut self, request: &Request, agent: &Agent, protected: &mut Protected) {
        let project = resolve(&agent.project);
        let inner = (request.cwd != project).then(|| project_settings(&request.cwd));
        let settings = project_settings(&project).chain(inner.into_iter().flatten());
        protected.read_only = both_spellings(settings.chain(agent.read_only.iter().cloned()));

        let has_project = !protected.home.starts_with(&project) && self.admit_folder(project.clone(), protected);
        if !has_project {
            self.notes.push(format!(
                "{} is not a project's folder, so nothing in it can be changed.",
                project.display()
            ));
        } else if let Some(folder) = agent.repository.as_deref().map(resolve)
            && !folder.starts_with(&project)
            && !protected.home.starts_with(&folder)
        {
            self.admit_folder(folder, protected);
        }
        let in_project = |place: &&PathBuf| within(place, self.writable.iter().map(|area| &area.root));
        self.guarded = protected.read_only.iter().filter(in_project).cloned().collect();
        for folder in &agent.state {
            self.admit_state(folder, protected);
        }
        let readable = agent.readable.iter().map(|path| Area::new(resolve(path), []));
        self.readable.extend(readable);
        self.admit_caches(request, protected);
    }

    /// The agent's own folder is opened with its sign-in. Its settings stay as they are.
    fn admit_state(&mut self, folder: &Path, protected: &Protected) {
        let root = resolve(folder);
        if protected.home.starts_with(&root) || within(&root, &protected.own) || fs::create_dir_all(&root).is_err() {
            return;
        }
        self.open_for_reading(root.clone(), protected);
        let kept = [
            &protected.own,
            &protected.host_settings,
            &protected.start_up,
            &protected.read_only,
        ];
        self.allow_writing(Area::new(root, kept.into_iter().flatten()));
    }

    fn admit_caches(&mut self, request: &Request, protected: &Protected) {
        // A folder that appears directly in the home later on could not hold programs that run.
        let wanted = [Some(".cache"), request.which("npm").map(|_| ".npm")];
        for folder in wanted.into_iter().flatten() {
            let _ = fs::create_dir(protected.home.join(folder));
        }
        let mut resolver = Resolver::default();
        for (variable, usual, paths) in CACHES {
            let moved = Some(variable)
                .filter(|name| !name.is_empty())
                .and_then(|name| request.var(name));
            let folder = moved.map_or_else(|| protected.home.join(usual), |folder| request.cwd.join(folder));
            for path in paths.iter().filter(|path| is_of_this_system(usual, path)) {
                let root = resolver.whole(&folder.iter().chain(Path::new(path)).collect::<PathBuf>());
                if !protected.home.starts_with(&root) && !within(&root, protected.unwritable()) {
                    self.caches.push(Area::new(root, protected.unwritable()));
                }
            }
        }
    }
}

fn is_of_this_system(folder: &str, path: &str) -> bool {
    cfg!(target_os = "macos") || !(folder.starts_with("Library") || path.starts_with("Library"))
}

/// Every place of the table that lies in a project. A pattern counts for the files that fit it now.
fn project_settings(project: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut places = Vec::new();
    let groups = TABLE.iter().filter(|group| group.base == Base::Project);
    for path in groups.flat_map(|group| group.paths) {
        match path.split_once('*') {
            Some((folder, ending)) => {
                places.extend(children(&project.join(folder)).filter(|file| file.to_string_lossy().ends_with(ending)));
            }
            None => places.push(project.join(path.trim_end_matches('/'))),
        }
    }
    places.into_iter()
}
