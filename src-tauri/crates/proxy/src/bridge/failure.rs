//! Why a message got no answer, and telling the client and the log.

use af_engine::bridge::{ANSWERS_AGAIN, CREDENTIALS_REFUSED, NEEDS_SIGN_IN};
use af_engine::json::Document;
use af_engine::mcp;
use axum::http::StatusCode;
use axum::http::response::Parts;
use bytes::Bytes;
use parking_lot::Mutex;

use super::calls::Awaited;
use super::outgoing::{Outgoing, member};
use super::{Bridge, Target};
use crate::http::checkpoint::Checkpoint;
use crate::http::upstream::{UPSTREAM_ERROR, UpstreamError};
use crate::sign_in;

/// How much of an error page the client is shown, in bytes.
const LONGEST_EXCERPT: usize = 500;
const MAY_HAVE_RUN: &str = "The request may have been carried out, so it was not sent again.";

pub enum Failure {
    Connection(UpstreamError),
    /// The server answered, but not with what was asked for.
    Refused(Refusal),
    /// The server took the request, and the answer's stream ended without it.
    BrokenOff,
    Silent,
    Other(String),
}

pub struct Refusal {
    status: StatusCode,
    wants_sign_in: bool,
    body: Bytes,
}

impl Refusal {
    pub fn new(head: &Parts, body: Bytes) -> Self {
        Self {
            status: head.status,
            wants_sign_in: sign_in::is_challenge(head.status, &head.headers),
            body,
        }
    }

    /// The JSON-RPC error in the body, as the server spelt it.
    fn error(&self) -> Option<String> {
        let document = Document::parse(&self.body).ok().filter(|_| !self.wants_sign_in)?;
        let error = document.root().get("error")?;
        let has_code = error.get("code")?.raw().parse::<i64>().is_ok();
        (has_code && error.get_str("message").is_some()).then(|| error.raw().to_owned())
    }
}

impl Failure {
    pub fn other(cause: impl ToString) -> Self {
        Self::Other(cause.to_string())
    }

    fn refusal(&self) -> Option<&Refusal> {
        match self {
            Self::Refused(refusal) => Some(refusal),
            _ => None,
        }
    }

    pub fn status(&self) -> Option<StatusCode> {
        Some(self.refusal()?.status)
    }

    /// The code of the server's JSON-RPC error.
    pub fn code(&self) -> Option<i64> {
        member(&self.refusal()?.body, "error")["code"].as_i64()
    }

    pub fn wants_sign_in(&self) -> bool {
        self.refusal().is_some_and(|refusal| refusal.wants_sign_in)
    }

    fn is_unreachable(&self) -> bool {
        matches!(self, Self::Connection(error) if !error.may_have_arrived())
    }

    /// Whether the same request might work later.
    pub fn may_pass(&self) -> bool {
        match self {
            Self::Connection(_) | Self::BrokenOff | Self::Silent => true,
            Self::Refused(refusal) => matches!(refusal.status.as_u16(), 408 | 409 | 429 | 500 | 502..),
            Self::Other(_) => false,
        }
    }

    /// Whether an HTTP+SSE server would answer a POST to its stream's address like this.
    pub fn suggests_old_transport(&self) -> bool {
        self.status()
            .is_some_and(|status| matches!(status.as_u16(), 400 | 404 | 405 | 406 | 415 | 501))
    }

    /// The reason for the log, and the explanation. Neither holds the server's own words.
    fn describe(&self, target: &Target) -> (&'static str, String) {
        let server = target.label();
        let error = |cause: &str| UpstreamError::new(&target.url, cause).to_string();
        let text = match self {
            _ if self.wants_sign_in() && target.sends_credentials() => {
                let text = format!(
                    "{server} refused the credentials in its configuration, which may have expired. \
                     If it now needs a sign-in, the user can hand it back to its host in Agent Firewall."
                );
                return (CREDENTIALS_REFUSED, text);
            }
            _ if self.wants_sign_in() => {
                let text = format!(
                    "{server} asks for a sign-in (OAuth), which only its host can do. \
                     The user can hand it back to its host in Agent Firewall."
                );
                return (NEEDS_SIGN_IN, text);
            }
            Self::Connection(error) if error.may_have_arrived() => format!("{error}. {MAY_HAVE_RUN}"),
            Self::Connection(error) => error.to_string(),
            Self::Refused(refusal) => error(&format!("HTTP {}, with no answer to the request", refusal.status)),
            Self::BrokenOff => error(&format!("the connection ended before the answer came. {MAY_HAVE_RUN}")),
            Self::Silent => error("it did not answer in time"),
            Self::Other(cause) => error(cause),
        };
        (UPSTREAM_ERROR, text)
    }
}

impl Bridge {
    /// Answers each request that still waits with an error, which the pipeline inspects like any other.
    pub(super) async fn fail(&self, message: &Outgoing, awaited: &Awaited, failure: &Failure) {
        let own_error = failure.refusal().and_then(Refusal::error);
        let (reason, mut text) = failure.describe(&self.target);
        // A client tries the newest revision first, and an older server is right to turn that down.
        let is_probe = message.method == "server/discover" && failure.suggests_old_transport();
        if own_error.is_none() && !is_probe {
            if failure.wants_sign_in() {
                // It was reached, and the log says what it wants.
                self.conversation.clear_failure();
            } else if failure.is_unreachable() || message.method == "initialize" {
                let cause = text.trim_start_matches(UPSTREAM_ERROR).trim_matches([':', ' ', '.']);
                self.conversation
                    .note_failure(&format!("Its last connection failed: {cause}."));
            }
            self.reporter.failed(&message.method, reason, &text);
        }
        if let Some(refusal) = failure.refusal().filter(|refusal| !refusal.wants_sign_in) {
            let page = self.target.without_secrets(&String::from_utf8_lossy(&refusal.body));
            let excerpt = page[..page.floor_char_boundary(LONGEST_EXCERPT)].trim();
            if !excerpt.is_empty() {
                text = format!("{text}: {excerpt}");
            }
        }
        let unsettled: Vec<_> = awaited.unsettled().cloned().collect();
        for call in unsettled {
            self.calls.give_up(&call);
            // Over HTTP an error needs no id, as the connection tells whose it is.
            let reply = match &own_error {
                Some(error) => format!(r#"{{"jsonrpc":"2.0","id":{},"error":{error}}}"#, call.id),
                None => mcp::failure(&call.id, &text),
            };
            self.tell_client(reply.as_bytes()).await;
        }
    }
}

/// Logs each run of failures once.
pub struct Reporter {
    checkpoint: Checkpoint,
    /// The failures since the last success.
    told: Mutex<Vec<Told>>,
}

struct Told {
    method: String,
    reason: &'static str,
    text: String,
}

impl Reporter {
    pub fn new(checkpoint: Checkpoint) -> Self {
        Self {
            checkpoint,
            told: Mutex::default(),
        }
    }

    fn failed(&self, method: &str, reason: &'static str, text: &str) {
        let mut told = self.told.lock();
        if told.iter().any(|earlier| earlier.text == text) {
            return;
        }
        told.retain(|earlier| earlier.reason != reason);
        told.push(Told {
            method: method.into(),
            reason,
            text: text.into(),
        });
        tracing::warn!("{text}");
        self.checkpoint.report(reason, &text);
        // A host whose handshake fails ends us at once.
        self.checkpoint.guard.flush();
    }

    /// Only the method that was refused ends a call for a sign-in, as a server may answer `ping` to anybody.
    pub fn succeeded(&self, method: &str) {
        let is_over = |told: &mut Told| told.reason == UPSTREAM_ERROR || told.method == method;
        for over in self.told.lock().extract_if(.., is_over) {
            if over.reason != UPSTREAM_ERROR {
                self.checkpoint
                    .report(ANSWERS_AGAIN, &"The server takes requests again.");
            }
        }
    }
}
