//! The transports that carry traffic through the engine.

pub mod ask;
pub mod http;
pub mod scorers;
pub mod tls;
