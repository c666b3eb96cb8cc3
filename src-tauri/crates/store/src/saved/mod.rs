//! What calls destroyed, kept for `undo`.
//!
//! `saved/objects` holds each content once, under its SHA-256. `saved/entries` holds one [`Entry`] for each call.
//! An entry is written last, after its contents are on the disk, so a crash leaves either all of it or none.

mod entry;
mod prune;

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

pub use entry::{Commits, Content, Entry, GitObject, Item};
pub use prune::{KEPT_BYTES, KEPT_DAYS};

use crate::error::{Result, StoreError};
use crate::{Home, versioned};

/// The store, which no other process changes while this lives.
pub struct Saved {
    dir: PathBuf,
    /// Written since it was opened.
    added_bytes: u64,
    _lock: File,
}

impl Saved {
    pub fn open(home: &Home) -> Result<Self> {
        home.ensure()?;
        let dir = home.saved_dir();
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        for folder in ["objects", "entries"] {
            builder
                .recursive(true)
                .create(dir.join(folder))
                .map_err(StoreError::at(&dir))?;
        }
        let lock = crate::lock(&dir.join("entries"))?;
        Ok(Self {
            dir,
            added_bytes: 0,
            _lock: lock,
        })
    }

    /// Keeps what `source` holds, and returns its name.
    pub fn put(&mut self, mut source: impl Read + Seek) -> io::Result<String> {
        let name = digest_of(&mut source)?;
        if self.object(&name).exists() {
            return Ok(name);
        }
        source.rewind()?;
        let mut copy = NamedTempFile::new_in(self.dir.join("objects"))?;
        // It may have changed since it was read, so the copy goes by its own digest.
        let name = copy_with_digest(source, &mut copy)?;
        copy.as_file().sync_all()?;
        self.added_bytes += copy.as_file().metadata()?.len();
        copy.persist(self.object(&name))?;
        Ok(name)
    }

    /// Writes out a content, and fails if it is no longer what was kept.
    pub fn copy_out(&self, name: &str, out: impl Write) -> io::Result<()> {
        if copy_with_digest(File::open(self.object(name))?, out)? == name {
            Ok(())
        } else {
            Err(io::Error::other("the saved copy is damaged"))
        }
    }

    /// Writes an entry, and gives it an id if it has none.
    pub fn write(&self, entry: &mut Entry) -> Result<()> {
        while entry.id.is_empty() {
            let number =
                getrandom::u32().map_err(|error| StoreError::at(&self.dir)(io::Error::other(error.to_string())))?;
            let id = format!("{number:08x}");
            if !self.entry_file(&id).exists() {
                entry.id = id;
            }
        }
        // The names of the contents must be on the disk before the entry that needs them.
        #[cfg(unix)]
        if self.added_bytes > 0 {
            File::open(self.dir.join("objects"))
                .and_then(|folder| folder.sync_all())
                .map_err(StoreError::at(&self.dir))?;
        }
        versioned::save(&self.entry_file(&entry.id), entry)
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        let file = self.entry_file(id);
        fs::remove_file(&file).map_err(StoreError::at(&file))
    }

    /// Newest first.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let mut entries: Vec<Entry> = self
            .entry_files()?
            .iter()
            .filter_map(|file| versioned::load(file).ok())
            .collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.time));
        Ok(entries)
    }

    pub fn entry(&self, id: &str) -> Result<Option<Entry>> {
        let file = self.entry_file(id);
        let is_there = id.bytes().all(|byte| byte.is_ascii_hexdigit()) && file.exists();
        is_there.then(|| versioned::load(&file)).transpose()
    }

    fn entry_files(&self) -> Result<Vec<PathBuf>> {
        let files = list(&self.dir.join("entries"))?.into_iter();
        Ok(files.filter(|file| file.extension() == Some("json".as_ref())).collect())
    }

    fn entry_file(&self, id: &str) -> PathBuf {
        self.dir.join("entries").join(format!("{id}.json"))
    }

    fn object(&self, name: &str) -> PathBuf {
        self.dir.join("objects").join(name)
    }
}

/// The name under which this content is, or would be, kept.
pub fn digest_of(source: impl Read) -> io::Result<String> {
    copy_with_digest(source, io::sink())
}

fn copy_with_digest(mut source: impl Read, mut out: impl Write) -> io::Result<String> {
    let mut digest = Sha256::new();
    let mut buffer = vec![0; 64 << 10];
    loop {
        match source.read(&mut buffer)? {
            0 => return Ok(hex::encode(digest.finalize())),
            length => {
                digest.update(&buffer[..length]);
                out.write_all(&buffer[..length])?;
            }
        }
    }
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let read = || {
        fs::read_dir(folder)?
            .map(|entry| Ok(entry?.path()))
            .collect::<io::Result<_>>()
    };
    read().map_err(StoreError::at(folder))
}
