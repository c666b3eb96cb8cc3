//! Messages that wait for a remote scorer or the user.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use af_engine::Direction;
use af_engine::json::Document;
use parking_lot::{Mutex, MutexGuard};

use super::judging::Judging;
use super::{Conversation, Delivery, Forward};
use af_guard::Snapshot;

/// Why a message cannot be settled at once.
#[derive(Default)]
pub(super) struct Wait {
    /// The ids of the client's requests in it, as JSON.
    pub requests: Vec<String>,
    /// The held requests that it cancels, and so must not overtake.
    pub behind: Vec<Arc<Ticket>>,
}

#[derive(Default)]
pub(super) struct Ticket {
    requests: Vec<String>,
    cancelled: AtomicBool,
    delivered: OnceLock<()>,
}

/// The messages of one conversation that are being held.
#[derive(Default)]
pub(super) struct Tickets(Mutex<Vec<Arc<Ticket>>>);

impl Tickets {
    fn all(&self) -> MutexGuard<'_, Vec<Arc<Ticket>>> {
        self.0.lock()
    }

    /// Withdraws the request `id`, if it is being held. A batch goes on, for the sake of its other requests.
    pub fn withdraw(&self, id: &str) -> Option<Arc<Ticket>> {
        let ticket = self
            .all()
            .iter()
            .find(|ticket| ticket.requests.iter().any(|held| held == id))
            .cloned()?;
        ticket.cancelled.fetch_or(ticket.requests.len() == 1, Ordering::Relaxed);
        Some(ticket)
    }

    pub fn withdraw_all(&self) -> Vec<String> {
        let tickets = self.all();
        let standing = tickets
            .iter()
            .filter(|ticket| !ticket.requests.is_empty() && !ticket.cancelled.swap(true, Ordering::Relaxed));
        standing.flat_map(|ticket| ticket.requests.clone()).collect()
    }
}

/// A message that owns its bytes, to be settled on a thread that may block.
pub struct Held {
    conversation: Arc<Conversation>,
    snapshot: Arc<Snapshot>,
    direction: Direction,
    bytes: Vec<u8>,
    ticket: Arc<Ticket>,
    behind: Vec<Arc<Ticket>>,
}

/// Withdraws a held message, and its prompt in the app.
#[derive(Clone)]
pub struct Canceller(Arc<Ticket>);

impl Canceller {
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::Relaxed);
    }
}

impl Held {
    pub(super) fn new(
        conversation: Arc<Conversation>,
        snapshot: Arc<Snapshot>,
        direction: Direction,
        bytes: &[u8],
        wait: Wait,
    ) -> Self {
        let ticket = Arc::new(Ticket {
            requests: wait.requests,
            ..Ticket::default()
        });
        conversation.tickets.all().push(Arc::clone(&ticket));
        Self {
            conversation,
            snapshot,
            direction,
            bytes: bytes.to_vec(),
            ticket,
            behind: wait.behind,
        }
    }

    pub fn canceller(&self) -> Canceller {
        Canceller(Arc::clone(&self.ticket))
    }

    /// Blocks until the message is settled. The delivery is never [`Forward::Unchanged`].
    pub fn wait(self) -> Delivery {
        self.wait_then(|delivery| delivery)
    }

    /// As [`Self::wait`]; a cancellation of this message waits until `deliver` has returned.
    pub fn wait_then<T>(self, deliver: impl FnOnce(Delivery) -> T) -> T {
        for ticket in &self.behind {
            ticket.delivered.wait();
        }
        let Ok(document) = Document::parse(&self.bytes) else {
            return deliver(Forward::Nothing.into());
        };
        let scope = self.conversation.scope(self.direction, Some(document.root()));
        let mut judging = Judging::new(
            &self.conversation,
            &self.snapshot,
            &scope,
            self.direction,
            &self.ticket.cancelled,
        );
        let readings = judging.read(document.root());
        let mut delivery = judging.settle(document.root(), readings);
        if delivery.forward == Forward::Unchanged {
            delivery.forward = Forward::Replace(self.bytes.clone());
        }
        // Whoever withdrew it expects no reply, or has had one.
        delivery
            .reply
            .take_if(|_| self.ticket.cancelled.load(Ordering::Relaxed));
        let delivered = deliver(delivery);
        judging.finish();
        delivered
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.conversation
            .tickets
            .all()
            .retain(|ticket| !Arc::ptr_eq(ticket, &self.ticket));
        self.ticket.delivered.get_or_init(|| ());
    }
}
