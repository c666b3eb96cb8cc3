//! Containment of a server or an agent, and its descendants.
//!
//! A [`Request`] says what is asked. [`Sandbox`] turns it into commands that start contained, and into a [`Report`] of
//! which limits hold. [`probe`] tells what this system can enforce, and [`uncontainable`] which commands are out of
//! our reach.

// Where there is no sandbox, nothing reads the plan.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

mod ceiling;
mod command_line;
mod files;
mod launcher;
mod listing;
mod network;
mod npmrc;
mod playwright;
mod programs;
mod refused;
mod report;
mod request;
mod sandbox;
#[cfg(any(target_os = "macos", test))]
mod seatbelt;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(not(any(target_os = "linux", target_os = "macos")), path = "unsupported.rs")]
mod system;

pub use ceiling::Ceiling;
pub use command_line::{REMOTE_SERVER, uncontainable};
pub use network::{Destination, Gatekeeper, HostList, Refusal, check_host};
pub use report::{Limit, LimitStatus, Report, Support};
pub use request::{Agent, Grants, Request};
pub use sandbox::Sandbox;

#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error(
        "refusing to start, as these limits cannot be enforced: {0}. To start it with only the limits that hold, pass \
         --best-effort or set containment.best_effort in the policy"
    )]
    Unenforceable(String),
    #[error("{0:?} is not a host: write HOST, HOST:PORT or *.DOMAIN, with no scheme or path")]
    BadHost(String),
    #[error("cannot set up the sandbox")]
    Setup(#[from] std::io::Error),
}

/// What this system can enforce.
pub fn probe() -> Support {
    system::System::detect().support()
}
