//! Makes, moves and removes files for an agent.
//!
//! Landlock cannot let `.git/index.lock` be created and keep `.git/config` as it is. So it refuses both, and we do
//! what the plan allows. Whatever we do not do is left to Landlock.
#![allow(unsafe_code)]

use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::{AtFlags, OFlag, RenameFlags, renameat2};
use nix::sys::stat::{Mode, SFlag, mkdirat, mknodat, umask};
use nix::unistd::{UnlinkatFlags, ftruncate, linkat, symlinkat, unlinkat};

use super::Supervisor;
use super::call::{self, Answer, Call, Outcome};
use super::file_calls::{Change, PathArgument};
use super::paths::{self, Entry};
use crate::files::FilePlan;

type Permission = fn(&FilePlan, &Path) -> bool;

impl Supervisor<'_> {
    pub(super) fn change(&self, call: &Call, change: Change) -> Outcome {
        match self.carry_out(call, change) {
            Some(result) => result.map(|()| Answer::Done),
            None => Ok(Answer::Proceed),
        }
    }

    /// None if it is not ours to do.
    fn carry_out(&self, call: &Call, change: Change) -> Option<Result<(), Errno>> {
        let is_removal = matches!(change, Change::Remove { .. });
        let permitted = |path: &Path, may: Permission| self.permitted(call, path, may, is_removal);
        let entry = |path: PathArgument, may: Permission| permitted(&paths::spelt(call, path).ok()?, may);
        let target = |path: PathArgument| paths::existing(&paths::spelt(call, path).ok()?, true).ok();
        Some(match change {
            Change::MakeFolder { path, mode } => {
                let new = entry(path, FilePlan::can_make_folder)?;
                mkdirat(&new.folder, &*new.name, less_umask(call, mode))
            }
            Change::MakeNode { path, mode } => {
                let kind = SFlag::from_bits_truncate(mode) & SFlag::S_IFMT;
                let new = entry(path, FilePlan::can_replace).filter(|_| kind == SFlag::S_IFIFO)?;
                mknodat(&new.folder, &*new.name, kind, less_umask(call, mode), 0)
            }
            Change::MakeSymlink { path, text } => {
                let new = entry(path, FilePlan::can_replace)?;
                symlinkat(&call.read_path(text).ok()?, &new.folder, &*new.name)
            }
            Change::Remove { path, flags: 0 } => {
                let old = entry(path, FilePlan::can_replace)?;
                unlinkat(&old.folder, &*old.name, UnlinkatFlags::NoRemoveDir)
            }
            Change::Remove { path, flags } => {
                let old = entry(path, FilePlan::can_write).filter(|_| flags == libc::AT_REMOVEDIR)?;
                unlinkat(&old.folder, &*old.name, UnlinkatFlags::RemoveDir)
            }
            Change::Link { from, to, flags } => {
                let old = match flags {
                    0 => entry(from, FilePlan::can_replace)?,
                    libc::AT_SYMLINK_FOLLOW => permitted(&target(from)?, FilePlan::can_replace)?,
                    _ => return None,
                };
                let new = entry(to, FilePlan::can_replace)?;
                linkat(&old.folder, &*old.name, &new.folder, &*new.name, AtFlags::empty())
            }
            Change::Rename { from, to, flags } => {
                let flags = RenameFlags::from_bits(flags).filter(|flags| *flags != RenameFlags::RENAME_WHITEOUT)?;
                let old = entry(from, FilePlan::can_replace)?;
                let new = entry(to, FilePlan::can_replace)?;
                renameat2(&old.folder, &*old.name, &new.folder, &*new.name, flags)
            }
            Change::Truncate { path, length } => {
                let file = permitted(&target(path)?, FilePlan::can_write)?;
                paths::open_real(&file.path, OFlag::O_WRONLY | OFlag::O_NONBLOCK, Mode::empty())
                    .and_then(|file| ftruncate(file, length))
            }
        })
    }

    fn permitted(&self, call: &Call, path: &Path, may: Permission, is_removal: bool) -> Option<Entry> {
        let files = self.prepared.plan.files.as_ref()?;
        let entry = Entry::find(path).ok().filter(|entry| !paths::is_kernel(&entry.path))?;
        if may(files, &entry.path) {
            return self.is_agent().then_some(entry);
        }
        // `mkdir -p` tries every folder on the way, and `rm -f` what is not there.
        let changes_nothing = entry.path.is_dir() || (is_removal && entry.path.symlink_metadata().is_err());
        if !changes_nothing {
            self.note_refused_write(call, &entry.path);
        }
        None
    }
}

/// The mode that the caller's new file would have had.
pub(super) fn less_umask(call: &Call, mode: u32) -> Mode {
    let mask = call::status(call.pid, "Umask:").and_then(|mask| u32::from_str_radix(&mask, 8).ok());
    Mode::from_bits_truncate(mode & !mask.unwrap_or(0o077))
}

/// For this thread alone. Where that is refused, our umask applies on top of the caller's.
pub(super) fn clear_own_umask() {
    // SAFETY: it takes no memory, and only gives this thread its own working directory and umask.
    if unsafe { libc::unshare(libc::CLONE_FS) } == 0 {
        umask(Mode::empty());
    }
}
