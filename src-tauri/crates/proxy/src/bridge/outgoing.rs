//! What the bridge needs to know of a message for the server.

use af_engine::json::{Document, Skimmer};
use af_engine::mcp::{CANCELLED, Pending, RequestSummary};
use bytes::Bytes;

use crate::http::reply::elements;

pub const INITIALIZE: &str = "initialize";
pub const INITIALIZED: &str = "notifications/initialized";

#[derive(Default)]
pub struct Outgoing {
    pub bytes: Bytes,
    /// Empty for a response and for a batch.
    pub method: String,
    /// The ids of the requests in it, as JSON.
    pub requests: Vec<String>,
    pub is_response: bool,
    /// From 2026-07-28 on there are no sessions, and headers mirror the body.
    pub is_modern: bool,
    /// The id of the request that it cancels, as JSON.
    pub cancels: Option<String>,
}

impl Outgoing {
    pub fn read(bytes: Bytes) -> Self {
        let Ok(document) = Document::parse(&bytes) else {
            // Only observe mode lets this through. The server gets to say what it makes of it.
            let skimmer = Skimmer::of(&bytes);
            return Self {
                requests: Vec::from_iter(skimmer.id().filter(|_| skimmer.has_method()).map(String::from)),
                bytes,
                ..Self::default()
            };
        };
        let root = document.root();
        let method = root.get_str("method").unwrap_or_default().into_owned();
        let params = root.get("params");
        let calls = || elements(root).filter(|message| message.get("method").is_some());
        let cancelled = params.filter(|_| method == CANCELLED);
        Self {
            bytes: bytes.clone(),
            requests: calls().filter_map(|call| call.get("id")).map(Pending::key).collect(),
            is_response: calls().next().is_none(),
            is_modern: RequestSummary::new(&method, params).is_modern,
            cancels: cancelled.and_then(|params| params.get("requestId")).map(Pending::key),
            method,
        }
    }

    pub fn from_json(message: &serde_json::Value) -> Self {
        Self::read(message.to_string().into())
    }

    pub fn params(&self) -> serde_json::Value {
        member(&self.bytes, "params")
    }
}

/// A member of a message, or null.
pub fn member(message: &[u8], name: &str) -> serde_json::Value {
    let members = serde_json::from_slice::<serde_json::Map<_, _>>(message);
    members.unwrap_or_default().remove(name).unwrap_or_default()
}
