//! An upstream's event stream. Each event is judged and sent on as it arrives.

use std::pin::Pin;

use af_engine::Direction;
use af_engine::json::MAX_BYTES;
use axum::body::{Body, BodyDataStream};
use axum::response::Response;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use super::body::Decoder;
use super::checkpoint::{Judged, Outcome, judge};
use super::exchange::Exchange;
use super::headers;
use super::reply::{messages, relay_unread};
use super::sessions::{Channel, Channels};
use super::sse::{Event, Parser};
use super::upstream::{self, UPSTREAM_ERROR, UpstreamError};
use crate::conversation::LOOK_AT_LISTS;

/// Events that may wait for a classifier, and replies of ours that may wait for the client.
const BACKLOG: usize = 64;

pub fn relay(mut exchange: Exchange, response: Response) -> Response {
    let decoder = match Decoder::new(response.headers()) {
        Ok(decoder) => decoder,
        Err(error) => return relay_unread(&exchange, &error, response),
    };
    let (mut head, body) = response.into_parts();
    headers::strip_encoding(&mut head.headers);
    let refusals = exchange.refusals.take().map(|refusals| Ok(as_events(&refusals)));
    let pump = Pump {
        stopping: Box::pin(exchange.proxy.stopping.clone().begun()),
        exchange,
        upstream: Some(body.into_data_stream()),
        decoder,
        parser: Parser::new(MAX_BYTES),
        held: JoinSet::new(),
        channel: None,
        failure: None,
        next_look: Instant::now() + LOOK_AT_LISTS,
    };
    let events = stream::unfold(Box::new(pump), async |mut pump| {
        pump.next().await.transpose().map(|item| (item, pump))
    });
    Response::from_parts(head, Body::from_stream(stream::iter(refusals).chain(events)))
}

/// One event for each message, since clients do not expect a batch in an event.
fn as_events(json: &[u8]) -> Bytes {
    messages(json)
        .iter()
        .flat_map(|message| Event::message(message.as_bytes()))
        .collect()
}

/// Runs only while the client reads, so a slow client slows the upstream instead of filling our memory.
struct Pump {
    exchange: Exchange,
    /// `None` once it has ended.
    upstream: Option<BodyDataStream>,
    decoder: Decoder,
    parser: Parser,
    held: JoinSet<(Event, Outcome)>,
    /// Once the server has named an HTTP+SSE endpoint: our token for it, and our own messages to the client.
    channel: Option<(String, mpsc::Receiver<Vec<u8>>)>,
    stopping: Pin<Box<dyn Future<Output = ()> + Send>>,
    /// Why the upstream broke off. The client learns it after the events that came before.
    failure: Option<UpstreamError>,
    /// When to see whether the client's lists are outdated.
    next_look: Instant,
}

impl Pump {
    async fn next(&mut self) -> Result<Option<Bytes>, UpstreamError> {
        loop {
            let has_room = self.held.len() < BACKLOG;
            if has_room && let Some(event) = self.next_event()? {
                match self.pass(event).await? {
                    Some(bytes) => return Ok(Some(bytes)),
                    None => continue,
                }
            }
            if self.upstream.is_none() && self.held.is_empty() {
                return self.end();
            }
            tokio::select! {
                Some(chunk) = async { Some(self.upstream.as_mut()?.next().await) }, if has_room => self.receive(chunk),
                Some(reply) = async { self.channel.as_mut()?.1.recv().await } => return Ok(Some(as_events(&reply))),
                Some(decided) = self.held.join_next() => {
                    let (event, outcome) = decided.map_err(|error| self.error(error))?;
                    return Ok(Some(self.apply(&event, outcome)));
                }
                () = sleep_until(self.next_look) => {
                    self.next_look = Instant::now() + LOOK_AT_LISTS;
                    let changes = self.exchange.conversation.changed_lists();
                    if !changes.is_empty() {
                        return Ok(Some(changes.iter().flat_map(|change| Event::message(change.as_bytes())).collect()));
                    }
                }
                // A POST's stream ends with its answer, so it gets the time to finish. A GET's never would.
                () = &mut self.stopping, if self.exchange.method == axum::http::Method::GET => return Ok(None),
            }
        }
    }

    fn receive(&mut self, chunk: Option<Result<Bytes, axum::Error>>) {
        let decoded = match chunk {
            None => return self.upstream = None,
            Some(Err(_)) => Err(self.error("its event stream broke off, or stayed silent for too long")),
            Some(Ok(chunk)) => self.decoder.decode(chunk, MAX_BYTES).map_err(|error| self.error(error)),
        };
        match decoded {
            Ok(bytes) => self.parser.push(&bytes),
            Err(error) => {
                // Half an event is of no use to anyone.
                self.parser.rest();
                self.upstream = None;
                self.failure = Some(error);
            }
        }
    }

    fn next_event(&mut self) -> Result<Option<Event>, UpstreamError> {
        match self.parser.next_event() {
            Ok(None) if self.upstream.is_none() => Ok(self.parser.rest()),
            Ok(event) => Ok(event),
            Err(error) if self.exchange.checkpoint().refuses_unread(Direction::ToClient, &error) => {
                Err(self.error(error))
            }
            Err(_) => Ok(self.parser.rest()),
        }
    }

    /// What the client gets for an event, unless the event is held.
    async fn pass(&mut self, event: Event) -> Result<Option<Bytes>, UpstreamError> {
        let data = event.data();
        if event.name() == b"endpoint" {
            let ours = self.open_channel(&data)?;
            return Ok(Some(event.rebuilt(Some(ours.as_bytes()))));
        }
        // Servers keep a stream alive with events of other types. One that could be a message is judged anyway.
        let is_message = !data.trim_ascii().is_empty() && (event.name() == b"message" || data.contains(&b'{'));
        if !is_message {
            return Ok(Some(self.apply(
                &event,
                Outcome {
                    forward: Some(data),
                    reply: None,
                },
            )));
        }
        match judge(&self.exchange.conversation, Direction::ToClient, data).await {
            Judged::Now(outcome) => Ok(Some(self.apply(&event, outcome))),
            Judged::Held(held) => {
                self.held.spawn(async move { (event, held.outcome().await) });
                Ok(None)
            }
        }
    }

    /// A dropped message leaves its id behind, so that a client which resumes does not ask for it again.
    fn apply(&self, event: &Event, Outcome { forward, reply }: Outcome) -> Bytes {
        if let Some(reply) = reply {
            self.exchange.answer_server(reply);
        }
        let is_unchanged = forward.as_ref().is_some_and(|data| *data == event.data());
        if is_unchanged && !(event.is_ambiguous() && self.exchange.enforcing()) {
            event.raw()
        } else {
            event.rebuilt(forward.as_deref())
        }
    }

    /// Returns the address that the client gets instead of `endpoint`, which would lead round us.
    fn open_channel(&mut self, endpoint: &[u8]) -> Result<String, UpstreamError> {
        let exchange = &self.exchange;
        let endpoint = upstream::endpoint(&exchange.url, endpoint)
            .map_err(|cause| self.error(cause))
            .inspect_err(|error| exchange.checkpoint().report(UPSTREAM_ERROR, error))?;
        let (stream, replies) = mpsc::channel(BACKLOG);
        let channel = Channel {
            route_path: exchange.route.path.clone(),
            endpoint: endpoint.clone(),
            conversation: exchange.conversation.clone(),
            stream,
        };
        let token = exchange
            .proxy
            .channels
            .open(channel)
            .map_err(|error| self.error(error))?;
        let ours = format!("{}?{}{token}", exchange.route.path, Channels::PARAMETER);
        self.close_channel();
        self.channel = Some((token, replies));
        self.exchange.url = endpoint;
        Ok(ours)
    }

    fn close_channel(&mut self) -> bool {
        self.channel
            .take()
            .inspect(|(token, _)| self.exchange.proxy.channels.close(token))
            .is_some()
    }

    /// An HTTP+SSE session cannot be resumed, so its pending calls get an error instead of a long wait.
    fn end(&mut self) -> Result<Option<Bytes>, UpstreamError> {
        if self.close_channel() {
            let replies = self.exchange.conversation.abandon("the server closed its event stream");
            return Ok(Some(replies.iter().flat_map(|reply| as_events(reply)).collect()));
        }
        self.failure.take().map_or(Ok(None), Err)
    }

    fn error(&self, cause: impl ToString) -> UpstreamError {
        UpstreamError::new(&self.exchange.url, cause)
    }
}

impl Drop for Pump {
    fn drop(&mut self) {
        if self.close_channel() {
            self.exchange.conversation.abandon("the client closed its event stream");
        }
    }
}
