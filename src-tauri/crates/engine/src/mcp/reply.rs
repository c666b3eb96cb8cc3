//! The replies that we make up, in forms that real clients accept.

use serde_json::json;

use super::RequestSummary;
use crate::verdict::Verdict;

/// Outside the range that JSON-RPC and MCP reserve.
const BLOCKED: i32 = -31_403;
const INTERNAL_ERROR: i32 = -32_603;

/// Whose wording our replies follow.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Style {
    #[default]
    Own,
    /// mcp-firewall (Go)'s, for programs that were written against it.
    Legacy,
}

/// Answers the request `id` (as JSON) in place of its receiver.
pub fn refusal(id: &str, call: &RequestSummary, verdict: &Verdict, style: Style) -> String {
    if style == Style::Legacy {
        let error = json!({"code": -32_000, "message": "Blocked by MCP firewall", "data": {"reason": verdict.reason}});
        return envelope(id, "error", &error);
    }
    if call.method != "tools/call" || call.is_task {
        let mut data =
            json!({"reason": verdict.reason, "layer": verdict.layer, "rule": verdict.rule, "detail": verdict.detail});
        if !verdict.allow_command.is_empty() {
            data["allowCommand"] = verdict.allow_command.as_str().into();
        }
        return envelope(
            id,
            "error",
            &json!({"code": BLOCKED, "message": verdict.headline(), "data": data}),
        );
    }
    let mut result = json!({"content": [{"type": "text", "text": verdict.refusal()}], "isError": true});
    if call.is_modern {
        result["resultType"] = "complete".into();
    }
    envelope(id, "result", &result)
}

/// Tells the sender of the request `id` (as JSON) that no response will come.
pub fn failure(id: &str, cause: &str) -> String {
    envelope(
        id,
        "error",
        &json!({"code": INTERNAL_ERROR, "message": cause, "data": {"reason": cause}}),
    )
}

fn envelope(id: &str, member: &str, body: &serde_json::Value) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"{member}":{body}}}"#)
}
