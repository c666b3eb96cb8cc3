//! The pipeline, which blocks, as the async listeners use it.

use std::fmt::Display;
use std::sync::Arc;

use af_engine::calls::Expected;
use af_engine::inspect::Source;
use af_engine::mcp::Content;
use af_engine::{Action, Decision, Direction, Event, Layer, Verdict};
use af_guard::incoming::{Arrival, Incoming, Received, as_content};
use bytes::Bytes;

use crate::conversation::{Canceller, Conversation, Delivery, Forward, Held, Step};
use af_guard::{Guard, Origin};

/// Judging more than this takes long enough to delay other connections.
pub const LARGEST_INLINE: usize = 256 << 10;

/// What goes on to the receiver, and what goes back to the sender. The default lets nothing through.
#[derive(Default)]
pub struct Outcome {
    pub forward: Option<Bytes>,
    pub reply: Option<Vec<u8>>,
}

impl Outcome {
    fn new(delivery: Delivery, original: Bytes) -> Self {
        let forward = match delivery.forward {
            Forward::Unchanged => Some(original),
            Forward::Replace(bytes) => Some(bytes.into()),
            Forward::Nothing => None,
        };
        Self {
            forward,
            reply: delivery.reply,
        }
    }
}

pub enum Judged {
    Now(Outcome),
    Held(Waiting),
}

impl Judged {
    pub async fn outcome(self) -> Outcome {
        match self {
            Self::Now(outcome) => outcome,
            Self::Held(waiting) => waiting.outcome().await,
        }
    }
}

pub async fn judge(conversation: &Arc<Conversation>, direction: Direction, message: Bytes) -> Judged {
    let conversation = conversation.clone();
    let is_small = message.len() <= LARGEST_INLINE;
    let work = move || match conversation.judge(direction, &message) {
        Step::Now(delivery) => Judged::Now(Outcome::new(delivery, message)),
        Step::Held(held) => Judged::Held(Waiting(held)),
    };
    run(is_small, work).await.unwrap_or(Judged::Now(Outcome::default()))
}

/// Quick work runs in place, as a trip to another thread would take longer. None if the work failed.
pub async fn run<T: Send + 'static>(is_quick: bool, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    if is_quick {
        Some(work())
    } else {
        tokio::task::spawn_blocking(work).await.ok()
    }
}

/// A message that needs a remote scorer or the user.
pub struct Waiting(Held);

impl Waiting {
    /// Dropping this future withdraws the message, and its prompt in the app.
    pub async fn outcome(self) -> Outcome {
        let _withdraw = Withdraw(self.0.canceller());
        let delivery = tokio::task::spawn_blocking(|| self.0.wait()).await;
        delivery
            .map(|delivery| Outcome::new(delivery, Bytes::new()))
            .unwrap_or_default()
    }
}

struct Withdraw(Canceller);

impl Drop for Withdraw {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Decides and logs what is not an MCP message.
#[derive(Clone)]
pub struct Checkpoint {
    pub guard: Arc<Guard>,
    pub origin: Origin,
}

impl Checkpoint {
    /// Logs a body that could not be read, and tells whether it is refused.
    pub fn refuses_unread(&self, direction: Direction, cause: &impl Display) -> bool {
        self.refuses(
            Event {
                direction,
                ..Event::default()
            },
            &Verdict::unreadable(cause.to_string()),
        )
    }

    /// The body of an HTTP error, or what takes its place. `session` is the agent session that it goes to.
    pub async fn inspect_error(self, body: Bytes, session: String) -> Bytes {
        let work = move || {
            let snapshot = self.guard.snapshot();
            let scope = self.guard.scope(&self.origin);
            let judge = scope.judge(&snapshot.policy);
            let call = Expected {
                session,
                label: self.origin.server.clone(),
                ..Expected::default()
            };
            let receive = |content: &Content| {
                let arrival = Arrival {
                    call: &call,
                    can_replace: true,
                    event: &|| self.origin.attribute(Event::default()),
                };
                self.guard
                    .receive(&snapshot, &judge, Incoming::unnamed(Source::Tool, content), arrival)
            };
            let text = String::from_utf8_lossy(&body);
            let received = as_content(&text, receive).unwrap_or_else(|verdict| Received {
                refusal: self.refuses(Event::default(), &verdict).then_some(*verdict),
                ..Received::default()
            });
            received.into_text(&text).map_or_else(|| body.clone(), Bytes::from)
        };
        tokio::task::spawn_blocking(work).await.unwrap_or_default()
    }

    /// Shows trouble with an upstream in the log, and so in the app.
    pub fn report(&self, reason: &str, detail: &impl Display) {
        let decision = Decision::Flagged;
        let layer = Some(Layer::Pipeline);
        let event = Event {
            decision,
            layer,
            reason: reason.into(),
            detail: detail.to_string(),
            ..Event::default()
        };
        self.guard.record(self.origin.attribute(event));
    }

    fn refuses(&self, mut event: Event, verdict: &Verdict) -> bool {
        let snapshot = self.guard.snapshot();
        if !snapshot.on || verdict.action == Action::Allow {
            return false;
        }
        event.decision = Decision::of(verdict.action, snapshot.enforces());
        event.explain(verdict);
        let is_refused = event.decision == Decision::Blocked;
        self.guard.record(self.origin.attribute(event));
        is_refused
    }
}
