//! An upstream's answer that is not an event stream.

use af_engine::Direction;
use af_engine::json::{Document, MAX_BYTES, Value};
use axum::body::Body;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::Response;
use bytes::Bytes;

use super::body::{self, BodyError, Unread};
use super::checkpoint::judge;
use super::exchange::Exchange;
use super::front::plain;
use super::headers::{self, JSON};
use super::upstream::UpstreamError;

pub async fn relay(exchange: Exchange, response: Response) -> Response {
    let (mut head, body) = response.into_parts();
    let content = match body::read(body, &head.headers, MAX_BYTES, exchange.proxy.idle).await {
        Ok(whole) => whole.plain,
        Err(Unread { error, body }) => return relay_unread(&exchange, &error, Response::from_parts(head, body)),
    };
    headers::strip_encoding(&mut head.headers);
    let is_awaited = || head.status.is_success() && head.status != StatusCode::ACCEPTED && exchange.awaits_answer();

    let mut content = if content.is_empty() {
        content
    } else if memchr::memmem::find(&content, b"\"jsonrpc\"").is_some() || is_awaited() {
        // Clients differ in the content types that they will parse, so the type does not count.
        let outcome = judge(&exchange.conversation, Direction::ToClient, content)
            .await
            .outcome()
            .await;
        if let Some(reply) = outcome.reply {
            exchange.answer_server(reply);
        }
        match outcome.forward {
            Some(message) => message,
            None if is_awaited() => {
                return exchange.fail(&UpstreamError::new(
                    &exchange.url,
                    "its answer is not a message that can be judged",
                ));
            }
            None => Bytes::new(),
        }
    } else if head.status.is_success() {
        content
    } else {
        // Clients put the text of an HTTP error in front of the model.
        exchange
            .checkpoint()
            .inspect_error(content, exchange.conversation.session(None))
            .await
    };
    if let Some(refusals) = exchange.refusals.filter(|_| head.status.is_success()) {
        let answers = [messages(&content), messages(&refusals)].concat();
        content = format!("[{}]", answers.join(",")).into();
        head.status = StatusCode::OK;
        head.headers.insert(CONTENT_TYPE, JSON);
    }
    Response::from_parts(head, Body::from(content))
}

/// The messages of a batch, or the one message, as they are spelt.
pub fn messages(json: &[u8]) -> Vec<String> {
    let Ok(document) = Document::parse(json) else {
        return Vec::new();
    };
    elements(document.root())
        .map(|message| message.raw().to_owned())
        .collect()
}

pub fn elements(root: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    root.items().chain(root.is_object().then_some(root))
}

pub fn relay_unread(exchange: &Exchange, error: &BodyError, response: Response) -> Response {
    if matches!(error, BodyError::Broken) {
        exchange.fail(&UpstreamError::new(&exchange.url, error))
    } else if exchange.checkpoint().refuses_unread(Direction::ToClient, error) {
        plain(StatusCode::BAD_GATEWAY, UpstreamError::new(&exchange.url, error))
    } else {
        response
    }
}

impl Exchange {
    /// Whether the client will take this body for the answer to its request.
    fn awaits_answer(&self) -> bool {
        let is_request = |message: Value| message.get("id").is_some() && message.get("method").is_some();
        !self.is_on_channel() && Document::parse(&self.sent).is_ok_and(|sent| elements(sent.root()).any(is_request))
    }
}
