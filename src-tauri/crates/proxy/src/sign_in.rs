//! Finds out whether a remote MCP server wants an OAuth sign-in, which a config file seldom says.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::blocking::Client;
use reqwest::header::ACCEPT;
use reqwest::redirect::Policy;
use serde_json::json;
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(3);

/// Sends one `ping`, which opens no session. A server that cannot be reached counts as wanting none.
pub fn wants_sign_in(url: &str) -> bool {
    // RFC 6761 lets programs treat these names as absent without a lookup.
    let can_exist = |url: &Url| !url.domain().is_some_and(|name| name.ends_with(".invalid"));
    Url::parse(url).ok().filter(can_exist).and_then(status) == Some(StatusCode::UNAUTHORIZED)
}

fn status(url: Url) -> Option<StatusCode> {
    af_guard::tls::install();
    let same_origin = Policy::custom(|hop| match hop.previous() {
        [first] if first.origin() == hop.url().origin() => hop.follow(),
        _ => hop.stop(),
    });
    let client = Client::builder().timeout(TIMEOUT).redirect(same_origin).build().ok()?;
    let ping = client
        .post(url)
        .json(&json!({"jsonrpc": "2.0", "id": 0, "method": "ping"}));
    Some(
        ping.header(ACCEPT, "application/json, text/event-stream")
            .send()
            .ok()?
            .status(),
    )
}
