//! One request to the proxy, on its way to the upstream.

use std::sync::Arc;

use af_engine::Direction;
use af_engine::bridge::NEEDS_SIGN_IN;
use axum::body::Body;
use axum::extract::Request;
use axum::http::header::{ACCEPT, CONTENT_TYPE, HOST, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use url::Url;

use super::body::{self, BodyError, Unread};
use super::checkpoint::{Checkpoint, Judged, Outcome, judge};
use super::front::{Proxy, plain};
use super::headers::{self, JSON, JSON_OR_EVENTS, LAST_EVENT, METHOD, NAME, PARAM_PREFIX, SESSION};
use super::routes::Route;
use super::sessions::{Channel, Channels, SessionKey};
use super::upstream::{self, LEAVES_ORIGIN, UPSTREAM_ERROR, UpstreamError};
use super::{reply, stream};
use crate::conversation::Conversation;

pub struct Exchange {
    pub proxy: Arc<Proxy>,
    pub route: Arc<Route>,
    pub conversation: Arc<Conversation>,
    pub method: Method,
    pub url: Url,
    /// As they go upstream.
    headers: HeaderMap,
    /// Set when the request is a message of an HTTP+SSE session.
    channel: Option<Channel>,
    /// The message that went upstream.
    pub sent: Bytes,
    /// Our replies to the part of a batch that did not go upstream, as a JSON array.
    pub refusals: Option<Vec<u8>>,
}

impl Exchange {
    pub async fn run(proxy: Arc<Proxy>, route: Arc<Route>, request: Request) -> Response {
        let (request, body) = request.into_parts();
        let mut headers = request.headers;
        headers::strip_connection(&mut headers);
        headers.remove(HOST);

        let query = request.uri.query();
        let channel = match query.and_then(|query| query.strip_prefix(Channels::PARAMETER)) {
            None => None,
            Some(token) => match proxy
                .channels
                .find(token)
                .filter(|channel| channel.route_path == route.path)
            {
                None => return plain(StatusCode::NOT_FOUND, "unknown session: its event stream has closed"),
                found => found,
            },
        };
        let (url, conversation) = if let Some(channel) = &channel {
            (channel.endpoint.clone(), channel.conversation.clone())
        } else {
            let mut url = route.url.clone();
            upstream::add_query(&mut url, query);
            let open = || Conversation::of_listener(proxy.guard.clone(), route.origin.clone());
            let session = headers.get(SESSION).map(|id| SessionKey::new(&route, id));
            (url, session.map_or_else(open, |key| proxy.sessions.join(key, open)))
        };
        let exchange = Self {
            proxy,
            route,
            conversation,
            method: request.method,
            url,
            headers,
            channel,
            sent: Bytes::new(),
            refusals: None,
        };
        exchange.admit(body).await
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            guard: self.proxy.guard.clone(),
            origin: self.route.origin.clone(),
        }
    }

    pub fn enforcing(&self) -> bool {
        self.proxy.guard.snapshot().enforces()
    }

    pub fn is_on_channel(&self) -> bool {
        self.channel.is_some()
    }

    async fn admit(mut self, body: Body) -> Response {
        if self.enforcing() {
            headers::offer_only_known_codings(&mut self.headers);
            headers::pin_content_type(&mut self.headers);
        }
        let message = match body::read_request(body, &self.headers, self.proxy.max_body).await {
            Ok(whole) => whole.plain,
            Err(unread) => return self.admit_unread(unread).await,
        };
        headers::strip_encoding(&mut self.headers);
        if message.is_empty() && self.method != Method::POST {
            return self.forward(message.into()).await;
        }
        let held = match judge(&self.conversation, Direction::ToServer, message).await {
            Judged::Now(outcome) => return self.deliver(outcome).await,
            Judged::Held(held) => held,
        };
        if self.is_on_channel() {
            // Clients post one message at a time, so waiting here would hold up the call's own cancellation.
            tokio::spawn(async move { self.deliver_late(held.outcome().await).await });
            StatusCode::ACCEPTED.into_response()
        } else if self.headers.contains_key(SESSION) {
            // In a session, a dropped connection is not a cancellation.
            let delivery = tokio::spawn(async move { self.deliver(held.outcome().await).await });
            delivery
                .await
                .unwrap_or_else(|error| plain(StatusCode::INTERNAL_SERVER_ERROR, error))
        } else {
            self.deliver(held.outcome().await).await
        }
    }

    async fn admit_unread(self, Unread { error, body }: Unread) -> Response {
        let (status, text) = match error {
            BodyError::Broken => return plain(StatusCode::BAD_REQUEST, error),
            BodyError::TooLarge(_) => (StatusCode::PAYLOAD_TOO_LARGE, "request too large"),
            BodyError::UnknownCoding | BodyError::Damaged => (StatusCode::UNSUPPORTED_MEDIA_TYPE, "request unreadable"),
        };
        if self.checkpoint().refuses_unread(Direction::ToServer, &error) {
            body::discard(body);
            return plain(status, format!("{text}: {error}"));
        }
        self.forward(upstream::streamed(body)).await
    }

    async fn deliver(mut self, Outcome { forward, mut reply }: Outcome) -> Response {
        if let Some(channel) = &self.channel
            && let Some(reply) = reply.take()
            && channel.stream.send(reply).await.is_err()
        {
            return StatusCode::NOT_FOUND.into_response();
        }
        match (forward, reply) {
            (Some(message), refusals) => {
                self.sent = message.clone();
                self.refusals = refusals;
                self.forward(message.into()).await
            }
            (None, Some(reply)) => ([(CONTENT_TYPE, JSON)], reply).into_response(),
            (None, None) if self.proxy.guard.options().legacy_replies && !self.is_on_channel() => {
                plain(StatusCode::FORBIDDEN, "blocked by MCP firewall")
            }
            (None, None) => StatusCode::ACCEPTED.into_response(),
        }
    }

    /// Delivers a message that we have already accepted, so that a failure can only be told on the stream.
    async fn deliver_late(self, outcome: Outcome) {
        let Some(channel) = self.channel.clone() else { return };
        let status = self.deliver(outcome).await.status();
        if !status.is_success() {
            for reply in channel
                .conversation
                .abandon(&format!("the server did not accept a message: {status}"))
            {
                channel.stream.send(reply).await.ok();
            }
        }
    }

    async fn forward(mut self, body: reqwest::Body) -> Response {
        let sent = self
            .proxy
            .upstream
            .send(self.method.clone(), &self.url, self.headers.clone(), body)
            .await;
        let response = match sent {
            Ok(response) => response,
            Err(error) => return self.fail(&error),
        };
        let status = response.status();
        // The client would follow it round us, taking its credentials along.
        if status.is_redirection() && status != StatusCode::NOT_MODIFIED {
            return self.fail(&UpstreamError::new(&self.url, LEAVES_ORIGIN));
        }
        self.url = response.url().clone();
        let mut response = upstream::relayed(response);
        self.track_session(status, response.headers());
        self.notice_oauth(status, response.headers());
        headers::scope_cookies(response.headers_mut(), &self.route.path);
        if self.enforcing() {
            headers::pin_content_type(response.headers_mut());
        }
        // Clients read the answer to a GET as events, whatever its type says.
        let is_stream =
            self.method == Method::GET || headers::content_type(response.headers()).contains(headers::EVENT_STREAM);
        if is_stream && status.is_success() {
            stream::relay(self, response)
        } else {
            reply::relay(self, response).await
        }
    }

    pub fn fail(&self, error: &UpstreamError) -> Response {
        self.checkpoint().report(UPSTREAM_ERROR, error);
        plain(StatusCode::BAD_GATEWAY, error)
    }

    fn track_session(&mut self, status: StatusCode, response: &HeaderMap) {
        let key = |id| SessionKey::new(&self.route, id);
        if let Some(id) = self.headers.get(SESSION) {
            if status == StatusCode::NOT_FOUND || (self.method == Method::DELETE && status.is_success()) {
                self.proxy.sessions.forget(key(id));
            }
        } else if let Some(id) = response.get(SESSION) {
            self.proxy.sessions.join(key(id), || self.conversation.clone());
            self.headers.insert(SESSION, id.clone());
        }
    }

    fn notice_oauth(&self, status: StatusCode, response: &HeaderMap) {
        let names_metadata = |value: &HeaderValue| value.to_str().is_ok_and(|text| text.contains("resource_metadata"));
        if status == StatusCode::UNAUTHORIZED && response.get_all(WWW_AUTHENTICATE).iter().any(names_metadata) {
            let advice = "The server asks for an OAuth login, which cannot be done through the firewall. \
                          Unprotect this server, or give it a token in a header.";
            self.checkpoint().report(NEEDS_SIGN_IN, &advice);
        }
    }

    /// Answers, in the client's stead and with its credentials, a request of the server that we refused.
    pub fn answer_server(&self, reply: Vec<u8>) {
        let mut headers = self.headers.clone();
        let mirrored =
            |name: &&HeaderName| [METHOD, NAME, LAST_EVENT].contains(*name) || name.as_str().starts_with(PARAM_PREFIX);
        for name in self.headers.keys().filter(mirrored) {
            headers.remove(name);
        }
        headers::strip_encoding(&mut headers);
        headers.insert(CONTENT_TYPE, JSON);
        headers.insert(ACCEPT, JSON_OR_EVENTS);
        let proxy = self.proxy.clone();
        let url = self.url.clone();
        let checkpoint = self.checkpoint();
        tokio::spawn(async move {
            if let Err(error) = proxy.upstream.send(Method::POST, &url, headers, reply.into()).await {
                checkpoint.report(UPSTREAM_ERROR, &error);
            }
        });
    }
}
