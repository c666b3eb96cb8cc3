//! The engine's table of sensitive places, as paths on this machine.

use std::fs::File;
use std::path::{Path, PathBuf};

use af_engine::paths::places::{Base, CLAUDE_CODE_FILE, TABLE, Tag};
use af_store::places;

use super::area::{both_spellings, resolve, within};
use crate::listing::{children, file_name_starts};
use crate::request::Request;

/// The folders at the root in which the table's rows for the system's own secrets start.
const SYSTEM_FOLDERS: [&str; 3] = ["etc/", "run/", "Library/"];

#[derive(Default)]
pub(super) struct Protected {
    /// The user's home folder, resolved.
    pub home: PathBuf,
    /// Ours: hidden, and no grant opens them.
    pub own: Vec<PathBuf>,
    /// Hidden, unless a grant names them.
    pub secrets: Vec<PathBuf>,
    /// Hidden like secrets, and never writable, as they decide what runs uncontained.
    pub host_settings: Vec<PathBuf>,
    /// The same, but an agent may write to its own.
    pub host_folders: Vec<PathBuf>,
    /// Readable, and writable only if a grant names them: what is written there runs outside the sandbox.
    pub start_up: Vec<PathBuf>,
    /// Readable, and never writable.
    pub read_only: Vec<PathBuf>,
    /// Parts of hosts' folders that hold servers' own code, and so stay readable.
    pub host_code: Vec<PathBuf>,
    /// Parts of hosts' folders that hold the user's projects.
    pub host_work: Vec<PathBuf>,
}

impl Protected {
    pub(super) fn new(request: &Request) -> Self {
        let mut protected = Self {
            home: resolve(&request.user_home),
            own: both_spellings(request.own_files.iter().map(|path| request.cwd.join(path))),
            secrets: system_secrets(),
            ..Self::default()
        };
        // A server's own variables may move a place, and must not uncover the one that ours name.
        let mut locations = places::locations(&protected.home, |name| std::env::var_os(name));
        if !request.env.is_empty() {
            locations.extend(places::locations(&protected.home, |name| request.var(name)));
        }
        for (path, tag) in locations {
            protected.list_for(tag).push(path);
        }
        let backups = children(&protected.home).filter(|path| file_name_starts(path, CLAUDE_CODE_FILE));
        protected.host_settings.extend(backups);
        // It holds registry tokens. Where npm needs the rest of it, there is a copy.
        protected
            .secrets
            .extend(both_spellings([protected.home.join(".npmrc")]));
        protected
    }

    fn list_for(&mut self, tag: Tag) -> &mut Vec<PathBuf> {
        match tag {
            Tag::Own => &mut self.own,
            Tag::Secret | Tag::Private => &mut self.secrets,
            Tag::HostSetting | Tag::ProjectSetting | Tag::SharedSetting => &mut self.host_settings,
            Tag::HostFolder => &mut self.host_folders,
            Tag::StartUp | Tag::Tooling => &mut self.start_up,
            Tag::HostCode => &mut self.host_code,
            Tag::HostWork => &mut self.host_work,
        }
    }

    pub(super) fn hidden(&self) -> impl Iterator<Item = &PathBuf> + Clone {
        [&self.own, &self.secrets, &self.host_settings, &self.host_folders]
            .into_iter()
            .flatten()
    }

    pub(super) fn unwritable(&self) -> impl Iterator<Item = &PathBuf> + Clone {
        self.hidden().chain(&self.start_up).chain(&self.read_only)
    }

    /// What no grant makes writable.
    pub(super) fn never_writable(&self) -> impl Iterator<Item = &PathBuf> + Clone {
        [&self.own, &self.host_settings, &self.host_folders, &self.read_only]
            .into_iter()
            .flatten()
    }

    /// Where the links in a hidden place lead, if it is kept file by file. A link into another place does not count,
    /// as it may have been planted.
    pub(super) fn link_targets(&self, place: &Path) -> Vec<PathBuf> {
        if !children(place).any(|path| path.is_symlink()) {
            return Vec::new();
        }
        let (inside, others): (Vec<_>, Vec<_>) = places::links(&self.home, &[])
            .into_iter()
            .partition(|link| resolve(&self.home.join(&link.usual).with_file_name("")).starts_with(place));
        let others: Vec<_> = others.into_iter().map(|link| link.real).collect();
        let usual: Vec<_> = af_engine::paths::places::in_home()
            .into_iter()
            .map(|(path, _)| self.home.join(path))
            .chain(
                places::moved(&self.home, |name| std::env::var_os(name))
                    .into_iter()
                    .map(|moved| moved.real),
            )
            .chain(system_secrets())
            .collect();
        let targets = inside.into_iter().map(|link| link.real);
        targets
            .filter(|target| !within(target, others.iter().chain(&usual).chain(&self.own)))
            .collect()
    }
}

/// Only those that this user could read, since each one splits a large folder into many rules.
fn system_secrets() -> Vec<PathBuf> {
    TABLE
        .iter()
        .filter(|group| group.tag == Tag::Secret && group.base == Base::Anywhere)
        .flat_map(|group| group.paths)
        .filter(|path| SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder)))
        .filter_map(|path| Path::new("/").join(path).canonicalize().ok())
        .filter(|path| File::open(path).is_ok())
        .collect()
}
