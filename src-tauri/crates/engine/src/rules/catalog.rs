//! The built-in rules as data. Only an explanation needs the YAML, so an allowed call never parses it.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::verdict::Action;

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
        $(pub const $name: &str = $id;)*

        /// The ids of the built-in rules. Of two equally strict findings, the earlier rule is reported.
        pub const IDS: &[&str] = &[$($id),*];

        /// What a rule does unless the policy says otherwise. Anything else, such as `unreadable`, blocks.
        pub fn default_action(id: &str) -> Action {
            match id {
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
    GIT_DANGER "git_danger" Ask,
    GIT_SUPPLY "git_supply" Ask,
    SYSTEM_DESTRUCT "system_destruct" Block,
    SECRET_LEAK "secret_leak" Block,
    REVERSE_SHELL "reverse_shell" Block,
    PIPE_TO_SHELL "pipe_to_shell" Block,
    PERSISTENCE "persistence" Ask,
    TAMPER "tamper" Block,
    SECRET_EXFIL "secret_exfil" Ask,
}

/// Every built-in rule, in the order of [`IDS`].
pub fn catalog() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
        SOURCES
            .iter()
            .map(|yaml| serde_yaml::from_str(yaml).expect("a test parses the embedded rules"))
            .collect()
    });
    &RULES
}
