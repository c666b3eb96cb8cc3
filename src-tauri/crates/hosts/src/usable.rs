//! The servers that one host can call, as its hook needs to know them. Only that host's files are read.

use std::path::Path;

use url::Url;

use crate::entry::{Entry, entries};
use crate::routing::Records;
use crate::wrapper::{Launcher, Wrapper};
use crate::{Hosts, ServerStatus, disk};

#[derive(Debug, Clone, PartialEq)]
pub struct UsableServer {
    /// The id of the host whose file lists it.
    pub host: &'static str,
    /// What the host calls it: the key in that file, or `plugin:PLUGIN:KEY`.
    pub name: String,
    /// Its name in events and in the policy.
    pub label: String,
    pub is_protected: bool,
    /// The host connects to it by URL, so no process of ours shows that it has taken up a change.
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
            servers.extend(entries.iter().filter(applies).map(|entry| self.usable(entry, &records)));
        }
        servers
    }

    fn usable(&self, entry: &Entry<'_>, records: &Records) -> UsableServer {
        UsableServer {
            host: entry.file.host.id,
            name: if entry.file.plugin.is_some() {
                &entry.label
            } else {
                entry.name
            }
            .into(),
            label: entry.logged_name(),
            is_protected: self.status(entry, records).status == ServerStatus::Protected,
            is_remote: entry.direct_url().is_some(),
        }
    }
}

impl Entry<'_> {
    /// The `server` of its events. A process of ours that was given no name chooses its own.
    pub fn logged_name(&self) -> String {
        let chosen = match self.launcher() {
            _ if self.own_name().is_some() => None,
            Some(Launcher::Shell(_)) => Some("shell".into()),
            Some(Launcher::Wrapped(wrapping)) if wrapping.by != Wrapper::Go => {
                let program = self.argv().first().and_then(|program| Path::new(*program).file_stem());
                program.map(|program| program.to_string_lossy().into_owned())
            }
            _ => self
                .bridge()
                .and_then(|bridge| Some(Url::parse(bridge.url.text()?).ok()?.host_str()?.into())),
        };
        chosen.unwrap_or_else(|| self.label.clone())
    }
}
