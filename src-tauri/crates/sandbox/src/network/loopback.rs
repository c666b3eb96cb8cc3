//! Tells the sandbox's own TCP listeners from those of other programs, by Linux's table of sockets.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use parking_lot::Mutex;

/// The state of a listening socket in the table.
const LISTENING: &str = "0A";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Listener {
    Inside,
    Outside,
    Nobody,
}

/// The inodes of the sockets that the sandbox has listened on.
#[derive(Default)]
pub(crate) struct OwnListeners(Mutex<HashSet<u64>>);

impl OwnListeners {
    pub(crate) fn add(&self, inode: u64) {
        self.0.lock().insert(inode);
    }

    /// Who would take a connection to `address`. Where that is in doubt, it is a program outside.
    pub(crate) fn at(&self, address: SocketAddr) -> Listener {
        let Ok(mut sockets) = listening("/proc/net/tcp") else {
            return Listener::Outside;
        };
        match listening("/proc/net/tcp6") {
            Ok(more) => sockets.extend(more),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(_) => return Listener::Outside,
        }
        sockets.retain(|(bound, _)| takes(*bound, address));
        let own = self.0.lock();
        if sockets.is_empty() {
            Listener::Nobody
        } else if sockets.iter().all(|(_, inode)| own.contains(inode)) {
            Listener::Inside
        } else {
            Listener::Outside
        }
    }
}

fn takes(bound: SocketAddr, address: SocketAddr) -> bool {
    let is_wildcard = bound.ip().is_unspecified() && (bound.is_ipv6() || address.is_ipv4());
    bound.port() == address.port() && (is_wildcard || bound.ip() == address.ip())
}

/// The address and inode of each listener. They come first in the table.
fn listening(table: &str) -> io::Result<Vec<(SocketAddr, u64)>> {
    let mut sockets = Vec::new();
    for row in BufReader::new(File::open(table)?).lines().skip(1) {
        let row = row?;
        let columns: Vec<_> = row.split_whitespace().collect();
        let [_, local, _, LISTENING, _, _, _, _, _, inode, ..] = columns[..] else {
            break;
        };
        let socket = parse_address(local).zip(inode.parse().ok());
        sockets.push(socket.ok_or(io::ErrorKind::InvalidData)?);
    }
    Ok(sockets)
}

/// `0100007F:1F90`: the address as 32-bit numbers in this machine's byte order, then the port.
fn parse_address(text: &str) -> Option<SocketAddr> {
    let (ip, port) = text.split_once(':')?;
    let mut bytes = Vec::new();
    for start in (0..ip.len()).step_by(8) {
        bytes.extend(u32::from_str_radix(ip.get(start..start + 8)?, 16).ok()?.to_ne_bytes());
    }
    let ip = match <[u8; 16]>::try_from(bytes.as_slice()) {
        Ok(bytes) => IpAddr::from(bytes).to_canonical(),
        Err(_) => Ipv4Addr::from(*bytes.first_chunk::<4>()?).into(),
    };
    Some(SocketAddr::new(ip, u16::from_str_radix(port, 16).ok()?))
}
