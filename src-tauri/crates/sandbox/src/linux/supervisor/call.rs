//! One system call that waits for our answer, and what can be learnt about the thread that made it.
#![allow(unsafe_code)]

use std::ffi::OsString;
use std::fs;
use std::io::IoSliceMut;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use libc::c_long;
use nix::errno::Errno;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

use super::Supervisor;

/// No system has smaller pages.
const PAGE: u64 = 4096;

pub(super) type Outcome = Result<Answer, Errno>;
type Work = Box<dyn FnOnce(&Supervisor, &Call) -> Outcome + Send>;

pub(super) enum Answer {
    /// We have done it.
    Done,
    /// The kernel may carry on with it, under Landlock's rules.
    Proceed,
    /// We have opened this, and the call returns it.
    Opened { file: OwnedFd, close_on_exec: bool },
    /// The caller has had its answer already.
    Given,
    /// The answer needs work that may wait, and must not hold up other calls.
    Later(Work),
}

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    listener: BorrowedFd<'a>,
    id: u64,
    /// The calling thread.
    pub pid: u32,
    pub number: c_long,
    pub arguments: [u64; 6],
}

impl<'a> Call<'a> {
    pub fn receive(listener: BorrowedFd<'a>) -> Result<Self, Errno> {
        // SAFETY: the struct is plain numbers, and the kernel wants it zeroed.
        let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        control(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call)?;
        Ok(Self {
            listener,
            id: call.id,
            pid: call.pid,
            number: call.data.nr.into(),
            arguments: call.data.args,
        })
    }

    pub fn answer(self, outcome: Outcome) {
        let mut response = libc::seccomp_notif_resp {
            id: self.id,
            val: 0,
            error: 0,
            flags: 0,
        };
        match outcome {
            Ok(Answer::Done) => {}
            Ok(Answer::Proceed) => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Ok(Answer::Opened { file, close_on_exec }) => {
                let added = self.add_descriptor(&file, None, close_on_exec);
                // Ours is closed before the caller goes on: a file that is open for writing cannot be executed.
                drop(file);
                match added {
                    Ok(descriptor) => response.val = descriptor.into(),
                    Err(errno) => response.error = -(errno as i32),
                }
            }
            Ok(Answer::Given) => return,
            Ok(Answer::Later(_)) => response.error = -libc::EIO,
            Err(errno) => response.error = -(errno as i32),
        }
        // It fails if the caller has died, and then nothing is owed.
        let _ = control(self.listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response);
    }

    /// While the call is pending, its thread's number cannot have passed to another process.
    pub fn check_pending(&self) -> Result<(), Errno> {
        control(self.listener, libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut { self.id }).map(drop)
    }

    /// Answers as the kernel does when a signal has come: the handler runs, and the call then restarts or fails with
    /// `EINTR`, as that handler asked. Only for a caller that [`Self::has_signal`].
    pub fn interrupt(self) {
        const ERESTARTSYS: i32 = 512;
        let mut response = libc::seccomp_notif_resp {
            id: self.id,
            val: 0,
            error: -ERESTARTSYS,
            flags: 0,
        };
        // It fails if the caller has died, and then nothing is owed.
        let _ = control(self.listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response);
    }

    /// Whether a signal waits for this very thread. The kernel has then put it into a deeper sleep until we answer.
    pub fn has_signal(&self) -> bool {
        status(self.pid, "State:").is_some_and(|state| state.starts_with('D'))
    }

    /// Gives the caller `file`, in place of its descriptor `replaced` if that is given.
    pub fn add_descriptor(&self, file: &OwnedFd, replaced: Option<u32>, close_on_exec: bool) -> Result<RawFd, Errno> {
        let mut addition = libc::seccomp_notif_addfd {
            id: self.id,
            flags: replaced.map_or(0, |_| libc::SECCOMP_ADDFD_FLAG_SETFD as u32),
            srcfd: file.as_raw_fd() as u32,
            newfd: replaced.unwrap_or(0),
            newfd_flags: if close_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
        };
        control(self.listener, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut addition)
    }

    /// Our own copy of one of the caller's descriptors.
    pub fn copy_descriptor(&self, descriptor: RawFd) -> Result<OwnedFd, Errno> {
        let process: libc::pid_t = status(self.pid, "Tgid:")
            .and_then(|number| number.parse().ok())
            .ok_or(Errno::ESRCH)?;
        // SAFETY: it takes numbers only, and returns a new descriptor that nothing else owns.
        let process = unsafe { owned(libc::syscall(libc::SYS_pidfd_open, process, 0))? };
        self.check_pending()?;
        // SAFETY: as above.
        unsafe { owned(libc::syscall(libc::SYS_pidfd_getfd, process.as_raw_fd(), descriptor, 0)) }
    }

    pub fn read_bytes(&self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let mut bytes = vec![0; length];
        let remote = RemoteIoVec {
            base: address as usize,
            len: length,
        };
        let process = Pid::from_raw(self.pid.cast_signed());
        let count = process_vm_readv(process, &mut [IoSliceMut::new(&mut bytes)], &[remote])?;
        if count == length { Ok(bytes) } else { Err(Errno::EFAULT) }
    }

    /// Reads page by page, as the page after the text may not exist.
    pub fn read_path(&self, mut address: u64) -> Result<PathBuf, Errno> {
        let mut path = Vec::new();
        while path.len() < libc::PATH_MAX as usize {
            let length = (PAGE - address % PAGE).min(512);
            let bytes = self.read_bytes(address, length as usize)?;
            if let Some(end) = bytes.iter().position(|byte| *byte == 0) {
                path.extend(&bytes[..end]);
                return Ok(OsString::from_vec(path).into());
            }
            path.extend(bytes);
            address = address.checked_add(length).ok_or(Errno::EFAULT)?;
        }
        Err(Errno::ENAMETOOLONG)
    }
}

/// Saves moving to another processor and back for each call. Kernels before 6.6 refuse, and are only slower.
pub(super) fn wake_on_callers_processor(listener: BorrowedFd) {
    const SYNC_WAKE_UP: libc::c_ulong = 1;
    // SAFETY: this request takes a number, and no memory.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
}

/// A line of a process's status in `/proc`.
pub(super) fn status(pid: u32, name: &str) -> Option<String> {
    field(&format!("/proc/{pid}/status"), name)
}

/// A line of what `/proc` says about one of a process's descriptors.
pub(super) fn descriptor_info(pid: u32, descriptor: u32, name: &str) -> Option<String> {
    field(&format!("/proc/{pid}/fdinfo/{descriptor}"), name)
}

/// `pid`, its parent, and so on.
pub(super) fn ancestors(pid: u32) -> impl Iterator<Item = u32> {
    let parent = |pid: &u32| status(*pid, "PPid:")?.parse().ok().filter(|parent| *parent > 0);
    std::iter::successors(Some(pid), parent).take(256)
}

fn field(file: &str, name: &str) -> Option<String> {
    let bytes = fs::read(file).ok()?;
    String::from_utf8_lossy(&bytes)
        .lines()
        .find_map(|line| line.strip_prefix(name))
        .map(|value| value.trim().to_owned())
}

fn control<T>(listener: BorrowedFd, request: libc::Ioctl, argument: &mut T) -> Result<i32, Errno> {
    loop {
        // SAFETY: every caller passes the struct that its request is defined with.
        let result = unsafe { libc::ioctl(listener.as_raw_fd(), request, std::ptr::from_mut(argument)) };
        match Errno::result(result) {
            Err(Errno::EINTR) => {}
            result => return result,
        }
    }
}

/// # Safety
/// `result` must be an error, or a descriptor that nothing else owns.
unsafe fn owned(result: c_long) -> Result<OwnedFd, Errno> {
    // SAFETY: the caller promises it.
    Errno::result(result).map(|descriptor| unsafe { OwnedFd::from_raw_fd(descriptor as RawFd) })
}
