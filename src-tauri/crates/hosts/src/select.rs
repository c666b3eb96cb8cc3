//! Decides which files and servers an operation touches.

use crate::catalog::HOSTS;
use crate::discover::{ConfigFile, Found, target};
use crate::entry::Entry;
use crate::{FileProblem, FileScope, HostOperation, HostSelection};

/// The id of every host.
pub fn host_ids() -> impl Iterator<Item = &'static str> {
    HOSTS.iter().map(|host| host.id)
}

impl HostOperation {
    pub(crate) fn selection(&self) -> &HostSelection {
        match self {
            Self::Protect { selection } | Self::Unprotect { selection } | Self::Restore { selection, .. } => selection,
        }
    }

    pub(crate) fn protects(&self) -> bool {
        matches!(self, Self::Protect { .. })
    }

    pub(crate) fn touches(&self, file: &ConfigFile) -> bool {
        let selection = self.selection();
        let is_named = !selection.files.is_empty() || !selection.servers.is_empty();
        let is_allowed = match file.scope {
            FileScope::Managed => false,
            FileScope::Project => !self.protects() || selection.project_files || file.opted_in || is_named,
            FileScope::User | FileScope::Profile => true,
        };
        let prefix = format!("{}#", file.path.display());
        is_allowed
            && std::iter::once(&file.host)
                .chain(&file.hook_hosts)
                .any(|host| selection.has_host(host.id))
            && (selection.files.is_empty() || selection.files.iter().any(|path| target(path) == target(&file.path)))
            && (selection.servers.is_empty() || selection.servers.iter().any(|id| id.starts_with(&prefix)))
    }
}

impl HostSelection {
    pub(crate) fn has_host(&self, id: &str) -> bool {
        self.hosts.is_empty() || self.hosts.iter().any(|host| host == id)
    }

    pub(crate) fn has_server(&self, id: &str) -> bool {
        self.servers.is_empty() || self.servers.iter().any(|server| server == id)
    }

    pub(crate) fn has_entry(&self, entry: &Entry<'_>) -> bool {
        let has_kind = if entry.url().is_some() { self.remote } else { self.local };
        has_kind && self.has_server(&entry.id)
    }

    pub(crate) fn has_hooks(&self) -> bool {
        self.hooks && self.servers.is_empty()
    }

    /// Names that match nothing, so that a typing error does not pass for success.
    pub(crate) fn unknown_names(&self, found: &Found) -> Vec<FileProblem> {
        let hosts = self.hosts.iter().filter(|id| !host_ids().any(|known| known == *id));
        let files = self
            .files
            .iter()
            .filter(|path| !found.files.iter().any(|file| target(&file.path) == target(path)));
        let hosts = hosts.map(|id| FileProblem::new(id, "no host has this id"));
        hosts
            .chain(
                files.map(|path| FileProblem::new(path, "this is not a config file of a known host or project folder")),
            )
            .collect()
    }
}
