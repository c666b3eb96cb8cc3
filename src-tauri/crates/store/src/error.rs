//! What can go wrong in the home folder.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot find your home folder: set HOME, or pass --home DIR")]
    NoHome,
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} cannot be read: {cause}", path.display())]
    Corrupt { path: PathBuf, cause: String },
    #[error(
        "{} has format version {found}, and this Agent Firewall reads up to {supported}: upgrade Agent Firewall",
        path.display()
    )]
    Newer { path: PathBuf, found: u64, supported: u32 },
    #[error("firewall.db: {0}")]
    Database(rusqlite::Error),
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error)
    }
}

impl StoreError {
    /// For `map_err`: names the file in an I/O error.
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io {
            path: path.into(),
            cause,
        }
    }

    /// Whether another program holds the database's lock.
    pub(crate) fn is_locked_database(&self) -> bool {
        matches!(self, Self::Database(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy))
    }

    pub(crate) fn is_damaged_database(&self) -> bool {
        use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
        matches!(self, Self::Database(error) if matches!(error.sqlite_error_code(), Some(DatabaseCorrupt | NotADatabase)))
    }
}

pub(crate) type Result<T, E = StoreError> = std::result::Result<T, E>;
