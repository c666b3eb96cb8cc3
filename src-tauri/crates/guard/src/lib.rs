//! The engine at run time: the settings and policy in force, the scorers, the user's approval and the log.

pub mod ask;
mod decide;
mod disk;
pub mod incoming;
mod journal;
mod known_secrets;
pub mod layers;
mod machine;
mod pins;
mod preview;
mod scope;
pub mod scorers;
pub mod session;
mod snapshot;
pub mod tls;
pub mod undo;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use af_engine::calls::ToolHints;
use af_engine::json::Value;
use af_engine::mcp::Style;
use af_engine::paths::Machine;
use af_engine::policy::{InspectionKeys, PolicyError};
use af_engine::{Event, Mode, Transport};
use af_store::{ClassifierSettings, Home};

pub use decide::allowing::shell_word;
pub use decide::{Asking, Request};
pub use decide::{Case, unscored};
use journal::Journal;
pub use journal::JsonLog;
use known_secrets::SecretCache;
use layers::ProjectCache;
pub use machine::this_machine;
use parking_lot::Mutex;
use pins::PinBook;
pub use scope::{Scope, Workplace};
use session::Sessions;
pub use snapshot::Snapshot;
use snapshot::SnapshotSource;

/// Hosts give up on a call after 60 seconds, and the refusal must reach them before that.
pub const ASK_TIMEOUT: Duration = Duration::from_secs(50);

/// Set for the hooks and wrappers of an agent that `run` contains. Any script in there can start one.
pub const RUN_VARIABLE: &str = "AGENT_FIREWALL_RUN";
/// Those get each variable from inside with this before its name. Under their own names, variables could steer them.
pub const INSIDE_PREFIX: &str = "AGENT_FIREWALL_INSIDE_";

/// What the command line sets, over the home folder's settings.
#[derive(Debug, Clone, Default)]
pub struct GuardOptions {
    pub policy_file: Option<PathBuf>,
    pub mode: Option<Mode>,
    /// Start on a broken policy, with the defaults and a warning, as the app must if the user is to repair it there.
    pub survive_broken_policy: bool,
    /// mcp-firewall (Go)'s switch: protection is on while this file exists.
    pub enabled_file: Option<PathBuf>,
    pub json_log: Option<JsonLog>,
    pub inspection: InspectionKeys,
    pub classifier: Option<ClassifierSettings>,
    /// Refuse in the words of mcp-firewall (Go).
    pub legacy_replies: bool,
    /// Judge by spelling alone, as the Go programs do.
    pub by_spelling: bool,
    /// How long an `ask` waits for the user; [`ASK_TIMEOUT`] if not given.
    pub ask_timeout: Option<Duration>,
}

#[derive(Debug, thiserror::Error)]
pub enum GuardError {
    #[error("cannot read the policy {}: {cause}", file.display())]
    PolicyUnreadable { file: PathBuf, cause: std::io::Error },
    #[error("the policy {} is broken at {cause}", file.display())]
    PolicyBroken { file: PathBuf, cause: PolicyError },
    #[error("{0}")]
    Administrator(String),
    #[error("cannot open the log file {}: {cause}", file.display())]
    JsonLog { file: PathBuf, cause: std::io::Error },
}

/// Whose traffic is being judged.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Origin {
    pub host: String,
    pub server: String,
    pub transport: Transport,
    pub workplace: Workplace,
}

impl Origin {
    /// `event`, saying that it comes from here.
    pub fn attribute(&self, mut event: Event) -> Event {
        if event.session.is_empty() {
            event.session.clone_from(&self.workplace.session);
        }
        Event {
            host: self.host.clone(),
            server: self.server.clone(),
            transport: self.transport,
            folder: self.workplace.folder.clone().unwrap_or_default(),
            ..event
        }
    }
}

/// One for each process, shared by all of its transports.
pub struct Guard {
    home: Home,
    options: GuardOptions,
    machine: Machine,
    snapshots: SnapshotSource,
    projects: ProjectCache,
    journal: Journal,
    pub pins: PinBook,
    pub sessions: Sessions,
    secrets: SecretCache,
    /// By the name of the server.
    hints: Mutex<HashMap<String, Arc<ToolHints>>>,
}

impl Guard {
    pub fn open(home: Home, options: GuardOptions) -> Result<Arc<Self>, GuardError> {
        let journal = Journal::open(&home, options.json_log.as_ref())?;
        let snapshots = SnapshotSource::open(&home, &options, &journal)?;
        let machine = this_machine(&home);
        let pins = PinBook::new(home.clone());
        Ok(Arc::new(Self {
            sessions: Sessions::new(home.dir()),
            secrets: SecretCache::default(),
            projects: ProjectCache::default(),
            hints: Mutex::default(),
            home,
            options,
            machine,
            snapshots,
            journal,
            pins,
        }))
    }

    /// The settings and policy in force, never more than a tenth of a second old.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.snapshots.current(&self.home, &self.options, &self.journal)
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn options(&self) -> &GuardOptions {
        &self.options
    }

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// What surrounds one call from `origin`.
    pub fn scope<'a>(&'a self, origin: &'a Origin) -> Scope<'a> {
        Scope::new(&self.home, &self.machine, origin)
            .by_spelling(self.options.by_spelling)
            .of_real_call()
            .guarded_by(self)
    }

    /// Reads the annotations in the result of `tools/list`.
    pub fn learn_hints(&self, origin: &Origin, list: Value) {
        Arc::make_mut(self.hints.lock().entry(origin.server.clone()).or_default()).learn(list);
    }

    /// Logs an event. A block is stored before this returns; anything else goes with the next batch.
    pub fn record(&self, event: Event) {
        self.journal.record(self.ready_to_log(event));
    }

    fn ready_to_log(&self, mut event: Event) -> Event {
        self.secrets.mask_event(&mut event);
        event.contained |= self.sessions.is_contained;
        if event.policy_rule == af_engine::event::UNSCORED {
            event.scorer_settings = self.snapshot().settings.scorer_digest(event.layer);
        }
        event
    }

    /// Stores every event so far. Call it before leaving the process without dropping the guard.
    pub fn flush(&self) {
        self.journal.flush();
    }

    pub fn style(&self) -> Style {
        if self.options.legacy_replies {
            Style::Legacy
        } else {
            Style::Own
        }
    }
}
