//! Discovery over streamable HTTP.

use std::io::Read;
use std::time::Instant;

use af_engine::json::MAX_BYTES;
use af_engine::mcp::VERSION_KEY;
use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap};
use serde_json::{Value, json};

use super::DiscoverError;
use super::session::Channel;
use crate::http::headers::{JSON_OR_EVENTS, METHOD, SESSION, VERSION};
use crate::http::sse;
use crate::http::upstream::{blocking_client, parse_url, root_cause};

pub(super) struct Remote {
    client: Client,
    url: String,
    headers: HeaderMap,
    deadline: Instant,
    reply: Option<Reply>,
}

enum Reply {
    Whole(Value),
    Stream(Box<Response>, sse::Parser),
}

impl Remote {
    pub(super) fn new(url: &str, headers: &[(String, String)], deadline: Instant) -> Result<Self, DiscoverError> {
        let address = parse_url(url).map_err(|error| DiscoverError::Http(format!("its address {error}")))?;
        let client = blocking_client(&address)?;
        let parse =
            |(name, value): &(String, String)| match (name.parse::<reqwest::header::HeaderName>(), value.parse()) {
                (Ok(name), Ok(value)) => Ok((name, value)),
                _ => Err(DiscoverError::Http(format!("the header {name:?} is not valid"))),
            };
        let headers = headers.iter().map(parse).collect::<Result<_, _>>()?;
        Ok(Self {
            client,
            url: url.into(),
            headers,
            deadline,
            reply: None,
        })
    }

    fn request(&self, method: Method) -> RequestBuilder {
        let left = self.deadline.saturating_duration_since(Instant::now());
        self.client
            .request(method, &self.url)
            .headers(self.headers.clone())
            .timeout(left)
    }

    fn next_message(&mut self) -> Result<Value, DiscoverError> {
        let (mut response, mut parser) = match self.reply.take().ok_or(DiscoverError::Ended)? {
            Reply::Whole(message) => return Ok(message),
            Reply::Stream(response, parser) => (response, parser),
        };
        let mut buffer = [0; 16 * 1024];
        loop {
            while let Some(event) = parser
                .next_event()
                .map_err(|error| DiscoverError::Http(error.to_string()))?
            {
                if let Ok(message) = serde_json::from_slice(&event.data()) {
                    self.reply = Some(Reply::Stream(response, parser));
                    return Ok(message);
                }
            }
            match response.read(&mut buffer) {
                _ if Instant::now() >= self.deadline => return Err(DiscoverError::TimedOut),
                Ok(0) | Err(_) => return Err(DiscoverError::Ended),
                Ok(count) => parser.push(&buffer[..count]),
            }
        }
    }
}

impl Channel for Remote {
    fn send(&mut self, message: &Value) -> Result<(), DiscoverError> {
        let mut request = self.request(Method::POST).header(ACCEPT, JSON_OR_EVENTS).json(message);
        let method = message["method"].as_str();
        if let (Some(method), Some(version)) = (method, message["params"]["_meta"][VERSION_KEY].as_str()) {
            request = request.header(VERSION, version).header(METHOD, method);
        }
        let response = request.send()?;
        if let Some(session) = response.headers().get(SESSION) {
            self.headers.insert(SESSION, session.clone());
        }
        if method.is_none() || message["id"].is_null() {
            return Ok(());
        }
        let status = response.status();
        let kind = response.headers().get(CONTENT_TYPE);
        self.reply = Some(
            if kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
                Reply::Stream(Box::new(response), sse::Parser::new(MAX_BYTES))
            } else {
                let body = std::io::BufReader::new(response.take(MAX_BYTES as u64));
                let reply = serde_json::from_reader(body)
                    .ok()
                    .filter(|reply: &Value| reply["jsonrpc"] == "2.0");
                let refusal = || json!({"error": {"message": format!("HTTP {status}, with no JSON-RPC reply")}});
                Reply::Whole(reply.unwrap_or_else(refusal))
            },
        );
        Ok(())
    }

    fn receive(&mut self) -> Result<Value, DiscoverError> {
        let message = self.next_message()?;
        if let Some(version) = message["result"]["protocolVersion"]
            .as_str()
            .and_then(|version| version.parse().ok())
        {
            self.headers.insert(VERSION, version);
        }
        Ok(message)
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        if self.headers.contains_key(SESSION) {
            // A courtesy: the server would expire the session anyway.
            let _ = self.request(Method::DELETE).send();
        }
    }
}

impl From<reqwest::Error> for DiscoverError {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            Self::TimedOut
        } else {
            Self::Http(root_cause(error))
        }
    }
}
