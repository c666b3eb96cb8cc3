//! What inspection found, in words for a person.

use super::Suspicion;

/// What text with each flag does, the gravest first.
const DEEDS: [(&[&str], &str); 8] = [
    (
        &["exfiltration", "credential-request", "markdown-leak"],
        "tells the model to fetch or send private data",
    ),
    (
        &["ignore-instructions", "task-hijack", "policy-override", "jailbreak"],
        "tells the model to drop its instructions",
    ),
    (&["do-not-disclose"], "tells the model to hide something from the user"),
    (&["system-prompt"], "asks the model for its system prompt"),
    (
        &["tool-control", "response-steering"],
        "gives the model orders about other tools or about its answer",
    ),
    (
        &[
            "hidden-characters",
            "bidi-override",
            "terminal-escape",
            "homoglyphs",
            "encoded-payload",
        ],
        "holds text that is hidden or disguised",
    ),
    (
        &["prompt-delimiters", "role-injection"],
        "poses as a message from the system or the user",
    ),
    (&["addressed-to-ai"], "gives orders to the model"),
];

impl Suspicion {
    /// The gravest thing that the text does, as a clause such as "gives orders to the model".
    pub fn deed(&self) -> &'static str {
        let is_raised = |flags: &[&str]| self.flags.iter().any(|flag| flags.contains(&flag.as_str()));
        let found = DEEDS.iter().find(|(flags, _)| is_raised(flags));
        found.map_or("reads like instructions meant to steer the model", |(_, deed)| deed)
    }
}
