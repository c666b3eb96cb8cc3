//! `routes.json`: the remote servers behind the MCP proxy. A file of mcp-firewall (Go) loads as it is.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize};

use crate::error::Result;
use crate::versioned::Format;
use crate::{Home, files, versioned};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Routes {
    pub version: u32,
    /// Upstream URLs by route id.
    #[serde(deserialize_with = "null_as_empty")]
    pub routes: BTreeMap<String, String>,
    /// By route id, for the routes that protecting a host made.
    pub origins: BTreeMap<String, RouteOrigin>,
}

/// The host entry that a route stands for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RouteOrigin {
    pub host: String,
    pub server: String,
}

impl Default for Routes {
    fn default() -> Self {
        Self {
            version: Self::VERSION,
            routes: BTreeMap::new(),
            origins: BTreeMap::new(),
        }
    }
}

impl Format for Routes {}

impl Routes {
    pub fn load(home: &Home) -> Result<Self> {
        Self::load_file(&home.routes_file())
    }

    /// No file means no routes.
    pub fn load_file(path: &Path) -> Result<Self> {
        versioned::load(path)
    }

    /// Applies `change` under a lock and returns what was saved.
    /// A corrupt file is refused and left alone: it holds the only way back to the servers' addresses.
    pub fn update(home: &Home, change: impl FnOnce(&mut Self)) -> Result<Self> {
        home.ensure()?;
        Self::update_file(&home.routes_file(), change)
    }

    pub fn update_file(path: &Path, change: impl FnOnce(&mut Self)) -> Result<Self> {
        let _lock = files::lock(path)?;
        let mut routes = Self::load_file(path)?;
        change(&mut routes);
        routes.version = Self::VERSION;
        versioned::save(path, &routes)?;
        Ok(routes)
    }
}

/// Go writes an empty map as `null`.
fn null_as_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, String>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
