//! The policy as it applies to one server: the defaults, then the file's top level, then the server's section.

use std::collections::BTreeMap;

use super::document::{
    ArgumentRule, Containment, Exception, InspectionAction, InspectionKeys, KindActions, Masking, PolicyFile, RoleRule,
    Thresholds, ToolKinds, Withhold,
};
use super::names::{NameRules, ResourceRules};
use crate::inspect::Source;
use crate::rules::{self, RuleId};
use crate::verdict::Action;

#[derive(Debug, Clone)]
pub struct ServerPolicy {
    pub methods: NameRules,
    pub tools: NameRules,
    pub prompts: NameRules,
    pub resources: ResourceRules,
    rules: BTreeMap<RuleId, Action>,
    /// See [`crate::Context::by_spelling`].
    pub literal: bool,
    pub arguments: Vec<ArgumentRule>,
    pub roles: Vec<RoleRule>,
    pub kinds: KindActions,
    pub tool_kinds: Vec<ToolKinds>,
    pub masking: Masking,
    pub exceptions: Vec<Exception>,
    pub inspection: Inspection,
    /// The score from which a scorer blocks.
    pub semantic_threshold: f64,
    pub containment: Containment,
}

impl Default for ServerPolicy {
    fn default() -> Self {
        Self {
            methods: NameRules::new("methods"),
            tools: NameRules::new("tools"),
            prompts: NameRules::new("prompts"),
            resources: ResourceRules::default(),
            rules: BTreeMap::new(),
            literal: false,
            arguments: Vec::new(),
            roles: Vec::new(),
            kinds: KindActions::default(),
            tool_kinds: Vec::new(),
            masking: Masking::default(),
            exceptions: Vec::new(),
            inspection: Inspection::default(),
            semantic_threshold: 0.8,
            containment: Containment::default(),
        }
    }
}

impl ServerPolicy {
    /// What the built-in rule `id` does here.
    pub fn rule_action(&self, id: RuleId) -> Action {
        self.rules
            .get(&id)
            .copied()
            .unwrap_or_else(|| rules::default_action(id))
    }

    pub(super) fn overlay<Servers>(&mut self, keys: &PolicyFile<Servers>) {
        self.methods.overlay(&keys.methods);
        self.tools.overlay(&keys.tools);
        self.prompts.overlay(&keys.prompts);
        self.resources.overlay(&keys.resources);
        self.rules.extend(&keys.rules);
        set(&mut self.literal, keys.literal);
        self.arguments.extend_from_slice(&keys.arguments);
        self.roles.extend_from_slice(&keys.roles);
        self.kinds = self.kinds.overlaid(keys.kinds);
        self.tool_kinds.extend_from_slice(&keys.tool_kinds);
        self.masking.enabled = keys.masking.enabled.or(self.masking.enabled);
        self.masking.except.extend_from_slice(&keys.masking.except);
        self.exceptions.extend_from_slice(&keys.exceptions);
        self.inspection.overlay(&keys.inspection);
        set(
            &mut self.semantic_threshold,
            keys.semantic.threshold.map(|threshold| threshold.0),
        );

        let own = &mut self.containment;
        let more = &keys.containment;
        own.hosts.extend_from_slice(&more.hosts);
        own.read.extend_from_slice(&more.read);
        own.write.extend_from_slice(&more.write);
        own.programs.extend_from_slice(&more.programs);
        own.best_effort = more.best_effort.or(own.best_effort);
        own.enabled = more.enabled.or(own.enabled);
    }
}

/// How text that comes back from the server is checked.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Inspection {
    pub enabled: bool,
    pub action: InspectionAction,
    pub threshold: u32,
    pub thresholds: Thresholds,
    pub excerpt: bool,
    pub withhold: Withhold,
}

impl Default for Inspection {
    fn default() -> Self {
        let (action, thresholds, withhold) = Default::default();
        Self {
            enabled: true,
            action,
            threshold: 5,
            thresholds,
            excerpt: false,
            withhold,
        }
    }
}

impl Inspection {
    /// The score from which text from `source` is suspicious. A threshold of 0 means "not set", as in mcp-firewall (Go).
    pub fn threshold_for(&self, source: Source) -> u32 {
        let own = match source {
            Source::Tool => self.thresholds.tools,
            Source::Resource => self.thresholds.resources,
            Source::Prompt => self.thresholds.prompts,
            Source::Description => self.thresholds.descriptions,
        };
        own.filter(|threshold| *threshold > 0).unwrap_or(self.threshold)
    }

    pub(super) fn overlay(&mut self, keys: &InspectionKeys) {
        set(&mut self.enabled, keys.enabled);
        set(&mut self.action, keys.action);
        set(&mut self.threshold, keys.threshold.filter(|threshold| *threshold > 0));
        set(&mut self.excerpt, keys.excerpt);
        set(&mut self.withhold, keys.withhold);
        let own = self.thresholds;
        let more = keys.thresholds;
        self.thresholds = Thresholds {
            tools: more.tools.or(own.tools),
            resources: more.resources.or(own.resources),
            prompts: more.prompts.or(own.prompts),
            descriptions: more.descriptions.or(own.descriptions),
        };
    }
}

pub(super) fn set<T>(own: &mut T, given: Option<T>) {
    if let Some(given) = given {
        *own = given;
    }
}
