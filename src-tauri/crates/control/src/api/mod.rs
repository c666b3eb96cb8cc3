//! What requests and their replies carry, and the [`Notice`]s that arrive unasked.
//! `ui/src/lib/generated/api.ts` is generated from these types and from [`Request`](crate::Request).

mod activity;
mod approvals;
mod collector;
mod policy;
mod servers;
mod sessions;
mod status;
mod team;
mod undo;

use af_engine::Event;
use serde::Serialize;
use ts_rs::TS;

pub use self::activity::*;
pub use self::approvals::*;
pub use self::collector::*;
pub use self::policy::*;
pub use self::servers::*;
pub use self::sessions::*;
pub use self::status::*;
pub use self::team::*;
pub use self::undo::*;

/// Some top-level keys of [`Settings`].
pub type SettingsChanges = serde_json::Map<String, serde_json::Value>;

/// Something changed, in this process or in another.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Notice {
    Status {
        status: Status,
    },
    /// New events, oldest first. `gap` means that a flood left some out before them.
    Events {
        events: Vec<Event>,
        gap: bool,
    },
    /// All the held actions, oldest first.
    Prompts {
        prompts: Vec<Prompt>,
    },
    /// The saved policy changed.
    Policy {
        revision: String,
    },
    /// Ask for `settings` again.
    Settings,
    /// Ask for `servers` again.
    Servers,
    /// A server may have listed new tools. Ask for `outline` again.
    Tools,
    /// Ask for `withheld` again.
    Withheld,
    /// Servers or hooks that appeared, or lost their protection, by another program's doing.
    Uncovered {
        found: Vec<Uncovered>,
    },
}

/// How a request fails.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    /// For a person.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The request is wrong: a broken policy, a bad value.
    Invalid,
    /// What it would replace has changed since it was read.
    Conflict,
    /// A policy write without `--policy-write`, or a switch that the administrator has locked.
    Forbidden,
    NotFound,
    /// It was tried and did not work.
    Failed,
}
