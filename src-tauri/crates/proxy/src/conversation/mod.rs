//! One MCP session through the pipeline. A transport hands over each message and carries out what comes back.

mod held;
mod inspection;
mod judging;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use af_engine::Direction;
use af_engine::json::{Document, JsonError, Skimmer};
use af_engine::mcp::{self, Pending};
use parking_lot::{Mutex, MutexGuard};

use held::Tickets;
pub use held::{Canceller, Held};
use judging::Judging;

use af_guard::{Guard, Origin};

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
    /// The client's requests. A server's need no memory, as their answers are judged alone.
    pending: Mutex<Pending>,
    tickets: Tickets,
}

impl Conversation {
    pub fn new(guard: Arc<Guard>, origin: Origin) -> Arc<Self> {
        Arc::new(Self {
            guard,
            origin,
            pending: Mutex::default(),
            tickets: Tickets::default(),
        })
    }

    pub fn guard(&self) -> &Arc<Guard> {
        &self.guard
    }

    pub fn judge(self: &Arc<Self>, direction: Direction, bytes: &[u8]) -> Step {
        self.judge_then(direction, bytes, |step| step)
    }

    /// Calls `deliver` as soon as the step is known, and only then does what cannot change it:
    /// logging an allowed call, and inspecting text where the policy only flags.
    pub fn judge_then<T>(self: &Arc<Self>, direction: Direction, bytes: &[u8], deliver: impl FnOnce(Step) -> T) -> T {
        let snapshot = self.guard.snapshot();
        let document = Document::parse(bytes);
        let cancelled = AtomicBool::new(false);
        let scope = self.guard.scope(&self.origin);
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

    fn pending(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock()
    }
}

#[cfg(test)]
mod tests;
