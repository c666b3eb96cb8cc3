//! A server's annotations of its tools. It may lie, so only those that make us stricter are kept.

use std::collections::HashMap;

use super::{CallKind, Kinds};
use crate::json::Value;

const MOST_TOOLS: usize = 4096;
const LONGEST_NAME: usize = 256;

#[derive(Debug, Clone, Default)]
pub struct ToolHints(HashMap<String, Kinds>);

impl ToolHints {
    /// Reads the result of `tools/list`. A hint that is taken back later still holds.
    pub fn learn(&mut self, result: Value) {
        for tool in result.list("tools") {
            let says = |key: &str, answer: &str| {
                let hint = tool.get("annotations").and_then(|annotations| annotations.get(key));
                hint.is_some_and(|hint| hint.raw() == answer)
            };
            let writes = says("readOnlyHint", "false");
            // The protocol gives the other hints no meaning for a tool that only reads.
            let destroys = says("destructiveHint", "true") && !says("readOnlyHint", "true");
            let sends = writes && says("openWorldHint", "true");
            let hints = [
                (writes, CallKind::Writes),
                (destroys, CallKind::Destroys),
                (sends, CallKind::Sends),
            ];
            let name = tool.get_str("name").filter(|name| name.len() <= LONGEST_NAME);
            if let Some(name) = name.filter(|_| (writes || destroys) && self.0.len() < MOST_TOOLS) {
                let kinds = hints.into_iter().filter(|(holds, _)| *holds).map(|(_, kind)| kind);
                self.0.entry(name.into_owned()).or_default().extend(kinds);
            }
        }
    }

    pub fn of(&self, tool: &str) -> Kinds {
        self.0.get(tool).copied().unwrap_or_default()
    }
}
