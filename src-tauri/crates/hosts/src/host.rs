//! The columns of the catalog.

use crate::FileScope;
use crate::system::{Base, Place};

/// A path of keys. `*` stands for each project.
pub(crate) type Keys = &'static [&'static str];

#[derive(Debug)]
pub(crate) struct Host {
    pub id: &'static str,
    pub name: &'static str,
    pub restart: &'static str,
    /// The host is installed if one of these exists.
    pub markers: &'static [Place],
    pub sources: &'static [Source],
    /// The keys of an entry that may hold its URL, the winning one first. Empty for a host that has only stdio.
    pub url_keys: Keys,
    /// Whether a URL without a `type` means HTTP+SSE.
    pub bare_url_is_sse: bool,
    /// Whether `command` goes through a shell, which expands it but not the arguments.
    pub starts_in_shell: bool,
    /// The id of a host whose servers this one is handed in some set-ups.
    pub borrows_from: Option<&'static str>,
    pub fields: Fields,
    /// Whether entries of one name in several files are merged field by field.
    pub merges_entries: bool,
    /// How the names of the variables start that it reads as empty in a remote entry, though not in a local one.
    pub withheld_variables: Keys,
    pub server_lists: &'static [ServerList],
    /// The folder that holds its `plugins`, if it records which are installed.
    pub plugin_home: Option<Place>,
    /// A map whose keys are the folders in which it has worked.
    pub known_projects: Option<(Place, Keys)>,
    pub hook: Option<Hook>,
}

/// How a host spells an entry.
#[derive(Debug)]
pub(crate) struct Fields {
    pub env: &'static str,
    pub headers: &'static str,
    /// The `type` of a server that the host starts.
    pub local_type: &'static str,
    /// Whether `command` is a list of the program and its arguments.
    pub command_is_list: bool,
    /// The list of variables to pass on, in a host that clears the environment.
    pub passed_variables: Option<&'static str>,
}

impl Fields {
    pub const USUAL: Self = Self {
        env: "env",
        headers: "headers",
        local_type: "stdio",
        command_is_list: false,
        passed_variables: None,
    };
}

/// Settings by which a host allows or bans servers.
#[derive(Debug)]
pub(crate) struct ServerList {
    pub places: &'static [Place],
    pub format: ListFormat,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum ListFormat {
    /// The keys of two lists of `serverName`, `serverCommand` and `serverUrl`.
    AllowAndDeny(&'static str, &'static str),
    /// The key of a map from each allowed name to its `identity`.
    Identities(&'static str),
}

impl Host {
    pub const PLAIN: Self = Self {
        id: "",
        name: "",
        restart: "",
        markers: &[],
        sources: &[],
        url_keys: &["url"],
        bare_url_is_sse: false,
        starts_in_shell: false,
        borrows_from: None,
        fields: Fields::USUAL,
        merges_entries: false,
        withheld_variables: &[],
        server_lists: &[],
        plugin_home: None,
        known_projects: None,
        hook: None,
    };

    /// Where it keeps the settings that decide which servers and hooks run.
    pub fn settings_places(&self) -> impl Iterator<Item = Place> {
        let lists = self.server_lists.iter().flat_map(|list| list.places);
        let switches = self
            .hook
            .iter()
            .flat_map(|hook| hook.switches)
            .flat_map(|switch| switch.places);
        let trust = self
            .hook
            .iter()
            .flat_map(|hook| &hook.trust)
            .flat_map(|trust| match trust {
                Trust::Hashes { place, .. } => vec![*place],
                Trust::Folders(folders) => [folders.places, folders.switch.places].concat(),
            });
        lists.chain(switches).copied().chain(trust)
    }
}

/// A kind of file that lists servers.
#[derive(Debug)]
pub(crate) struct Source {
    pub place: Place,
    pub scope: FileScope,
    /// Where the servers stand in it.
    pub sections: &'static [Keys],
    /// The names of other hosts that read it.
    pub shared_with: &'static [&'static str],
    /// For a managed file, why we cannot change it. For any other, what to know first.
    pub note: Option<&'static str>,
}

impl Source {
    pub const fn new(base: Base, path: &'static str, sections: &'static [Keys]) -> Self {
        let scope = if matches!(base, Base::Project) {
            FileScope::Project
        } else {
            FileScope::User
        };
        Self {
            place: Place(base, path),
            scope,
            sections,
            shared_with: &[],
            note: None,
        }
    }

    pub const fn profile(self) -> Self {
        Self {
            scope: FileScope::Profile,
            ..self
        }
    }

    pub const fn managed(self, reason: &'static str) -> Self {
        Self {
            scope: FileScope::Managed,
            note: Some(reason),
            ..self
        }
    }

    pub const fn warn(self, warning: &'static str) -> Self {
        Self {
            note: Some(warning),
            ..self
        }
    }

    pub const fn shared(self, shared_with: &'static [&'static str]) -> Self {
        Self { shared_with, ..self }
    }
}

/// How a host registers our hooks. Their entries go into the lists under the file's `hooks` key.
#[derive(Debug)]
pub(crate) struct Hook {
    pub place: Place,
    /// The argument of `agent-firewall hook`.
    pub dialect: &'static str,
    /// Each event with our entry as JSON, in which our command line is `$POSIX`, `$POWERSHELL`, `$NATIVE` (the
    /// one of these two that the platform has) or `$COMMAND` (for whichever shell).
    pub events: &'static [(&'static str, &'static str)],
    /// Whether the file needs `"version": 1`.
    pub versioned: bool,
    pub switches: &'static [Switch],
    pub trust: Option<Trust>,
}

/// A setting that keeps the host from running hooks.
#[derive(Debug)]
pub(crate) struct Switch {
    pub places: &'static [Place],
    pub keys: Keys,
    pub off: Off,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Off {
    When(bool),
    /// When it is true, or a list with an item that starts so.
    WhenListed(&'static str),
}

/// What the user must trust before the host runs a hook.
#[derive(Debug)]
pub(crate) enum Trust {
    /// Each hook, by a hash of its entry, which the host records under `keys`.
    Hashes {
        place: Place,
        keys: Keys,
        todo: &'static str,
    },
    Folders(FolderTrust),
}

#[derive(Debug)]
pub(crate) struct FolderTrust {
    /// The file that lists the folders. The first that exists counts.
    pub places: &'static [Place],
    /// The setting that makes the host trust every folder.
    pub switch: Switch,
    /// The limit, as a sentence without its full stop.
    pub limit: &'static str,
    pub todo: &'static str,
}
