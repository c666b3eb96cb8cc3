//! Why there is no score.

use std::time::Duration;

use af_store::keychain::KeychainError;

/// Each message is safe to log and to show to the model: none repeats a reply, a key or an address.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ScoreError {
    #[error("no TypeSafe key is stored: set one in Settings or with `agent-firewall key set`")]
    NoKey,
    #[error("{0}")]
    Keychain(#[from] KeychainError),
    #[error("the scorer is set up wrongly: {0}")]
    Misconfigured(&'static str),
    #[error("the scorer timed out after {} ms", .0.as_millis())]
    Timeout(Duration),
    #[error("the scorer could not be reached")]
    Unreachable,
    #[error("the scorer rejected the key (HTTP 401)")]
    KeyRejected,
    #[error("the scorer denied access (HTTP 403)")]
    AccessDenied,
    #[error("the scorer's edge firewall refused this content (HTML 403); the key is not at fault")]
    ContentRefused,
    #[error("the scorer's rate limit outlasted the timeout (HTTP 429)")]
    RateLimited,
    #[error("the scorer answered with an error (HTTP {0})")]
    Status(u16),
    #[error("the scorer's answer is not valid JSON")]
    NotJson,
    #[error("the scorer's answer is missing its score")]
    MissingScore,
    #[error("the scorer's score is out of range: expected 0 to 1")]
    OutOfRange,
    #[error("the text is too long to score")]
    TooLong,
}
