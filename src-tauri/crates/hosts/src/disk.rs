//! Reads and writes other programs' files with care.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use crate::FileProblem;
use crate::document::ConfigText;

const MAX_MIB: u64 = 64;

/// None if there is no such file.
pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>, FileProblem> {
    let unreadable = |error: io::Error| FileProblem::new(path, format!("cannot be read: {error}"));
    let metadata = match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        other => other.map_err(unreadable)?,
    };
    if !metadata.is_file() {
        return Err(FileProblem::new(path, "this is not a regular file"));
    }
    if metadata.len() > MAX_MIB << 20 {
        return Err(FileProblem::new(
            path,
            format!("it is larger than the limit of {MAX_MIB} MiB"),
        ));
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|mut file| file.read_to_end(&mut bytes))
        .map_err(unreadable)?;
    Ok(Some(bytes))
}

pub(crate) fn parse(path: &Path, bytes: Option<&[u8]>) -> Result<ConfigText, FileProblem> {
    let text = match bytes.unwrap_or_default() {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, ..] => Err("it is saved as UTF-16; save it as UTF-8".to_owned()),
        bytes => std::str::from_utf8(bytes).map_err(|error| {
            let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
            format!("line {line} is not valid UTF-8; save the file as UTF-8")
        }),
    };
    ConfigText::parse(path, text.map_err(|message| FileProblem::new(path, message))?.into())
}

/// A missing file reads as an empty one.
pub(crate) fn document(path: &Path) -> Result<ConfigText, FileProblem> {
    parse(path, read(path)?.as_deref())
}

/// New contents, complete on disk but not yet in place.
pub(crate) struct Staged {
    temporary: PathBuf,
}

impl Staged {
    /// Takes its mode and owner from `like`, or else is private. The name is fixed, so that what a killed run left
    /// behind is gone after the next; callers hold the home folder's lock.
    pub fn new(beside: &Path, bytes: &[u8], like: Option<&Metadata>) -> io::Result<Self> {
        let staged = Self {
            temporary: beside.with_file_name(".agent-firewall.tmp"),
        };
        let _ = fs::remove_file(&staged.temporary);
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.write(true).create_new(true).open(&staged.temporary)?;
        file.write_all(bytes)?;
        if let Some(like) = like {
            // Only root may give a file away, and only root needs to.
            #[cfg(unix)]
            let _ = {
                use std::os::unix::fs::{MetadataExt, fchown};
                fchown(&file, Some(like.uid()), Some(like.gid()))
            };
            file.set_permissions(like.permissions())?;
        }
        file.sync_all()?;
        Ok(staged)
    }

    #[cfg(unix)]
    pub fn make_executable(&self) -> io::Result<()> {
        fs::set_permissions(&self.temporary, std::os::unix::fs::PermissionsExt::from_mode(0o755))
    }

    pub fn put(self, path: &Path) -> io::Result<()> {
        fs::rename(&self.temporary, path)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.temporary);
    }
}

/// Replaces the file behind `path`, or deletes it for None, unless it no longer holds `expected`.
pub(crate) fn swap(path: &Path, expected: Option<&[u8]>, new: Option<&[u8]>) -> Result<bool, FileProblem> {
    let unwritable = |error: io::Error| FileProblem::new(path, format!("cannot be written: {error}"));
    let target = match fs::canonicalize(path) {
        Err(_) if path.is_symlink() => return Err(FileProblem::new(path, "it links to a file that does not exist")),
        found => found.unwrap_or_else(|_| path.to_owned()),
    };
    let metadata = fs::metadata(&target).ok();
    let staged = new
        .map(|bytes| Staged::new(&target, bytes, metadata.as_ref()))
        .transpose()
        .map_err(unwritable)?;
    // As late as can be, since hosts take no lock.
    if read(path)?.as_deref() != expected {
        return Ok(false);
    }
    staged
        .map_or_else(|| fs::remove_file(&target), |staged| staged.put(&target))
        .map_err(unwritable)?;
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_the_host_wrote_meanwhile_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mcp.json");
        fs::write(&path, "the host's").unwrap();
        assert!(!swap(&path, Some(b"what we read"), Some(b"ours")).unwrap());
        assert_eq!(fs::read_to_string(&path).unwrap(), "the host's");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
