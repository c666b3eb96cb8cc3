//! The hosts that have a pre-tool hook, and the reply that each one honours.

use af_engine::json::Value;
use af_engine::{Action, Verdict};
use serde_json::json;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookFormat {
    ClaudeCode,
    Cursor,
    VsCode,
    Copilot,
    Codex,
    Gemini,
}

impl HookFormat {
    pub const ALL: [Self; 6] = [
        Self::ClaudeCode,
        Self::Cursor,
        Self::VsCode,
        Self::Copilot,
        Self::Codex,
        Self::Gemini,
    ];

    /// The host's id.
    pub fn id(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Cursor => "cursor",
            Self::VsCode => "vscode",
            Self::Copilot => "copilot",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    /// Who really sent the payload, as some hosts run the hooks in each other's files.
    pub(super) fn sender(self, payload: Value) -> Self {
        let has = |key| payload.get(key).is_some();
        let has_claude_tool = payload
            .get_str("tool_name")
            .is_some_and(|tool| tool.starts_with("mcp__") || tool.starts_with(char::is_uppercase));
        let is_vscode = has("timestamp") && (has("tool_use_id") || has("hookEventName")) && !has_claude_tool;
        match self {
            Self::Cursor | Self::Codex | Self::Gemini => self,
            _ if has("cursor_version") => Self::Cursor,
            _ if has("toolName") => Self::Copilot,
            _ if is_vscode => Self::VsCode,
            Self::ClaudeCode if has("timestamp") && !has("tool_use_id") && !has("transcript_path") => Self::Copilot,
            _ => self,
        }
    }

    /// Whether an `ask` is sure to reach the user. Codex and Cursor can run the tool instead, and Gemini CLI's
    /// `ask` is undocumented.
    pub(super) fn prompts(self, payload: Value) -> bool {
        match self {
            Self::ClaudeCode => !matches!(
                payload.get_str("permission_mode").as_deref(),
                Some("bypassPermissions" | "dontAsk")
            ),
            Self::VsCode | Self::Copilot => true,
            Self::Cursor | Self::Codex | Self::Gemini => false,
        }
    }

    /// No objection is silence, because an `allow` would skip the user's own permission prompt.
    pub(super) fn reply(self, verdict: &Verdict) -> Option<String> {
        let (decision, reason) = match verdict.action {
            Action::Block => ("deny", verdict.refusal()),
            Action::Ask => {
                let first = format!("Agent Firewall: {}. {}", verdict.reason, verdict.detail);
                (
                    "ask",
                    [vec![first.trim_end().to_owned()], verdict.further_objections()]
                        .concat()
                        .join("\n"),
                )
            }
            // Under `failClosed`, Cursor takes silence for a failure.
            Action::Allow | Action::Flag => return (self == Self::Cursor).then(|| r#"{"permission":"allow"}"#.into()),
        };
        let reply = match self {
            Self::ClaudeCode | Self::VsCode | Self::Codex => json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": decision,
                "permissionDecisionReason": reason,
            }}),
            Self::Cursor => {
                json!({"permission": decision, "user_message": verdict.headline(), "agent_message": reason})
            }
            Self::Copilot => json!({"permissionDecision": decision, "permissionDecisionReason": reason}),
            Self::Gemini => json!({"decision": decision, "reason": reason}),
        };
        Some(reply.to_string())
    }
}
