//! The server to reach, and the headers to send it. Both may hold secrets, so no error repeats them.

use std::collections::BTreeMap;

use af_engine::bridge::{BEARER_FROM, HEADER, HEADER_FROM, URL};
use af_engine::secrets::{self, MASK};
use axum::http::header::{AUTHORIZATION, USER_AGENT};
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use crate::http::headers;
use crate::http::upstream::{self, BadUrl};

/// Shorter parts of a header or an address are words such as `Bearer` and `mcp`.
const SHORTEST_SECRET: usize = 8;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum HttpTransport {
    /// Streamable HTTP, or HTTP+SSE if the server turns that down.
    #[default]
    Auto,
    Streamable,
    Sse,
}

impl std::str::FromStr for HttpTransport {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "http" => Ok(Self::Streamable),
            "sse" => Ok(Self::Sse),
            _ => Err("expected auto, http or sse"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error("no server was given: name its URL as an argument, or in {URL}")]
    NoUrl,
    #[error("the server's address {0}")]
    Url(#[from] BadUrl),
    #[error("{0} must hold one HTTP header, as `Name: value`")]
    Header(String),
    #[error("the variable that {BEARER_FROM} names is not set, so there is no token to send")]
    NoToken,
}

pub struct Target {
    pub(crate) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) transport: HttpTransport,
}

impl Target {
    /// Takes the headers from `variables`, and the URL too unless it is given.
    pub fn new(
        url: Option<&str>,
        transport: HttpTransport,
        variables: &BTreeMap<String, String>,
    ) -> Result<Self, TargetError> {
        let filled = |name: &str| Some(variables.get(name.trim())?.trim()).filter(|value| !value.is_empty());
        let url = upstream::parse_url(url.or(filled(URL)).ok_or(TargetError::NoUrl)?)?;
        let mut headers = HeaderMap::new();
        for (variable, text) in numbered(variables, HEADER) {
            let (name, value) = split(variable, text)?;
            headers.append(name, header_value(variable, value)?);
        }
        for (variable, text) in numbered(variables, HEADER_FROM) {
            let (name, source) = split(variable, text)?;
            if let Some(value) = filled(source) {
                headers.insert(name, header_value(variable, value)?);
            }
        }
        if let Some(source) = filled(BEARER_FROM) {
            let token = filled(source).ok_or(TargetError::NoToken)?;
            headers.insert(AUTHORIZATION, header_value(BEARER_FROM, &format!("Bearer {token}"))?);
        }
        headers::strip_connection(&mut headers);
        headers::strip_encoding(&mut headers);
        headers::offer_only_known_codings(&mut headers);
        headers
            .entry(USER_AGENT)
            .or_insert(HeaderValue::from_static(upstream::USER_AGENT));
        Ok(Self {
            url,
            headers,
            transport,
        })
    }

    /// The host and port: all of the address that is safe to show.
    pub fn label(&self) -> &str {
        upstream::label(&self.url)
    }

    pub(super) fn sends_credentials(&self) -> bool {
        self.url.password().is_some() || self.headers.keys().any(|name| secrets::is_secret_key(name.as_str()))
    }

    /// A server's error page may quote the request. This takes our part of it out.
    pub(super) fn without_secrets(&self, text: &str) -> String {
        let given = self.headers.values().filter(|value| value.is_sensitive());
        let words = given.flat_map(|value| value.to_str().unwrap_or_default().split([' ', ';', '=']));
        let address = self.url[url::Position::BeforePath..].split(['/', '?', '&', '=']);
        let parts = words.chain(address).chain(self.url.password());
        let text = parts
            .filter(|part| part.len() >= SHORTEST_SECRET)
            .fold(text.to_owned(), |text, part| text.replace(part, MASK));
        secrets::mask(&text).into_owned()
    }
}

/// The variables that are named `prefix` and a number, in the numbers' order.
fn numbered<'a>(variables: &'a BTreeMap<String, String>, prefix: &str) -> Vec<(&'a String, &'a String)> {
    let number = |name: &str| name.strip_prefix(prefix)?.parse::<u32>().ok();
    let mut found: Vec<_> = variables.iter().filter(|(name, _)| number(name).is_some()).collect();
    found.sort_by_key(|(name, _)| number(name));
    found
}

fn split<'a>(variable: &str, text: &'a str) -> Result<(HeaderName, &'a str), TargetError> {
    text.split_once(':')
        .and_then(|(name, value)| Some((name.trim().parse().ok()?, value)))
        .ok_or_else(|| TargetError::Header(variable.into()))
}

fn header_value(variable: &str, text: &str) -> Result<HeaderValue, TargetError> {
    let mut value =
        HeaderValue::from_bytes(text.trim().as_bytes()).map_err(|_| TargetError::Header(variable.into()))?;
    value.set_sensitive(true);
    Ok(value)
}
