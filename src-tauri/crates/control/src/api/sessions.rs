//! What each agent session did.

use af_engine::{Approval, Decision};
use af_store::SessionSummary;
use serde::Serialize;
use ts_rs::TS;

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct SessionStory {
    pub summary: SessionSummary,
    /// The files that calls which went on wrote or deleted, each once.
    pub changes: Vec<String>,
    /// The hosts that they reached, each once.
    pub contacts: Vec<String>,
    /// Oldest first, without handshakes and lists.
    pub steps: Vec<SessionStep>,
}

/// One event, in short. Empty fields are left out.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct SessionStep {
    pub seq: i64,
    /// RFC 3339 in UTC.
    pub ts: String,
    pub kind: StepKind,
    /// The command, or the tool and what it was used on.
    pub text: String,
    pub server: String,
    pub tool: String,
    pub decision: Decision,
    /// The answer, if the user was asked. `deferred` means that the host has not told us.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub rule: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// The files that it changes, if it goes on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contacts: Vec<String>,
    /// Where the outside text that it reads comes from.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub outside: String,
    /// The secrets that were kept from the model, by name or kind.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub masked: Vec<String>,
    /// Those that reached it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exposed: Vec<String>,
    /// What was saved first, for as long as it is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undo: Option<StepUndo>,
    /// For a hijack, the `seq` of the step that brought in the text behind it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum StepKind {
    Command,
    /// A tool that changes files.
    Change,
    /// A tool that reads outside text.
    Read,
    /// Any other call.
    Call,
    /// A connection from inside the sandbox.
    Connection,
    /// A result that held secrets, or was suspicious.
    Result,
    /// From the firewall itself.
    Notice,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct StepUndo {
    pub id: String,
    pub summary: String,
    pub is_undone: bool,
}
