//! What surrounds a call: where it starts, and what the engine may learn about that place.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use af_engine::calls::ToolHints;
use af_engine::context::{Facts, Memory, Reach, Replaceable, SecretSource};
use af_engine::paths::Machine;
use af_engine::secrets::KnownSecrets;
use af_engine::{Context, Event, Judge, Location, Policy, Transport, roles};
use af_store::Home;

use crate::disk::Disk;
use crate::session::Recall;
use crate::{Guard, Origin, layers};

/// Where an agent or a server works.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Workplace {
    /// Where relative paths start, if not in this process's folder.
    pub folder: Option<String>,
    /// The folders that it was given to work in.
    pub given: Vec<String>,
    pub location: Location,
    /// The id of the agent session, where it is the same for every call.
    pub session: String,
    pub results: Replaceable,
    /// Its commands go to PowerShell, whatever its tool is called.
    pub is_powershell: bool,
    /// The host's own prompt will ask, and we cannot believe the hook that reports the answer.
    pub misses_answer: bool,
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
                ..here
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
    home: &'a Home,
    origin: &'a Origin,
    machine: Cow<'a, Machine>,
    disk: Disk<'a>,
    by_spelling: bool,
    /// None for a replay or a trial, which has no session.
    guard: Option<&'a Guard>,
    session: String,
    memory: Option<Recall>,
    hints: Option<Arc<ToolHints>>,
    secrets: [OnceCell<Arc<KnownSecrets>>; 2],
    policy: OnceCell<Arc<Policy>>,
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
            home,
            origin,
            machine,
            disk,
            by_spelling: false,
            guard: None,
            session: String::new(),
            memory: None,
            hints: None,
            secrets: Default::default(),
            policy: OnceCell::new(),
        }
    }

    /// For a call that is really being made: its matches get digests, for which a key may have to be made.
    pub(crate) fn of_real_call(mut self) -> Self {
        self.disk.may_make_key = true;
        self
    }

    pub(crate) fn memory(&self) -> Option<&dyn Memory> {
        self.memory.as_ref().map(|memory| memory as &dyn Memory)
    }

    pub(crate) fn disk(&self) -> &Disk<'a> {
        &self.disk
    }

    pub(crate) fn by_spelling(self, by_spelling: bool) -> Self {
        Self { by_spelling, ..self }
    }

    pub(crate) fn guarded_by(mut self, guard: &'a Guard) -> Self {
        self.guard = Some(guard);
        let session = self.origin.workplace.session.clone();
        self.in_session(session)
    }

    /// For a call of the agent session `id`. The empty id is none.
    pub fn in_session(mut self, id: String) -> Self {
        if let Some(guard) = self.guard.filter(|_| !id.is_empty()) {
            self.memory = guard.sessions.get(&id).map(Recall::new);
            self.hints = guard.hints.lock().get(&self.origin.server).cloned();
            self.session = id;
        }
        self
    }

    pub fn session(&self) -> &str {
        &self.session
    }

    /// Judges by `policy` and the projects' own. A scope is for one call, and so keeps the policy that it first got.
    pub fn judge(&self, policy: &Arc<Policy>) -> Judge<'_> {
        let policy = self.policy.get_or_init(|| match self.guard {
            Some(guard) => guard.policy_for(policy, self.origin),
            None => layers::in_projects(policy, self.home, &self.machine, self.origin),
        });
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
            secrets: Some(self),
            hints: self.hints.as_deref(),
            results: workplace.results,
            is_powershell: workplace.is_powershell,
            misses_answer: workplace.misses_answer,
            by_spelling: self.by_spelling,
            ..Context::new(&self.machine)
        };
        Judge::new(policy.for_server(&self.origin.server_id()), server, context)
    }
}

impl SecretSource for Scope<'_> {
    fn secrets(&self, reach: Reach) -> &KnownSecrets {
        let projects = || {
            // The home folder is no project, and to look through it would raise the system's own prompts.
            let is_project = |folder: &&String| !Path::new(&self.machine.home).starts_with(folder);
            let given = self.origin.workplace.given.iter().filter(is_project).cloned();
            self.disk.project().into_iter().chain(given).collect()
        };
        self.secrets[reach as usize].get_or_init(|| match self.guard {
            Some(guard) => guard.secrets.get(reach, &self.machine.cwd, projects),
            None => Arc::default(),
        })
    }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope")
            .field("origin", self.origin)
            .finish_non_exhaustive()
    }
}
