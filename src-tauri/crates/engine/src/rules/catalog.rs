//! The built-in rules as data. Only an explanation needs the YAML, so an allowed call never parses it.

use std::fmt;
use std::str::FromStr;
use std::sync::{LazyLock, OnceLock};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::verdict::Action;

/// The id of a built-in rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuleId(&'static str);

/// The rule of a finding about input that is past a limit. No policy can name it, so none can turn it off.
pub const UNREADABLE: RuleId = RuleId("unreadable");

impl RuleId {
    pub fn as_str(self) -> &'static str {
        self.0
    }

    /// Its entry in the catalog. A hook explains one rule and ends, so no other is parsed for it.
    pub fn rule(self) -> Option<&'static Rule> {
        static RULES: [OnceLock<Rule>; IDS.len()] = [const { OnceLock::new() }; IDS.len()];
        let at = IDS.iter().position(|id| *id == self)?;
        Some(RULES[at].get_or_init(|| serde_yaml::from_str(SOURCES[at]).expect("a test parses the embedded rules")))
    }
}

impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl FromStr for RuleId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        IDS.iter().copied().find(|id| id.0 == text).ok_or_else(|| {
            let known: Vec<_> = IDS.iter().map(|id| id.0).collect();
            format!("unknown rule `{text}`, expected one of {}", known.join(", "))
        })
    }
}

/// A built-in rule.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    pub title: String,
    pub reason: String,
    pub safer: String,
    /// What happens unless the policy says otherwise.
    pub action: Action,
    /// What the rule covers, in Markdown.
    pub covers: String,
    pub examples: Examples,
}

/// Commands on both sides of a rule. The tests run them.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Examples {
    pub stops: Vec<String>,
    pub passes: Vec<String>,
}

macro_rules! built_in {
    ($($name:ident $id:literal $action:ident,)*) => {
        $(pub const $name: RuleId = RuleId($id);)*

        /// The ids of the built-in rules. Of two equally strict findings, the earlier rule is reported.
        pub const IDS: &[RuleId] = &[$($name),*];

        /// What a rule does unless the policy says otherwise. Anything else, such as `unreadable`, blocks.
        pub fn default_action(id: RuleId) -> Action {
            match id.0 {
                $($id => Action::$action,)*
                _ => Action::Block,
            }
        }

        const SOURCES: &[&str] = &[$(include_str!(concat!("../../../../../rules/", $id, ".yaml"))),*];
    };
}

built_in! {
    DROP_TABLE "drop_table" Block,
    TRUNCATE "truncate" Block,
    RM_RF "rm_rf" Block,
    DATA_LOSS "data_loss" Ask,
    GIT_DANGER "git_danger" Ask,
    GIT_SUPPLY "git_supply" Ask,
    SYSTEM_DESTRUCT "system_destruct" Block,
    SECRET_LEAK "secret_leak" Block,
    REVERSE_SHELL "reverse_shell" Block,
    PIPE_TO_SHELL "pipe_to_shell" Block,
    PERSISTENCE "persistence" Ask,
    TAMPER "tamper" Block,
    SECRET_EXFIL "secret_exfil" Ask,
    HIJACK "hijack" Ask,
    IRREVERSIBLE "irreversible" Ask,
    UNWATCHED "unwatched" Ask,
}

/// The rules that the `literal` template and the Go programs' command lines do without.
pub const NOT_BY_SPELLING: [RuleId; 2] = [IRREVERSIBLE, UNWATCHED];

/// Every built-in rule, in the order of [`IDS`].
pub fn catalog() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| IDS.iter().filter_map(|id| id.rule()).cloned().collect());
    &RULES
}
