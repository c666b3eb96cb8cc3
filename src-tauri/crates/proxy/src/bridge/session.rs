//! One session with the server. A server that keeps none still has one here, without an id.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use axum::http::{HeaderMap, HeaderValue};
use tokio::sync::SetOnce;
use url::Url;

use crate::http::headers::{SESSION, VERSION};

pub struct Session {
    /// Where messages are posted.
    pub endpoint: Url,
    /// Whether this is HTTP+SSE, where every answer comes on one stream and the session ends with it.
    pub is_channel: bool,
    pub id: OnceLock<HeaderValue>,
    pub version: OnceLock<HeaderValue>,
    is_started: AtomicBool,
    has_stream: AtomicBool,
    /// Set when the server has answered our first GET, in either way.
    pub stream_tried: SetOnce<()>,
    ended: SetOnce<()>,
}

impl Session {
    pub fn streamable(url: &Url) -> Arc<Self> {
        Self::new(url.clone(), false)
    }

    pub fn channel(endpoint: Url) -> Arc<Self> {
        Self::new(endpoint, true)
    }

    fn new(endpoint: Url, is_channel: bool) -> Arc<Self> {
        Arc::new(Self {
            endpoint,
            is_channel,
            id: OnceLock::new(),
            version: OnceLock::new(),
            is_started: AtomicBool::new(false),
            has_stream: AtomicBool::new(is_channel),
            stream_tried: SetOnce::new(),
            ended: SetOnce::new(),
        })
    }

    pub fn headers(&self) -> HeaderMap {
        let known = [(SESSION, self.id.get()), (VERSION, self.version.get())];
        known
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?.clone())))
            .collect()
    }

    /// Whether the server keeps state that it could forget.
    pub fn can_expire(&self) -> bool {
        self.is_channel || self.id.get().is_some()
    }

    pub fn mark_started(&self) {
        self.is_started.store(true, Ordering::Relaxed);
    }

    pub fn is_usable(&self) -> bool {
        self.is_started.load(Ordering::Relaxed) && !self.has_ended()
    }

    /// Whether the server has a way to send us something outside the answer to a POST.
    pub fn has_stream(&self) -> bool {
        self.has_stream.load(Ordering::Relaxed)
    }

    pub fn set_has_stream(&self, has_stream: bool) {
        self.has_stream.store(has_stream, Ordering::Relaxed);
    }

    pub fn end(&self) {
        self.ended.set(()).ok();
    }

    pub fn has_ended(&self) -> bool {
        self.ended.initialized()
    }

    pub async fn ended(&self) {
        self.ended.wait().await;
    }
}
