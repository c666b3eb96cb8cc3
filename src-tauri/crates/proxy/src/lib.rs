//! The transports that carry traffic through the engine.

pub mod bridge;
pub mod child;
pub mod contain;
pub mod conversation;
pub mod discover;
pub mod gateway;
pub mod hook;
pub mod http;
#[cfg(unix)]
pub mod run;
pub mod shell_tool;
pub mod sign_in;
pub mod stdio;

pub use conversation::{Canceller, Conversation, Delivery, Forward, Held, Step};
