//! What the log is told about a run: which sessions were contained, and what they reached or were refused.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use af_engine::{Decision, Event, Layer, Transport};
use af_guard::{Guard, Origin};
use af_sandbox::{Destination, Report};
use af_store::Timestamp;
use parking_lot::Mutex;

/// The method of the event that marks a session as contained.
const CONTAINED: &str = "run";
/// Of sessions, and of hosts in one session. What is inside chooses both, and must not fill our memory.
const MOST_REMEMBERED: usize = 4096;

pub(super) struct Record {
    guard: Arc<Guard>,
    origin: Origin,
    program: String,
    /// Stands for the session of an agent that names none.
    pub id: String,
    has_hooks: bool,
    /// Whether every limit holds. A session with less is not shown as contained.
    is_whole: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The latest that a hook has named. Connections count as its own.
    session: String,
    sessions: HashSet<String>,
    /// By the latest session; or, before there is one, waiting to be logged.
    reached: Vec<Destination>,
}

impl Record {
    pub fn new(guard: &Arc<Guard>, origin: &Origin, program: &OsStr, has_hooks: bool) -> Self {
        Self {
            guard: Arc::clone(guard),
            origin: origin.clone(),
            program: program.to_string_lossy().into_owned(),
            id: format!("run-{:x}", Timestamp::now().as_microsecond()),
            has_hooks,
            is_whole: AtomicBool::new(false),
            state: Mutex::default(),
        }
    }

    pub fn start(&self, report: &Report) {
        self.is_whole.store(report.missing().is_none(), Ordering::Relaxed);
        if !self.has_hooks {
            self.enter_session(&self.id);
        }
    }

    pub fn end(&self) {
        if self.session().is_empty() {
            self.enter_session(&self.id);
        }
    }

    pub fn session(&self) -> String {
        self.state.lock().session.clone()
    }

    pub fn enter_session(&self, session: &str) {
        let mut state = self.state.lock();
        if state.session == session || state.sessions.len() >= MOST_REMEMBERED {
            return;
        }
        if state.sessions.insert(session.into()) && self.is_whole.load(Ordering::Relaxed) {
            self.guard.record(Event {
                transport: Transport::System,
                method: CONTAINED.into(),
                name: self.program.clone(),
                reason: "runs in the sandbox".into(),
                ..self.event(session)
            });
        }
        if state.session.is_empty() {
            state.reached.iter().for_each(|host| self.log_reached(session, host));
        } else {
            state.reached.clear();
        }
        state.session = session.into();
    }

    pub fn reached(&self, destination: &Destination) {
        let mut state = self.state.lock();
        if state.reached.contains(destination) || state.reached.len() >= MOST_REMEMBERED {
            return;
        }
        state.reached.push(destination.clone());
        if !state.session.is_empty() {
            self.log_reached(&state.session, destination);
        }
    }

    pub fn refused_change(&self, file: &Path) {
        let file = file.display();
        self.guard.record(Event {
            transport: Transport::System,
            // With the agent's server, it would be taken for the start of a run.
            server: String::new(),
            decision: Decision::Blocked,
            reason: format!("refused a change to {file}"),
            detail: "It takes effect outside the sandbox, so it can be changed only from there.".into(),
            ..self.event(&self.session())
        });
    }

    /// An event about a connection, which has no decision yet.
    pub fn connection(&self, session: &str, destination: &Destination) -> Event {
        Event {
            transport: Transport::Egress,
            method: "connect".into(),
            name: destination.to_string(),
            ..self.event(session)
        }
    }

    fn log_reached(&self, session: &str, destination: &Destination) {
        self.guard.record(Event {
            uri: destination.to_string(),
            ..self.connection(session, destination)
        });
    }

    fn event(&self, session: &str) -> Event {
        Event {
            session: session.into(),
            contained: self.is_whole.load(Ordering::Relaxed),
            decision: Decision::Allowed,
            layer: Some(Layer::Containment),
            ..self.origin.attribute(Event::default())
        }
    }
}
