//! The requests that await an answer, which may come on any stream.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use af_engine::json::{Document, Skimmer};
use af_engine::mcp::Pending;
use bytes::Bytes;
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::SetOnce;

use super::outgoing::{Outgoing, member};
use super::{Bridge, pipes};
use crate::http::reply::elements;

pub struct Call {
    /// As JSON.
    pub id: String,
    pub is_modern: bool,
    is_sent: AtomicBool,
    /// Empty if the request was cancelled, or has failed.
    answer: SetOnce<Bytes>,
}

impl Call {
    pub fn is_sent(&self) -> bool {
        self.is_sent.load(Ordering::Relaxed)
    }
}

pub struct Calls {
    open: Mutex<Vec<Arc<Call>>>,
    /// How the ids of the bridge's own requests start. The client never sees their answers.
    own_prefix: String,
    own_count: AtomicU64,
}

impl Default for Calls {
    fn default() -> Self {
        Self {
            open: Mutex::default(),
            own_prefix: format!("agent-firewall-{}-", std::process::id()),
            own_count: AtomicU64::default(),
        }
    }
}

impl Calls {
    pub fn expect(&self, message: &Outgoing) -> Awaited {
        let call = |id: &String| {
            Arc::new(Call {
                id: id.clone(),
                is_modern: message.is_modern,
                is_sent: AtomicBool::new(false),
                answer: SetOnce::new(),
            })
        };
        let calls: Vec<_> = message.requests.iter().map(call).collect();
        self.open.lock().extend(calls.iter().cloned());
        Awaited(calls)
    }

    pub fn find(&self, id: &str) -> Option<Arc<Call>> {
        self.open.lock().iter().find(|call| call.id == id).cloned()
    }

    /// Stops waiting for an answer.
    pub fn give_up(&self, call: &Arc<Call>) {
        self.settle(call, Bytes::new());
    }

    fn settle(&self, call: &Arc<Call>, answer: Bytes) {
        self.open.lock().retain(|open| !Arc::ptr_eq(open, call));
        // The first answer counts.
        call.answer.set(answer).ok();
    }

    /// A request of the bridge's own.
    pub fn own(&self, method: &str, params: &serde_json::Value) -> Outgoing {
        let id = format!("{}{}", self.own_prefix, self.own_count.fetch_add(1, Ordering::Relaxed));
        Outgoing::from_json(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
    }

    fn is_own(&self, id: &str) -> bool {
        id.trim_start_matches('"').starts_with(&self.own_prefix)
    }
}

/// The requests of one message: none, one, or those of a batch.
#[derive(Default)]
pub struct Awaited(Vec<Arc<Call>>);

impl Awaited {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn mark_sent(&self) {
        for call in &self.0 {
            call.is_sent.store(true, Ordering::Relaxed);
        }
    }

    pub fn unsettled(&self) -> impl Iterator<Item = &Arc<Call>> {
        self.0.iter().filter(|call| !call.answer.initialized())
    }

    /// Whether there were requests, and each is answered or cancelled.
    pub fn is_settled(&self) -> bool {
        !self.is_empty() && self.unsettled().next().is_none()
    }

    /// Ends when [`Self::is_settled`].
    pub async fn settled(&self) {
        if self.is_empty() {
            std::future::pending::<()>().await;
        }
        for call in &self.0 {
            call.answer.wait().await;
        }
    }

    /// A member of the first answer, or null.
    pub fn answered(&self, name: &str) -> serde_json::Value {
        let answer = self.0.first().and_then(|call| call.answer.get());
        answer.map(|answer| member(answer, name)).unwrap_or_default()
    }
}

impl Bridge {
    /// Hands a server's message on to the client, and settles the requests that it answers.
    pub(super) async fn deliver(&self, message: Bytes) {
        let Some(ids) = answered_ids(&message) else {
            return;
        };
        if !matches!(&ids[..], [id] if self.calls.is_own(id)) {
            self.tell_client(&message).await;
        }
        for call in ids.iter().filter_map(|id| self.calls.find(id)) {
            self.calls.settle(&call, message.clone());
        }
    }

    pub(super) async fn tell_client(&self, message: &[u8]) {
        // It fails only when the client has gone.
        self.output.send(pipes::line(message)).await.ok();
    }
}

/// The ids of the responses in a body. None for one that is no message, such as a web page.
fn answered_ids(body: &[u8]) -> Option<Vec<String>> {
    let Ok(document) = Document::parse(body) else {
        // The pipeline refuses what cannot be parsed, and tells whoever waits for it.
        let skimmer = Skimmer::of(body);
        let id = skimmer.id()?.to_owned();
        return Some(if skimmer.has_method() { Vec::new() } else { vec![id] });
    };
    let mut ids = Vec::new();
    let mut is_message = false;
    for message in elements(document.root()) {
        let is_answer = message.get("result").or(message.get("error")).is_some();
        let id = message.get("id").filter(|id| is_answer && !id.is_null());
        is_message |= id.is_some() || message.get("method").is_some();
        ids.extend(id.map(Pending::key));
    }
    is_message.then_some(ids)
}
