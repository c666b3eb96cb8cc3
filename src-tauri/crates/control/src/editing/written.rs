//! What the text of a policy spells out, at its top level or in one server's section.

use af_engine::Verdict;
use af_engine::judge::Judge;
use af_engine::policy::document::{Lists, PolicyFile};
use af_engine::policy::{Glob, NameRules, Policy, ServerPolicy};
use af_proxy::contain::grants;
use af_sandbox::Grants;

/// The parts of a policy that have allow, deny and ask lists.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Listed {
    Methods,
    Tools,
    Prompts,
    Resources,
}

impl Listed {
    pub const ALL: [Self; 4] = [Self::Methods, Self::Tools, Self::Prompts, Self::Resources];

    pub fn key(self) -> &'static str {
        match self {
            Self::Methods => "methods",
            Self::Tools => "tools",
            Self::Prompts => "prompts",
            Self::Resources => "resources",
        }
    }

    pub fn noun(self) -> &'static str {
        self.key().trim_end_matches('s')
    }

    /// The part that a rule such as `tools.deny` belongs to.
    pub fn of_rule(rule: &str) -> Option<Self> {
        let (key, _) = rule.split_once('.')?;
        Self::ALL.into_iter().find(|listed| listed.key() == key)
    }

    /// As written at the top level, or in the section of `server` if that is not empty.
    pub fn written(self, policy: &Policy, server: &str) -> Lists {
        let document = policy.document();
        if server.is_empty() {
            self.lists(document)
        } else {
            document
                .servers
                .get(server)
                .map(|own| self.lists(own))
                .unwrap_or_default()
        }
    }

    /// The top level's lists and the server's own together.
    pub fn effective(self, policy: &ServerPolicy) -> &NameRules {
        match self {
            Self::Methods => &policy.methods,
            Self::Tools => &policy.tools,
            Self::Prompts => &policy.prompts,
            Self::Resources => &policy.resources.uris,
        }
    }

    fn lists<Servers>(self, keys: &PolicyFile<Servers>) -> Lists {
        match self {
            Self::Methods => keys.methods.clone(),
            Self::Tools => keys.tools.clone(),
            Self::Prompts => keys.prompts.clone(),
            Self::Resources => keys.resources.lists(),
        }
    }

    pub fn judge(self, judge: Judge, value: &str) -> Verdict {
        match self {
            Self::Methods => judge.method(value),
            Self::Tools => judge.tool(value),
            Self::Prompts => judge.prompt(value),
            Self::Resources => judge.resource(value),
        }
    }
}

/// The keys of a setting in the section of `server`, or at the top level if that is empty.
pub(crate) fn under<'a>(server: &'a str, keys: &[&'a str]) -> Vec<&'a str> {
    let section: &[&str] = if server.is_empty() { &[] } else { &["servers", server] };
    [section, keys].concat()
}

/// As written in the section of `server`, or at the top level if that is empty.
pub(crate) fn own_grants(policy: &Policy, server: &str) -> Grants {
    let document = policy.document();
    let written = if server.is_empty() {
        Some(&document.containment)
    } else {
        document.servers.get(server).map(|own| &own.containment)
    };
    written.map(grants).unwrap_or_default()
}

pub(crate) fn named(server: &str) -> &str {
    if server.is_empty() { "every server" } else { server }
}

/// The one name that `pattern` matches, if it is written as that name.
pub(crate) fn plain_name(pattern: &Glob) -> Option<&str> {
    Some(pattern.as_str()).filter(|name| Glob::escape(name) == *name)
}
