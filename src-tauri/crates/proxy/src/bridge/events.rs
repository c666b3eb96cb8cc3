//! Reads a response as server-sent events, and keeps what is needed to resume it.

use std::time::Duration;

use af_engine::json::{Document, MAX_BYTES};
use axum::body::BodyDataStream;
use axum::http::HeaderValue;
use axum::response::Response;
use futures_util::StreamExt;

use super::failure::Failure;
use crate::http::body::Decoder;
use crate::http::sse::{Event, Parser};

const FIRST_DELAY: Duration = Duration::from_millis(250);
const LONGEST_DELAY: Duration = Duration::from_secs(30);

pub struct Events {
    /// None once it has ended.
    body: Option<BodyDataStream>,
    decoder: Decoder,
    parser: Parser,
}

impl Events {
    pub fn new(response: Response) -> Result<Self, Failure> {
        Ok(Self {
            decoder: Decoder::new(response.headers()).map_err(Failure::other)?,
            body: Some(response.into_body().into_data_stream()),
            parser: Parser::new(MAX_BYTES),
        })
    }

    /// None when the stream has ended, or has broken off.
    pub async fn next(&mut self) -> Result<Option<Event>, Failure> {
        loop {
            if let Some(event) = self.parser.next_event().map_err(Failure::other)? {
                return Ok(Some(event));
            }
            let Some(body) = &mut self.body else {
                // Some servers leave out the last blank line. Half an event is of no use.
                return Ok(self.parser.rest().filter(|rest| Document::parse(&rest.data()).is_ok()));
            };
            match body.next().await {
                Some(Ok(chunk)) => {
                    let plain = self.decoder.decode(chunk, MAX_BYTES).map_err(Failure::other)?;
                    self.parser.push(&plain);
                }
                Some(Err(_)) | None => self.body = None,
            }
        }
    }
}

/// Where and when to take up a stream again.
#[derive(Default)]
pub struct Resumption {
    pub last_id: Option<HeaderValue>,
    /// The delay that the server asked for.
    retry: Option<Duration>,
    /// How many times we have waited since things last went well.
    waits: u32,
}

impl Resumption {
    pub fn note(&mut self, event: &Event) {
        if let Some(id) = event.id() {
            self.last_id = HeaderValue::from_bytes(id).ok().filter(|id| !id.is_empty());
        }
        self.retry = event.retry().or(self.retry);
    }

    /// Makes the next wait a short one again.
    pub fn went_well(&mut self) {
        self.waits = 0;
    }

    /// Waits twice as long each time, and never less than the server asked for.
    pub async fn wait(&mut self) {
        let doubled = FIRST_DELAY.saturating_mul(2_u32.saturating_pow(self.waits));
        let delay = doubled.max(self.retry.unwrap_or_default()).min(LONGEST_DELAY);
        self.waits = self.waits.saturating_add(1);
        tokio::time::sleep(delay).await;
    }
}
