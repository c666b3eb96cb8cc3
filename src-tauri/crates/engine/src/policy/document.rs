//! The policy as it is written. Every key is optional, and a key that we do not know is an error.
//! The policy editor completes keys from these types, and shows the comment on each field beside its name.

use std::collections::BTreeMap;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use super::yaml::{self, flag, nullable};
use super::{Glob, Lock};
use crate::calls::CallKind;
use crate::roles::Role;
use crate::rules::RuleId;
use crate::verdict::Action;

/// The whole file or, as a [`Section`], what it says about one server.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    bound = "Servers: Deserialize<'de> + Default",
    expecting = "a map of policy keys"
)]
#[schemars(bound = "Servers: JsonSchema + Default")]
pub struct PolicyFile<Servers = BTreeMap<String, Section>> {
    /// The version of this format.
    pub version: Version,
    /// Which MCP methods may be used.
    #[serde(deserialize_with = "nullable")]
    pub methods: Lists,
    /// Which tools may be called.
    #[serde(deserialize_with = "nullable")]
    pub tools: Lists,
    /// Which prompts may be fetched.
    #[serde(deserialize_with = "nullable")]
    pub prompts: Lists,
    /// Which resources may be read.
    #[serde(deserialize_with = "nullable")]
    pub resources: Resources,
    /// Notes, which have no effect.
    #[schemars(with = "serde_json::Value")]
    pub metadata: serde::de::IgnoredAny,
    /// What each built-in rule does.
    #[serde(deserialize_with = "nullable")]
    #[schemars(with = "BTreeMap<String, Action>")]
    pub rules: BTreeMap<RuleId, Action>,
    /// Judge by spelling alone: look at nothing on the disk, and remember no answer.
    #[serde(deserialize_with = "flag")]
    pub literal: Option<bool>,
    /// Your own rules on arguments.
    #[serde(deserialize_with = "nullable")]
    pub arguments: Vec<ArgumentRule>,
    /// How to read an argument.
    #[serde(deserialize_with = "nullable")]
    pub roles: Vec<RoleRule>,
    /// What happens to each kind of call, whatever its tool is called.
    #[serde(deserialize_with = "nullable")]
    pub kinds: KindActions,
    /// What a tool does, where its name misleads.
    #[serde(deserialize_with = "nullable")]
    pub tool_kinds: Vec<ToolKinds>,
    /// Keeping secrets from the model.
    #[serde(deserialize_with = "nullable")]
    pub masking: Masking,
    /// Narrow exemptions from a rule.
    #[serde(deserialize_with = "nullable")]
    pub exceptions: Vec<Exception>,
    /// Checks on what servers send back.
    #[serde(deserialize_with = "nullable")]
    pub inspection: InspectionKeys,
    /// The scorer.
    #[serde(deserialize_with = "nullable")]
    pub semantic: Semantic,
    /// What a contained server may use.
    #[serde(deserialize_with = "nullable")]
    pub containment: Containment,
    /// What users may not switch. Only the administrator's policy has it.
    #[schemars(skip)]
    pub lock: Option<Lock>,
    /// Settings for one server.
    #[serde(deserialize_with = "nullable")]
    pub servers: Servers,
}

pub type Section = PolicyFile<NoServers>;

/// Stands where a server's section would otherwise accept `servers:` again.
#[derive(Debug, Clone, Copy, Default)]
pub struct NoServers;

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with allow, deny or ask")]
pub struct Lists {
    /// Only these pass.
    pub allow: Option<Vec<Glob>>,
    /// Always blocked.
    #[serde(deserialize_with = "nullable")]
    pub deny: Vec<Glob>,
    /// Held until you answer.
    #[serde(deserialize_with = "nullable")]
    pub ask: Vec<Glob>,
    /// Block whatever is not allowed.
    #[serde(deserialize_with = "flag")]
    pub strict: Option<bool>,
    /// Ignore upper and lower case.
    #[serde(deserialize_with = "flag")]
    pub case_insensitive: Option<bool>,
}

/// Repeats the keys of [`Lists`], because `serde(flatten)` loses the position of an error.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with allow, deny or ask")]
pub struct Resources {
    /// Only these URI schemes pass.
    pub allow_schemes: Option<Vec<Glob>>,
    /// URI schemes to block.
    #[serde(deserialize_with = "nullable")]
    pub deny_schemes: Vec<Glob>,
    /// Let tools and prompts return resources that the allow list leaves out.
    #[serde(deserialize_with = "flag")]
    pub allow_in_results: Option<bool>,
    /// Normalise a URI before matching.
    #[serde(deserialize_with = "flag")]
    pub normalize: Option<bool>,
    /// Only these pass.
    pub allow: Option<Vec<Glob>>,
    /// Always blocked.
    #[serde(deserialize_with = "nullable")]
    pub deny: Vec<Glob>,
    /// Held until you answer.
    #[serde(deserialize_with = "nullable")]
    pub ask: Vec<Glob>,
    /// Block whatever is not allowed.
    #[serde(deserialize_with = "flag")]
    pub strict: Option<bool>,
    /// Ignore upper and lower case.
    #[serde(deserialize_with = "flag")]
    pub case_insensitive: Option<bool>,
}

impl Resources {
    pub fn lists(&self) -> Lists {
        let Self {
            allow,
            deny,
            ask,
            strict,
            case_insensitive,
            ..
        } = self.clone();
        Lists {
            allow,
            deny,
            ask,
            strict,
            case_insensitive,
        }
    }
}

/// The user's own rule on a call's arguments. Every condition that is given must hold.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a rule with an id")]
pub struct ArgumentRule {
    /// The rule's name.
    pub id: String,
    /// A tool's name or a pattern.
    pub tool: Option<Glob>,
    /// An argument's name or a pattern.
    pub key: Option<Glob>,
    /// A pattern with * and ?.
    #[serde(rename = "match")]
    pub pattern: Option<Glob>,
    /// A regular expression, instead of match.
    pub regex: Option<Regex>,
    /// Other arguments of the call, each with a pattern for every one of its values.
    #[serde(default, deserialize_with = "nullable")]
    pub with: BTreeMap<String, Vec<Glob>>,
    #[serde(default = "block")]
    pub action: Action,
    /// What the agent is told.
    #[serde(default)]
    pub reason: String,
}

fn block() -> Action {
    Action::Block
}

/// Says what an argument is, where its name misleads.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map with tool, key and role")]
pub struct RoleRule {
    /// A tool's name or a pattern.
    pub tool: Option<Glob>,
    /// An argument's name or a pattern.
    pub key: Option<Glob>,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map from kinds of call to actions")]
pub struct KindActions {
    /// Calls that look at something.
    pub reads: Option<Action>,
    /// Calls that change something, and those that we know nothing of.
    pub writes: Option<Action>,
    /// Calls that delete something.
    pub destroys: Option<Action>,
    /// Calls that send, share, pay or grant.
    pub sends: Option<Action>,
    /// Calls whose result a stranger may have written.
    pub brings_in: Option<Action>,
    /// Calls that print the environment, a token or a private key.
    pub shows_secrets: Option<Action>,
}

impl KindActions {
    pub(super) fn each(self) -> [Option<Action>; 6] {
        // Spelt out, so that a new kind does not compile until it is counted here.
        let Self {
            reads,
            writes,
            destroys,
            sends,
            brings_in,
            shows_secrets,
        } = self;
        [reads, writes, destroys, sends, brings_in, shows_secrets]
    }
}

impl KindActions {
    /// These actions, and `self`'s for the kinds that they leave out.
    pub(super) fn overlaid(self, more: Self) -> Self {
        Self {
            reads: more.reads.or(self.reads),
            writes: more.writes.or(self.writes),
            destroys: more.destroys.or(self.destroys),
            sends: more.sends.or(self.sends),
            brings_in: more.brings_in.or(self.brings_in),
            shows_secrets: more.shows_secrets.or(self.shows_secrets),
        }
    }
}

/// Says what a tool does, in place of what its name and its server suggest.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map with tool and is")]
pub struct ToolKinds {
    /// A pattern for the tool's name.
    pub tool: Glob,
    /// All that it does.
    pub is: Vec<CallKind>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with enabled or except")]
pub struct Masking {
    /// Put a placeholder in the place of each secret in a result.
    #[serde(deserialize_with = "flag")]
    pub enabled: Option<bool>,
    /// Tools whose job is to return a credential.
    #[serde(deserialize_with = "nullable")]
    pub except: Vec<Glob>,
}

impl Masking {
    /// Whether the results of `tool` are masked.
    pub fn covers(&self, tool: &str) -> bool {
        self.enabled != Some(false) && !self.except.iter().any(|excepted| excepted.is_match(tool))
    }
}

/// Lifts one rule where every condition that is given holds.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an exception with a rule")]
pub struct Exception {
    pub rule: String,
    pub server: Option<Glob>,
    /// A tool's name or a pattern.
    pub tool: Option<Glob>,
    /// A pattern for the whole value.
    #[serde(rename = "match")]
    pub pattern: Option<Glob>,
    /// Every path that the match leads to must fit one of these.
    #[serde(default, deserialize_with = "nullable")]
    pub targets: Vec<Glob>,
    /// It holds only for calls in this project's folder.
    pub project: Option<Glob>,
    /// The folder of the project whose policy holds it.
    #[serde(skip)]
    pub folder: Option<String>,
    /// The keyed digest of the one credential that it is for.
    pub secret: Option<String>,
    /// The hosts and addresses that the credential may go to.
    #[serde(default, deserialize_with = "nullable")]
    pub to: Vec<Glob>,
    /// The keyed digest of a command or value that is too long, or too secret, to write down.
    pub digest: Option<String>,
    /// Why it is there.
    #[serde(default)]
    pub note: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map of inspection settings")]
pub struct InspectionKeys {
    /// Inspect results.
    #[serde(deserialize_with = "flag")]
    pub enabled: Option<bool>,
    /// What happens to suspicious text.
    pub action: Option<InspectionAction>,
    /// The score that counts as suspicious.
    pub threshold: Option<u32>,
    /// The same, for each source.
    #[serde(deserialize_with = "nullable")]
    pub thresholds: Thresholds,
    /// Log the suspicious passage.
    #[serde(deserialize_with = "flag")]
    pub excerpt: Option<bool>,
    /// Which changed tools to hold back.
    pub withhold: Option<Withhold>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map of thresholds")]
pub struct Thresholds {
    pub tools: Option<u32>,
    pub resources: Option<u32>,
    pub prompts: Option<u32>,
    pub descriptions: Option<u32>,
}

/// What happens to text that reaches its threshold.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InspectionAction {
    #[default]
    Flag,
    Redact,
    Block,
}

/// Which new or changed tools are hidden until the user accepts them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Withhold {
    Never,
    #[default]
    Suspicious,
    Changed,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with a threshold")]
pub struct Semantic {
    /// The score that blocks, from 0 to 1.
    pub threshold: Option<Fraction>,
}

/// What a contained server may reach.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map of grants")]
pub struct Containment {
    /// Hosts that it may reach.
    pub hosts: Option<Vec<String>>,
    /// Folders that it may read.
    pub read: Option<Vec<String>>,
    /// Folders that it may change.
    pub write: Option<Vec<String>>,
    /// Programs that it may run.
    pub programs: Option<Vec<String>>,
    /// Start even if a limit cannot hold.
    #[serde(deserialize_with = "flag")]
    pub best_effort: Option<bool>,
    /// With false, contain mode leaves it without a sandbox.
    #[serde(deserialize_with = "flag")]
    pub enabled: Option<bool>,
}

/// The format's version, which can only be 1.
#[derive(Debug, Clone, Copy, Default)]
pub struct Version;

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "1" => Ok(Self),
            _ if text.parse().is_ok_and(|version: u32| version > 1) => Err(format!(
                "this release reads policy version 1, not {text}; update Agent Firewall"
            )),
            _ => Err("expected the number 1".into()),
        }
    }
}

/// A number above 0 and at most 1.
#[derive(Debug, Clone, Copy)]
pub struct Fraction(pub f64);

impl FromStr for Fraction {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let value = text.parse().ok().filter(|value| *value > 0.0 && *value <= 1.0);
        value
            .map(Self)
            .ok_or_else(|| format!("expected a number above 0 and at most 1, not {text}"))
    }
}

#[derive(Debug, Clone)]
pub struct Regex(pub regex::Regex);

impl FromStr for Regex {
    type Err = regex::Error;

    fn from_str(text: &str) -> Result<Self, regex::Error> {
        super::composed(text).as_deref().unwrap_or(text).parse().map(Self)
    }
}

yaml::deserialize_from_str!(Glob, Version, RuleId, Fraction, Regex);
