//! What we remember between requests: a conversation for each session.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::HeaderValue;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::sync::mpsc;
use url::Url;

use super::routes::Route;
use crate::conversation::Conversation;

const MAX_SESSIONS: usize = 1024;
const FORGET_AFTER: Duration = Duration::from_secs(60 * 60);

/// A session of one route. It is a digest, because a peer chooses the id and its length.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SessionKey([u8; 32]);

impl SessionKey {
    pub fn new(route: &Route, id: &HeaderValue) -> Self {
        let parts = [route.path.as_bytes(), route.url.as_str().as_bytes(), id.as_bytes()];
        Self(Sha256::digest(parts.join(&0)).into())
    }
}

/// The sessions of streamable HTTP. Forgetting one is safe: a new conversation inspects every response.
#[derive(Default)]
pub struct Sessions(Mutex<HashMap<SessionKey, (Arc<Conversation>, Instant)>>);

impl Sessions {
    /// The session's conversation; `open` supplies it if the session is new to us.
    pub fn join(&self, key: SessionKey, open: impl FnOnce() -> Arc<Conversation>) -> Arc<Conversation> {
        let mut sessions = self.0.lock();
        if !sessions.contains_key(&key) {
            sessions.retain(|_, (conversation, used)| in_use(conversation) || used.elapsed() < FORGET_AFTER);
            if sessions.len() >= MAX_SESSIONS {
                let stalest = sessions
                    .iter()
                    .min_by_key(|(_, (conversation, used))| (in_use(conversation), *used));
                if let Some(key) = stalest.map(|(key, _)| *key) {
                    sessions.remove(&key);
                }
            }
        }
        let (conversation, used) = sessions.entry(key).or_insert_with(|| (open(), Instant::now()));
        *used = Instant::now();
        conversation.clone()
    }

    pub fn forget(&self, key: SessionKey) {
        self.0.lock().remove(&key);
    }
}

fn in_use(conversation: &Arc<Conversation>) -> bool {
    Arc::strong_count(conversation) > 1
}

/// A session of HTTP+SSE, where messages are posted to an endpoint and every answer comes on one stream.
#[derive(Clone)]
pub struct Channel {
    pub route_path: String,
    pub endpoint: Url,
    pub conversation: Arc<Conversation>,
    /// Takes our own messages to the client.
    pub stream: mpsc::Sender<Vec<u8>>,
}

/// The open channels, by the token that stands for the endpoint. Each lasts as long as its stream.
#[derive(Default)]
pub struct Channels(Mutex<HashMap<String, Channel>>);

impl Channels {
    /// The query parameter that carries the token.
    pub const PARAMETER: &str = "firewall_session=";

    pub fn open(&self, channel: Channel) -> Result<String, getrandom::Error> {
        let token = format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
        self.0.lock().insert(token.clone(), channel);
        Ok(token)
    }

    pub fn find(&self, token: &str) -> Option<Channel> {
        self.0.lock().get(token).cloned()
    }

    pub fn close(&self, token: &str) {
        self.0.lock().remove(token);
    }
}
