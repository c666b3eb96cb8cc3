//! The MCP reverse proxy, and the HTTP plumbing that it shares with the gateway and the dashboard.

mod access;
mod listener;
pub mod sse;

pub use access::{Access, Denied};
pub use listener::{ListenError, Listener, Socket, Stopping};
