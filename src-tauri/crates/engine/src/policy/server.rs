//! The policy as it applies to one server: the defaults, then the file's top level, then the server's section.

use std::collections::BTreeMap;

use super::Lock;
use super::document::{
    ArgumentRule, Containment, Exception, InspectionAction, InspectionKeys, KindActions, Masking, PolicyFile, RoleRule,
    Thresholds, ToolKinds, Withhold,
};
use super::names::{NameRules, ResourceRules};
use crate::inspect::Source;
use crate::rules::{self, RuleId};
use crate::verdict::{Action, Authority, Mode};

#[derive(Debug, Clone)]
pub struct ServerPolicy {
    pub authority: Authority,
    /// See [`super::Policy::closed`].
    pub fault: Option<String>,
    /// The policies that are judged beside this one.
    pub layers: Vec<ServerPolicy>,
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
            authority: Authority::User,
            fault: None,
            layers: Vec::new(),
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
    /// What a layer starts from: no objection to anything. With defaults, it would undo the user's own choices.
    pub(super) fn silent(authority: Authority, lock: Lock) -> Self {
        let mut policy = Self {
            authority,
            rules: rules::IDS.iter().map(|&id| (id, Action::Allow)).collect(),
            semantic_threshold: f64::INFINITY,
            ..Self::default()
        };
        for lists in [
            &mut policy.methods,
            &mut policy.tools,
            &mut policy.prompts,
            &mut policy.resources.uris,
        ] {
            lists.authority = authority;
        }
        policy.masking.enabled = Some(false);
        policy.inspection.enabled = false;
        policy.inspection.withhold = Withhold::Never;
        if lock.least_mode == Some(Mode::Contain) {
            policy.containment.enabled = Some(true);
            policy.containment.best_effort = Some(false);
        }
        policy
    }

    /// The layers, the administrator's first, and then this policy.
    pub fn each(&self) -> impl Iterator<Item = &Self> {
        self.layers.iter().chain([self])
    }

    /// Whether a command or a path could make a difference to it.
    pub(crate) fn reads_values(&self) -> bool {
        self.authority.is_user()
            || self.semantic_threshold.is_finite()
            || self.rules.values().any(|action| *action != Action::Allow)
    }

    pub fn inspects(&self) -> bool {
        self.each().any(|policy| policy.inspection.enabled)
    }

    /// Whether suspicious text is cut out of a result, which no layer wants refused as a whole.
    pub fn redacts(&self) -> bool {
        let inspecting = self.each().filter(|policy| policy.inspection.enabled);
        inspecting.map(|policy| policy.inspection.action).max() == Some(InspectionAction::Redact)
    }

    pub fn withholds(&self) -> Withhold {
        self.each()
            .map(|policy| policy.inspection.withhold)
            .max()
            .unwrap_or_default()
    }

    pub fn masks(&self, tool: &str) -> bool {
        self.each().any(|policy| policy.masking.covers(tool))
    }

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
        // A layer that says how to inspect means that there is inspection.
        self.inspection.enabled |= !self.authority.is_user() && keys.inspection != InspectionKeys::default();
        self.inspection.overlay(&keys.inspection);
        set(
            &mut self.semantic_threshold,
            keys.semantic.threshold.map(|threshold| threshold.0),
        );

        let own = &mut self.containment;
        let more = &keys.containment;
        extend(&mut own.hosts, more.hosts.as_deref());
        extend(&mut own.read, more.read.as_deref());
        extend(&mut own.write, more.write.as_deref());
        extend(&mut own.programs, more.programs.as_deref());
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

/// A list that is left out differs from an empty one where it is a ceiling.
fn extend(own: &mut Option<Vec<String>>, more: Option<&[String]>) {
    if let Some(more) = more {
        own.get_or_insert_default().extend_from_slice(more);
    }
}

pub(super) fn set<T>(own: &mut T, given: Option<T>) {
    if let Some(given) = given {
        *own = given;
    }
}
