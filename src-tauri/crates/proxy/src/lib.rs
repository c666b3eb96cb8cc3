//! The transports that carry traffic through the engine.

pub mod ask;
pub mod child;
pub mod contain;
pub mod conversation;
pub mod discover;
pub mod gateway;
pub mod guard;
pub mod hook;
pub mod http;
pub mod scorers;
pub mod shell_tool;
pub mod sign_in;
pub mod stdio;
pub mod tls;

pub use conversation::{Canceller, Conversation, Delivery, Forward, Held, Step};
pub use guard::{Asking, Guard, GuardError, GuardOptions, JsonLog, Origin, Request, Snapshot};
