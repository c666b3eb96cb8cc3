//! Opens what the plan allows and Landlock cannot express.
//!
//! Landlock grants the files that existed at the start, and no folder that holds a protected place. So it would refuse
//! a `~/.gitconfig` that was replaced since, a listing of the home folder, and a new file beside `.git`.

use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::sys::stat::Mode;

use super::call::{Answer, Call, Outcome};
use super::file_calls::Open;
use super::{Supervisor, changes, paths};

impl Supervisor<'_> {
    pub(super) fn open(&self, call: &Call, open: Open) -> Outcome {
        let flags = OFlag::from_bits_truncate(open.flags);
        let (Some(files), Ok(spelt)) = (&self.prepared.plan.files, paths::spelt(call, open.path)) else {
            return Ok(Answer::Proceed);
        };
        let writes = flags.intersects(OFlag::O_ACCMODE | OFlag::O_CREAT | OFlag::O_TRUNC);
        if !writes && self.prepared.readable.has_top_folder_of(&spelt) {
            return Ok(Answer::Proceed);
        }
        let follow = !flags.contains(OFlag::O_NOFOLLOW) && !flags.contains(OFlag::O_CREAT | OFlag::O_EXCL);
        let found = if flags.contains(OFlag::O_CREAT) {
            paths::existing_or_new(&spelt, follow)
        } else {
            paths::existing(&spelt, follow)
        };
        let Ok(path) = found else { return Ok(Answer::Proceed) };
        if paths::is_kernel(&path) {
            return self.open_terminal(call, &path, flags);
        }
        if !writes {
            return self.open_to_read(path, flags);
        }
        if !files.can_write(&path) {
            self.note_refused_write(call, &path);
            return Ok(Answer::Proceed);
        }
        if self.is_agent() && flags.contains(OFlag::O_TMPFILE) {
            // Programs then make a file with a name, as they do on many file systems.
            return Err(Errno::EOPNOTSUPP);
        }
        if !self.is_agent() || files.holds_protected(&path) {
            return Ok(Answer::Proceed);
        }
        let mode = if flags.contains(OFlag::O_CREAT) {
            changes::less_umask(call, open.mode)
        } else {
            Mode::empty()
        };
        open_for_caller(path, flags, mode)
    }

    fn open_to_read(&self, path: PathBuf, flags: OFlag) -> Outcome {
        if self.prepared.readable.covers(&path) {
            return Ok(Answer::Proceed);
        }
        if self.prepared.plan.files.iter().any(|files| files.can_read(&path)) {
            return open_for_caller(path, flags, Mode::empty());
        }
        self.note(format!("reading {}", path.display()));
        Ok(Answer::Proceed)
    }
}

fn open_for_caller(path: PathBuf, flags: OFlag, mode: Mode) -> Outcome {
    match fs::symlink_metadata(&path).map(|metadata| metadata.file_type()) {
        // Opening one end of a named pipe waits for the other.
        Ok(kind) if kind.is_fifo() => Ok(Answer::Later(Box::new(move |_, _| opened(&path, flags, mode)))),
        Ok(kind) if kind.is_block_device() || kind.is_char_device() => Ok(Answer::Proceed),
        _ => opened(&path, flags, mode),
    }
}

pub(super) fn opened(path: &Path, flags: OFlag, mode: Mode) -> Outcome {
    Ok(Answer::Opened {
        file: paths::open_real(path, flags | OFlag::O_NOCTTY, mode)?,
        close_on_exec: flags.contains(OFlag::O_CLOEXEC),
    })
}
