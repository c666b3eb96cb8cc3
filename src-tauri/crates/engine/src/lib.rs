//! Policy, rules and inspection: messages in, verdicts out, no I/O.

pub mod bridge;
pub mod calls;
pub mod context;
pub mod event;
pub mod history;
pub mod hooks;
pub mod inspect;
pub mod json;
pub mod judge;
pub mod loss;
pub mod mcp;
pub mod mentions;
pub mod paths;
pub mod policy;
pub mod roles;
pub mod rules;
pub mod secrets;
pub mod semantic;
pub mod shell;
mod sql;
pub mod verdict;

pub use context::{Context, Facts, Location, Memory};
pub use event::{Approval, Decision, Direction, Event, Transport};
pub use judge::{Judge, Subject};
pub use policy::Policy;
pub use verdict::{Action, Authority, Layer, Mode, Narrowest, Offence, Verdict};
