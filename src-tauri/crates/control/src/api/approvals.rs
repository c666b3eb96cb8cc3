//! Held actions and withheld tools.

use af_engine::Verdict;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Diff;

/// A held action that waits for the user.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Prompt {
    pub id: u64,
    pub host: String,
    pub server: String,
    pub method: String,
    /// The tool, the prompt or the resource's URI.
    pub name: String,
    /// JSON.
    pub arguments: String,
    /// True when secrets were masked or long text was cut, so that more is sent than is shown.
    pub inexact: bool,
    /// Why it is held. `offence` marks the offending part.
    pub verdict: Verdict,
    /// Milliseconds since 1970.
    pub asked_at: i64,
    /// When no answer becomes a denial, in milliseconds since 1970. A repeat can move it later.
    pub expires_at: i64,
    /// How many identical calls wait for this one answer.
    pub waiting: usize,
    /// What "Always allow" would let through, in words; null when no narrow exception can be written.
    pub always: Option<String>,
    /// The same for the answer `project`; null also where the call is in no project.
    pub project: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Deny,
    Once,
    /// This exact call, from this host and server, for an hour or until the app quits.
    Hour,
    /// Writes a narrow exception into the policy, held to the call's project.
    Project,
    /// Writes a narrow exception into the policy.
    Always,
}

/// A tool that is kept from the agent until the user accepts its definition.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct WithheldTool {
    /// The id of the server's host; empty if it is not known.
    pub host: String,
    pub server: String,
    pub tool: String,
    pub reason: String,
    /// From the accepted definition (nothing, for a new tool) to the withheld one.
    pub diff: Diff,
    /// Names the withheld definition, so that a later one is never accepted unseen.
    pub revision: String,
}
