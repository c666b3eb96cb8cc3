//! Backups beside a file: `FILE.bak-YYYYMMDD-HHMMSS` in UTC, as mcp-firewall (Go) names them, then `-N` for further
//! ones in the same second, then `.undo` for those taken by unprotect or restore.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::DateTime;

use crate::FileProblem;
use crate::disk::Staged;

const STAMP: &str = "%Y%m%d-%H%M%S";
const UNDO: &str = ".undo";

pub(crate) struct Stored {
    pub path: PathBuf,
    pub taken: DateTime,
    pub by_protect: bool,
    sequence: u32,
}

/// Newest first.
pub(crate) fn list(file: &Path) -> Vec<Stored> {
    let prefix = format!("{}.bak-", file.file_name().unwrap_or_default().to_string_lossy());
    let stored = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (stamp, rest) = name.strip_prefix(&prefix)?.split_at_checked("YYYYMMDD-HHMMSS".len())?;
        let sequence = match rest.trim_end_matches(UNDO) {
            "" => 1,
            number => number.strip_prefix('-')?.parse().ok()?,
        };
        let taken = DateTime::strptime(STAMP, stamp).ok()?;
        Some(Stored {
            path: entry.path(),
            taken,
            by_protect: !rest.ends_with(UNDO),
            sequence,
        })
    };
    let entries = file
        .parent()
        .and_then(|folder| folder.read_dir().ok())
        .into_iter()
        .flatten()
        .flatten();
    let mut found: Vec<_> = entries.filter_map(stored).collect();
    found.sort_by_key(|backup| std::cmp::Reverse((backup.taken, backup.sequence)));
    found
}

/// The backup is as private as the file.
pub(crate) fn take(file: &Path, bytes: &[u8], by_protect: bool) -> Result<PathBuf, FileProblem> {
    let stamp = Timestamp::now().strftime(STAMP).to_string();
    let same_second = list(file)
        .into_iter()
        .find(|backup| backup.taken.strftime(STAMP).to_string() == stamp);
    let sequence = same_second
        .map(|last| format!("-{}", last.sequence.saturating_add(1)))
        .unwrap_or_default();
    let mut path = file.as_os_str().to_owned();
    path.push(format!(".bak-{stamp}{sequence}{}", if by_protect { "" } else { UNDO }));
    let write = || Staged::new(file, bytes, Some(&file.metadata()?))?.put(path.as_ref());
    write().map_err(|error| FileProblem::new(file, format!("cannot be backed up: {error}")))?;
    Ok(path.into())
}
