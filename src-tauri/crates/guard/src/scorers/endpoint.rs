//! JSON over HTTP, with retries inside one deadline and connections kept open.

use std::io::Read;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::{ACCEPT, HeaderMap, RETRY_AFTER};
use reqwest::redirect::Policy;
use serde_json::Value;

use super::ScoreError;

const RETRIES: u32 = 2;
const MAX_REPLY_BYTES: u64 = 1 << 20;
/// No host waits longer for a call, and a larger figure could overflow the clock.
const MAX_TIMEOUT: Duration = Duration::from_secs(600);

pub struct Endpoint {
    timeout: Duration,
    client: OnceLock<Option<Client>>,
}

struct Failure {
    error: ScoreError,
    /// The pause that the service asked for.
    wait: Option<Duration>,
}

impl Endpoint {
    pub fn new(timeout: Duration) -> Self {
        Self {
            timeout: timeout.min(MAX_TIMEOUT),
            client: OnceLock::new(),
        }
    }

    /// Sends the request, again after a passing fault, and returns the JSON of a 2xx reply.
    pub fn call(&self, request: impl Fn(&Client) -> RequestBuilder) -> Result<Value, ScoreError> {
        let client = self.client.get_or_init(client).as_ref();
        let client = client.ok_or(ScoreError::Misconfigured(
            "the system's certificates could not be loaded",
        ))?;
        let deadline = Instant::now() + self.timeout;
        let left = || deadline.saturating_duration_since(Instant::now());
        let mut retries = 0;
        loop {
            let Failure { error, wait } = match self.attempt(request(client), left()) {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let wait = wait.unwrap_or((self.timeout / 16).min(Duration::from_millis(250)) * (1 << retries));
            if !may_pass(&error) || retries == RETRIES || wait >= left() {
                return Err(error);
            }
            std::thread::sleep(wait);
            retries += 1;
        }
    }

    fn attempt(&self, request: RequestBuilder, limit: Duration) -> Result<Value, Failure> {
        let started = Instant::now();
        let broke_off = || {
            let late = started.elapsed() >= limit;
            Failure {
                error: if late {
                    ScoreError::Timeout(self.timeout)
                } else {
                    ScoreError::Unreachable
                },
                wait: None,
            }
        };
        let reply = request
            .header(ACCEPT, "application/json")
            .timeout(limit)
            .send()
            .map_err(|error| {
                let invalid = ScoreError::Misconfigured("its address, key or a header is not valid");
                if error.is_builder() {
                    Failure {
                        error: invalid,
                        wait: None,
                    }
                } else {
                    broke_off()
                }
            })?;
        let status = reply.status().as_u16();
        let wait = requested_wait(reply.headers());
        let mut body = Vec::new();
        reply
            .take(MAX_REPLY_BYTES)
            .read_to_end(&mut body)
            .map_err(|_| broke_off())?;
        interpret(status, serde_json::from_slice(&body).ok(), &body).map_err(|error| Failure { error, wait })
    }
}

fn client() -> Option<Client> {
    crate::tls::install();
    let agent = concat!("agent-firewall/", env!("CARGO_PKG_VERSION"));
    // A redirect would take the text, and perhaps the key, somewhere that the user did not choose.
    Client::builder()
        .user_agent(agent)
        .redirect(Policy::none())
        .build()
        .ok()
}

fn interpret(status: u16, json: Option<Value>, body: &[u8]) -> Result<Value, ScoreError> {
    Err(match (status, json) {
        (200..=299, json) => return json.ok_or(ScoreError::NotJson),
        (400, Some(json)) if json["detail"]["error_type"] == "max_tokens_exceeded" => ScoreError::TooLong,
        (401, _) => ScoreError::KeyRejected,
        (403, None) if body.contains(&b'<') => ScoreError::ContentRefused,
        (403, _) => ScoreError::AccessDenied,
        (413, _) => ScoreError::TooLong,
        (429, _) => ScoreError::RateLimited,
        _ => ScoreError::Status(status),
    })
}

fn may_pass(error: &ScoreError) -> bool {
    matches!(
        error,
        ScoreError::Unreachable | ScoreError::RateLimited | ScoreError::Status(408 | 500..=599)
    )
}

/// `retry-after-ms`, else `Retry-After` as seconds or as a date.
pub fn requested_wait(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
    let until = |text: &str| {
        let date = jiff::fmt::rfc2822::parse(text).ok()?.timestamp();
        Some(date.duration_since(Timestamp::now()).try_into().unwrap_or_default())
    };
    let milliseconds = header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000);
    milliseconds.or_else(|| header(RETRY_AFTER.as_str()).and_then(|text| seconds(text).or_else(|| until(text))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(headers: &[(&'static str, &str)]) -> Option<Duration> {
        requested_wait(
            &headers
                .iter()
                .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
                .collect(),
        )
    }

    #[test]
    fn reads_every_form_of_retry_after() {
        assert_eq!(wait(&[("retry-after", "1.5")]), Some(Duration::from_millis(1500)));
        assert_eq!(
            wait(&[("retry-after", "9"), ("retry-after-ms", "20")]),
            Some(Duration::from_millis(20))
        );
        assert_eq!(
            wait(&[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")]),
            Some(Duration::ZERO)
        );
        assert!(wait(&[("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")]).unwrap() > MAX_TIMEOUT);
        for nonsense in ["soon", "-1", "NaN", "1e400"] {
            assert_eq!(wait(&[("retry-after", nonsense)]), None);
        }
    }
}
