//! Answers the calls that the seccomp filter hands over. If we die, those calls fail.
//!
//! A process can change its memory after we have read it, so no call is let through on the strength of what a pointer
//! showed. For `connect`, we make the connection ourselves and put it in the place of the caller's socket.
#![allow(unsafe_code)]

use std::fs;
use std::io::IoSliceMut;
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::time::Duration;

use libc::{c_long, seccomp_notif};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, kill};
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::{Pid, getpgid};

use super::images::Images;

/// Each takes its target as the first argument.
pub(super) const SIGNAL_CALLS: [c_long; 5] = [
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];

enum Answer {
    /// We have done it.
    Done,
    /// The kernel may carry on with it.
    Proceed,
}

pub(super) struct Supervisor<'a> {
    pub listener: OwnedFd,
    /// The process that we started.
    pub server: Pid,
    pub proxy: Option<SocketAddr>,
    pub images: &'a Images,
}

impl Supervisor<'_> {
    /// Returns when the last contained process has ended.
    pub(super) fn run(&self) {
        loop {
            let mut waiting = [PollFd::new(self.listener.as_fd(), PollFlags::POLLIN)];
            match poll(&mut waiting, PollTimeout::NONE) {
                Ok(_)
                    if waiting[0]
                        .revents()
                        .is_some_and(|events| events.contains(PollFlags::POLLIN)) =>
                {
                    self.answer_one()
                }
                Err(Errno::EINTR) => {}
                _ => return,
            }
        }
    }

    fn answer_one(&self) {
        // SAFETY: the struct is plain numbers, and the kernel wants it zeroed.
        let mut call: seccomp_notif = unsafe { std::mem::zeroed() };
        // Receiving and sending fail if the caller was interrupted or has died, and then nothing is owed.
        if self.control(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call).is_err() {
            return;
        }
        let answer = match c_long::from(call.data.nr) {
            libc::SYS_connect => self.connect(&call),
            number if SIGNAL_CALLS.contains(&number) => self.signal(&call),
            _ => self.check_program(&call),
        };
        let (error, flags) = match answer {
            Ok(Answer::Done) => (0, 0),
            Ok(Answer::Proceed) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Err(errno) => (-(errno as i32), 0),
        };
        let mut response = libc::seccomp_notif_resp {
            id: call.id,
            val: 0,
            error,
            flags,
        };
        let _ = self.control(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response);
    }

    fn connect(&self, call: &seccomp_notif) -> Result<Answer, Errno> {
        let [socket, address, length, ..] = call.data.args;
        let proxy = self
            .proxy
            .filter(|proxy| read_address(call.pid, address, length) == Some(*proxy))
            .ok_or(Errno::EPERM)?;
        let flags = descriptor_flags(call.pid, socket as u32).ok_or(Errno::EBADF)?;
        let stream = TcpStream::connect_timeout(&proxy, Duration::from_secs(5)).map_err(|_| Errno::ECONNREFUSED)?;
        let prepared = stream
            .set_nodelay(true)
            .and_then(|()| stream.set_nonblocking(flags & libc::O_NONBLOCK != 0));
        prepared.map_err(|_| Errno::EIO)?;
        let mut replacement = libc::seccomp_notif_addfd {
            id: call.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SETFD as u32,
            srcfd: stream.as_raw_fd() as u32,
            newfd: socket as u32,
            newfd_flags: (flags & libc::O_CLOEXEC) as u32,
        };
        self.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut replacement)
            .map(|()| Answer::Done)
    }

    fn check_program(&self, call: &seccomp_notif) -> Result<Answer, Errno> {
        if self.images.is_listed(call.pid) {
            return Ok(Answer::Proceed);
        }
        // While the call is pending, the number cannot have passed to another process.
        self.control(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut { call.id })?;
        kill(Pid::from_raw(call.pid as i32), Signal::SIGKILL)?;
        Err(Errno::EPERM)
    }

    /// For kernels whose Landlock does not keep signals inside.
    fn signal(&self, call: &seccomp_notif) -> Result<Answer, Errno> {
        let target = match call.data.args[0] as i32 {
            0 => getpgid(Some(Pid::from_raw(call.pid as i32)))?,
            -1 => return Err(Errno::EPERM),
            // A group counts as its leader.
            number => Pid::from_raw(number.saturating_abs()),
        };
        let ancestors = std::iter::successors(Some(target), |pid| parent(*pid));
        let inside = target.as_raw() == call.pid as i32
            || ancestors
                .take(256)
                .any(|pid| pid == self.server || getpgid(Some(pid)) == Ok(self.server));
        if inside {
            Ok(Answer::Proceed)
        } else {
            getpgid(Some(target)).and(Err(Errno::EPERM))
        }
    }

    fn control<T>(&self, request: libc::Ioctl, argument: &mut T) -> Result<(), Errno> {
        // SAFETY: every caller passes the struct that its request is defined with.
        Errno::result(unsafe { libc::ioctl(self.listener.as_raw_fd(), request, std::ptr::from_mut(argument)) })
            .map(drop)
    }
}

fn read_address(pid: u32, address: u64, length: u64) -> Option<SocketAddr> {
    let mut buffer = [0; size_of::<libc::sockaddr_in6>()];
    let remote = RemoteIoVec {
        base: address as usize,
        len: buffer.len().min(length as u32 as usize),
    };
    let read = process_vm_readv(
        Pid::from_raw(pid as i32),
        &mut [IoSliceMut::new(&mut buffer)],
        &[remote],
    )
    .ok()?;
    let bytes = buffer.get(..read)?;
    let ip = match u16::from_ne_bytes(*bytes.first_chunk()?).into() {
        libc::AF_INET => IpAddr::from(*bytes.get(4..)?.first_chunk::<4>()?),
        libc::AF_INET6 => IpAddr::from(*bytes.get(8..)?.first_chunk::<16>()?),
        _ => return None,
    };
    Some(SocketAddr::new(
        ip.to_canonical(),
        u16::from_be_bytes(*bytes.get(2..)?.first_chunk()?),
    ))
}

fn descriptor_flags(pid: u32, descriptor: u32) -> Option<i32> {
    i32::from_str_radix(&field(&format!("/proc/{pid}/fdinfo/{descriptor}"), "flags:")?, 8).ok()
}

fn parent(pid: Pid) -> Option<Pid> {
    field(&format!("/proc/{pid}/status"), "PPid:")?
        .parse()
        .ok()
        .filter(|parent| *parent > 1)
        .map(Pid::from_raw)
}

fn field(file: &str, name: &str) -> Option<String> {
    let bytes = fs::read(file).ok()?;
    String::from_utf8_lossy(&bytes)
        .lines()
        .find_map(|line| line.strip_prefix(name))
        .map(|value| value.trim().to_owned())
}
