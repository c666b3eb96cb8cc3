//! Connects and listens for the caller.
//!
//! For `connect`, we make the connection ourselves and put it in the place of the caller's socket. Anything may listen
//! on a Unix socket where it can write, and reach such a socket again. An agent may also listen on loopback.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::socket::{
    AddressFamily, Backlog, SockaddrLike, SockaddrStorage, UnixAddr, getsockname, getsockopt, listen, setsockopt,
    sockopt,
};
use nix::sys::stat::{Mode, fstat};
use parking_lot::Mutex;

use super::call::{self, Answer, Call, Outcome};
use super::pending::PendingConnection;
use super::{Supervisor, paths};
use crate::network::{Closed, Gate};

/// How long a `connect` may hold up a caller that has a signal to handle, or a socket that should not block.
const LONGEST_STALL: Duration = Duration::from_millis(250);

/// The device and inode of each socket file that the sandbox has listened on.
#[derive(Default)]
pub(super) struct UnixListeners(Mutex<HashSet<(u64, u64)>>);

enum Address {
    Tcp(SocketAddr),
    Unix(PathBuf),
}

impl Supervisor<'_> {
    pub(super) fn refuse_socket(&self, call: &Call) -> Outcome {
        let is_internet = matches!(call.arguments[0] as i32, libc::AF_INET | libc::AF_INET6);
        self.note(
            if is_internet {
                "UDP or DNS"
            } else {
                "a special kind of socket"
            }
            .into(),
        );
        Err(Errno::EPERM)
    }

    pub(super) fn connect(&self, call: &Call) -> Outcome {
        let address = read_address(call).ok_or(Errno::EPERM)?;
        Ok(Answer::Later(Box::new(move |supervisor, call| match address {
            Address::Tcp(address) => supervisor.connect_tcp(call, address),
            Address::Unix(path) => {
                let path = paths::absolute(call, libc::AT_FDCWD, path)?;
                replace_socket(call, &supervisor.connect_unix(&path)?)
            }
        })))
    }

    fn connect_tcp(&self, call: &Call, address: SocketAddr) -> Outcome {
        let plan = &self.prepared.plan;
        match &plan.gate {
            _ if plan.proxy == Some(address) => {
                let stream = TcpStream::connect_timeout(&address, Duration::from_secs(5));
                give_stream(call, stream.map_err(|_| Errno::ECONNREFUSED)?)
            }
            Some(gate) if self.is_agent() => connect_through(Arc::clone(gate), call, address),
            _ => {
                self.note(format!("connecting to {address} without the proxy"));
                Err(Errno::EPERM)
            }
        }
    }

    fn connect_unix(&self, path: &Path) -> Result<OwnedFd, Errno> {
        let path = paths::existing(path, true)?;
        let (file, identity) = identify(&path)?;
        let is_broker = self
            .prepared
            .plan
            .agent
            .as_ref()
            .is_some_and(|agent| agent.broker == path);
        if is_broker || self.unix_listeners.0.lock().contains(&identity) {
            let stream = UnixStream::connect(paths::own_link(&file)).map_err(|_| Errno::ECONNREFUSED)?;
            // The file may have been swapped for another program's. The kernel names who called `listen`, which is us.
            if getsockopt(&stream, sockopt::PeerCredentials)?.pid() == std::process::id().cast_signed() {
                return Ok(stream.into());
            }
        }
        self.note(format!("connecting to {}", path.display()));
        Err(Errno::EPERM)
    }

    pub(super) fn listen(&self, call: &Call) -> Outcome {
        let [descriptor, backlog, ..] = call.arguments;
        let socket = call.copy_descriptor(descriptor as i32)?;
        let family = getsockname::<SockaddrStorage>(socket.as_raw_fd())?.family();
        let listeners = self
            .prepared
            .plan
            .gate
            .as_ref()
            .and_then(|gate| gate.listeners.as_ref());
        match (family, listeners) {
            (Some(AddressFamily::Unix), _) => self.admit_unix_listener(call, &socket)?,
            (Some(AddressFamily::Inet | AddressFamily::Inet6), Some(listeners)) => {
                // Whatever its address, other machines now cannot reach it, and the caller lacks the right to undo this.
                if getsockopt(&socket, sockopt::BindToDevice)? != "lo" {
                    setsockopt(&socket, sockopt::BindToDevice, &"lo".into())?;
                }
                listeners.add(fstat(&socket)?.st_ino);
            }
            _ => {
                self.note("listening on a port".into());
                return Err(Errno::EPERM);
            }
        }
        listen(&socket, Backlog::new(backlog as i32).unwrap_or(Backlog::MAXCONN))?;
        Ok(Answer::Done)
    }

    /// An abstract name is refused: it has no file, and could be one that programs outside trust.
    fn admit_unix_listener(&self, call: &Call, socket: &OwnedFd) -> Result<(), Errno> {
        let address: UnixAddr = getsockname(socket.as_raw_fd())?;
        let spelt = paths::absolute(call, libc::AT_FDCWD, address.path().ok_or(Errno::EPERM)?.into())?;
        let path = paths::existing(&spelt, false)?;
        if !self.prepared.plan.files.iter().all(|files| files.can_write(&path)) {
            return Err(Errno::EPERM);
        }
        self.unix_listeners.0.lock().insert(identify(&path)?.1);
        Ok(())
    }
}

/// The gate may wait for the user. A caller that cannot wait that long gets a socket that is still connecting.
fn connect_through(gate: Arc<Gate>, call: &Call, address: SocketAddr) -> Outcome {
    let (sender, outcome) = mpsc::channel();
    let connect = move || sender.send(gate.connect(&address.into())).is_ok();
    thread::Builder::new().spawn(connect).map_err(|_| Errno::EAGAIN)?;
    loop {
        match outcome.recv_timeout(LONGEST_STALL) {
            Ok(Ok(stream)) => return give_stream(call, stream),
            Ok(Err(Closed::Refused(_))) => return Err(Errno::EPERM),
            Ok(Err(Closed::Unreachable)) | Err(RecvTimeoutError::Disconnected) => return Err(Errno::ECONNREFUSED),
            Err(RecvTimeoutError::Timeout) => {}
        }
        if socket_flags(call).is_ok_and(|flags| flags.contains(OFlag::O_NONBLOCK)) {
            return answer_early(call, &outcome, |call| call.answer(Err(Errno::EINPROGRESS)));
        }
        if call.has_signal() {
            return answer_early(call, &outcome, Call::interrupt);
        }
    }
}

fn answer_early<'a>(
    call: &Call<'a>,
    outcome: &Receiver<Result<TcpStream, Closed>>,
    answer: impl FnOnce(Call<'a>),
) -> Outcome {
    let pending = PendingConnection::new().map_err(|_| Errno::EAGAIN)?;
    replace_socket(call, &pending.client().map_err(|_| Errno::EAGAIN)?)?;
    answer(*call);
    let server = outcome.recv().ok().and_then(Result::ok);
    pending.settle(server.filter(|server| server.set_nodelay(true).is_ok()));
    Ok(Answer::Given)
}

fn give_stream(call: &Call, stream: TcpStream) -> Outcome {
    stream.set_nodelay(true).map_err(|_| Errno::EIO)?;
    replace_socket(call, &stream.into())
}

fn identify(path: &Path) -> Result<(OwnedFd, (u64, u64)), Errno> {
    let file = paths::open_real(path, OFlag::O_PATH, Mode::empty())?;
    let status = fstat(&file)?;
    Ok((file, (status.st_dev, status.st_ino)))
}

fn socket_flags(call: &Call) -> Result<OFlag, Errno> {
    call::descriptor_info(call.pid, call.arguments[0] as u32, "flags:")
        .and_then(|flags| i32::from_str_radix(&flags, 8).ok())
        .map(OFlag::from_bits_truncate)
        .ok_or(Errno::EBADF)
}

fn replace_socket(call: &Call, connected: &OwnedFd) -> Outcome {
    let descriptor = call.arguments[0] as u32;
    let flags = socket_flags(call)?;
    fcntl(connected, FcntlArg::F_SETFL(flags & OFlag::O_NONBLOCK))?;
    call.add_descriptor(connected, Some(descriptor), flags.contains(OFlag::O_CLOEXEC))?;
    Ok(Answer::Done)
}

fn read_address(call: &Call) -> Option<Address> {
    let [_, address, length, ..] = call.arguments;
    let length = size_of::<libc::sockaddr_un>().min(length as u32 as usize);
    let bytes = call.read_bytes(address, length).ok()?;
    let (family, rest) = bytes.split_first_chunk()?;
    let ip = match u16::from_ne_bytes(*family).into() {
        libc::AF_INET => IpAddr::from(*bytes.get(4..)?.first_chunk::<4>()?),
        libc::AF_INET6 => IpAddr::from(*bytes.get(8..)?.first_chunk::<16>()?),
        libc::AF_UNIX => {
            // An abstract name starts with a zero.
            let path = rest.split(|byte| *byte == 0).next().filter(|path| !path.is_empty())?;
            return Some(Address::Unix(OsStr::from_bytes(path).into()));
        }
        _ => return None,
    };
    let port = u16::from_be_bytes(*rest.first_chunk()?);
    Some(Address::Tcp(SocketAddr::new(ip.to_canonical(), port)))
}
