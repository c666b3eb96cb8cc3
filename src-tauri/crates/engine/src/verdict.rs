//! What the engine decides, and why.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::policy::PROJECT_FILE;

/// What happens to a message. Ordered from the mildest to the strictest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Spelt `off` where it is the action of a rule.
    #[default]
    #[serde(alias = "off")]
    Allow,
    Flag,
    Ask,
    Block,
}

impl Action {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Flag => "flag",
            Self::Ask => "ask",
            Self::Block => "block",
        }
    }

    /// Whether the message stays with us unless someone approves it.
    pub fn stops(self) -> bool {
        self >= Self::Ask
    }
}

/// The stage that reached a verdict, in the order in which they run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Pipeline,
    Policy,
    HardRule,
    Semantic,
    Inspection,
    Containment,
}

impl Layer {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pipeline => "pipeline",
            Self::Policy => "policy",
            Self::HardRule => "hard_rule",
            Self::Semantic => "semantic",
            Self::Inspection => "inspection",
            Self::Containment => "containment",
        }
    }
}

/// Whose policy something is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Authority {
    #[default]
    User,
    Project,
    Administrator,
}

impl Authority {
    pub fn is_user(&self) -> bool {
        *self == Self::User
    }

    /// As a sentence names it.
    pub fn policy_name(self) -> &'static str {
        match self {
            Self::User => "the user's policy",
            Self::Project => "the project's policy",
            Self::Administrator => "the administrator's policy",
        }
    }
}

/// How verdicts are applied. Ordered from the mildest to the strictest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Judge and log, but alter nothing.
    Observe,
    #[default]
    Enforce,
    /// Enforce, and start servers in a sandbox.
    Contain,
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Observe => "observe",
            Self::Enforce => "enforce",
            Self::Contain => "contain",
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Mode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        [Self::Observe, Self::Enforce, Self::Contain]
            .into_iter()
            .find(|mode| mode.as_str().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| format!("unknown mode {text:?}: expected observe, enforce or contain"))
    }
}

/// The judged value, split round the part that matched. It may hold secrets: scrub it before it is shown.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Offence {
    pub before: String,
    pub marked: String,
    pub after: String,
    /// True when masking or the length limit made this differ from what was judged.
    pub inexact: bool,
}

impl Offence {
    /// Marks `span` of `text`; a span that does not fit marks all of it.
    pub fn new(text: &str, span: Range<usize>) -> Self {
        let span = if text.get(span.clone()).is_some() {
            span
        } else {
            0..text.len()
        };
        let before = &text[..span.start];
        let marked = &text[span.clone()];
        let after = &text[span.end..];
        Self {
            before: before.into(),
            marked: marked.into(),
            after: after.into(),
            inexact: false,
        }
    }

    pub fn whole(text: &str) -> Self {
        Self::new(text, 0..text.len())
    }

    /// The value as a whole.
    pub fn text(&self) -> String {
        [self.before.as_str(), &self.marked, &self.after].concat()
    }
}

/// A decision with its explanation. The default is a plain allow.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Verdict {
    pub action: Action,
    pub layer: Option<Layer>,
    #[serde(default, rename = "decidedBy", skip_serializing_if = "Authority::is_user")]
    pub decided_by: Authority,
    /// What decided: a hard rule's id, a policy key such as `tools.deny`, or the id of a rule on arguments.
    pub rule: String,
    /// The short cause that follows `firewall BLOCK [LAYER]:`. For a hard rule, its id.
    pub reason: String,
    /// The cause as a sentence for a person.
    pub detail: String,
    /// What to do instead, if we know.
    pub safer: String,
    /// The policy pattern that matched, if one did.
    pub pattern: String,
    pub score: Option<f64>,
    pub offence: Option<Offence>,
    /// What a yes covers for the rest of the agent session, as a key of its memory. Empty if only this call.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub grant: String,
    /// Every other match, none stricter than this one. Their offences hold only the marked part.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Verdict>,
    /// Keys for the session's memory, to note if the call goes on.
    #[serde(skip)]
    pub notes: Vec<String>,
    /// For a block that is logged, the command by which the user lets the call pass next time.
    #[serde(skip)]
    pub allow_command: String,
    /// See [`crate::Event::source`].
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source: String,
    /// What the call does, if it was judged in a session.
    #[serde(skip)]
    pub conduct: Option<std::sync::Arc<crate::calls::Conduct>>,
    /// What is to be saved before the call goes on.
    #[serde(skip)]
    pub losses: Vec<crate::loss::Loss>,
    /// The engine has seen that some of that is too large to save, and has judged the call accordingly.
    #[serde(skip)]
    pub knows_of_no_undo: bool,
    /// The conditions of an exception that lifts this match and as little else as can be.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub narrowest: Option<Box<Narrowest>>,
}

/// An exception's conditions, as literal values. It never holds a secret. An empty one is left out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Narrowest {
    /// The part of the command, or the value, that matched.
    pub text: String,
    /// The paths that it leads to.
    pub targets: Vec<String>,
    /// The keyed digest of a credential, which may go `to` these hosts and addresses.
    pub secret: String,
    pub to: Vec<String>,
    /// The keyed digest that stands in for a `text` that is long or holds a secret.
    pub digest: String,
    /// The project that the call ran in, to which the exception can be held.
    pub project: String,
}

/// Past this many matches, only those of a rule that is not yet among them are kept.
const MOST_MATCHES: usize = 64;
/// A further match keeps its offending part only up to this length.
const LONGEST_PART: usize = 4096;

impl Verdict {
    pub fn new(action: Action, layer: Layer, rule: impl Into<String>, reason: impl Into<String>) -> Self {
        Self {
            action,
            layer: Some(layer),
            rule: rule.into(),
            reason: reason.into(),
            ..Self::default()
        }
    }

    /// A block of something that could not be read or judged.
    pub fn unreadable(reason: impl Into<String>) -> Self {
        Self::new(Action::Block, Layer::Pipeline, "pipeline", reason)
    }

    /// A block of a call that its client gave up while it waited.
    pub fn cancelled() -> Self {
        Self::new(
            Action::Block,
            Layer::Pipeline,
            "pipeline",
            "the client cancelled the call while it waited",
        )
    }

    /// Adds the matches of `other`. The strictest decides; on a tie, the earlier layer, and then the earlier match.
    pub fn tighten(&mut self, mut other: Self) {
        self.notes.append(&mut other.notes);
        self.conduct = self.conduct.take().or(other.conduct.take());
        self.losses.append(&mut other.losses);
        self.knows_of_no_undo |= other.knows_of_no_undo;
        other.knows_of_no_undo = self.knows_of_no_undo;
        if other.action == Action::Allow {
            return;
        }
        let is_earlier = other.layer == Some(Layer::HardRule) && self.layer == Some(Layer::Semantic);
        if other.action > self.action || (other.action == self.action && is_earlier) {
            std::mem::swap(self, &mut other);
            std::mem::swap(&mut self.notes, &mut other.notes);
            self.conduct = other.conduct.take();
            std::mem::swap(&mut self.losses, &mut other.losses);
        }
        let rest = std::mem::take(&mut other.also);
        std::iter::once(other).chain(rest).for_each(|found| self.add(found));
    }

    fn add(&mut self, mut found: Self) {
        let is_repeat = self.matches().any(|known| known.is_same_match(&found));
        if found.action == Action::Allow || is_repeat || !self.has_room_for(&found.rule) {
            return;
        }
        let part = found
            .offence
            .take()
            .filter(|offence| offence.marked.len() <= LONGEST_PART);
        found.offence = part.map(|offence| Offence::whole(&offence.marked));
        self.also.push(found);
    }

    /// Whether a further match of `rule` would be kept.
    pub(crate) fn has_room_for(&self, rule: &str) -> bool {
        self.also.len() < MOST_MATCHES || self.matches().all(|known| known.rule != rule)
    }

    fn is_same_match(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|verdict| verdict.offence.as_ref().map(|offence| &offence.marked));
        // Two layers' lists may hold the same pattern, and each sentence names its own policy.
        let is_same_pattern = self.decided_by != other.decided_by && self.pattern == other.pattern;
        self.rule == other.rule
            && (self.detail == other.detail || (is_same_pattern && self.layer == Some(Layer::Policy)))
            && self.grant == other.grant
            && self.narrowest == other.narrowest
            && own == others
    }

    /// The deciding match, and then the others.
    pub fn matches(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self)
            .chain(&self.also)
            .filter(|found| found.layer.is_some())
    }

    /// Whether there is nothing to do about the call but to let it go and log it.
    pub fn is_plain(&self) -> bool {
        self.action == Action::Allow && self.notes.is_empty() && self.losses.is_empty()
    }

    /// A line for each other match that would stop the call by itself.
    pub fn further_objections(&self) -> Vec<String> {
        let stopping = self
            .also
            .iter()
            .filter(|found| found.action.stops() && !self.detail.starts_with(&found.detail));
        let mut lines: Vec<_> = stopping
            .map(|found| format!("Also {}: {}", found.reason, found.detail))
            .collect();
        lines.dedup();
        lines
    }

    /// The first line of a refusal. Users' agent rules key on its start.
    pub fn headline(&self) -> String {
        let layer = self.layer.unwrap_or(Layer::Pipeline).as_str();
        let score = self
            .score
            .map(|score| format!(" (score={score:.2})"))
            .unwrap_or_default();
        format!("firewall BLOCK [{layer}]: {}{score}", self.reason)
    }

    /// The whole refusal, as the model reads it.
    pub fn refusal(&self) -> String {
        let mut lines = vec![self.headline()];
        if !self.detail.is_empty() {
            lines.push(format!("Why: {}", self.detail));
        }
        lines.extend(self.further_objections());
        if !self.safer.is_empty() {
            lines.push(format!("Safer: {}", self.safer));
        }
        let how = match self.allow_command.as_str() {
            "" => String::new(),
            command => format!(", or by running `{command}` in their own terminal"),
        };
        let remedy = match self.decided_by {
            Authority::User => format!("Tell the user, who can allow it in Agent Firewall{how}."),
            Authority::Project => format!("Tell the user, who can allow it in the project's {PROJECT_FILE}{how}."),
            Authority::Administrator => "Tell the user. Only their administrator's policy can allow it.".into(),
        };
        lines.push(format!("Do not retry this or work round it. {remedy}"));
        lines.join("\n")
    }
}
