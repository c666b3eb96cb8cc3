//! What a host has decided about a server by its command or URL. Rewriting the entry would overturn that, so we leave
//! it alone, or give it back if we have rewritten it already.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::catalog::HOSTS;
use crate::discover::{ConfigFile, Found, target};
use crate::document::{ConfigText, Node};
use crate::entry::{Entry, entries};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::server_lists::{Lists, Server};
use crate::{FileScope, Hosts, disk, labels};

/// The fields that say how a server is reached, in a host that merges entries.
const LAUNCH_KEYS: [&str; 6] = [
    "command",
    "args",
    "url",
    "http_headers",
    "env_http_headers",
    "bearer_token_env_var",
];

/// What the other files of this machine say about an entry.
#[derive(Debug, Default)]
pub(crate) struct Decisions {
    lists: Vec<Lists>,
    others: Vec<Other>,
}

/// An entry that another may depend on: a plugin's, or any in a host that merges them.
#[derive(Debug)]
struct Other {
    host: &'static str,
    file: PathBuf,
    name: String,
    plugin: Option<String>,
    identity: Vec<String>,
    is_for_project: bool,
    is_local: bool,
    has_args: bool,
}

pub(crate) struct Conflict {
    pub reason: String,
    /// Whether the host does not start the server as the user wrote it.
    pub is_banned: bool,
}

impl Hosts {
    /// As [`Self::discover`], with what takes reading every file: the labels and the hosts' decisions.
    pub(crate) fn survey(&self, ledger: &Ledger) -> Found {
        let mut found = self.discover(ledger);
        let read = |file: &ConfigFile| disk::document(&file.path).ok().filter(|_| !file.sections.is_empty());
        let documents: Vec<_> = found.files.iter().map(read).collect();
        labels::assign(&mut found.files, &documents, ledger);
        let readable = found.files.iter().zip(&documents);
        let others = readable.filter_map(|(file, document)| Some(others(file, document.as_ref()?)));
        let decisions = Arc::new(Decisions {
            others: others.flatten().collect(),
            lists: HOSTS.iter().flat_map(|host| self.lists_of(host, &found)).collect(),
        });
        found
            .files
            .iter_mut()
            .for_each(|file| file.decisions = Arc::clone(&decisions));
        found
    }

    fn lists_of(&self, host: &'static Host, found: &Found) -> Vec<Lists> {
        if host.server_lists.is_empty() {
            return Vec::new();
        }
        let projects = self.projects_of(host, found);
        let mut lists = Vec::new();
        for list in host.server_lists {
            for settings in self.read_settings(list.places, &projects) {
                lists.extend(Lists::read(host.name, list, &settings.document, settings.project));
            }
        }
        lists
    }
}

fn others(file: &ConfigFile, document: &ConfigText) -> Vec<Other> {
    let matters = |entry: &&Entry<'_>| match &file.plugin {
        Some(plugin) => plugin.enabled,
        None => file.host.merges_entries && LAUNCH_KEYS.iter().any(|key| entry.holder.get(key).is_some()),
    };
    let other = |entry: &Entry<'_>| Other {
        host: file.host.id,
        file: file.path.clone(),
        name: entry.name.into(),
        plugin: file.plugin.as_ref().map(|plugin| plugin.name.clone()),
        identity: entry.identity().into_iter().map(Into::into).collect(),
        is_for_project: file.scope == FileScope::Project,
        is_local: entry.launcher().is_some(),
        has_args: entry.holder.get("args").is_some(),
    };
    entries(file, document).iter().filter(matters).map(other).collect()
}

impl Entry<'_> {
    /// `url` is the server's own address, behind any route.
    pub fn conflict(&self, url: Option<&str>, is_rewritten: bool) -> Option<Conflict> {
        if self.file.scope == FileScope::Managed {
            return None;
        }
        let server = Server { entry: self, url };
        let what = if url.is_some() { "URL" } else { "command" };
        if let Some(lists) = self.lists().find(|lists| lists.bans(&server)) {
            let Lists { host, path, .. } = lists;
            let effect = if is_rewritten {
                "It is already behind the firewall, which has lifted the ban."
            } else {
                "Protecting it would lift the ban."
            };
            return Some(Conflict {
                reason: format!("{host} bans it by its {what}, in {}. {effect}", path.display()),
                is_banned: self.always_obeys(lists) && !self.identity().into_iter().any(crate::variables::has_any),
            });
        }
        let reason = self
            .allow_list_conflict(&server)
            .or_else(|| self.conflict_with_other_entry(url));
        reason.map(|reason| Conflict {
            reason,
            is_banned: false,
        })
    }

    pub fn is_banned_by_name(&self) -> bool {
        self.lists()
            .any(|lists| self.always_obeys(lists) && lists.bans_by_name(self.name))
    }

    fn allow_list_conflict(&self, server: &Server<'_>) -> Option<String> {
        // A project's list must not take the protection from servers that it never meant.
        let means_it = |lists: &&Lists| self.always_obeys(lists) || lists.has_on_allow_list(server);
        let lists = self
            .lists()
            .filter(means_it)
            .find(|lists| lists.allows_by_target(server))?;
        let written = self.written_argv();
        let allows_ours = written != self.argv() && self.lists().any(|lists| lists.allows_command(&written));
        let Lists { host, path, .. } = lists;
        let list = format!("{host} allows servers by their command or URL, in {}", path.display());
        (!allows_ours).then(|| format!("{list}, and would refuse this one behind the firewall."))
    }

    fn conflict_with_other_entry(&self, url: Option<&str>) -> Option<String> {
        let host = self.file.host;
        if self
            .holder
            .get("dev")
            .and_then(|dev| dev.get("debug"))
            .is_some_and(Node::is_map)
        {
            return Some("The host debugs it (`dev.debug`), and for that must start the program itself.".into());
        }
        let identity = url.map_or_else(|| self.argv(), |url| vec![url]);
        let others = self.file.decisions.others.iter();
        let mut others = others.filter(|other| other.host == host.id && other.file != self.file.path);
        others.find_map(|other| match &other.plugin {
            Some(plugin) => (!identity.is_empty() && other.identity == identity).then(|| {
                format!(
                    "The plugin {plugin} has the same server, which the host hides only while this entry is unchanged."
                )
            }),
            None => self.is_merged_with(other).then(|| {
                format!(
                    "{} merges it with an entry in {}, which would then break.",
                    host.name,
                    other.file.display()
                )
            }),
        })
    }

    fn is_merged_with(&self, other: &Other) -> bool {
        let is_for_project = self.file.scope == FileScope::Project;
        let stays_apart = match (self.holder.get("args").is_some(), other.has_args) {
            _ if self.launcher().is_none() || !other.is_local => false,
            (true, true) => true,
            // Each gets its `args` from us, unless a project's file is left as it is.
            (false, false) => !is_for_project && !other.is_for_project,
            _ => false,
        };
        other.name == self.name && !(is_for_project && other.is_for_project) && !stays_apart
    }

    /// The lists that a host may hold against it.
    fn lists(&self) -> impl Iterator<Item = &Lists> {
        self.file.decisions.lists.iter().filter(|lists| {
            let reads_file = lists.host == self.file.host.name || self.file.shared_with.contains(&lists.host);
            reads_file && (self.project_folder().is_none() || self.is_in(lists.project.as_deref()))
        })
    }

    /// False for the lists of a project that uses the user's server, and for those of a second host.
    fn always_obeys(&self, lists: &Lists) -> bool {
        lists.host == self.file.host.name && self.is_in(lists.project.as_deref())
    }

    /// No project stands for everywhere.
    fn is_in(&self, project: Option<&Path>) -> bool {
        project.is_none_or(|project| self.project_folder().is_some_and(|own| target(own) == target(project)))
    }
}
