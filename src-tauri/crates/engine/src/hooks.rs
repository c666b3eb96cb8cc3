//! What each host's hooks can do with a tool's result. The hook acts on this, and Servers shows it.

use crate::context::Replaceable::{self, Always, Never, UnlessFailed};

#[derive(Debug, Clone, Copy)]
pub struct Abilities {
    pub host: &'static str,
    /// The results of the host's own tools.
    pub built_in: Replaceable,
    /// The results of MCP servers that no wrapper stands before.
    pub mcp: Replaceable,
    /// What reaches the model without passing any hook.
    pub unseen: &'static [&'static str],
}

const ABILITIES: [Abilities; 6] = [
    Abilities {
        host: "claude-code",
        built_in: UnlessFailed,
        mcp: UnlessFailed,
        unseen: &[
            "files that you attach with @",
            "the output of a skill's inline commands",
        ],
    },
    Abilities {
        host: "codex",
        built_in: Always,
        mcp: Always,
        unseen: &[
            "the output of a command that is still running",
            "a tool's own error",
            "hosted web search",
        ],
    },
    Abilities {
        host: "gemini",
        built_in: Always,
        mcp: Always,
        unseen: &["files that you attach with @"],
    },
    Abilities {
        host: "copilot",
        built_in: Always,
        mcp: UnlessFailed,
        unseen: &[],
    },
    Abilities {
        host: "cursor",
        built_in: Never,
        mcp: UnlessFailed,
        unseen: &[],
    },
    Abilities {
        host: "vscode",
        built_in: Never,
        mcp: Never,
        unseen: &["the result of a failed call"],
    },
];

impl Abilities {
    /// A host that is not listed can do nothing.
    pub fn of(host: &str) -> Self {
        let unknown = Self {
            host: "",
            built_in: Never,
            mcp: Never,
            unseen: &[],
        };
        ABILITIES
            .into_iter()
            .find(|abilities| abilities.host == host)
            .unwrap_or(unknown)
    }

    fn tools(self) -> [(Replaceable, &'static str); 2] {
        [
            (self.built_in, "built-in tools"),
            (self.mcp, "MCP servers that are not wrapped"),
        ]
    }

    /// What the hooks cover, a sentence each.
    pub fn covers(self) -> Vec<String> {
        let masked = self.tools().into_iter().filter(|(results, _)| *results != Never);
        let masked = masked.map(|(_, tools)| format!("Secrets are masked in the results of {tools}."));
        let always = "Calls are judged before they run, and their results are inspected and remembered.";
        std::iter::once(always.into()).chain(masked).collect()
    }

    /// What they cannot cover, a sentence each.
    pub fn gaps(self) -> Vec<String> {
        let unmasked = self.tools().into_iter().filter_map(|(results, tools)| match results {
            Always => None,
            UnlessFailed => Some(format!("A secret in a failed call of {tools} cannot be masked.")),
            Never => Some(format!("A secret in the results of {tools} cannot be masked.")),
        });
        let unseen = self.unseen.iter().map(|what| format!("No hook sees {what}."));
        unmasked.chain(unseen).collect()
    }
}
