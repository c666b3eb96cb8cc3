//! The service itself: what it was started with, and what it keeps between requests.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use af_engine::paths::Machine;
use af_engine::{Decision, Event, Transport};
use af_guard::GuardOptions;
use af_hosts::{HostScan, System};
use af_store::{Db, EventLog, Home};
use parking_lot::Mutex;

use crate::api::{About, Notice};
use crate::background::{Background, Change};
use crate::failure::Result;
use crate::questions::Questions;

/// The kind of process that we run in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    /// One command, with nothing in the background.
    #[default]
    Cli,
    /// The desktop app: takes approvals, and runs both listeners.
    App,
    /// The dashboard of `serve`, which runs the MCP proxy itself. We add the gateway if the settings ask for it.
    Serve,
    /// The dashboard of `wrap`.
    Wrap,
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub role: Role,
    /// The command line program, which is copied to the stable path.
    pub cli: Option<PathBuf>,
    /// The machine whose hosts are managed; this one if not given.
    pub system: Option<System>,
    /// Further project folders, whose files protect may change.
    pub roots: Vec<PathBuf>,
    /// Refuses every change of the policy.
    pub policy_locked: bool,
    /// How many versions to keep, in place of the setting.
    pub policy_history: Option<u32>,
    /// The flags that this process's traffic is under. They win over the home folder's settings here too.
    pub guard: GuardOptions,
    /// Where this process serves the routes, in place of the setting.
    pub proxy_address: Option<SocketAddr>,
}

type Subscriber = Box<dyn FnMut(&Notice) -> bool + Send>;

pub struct Control {
    pub(crate) home: Home,
    pub(crate) options: Options,
    pub(crate) questions: Arc<Questions>,
    pub(crate) background: Background,
    /// The latest scan of the hosts, kept only while a watcher keeps it fresh.
    pub(crate) scan: Mutex<Option<Arc<HostScan>>>,
    subscribers: Mutex<Vec<Subscriber>>,
    log: EventLog,
}

impl Control {
    /// Touches nothing on disk.
    pub fn new(home: Home, options: Options) -> Arc<Self> {
        let background = Background::default();
        let home_watcher = background.home_watcher.clone();
        Arc::new(Self {
            log: EventLog::start(home.clone()),
            questions: Questions::new(move || home_watcher.notify(Change::Prompts)),
            scan: Mutex::default(),
            subscribers: Mutex::default(),
            home,
            options,
            background,
        })
    }

    /// Calls `subscriber` with every notice until it returns false. It must not block or subscribe.
    pub fn subscribe(&self, subscriber: impl FnMut(&Notice) -> bool + Send + 'static) {
        self.subscribers.lock().push(Box::new(subscriber));
    }

    pub fn about(&self) -> Result<About> {
        Ok(About {
            version: env!("CARGO_PKG_VERSION").into(),
            home: self.home.dir().display().to_string(),
            policy_file: self.policy_path().display().to_string(),
            desktop: self.options.role == Role::App,
            policy_writable: !self.options.policy_locked,
        })
    }

    pub(crate) fn announce(&self, notice: &Notice) {
        self.subscribers.lock().retain_mut(|subscriber| subscriber(notice));
    }

    pub(crate) fn drop_subscribers(&self) {
        self.subscribers.lock().clear();
    }

    /// A connection of its own for each request, so that a slow query delays no other.
    pub(crate) fn db(&self) -> Result<Db> {
        Ok(Db::open_log(&self.home)?)
    }

    pub(crate) fn machine(&self) -> Machine {
        let machine = af_guard::this_machine(&self.home);
        let home = self
            .options
            .system
            .as_ref()
            .map(|system| system.home.to_string_lossy().into_owned());
        Machine {
            home: home.unwrap_or(machine.home),
            ..machine
        }
    }

    /// Logs a change of the firewall's own state. One that lowers protection is flagged.
    pub(crate) fn record(&self, method: &str, reason: String, lowers: bool) {
        let place = match self.options.role {
            Role::Cli => "on the command line",
            Role::App => "in the app",
            Role::Serve | Role::Wrap => "in the dashboard",
        };
        self.log.write_now(Event {
            transport: Transport::System,
            decision: if lowers { Decision::Flagged } else { Decision::Allowed },
            method: format!("firewall/{method}"),
            detail: format!("Done {place}."),
            reason,
            ..Event::default()
        });
    }
}
