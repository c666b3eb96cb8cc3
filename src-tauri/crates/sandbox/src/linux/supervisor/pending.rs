//! A socket that stays "connecting" until we say, so that a client can wait for the user as it would for a slow host.
//!
//! It connects to a listener of ours whose queue is full, so the kernel drops its requests. To complete it, we connect
//! to it from that listener's port, which TCP takes for both sides opening at once. We then carry its bytes.

use std::io;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpStream};
use std::os::fd::OwnedFd;
use std::thread;
use std::time::Duration;

use socket2::{Domain, SockAddr, Socket, Type};

/// Both ends are on loopback, so only a client that has given up takes this long.
const TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct PendingConnection {
    client: Socket,
    full_listener: Socket,
    _filler: Socket,
}

impl PendingConnection {
    pub fn new() -> io::Result<Self> {
        let full_listener = bound_to(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into())?;
        // This leaves room for one connection.
        full_listener.listen(0)?;
        let address = full_listener.local_addr()?;
        let filler = tcp_socket()?;
        filler.connect_timeout(&address, TIMEOUT)?;
        let client = tcp_socket()?;
        client.set_nonblocking(true)?;
        client.set_tcp_nodelay(true)?;
        match client.connect(&address) {
            Err(error) if error.raw_os_error() != Some(libc::EINPROGRESS) => Err(error),
            _ => Ok(Self {
                client,
                full_listener,
                _filler: filler,
            }),
        }
    }

    /// The socket for the caller.
    pub fn client(&self) -> io::Result<OwnedFd> {
        self.client.try_clone().map(OwnedFd::from)
    }

    /// Joins the client to `server`. With none, its connection fails as if it had been reset.
    pub fn settle(self, server: Option<TcpStream>) {
        if server.is_none_or(|server| self.join(server).is_err()) {
            // It fails if the client has shut the socket itself.
            let _ = self.client.shutdown(Shutdown::Both);
        }
    }

    fn join(&self, server: TcpStream) -> io::Result<()> {
        let near_end = bound_to(&self.full_listener.local_addr()?)?;
        near_end.connect_timeout(&self.client.local_addr()?, TIMEOUT)?;
        near_end.set_tcp_nodelay(true)?;
        let near_end = TcpStream::from(near_end);
        carry(near_end.try_clone()?, server.try_clone()?)?;
        carry(server, near_end)
    }
}

fn tcp_socket() -> io::Result<Socket> {
    Socket::new(Domain::IPV4, Type::STREAM, None)
}

fn bound_to(address: &SockAddr) -> io::Result<Socket> {
    let socket = tcp_socket()?;
    socket.set_reuse_port(true)?;
    socket.bind(address)?;
    Ok(socket)
}

/// Copies on a thread until `from` ends, and passes the end on.
fn carry(mut from: TcpStream, mut to: TcpStream) -> io::Result<()> {
    let copy = move || {
        let ended = io::copy(&mut from, &mut to).map_or(Shutdown::Both, |_| Shutdown::Write);
        // It fails if that side has gone too.
        let _ = to.shutdown(ended);
    };
    thread::Builder::new().spawn(copy).map(drop)
}
