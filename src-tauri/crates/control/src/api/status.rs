//! The one status behind the tray, the window and the command line.

use af_engine::Mode;
use af_engine::policy::Lock;
use serde::Serialize;
use ts_rs::TS;

/// What the firewall is doing. The tray has an icon for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Off,
    Paused,
    /// On, but no host is protected and no wrapper is running.
    Unprotected,
    Observing,
    Enforcing,
    Containing,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub state: State,
    /// The state, the coverage and the number of concerns, as one sentence.
    pub sentence: String,
    /// The global toggle. It stays true during a pause.
    pub enabled: bool,
    pub mode: Mode,
    /// The switches that the administrator has locked.
    pub lock: Lock,
    /// RFC 3339; null unless a pause is under way.
    pub paused_until: Option<String>,
    /// Why this machine cannot contain servers; null when it can.
    pub contain_unavailable: Option<String>,
    pub coverage: Coverage,
    /// What needs attention, the gravest first.
    pub concerns: Vec<Concern>,
    pub pending_approvals: usize,
    pub withheld_tools: usize,
    /// The listeners that this process runs.
    pub listeners: Vec<ListenerStatus>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    /// Hosts found on this machine.
    pub hosts: usize,
    /// Hosts with a protected server or our hook.
    pub protected_hosts: usize,
    pub servers: usize,
    /// Those that work, behind the firewall.
    pub protected_servers: usize,
    /// Those that stay with their host, whose hook judges their calls.
    pub hooked_servers: usize,
    /// Remote servers that stop working when the app quits.
    pub routed_servers: usize,
    /// Wrappers running now.
    pub running: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Concern {
    pub kind: ConcernKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ConcernKind {
    Policy,
    /// The administrator's policy is broken, or users can change it.
    Administrator,
    /// A project's policy is broken, or waits for trust.
    Project,
    Settings,
    Log,
    Listener,
    /// The app cannot receive questions, so every `ask` is a block.
    Approvals,
    /// A remote scorer or classifier gives no score, so calls are blocked.
    Scorer,
    HostConfig,
    /// A server behind the firewall cannot start, connect or sign in.
    Failing,
    Unprotected,
    Restart,
    /// A server is still in its sandbox although protection is off or the mode is no longer contain.
    StillContained,
    Withheld,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ListenerKind {
    Proxy,
    Gateway,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ListenerStatus {
    pub kind: ListenerKind,
    pub address: String,
    /// Why it is not listening; null when it is.
    pub error: Option<String>,
}

/// Facts that do not change while the process runs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct About {
    pub version: String,
    pub home: String,
    pub policy_file: String,
    /// True in the desktop app, which alone can answer approvals.
    pub desktop: bool,
    /// False in a dashboard started without `--policy-write`.
    pub policy_writable: bool,
}

/// How to run the installed wrapper on a harmless sample.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct SelfTestPlan {
    pub program: String,
    pub args: Vec<String>,
    /// Write this to its standard input. It answers with one line.
    pub input: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct SelfTestResult {
    pub blocked: bool,
    /// What was tried, as an agent would have asked for it.
    pub sample: String,
    /// What an agent would have been told.
    pub reply: String,
    /// The outcome in a sentence; if not blocked, why.
    pub explanation: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Warning,
    Failed,
}

/// One line of `doctor`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Diagnosis {
    /// `binary`, `settings`, `policy`, `log`, `hosts`, `hooks`, `listeners`, `approvals`, `scorer`, `keychain`,
    /// `sandbox` or `collector`.
    pub check: String,
    pub health: Health,
    pub detail: String,
    /// What to do; empty when all is well.
    pub fix: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct KeyStatus {
    /// Whether the keychain holds a TypeSafe key. The key itself is never returned.
    pub stored: bool,
    /// Why the keychain could not be read.
    pub error: Option<String>,
}
