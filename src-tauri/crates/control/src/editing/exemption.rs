//! The narrowest exception that lifts one verdict.

use std::fmt;

use af_engine::policy::Glob;
use af_engine::policy::document::Exception;
use af_engine::secrets::MASK;
use af_engine::{Layer, Offence, Verdict};
use serde_json::Value;

use super::written::Listed;

/// Each condition is a literal value; an empty one is left out.
#[derive(Debug, Clone)]
pub(crate) struct Exemption {
    rule: String,
    server: String,
    tool: String,
    value: String,
}

impl Exemption {
    /// Fails, with the reason, where no exception could lift the verdict.
    pub fn lifting(verdict: &Verdict, server: &str, method: &str, name: &str) -> Result<Self, &'static str> {
        let value = verdict.offence.as_ref().map(Offence::text).unwrap_or_default();
        let was_cut = verdict
            .offence
            .as_ref()
            .is_some_and(|offence| offence.inexact && value.contains('…'));
        let tool = if method.starts_with("resources/") { "" } else { name };
        let exemption = Self {
            rule: verdict.rule.clone(),
            server: server.into(),
            tool: tool.into(),
            value,
        };
        match verdict.layer {
            None | Some(Layer::Pipeline | Layer::Containment) => {
                Err("No rule decided this, so no exception can allow it")
            }
            _ if verdict.rule == "scorer" => Err("The remote scorer gave no score. Check it in Settings"),
            Some(Layer::Inspection) if verdict.rule == "inspection" => Ok(Self {
                value: String::new(),
                ..exemption
            }),
            Some(Layer::Inspection) => Err("This is about a tool's definition. Review it under Approvals"),
            _ if was_cut => Err("The value is too long to have been kept whole, so no exact exception can be written"),
            _ if exemption.value.trim().is_empty() => {
                Err("The judged value is not known, so no narrow exception can be written")
            }
            _ => Ok(match Listed::of_rule(&verdict.rule) {
                Some(listed) => Self::listed(listed, &verdict.rule, server, &exemption.value),
                None => exemption,
            }),
        }
    }

    /// Lifts a list, such as `tools.deny`, for one name or URI.
    pub(super) fn listed(listed: Listed, rule: &str, server: &str, value: &str) -> Self {
        let (tool, value) = if listed == Listed::Tools {
            (value, "")
        } else {
            ("", value)
        };
        Self {
            rule: rule.into(),
            server: server.into(),
            tool: tool.into(),
            value: value.into(),
        }
    }

    pub(super) fn is(&self, exception: &Exception) -> bool {
        let written =
            [&exception.server, &exception.tool, &exception.pattern].map(|glob| glob.as_ref().map_or("", Glob::as_str));
        exception.rule == self.rule && self.conditions().map(|(_, pattern)| pattern) == written
    }

    pub(super) fn to_yaml(&self) -> Value {
        let conditions = self.conditions().into_iter().filter(|(_, pattern)| !pattern.is_empty());
        [("rule", self.rule.clone())].into_iter().chain(conditions).collect()
    }

    fn conditions(&self) -> [(&'static str, String); 3] {
        [("server", &self.server), ("tool", &self.tool), ("match", &self.value)]
            .map(|(key, text)| (key, Glob::escape(text)))
    }
}

impl fmt::Display for Exemption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            rule,
            server,
            tool,
            value,
        } = self;
        match (value.as_str(), tool.as_str()) {
            ("", "") => write!(f, "Lift {rule} for everything")?,
            ("", _) => write!(f, "Lift {rule} for the tool {tool}")?,
            (_, "") => write!(f, "Lift {rule} for exactly “{value}”")?,
            _ => write!(f, "Lift {rule} for exactly “{value}” in {tool}")?,
        }
        write!(f, " on {}", if server.is_empty() { "any server" } else { server })?;
        if value.contains(MASK) {
            f.write_str(", whatever secret stands in the masked place")
        } else {
            Ok(())
        }
    }
}
