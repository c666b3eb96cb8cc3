//! One POST, and the answer to it.

use std::sync::Arc;
use std::time::Duration;

use af_engine::json::MAX_BYTES;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::Response;
use bytes::Bytes;
use tokio::time::timeout;
use url::Url;

use super::Bridge;
use super::calls::Awaited;
use super::events::{Events, Resumption};
use super::failure::{Failure, Refusal};
use super::outgoing::{INITIALIZE, Outgoing};
use super::session::Session;
use crate::http::body::{self, BodyError};
use crate::http::headers::{self, EVENT_STREAM, JSON, JSON_OR_EVENTS, LAST_EVENT, SESSION};
use crate::http::sse::Event;
use crate::http::{DEFAULT_IDLE, upstream};

/// For what a server should do at once: take a notification, or answer a request of our own.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long a stream is read after its answer. A connection can be used again only once its stream has ended.
const LINGER: Duration = Duration::from_secs(1);
const RESUME_ATTEMPTS: usize = 6;
const LARGEST_ERROR: usize = 1 << 20;

impl Bridge {
    /// Sends a message, and ends when its requests are answered or cancelled.
    pub(super) async fn exchange(
        self: &Arc<Self>,
        session: &Session,
        message: &Outgoing,
        awaited: &Awaited,
    ) -> Result<(), Failure> {
        if awaited.is_settled() {
            return Ok(());
        }
        awaited.mark_sent();
        tokio::select! {
            biased;
            outcome = self.post(session, message, awaited) => outcome,
            () = awaited.settled() => Ok(()),
            () = tokio::time::sleep(PATIENCE), if awaited.is_empty() => Err(Failure::Silent),
        }
    }

    /// Makes a request of our own, and gives its result.
    pub(super) async fn ask(
        self: &Arc<Self>,
        session: &Session,
        method: &str,
        params: &serde_json::Value,
    ) -> Result<serde_json::Value, Failure> {
        let message = self.calls.own(method, params);
        let awaited = self.calls.expect(&message);
        let outcome = timeout(PATIENCE, self.exchange(session, &message, &awaited)).await;
        awaited.unsettled().for_each(|call| self.calls.give_up(call));
        outcome.unwrap_or(Err(Failure::Silent))?;
        Some(awaited.answered("result"))
            .filter(|result| result.is_object())
            .ok_or_else(|| Failure::Other(format!("it refused {method}")))
    }

    async fn post(self: &Arc<Self>, session: &Session, message: &Outgoing, awaited: &Awaited) -> Result<(), Failure> {
        let mut headers = if message.is_modern {
            self.mirror.headers(&message.bytes)
        } else {
            session.headers()
        };
        headers.insert(CONTENT_TYPE, JSON);
        headers.insert(ACCEPT, JSON_OR_EVENTS);
        let response = self
            .send(Method::POST, &session.endpoint, headers, message.bytes.clone())
            .await?;
        if let Some(id) = response.headers().get(SESSION).filter(|_| message.method == INITIALIZE) {
            session.id.get_or_init(|| id.clone());
        }

        if awaited.is_empty() || session.is_channel || response.status() == StatusCode::ACCEPTED {
            body::discard(response.into_body());
            if awaited.is_empty() {
                return Ok(());
            }
            // The answer comes on the session's own stream, if at all.
            if session.has_stream() {
                session.ended().await;
            }
            Err(Failure::BrokenOff)
        } else if headers::content_type(response.headers()).contains(EVENT_STREAM) {
            self.follow(session, Events::new(response)?, awaited).await
        } else {
            self.take_whole(response, awaited).await
        }
    }

    async fn take_whole(&self, response: Response, awaited: &Awaited) -> Result<(), Failure> {
        let (head, body) = response.into_parts();
        let body = match body::read(body, &head.headers, MAX_BYTES, DEFAULT_IDLE).await {
            Ok(whole) => without_bom(whole.plain),
            Err(unread) if matches!(unread.error, BodyError::Broken) => return Err(Failure::BrokenOff),
            Err(unread) => return Err(Failure::other(unread.error)),
        };
        self.deliver(body.clone()).await;
        if awaited.is_settled() {
            Ok(())
        } else {
            Err(Failure::Refused(Refusal::new(&head, body)))
        }
    }

    /// Reads the stream that holds an answer. A server may close it early, and send the rest when we ask for it.
    async fn follow(self: &Arc<Self>, session: &Session, mut events: Events, awaited: &Awaited) -> Result<(), Failure> {
        let mut resumption = Resumption::default();
        loop {
            while let Some(event) = events.next().await? {
                resumption.note(&event);
                resumption.went_well();
                self.deliver_event(&event).await;
                if awaited.is_settled() {
                    let bridge = Arc::clone(self);
                    tokio::spawn(timeout(LINGER, async move { bridge.deliver_all(events).await }));
                    return Ok(());
                }
            }
            events = self.resume(session, &mut resumption).await.ok_or(Failure::BrokenOff)?;
        }
    }

    async fn resume(&self, session: &Session, resumption: &mut Resumption) -> Option<Events> {
        // Without a handshake there is no revision that resumes.
        session.version.get().or(session.id.get())?;
        let last_id = resumption.last_id.clone()?;
        for _ in 0..RESUME_ATTEMPTS {
            resumption.wait().await;
            match self.open_stream(session.headers(), Some(last_id.clone())).await {
                Err(failure) if failure.may_pass() => {}
                opened => return opened.ok(),
            }
        }
        None
    }

    pub(super) async fn open_stream(
        &self,
        mut headers: HeaderMap,
        last_id: Option<HeaderValue>,
    ) -> Result<Events, Failure> {
        headers.insert(ACCEPT, HeaderValue::from_static(EVENT_STREAM));
        headers.extend(last_id.map(|id| (LAST_EVENT, id)));
        let response = self.send(Method::GET, &self.target.url, headers, Bytes::new()).await?;
        if headers::content_type(response.headers()).contains(EVENT_STREAM) {
            Events::new(response)
        } else {
            Err(Failure::other("its answer to a GET is not an event stream"))
        }
    }

    pub(super) async fn deliver_all(&self, mut events: Events) {
        while let Ok(Some(event)) = events.next().await {
            self.deliver_event(&event).await;
        }
    }

    /// Servers keep a stream alive with events of other types, which clients ignore.
    pub(super) async fn deliver_event(&self, event: &Event) {
        if event.name() == b"message" {
            self.deliver(event.data()).await;
        }
    }

    /// Adds the user's headers. Any status but success is a failure.
    pub(super) async fn send(
        &self,
        method: Method,
        url: &Url,
        protocol_headers: HeaderMap,
        body: Bytes,
    ) -> Result<Response, Failure> {
        let mut headers = self.target.headers.clone();
        headers.extend(protocol_headers);
        let response = self.upstream.send(method, url, headers, body.into()).await;
        let response = upstream::relayed(response.map_err(Failure::Connection)?);
        if response.status().is_success() {
            return Ok(response);
        }
        if response.status().is_redirection() {
            return Err(Failure::other(upstream::LEAVES_ORIGIN));
        }
        let (head, body) = response.into_parts();
        let read = timeout(PATIENCE, body::read(body, &head.headers, LARGEST_ERROR, PATIENCE)).await;
        let body = read.ok().and_then(Result::ok).map(|whole| whole.plain);
        Err(Failure::Refused(Refusal::new(&head, body.unwrap_or_default())))
    }
}

fn without_bom(body: Bytes) -> Bytes {
    match body.strip_prefix("\u{feff}".as_bytes()) {
        Some(rest) => body.slice_ref(rest),
        None => body,
    }
}
