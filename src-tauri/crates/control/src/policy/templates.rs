//! The library of policies in `policies/`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use af_engine::policy::{Glob, Policy};

use crate::Control;
use crate::api::Template;
use crate::failure::Result;

macro_rules! templates {
    ($($id:literal, $name:literal, $description:literal;)*) => {
        [$(Template {
            id: $id,
            name: $name,
            description: $description,
            yaml: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../policies/templates/", $id, ".yaml")),
        }),*]
    };
}

const DEFAULT: Template = Template {
    id: "default",
    name: "Default",
    description: "Every tool works. Destructive commands and secret files are blocked, and risky ones are asked about.",
    yaml: af_engine::policy::DEFAULT_YAML,
};

const LIBRARY: [Template; 11] = templates! {
    "local-dev", "Local development", "Files, shell and git work freely on this machine. Tools that go online are asked about.";
    "read-only", "Read only", "Only calls that look at things. No tool, command or SQL that writes, deletes or sends.";
    "no-secrets", "No secrets", "Blocks secret files, credentials in arguments, and tools and commands that hand out secrets.";
    "cli-only", "Command line only", "Only shell tools and local resources. The built-in rules still judge each command.";
    "web-gateway", "Web gateway", "Only tools that fetch and search the public web, with injected instructions removed.";
    "ask-first", "Ask first", "Asks before any tool, command or SQL that changes or sends something.";
    "untrusted-servers", "Untrusted servers", "Blocks suspicious results, withholds every changed tool, and asks before sampling.";
    "strict-allowlist", "Strict allow list", "Servers connect, but nothing is usable until you list it. Learn fills in the lists.";
    "deny-all", "Deny all", "Servers connect, and every tool, prompt, resource and gateway request is blocked.";
    "literal", "Literal", "Judges by spelling alone: blocks every rm -rf, asks about every push, and saves nothing for undo.";
    "observe-only", "Observe only", "Flags what the rules find, and blocks nothing that it can read.";
};

/// Whether a template lists this pattern for tools. Such a one is there for servers that the user may add later.
pub(super) fn lists_tool(pattern: &str) -> bool {
    static PATTERNS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
        let mut patterns = BTreeSet::new();
        for policy in LIBRARY.iter().filter_map(|template| Policy::parse(template.yaml).ok()) {
            let tools = &policy.for_server("").tools;
            patterns.extend(
                tools
                    .allow
                    .iter()
                    .chain(&tools.ask)
                    .chain(&tools.deny)
                    .map(Glob::to_string),
            );
        }
        patterns
    });
    PATTERNS.contains(pattern)
}

impl Control {
    pub fn templates(&self) -> Result<Vec<Template>> {
        Ok([DEFAULT].into_iter().chain(LIBRARY).collect())
    }
}
