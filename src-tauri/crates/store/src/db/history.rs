//! Earlier versions of the policy.

use jiff::Timestamp;
use rusqlite::params;
use serde::Serialize;
use ts_rs::TS;

use super::{Db, format_time};
use crate::error::Result;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct PolicyVersion {
    /// Never used twice.
    #[ts(type = "number")]
    pub id: i64,
    /// RFC 3339.
    pub ts: String,
    pub reason: String,
    pub yaml: String,
}

impl Db {
    /// Records `yaml`, unless it is the newest version already, and keeps the newest `keep` versions.
    pub fn add_policy_version(&self, yaml: &str, reason: &str, keep: u32) -> Result<()> {
        self.write(|db| {
            db.execute(
                "INSERT INTO policy_history SELECT NULL, ?1, ?2, ?3
                 WHERE ?3 IS NOT (SELECT yaml FROM policy_history ORDER BY id DESC LIMIT 1)",
                params![Timestamp::now().as_millisecond(), reason, yaml],
            )?;
            let kept = "SELECT id FROM policy_history ORDER BY id DESC LIMIT ?";
            db.execute(&format!("DELETE FROM policy_history WHERE id NOT IN ({kept})"), [keep])
                .map(drop)
        })
    }

    /// Newest first.
    pub fn policy_versions(&self) -> Result<Vec<PolicyVersion>> {
        self.select(
            "SELECT id, at, reason, yaml FROM policy_history ORDER BY id DESC",
            [],
            read,
        )
    }

    pub fn policy_version(&self, id: i64) -> Result<Option<PolicyVersion>> {
        Ok(self
            .select(
                "SELECT id, at, reason, yaml FROM policy_history WHERE id = ?",
                [id],
                read,
            )?
            .pop())
    }
}

fn read(row: &rusqlite::Row<'_>) -> rusqlite::Result<PolicyVersion> {
    Ok(PolicyVersion {
        id: row.get(0)?,
        ts: format_time(row.get(1)?),
        reason: row.get(2)?,
        yaml: row.get(3)?,
    })
}
