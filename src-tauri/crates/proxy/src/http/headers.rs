//! The few changes that we make to headers. All others pass as they are.

use axum::http::header::{
    ACCEPT_ENCODING, CONNECTION, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, EXPECT, PROXY_AUTHENTICATE,
    PROXY_AUTHORIZATION, SET_COOKIE, TE, TRAILER, TRANSFER_ENCODING, UPGRADE,
};
use axum::http::{HeaderMap, HeaderName, HeaderValue};

use super::body::Decoder;

pub const EVENT_STREAM: &str = "text/event-stream";
pub const JSON: HeaderValue = HeaderValue::from_static("application/json");
/// What a client must accept in answer to a POST.
pub const JSON_OR_EVENTS: HeaderValue = HeaderValue::from_static("application/json, text/event-stream");

pub const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
pub const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
pub const METHOD: HeaderName = HeaderName::from_static("mcp-method");
pub const NAME: HeaderName = HeaderName::from_static("mcp-name");
pub const PARAM_PREFIX: &str = "mcp-param-";
pub const LAST_EVENT: HeaderName = HeaderName::from_static("last-event-id");

/// Removes the headers that describe one connection rather than the message.
pub fn strip_connection(headers: &mut HeaderMap) {
    for name in list(headers, &CONNECTION) {
        headers.remove(name);
    }
    if headers.remove(TRANSFER_ENCODING).is_some() {
        headers.remove(CONTENT_LENGTH);
    }
    for name in [
        CONNECTION,
        EXPECT,
        PROXY_AUTHENTICATE,
        PROXY_AUTHORIZATION,
        TE,
        TRAILER,
        UPGRADE,
    ] {
        headers.remove(name);
    }
    headers.remove("keep-alive");
    headers.remove("proxy-connection");
}

/// For a body that we pass on decompressed, and perhaps edited.
pub fn strip_encoding(headers: &mut HeaderMap) {
    headers.remove(CONTENT_ENCODING);
    headers.remove(CONTENT_LENGTH);
}

/// Withdraws the offer of any compression that we could not look into.
pub fn offer_only_known_codings(headers: &mut HeaderMap) {
    let mut offers = list(headers, &ACCEPT_ENCODING);
    let offered = offers.len();
    offers.retain(|offer| Decoder::knows(offer.split(';').next().unwrap_or_default()));
    if offers.len() < offered {
        let known = HeaderValue::try_from(offers.join(", "))
            .ok()
            .filter(|value| !value.is_empty());
        headers.insert(ACCEPT_ENCODING, known.unwrap_or(HeaderValue::from_static("identity")));
    }
}

/// Every `Content-Type`, in lower case.
pub fn content_type(headers: &HeaderMap) -> String {
    list(headers, &CONTENT_TYPE).join(",").to_ascii_lowercase()
}

/// Leaves the receiver one way to read a body, the way we read it: a second type or another charset could
/// make the same bytes say something else.
pub fn pin_content_type(headers: &mut HeaderMap) {
    let declared = content_type(headers);
    let (essence, parameters) = declared.split_once([';', ',']).unwrap_or((&declared, ""));
    if !["", "charset=utf-8"].contains(&parameters.trim()) {
        let pinned = if declared.contains(EVENT_STREAM) {
            EVENT_STREAM
        } else {
            essence
        };
        headers.remove(CONTENT_TYPE);
        headers.extend(HeaderValue::try_from(pinned).map(|value| (CONTENT_TYPE, value)));
    }
}

/// All routes share our origin, so a client would offer one route's cookies to the others.
pub fn scope_cookies(headers: &mut HeaderMap, path: &str) {
    let is_scope = |attribute: &&[u8]| {
        let attribute = attribute.trim_ascii().to_ascii_lowercase();
        attribute.starts_with(b"path") || attribute.starts_with(b"domain")
    };
    let own_scope = format!(" Path={path}");
    let scope = |cookie: &HeaderValue| {
        let mut parts = cookie.as_bytes().split(|byte| *byte == b';');
        let pair = parts.next();
        let kept = pair
            .into_iter()
            .chain(parts.filter(|part| !is_scope(part)))
            .chain([own_scope.as_bytes()]);
        HeaderValue::from_bytes(&kept.collect::<Vec<_>>().join(&b';')).ok()
    };
    let scoped: Vec<_> = headers.get_all(SET_COOKIE).iter().filter_map(scope).collect();
    headers.remove(SET_COOKIE);
    for cookie in scoped {
        headers.append(SET_COOKIE, cookie);
    }
}

/// The items of a header that may be repeated, or hold several between commas.
fn list(headers: &HeaderMap, name: &HeaderName) -> Vec<String> {
    let items = headers
        .get_all(name)
        .iter()
        .flat_map(|value| value.as_bytes().split(|byte| *byte == b','));
    items
        .map(|item| String::from_utf8_lossy(item).trim().to_owned())
        .collect()
}
