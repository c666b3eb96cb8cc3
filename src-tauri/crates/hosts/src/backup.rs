//! Keeps backups: `FILE.bak-YYYYMMDD-HHMMSS` in UTC, as mcp-firewall (Go) names them, then `-N` for further ones in
//! the same second, then `.undo` for those taken by unprotect or restore.
//!
//! They stand beside the file, except in a Git work tree. There `git add` would pick up the secrets of a file that
//! is itself ignored, so they go into our home folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};

use crate::discover::{ConfigFile, Found, target};
use crate::disk::Staged;
use crate::routing::Records;
use crate::{FileProblem, Hosts};

const STAMP: &str = "%Y%m%d-%H%M%S";
const UNDO: &str = ".undo";
/// How many of a file's newest backups stay, besides the first and the latest from before protection.
const KEPT: usize = 5;
/// A clock may be corrected by this much without a backup counting as misdated.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_mins(1);

pub(crate) struct Stored {
    pub path: PathBuf,
    pub taken: DateTime,
    pub by_protect: bool,
    sequence: u32,
}

impl Hosts {
    /// Newest first. A date in the future is wrong, so such a backup comes last.
    pub(crate) fn stored_backups(&self, file: &Path) -> Vec<Stored> {
        let mut found = list(file, file.parent().unwrap_or(file));
        found.extend(list(file, &self.own_backup_folder(file)));
        let latest = TimeZone::UTC.to_datetime(Timestamp::now() + CLOCK_SLACK);
        found.sort_by_key(|backup| std::cmp::Reverse((backup.taken <= latest, backup.taken, backup.sequence)));
        found
    }

    /// The backup is as private as the file.
    pub(crate) fn take_backup(&self, file: &Path, bytes: &[u8], by_protect: bool) -> Result<PathBuf, FileProblem> {
        let stamp = Timestamp::now().strftime(STAMP).to_string();
        let same_second = self
            .stored_backups(file)
            .into_iter()
            .find(|backup| backup.taken.strftime(STAMP).to_string() == stamp);
        let sequence = same_second
            .map(|last| format!("-{}", last.sequence.saturating_add(1)))
            .unwrap_or_default();
        let mut name = file.file_name().unwrap_or_default().to_owned();
        name.push(format!(".bak-{stamp}{sequence}{}", if by_protect { "" } else { UNDO }));
        let write = || -> io::Result<PathBuf> {
            let path = if is_in_work_tree(file) {
                self.make_own_backup_folder(file)?.join(&name)
            } else {
                file.with_file_name(&name)
            };
            Staged::new(&path, bytes, Some(&file.metadata()?))?.put(&path)?;
            Ok(path)
        };
        write().map_err(|error| FileProblem::new(file, format!("cannot be backed up: {error}")))
    }

    /// Moves our backups out of Git work trees, and deletes those past the cap. Every operation does this too.
    pub fn tidy_backups(&self) -> Vec<FileProblem> {
        if !self.ledger_file().exists() {
            return Vec::new();
        }
        let _lock = match crate::lock(&self.home) {
            Ok(lock) => lock,
            Err(problem) => return vec![problem],
        };
        let records = self.records();
        self.tidy_backups_of(&self.discover(&records.ledger), &records)
    }

    /// Beside a file that we have never changed, no backup is ours.
    pub(crate) fn tidy_backups_of(&self, found: &Found, records: &Records) -> Vec<FileProblem> {
        let changed = &records.ledger.files;
        let problems = changed.keys().filter_map(|file| self.move_out_of_work_tree(file).err());
        let problems = problems.collect();
        for file in found.files.iter().filter(|file| changed.contains_key(&file.path)) {
            self.delete_old_backups(file, records);
        }
        problems
    }

    fn move_out_of_work_tree(&self, file: &Path) -> Result<(), FileProblem> {
        if !is_in_work_tree(file) {
            return Ok(());
        }
        for backup in list(file, file.parent().unwrap_or(file)) {
            // By copy, as the home folder may be on another disk.
            let copy_and_delete = || {
                let name = backup.path.file_name().unwrap_or_default();
                let moved = self.make_own_backup_folder(file)?.join(name);
                Staged::new(&moved, &fs::read(&backup.path)?, Some(&backup.path.metadata()?))?.put(&moved)?;
                fs::remove_file(&backup.path)
            };
            copy_and_delete().map_err(|error| {
                let message = format!("Git could commit this backup's secrets, and it cannot be moved: {error}");
                FileProblem::new(&backup.path, message)
            })?;
        }
        Ok(())
    }

    fn delete_old_backups(&self, file: &ConfigFile, records: &Records) {
        let stored = self.stored_backups(&file.path);
        if stored.len() <= KEPT {
            return;
        }
        let latest_original = self.original(file, records);
        let mut by_date: Vec<_> = stored.iter().collect();
        by_date.sort_by_key(|backup| (backup.taken, backup.sequence));
        let first_original = by_date
            .into_iter()
            .find(|backup| self.is_before_protection(file, backup, records));
        let originals = [latest_original.as_ref(), first_original.map(|backup| &backup.path)];
        for old in stored[KEPT..]
            .iter()
            .filter(|old| !originals.contains(&Some(&old.path)))
        {
            // One that cannot be deleted only takes room, and the next operation tries again.
            let _ = fs::remove_file(&old.path);
        }
    }

    fn own_backup_folder(&self, file: &Path) -> PathBuf {
        let digest = Sha256::digest(file.as_os_str().as_encoded_bytes());
        self.home.dir().join("backups").join(hex::encode(&digest[..8]))
    }

    fn make_own_backup_folder(&self, file: &Path) -> io::Result<PathBuf> {
        let folder = self.own_backup_folder(file);
        self.home.ensure().map_err(io::Error::other)?;
        fs::create_dir_all(&folder)?;
        // The home folder may lie in a work tree too, as it does where dotfiles are kept in Git.
        fs::write(folder.with_file_name(".gitignore"), "*\n")?;
        Ok(folder)
    }
}

/// `.git` is a file in a submodule and in a linked work tree. The folder may be a link into one, or out of one.
pub(crate) fn is_in_work_tree(file: &Path) -> bool {
    let folder = target(file.parent().unwrap_or(file));
    folder.ancestors().any(|above| above.join(".git").exists())
}

/// The backups of `file` that stand in `folder`.
fn list(file: &Path, folder: &Path) -> Vec<Stored> {
    let prefix = format!("{}.bak-", file.file_name().unwrap_or_default().to_string_lossy());
    let stored = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (stamp, rest) = name.strip_prefix(&prefix)?.split_at_checked("YYYYMMDD-HHMMSS".len())?;
        let sequence = match rest.trim_end_matches(UNDO) {
            "" => 1,
            number => number.strip_prefix('-')?.parse().ok()?,
        };
        // A link that came with a repository could lead to any file.
        entry.file_type().ok().filter(fs::FileType::is_file)?;
        Some(Stored {
            path: entry.path(),
            taken: DateTime::strptime(STAMP, stamp).ok()?,
            by_protect: !rest.ends_with(UNDO),
            sequence,
        })
    };
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(stored)
        .collect()
}
