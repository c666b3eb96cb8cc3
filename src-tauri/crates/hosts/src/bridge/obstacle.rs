//! Why a remote server's entry must stay as it is.

use af_engine::secrets::is_secret_key;

use super::{BEARER_VARIABLE, HEADER_VARIABLES};
use crate::document::{Format, Kind, Node};
use crate::entry::Entry;
use crate::variables;

pub(crate) const OAUTH: &str = "It signs in with OAuth, which only the host can do.";
const OAUTH_KEYS: [&str; 6] = [
    "auth",
    "oauth",
    "oauthClientId",
    "oauth_resource",
    "authProviderType",
    "scopes",
];
const HELPER_KEYS: [&str; 2] = ["headersHelper", "http_headers_helper"];

pub(crate) fn obstacle(entry: &Entry<'_>, url: &str) -> Option<&'static str> {
    let host = entry.file.host;
    let holder = entry.holder;
    let is_set = |node: &Node| node.kind != Kind::Bool(false) && !node.has("enabled", false);
    let has_variable = variables::has_any(url);
    let is_http = match url::Url::parse(url) {
        Ok(url) => matches!(url.scheme(), "http" | "https"),
        Err(_) => has_variable,
    };
    let is_withheld = |name: &str| host.withheld_variables.iter().any(|start| name.starts_with(start));
    let values = entry.header_fields().iter().filter_map(Node::text);
    if host.url_keys.is_empty() {
        Some("This host does not use `url` entries. Reach the server with `agent-firewall connect URL` as its command.")
    } else if OAUTH_KEYS.iter().any(|key| holder.get(key).is_some_and(is_set)) {
        Some(OAUTH)
    } else if HELPER_KEYS.iter().any(|key| holder.get(key).is_some()) {
        Some("A helper makes its headers, and only the host runs that.")
    } else if !is_http || !entry.type_field().is_none_or(is_http_type) {
        Some("Only http and https addresses can go through the firewall.")
    } else if has_variable && !entry.sends_credentials() && !has_key_in_query(url) {
        Some("Only the host can fill in the variable in its URL, so we cannot tell whether it needs a sign-in.")
    } else if values.chain([url]).flat_map(variables::names).any(is_withheld) {
        Some("It names a credential that the host keeps from remote servers, but would hand to a local one.")
    } else if holder.text_at("environment_id").is_some_and(|place| place != "local") {
        Some("It is reached from another machine, where the firewall is not installed.")
    } else if !has_plain_layout(entry) {
        Some("Its entry has a second address, fields of a local server, or headers that are not plain text.")
    } else {
        None
    }
}

/// Hosts, and the snippets that users paste, spell streamable HTTP in many ways.
fn is_http_type(kind: &Node) -> bool {
    let kind = kind
        .text()
        .unwrap_or_default()
        .to_ascii_lowercase()
        .replace(['-', '_'], "");
    ["http", "sse", "streamablehttp", "httpstream", "remote", "url"].contains(&kind.as_str())
}

fn has_key_in_query(url: &str) -> bool {
    let query = url.split_once('?').map_or("", |(_, query)| query);
    let mut pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    pairs.any(|(name, _)| name == "key" || is_secret_key(name))
}

fn has_plain_layout(entry: &Entry<'_>) -> bool {
    let host = entry.file.host;
    let holder = entry.holder;
    let count = |keys: &[&str]| {
        holder
            .fields()
            .iter()
            .filter(|node| keys.contains(&node.key.as_str()))
            .count()
    };
    let is_header = |node: &Node| {
        let is_name = node.key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        is_name && !node.key.is_empty() && node.text().is_some()
    };
    let holds_headers = |key: &&str| {
        count(&[key]) <= 1
            && holder
                .get(key)
                .is_none_or(|map| map.is_map() && map.fields().iter().all(is_header))
    };
    let can_extend = |env: &Node| entry.document.format == Format::Json && env.is_map();
    count(&[host.url_keys, &["url"]].concat()) == 1
        && count(&["command", "args", "env_vars"]) == 0
        && [host.fields.headers, HEADER_VARIABLES].iter().all(holds_headers)
        && holder.get(BEARER_VARIABLE).is_none_or(|name| name.text().is_some())
        && holder.get(host.fields.env).is_none_or(can_extend)
        && entry.document.can_swap_fields(holder)
}

impl Entry<'_> {
    /// Whether it authenticates by a header, and so not by OAuth.
    pub fn sends_credentials(&self) -> bool {
        let from_variables = self.holder.get(HEADER_VARIABLES).map_or(&[][..], Node::fields);
        let mut headers = self.header_fields().iter().chain(from_variables);
        self.holder.get(BEARER_VARIABLE).is_some() || headers.any(|header| is_secret_key(&header.key))
    }

    pub fn header_fields(&self) -> &[Node] {
        let headers = self.holder.get(self.file.host.fields.headers);
        headers.map_or(&[][..], Node::fields)
    }

    pub fn type_field(&self) -> Option<&Node> {
        super::TYPE_KEYS.iter().find_map(|key| self.holder.get(key))
    }
}
