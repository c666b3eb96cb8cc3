//! Starting a session, and starting it again when the server has forgotten it.
//!
//! A stdio client shakes hands once and never again, so the bridge repeats the handshake in its name.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use af_engine::mcp::List;
use axum::http::{HeaderValue, Method, StatusCode};
use bytes::Bytes;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::calls::Awaited;
use super::failure::Failure;
use super::outgoing::{INITIALIZE, INITIALIZED, Outgoing};
use super::session::Session;
use super::{Bridge, HttpTransport};

const SET_LEVEL: &str = "logging/setLevel";
const SUBSCRIBE: &str = "resources/subscribe";
const UNSUBSCRIBE: &str = "resources/unsubscribe";
/// Clients allow us two seconds to leave.
const FAREWELL: Duration = Duration::from_secs(1);

/// What the client has set up, which a new session must be told again.
#[derive(Clone, Default)]
pub struct Setup {
    /// The params of its `initialize`.
    greeting: Option<Value>,
    /// The params of its last `logging/setLevel`.
    log_level: Option<Value>,
    subscribed_uris: BTreeSet<String>,
}

impl Setup {
    pub fn note(&mut self, message: &Outgoing, awaited: &Awaited) {
        let is_granted = || awaited.answered("result").is_object();
        let uri = || message.params()["uri"].as_str().unwrap_or_default().to_owned();
        match message.method.as_str() {
            SET_LEVEL if is_granted() => self.log_level = Some(message.params()),
            SUBSCRIBE if is_granted() => drop(self.subscribed_uris.insert(uri())),
            UNSUBSCRIBE => drop(self.subscribed_uris.remove(&uri())),
            _ => {}
        }
    }
}

impl Bridge {
    pub(super) fn current_session(&self) -> Arc<Session> {
        Arc::clone(&self.session.lock())
    }

    /// The session to send a request in. It is started first if there is none.
    pub(super) async fn usable_session(self: &Arc<Self>) -> Result<Arc<Session>, Failure> {
        let _starting = self.starting.lock().await;
        let session = self.current_session();
        if session.is_usable() {
            return Ok(session);
        }
        let session = self.new_session(session.is_channel).await?;
        let setup = self.setup.lock().clone();
        if let Some(greeting) = &setup.greeting {
            self.repeat_setup(&session, greeting, &setup).await?;
        }
        session.mark_started();
        if setup.greeting.is_some() {
            self.start_listening(&session).await;
        }
        Ok(session)
    }

    /// Carries the client's own `initialize`.
    pub(super) async fn initialize(self: &Arc<Self>, message: &Outgoing, awaited: &Awaited) -> Result<(), Failure> {
        let _starting = self.starting.lock().await;
        let mut session = self.new_session(false).await?;
        match self.exchange(&session, message, awaited).await {
            Err(failure) if self.target.transport == HttpTransport::Auto && failure.suggests_old_transport() => {
                let more_telling = |second: Failure| if second.wants_sign_in() { second } else { failure };
                session = self.new_session(true).await.map_err(more_telling)?;
                self.exchange(&session, message, awaited).await?;
            }
            outcome => outcome?,
        }
        let result = awaited.answered("result");
        if result.is_object() {
            note_version(&session, &result);
            *self.setup.lock() = Setup {
                greeting: Some(message.params()),
                ..Setup::default()
            };
        }
        session.mark_started();
        Ok(())
    }

    /// Carries the client's `notifications/initialized`, which ends the handshake.
    pub(super) async fn confirm(self: &Arc<Self>, message: &Outgoing) -> Result<(), Failure> {
        let _starting = self.starting.lock().await;
        let session = self.current_session();
        if !session.is_usable() {
            // The next session gets a handshake of its own.
            return Ok(());
        }
        let outcome = self.exchange(&session, message, &Awaited::default()).await;
        self.start_listening(&session).await;
        outcome
    }

    /// Whether the server turned a request down because it no longer knows the session.
    pub(super) async fn has_expired(self: &Arc<Self>, session: &Session, failure: &Failure) -> bool {
        match failure.status().filter(|_| session.can_expire()) {
            Some(StatusCode::NOT_FOUND | StatusCode::GONE) => true,
            // Many servers say 400 for that. It is the session's fault if even a ping gets the same.
            Some(StatusCode::BAD_REQUEST) => {
                let ping = self.ask(session, "ping", &json!({})).await;
                ping.is_err_and(|second| second.status() == failure.status())
            }
            _ => false,
        }
    }

    /// A courtesy: the server would expire the session anyway.
    pub(super) async fn close_session(&self) {
        let session = self.current_session();
        if session.id.get().is_some() && !session.is_channel && !session.has_ended() {
            let farewell = self.send(Method::DELETE, &session.endpoint, session.headers(), Bytes::new());
            timeout(FAREWELL, farewell).await.ok();
        }
    }

    async fn new_session(self: &Arc<Self>, is_channel: bool) -> Result<Arc<Session>, Failure> {
        let session = if is_channel || self.target.transport == HttpTransport::Sse {
            self.open_channel().await?
        } else {
            Session::streamable(&self.target.url)
        };
        std::mem::replace(&mut *self.session.lock(), Arc::clone(&session)).end();
        Ok(session)
    }

    async fn repeat_setup(self: &Arc<Self>, session: &Session, greeting: &Value, setup: &Setup) -> Result<(), Failure> {
        let result = self.ask(session, INITIALIZE, greeting).await?;
        note_version(session, &result);
        let initialized = Outgoing::from_json(&json!({"jsonrpc": "2.0", "method": INITIALIZED}));
        self.exchange(session, &initialized, &Awaited::default()).await?;

        // A server that no longer takes one of these is still worth talking to.
        if let Some(level) = &setup.log_level {
            self.ask(session, SET_LEVEL, level).await.ok();
        }
        for uri in &setup.subscribed_uris {
            self.ask(session, SUBSCRIBE, &json!({"uri": uri})).await.ok();
        }
        // Whatever changed meanwhile was announced to nobody.
        for list in List::ALL {
            if result["capabilities"][list.name()]["listChanged"] == true {
                self.tell_client(list.changed(None).as_bytes()).await;
            }
        }
        Ok(())
    }
}

fn note_version(session: &Session, result: &Value) {
    if let Some(Ok(version)) = result["protocolVersion"].as_str().map(HeaderValue::from_str) {
        session.version.get_or_init(|| version);
    }
}
