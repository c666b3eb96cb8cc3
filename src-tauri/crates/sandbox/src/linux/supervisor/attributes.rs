//! Sets a file's mode or times for an agent, but only where it may write.
//!
//! Landlock governs neither, and taking the right to execute from our program would switch the hooks off.

use std::os::fd::OwnedFd;

use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, open};
use nix::sys::stat::{FchmodatFlags, Mode, UtimensatFlags, fchmodat, fstat, utimensat};
use nix::sys::time::TimeSpec;

use super::call::{Answer, Call, Outcome};
use super::file_calls::{Attribute, Subject};
use super::{Supervisor, paths};

impl Supervisor<'_> {
    pub(super) fn set_attribute(&self, call: &Call, subject: Subject, attribute: Attribute) -> Outcome {
        let file = self.writable_file(call, subject)?;
        let link = paths::own_link(&file);
        match attribute {
            Attribute::Mode(mode) => {
                fchmodat(
                    AT_FDCWD,
                    &link,
                    Mode::from_bits_truncate(mode),
                    FchmodatFlags::FollowSymlink,
                )?;
            }
            Attribute::Times(address) => {
                let [accessed, modified] = read_times(call, address)?;
                utimensat(AT_FDCWD, &link, &accessed, &modified, UtimensatFlags::FollowSymlink)?;
            }
        }
        Ok(Answer::Done)
    }

    fn writable_file(&self, call: &Call, subject: Subject) -> Result<OwnedFd, Errno> {
        let path = match subject {
            Subject::Descriptor(descriptor) => {
                let link = paths::descriptor_link(call, descriptor);
                let file = open(&link, OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty()).map_err(|_| Errno::EBADF)?;
                match paths::descriptor_path(call, descriptor) {
                    Ok(path) if fstat(&file)?.st_nlink > 0 => path,
                    // A pipe, or a file with no name, is in no protected place. The caller may have swapped it.
                    _ if fstat(&file)?.st_nlink == 0 || !has_path(&file) => return Ok(file),
                    _ => return Err(Errno::EBADF),
                }
            }
            Subject::Path { path, flags } => {
                let text = call.read_path(path.address)?;
                if text.as_os_str().is_empty() && flags & libc::AT_EMPTY_PATH != 0 {
                    return self.writable_file(call, Subject::Descriptor(path.folder));
                }
                let follow = flags & libc::AT_SYMLINK_NOFOLLOW == 0;
                paths::existing(&paths::absolute(call, path.folder, text)?, follow)?
            }
        };
        if paths::is_kernel(&path) || !self.prepared.plan.files.iter().any(|files| files.can_write(&path)) {
            return Err(Errno::EPERM);
        }
        paths::open_real(&path, OFlag::O_PATH | OFlag::O_NOFOLLOW, Mode::empty())
    }
}

fn has_path(file: &OwnedFd) -> bool {
    !std::fs::read_link(paths::own_link(file)).is_ok_and(|path| path.is_relative())
}

fn read_times(call: &Call, address: u64) -> Result<[TimeSpec; 2], Errno> {
    if address == 0 {
        return Ok([TimeSpec::UTIME_NOW; 2]);
    }
    let bytes = call.read_bytes(address, size_of::<[libc::timespec; 2]>())?;
    let (numbers, _) = bytes.as_chunks();
    let time = |at: usize| TimeSpec::new(i64::from_ne_bytes(numbers[at]), i64::from_ne_bytes(numbers[at + 1]));
    Ok([time(0), time(2)])
}
