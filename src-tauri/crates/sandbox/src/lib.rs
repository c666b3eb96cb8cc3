//! Containment of a server and its descendants.
//!
//! A [`Request`] says what is asked, and a [`Report`] says which limits hold. [`probe`] tells what this system can
//! enforce, and [`uncontainable`] which commands are out of our reach.

mod report;
mod request;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(not(any(target_os = "linux", target_os = "macos")), path = "unsupported.rs")]
mod system;

pub use report::{Limit, LimitStatus, Report, Support};
pub use request::{Grants, REMOTE_SERVER, Request, uncontainable};

/// What this system can enforce.
pub fn probe() -> Support {
    system::System::detect().support()
}
