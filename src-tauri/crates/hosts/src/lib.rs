//! Finds, rewrites and restores the config files of agent hosts.

mod report;
mod request;

pub use report::*;
pub use request::*;
