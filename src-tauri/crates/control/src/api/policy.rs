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

/// A draft that also holds what has changed in the file since the draft began.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Merged {
    pub yaml: String,
    /// The revision of the saved policy, for `save_policy`.
    pub base: String,
    /// The first line, from 1, of those that both changed. They are marked, and the user must choose.
    pub conflict: Option<usize>,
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
    RemoveException {
        section: Option<String>,
        /// Names the exception by what it says, as its place changes with each removal.
        revision: String,
    },
    /// "Allow this" on a row: the narrowest change that lets that action through.
    AllowEvent { seq: i64 },
    /// "Block this" on a row.
    BlockEvent { seq: i64 },
    /// Turns masking off for the tool whose result this row is about.
    StopMasking { seq: i64 },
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
#[serde(rename_all = "camelCase")]
pub struct ExceptionSetting {
    pub rule: String,
    pub server: String,
    pub tool: String,
    pub pattern: String,
    /// The paths that it is held to.
    pub targets: Vec<String>,
    pub project: String,
    /// Where the one credential that it is for may go; null if it is not about a credential.
    pub secret_to: Option<Vec<String>>,
    /// True if it knows its command or value only by a digest.
    pub by_digest: bool,
    /// Why it has no effect; null if it has.
    pub problem: Option<String>,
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
    /// The administrator's action, which holds if it is stricter.
    pub least_action: Action,
    /// The servers whose own sections set another action.
    pub overrides: Vec<RuleOverride>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct RuleOverride {
    pub server: String,
    pub action: Action,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ServerTools {
    pub server: String,
    /// Empty until the server has listed its tools.
    pub tools: Vec<ToolSetting>,
    /// The tool that a command is tried as.
    pub command_tool: Option<String>,
    /// The server's own grants, which add to the top-level ones.
    pub grants: Grants,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ToolSetting {
    pub name: String,
    /// The server's own words.
    pub description: String,
    /// By name alone. The rules still judge its arguments.
    pub action: Action,
    /// What the policy's `kinds` do to it, whatever `action` says.
    pub by_kind: Action,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Template {
    pub id: &'static str,
    pub name: &'static str,
    pub description: &'static str,
    pub yaml: &'static str,
}

/// What to try. Nothing is ever run, and no remote scorer is asked. A result goes to the classifier, if there is one.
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

/// What can be done from one row of the log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct EventOptions {
    pub replay: bool,
    pub allow: bool,
    /// For an action that a rule objected to, and that cannot be allowed from here.
    pub why_not_allow: Option<String>,
    pub block: bool,
    pub stop_masking: bool,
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
    /// Requests other than calls, such as handshakes and lists, that would fare differently.
    pub handshakes: usize,
    /// True when the sentence begins with what could not be replayed.
    pub partial: bool,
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
