//! The hosts' servers, with what is known of them at run time.

use std::collections::BTreeMap;

use af_engine::Mode;
use af_hosts::{HostScan, Protection};
use af_sandbox::{Grants, Report, Support};
use serde::Serialize;
use ts_rs::TS;

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Servers {
    /// Every host, with the state of each server and hook.
    pub scan: HostScan,
    /// By the `id` of each server in `scan`.
    pub states: BTreeMap<String, ServerState>,
    /// Wrappers that run now and belong to no server in `scan`, such as one started by hand.
    pub others: Vec<ServerState>,
    /// What this system can enforce.
    pub sandbox: Support,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ServerState {
    /// As in events.
    pub host: String,
    /// As in events and in the policy.
    pub server: String,
    /// As in `scan`, for a server that is listed there.
    pub state: Protection,
    /// When traffic was last seen, in RFC 3339; null if never.
    pub last_seen: Option<String>,
    /// Its wrappers that run now.
    pub running: Vec<Running>,
    /// Why it must be restarted, as a sentence; null when it need not be.
    pub restart: Option<String>,
    /// Why contain mode cannot hold it; null when it can.
    pub uncontainable: Option<String>,
    /// Its own grants in the policy. The edit `grants` replaces them.
    pub grants: Grants,
    /// What it is granted together with its namesakes, by the key under `servers:`.
    pub shared_grants: BTreeMap<String, Grants>,
    /// The key under `servers:` that names this server alone. Give it to the edits `grants` and `allow_host`.
    pub section: String,
    /// Hosts that it was refused and still has no grant for. Offer the edit `allow_host` for each.
    pub refused_hosts: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Running {
    pub pid: u32,
    /// RFC 3339.
    pub started: String,
    /// The mode in which it started.
    pub mode: Mode,
    /// What is really enforced; null when it has no sandbox.
    pub sandbox: Option<Report>,
}

/// A server that the watcher found unprotected.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Uncovered {
    /// The host's display name.
    pub host: String,
    /// The server's name, or "hook".
    pub name: String,
    /// True when it has just been protected automatically.
    pub protected: bool,
}
