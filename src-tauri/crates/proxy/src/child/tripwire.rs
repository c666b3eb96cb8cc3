//! Has Linux itself kill a process group when we die, however we die. It costs no process.
#![allow(unsafe_code)]

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;

use nix::errno::Errno;
use nix::unistd::Pid;

const F_SETSIG: libc::c_int = 10;

/// Only we hold this pipe. Whichever end closes first, the kernel signals the owner of the other.
#[derive(Debug)]
pub(super) struct Tripwire {
    _ends: (PipeReader, PipeWriter),
}

impl Tripwire {
    pub fn new(group: Pid) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        for end in [reader.as_raw_fd(), writer.as_raw_fd()] {
            let steps = [
                (libc::F_SETOWN, -group.as_raw()),
                (F_SETSIG, libc::SIGKILL),
                (libc::F_SETFL, libc::O_ASYNC),
            ];
            for (command, value) in steps {
                // SAFETY: each takes a descriptor that we own and a number, and no memory.
                Errno::result(unsafe { libc::fcntl(end, command, value) })?;
            }
        }
        Ok(Self {
            _ends: (reader, writer),
        })
    }
}
