//! The events at which each host runs our hook, each with our entry. See [`crate::host::Hook::events`].
//!
//! Only the hook before a tool fails closed. One after it cannot undo the call, and one on a prompt would lock the
//! user out.

type Events = &'static [(&'static str, &'static str)];

const CLAUDE_BEFORE: &str =
    r#"{"matcher":"","hooks":[{"type":"command","command":"$COMMAND","timeout":90,"onFailure":"block"}]}"#;
const CLAUDE_AFTER: &str = r#"{"matcher":"","hooks":[{"type":"command","command":"$COMMAND","timeout":90}]}"#;
/// In the format of Claude Code and Codex, for an event that is about no tool.
const UNMATCHED: &str = r#"{"hooks":[{"type":"command","command":"$COMMAND","timeout":90}]}"#;

pub(crate) const CLAUDE_CODE: Events = &[
    ("PreToolUse", CLAUDE_BEFORE),
    ("PreSkillShellCommand", CLAUDE_BEFORE),
    ("PostToolUse", CLAUDE_AFTER),
    ("PostToolUseFailure", CLAUDE_AFTER),
    ("UserPromptSubmit", UNMATCHED),
    ("SessionStart", UNMATCHED),
    ("SessionEnd", UNMATCHED),
];

const CODEX_TOOL: &str = r#"{"matcher":".*","hooks":[{"type":"command","command":"$COMMAND","timeout":90}]}"#;

/// The user's trust is tied to a hash of each entry: changing one makes every user trust it again.
pub(crate) const CODEX: Events = &[
    ("PreToolUse", CODEX_TOOL),
    ("PostToolUse", CODEX_TOOL),
    ("UserPromptSubmit", UNMATCHED),
];

const GEMINI_TOOL: &str =
    r#"{"matcher":".*","hooks":[{"type":"command","name":"agent-firewall","command":"$NATIVE","timeout":90000}]}"#;

pub(crate) const GEMINI: Events = &[
    ("BeforeTool", GEMINI_TOOL),
    ("AfterTool", GEMINI_TOOL),
    (
        "BeforeAgent",
        r#"{"hooks":[{"type":"command","name":"agent-firewall","command":"$NATIVE","timeout":90000}]}"#,
    ),
];

const COPILOT_ENTRY: &str = r#"{"type":"command","bash":"$POSIX","powershell":"$POWERSHELL","timeoutSec":90}"#;

pub(crate) const COPILOT: Events = &[
    ("preToolUse", COPILOT_ENTRY),
    ("postToolUse", COPILOT_ENTRY),
    ("postToolUseFailure", COPILOT_ENTRY),
    ("userPromptSubmitted", COPILOT_ENTRY),
];

const CURSOR_BEFORE: &str = r#"{"command":"$COMMAND","timeout":90,"failClosed":true}"#;
const CURSOR_AFTER: &str = r#"{"command":"$COMMAND","timeout":90}"#;

pub(crate) const CURSOR: Events = &[
    ("beforeShellExecution", CURSOR_BEFORE),
    ("beforeMCPExecution", CURSOR_BEFORE),
    ("beforeReadFile", CURSOR_BEFORE),
    // Only the tools that no event above covers, so that nothing is judged twice.
    (
        "preToolUse",
        r#"{"command":"$COMMAND","matcher":"^(Write|Edit|StrReplace|Delete|Grep|WebFetch)$","timeout":90,"failClosed":true}"#,
    ),
    ("postToolUse", CURSOR_AFTER),
    ("postToolUseFailure", CURSOR_AFTER),
    ("beforeSubmitPrompt", CURSOR_AFTER),
];
