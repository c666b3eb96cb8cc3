//! A remote server's entry as a bridge: a local entry that starts our `connect`.
//!
//! The address and the headers stay in the entry, in the host's own syntax for variables, so the entry alone is
//! enough to undo it anywhere. A note in the ledger only brings the layout back as well.

mod note;
mod obstacle;
mod read;
mod write;

pub(crate) use note::BridgeNote;
pub(crate) use obstacle::{OAUTH, obstacle};
pub(crate) use read::Bridge;

/// The variable that says how the entry was spelt: the key of its URL, then `KEY=VALUE` for what else was changed.
pub(crate) const WAS: &str = "AGENT_FIREWALL_WAS";
/// Fields that hold the names of variables, in a host that expands none in its file.
const HEADER_VARIABLES: &str = "env_http_headers";
const BEARER_VARIABLE: &str = "bearer_token_env_var";
const TYPE_KEYS: [&str; 2] = ["type", "transportType"];
