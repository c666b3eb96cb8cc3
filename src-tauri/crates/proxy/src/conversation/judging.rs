//! One message, or one batch, from its verdict to its delivery.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use af_engine::calls::{Conduct, Expected};
use af_engine::json::{Edits, Value};
use af_engine::mcp::{self, Kind, Malformed, Message, Pending, RequestSummary};
use af_engine::{Action, Decision, Direction, Event, Judge, Subject, Verdict, policy};

use super::held::Wait;
use super::{Conversation, Delivery, Forward, retries};
use af_guard::{Asking, Case, Snapshot};

/// Each element costs a verdict and an event, so a batch is bounded like any other input.
const LARGEST_BATCH: usize = 1000;

/// A message with the engine's verdict on it, which so far has had no effect.
pub(super) struct Reading<'a> {
    value: Value<'a>,
    message: Result<Message<'a>, Malformed>,
    verdict: Verdict,
}

/// An allowed request, which is logged once it has been delivered.
struct Unlogged<'a> {
    message: Message<'a>,
    call: RequestSummary,
    conduct: Option<Arc<Conduct>>,
}

pub(super) struct Judging<'a> {
    pub conversation: &'a Conversation,
    pub snapshot: &'a Snapshot,
    pub judge: Judge<'a>,
    pub direction: Direction,
    cancelled: &'a AtomicBool,
    /// The agent session of what is being judged; empty for what belongs to none, such as a handshake.
    session: &'a str,
    unlogged: Vec<Unlogged<'a>>,
}

impl<'a> Judging<'a> {
    pub fn new(
        conversation: &'a Conversation,
        snapshot: &'a Snapshot,
        scope: &'a af_guard::Scope<'a>,
        direction: Direction,
        cancelled: &'a AtomicBool,
    ) -> Self {
        let judge = scope.judge(&snapshot.policy);
        Self {
            conversation,
            snapshot,
            judge,
            direction,
            cancelled,
            session: scope.session(),
            unlogged: Vec::new(),
        }
    }

    pub fn read(&self, root: Value<'a>) -> Vec<Reading<'a>> {
        let is_batch = root.items().next().is_some() && root.items().nth(LARGEST_BATCH).is_none();
        if is_batch {
            root.items().map(|item| self.reading(item)).collect()
        } else {
            vec![self.reading(root)]
        }
    }

    fn reading(&self, value: Value<'a>) -> Reading<'a> {
        let message = Message::read(value, self.direction);
        let mut verdict = match &message {
            _ if !self.snapshot.on => Verdict::default(),
            Ok(message) => self.judge.evaluate(Subject::Message(self.direction, message)),
            Err(_) if value.is_array() => Verdict::unreadable(format!(
                "a batch holds 1 to {LARGEST_BATCH} messages, and no other batch"
            )),
            Err(malformed) => Verdict::unreadable(malformed.to_string()),
        };
        if self.snapshot.on
            && let Some(tool) = message
                .as_ref()
                .ok()
                .filter(|message| self.is_tool_call(message))
                .and_then(|call| call.param("name")?.as_str())
            && let Some(reason) = self
                .conversation
                .guard
                .pins
                .withheld(&self.conversation.origin, tool.trim())
        {
            verdict.tighten(mcp::withheld(&reason));
        }
        Reading {
            value,
            message,
            verdict,
        }
    }

    fn is_tool_call(&self, message: &Message) -> bool {
        self.direction == Direction::ToServer && message.is("tools/call")
    }

    /// Also withdraws the held requests that these messages cancel.
    pub fn reason_to_wait(&self, readings: &[Reading]) -> Option<Wait> {
        let mut is_slow = false;
        let mut behind = Vec::new();
        let messages = || {
            readings
                .iter()
                .filter_map(|reading| Some((reading.message.as_ref().ok()?, reading.verdict.action)))
        };
        for (message, action) in messages() {
            let is_remote = match self.direction {
                Direction::ToServer => self.snapshot.scorer.is_some() && self.is_tool_call(message),
                Direction::ToClient => self.is_classified(message),
            };
            is_slow |= (self.snapshot.on && is_remote && action < Action::Block)
                || (self.snapshot.enforces() && action == Action::Ask);
            behind.extend(
                self.cancelled_id(message)
                    .and_then(|id| self.conversation.tickets.withdraw(&Pending::key(id))),
            );
        }
        (is_slow || !behind.is_empty()).then(|| {
            let requests = messages()
                .filter(|(message, _)| self.direction == Direction::ToServer && message.kind() == Kind::Request);
            Wait {
                requests: requests
                    .filter_map(|(message, _)| message.id.map(Pending::key))
                    .collect(),
                behind,
            }
        })
    }

    fn cancelled_id<'m>(&self, message: &Message<'m>) -> Option<Value<'m>> {
        (self.direction == Direction::ToServer && message.is("notifications/cancelled"))
            .then(|| message.param("requestId"))?
    }

    pub fn settle(&mut self, root: Value<'a>, mut readings: Vec<Reading<'a>>) -> Delivery {
        let delivery = match readings.pop_if(|only| only.value.raw().len() == root.raw().len()) {
            Some(only) => self.settle_one(only),
            None => self.settle_batch(root, readings),
        };
        self.by_mode(delivery)
    }

    pub fn by_mode(&self, delivery: Delivery) -> Delivery {
        if self.snapshot.enforces() {
            delivery
        } else {
            Delivery {
                is_unenforced: true,
                ..Delivery::default()
            }
        }
    }

    /// What passes goes on as a smaller batch, and the refusals go back as a batch of their own.
    fn settle_batch(&mut self, root: Value<'a>, readings: Vec<Reading<'a>>) -> Delivery {
        let mut edits = Edits::default();
        let mut kept = Vec::new();
        let mut replies = Vec::new();
        let mut is_stray = true;
        for reading in readings {
            let value = reading.value;
            let delivery = self.settle_one(reading);
            kept.push(delivery.forward != Forward::Nothing);
            if let Forward::Replace(bytes) = delivery.forward {
                edits.replace(value, String::from_utf8_lossy(&bytes).into_owned());
            }
            replies.extend(delivery.reply);
            is_stray &= delivery.is_stray;
        }
        let mut keeps = kept.iter();
        edits.retain(root, |_| keeps.next() == Some(&true));
        let forward = match edits.is_empty() {
            true => Forward::Unchanged,
            false if kept.contains(&true) => Forward::Replace(edits.apply(root).into_bytes()),
            false => Forward::Nothing,
        };
        Delivery {
            forward,
            reply: (!replies.is_empty()).then(|| [b"[", &*replies.join(&b','), b"]"].concat()),
            is_stray,
            is_unenforced: false,
        }
    }

    fn settle_one(
        &mut self,
        Reading {
            value,
            message,
            verdict,
        }: Reading<'a>,
    ) -> Delivery {
        let message = match message {
            Ok(message) => message,
            Err(malformed) => return self.malformed(value, &malformed, verdict),
        };
        let mut call = match (message.kind(), self.direction, message.id) {
            (Kind::Response, Direction::ToClient, Some(id)) => {
                self.conversation.note_response(value.get("result").is_some());
                self.conversation.pending().take(id).unwrap_or_default()
            }
            _ => self.summary(&message, &verdict),
        };
        if !call.approved.is_empty() {
            retries::expect(&call.approved, &message);
        }
        let verdict = self.decide(&message, &mut call, verdict);
        if verdict.action == Action::Block {
            return self.refuse(
                message.id.map(Value::raw),
                message.kind() != Kind::Response,
                &call,
                &verdict,
            );
        }
        if self.direction == Direction::ToClient {
            let delivery = self.snapshot.on.then(|| self.review(&message, &call));
            self.conversation.note_answer(&message, &call, self.snapshot);
            return delivery.unwrap_or_default();
        }
        self.conversation.note_request(&message, self.snapshot);
        if let Some(id) = self.cancelled_id(&message) {
            self.conversation.pending().take(id);
        } else if let (Kind::Request, Some(id)) = (message.kind(), message.id) {
            self.conversation.pending().insert(id, call);
        }
        Delivery::default()
    }

    fn summary(&self, request: &Message, verdict: &Verdict) -> RequestSummary {
        static CALLS: AtomicU64 = AtomicU64::new(1);
        static PROCESS: std::sync::LazyLock<u32> = std::sync::LazyLock::new(std::process::id);
        let mut call = RequestSummary::new(&request.method, request.params);
        if !self.session.is_empty() {
            let server = self.judge.server;
            let arguments = request.param("arguments").map_or("", Value::raw);
            match &verdict.conduct {
                Some(conduct) => call.expected = Expected::of(conduct, server, &call.name, arguments),
                None => call.expected.label = server.into(),
            }
            call.expected.session = self.session.into();
            call.expected.call = format!("{}-{}", *PROCESS, CALLS.fetch_add(1, Ordering::Relaxed));
        }
        call
    }

    /// Every request and call is logged. A response or a plain notification is logged only if something is wrong with it.
    fn decide(&mut self, message: &Message<'a>, call: &mut RequestSummary, verdict: Verdict) -> Verdict {
        let guard = &self.conversation.guard;
        let is_tool_call = self.is_tool_call(message);
        let is_scored = is_tool_call && self.snapshot.on && self.snapshot.scorer.is_some();
        if verdict.is_plain() && !is_scored {
            if self.snapshot.on && (is_tool_call || message.kind() == Kind::Request) {
                self.unlogged.push(Unlogged {
                    message: message.clone(),
                    call: call.clone(),
                    conduct: verdict.conduct.clone(),
                });
            }
            return verdict;
        }
        let scorer_text = message
            .param("arguments")
            .filter(|_| is_scored)
            .and_then(mcp::scorer_text);
        let event = self.event(message, call);
        let origin = &self.conversation.origin;
        let is_asked = verdict.action == Action::Ask && message.kind() == Kind::Request;
        let question = is_asked.then(|| retries::question(origin, self.session, message, &verdict));
        let is_retry = question
            .as_ref()
            .is_some_and(|question| retries::take(question, message));
        let case = Case {
            origin,
            event,
            verdict,
            scorer_text,
            asking: if is_retry { Asking::Answered } else { guard.asking() },
            cancelled: self.cancelled,
        };
        let verdict = guard.settle(self.snapshot, case);
        call.approved = question.filter(|_| verdict.action == Action::Allow).unwrap_or_default();
        verdict
    }

    pub fn event(&self, message: &Message, call: &RequestSummary) -> Event {
        let mut event = self.conversation.origin.attribute(message.event(self.direction, call));
        event.session.clone_from(&call.expected.session);
        event.call.clone_from(&call.expected.call);
        if self.judge.policy.resources.normalize && !event.uri.is_empty() {
            event.normalized = policy::normalize(&event.uri);
        }
        event
    }

    /// Logs an event whose decision is given as if verdicts were enforced.
    pub fn record(&self, mut event: Event) {
        if event.decision == Decision::Blocked {
            event.decision = Decision::of(Action::Block, self.snapshot.enforces());
        }
        self.conversation
            .guard
            .record(self.conversation.origin.attribute(event));
    }

    pub fn finish(&self) {
        for request in &self.unlogged {
            let mut event = self.event(&request.message, &request.call);
            request.conduct.iter().for_each(|conduct| event.describe(conduct));
            self.conversation.guard.record(event);
        }
    }
}
