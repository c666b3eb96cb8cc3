//! The two server-sent event streams.

use std::sync::Arc;

use af_engine::Event;
use af_proxy::http::Stopping;
use af_store::{Filter, Page};
use axum::extract::{Extension, Query, State};
use axum::response::IntoResponse;
use axum::response::sse::{Event as Message, KeepAlive, Sse};
use futures_util::{Stream, StreamExt, stream};
use tokio::sync::mpsc::{self, error::TrySendError};

use super::Site;
use super::compatible::Limit;
use crate::api::Notice;
use crate::failure::Result;

/// A reader that falls this far behind is cut off, and catches up when it reconnects.
const BACKLOG: usize = 64;
const RECENT: u32 = 200;
const MAX_RECENT: u32 = 5000;
const BATCH: u32 = 500;

pub(super) async fn notices(
    State(site): State<Arc<Site>>,
    Extension(stopping): Extension<Stopping>,
) -> impl IntoResponse {
    let (sender, mut receiver) = mpsc::channel(BACKLOG);
    site.control
        .subscribe(move |notice| sender.try_send(Message::default().json_data(notice)).is_ok());
    respond(stream::poll_fn(move |context| receiver.poll_recv(context)), stopping)
}

/// Reads the log itself whenever a notice says that it has grown, so that a slow reader misses nothing.
pub(super) async fn log(
    State(site): State<Arc<Site>>,
    Query(Limit { limit }): Query<Limit>,
    Extension(stopping): Extension<Stopping>,
) -> Result<impl IntoResponse> {
    let (sender, grown) = mpsc::channel(1);
    site.control.subscribe(move |notice| match notice {
        Notice::Events { .. } => !matches!(sender.try_send(()), Err(TrySendError::Closed(()))),
        _ => !sender.is_closed(),
    });
    let recent = i64::from(limit.unwrap_or(RECENT).min(MAX_RECENT));
    let start = site.run(move |control| Ok(control.db()?.last_seq()? - recent)).await?;
    let batches = stream::unfold((site, grown, start), |(site, mut grown, seq)| async move {
        loop {
            let read = site.run(move |control| {
                let db = control.db()?;
                // A log that was replaced counts from 1 again.
                let seq = if db.last_seq()? < seq { 0 } else { seq };
                Ok(db.events(&Filter::default(), Page::After { seq, limit: BATCH })?)
            });
            let events = read.await.ok()?;
            match events.last().map(|event| event.seq) {
                Some(last) => return Some((stream::iter(events), (site, grown, last))),
                None => grown.recv().await?,
            }
        }
    });
    Ok(respond(
        batches
            .flatten()
            .map(|event: Event| Message::default().event("log").json_data(event)),
        stopping,
    ))
}

/// Opens with a comment, since some browsers report a stream as open only once it has a body.
fn respond(
    messages: impl Stream<Item = Result<Message, axum::Error>> + Send + 'static,
    stopping: Stopping,
) -> impl IntoResponse {
    let messages = messages.take_until(stopping.begun());
    Sse::new(stream::iter([Ok(Message::default().comment("ready"))]).chain(messages)).keep_alive(KeepAlive::default())
}
