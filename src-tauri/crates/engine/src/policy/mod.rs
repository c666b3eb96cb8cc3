//! The user's policy: parsed once, valid by construction, and resolved for each server on first use.

pub mod document;
mod glob;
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
pub use names::{NameRules, ResourceRules};
pub use schema::json_schema;
pub use server::{Inspection, ServerPolicy};
pub use uri::normalize;
pub use yaml::{MAX_POLICY_BYTES, PolicyError};

/// The policy of an empty home folder, with its comments.
pub const DEFAULT_YAML: &str = include_str!("../../../../../policies/default.yaml");

/// The default is the policy with no keys, which [`DEFAULT_YAML`] spells out.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    document: PolicyFile,
    /// Inspection settings from the command line, which win over the file's.
    inspection: InspectionKeys,
    general: OnceLock<ServerPolicy>,
    servers: HashMap<String, OnceLock<ServerPolicy>>,
}

impl Policy {
    pub fn parse(text: &str) -> Result<Self, PolicyError> {
        let document = yaml::parse(text)?;
        let servers = document
            .servers
            .keys()
            .map(|name| (name.clone(), OnceLock::new()))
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

    pub fn for_server(&self, name: &str) -> &ServerPolicy {
        self.servers.get(name).unwrap_or(&self.general).get_or_init(|| {
            let mut policy = ServerPolicy::default();
            policy.overlay(&self.document);
            if let Some(section) = self.document.servers.get(name) {
                policy.overlay(section);
            }
            policy.inspection.overlay(&self.inspection);
            policy
        })
    }
}

#[cfg(test)]
mod tests;
