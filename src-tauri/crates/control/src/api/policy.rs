//! Reading, checking and changing the policy.

use af_engine::{Action, Event, Verdict};
use af_sandbox::Grants;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// The policy as it is on disk, valid or not; the default policy when there is no file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct PolicyFile {
    pub yaml: String,
    /// Names this text. Pass it as `base` when saving.
    pub revision: String,
    /// Set when the file is broken. Running wrappers then keep the last good policy.
    pub error: Option<Remark>,
}

/// An error or a warning about a place in the policy.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Remark {
    pub message: String,
    /// From 1.
    pub line: usize,
    /// From 1.
    pub column: usize,
}

/// What the editor shows about a draft.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct PolicyCheck {
    pub error: Option<Remark>,
    pub warnings: Vec<Remark>,
    /// From the saved policy to the draft.
    pub diff: Diff,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, TS)]
pub struct Diff {
    /// A unified diff without file headers; empty when nothing differs.
    pub unified: String,
    pub added: usize,
    pub removed: usize,
}

/// A draft that has not been saved.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Proposal {
    pub yaml: String,
    /// The revision of the saved policy, for `save_policy`.
    pub base: String,
    /// The change in a sentence. It suits `save_policy`'s `reason`.
    pub summary: String,
    /// From the saved policy to `yaml`.
    pub diff: Diff,
    /// What the user should know before saving.
    pub notes: Vec<String>,
}

/// A change that keeps the policy's comments and layout.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum PolicyEdit {
    /// Sets a built-in rule's action. `allow` means off.
    Rule { id: String, action: Action },
    /// Allows, asks about or blocks one tool of one server.
    Tool {
        server: String,
        tool: String,
        action: Action,
    },
    /// Replaces what one server may reach in its sandbox.
    Grants { server: String, grants: Grants },
    /// "Allow HOST for this server".
    AllowHost { server: String, host: String },
    /// Takes out an exception, from the top-level list or from the list of the server named by `section`.
    RemoveException { section: Option<String>, index: usize },
    /// "Allow this" on a row: the narrowest change that lets that action through.
    AllowEvent { seq: i64 },
    /// "Block this" on a row.
    BlockEvent { seq: i64 },
}

/// The simple view of a policy. It also feeds the editor's completion.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct PolicyOutline {
    pub rules: Vec<RuleSetting>,
    /// Every server that is configured, was seen or is named in the policy.
    pub servers: Vec<ServerTools>,
    pub exceptions: Vec<ExceptionSetting>,
}

/// An exception in the policy.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ExceptionSetting {
    pub rule: String,
    pub server: String,
    pub tool: String,
    pub pattern: String,
    pub note: String,
    /// The edit that takes it out.
    pub removal: PolicyEdit,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RuleSetting {
    pub id: String,
    pub title: String,
    pub reason: String,
    pub safer: String,
    /// `allow` means off.
    pub action: Action,
    pub default_action: Action,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ServerTools {
    pub server: String,
    /// Empty until the server has listed its tools.
    pub tools: Vec<ToolSetting>,
    /// The server's own grants, which add to the top-level ones.
    pub grants: Grants,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ToolSetting {
    pub name: String,
    /// The server's own words.
    pub description: String,
    /// By name alone. The rules still judge its arguments.
    pub action: Action,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Template {
    pub id: &'static str,
    pub name: &'static str,
    pub description: &'static str,
    pub yaml: &'static str,
}

/// What to try. Nothing is ever run, and no remote scorer is asked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Trial {
    /// A shell command. `server` may be empty.
    Command { server: String, command: String },
    /// A tool call, with its arguments as JSON.
    Call {
        server: String,
        tool: String,
        arguments: String,
    },
    /// Text that a tool returns.
    Result { server: String, text: String },
}

/// A logged action, judged again.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Replay {
    pub verdict: Verdict,
    /// Why this may differ from what the real call would get; null when it is exact.
    pub inexact: Option<String>,
}

/// What a draft would change about recent calls, compared with the saved policy.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct Impact {
    /// "This would have blocked 3 and allowed 12 of your last 5,000 calls."
    pub sentence: String,
    pub calls: usize,
    /// Calls that would newly be blocked.
    pub blocked: usize,
    /// Calls that would newly be asked about.
    pub asked: usize,
    /// Calls that would newly pass.
    pub allowed: usize,
    /// Calls whose logged arguments were masked or cut short.
    pub inexact: usize,
    /// The newest changed calls, at most 200.
    pub rows: Vec<ImpactRow>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct ImpactRow {
    pub event: Event,
    pub before: Action,
    pub after: Verdict,
}
