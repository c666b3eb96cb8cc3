//! Turns the catalog into the files of this machine.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::catalog::{HOSTS, PLUGIN_FILE, PLUGIN_MANIFEST};
use crate::decisions::Decisions;
use crate::host::{Hook, Host, Keys, Source};
use crate::ledger::Ledger;
use crate::plugins::{self, Plugin};
use crate::system::{self, Base};
use crate::{FileProblem, FileScope, Hosts};

const SKIPPED_FOLDERS: [&str; 6] = ["node_modules", "dist", "build", "target", "venv", "__pycache__"];
const PROJECT_WARNING: &str = "This file may be committed or synced. Where Agent Firewall is not at the same path, \
    its servers will not start.";

/// A file that a host reads. It need not exist.
#[derive(Debug)]
pub(crate) struct ConfigFile {
    pub host: &'static Host,
    pub path: PathBuf,
    pub scope: FileScope,
    pub sections: Vec<Keys>,
    pub shared_with: Vec<&'static str>,
    pub note: Option<&'static str>,
    /// Whether it lies under one of the open roots.
    pub opted_in: bool,
    /// The hosts whose hook is registered here.
    pub hook_hosts: Vec<&'static Host>,
    /// What its servers go by, by their ids.
    pub labels: BTreeMap<String, String>,
    /// The project folder, for a project's file.
    pub project: Option<PathBuf>,
    /// The plugin that it belongs to.
    pub plugin: Option<Plugin>,
    pub decisions: Arc<Decisions>,
}

impl ConfigFile {
    pub fn warning(&self) -> Option<String> {
        match self.scope {
            FileScope::Project => Some(PROJECT_WARNING.into()),
            FileScope::Managed => None,
            FileScope::User | FileScope::Profile => self.note.map(Into::into),
        }
    }

    pub fn hook(&self) -> Option<&'static Hook> {
        self.hook_hosts.first()?.hook.as_ref()
    }
}

#[derive(Default)]
pub(crate) struct Found {
    pub files: Vec<ConfigFile>,
    pub installed: Vec<&'static str>,
    /// Every folder under the roots that may be a project.
    pub folders: Vec<PathBuf>,
    pub errors: Vec<FileProblem>,
    by_target: HashMap<PathBuf, usize>,
}

impl Found {
    /// A file reached by several paths is listed once, so that it is edited once.
    fn file(&mut self, host: &'static Host, path: PathBuf, scope: FileScope) -> &mut ConfigFile {
        let index = *self.by_target.entry(target(&path)).or_insert(self.files.len());
        if index == self.files.len() {
            self.files.push(ConfigFile {
                host,
                path,
                scope,
                sections: Vec::new(),
                shared_with: Vec::new(),
                note: None,
                opted_in: false,
                hook_hosts: Vec::new(),
                labels: BTreeMap::new(),
                project: None,
                plugin: None,
                decisions: Arc::default(),
            });
        }
        &mut self.files[index]
    }

    fn add(&mut self, host: &'static Host, source: &'static Source, path: PathBuf) -> &mut ConfigFile {
        let file = self.file(host, path, source.scope);
        if file.sections.is_empty() {
            file.note = source.note;
            if source.place.0 == Base::Project {
                let depth = source.place.1.split('/').count();
                file.project = file.path.ancestors().nth(depth).map(Into::into);
            }
            file.shared_with = source.shared_with.to_vec();
        } else if host.id != file.host.id && source.place.0 != Base::Project && !file.shared_with.contains(&host.name) {
            file.shared_with.push(host.name);
        }
        for section in source.sections {
            if !file.sections.contains(section) {
                file.sections.push(section);
            }
        }
        file
    }

    /// The files in which our `shell` server belongs: the host's user files, or the first that can be made.
    pub fn shell_files(&self, host: &Host) -> Vec<&ConfigFile> {
        let is_offered = host.hook.is_none() && !host.fields.command_is_list;
        let own = || {
            self.files
                .iter()
                .filter(|file| is_offered && file.host.id == host.id && file.scope == FileScope::User)
        };
        let existing: Vec<_> = own().filter(|file| file.path.exists()).collect();
        if existing.is_empty() {
            return own()
                .filter(|file| file.path.parent().is_some_and(Path::is_dir))
                .take(1)
                .collect();
        }
        existing
    }
}

impl Hosts {
    pub(crate) fn discover(&self, ledger: &Ledger) -> Found {
        let mut found = Found::default();
        for host in &HOSTS {
            // A folder that we made for a hook is no sign of the host.
            let markers = host.markers.iter().flat_map(|marker| self.system.paths(*marker));
            let mut installed = markers
                .filter(|path| !ledger.folders.contains(path))
                .any(|path| path.exists());
            for source in host.sources {
                for path in self.system.paths(source.place) {
                    installed |= source.scope != FileScope::Managed && path.exists();
                    found.add(host, source, path);
                }
            }
            self.add_plugins(host, &mut found);
            if installed {
                found.installed.push(host.id);
            }
            for path in host.hook.iter().flat_map(|hook| self.system.paths(hook.place)) {
                found.file(host, path, FileScope::User).hook_hosts.push(host);
            }
        }
        // A hook file that two hosts share goes by the one that is there.
        for file in found.files.iter_mut().filter(|file| file.sections.is_empty()) {
            let installed = file.hook_hosts.iter().find(|host| found.installed.contains(&host.id));
            file.host = installed.copied().unwrap_or(file.host);
        }
        self.discover_projects(ledger, &mut found);
        found
    }

    /// The existing files from which one host takes servers while it works in `folder`.
    pub(crate) fn files_read_by(&self, id: &str, folder: &Path) -> Vec<ConfigFile> {
        let Some(reader) = HOSTS.iter().find(|host| host.id == id) else {
            return Vec::new();
        };
        let mut found = Found::default();
        for host in &HOSTS {
            let is_own = host.id == id || reader.borrows_from == Some(host.id);
            for source in host
                .sources
                .iter()
                .filter(|source| is_own || source.shared_with.contains(&reader.name))
            {
                let paths = match source.place.0 {
                    Base::Project => folder
                        .ancestors()
                        .flat_map(|above| system::expand(above, source.place.1))
                        .collect(),
                    _ => self.system.paths(source.place),
                };
                for path in paths.into_iter().filter(|path| path.is_file()) {
                    found.add(host, source, path);
                }
            }
        }
        self.add_plugins(reader, &mut found);
        found.files.sort_by_key(|file| file.scope == FileScope::Project);
        found.files
    }

    fn add_plugins(&self, host: &'static Host, found: &mut Found) {
        let homes = host.plugin_home.iter().flat_map(|home| self.system.paths(*home));
        for file in homes.flat_map(|home| plugins::files(&home)) {
            let source = if file.is_manifest {
                &PLUGIN_MANIFEST
            } else {
                &PLUGIN_FILE
            };
            found.add(host, source, file.path).plugin = Some(file.plugin);
        }
    }

    /// Stops listing and protecting the project files under `folder`, unless another root holds them.
    pub fn forget(&self, folder: &Path) -> Result<(), FileProblem> {
        let _lock = crate::lock(&self.home)?;
        let mut ledger = Ledger::load(&self.ledger_file())?;
        let folder = dunce::canonicalize(folder).unwrap_or_else(|_| folder.into());
        let inside = ledger.files.keys().filter(|path| path.starts_with(&folder));
        ledger.forgotten.extend(inside.cloned());
        ledger.save(&self.ledger_file())
    }

    fn discover_projects(&self, ledger: &Ledger, found: &mut Found) {
        let mut folders = Vec::new();
        for root in self.options.roots.iter().chain(&self.options.open_roots) {
            match std::fs::read_dir(root).and_then(|_| dunce::canonicalize(root)) {
                Ok(root) => collect_folders(root, self.options.depth, &mut folders),
                Err(error) => found
                    .errors
                    .push(FileProblem::new(root, format!("cannot search this folder: {error}"))),
            }
        }
        for host in &HOSTS {
            for source in host.sources.iter().filter(|source| source.place.0 == Base::Project) {
                let pattern = source.place.1;
                let under_roots = folders.iter().flat_map(|folder| system::expand(folder, pattern));
                // What we once changed stays in sight, so that unprotect finds it without its root.
                let changed = ledger
                    .files
                    .keys()
                    .filter(|path| system::ends_with(path, pattern) && !ledger.forgotten.contains(*path))
                    // A deleted file can be restored while its project is there.
                    .filter(|path| {
                        path.ancestors()
                            .nth(pattern.split('/').count())
                            .is_some_and(Path::is_dir)
                    })
                    .cloned();
                for path in under_roots.filter(|path| path.is_file()).chain(changed) {
                    found.add(host, source, path);
                }
            }
        }
        found.folders = folders;
        for root in self
            .options
            .open_roots
            .iter()
            .filter_map(|root| dunce::canonicalize(root).ok())
        {
            found
                .files
                .iter_mut()
                .for_each(|file| file.opted_in |= file.path.starts_with(&root));
        }
    }
}

/// Links are not followed, and hidden folders are entered only by the patterns that name them.
fn collect_folders(folder: PathBuf, depth: usize, folders: &mut Vec<PathBuf>) {
    let mut children = Vec::new();
    if depth > 0 {
        for entry in std::fs::read_dir(&folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let wanted = !name.starts_with('.') && !SKIPPED_FOLDERS.contains(&name.as_str());
            if wanted && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                children.push(entry.path());
            }
        }
    }
    folders.push(folder);
    children.sort();
    for child in children {
        collect_folders(child, depth - 1, folders);
    }
}

/// The file behind any links, or the path itself if there is none.
pub(crate) fn target(path: &Path) -> PathBuf {
    std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
