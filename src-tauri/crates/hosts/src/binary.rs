//! The stable copy of our program, at which host configs point.

use std::path::Path;
use std::{fs, io};

use af_store::Home;

use crate::FileProblem;
use crate::disk::Staged;

/// Copies `source` to the stable path unless it is already there, and says whether it did.
/// Running wrappers keep the old program, and the path never holds half of one.
pub fn install_binary(home: &Home, source: &Path) -> Result<bool, FileProblem> {
    let _lock = crate::lock(home)?;
    install(home, source)
}

/// For callers that hold the lock.
pub(crate) fn install(home: &Home, source: &Path) -> Result<bool, FileProblem> {
    let program = fs::read(source).map_err(|error| FileProblem::new(source, format!("cannot be read: {error}")))?;
    let stable = home.stable_binary();
    if is_executable(&stable) && fs::read(&stable).is_ok_and(|installed| installed == program) {
        return Ok(false);
    }
    let copy = || {
        fs::create_dir_all(stable.parent().unwrap_or(home.dir()))?;
        replace(Staged::new(&stable, &program, None)?, &stable)
    };
    copy().map_err(|error| FileProblem::new(&stable, format!("cannot be written: {error}")))?;
    Ok(true)
}

#[cfg(unix)]
pub(crate) fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    fs::metadata(path).is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o100 != 0)
}

#[cfg(unix)]
fn replace(staged: Staged, stable: &Path) -> io::Result<()> {
    staged.make_executable()?;
    staged.put(stable)
}

#[cfg(windows)]
pub(crate) fn is_executable(path: &Path) -> bool {
    path.is_file()
}

/// Windows lets a running program be renamed, but not replaced or deleted.
#[cfg(windows)]
fn replace(staged: Staged, stable: &Path) -> io::Result<()> {
    for retired in stable
        .parent()
        .map(|folder| crate::system::expand(folder, "*.old"))
        .unwrap_or_default()
    {
        let _ = fs::remove_file(retired);
    }
    let retired = stable.with_extension(format!("{}.old", jiff::Timestamp::now().as_millisecond()));
    if stable.exists() {
        fs::rename(stable, &retired)?;
    }
    staged.put(stable).inspect_err(|_| drop(fs::rename(&retired, stable)))
}
