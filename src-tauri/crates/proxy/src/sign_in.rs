//! Finds out whether a remote MCP server wants an OAuth sign-in, which a config file seldom says.

use std::io::Read;
use std::thread;
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::{ACCEPT, HeaderMap, WWW_AUTHENTICATE};
use serde_json::{Value, json};
use url::Url;

use crate::http::headers::{EVENT_STREAM, JSON, JSON_OR_EVENTS};
use crate::http::upstream::{blocking_client, parse_url};

const TIMEOUT: Duration = Duration::from_secs(3);
const METADATA: &str = "/.well-known/oauth-protected-resource";
const LARGEST_METADATA: u64 = 64 << 10;

/// Whether the server challenges a `ping` or a GET, or publishes resource metadata. Nothing that it sends has an
/// effect. A server that cannot be reached counts as wanting no sign-in.
pub fn wants_sign_in(url: &str) -> bool {
    // RFC 6761 lets programs treat these names as absent without a lookup.
    let can_exist = |url: &Url| !url.domain().is_some_and(|name| name.ends_with(".invalid"));
    let url = parse_url(url).ok().filter(can_exist);
    url.and_then(|url| probe(&url)).unwrap_or_default()
}

/// Whether a response asks for credentials, or for a token with more scope.
pub(crate) fn is_challenge(status: StatusCode, headers: &HeaderMap) -> bool {
    let challenges = headers.get_all(WWW_AUTHENTICATE);
    let mut schemes = challenges.iter().map(|value| value.as_bytes().to_ascii_lowercase());
    status == StatusCode::UNAUTHORIZED
        || (status == StatusCode::FORBIDDEN && schemes.any(|scheme| scheme.starts_with(b"bearer")))
}

fn probe(url: &Url) -> Option<bool> {
    let client = blocking_client(url).ok()?;
    let send = |request: RequestBuilder| request.timeout(TIMEOUT).send().ok();
    let ping = json!({"jsonrpc": "2.0", "id": 0, "method": "ping"});
    let answer = send(client.post(url.clone()).header(ACCEPT, JSON_OR_EVENTS).json(&ping))?;
    if is_challenge(answer.status(), answer.headers()) {
        return Some(true);
    }
    // An HTTP+SSE server takes no POST at this address, so only a GET meets its check.
    let takes_posts = answer.status().is_success();
    let challenges_get = || {
        let stream = send(client.get(url.clone()).header(ACCEPT, EVENT_STREAM));
        stream.is_some_and(|stream| is_challenge(stream.status(), stream.headers()))
    };
    thread::scope(|scope| {
        let published = scope.spawn(|| publishes_metadata(&client, url));
        Some((!takes_posts && challenges_get()) || published.join().ok()?)
    })
}

/// Looks where clients do: under the server's path, then at the root, which may describe another server of the site.
fn publishes_metadata(client: &Client, url: &Url) -> bool {
    let path = url.path().trim_end_matches('/');
    let covers_server = |resource: Url| {
        let rest = path.strip_prefix(resource.path().trim_end_matches('/'));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    (!path.is_empty() && protected_resource(client, url, path).is_some())
        || protected_resource(client, url, "").is_some_and(covers_server)
}

fn protected_resource(client: &Client, url: &Url, path: &str) -> Option<Url> {
    let address = url.join(&format!("{METADATA}{path}")).ok()?;
    let response = client.get(address).header(ACCEPT, JSON).timeout(TIMEOUT).send().ok()?;
    let body = response.error_for_status().ok()?.take(LARGEST_METADATA);
    let metadata: Value = serde_json::from_reader(std::io::BufReader::new(body)).ok()?;
    metadata["resource"].as_str()?.parse().ok()
}
