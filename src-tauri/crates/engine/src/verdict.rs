//! What the engine decides, and why.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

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

/// How verdicts are applied.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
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
}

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

    /// Keeps the stricter of the two; on a tie, the earlier one.
    pub fn tighten(&mut self, other: Self) {
        if other.action > self.action {
            *self = other;
        }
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
        if !self.safer.is_empty() {
            lines.push(format!("Safer: {}", self.safer));
        }
        lines.push("Do not retry this or work round it. Tell the user, who can allow it in Agent Firewall.".into());
        lines.join("\n")
    }
}
