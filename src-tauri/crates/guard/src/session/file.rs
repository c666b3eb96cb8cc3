//! A file of records that several processes add to. When it is full it replaces the one before, so two bound it.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::LIFETIME;
use super::record::Record;

/// A busy wrapper keeps the file open for this long, as opening it costs more than the write.
const KEPT_OPEN: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) struct RecordFile {
    path: PathBuf,
    limit: u64,
    open: Mutex<Option<Open>>,
}

#[derive(Debug)]
struct Open {
    file: File,
    since: Instant,
    length: u64,
}

impl RecordFile {
    pub fn new(path: PathBuf, limit: u64) -> Self {
        Self {
            path,
            limit,
            open: Mutex::default(),
        }
    }

    fn previous(&self) -> PathBuf {
        self.path.with_added_extension("old")
    }

    /// Oldest first, without those that have expired.
    pub fn read(&self) -> Vec<Record> {
        // The newer file is read first, so that a change of files in between loses nothing.
        let newer = fs::read(&self.path).unwrap_or_default();
        let older = fs::read(self.previous()).unwrap_or_default();
        let records = [older, newer].into_iter().flat_map(|bytes| Record::decode_all(&bytes));
        records.filter(|record| record.age() < LIFETIME).collect()
    }

    /// Returns true if older records were dropped to make room. One write is never mixed with another process's.
    pub fn append(&self, record: &Record) -> io::Result<bool> {
        let mut slot = self.open.lock();
        let is_usable = |open: &Open| open.since.elapsed() < KEPT_OPEN && open.length < self.limit;
        let mut has_dropped = false;
        let mut open = match slot.take().filter(is_usable) {
            Some(open) => open,
            None => self.reopen()?,
        };
        if open.length >= self.limit {
            has_dropped = self.start_anew(&open.file)?;
            open = self.reopen()?;
        }
        let bytes = record.encode();
        open.file.write_all(&bytes)?;
        open.length += bytes.len() as u64;
        *slot = Some(open);
        Ok(has_dropped)
    }

    fn reopen(&self) -> io::Result<Open> {
        let file = create(&self.path, OpenOptions::new().read(true).append(true))?;
        Ok(Open {
            length: file.metadata()?.len(),
            since: Instant::now(),
            file,
        })
    }

    fn start_anew(&self, full: &File) -> io::Result<bool> {
        // Another process may have found it full too.
        full.lock()?;
        if !fs::metadata(&self.path).is_ok_and(|now| now.len() >= self.limit) {
            return Ok(false);
        }
        let has_dropped = self.previous().exists();
        fs::rename(&self.path, self.previous())?;
        Ok(has_dropped)
    }
}

/// Opens a private file, and makes its folder if need be.
pub(super) fn create(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    let mut folder = fs::DirBuilder::new();
    #[cfg(unix)]
    {
        std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    }
    options.create(true).open(path).or_else(|_| {
        folder.recursive(true).create(path.parent().unwrap_or(path))?;
        options.open(path)
    })
}
