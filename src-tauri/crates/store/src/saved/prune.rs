//! Keeps the store within its size and age.

use std::collections::HashSet;
use std::fs;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::{Saved, list};
use crate::error::{Result, StoreError};

pub const KEPT_DAYS: i64 = 14;
pub const KEPT_BYTES: u64 = 2 << 30;
const KEPT_ENTRIES: usize = 5000;
/// Pruning reads every entry, so small saves do it only this often.
const PRUNE_EVERY: Duration = Duration::from_secs(600);
const LARGE_SAVE: u64 = 1 << 20;

impl Saved {
    pub fn prune_if_due(&self) -> Result<()> {
        let stamp = self.dir.join("pruned");
        let since = fs::metadata(&stamp)
            .and_then(|stamp| stamp.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        if self.added_bytes < LARGE_SAVE && since.is_some_and(|since| since < PRUNE_EVERY) {
            return Ok(());
        }
        fs::write(&stamp, "\n").map_err(StoreError::at(&stamp))?;
        self.prune(Timestamp::now(), KEPT_BYTES)
    }

    /// Drops the oldest entries until the rest fit, and then the contents that none of them needs.
    pub fn prune(&self, now: Timestamp, most_bytes: u64) -> Result<()> {
        let entries = self.entries()?;
        // An entry that we cannot read may be a later release's, and may need any of the contents.
        let are_all_read = entries.len() == self.entry_files()?.len();
        let mut needed = HashSet::new();
        let mut bytes = 0;
        for (newer, entry) in entries.iter().enumerate() {
            let own: HashSet<_> = entry.objects().filter(|name| !needed.contains(name)).collect();
            bytes += own
                .iter()
                .filter_map(|name| fs::metadata(self.object(name)).ok())
                .map(|file| file.len())
                .sum::<u64>();
            let is_old = now.duration_since(entry.time) > SignedDuration::from_hours(24 * KEPT_DAYS);
            if is_old || newer >= KEPT_ENTRIES || (newer > 0 && bytes > most_bytes) {
                self.remove(&entry.id)?;
            } else {
                needed.extend(own);
            }
        }
        for file in list(&self.dir.join("objects"))? {
            let is_needed = file
                .file_name()
                .and_then(|name| name.to_str())
                .is_some_and(|name| needed.contains(name));
            let age = || fs::metadata(&file).ok()?.modified().ok()?.elapsed().ok();
            let has_expired = || age().is_some_and(|age| age.as_secs() / 86_400 > KEPT_DAYS.unsigned_abs());
            if !is_needed && (are_all_read || has_expired()) {
                fs::remove_file(&file).map_err(StoreError::at(&file))?;
            }
        }
        Ok(())
    }
}
