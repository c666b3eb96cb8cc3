//! Keeps web pages away from a local listener by checking `Host` and `Origin`.

use std::net::IpAddr;

use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};

/// Who may use a listener. The default admits programs, and pages that the listener itself served.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Access {
    /// Other origins whose pages may call us: whole values, in any letter case, or `*`.
    pub origins: Vec<String>,
    /// Names that we may be called by, besides `localhost` and IP addresses, or `*`.
    pub hosts: Vec<String>,
}

/// Why a request was turned away. As a response it is a 403.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Denied {
    #[error("forbidden: the Host header is not localhost, an IP address or an allowed name")]
    Host,
    #[error("forbidden: this web page's origin is not allowed")]
    Origin,
}

impl IntoResponse for Denied {
    fn into_response(self) -> Response {
        (StatusCode::FORBIDDEN, format!("{self}\n")).into_response()
    }
}

impl Access {
    pub fn check(&self, headers: &HeaderMap) -> Result<(), Denied> {
        let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text(HOST.as_str())
            .filter(|host| self.answers_to(host))
            .ok_or(Denied::Host)?;
        let admitted = match text(ORIGIN.as_str()) {
            Some(origin) => origin.eq_ignore_ascii_case(&format!("http://{host}")) || listed(&self.origins, origin),
            // Images and scripts are fetched without an Origin, but browsers still say who asked.
            None => {
                !matches!(text("sec-fetch-site"), Some("cross-site" | "same-site"))
                    || text("sec-fetch-mode") == Some("navigate")
            }
        };
        if admitted { Ok(()) } else { Err(Denied::Origin) }
    }

    /// DNS rebinding needs a name that the attacker controls, so any address is safe.
    fn answers_to(&self, host: &str) -> bool {
        host.parse::<Authority>().is_ok_and(|authority| {
            let name = authority.host();
            !host.contains('@')
                && (name.eq_ignore_ascii_case("localhost")
                    || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
                    || listed(&self.hosts, name))
        })
    }
}

fn listed(list: &[String], value: &str) -> bool {
    list.iter()
        .map(|item| item.trim().trim_end_matches('/'))
        .any(|item| item == "*" || (!item.is_empty() && item.eq_ignore_ascii_case(value)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(access: &Access, headers: &[(&'static str, &str)]) -> Result<(), Denied> {
        let mut map = HeaderMap::new();
        for (name, value) in headers {
            map.insert(*name, value.parse().unwrap());
        }
        access.check(&map)
    }

    #[test]
    fn only_names_that_cannot_be_rebound_are_accepted() {
        let access = Access {
            hosts: vec!["Build.lan".into()],
            ..Access::default()
        };
        for host in [
            "localhost",
            "LOCALHOST:80",
            "127.0.0.1:17880",
            "[::1]:17880",
            "build.lan:1",
        ] {
            assert_eq!(check(&access, &[("host", host)]), Ok(()), "{host}");
        }
        for host in [
            "evil.test",
            "localhost.evil.test",
            "127.0.0.1.evil.test:1",
            "evil.test@localhost",
            "",
        ] {
            assert_eq!(check(&access, &[("host", host)]), Err(Denied::Host), "{host}");
        }
        assert_eq!(check(&access, &[]), Err(Denied::Host));
    }

    #[test]
    fn an_origin_must_be_our_own_or_listed() {
        let access = Access {
            origins: vec!["http://Localhost:1234/".into()],
            ..Access::default()
        };
        let from = |origin| check(&access, &[("host", "127.0.0.1:1"), ("origin", origin)]);
        assert_eq!(from("http://127.0.0.1:1"), Ok(()));
        assert_eq!(from("http://localhost:1234"), Ok(()));
        for origin in [
            "null",
            "",
            "http://127.0.0.1:2",
            "http://localhost:12345",
            "https://evil.test",
        ] {
            assert_eq!(from(origin), Err(Denied::Origin), "{origin}");
        }
    }

    #[test]
    fn another_site_may_link_to_us_but_not_embed_us() {
        let by = |mode| {
            check(
                &Access::default(),
                &[
                    ("host", "localhost"),
                    ("sec-fetch-site", "cross-site"),
                    ("sec-fetch-mode", mode),
                ],
            )
        };
        assert_eq!(by("navigate"), Ok(()));
        assert_eq!(by("no-cors"), Err(Denied::Origin));
    }
}
