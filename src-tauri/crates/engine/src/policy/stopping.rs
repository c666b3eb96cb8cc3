//! Whether a policy can stop anything at all.

use super::document::{Exception, InspectionAction, KindActions};
use super::{ServerPolicy, names_server};
use crate::rules;
use crate::verdict::Action;

impl ServerPolicy {
    /// Whether it, or a layer beside it, could ask about or block some call or result of this server.
    pub fn can_stop(&self, host: &str, server: &str) -> bool {
        self.fault.is_some() || self.each().any(|policy| policy.can_stop_alone(host, server))
    }

    fn can_stop_alone(&self, host: &str, server: &str) -> bool {
        let is_lifted = |rule: &str| {
            let mut whole = self.exceptions.iter().filter(|exception| covers_every_call(exception));
            whole.any(|exception| exception.rule == rule && names_server(&exception.server, host, server))
        };
        let stops = |rule: &str, action: Action| action >= Action::Ask && !is_lifted(rule);
        let has_lists =
            !(self.methods.is_open() && self.tools.is_open() && self.prompts.is_open() && self.resources.is_open());
        let stops_results = self.inspection.enabled && self.inspection.action != InspectionAction::Flag;
        has_lists
            || rules::IDS.iter().any(|id| stops(id.as_str(), self.rule_action(*id)))
            || self.arguments.iter().any(|rule| stops(&rule.id, rule.action))
            || strictest(self.kinds) >= Some(Action::Ask)
            || (self.semantic_threshold.is_finite() && !is_lifted("semantic"))
            || (stops_results && !is_lifted("inspection"))
    }
}

fn covers_every_call(exception: &Exception) -> bool {
    exception.tool.is_none()
        && exception.pattern.is_none()
        && exception.targets.is_empty()
        && exception.project.is_none()
        && exception.secret.is_none()
        && exception.to.is_empty()
        && exception.digest.is_none()
}

fn strictest(kinds: KindActions) -> Option<Action> {
    kinds.each().into_iter().flatten().max()
}
