//! The policies beside the user's own.

use af_engine::policy::Lock;
use serde::Serialize;
use ts_rs::TS;

use super::Diff;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TeamPolicies {
    /// Where an administrator's policy is, or would go.
    pub administrator_file: String,
    pub administrator: Option<AdministratorPolicy>,
    /// Those that a hook or a wrapper has come across, or that were trusted.
    pub projects: Vec<ProjectPolicy>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct AdministratorPolicy {
    pub yaml: String,
    pub lock: Lock,
    /// Why it blocks every call, if it is broken.
    pub error: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ProjectPolicy {
    pub folder: String,
    pub state: ProjectState,
    /// Names this text, so that only what was shown can be trusted.
    pub revision: String,
    /// A sentence for each way in which it loosens the user's policy, once trusted.
    pub loosens: Vec<String>,
    /// From the text that was last trusted, or from nothing if that is this one or there is none.
    pub diff: Diff,
    pub error: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ProjectState {
    /// All of it applies without trust.
    Tightens,
    Untrusted,
    /// It loosens, and differs from the text that was trusted.
    Changed,
    Trusted,
    Broken,
}
