//! One line of the log. The field names are those of mcp-firewall (Go), plus our own.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::calls::{CallKind, Conduct};
use crate::inspect::Suspicion;
use crate::verdict::{Action, Authority, Layer, Offence, Verdict};

/// The `method` of an event that tells how the user answered a host's own prompt about an earlier `call`.
pub const ANSWER: &str = "answer";
/// The `policyRule` of a call that got no score.
pub const UNSCORED: &str = "scorer";
/// How many contacts and changed files an event keeps.
const MOST_NAMED: usize = 32;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub enum Direction {
    #[default]
    #[serde(rename = "client->server")]
    ToServer,
    #[serde(rename = "server->client")]
    ToClient,
}

/// What became of a message.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    #[default]
    Allowed,
    Flagged,
    /// Passed only because the mode is observe.
    WouldBlock,
    Blocked,
}

impl Decision {
    /// What becomes of a message with this verdict. An `ask` that is still open is with the host's own prompt.
    pub fn of(action: Action, is_enforced: bool) -> Self {
        match action {
            Action::Allow => Self::Allowed,
            Action::Flag => Self::Flagged,
            _ if !is_enforced => Self::WouldBlock,
            Action::Ask => Self::Flagged,
            Action::Block => Self::Blocked,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allowed => "allowed",
            Self::Flagged => "flagged",
            Self::WouldBlock => "would_block",
            Self::Blocked => "blocked",
        }
    }
}

/// The way in which the judged action reached us.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    #[default]
    Stdio,
    Http,
    Gateway,
    Hook,
    /// A contained server's attempt to reach a host.
    Egress,
    /// The firewall's own state: switched off, a broken policy, and the like.
    System,
}

/// How an `ask` verdict ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    Approved,
    Denied,
    TimedOut,
    /// The app was not running.
    Unanswerable,
    /// The client cancelled the call.
    Withdrawn,
    /// Handed to the host's own prompt.
    Deferred,
}

/// Empty fields are left out of the JSON form. Every text is masked before it is stored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct Event {
    /// Set by the log.
    #[ts(type = "number")]
    pub seq: i64,
    /// RFC 3339 in UTC. Set by the log.
    pub ts: String,
    pub direction: Direction,
    pub decision: Decision,
    pub transport: Transport,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub host: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub server: String,
    /// The agent session.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub session: String,
    /// The folder that the call started in.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub folder: String,
    /// True when it came from inside the sandbox of `run`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub contained: bool,
    /// The same in the events of a call, of its result and of its answer, within one session.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub call: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kinds: Vec<CallKind>,
    /// The hosts, addresses, accounts and services that the call reaches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contacts: Vec<String>,
    /// The files that it writes or deletes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<String>,
    /// Where the outside text that it reads comes from.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub outside: String,
    /// For a hijack, the `call` whose result named its destination or was flagged.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source: String,
    /// The secrets that were kept from the model, by name or kind.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub masked: Vec<String>,
    /// Those that reached it, as the host could not mask them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exposed: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layer: Option<Layer>,
    /// Whose policy decided, if not the user's.
    #[serde(default, skip_serializing_if = "Authority::is_user")]
    pub decided_by: Authority,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub method: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub request_id: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub trace_id: String,
    /// The tool or prompt.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub uri: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub normalized: String,
    /// The call's arguments as JSON, long strings cut short.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub arguments: String,
    /// True when masking or cutting changed `arguments`, so that a replay may differ.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inexact: bool,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub policy_rule: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub policy_pattern: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offence: Option<Offence>,
    /// See [`Verdict::narrowest`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub narrowest: Option<Box<crate::Narrowest>>,
    /// Every match beside the deciding one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Verdict>,
    /// The id by which `undo` puts back what the call destroyed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub saved: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspicion_score: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suspicion_flags: Vec<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub suspicion_excerpt: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub classifier: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub classifier_score: Option<f64>,
    /// For a call that got no score, a digest of the settings of the service that failed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub scorer_settings: String,
    /// A changed tool definition, as a unified diff.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub diff: String,
}

impl Event {
    /// Copies the verdict's explanation. The decision is the caller's, as it depends on the mode.
    pub fn explain(&mut self, verdict: &Verdict) {
        self.layer = verdict.layer;
        self.decided_by = verdict.decided_by;
        self.reason.clone_from(&verdict.reason);
        self.detail.clone_from(&verdict.detail);
        self.policy_rule.clone_from(&verdict.rule);
        self.policy_pattern.clone_from(&verdict.pattern);
        self.offence.clone_from(&verdict.offence);
        self.narrowest.clone_from(&verdict.narrowest);
        self.also.clone_from(&verdict.also);
        self.score = verdict.score;
        let source = verdict
            .matches()
            .map(|found| &found.source)
            .find(|source| !source.is_empty());
        self.source = source.cloned().unwrap_or_default();
    }

    /// Copies what the call does. The event has its server and tool already.
    pub fn describe(&mut self, conduct: &Conduct) {
        self.kinds = conduct.kinds.iter().collect();
        self.contacts = conduct.contacts().into_iter().take(MOST_NAMED).collect();
        let changed = conduct.written_files.iter().chain(&conduct.removed_files);
        // The walk of a command writes `$` for a name that it cannot know.
        let shown = |path: &String| {
            path.strip_suffix("/$")
                .map_or(path.clone(), |folder| format!("{folder}/*"))
        };
        self.changes = changed.take(MOST_NAMED).map(shown).collect();
        if conduct.kinds.has(CallKind::BringsIn) && conduct.kinds.has(CallKind::Reads) {
            self.outside = conduct.provenance(&self.server, &self.name);
        }
    }

    /// Copies what inspection found, with the text itself only if the policy wants `excerpt`s.
    pub fn suspect(&mut self, suspicion: Suspicion, excerpt: bool) {
        self.suspicion_score = Some(suspicion.score).filter(|score| *score > 0);
        self.suspicion_flags = suspicion.flags;
        self.suspicion_excerpt = if excerpt { suspicion.excerpt } else { String::new() };
    }
}
