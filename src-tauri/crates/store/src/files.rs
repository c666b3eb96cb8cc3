//! Atomic writes, and locks between processes.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::{Result, StoreError};

const LOCK_PATIENCE: Duration = Duration::from_secs(10);

/// Replaces a file in one step, through symlinks and keeping its mode. A new file is private.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        file.as_file_mut().write_all(bytes)?;
        if let Ok(existing) = fs::metadata(&target) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.as_file().sync_all()?;
        file.persist(&target)?;
        Ok(())
    };
    write().map_err(StoreError::at(path))
}

/// Keeps other processes from changing `path` until the result is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let lock_path = with_suffix(path, ".lock");
    let file = open_private(&lock_path)?;
    let deadline = Instant::now() + LOCK_PATIENCE;
    let cause = loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(2)),
            Err(TryLockError::WouldBlock) => break io::Error::other("another process is holding this lock"),
            Err(TryLockError::Error(cause)) => break cause,
        }
    };
    Err(StoreError::Io { path: lock_path, cause })
}

pub(crate) fn open_private(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
        .create(true)
        .truncate(false)
        .write(true)
        .open(path)
        .map_err(StoreError::at(path))
}

/// Copies a damaged file to a new name beside it, before it is replaced.
pub fn keep_damaged(path: &Path) -> Result<PathBuf> {
    let copy = name_for_damaged(path);
    fs::copy(path, &copy).map_err(StoreError::at(path))?;
    Ok(copy)
}

/// A new name beside `path` for a damaged file that we keep.
pub(crate) fn name_for_damaged(path: &Path) -> PathBuf {
    with_suffix(
        path,
        &jiff::Timestamp::now()
            .strftime(".corrupt-%Y%m%d-%H%M%S%.6f")
            .to_string(),
    )
}

pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
