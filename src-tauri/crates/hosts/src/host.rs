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
    pub hook: Option<Hook>,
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
        hook: None,
    };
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

/// How a host registers a pre-tool hook. Its entries go into the lists under the file's `hooks` key.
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
    pub place: Place,
    pub keys: Keys,
    pub off_when: bool,
}

/// Where the host records the hooks that the user has trusted, as `FILE:EVENT:GROUP:HANDLER`.
#[derive(Debug)]
pub(crate) struct Trust {
    pub place: Place,
    pub keys: Keys,
    pub event: &'static str,
    pub todo: &'static str,
}
