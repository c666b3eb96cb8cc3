//! The policy: parsed once, valid by construction, and resolved for each server on first use.
//!
//! The user's policy can have layers beside it, the administrator's and projects'. Each is judged by itself, and says
//! nothing about what it leaves out. Only a trusted project is also merged into the user's.

mod authority;
pub mod document;
mod glob;
mod identity;
mod lock;
mod loosening;
mod names;
mod schema;
mod server;
mod stopping;
mod uri;
mod yaml;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

pub use authority::PROJECT_FILE;
pub use document::{Containment, InspectionAction, InspectionKeys, PolicyFile, Section, Thresholds, Withhold};
pub(crate) use glob::composed;
pub use glob::{Glob, GlobError};
pub use identity::{names_server, section_keys, server_id, without_project};
pub use lock::Lock;
pub use names::{NameRules, ResourceRules};
pub use schema::json_schema;
pub use server::{Inspection, ServerPolicy};
pub use uri::normalize;
pub use yaml::{MAX_POLICY_BYTES, PolicyError, plain_values};

use crate::verdict::Authority;

/// The policy of an empty home folder, with its comments.
pub const DEFAULT_YAML: &str = include_str!("../../../../../policies/default.yaml");

/// The default is the policy with no keys, which [`DEFAULT_YAML`] spells out.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    document: Arc<PolicyFile>,
    authority: Authority,
    /// Why this layer cannot be read. It then blocks every call.
    fault: Option<String>,
    /// The trusted projects' policies, to merge in this order.
    trusted: Vec<Arc<PolicyFile>>,
    layers: Vec<Policy>,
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
    /// Reads the user's policy.
    pub fn parse(text: &str) -> Result<Self, PolicyError> {
        Ok(Self::of(Authority::User, read(text, Authority::User)?))
    }

    pub fn parse_administrators(text: &str) -> Result<Self, PolicyError> {
        Ok(Self::of(
            Authority::Administrator,
            read(text, Authority::Administrator)?,
        ))
    }

    /// Reads the policy of the project in `folder`.
    pub fn parse_projects(text: &str, folder: &str) -> Result<Self, PolicyError> {
        let mut document = read(text, Authority::Project)?;
        authority::anchor(&mut document, folder);
        for section in document.servers.values_mut() {
            authority::anchor(section, folder);
        }
        Ok(Self::of(Authority::Project, document))
    }

    /// Stands in for a project's policy that has never been readable.
    pub fn of_silent_project() -> Self {
        Self::of(Authority::Project, PolicyFile::default())
    }

    /// Stands in for an administrator's policy that cannot be read.
    pub fn closed(fault: String) -> Self {
        let document = PolicyFile {
            lock: Some(Lock::CLOSED),
            ..PolicyFile::default()
        };
        Self {
            fault: Some(fault),
            ..Self::of(Authority::Administrator, document)
        }
    }

    fn of(authority: Authority, document: PolicyFile) -> Self {
        let names = document.servers.keys();
        Self {
            servers: names.map(|name| (name.clone(), Resolved::default())).collect(),
            document: Arc::new(document),
            authority,
            ..Self::default()
        }
    }

    /// This policy, with `layer` judged beside it.
    pub fn beside(&self, layer: &Self) -> Self {
        let mut joined = self.knowing_sections_of(layer);
        joined.layers.push(layer.clone());
        joined
    }

    /// This policy, with all that `project` says merged into it.
    pub fn trusting(&self, project: &Self) -> Self {
        let mut joined = self.knowing_sections_of(project);
        joined.trusted.push(Arc::clone(&project.document));
        joined
    }

    /// A copy that has resolved nothing yet, and that tells apart the servers that `other` does.
    fn knowing_sections_of(&self, other: &Self) -> Self {
        let names = self.servers.keys().chain(other.servers.keys());
        Self {
            document: Arc::clone(&self.document),
            authority: self.authority,
            fault: self.fault.clone(),
            trusted: self.trusted.clone(),
            layers: self.layers.clone(),
            inspection: self.inspection,
            general: OnceLock::new(),
            servers: names.map(|name| (name.clone(), Resolved::default())).collect(),
        }
    }

    /// Why the administrator's layer blocks every call, if it does.
    pub fn fault(&self) -> Option<&str> {
        self.layers.iter().find_map(|layer| layer.fault.as_deref())
    }

    /// What the administrator has locked, in this policy or beside it.
    pub fn lock(&self) -> Lock {
        let mut each = std::iter::once(self).chain(&self.layers);
        each.find_map(|policy| policy.document.lock).unwrap_or_default()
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
        let mut policy = match self.authority {
            Authority::User => ServerPolicy::default(),
            authority => ServerPolicy::silent(authority, self.lock()),
        };
        for document in std::iter::once(&self.document).chain(&self.trusted) {
            policy.overlay(document);
            for section in sections.iter().filter_map(|key| document.servers.get(*key)) {
                policy.overlay(section);
            }
        }
        policy.inspection.overlay(&self.inspection);
        policy.fault.clone_from(&self.fault);
        policy.layers = self.layers.iter().map(|layer| layer.resolve(sections)).collect();
        policy
    }
}

fn read(text: &str, authority: Authority) -> Result<PolicyFile, PolicyError> {
    let document = yaml::parse(text)?;
    authority::check(&document, authority, text)?;
    Ok(document)
}

#[cfg(test)]
mod tests;
