//! Asks a server what it offers, in order to allow exactly that.

mod local;
mod offer;
mod remote;
mod session;

use std::sync::Arc;
use std::time::{Duration, Instant};

use af_sandbox::SandboxError;

pub use offer::Offer;

use crate::contain::{self, Launch};
use crate::stdio::Framing;
use af_guard::{Guard, Origin};

#[derive(Debug, Clone)]
pub struct Options {
    /// For the whole discovery, the server's start included.
    pub timeout: Duration,
    /// The revision to propose. A server that has only the modern era is found whatever this says.
    pub protocol_version: String,
    pub framing: Framing,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
            protocol_version: "2025-06-18".into(),
            framing: Framing::Line,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum DiscoverError {
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
    #[error("cannot start {0:?}: {1}")]
    Start(String, std::io::Error),
    #[error("the server ended before it had answered")]
    Ended,
    #[error("the server did not answer in time")]
    TimedOut,
    #[error("the server sent a message of more than 64 MiB")]
    Oversized,
    #[error("the server refused {method}: {message:?}")]
    Refused {
        method: &'static str,
        code: i64,
        message: String,
    },
    #[error("the server's answer to {0} {1}")]
    BadList(&'static str, &'static str),
    #[error("cannot talk to the server: {0}")]
    Http(String),
}

/// Starts a stdio server in the sandbox that `wrap` would give it, lists what it offers, and stops it. Blocks.
pub fn local(guard: &Arc<Guard>, origin: &Origin, launch: &Launch, options: &Options) -> Result<Offer, DiscoverError> {
    let sandbox = contain::sandbox(guard, origin, launch)?;
    contain::warn_of_gaps(guard, origin, sandbox.report());
    let program = launch
        .command
        .first()
        .map(|program| program.to_string_lossy().into_owned())
        .unwrap_or_default();
    let mut server = local::Local::start(&sandbox, launch.cwd.as_deref(), options.framing, deadline(options))
        .map_err(|error| DiscoverError::Start(program, error))?;
    let offer = session::list(&mut server, &options.protocol_version);
    server.stop();
    if matches!(offer, Err(DiscoverError::Ended)) {
        contain::advise(guard, origin, &sandbox);
    }
    offer
}

/// Lists what a streamable HTTP server offers. Blocks, so it must not run on an async runtime's own threads.
pub fn remote(url: &str, headers: &[(String, String)], options: &Options) -> Result<Offer, DiscoverError> {
    session::list(
        &mut remote::Remote::new(url, headers, deadline(options))?,
        &options.protocol_version,
    )
}

fn deadline(options: &Options) -> Instant {
    Instant::now() + options.timeout.min(Duration::from_secs(24 * 60 * 60))
}
