//! The user's policy: parsed once, valid by construction, and resolved for each server on first use.

pub mod document;
mod glob;
mod identity;
mod names;
mod schema;
mod server;
mod uri;
mod yaml;

use std::collections::HashMap;
use std::sync::OnceLock;

pub use document::{Containment, InspectionAction, InspectionKeys, PolicyFile, Section, Thresholds, Withhold};
pub(crate) use glob::composed;
pub use glob::{Glob, GlobError};
pub use identity::{names_server, section_keys, server_id, without_project};
pub use names::{NameRules, ResourceRules};
pub use schema::json_schema;
pub use server::{Inspection, ServerPolicy};
pub use uri::normalize;
pub use yaml::{MAX_POLICY_BYTES, PolicyError, plain_values};

/// The policy of an empty home folder, with its comments.
pub const DEFAULT_YAML: &str = include_str!("../../../../../policies/default.yaml");

/// The default is the policy with no keys, which [`DEFAULT_YAML`] spells out.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    document: PolicyFile,
    /// Inspection settings from the command line, which win over the file's.
    inspection: InspectionKeys,
    general: OnceLock<ServerPolicy>,
    /// By the key of the narrowest section that went into each.
    servers: HashMap<String, Resolved>,
}

/// A list of the policies resolved so far, each with the keys of its sections. It only grows, so it can lend them out.
#[derive(Debug, Clone, Default)]
struct Resolved {
    first: OnceLock<(Vec<String>, ServerPolicy)>,
    rest: OnceLock<Box<Resolved>>,
}

impl Policy {
    pub fn parse(text: &str) -> Result<Self, PolicyError> {
        let document = yaml::parse(text)?;
        let servers = document
            .servers
            .keys()
            .map(|name| (name.clone(), Resolved::default()))
            .collect();
        Ok(Self {
            document,
            servers,
            ..Self::default()
        })
    }

    /// Lays `inspection` over the file's settings. Call it before [`Self::for_server`].
    pub fn with_inspection(self, inspection: InspectionKeys) -> Self {
        Self { inspection, ..self }
    }

    pub fn document(&self) -> &PolicyFile {
        &self.document
    }

    /// `id` is a [`server_id`], or a name alone where the host is not known.
    pub fn for_server(&self, id: &str) -> &ServerPolicy {
        let keys: Vec<_> = section_keys(id).filter(|key| self.servers.contains_key(*key)).collect();
        let Some(mut list) = keys.last().and_then(|narrowest| self.servers.get(*narrowest)) else {
            return self.general.get_or_init(|| self.resolve(&[]));
        };
        loop {
            let resolve = || (keys.iter().map(|&key| key.into()).collect(), self.resolve(&keys));
            let (sections, policy) = list.first.get_or_init(resolve);
            if *sections == keys {
                return policy;
            }
            list = list.rest.get_or_init(Box::default);
        }
    }

    fn resolve(&self, sections: &[&str]) -> ServerPolicy {
        let mut policy = ServerPolicy::default();
        policy.overlay(&self.document);
        for section in sections.iter().filter_map(|key| self.document.servers.get(*key)) {
            policy.overlay(section);
        }
        policy.inspection.overlay(&self.inspection);
        policy
    }
}

#[cfg(test)]
mod tests;
