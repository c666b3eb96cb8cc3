//! The switches that an administrator takes out of users' hands.

use serde::{Deserialize, Deserializer, Serialize};
use ts_rs::TS;

use super::yaml::flag;
use crate::verdict::Mode;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(default, deny_unknown_fields, rename_all(serialize = "camelCase"))]
#[serde(expecting = "a map with least_mode, forbid_off or forbid_pause")]
#[ts(rename_all = "camelCase")]
pub struct Lock {
    pub least_mode: Option<Mode>,
    #[serde(deserialize_with = "is_set")]
    pub forbid_off: bool,
    #[serde(deserialize_with = "is_set")]
    pub forbid_pause: bool,
}

impl Lock {
    /// What holds while the administrator's policy cannot be read.
    pub const CLOSED: Self = Self {
        least_mode: Some(Mode::Enforce),
        forbid_off: true,
        forbid_pause: true,
    };

    /// The mode in force when `wanted` is asked for.
    pub fn mode(self, wanted: Mode) -> Mode {
        self.least_mode.map_or(wanted, |least| least.max(wanted))
    }
}

fn is_set<'de, D: Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
    Ok(flag(from)?.unwrap_or_default())
}
