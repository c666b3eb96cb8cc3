//! MCP messages of every revision, in either direction. No handshake is assumed: each message is judged by its shape.
//!
//! [`Message::read`] refuses what a receiver might read differently from us. [`crate::Judge`] gives the verdict on what a
//! message asks for. On the way to the client, [`filter`] takes out what is denied or withheld, and [`Content`]
//! deals with its text. [`Pending`] remembers what each response answers.

mod filter;
mod inspection;
mod lists;
mod message;
mod notice;
mod pending;
mod pinning;
mod reply;
mod request;
mod resources;

pub use filter::{filter, hidden_tools};
pub use inspection::{Content, source};
pub use lists::List;
pub use message::{CANCELLED, Kind, LISTEN, Malformed, Message, RequestSummary, VERSION_KEY};
pub use notice::with_notice;
pub use pending::Pending;
pub use pinning::{Pin, Pins, withheld};
pub use reply::{Style, failure, refusal};
pub use request::scorer_text;
pub(crate) use request::{judge, judge_request};
pub use resources::{REMOVED, without_denied};
