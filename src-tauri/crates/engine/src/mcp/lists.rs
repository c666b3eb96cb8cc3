//! The lists that the policy filters, and keeping a client from holding on to an outdated one.

use crate::json::{Edits, Value};
use crate::policy::ServerPolicy;
use crate::policy::document::Exception;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum List {
    Tools,
    Prompts,
    Resources,
}

impl List {
    pub const ALL: [Self; 3] = [Self::Tools, Self::Prompts, Self::Resources];

    /// The list that a request asks for.
    pub fn of_method(method: &str) -> Option<Self> {
        match method {
            "tools/list" => Some(Self::Tools),
            "prompts/list" => Some(Self::Prompts),
            "resources/list" | "resources/templates/list" => Some(Self::Resources),
            _ => None,
        }
    }

    /// Its name in MCP's methods and in the policy.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Prompts => "prompts",
            Self::Resources => "resources",
        }
    }

    /// Whether the policy has any rule for its items.
    pub fn is_restricted(self, policy: &ServerPolicy) -> bool {
        policy.each().any(|policy| match self {
            Self::Tools => !policy.tools.is_open(),
            Self::Prompts => !policy.prompts.is_open(),
            Self::Resources => !policy.resources.is_open(),
        })
    }

    /// Whether two policies could leave different items in it.
    pub fn may_differ(self, one: &ServerPolicy, other: &ServerPolicy) -> bool {
        if one.layers.len() != other.layers.len() {
            return self.is_restricted(one) || self.is_restricted(other);
        }
        one.each()
            .zip(other.each())
            .any(|(one, other)| self.differs_in_layer(one, other))
    }

    fn differs_in_layer(self, one: &ServerPolicy, other: &ServerPolicy) -> bool {
        let rules_differ = match self {
            Self::Tools => one.tools != other.tools,
            Self::Prompts => one.prompts != other.prompts,
            Self::Resources => one.resources != other.resources,
        };
        rules_differ || self.exceptions(one).ne(self.exceptions(other))
    }

    fn exceptions(self, policy: &ServerPolicy) -> impl Iterator<Item = &Exception> {
        let all = policy.exceptions.iter();
        all.filter(move |exception| exception.rule.starts_with(self.name()))
    }

    /// Whether the params of a `subscriptions/listen` ask to be told of its changes.
    pub fn is_wanted_by(self, params: Value) -> bool {
        let key = format!("{}ListChanged", self.name());
        let wanted = params.get("notifications").and_then(|wanted| wanted.get(&key));
        wanted.is_some_and(|wanted| wanted.raw() == "true")
    }

    /// The notification that it has changed. From 2026-07-28 on, that names the id (as JSON) of a subscription.
    pub fn changed(self, subscription: Option<&str>) -> String {
        let name = self.name();
        let params = subscription
            .map(|id| format!(r#","params":{{"_meta":{{"io.modelcontextprotocol/subscriptionId":{id}}}}}"#))
            .unwrap_or_default();
        format!(r#"{{"jsonrpc":"2.0","method":"notifications/{name}/list_changed"{params}}}"#)
    }
}

/// A result that we filtered is this user's alone, and the policy may change at any moment.
pub(super) fn forbid_caching(edits: &mut Edits, result: Value) {
    for lifetime in result.all("ttlMs") {
        edits.replace(lifetime, "0".into());
    }
    for scope in result.all("cacheScope") {
        edits.replace(scope, "\"private\"".into());
    }
}
