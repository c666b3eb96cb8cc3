//! `firewall.db`: events, policy history and pins, shared by many processes.

mod events;
mod history;
mod migrate;
mod pins;
mod retention;
mod row;
mod search;
mod sessions;
pub(crate) mod spool;
mod stats;
mod unsent;

use std::cell::Cell;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

pub use self::events::{Filter, Page};
pub use self::history::PolicyVersion;
pub use self::pins::Pin;
use self::retention::Expired;
pub(crate) use self::row::Row;
pub use self::sessions::{Highlights, SessionSummary};
pub use self::stats::{Bucket, Counts, Facets, Stats, Tally, Traffic};
pub use self::unsent::{Cursor, Unsent};
use crate::error::{Result, StoreError};
use crate::{Home, Retention, files};

/// How long a write waits for a lock whose holder commits nothing.
const STUCK_AFTER: Duration = Duration::from_secs(1);
/// The same, for a write that can be made later. An agent may be waiting for it.
const BRIEF_WAIT: Duration = Duration::from_millis(100);
/// How many such waits it sits through while other writers take their turns.
const MAX_WAITS: u32 = 30;
/// A process that opens the database alone reads the whole WAL first, so it stays small.
const MAX_WAL_BYTES: u64 = 256 * 1024;

pub struct Db {
    connection: Connection,
    wal: PathBuf,
    spool: PathBuf,
    file_id: Option<u64>,
    /// How long a write waits for a lock.
    patience: Cell<Duration>,
    /// What has expired and is not yet erased.
    hidden: Option<Expired>,
}

impl Db {
    /// Opens the database, creating it if need be. A damaged one is moved aside, with a warning.
    pub fn open(home: &Home) -> Result<Self> {
        let db = Self::open_with(home, STUCK_AFTER)?;
        db.try_to_store_waiting();
        Ok(db)
    }

    /// Opens the database in order to show the log, in which expired events then no longer appear.
    pub fn open_log(home: &Home) -> Result<Self> {
        let mut db = Self::open_with(home, STUCK_AFTER)?;
        db.refresh_log(home)?;
        Ok(db)
    }

    /// Stores the events that wait, and expires old ones. Whoever keeps the log open calls this now and then.
    pub fn refresh_log(&mut self, home: &Home) -> Result<()> {
        self.try_to_store_waiting();
        self.expire(Retention::of(home))
    }

    /// Fails unless an event could be stored now. A write that fits into the WAL as it is would prove nothing.
    pub fn check_writable(&self, home: &Home) -> Result<()> {
        let probe = || {
            let mut file = tempfile::tempfile_in(home.dir())?;
            file.write_all(&vec![1; MAX_WAL_BYTES as usize])?;
            file.sync_all()
        };
        probe().map_err(StoreError::at(home.dir()))?;
        self.write(|db| {
            db.execute("UPDATE state SET checked_time = checked_time + 1", [])
                .map(drop)
        })
    }

    /// For enforcement, which must not wait for a lock that nobody gives up.
    pub(crate) fn open_impatient(home: &Home) -> Result<Self> {
        Self::open_with(home, BRIEF_WAIT)
    }

    fn open_with(home: &Home, patience: Duration) -> Result<Self> {
        let path = home.database();
        if !path.exists() {
            home.ensure()?;
            // Under the lock, since closing any handle of a file drops this process's SQLite locks on it.
            let _lock = files::lock(&path)?;
            if !path.exists() {
                for leftover in ["-wal", "-shm"] {
                    // These belong to a deleted database, which other processes may still have open.
                    let _ = fs::remove_file(files::with_suffix(&path, leftover));
                }
                files::open_private(&path)?;
            }
        }
        match Self::connect(home, patience) {
            Err(error) if error.is_damaged_database() => {
                set_aside_if_damaged(&path)?;
                Self::connect(home, patience)
            }
            other => other,
        }
    }

    /// False once the file has been deleted or replaced. A holder of a `Db` then opens it again.
    pub fn is_current(&self, home: &Home) -> bool {
        self.file_id == file_id(&home.database())
    }

    fn connect(home: &Home, patience: Duration) -> Result<Self> {
        let path = home.database();
        let db = Self {
            connection: connection(&path, patience)?,
            wal: files::with_suffix(&path, "-wal"),
            spool: spool::path(home),
            file_id: file_id(&path),
            patience: Cell::new(patience),
            hidden: None,
        };
        // No fsync, as hooks and blocks wait for this. A crash of ours loses nothing; a power cut can.
        db.connection
            .execute_batch("PRAGMA synchronous = OFF; PRAGMA cache_size = -256; PRAGMA wal_autocheckpoint = 0")?;
        search::register(&db.connection)?;
        events::register_holds(&db.connection)?;
        db.migrate(&path)?;
        Ok(db)
    }

    fn try_to_store_waiting(&self) {
        if let Err(error) = self.briefly(|| self.store_waiting()) {
            tracing::debug!("events go on waiting: {error}");
        }
    }

    /// Runs `work` with little patience for locks.
    fn briefly(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let usual = self.patience.replace(BRIEF_WAIT);
        self.connection.busy_timeout(BRIEF_WAIT)?;
        let outcome = work();
        self.patience.set(usual);
        self.connection.busy_timeout(usual)?;
        outcome
    }

    fn pragma(&self, name: &str) -> Result<u32> {
        Ok(self.connection.pragma_query_value(None, name, |row| row.get(0))?)
    }

    /// Runs `change` as one transaction.
    fn write<T>(&self, change: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let transaction = self.begin()?;
        let result = change(&transaction)?;
        transaction.commit()?;
        if let Err(error) = self.trim_wal() {
            tracing::debug!("the log's WAL stays for now: {error}");
        }
        Ok(result)
    }

    fn begin(&self) -> Result<Transaction<'_>> {
        let mut waits = 0;
        loop {
            let commits_before = self.pragma("data_version")?;
            match Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate) {
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                        && waits < MAX_WAITS
                        && self.pragma("data_version")? != commits_before =>
                {
                    waits += 1;
                }
                other => return Ok(other?),
            }
        }
    }

    /// SQLite's own checkpoints never restart a WAL that only short-lived processes write.
    fn trim_wal(&self) -> rusqlite::Result<()> {
        if fs::metadata(&self.wal).is_ok_and(|wal| wal.len() > MAX_WAL_BYTES) {
            self.checkpoint()?;
        }
        Ok(())
    }

    /// Empties the WAL into the file, unless somebody is using it.
    fn checkpoint(&self) -> rusqlite::Result<()> {
        self.connection.busy_timeout(Duration::ZERO)?;
        let outcome = self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
        self.connection.busy_timeout(self.patience.get())?;
        outcome
    }

    fn select<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .connection
            .prepare_cached(sql)?
            .query_map(params, read)?
            .collect::<rusqlite::Result<_>>()?)
    }
}

#[cfg(unix)]
fn file_id(path: &Path) -> Option<u64> {
    fs::metadata(path)
        .ok()
        .map(|file| std::os::unix::fs::MetadataExt::ino(&file))
}

/// Windows lets nobody replace a database that is open.
#[cfg(not(unix))]
fn file_id(path: &Path) -> Option<u64> {
    path.exists().then_some(0)
}

fn connection(path: &Path, patience: Duration) -> Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(patience)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    Ok(connection)
}

/// Checks again under the lock, since another process may have replaced the file already.
pub(crate) fn set_aside_if_damaged(path: &Path) -> Result<()> {
    let _lock = files::lock(path)?;
    let check =
        || Ok(connection(path, STUCK_AFTER)?.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))?);
    if check().map_or_else(
        |error: StoreError| !error.is_damaged_database(),
        |answer| answer == "ok",
    ) {
        return Ok(());
    }
    let kept = files::name_for_damaged(path);
    for suffix in ["-wal", "-shm", ""] {
        let from = files::with_suffix(path, suffix);
        if from.exists() {
            fs::rename(&from, files::with_suffix(&kept, suffix)).map_err(StoreError::at(&from))?;
        }
    }
    tracing::warn!(
        "the log was corrupt, so a new one starts. The old one is kept as {}",
        kept.display()
    );
    files::open_private(path).map(drop)
}

/// Stored times are milliseconds since 1970; shown ones are RFC 3339 in UTC.
fn format_time(milliseconds: i64) -> String {
    format!(
        "{:.3}",
        jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default()
    )
}
