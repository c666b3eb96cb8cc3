//! What `connect` reads from its environment and writes to the log. Protect writes the one and shows the other.
//!
//! Gemini CLI drops variables with words such as TOKEN, KEY or AUTH in their names, so these names have none.

/// The server's URL, when it is not an argument.
pub const URL: &str = "AGENT_FIREWALL_URL";
/// With a number after it, holds `Name: value`.
pub const HEADER: &str = "AGENT_FIREWALL_HEADER_";
/// With a number after it, holds `Name: VARIABLE`. The header's value is that variable's.
pub const HEADER_FROM: &str = "AGENT_FIREWALL_HEADER_FROM_";
/// Names the variable that holds a bearer token.
pub const BEARER_FROM: &str = "AGENT_FIREWALL_BEARER_FROM";

/// What a host that clears the environment must pass on, for a server behind a company's proxy or certificates.
pub const NETWORK_VARIABLES: [&str; 9] = [
    "HTTPS_PROXY",
    "https_proxy",
    "ALL_PROXY",
    "all_proxy",
    "NO_PROXY",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CODEX_CA_CERTIFICATE",
];

/// The reason of the event that says that a server wants an OAuth sign-in.
pub const NEEDS_SIGN_IN: &str = "upstream needs OAuth";
/// The reason of the event that says that a server turned down the credentials that it was sent.
pub const CREDENTIALS_REFUSED: &str = "upstream refused the credentials";
/// The reason of the event that ends either of the two above.
pub const ANSWERS_AGAIN: &str = "upstream answers again";

/// A path segment of this length may be a key. Words and version numbers are shorter.
const SHORTEST_KEY: usize = 16;

/// Whether a URL must stay out of the arguments, which every account on the machine can read.
pub fn may_hold_secret(url: &str) -> bool {
    let mut path = url.splitn(4, '/').skip(3).flat_map(|path| path.split('/'));
    url.contains(['@', '?', '#', '$', '%', '=']) || path.any(|segment| segment.len() >= SHORTEST_KEY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_address_is_safe_to_show() {
        for url in ["https://a-long-name-of-a-host.example/v1/mcp", "http://127.0.0.1:3000"] {
            assert!(!may_hold_secret(url), "{url}");
        }
        for url in [
            "https://me:word@example.com/mcp",
            "https://example.com/mcp?key=1",
            "https://example.com/${env:PLACE}",
            "https://example.com/s/c2VjcmV0LXBhdGgta2V5/mcp",
        ] {
            assert!(may_hold_secret(url), "{url}");
        }
    }
}
