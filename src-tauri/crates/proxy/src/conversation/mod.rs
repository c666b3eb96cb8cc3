//! One MCP session through the pipeline. A transport hands over each message and carries out what comes back.

mod health;
mod held;
mod inspection;
mod judging;
mod lists;
mod refusing;
mod retries;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use af_engine::Direction;
use af_engine::json::{Document, JsonError, Skimmer, Value};
use af_engine::mcp::{self, Pending};
use parking_lot::{Mutex, MutexGuard};

use held::Tickets;
pub use held::{Canceller, Held};
use judging::Judging;
pub use lists::LOOK_AT_LISTS;
use lists::Lists;

use af_guard::session::ServerSide;
use af_guard::{Guard, Origin, Scope};

/// The requests that an agent makes for its work. The others only keep the connection in order.
const AGENTS_METHODS: [&str; 4] = ["tools/call", "resources/read", "prompts/get", "tasks/result"];

/// What to do about a message.
pub enum Step {
    Now(Delivery),
    /// It must wait for a remote scorer or the user. Other messages go on meanwhile.
    Held(Held),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Delivery {
    pub forward: Forward,
    /// Goes back to the sender.
    pub reply: Option<Vec<u8>>,
    /// True for output that is no message at all, such as a server's banner. It is not forwarded.
    pub is_stray: bool,
    /// True in observe mode and while protection is off, when not even white space may be changed.
    pub is_unenforced: bool,
}

/// What goes on to the receiver.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Forward {
    #[default]
    Unchanged,
    Replace(Vec<u8>),
    Nothing,
}

impl From<Forward> for Delivery {
    fn from(forward: Forward) -> Self {
        Self {
            forward,
            ..Self::default()
        }
    }
}

pub struct Conversation {
    guard: Arc<Guard>,
    origin: Origin,
    sessions: ServerSide,
    /// The client's requests. A server's need no memory, as their answers are judged alone.
    pending: Mutex<Pending>,
    tickets: Tickets,
    lists: Lists,
    health: health::Health,
}

impl Conversation {
    /// With the host that started this process.
    pub fn new(guard: Arc<Guard>, origin: Origin) -> Arc<Self> {
        Self::open(ServerSide::new(&origin.host, true), guard, origin)
    }

    /// With a client that has connected to a listener.
    pub fn of_listener(guard: Arc<Guard>, origin: Origin) -> Arc<Self> {
        Self::open(ServerSide::new(&origin.host, false), guard, origin)
    }

    fn open(sessions: ServerSide, guard: Arc<Guard>, origin: Origin) -> Arc<Self> {
        Arc::new(Self {
            sessions,
            guard,
            origin,
            pending: Mutex::default(),
            tickets: Tickets::default(),
            lists: Lists::default(),
            health: health::Health::default(),
        })
    }

    pub fn guard(&self) -> &Arc<Guard> {
        &self.guard
    }

    pub fn judge(self: &Arc<Self>, direction: Direction, bytes: &[u8]) -> Step {
        self.judge_then(direction, bytes, |step| step)
    }

    /// Calls `deliver` as soon as the step is known, and only then logs an allowed call.
    pub fn judge_then<T>(self: &Arc<Self>, direction: Direction, bytes: &[u8], deliver: impl FnOnce(Step) -> T) -> T {
        let snapshot = self.guard.snapshot();
        let document = Document::parse(bytes);
        let cancelled = AtomicBool::new(false);
        let scope = self.scope(direction, document.as_ref().ok().map(Document::root));
        let mut judging = Judging::new(self, &snapshot, &scope, direction, &cancelled);
        let step = match &document {
            Err(error) => Step::Now(judging.unreadable(error, bytes.trim_ascii().is_empty(), &Skimmer::of(bytes))),
            Ok(document) => {
                let readings = judging.read(document.root());
                match judging.reason_to_wait(&readings) {
                    Some(wait) => Step::Held(Held::new(
                        Arc::clone(self),
                        Arc::clone(&snapshot),
                        direction,
                        bytes,
                        wait,
                    )),
                    None => Step::Now(judging.settle(document.root(), readings)),
                }
            }
        };
        let delivered = deliver(step);
        judging.finish();
        delivered
    }

    /// Deals with a message that is too large to hold, of which `skimmer` has seen all.
    /// Unless verdicts are being enforced, the transport passes the message on as it reads it.
    pub fn oversized(&self, direction: Direction, skimmer: &Skimmer) -> Delivery {
        let snapshot = self.guard.snapshot();
        let cancelled = AtomicBool::new(false);
        let scope = self.guard.scope(&self.origin);
        Judging::new(self, &snapshot, &scope, direction, &cancelled).unreadable(&JsonError::TooLarge, false, skimmer)
    }

    /// Whether the client is still owed a response.
    pub fn is_waiting(&self) -> bool {
        self.pending().is_waiting()
    }

    /// Withdraws the held calls, and gives an error for each call that the server will now never answer.
    pub fn abandon(&self, reason: &str) -> Vec<Vec<u8>> {
        let mut ids = self.tickets.withdraw_all();
        ids.extend(self.pending().drain());
        ids.sort_unstable();
        ids.dedup();
        ids.iter().map(|id| mcp::failure(id, reason).into_bytes()).collect()
    }

    /// What surrounds a message. A batch is in the session of its first call.
    fn scope(&self, direction: Direction, root: Option<Value>) -> Scope<'_> {
        let messages = root.filter(|_| direction == Direction::ToServer).into_iter();
        let is_agents = |message: &Value| {
            let method = message.get_str("method").unwrap_or_default();
            AGENTS_METHODS
                .iter()
                .any(|known| known.eq_ignore_ascii_case(method.trim()))
        };
        let scope = self.guard.scope(&self.origin);
        match messages
            .flat_map(|root| std::iter::once(root).chain(root.items()))
            .find(is_agents)
        {
            Some(request) => scope.in_session(self.session(request.get("params"))),
            None => scope,
        }
    }

    /// The agent session of a request with these `params`.
    pub fn session(&self, params: Option<Value>) -> String {
        self.sessions.session(&self.guard.sessions, params)
    }

    fn pending(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock()
    }
}

#[cfg(test)]
mod tests;
