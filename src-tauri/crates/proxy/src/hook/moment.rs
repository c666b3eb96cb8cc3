//! The moments at which a host runs our hook. One command serves them all, so the payload tells which it is.

use af_engine::json::Value;
use memchr::memmem;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    BeforeTool,
    /// Before a shell command that stands in a skill's text.
    BeforeSkillCommand,
    AfterTool,
    AfterFailure,
    Prompt,
    SessionStart,
    SessionEnd,
}

/// Each moment under its names. Claude Code's comes first, as replies in its format must repeat it.
const NAMES: [(Moment, &[&str]); 6] = [
    (Moment::BeforeSkillCommand, &["PreSkillShellCommand"]),
    (Moment::AfterTool, &["PostToolUse", "postToolUse", "AfterTool"]),
    (Moment::AfterFailure, &["PostToolUseFailure", "postToolUseFailure"]),
    (
        Moment::Prompt,
        &[
            "UserPromptSubmit",
            "BeforeAgent",
            "beforeSubmitPrompt",
            "userPromptSubmitted",
        ],
    ),
    (Moment::SessionStart, &["SessionStart", "sessionStart"]),
    (Moment::SessionEnd, &["SessionEnd", "sessionEnd"]),
];

impl Moment {
    /// What is not known to be anything else is judged as a call.
    pub fn of(payload: Value) -> Self {
        let has = |key| payload.get(key).is_some();
        match payload
            .get_str("hook_event_name")
            .or_else(|| payload.get_str("hookEventName"))
        {
            Some(name) => Self::named(|known| known == name),
            // Copilot names none.
            None if has("toolResult") => Self::AfterTool,
            None if has("toolName") && has("error") => Self::AfterFailure,
            None if has("prompt") && !has("toolName") && !has("tool_name") => Self::Prompt,
            None => Self::BeforeTool,
        }
    }

    /// For a payload that cannot be parsed. A quote within a string is escaped, so no text can pass for the name.
    pub fn guess(bytes: &[u8]) -> Self {
        let has = |text: &str| memmem::find(bytes, text.as_bytes()).is_some();
        if has(r#""PreToolUse""#) || has(r#""BeforeTool""#) || has(r#""preToolUse""#) {
            return Self::BeforeTool;
        }
        Self::named(|known| has(&format!(r#"ame":"{known}""#)) || has(&format!(r#"ame": "{known}""#)))
    }

    fn named(is_its_name: impl Fn(&str) -> bool) -> Self {
        let found = NAMES
            .iter()
            .find(|(_, names)| names.iter().any(|name| is_its_name(name)));
        found.map_or(Self::BeforeTool, |(moment, _)| *moment)
    }

    pub fn name(self) -> &'static str {
        let found = NAMES.iter().find(|(moment, _)| *moment == self);
        found.map_or("PreToolUse", |(_, names)| names[0])
    }
}
