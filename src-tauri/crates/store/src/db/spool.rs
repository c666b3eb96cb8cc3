//! Events that wait in a file while the database cannot be written. Whoever next uses the database stores them.

use std::fs;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;

use super::{Db, Row};
use crate::error::{Result, StoreError};
use crate::{Home, files, versioned};

/// One row a line, as JSON. The name carries the format's version.
const FILE: &str = "waiting-events-1.jsonl";
const MAX_BYTES: u64 = 16 * 1024 * 1024;

pub(super) fn path(home: &Home) -> PathBuf {
    home.dir().join(FILE)
}

/// Adds all of `rows`, or none.
pub(crate) fn append(home: &Home, rows: &[Row]) -> Result<()> {
    let path = path(home);
    let _lock = files::lock(&path)?;
    let mut file = files::open_private(&path)?;
    let mut write = || {
        let length = file.seek(SeekFrom::End(0))?;
        if length > MAX_BYTES {
            return Err(io::Error::other("it has reached its limit of 16 MiB"));
        }
        let mut lines = Vec::new();
        for row in rows {
            // The break comes first, in case a writer was killed in the middle of a line.
            lines.push(b'\n');
            serde_json::to_writer(&mut lines, row)?;
        }
        file.write_all(&lines)
            .or_else(|error| file.set_len(length).and(Err(error)))
    };
    write().map_err(StoreError::at(&path))
}

impl Db {
    /// Stores the events that wait. A crash before their file is removed repeats them, and loses none.
    pub(crate) fn store_waiting(&self) -> Result<()> {
        if !self.spool.exists() {
            return Ok(());
        }
        // The database comes first, so that no writer of the file waits for it too.
        let transaction = self.begin()?;
        let _lock = files::lock(&self.spool)?;
        let Some(lines) = versioned::read(&self.spool)? else {
            return Ok(());
        };
        for line in lines.split(|&byte| byte == b'\n') {
            if let Ok(row) = serde_json::from_slice::<Row>(line) {
                row.insert(&transaction, None)?;
            }
        }
        transaction.commit()?;
        fs::remove_file(&self.spool).map_err(StoreError::at(&self.spool))
    }
}
