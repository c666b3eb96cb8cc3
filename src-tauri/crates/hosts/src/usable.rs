//! The servers that one host can call, as its hook needs to know them. Only that host's files are read.

use std::path::Path;

use crate::discover::ConfigFile;
use crate::document::ConfigText;
use crate::entry::{Entry, Target, entries};
use crate::routing::Records;
use crate::wrapper::Launcher;
use crate::{Hosts, ServerStatus, disk};

#[derive(Debug, Clone, PartialEq)]
pub struct UsableServer {
    /// The id of the host whose file lists it.
    pub host: &'static str,
    /// The key in that file.
    pub name: String,
    /// Its name in events and in the policy.
    pub label: String,
    pub is_protected: bool,
    pub is_remote: bool,
}

impl Hosts {
    /// What `host` can call while it works in `folder`. A file that cannot be read is left out.
    pub fn usable_servers(&self, host: &str, folder: &Path) -> Vec<UsableServer> {
        let records = self.records();
        let mut servers = Vec::new();
        for mut file in self.files_read_by(host, folder) {
            file.labels.clone_from(&records.ledger.labels);
            let Ok(document) = disk::document(&file.path) else {
                continue;
            };
            let applies = |entry: &&Entry<'_>| entry.project.is_none_or(|project| folder.starts_with(project));
            let entries = entries(&file, &document);
            servers.extend(
                entries
                    .iter()
                    .filter(applies)
                    .map(|entry| self.usable(&file, &document, entry, &records)),
            );
        }
        servers
    }

    fn usable(&self, file: &ConfigFile, document: &ConfigText, entry: &Entry<'_>, records: &Records) -> UsableServer {
        let label = match &entry.target {
            Target::Local {
                launcher: Launcher::Shell,
                ..
            } => Some("shell".into()),
            // A wrapper that was given no name goes by its server's program.
            Target::Local {
                launcher: Launcher::Wrapped(wrapping),
                ..
            } if wrapping.name.is_none() => entry
                .argv(document)
                .first()
                .and_then(|program| Path::new(program).file_stem()?.to_str())
                .map(Into::into),
            _ => None,
        };
        UsableServer {
            host: file.host.id,
            name: entry.name.into(),
            label: label.unwrap_or_else(|| entry.label.clone()),
            is_protected: self.status(entry, records).0 == ServerStatus::Protected,
            is_remote: entry.url().is_some(),
        }
    }
}
