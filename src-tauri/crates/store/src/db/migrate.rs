//! Brings the database to this build's format, one step for each version.
//!
//! Wrappers of the last release run for days after an upgrade, and write to the same file. So there are two numbers.
//! `state.format` counts the steps taken. `user_version` is the oldest format whose programs can still use the file,
//! and only a step that would break them raises it. (Migration libraries raise it at every step.)

use std::path::Path;

use super::Db;
use crate::error::{Result, StoreError};
use crate::files;

/// A step never changes once it is released.
const STEPS: &[&str] = &[
    include_str!("migrations/1_first.sql"),
    include_str!("migrations/2_sessions.sql"),
];
const VERSION: u32 = STEPS.len() as u32;

impl Db {
    pub(super) fn migrate(&self, path: &Path) -> Result<()> {
        if self.format(path)? >= VERSION {
            return Ok(());
        }
        // SQLite does not wait its turn when it changes the journal mode.
        let _lock = files::lock(path)?;
        let found = self.format(path)?;
        if found >= VERSION {
            return Ok(());
        }
        if found == 0 {
            self.connection
                .execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")?;
        }
        self.write(|db| {
            for step in &STEPS[found as usize..] {
                db.execute_batch(step)?;
            }
            db.execute("UPDATE state SET format = ?", [VERSION]).map(drop)
        })
    }

    /// 0 for an empty file. A later format is an error only if this build cannot use it.
    fn format(&self, path: &Path) -> Result<u32> {
        let oldest_usable = self.pragma("user_version")?;
        if oldest_usable > VERSION {
            return Err(StoreError::Newer {
                path: path.into(),
                found: oldest_usable.into(),
                supported: VERSION,
            });
        }
        if self.connection.table_exists(None::<&str>, "state")? {
            Ok(self.state()?.format)
        } else {
            Ok(oldest_usable)
        }
    }
}
