//! What each kind of message needs on its way to the server.
//!
//! A request is sent twice only when the server has said that it did not take it the first time.

use std::sync::Arc;
use std::time::Instant;

use af_engine::mcp::{CANCELLED, LISTEN};
use serde_json::json;

use super::Bridge;
use super::calls::Awaited;
use super::events::Resumption;
use super::failure::Failure;
use super::listening::STEADY;
use super::outgoing::{INITIALIZE, INITIALIZED, Outgoing};

const HEADER_MISMATCH: i64 = -32_020;
const MOST_PAGES: usize = 100;

impl Bridge {
    pub(super) async fn carry(self: Arc<Self>, message: Outgoing, awaited: Awaited) {
        let outcome = match message.method.as_str() {
            INITIALIZE => self.initialize(&message, &awaited).await,
            INITIALIZED => self.confirm(&message).await,
            CANCELLED => self.cancel(&message).await,
            LISTEN => self.subscribe(&message, &awaited).await,
            // The server may be waiting for it in the middle of a handshake.
            _ if message.is_response => self.exchange(&self.current_session(), &message, &awaited).await,
            _ => self.request(&message, &awaited).await,
        };
        match outcome {
            Ok(()) => self.reporter.succeeded(&message.method),
            Err(failure) => self.fail(&message, &awaited, &failure).await,
        }
    }

    async fn request(self: &Arc<Self>, message: &Outgoing, awaited: &Awaited) -> Result<(), Failure> {
        let session = self.usable_session().await?;
        if let Err(failure) = self.exchange(&session, message, awaited).await {
            if message.is_modern && message.method == "tools/call" && failure.code() == Some(HEADER_MISMATCH) {
                self.learn_tool_headers(message).await.map_err(|_| failure)?;
            } else if !message.is_modern && self.has_expired(&session, &failure).await {
                session.end();
            } else {
                return Err(failure);
            }
            let session = self.usable_session().await?;
            self.exchange(&session, message, awaited).await?;
        }
        if message.is_modern && message.method == "tools/list" {
            self.mirror.learn(&awaited.answered("result"));
        }
        self.setup.lock().note(message, awaited);
        Ok(())
    }

    /// For a client that calls a tool which it has not listed through us, or whose definition has changed.
    async fn learn_tool_headers(self: &Arc<Self>, call: &Outgoing) -> Result<(), Failure> {
        let mut params = json!({"_meta": call.params()["_meta"]});
        if let Some(meta) = params["_meta"].as_object_mut() {
            meta.retain(|key, _| key.starts_with("io.modelcontextprotocol/"));
        }
        let session = self.current_session();
        for _ in 0..MOST_PAGES {
            let page = self.ask(&session, "tools/list", &params).await?;
            self.mirror.learn(&page);
            let Some(cursor) = page["nextCursor"].as_str() else {
                break;
            };
            params["cursor"] = cursor.into();
        }
        Ok(())
    }

    /// From 2026-07-28 on, closing the request's connection is the cancellation. Before, only the message is.
    async fn cancel(self: &Arc<Self>, message: &Outgoing) -> Result<(), Failure> {
        let session = self.current_session();
        let call = message.cancels.as_ref().and_then(|id| self.calls.find(id));
        let must_tell = match &call {
            Some(call) => call.is_sent() && (session.is_channel || !call.is_modern),
            None => session.version.get().is_some(),
        };
        let told = if must_tell {
            self.exchange(&session, message, &Awaited::default()).await
        } else {
            Ok(())
        };
        if let Some(call) = &call {
            self.calls.give_up(call);
        }
        told
    }

    /// A subscription changes nothing on the server, so one that breaks off is made again.
    async fn subscribe(self: &Arc<Self>, message: &Outgoing, awaited: &Awaited) -> Result<(), Failure> {
        let mut resumption = Resumption::default();
        let mut was_open = false;
        loop {
            let began = Instant::now();
            match self.request(message, awaited).await {
                Err(Failure::BrokenOff) => was_open = true,
                Err(failure) if was_open && failure.may_pass() => {}
                outcome => return outcome,
            }
            if began.elapsed() > STEADY {
                resumption.went_well();
            }
            resumption.wait().await;
        }
    }
}
