//! What a child does between fork and exec, where it must not allocate, and the parent's half of the hand-over.
#![allow(unsafe_code)]

use std::io::{self, IoSliceMut};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;

use nix::errno::Errno;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use nix::unistd::Pid;

use super::Prepared;
use super::kernel::install_filter;

/// Makes `command` enter the sandbox, and send its seccomp listener down `channel` if there is one.
pub(super) fn on_start(command: &mut Command, prepared: Arc<Prepared>, channel: Option<UnixStream>) {
    // SAFETY: `enter` makes system calls on memory that was prepared before the fork, and takes no lock.
    unsafe { command.pre_exec(move || enter(&prepared, channel.as_ref())) };
}

fn enter(prepared: &Prepared, channel: Option<&UnixStream>) -> io::Result<()> {
    nix::sys::prctl::set_no_new_privs()?;
    drop_capabilities()?;
    if prepared.plan.agent.is_some() {
        // It shares the user's terminal, and must not stay there if we are killed.
        nix::sys::prctl::set_pdeathsig(nix::sys::signal::Signal::SIGKILL)?;
    }
    // A descriptor that the host left open would lead round every limit. Kernels before 5.11 lack the call.
    // SAFETY: it only sets a flag on descriptors.
    unsafe { libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, libc::CLOSE_RANGE_CLOEXEC) };
    if let Some(ruleset) = &prepared.ruleset {
        // SAFETY: it takes a descriptor that we own, and no memory.
        Errno::result(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) })?;
    }
    match (
        install_filter(&prepared.filter.program, prepared.filter.flags())?,
        channel,
    ) {
        (Some(listener), Some(channel)) => send_listener(channel, &listener),
        _ => Ok(()),
    }
}

/// Root keeps its access to files, which Landlock governs, and loses everything else.
fn drop_capabilities() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    /// CHOWN, DAC_OVERRIDE and FOWNER.
    const KEPT: u32 = 0b1011;
    let mut header = [VERSION_3, 0];
    let mut sets = [0u32; 6];
    // SAFETY: the header and the two triples of sets have the layout of this version.
    Errno::result(unsafe { libc::syscall(libc::SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr()) })?;
    let sets = [sets[0] & KEPT, sets[1] & KEPT, 0, 0, 0, 0];
    // SAFETY: as above.
    Errno::result(unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), sets.as_ptr()) })?;
    Ok(())
}

/// nix's `sendmsg` allocates.
fn send_listener(channel: &UnixStream, listener: &OwnedFd) -> io::Result<()> {
    let mut pid = Pid::this().as_raw().to_ne_bytes();
    let mut data = libc::iovec {
        iov_base: pid.as_mut_ptr().cast(),
        iov_len: pid.len(),
    };
    let mut control = [0u64; 4];
    // SAFETY: `control` is aligned and large enough for one header and one descriptor, and all outlive the call.
    let sent = unsafe {
        let mut message: libc::msghdr = std::mem::zeroed();
        message.msg_iov = &raw mut data;
        message.msg_iovlen = 1;
        message.msg_control = control.as_mut_ptr().cast();
        message.msg_controllen = libc::CMSG_SPACE(size_of::<RawFd>() as u32) as _;
        let header = libc::CMSG_FIRSTHDR(&raw const message);
        (*header).cmsg_level = libc::SOL_SOCKET;
        (*header).cmsg_type = libc::SCM_RIGHTS;
        (*header).cmsg_len = libc::CMSG_LEN(size_of::<RawFd>() as u32) as _;
        libc::CMSG_DATA(header)
            .cast::<RawFd>()
            .write_unaligned(listener.as_raw_fd());
        libc::sendmsg(channel.as_raw_fd(), &raw const message, 0)
    };
    Ok(Errno::result(sent).map(drop)?)
}

/// The child's id and listener; `None` if the command is dropped without having started.
pub(super) fn receive_listener(channel: UnixStream) -> Option<(Pid, OwnedFd)> {
    let mut pid = [0; size_of::<libc::pid_t>()];
    let mut control = nix::cmsg_space!(RawFd);
    let descriptor = loop {
        let mut data = [IoSliceMut::new(&mut pid)];
        match recvmsg::<()>(
            channel.as_raw_fd(),
            &mut data,
            Some(&mut control),
            MsgFlags::MSG_CMSG_CLOEXEC,
        ) {
            Err(Errno::EINTR) => {}
            message => match message.ok()?.cmsgs().ok()?.next()? {
                ControlMessageOwned::ScmRights(descriptors) => break *descriptors.first()?,
                _ => return None,
            },
        }
    };
    // SAFETY: the descriptor has just been received, so nothing else owns it.
    Some((Pid::from_raw(libc::pid_t::from_ne_bytes(pid)), unsafe {
        OwnedFd::from_raw_fd(descriptor)
    }))
}
