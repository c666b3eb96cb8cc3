//! What surrounds a call: where it starts, and what the engine may learn about that place.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::Path;

use af_engine::paths::Machine;
use af_engine::{Context, Event, Judge, Location, Policy, Transport, roles};
use af_store::Home;

use crate::Origin;
use crate::disk::Disk;

/// Where an agent or a server works.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Workplace {
    /// Where relative paths start, if not in this process's folder.
    pub folder: Option<String>,
    /// The folders that it was given to work in.
    pub given: Vec<String>,
    pub location: Location,
}

impl Workplace {
    /// This process's own folder.
    pub fn here() -> Self {
        let folder = std::env::current_dir().ok();
        Self {
            folder: folder.map(|folder| folder.to_string_lossy().into_owned()),
            ..Self::default()
        }
    }

    /// A remote server or API.
    pub fn elsewhere() -> Self {
        Self {
            location: Location::Elsewhere,
            ..Self::default()
        }
    }

    /// Where the server that `command` starts from this process works.
    pub fn of_server(name: &str, command: &[OsString]) -> Self {
        let words = || command.iter().map(|word| word.to_string_lossy());
        let is_folder = |word: &Cow<str>| Path::new(&**word).is_dir();
        let absolute = |word: Cow<str>| Some(std::path::absolute(&*word).ok()?.to_string_lossy().into_owned());
        // The folders that lead to a program say nothing about what it does.
        let is_telling = |word: Cow<str>| {
            let name = word.rsplit(['/', '\\']).next().unwrap_or_default();
            word.starts_with("http") || (!is_folder(&word) && roles::acts_elsewhere(name))
        };
        let is_elsewhere = roles::acts_elsewhere(name) || words().any(is_telling);
        let given: Vec<_> = words().skip(1).filter(is_folder).filter_map(absolute).collect();
        let here = Self::here();
        let is_among_given = |folder: &String| given.iter().any(|given| Path::new(folder).starts_with(given));
        match given.first() {
            _ if is_elsewhere => Self {
                location: Location::Elsewhere,
                given,
                ..here
            },
            // Started from anywhere, a server that was given a folder may read its relative paths from there.
            Some(first) if !here.folder.as_ref().is_some_and(is_among_given) => Self {
                folder: Some(first.clone()),
                location: Location::Unknown,
                given,
            },
            _ => Self { given, ..here },
        }
    }
}

impl Origin {
    /// What the policy and the pins know its server by.
    pub fn server_id(&self) -> String {
        af_engine::policy::server_id(&self.host, &self.server)
    }

    /// Where a logged call came from.
    pub fn of_event(event: &Event) -> Self {
        let is_remote = matches!(event.transport, Transport::Http | Transport::Gateway);
        let workplace = match &event.folder {
            folder if is_remote || folder.is_empty() || roles::acts_elsewhere(&event.server) => Workplace::elsewhere(),
            folder => Workplace {
                folder: Some(folder.clone()),
                ..Workplace::default()
            },
        };
        Self {
            host: event.host.clone(),
            server: event.server.clone(),
            transport: event.transport,
            workplace,
        }
    }
}

/// The context of one call. Making it costs next to nothing: the disk is read only when a rule asks.
pub struct Scope<'a> {
    origin: &'a Origin,
    machine: Cow<'a, Machine>,
    disk: Disk<'a>,
    by_spelling: bool,
}

impl<'a> Scope<'a> {
    pub fn new(home: &'a Home, machine: &'a Machine, origin: &'a Origin) -> Self {
        let workplace = &origin.workplace;
        let folder = workplace.folder.as_deref().unwrap_or(&machine.cwd);
        let disk = Disk::new(home, &machine.home, folder, &workplace.given);
        let machine = match folder == machine.cwd {
            true => Cow::Borrowed(machine),
            false => Cow::Owned(Machine {
                cwd: folder.into(),
                ..machine.clone()
            }),
        };
        Self {
            origin,
            machine,
            disk,
            by_spelling: false,
        }
    }

    /// For a call that is really being made: its matches get digests, for which a key may have to be made.
    pub(crate) fn of_real_call(mut self) -> Self {
        self.disk.may_make_key = true;
        self
    }

    pub(crate) fn memory(&self) -> Option<&dyn af_engine::Memory> {
        None
    }

    pub(crate) fn disk(&self) -> &Disk<'a> {
        &self.disk
    }

    pub(crate) fn by_spelling(self, by_spelling: bool) -> Self {
        Self { by_spelling, ..self }
    }

    pub fn judge<'s>(&'s self, policy: &'s Policy) -> Judge<'s> {
        let Origin {
            host,
            server,
            workplace,
            ..
        } = self.origin;
        let context = Context {
            machine: &self.machine,
            host,
            location: workplace.location,
            facts: &self.disk,
            session: self.memory(),
            by_spelling: self.by_spelling,
        };
        Judge::new(policy.for_server(&self.origin.server_id()), server, context)
    }
}
