//! The filtering HTTP proxy that is a contained server's only way out. It never looks inside TLS.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use crate::hosts::{HostList, split_authority};

const MAX_HEAD: u64 = 64 * 1024;
const MAX_CONNECTIONS: usize = 256;
const PATIENCE: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A connection that the proxy would not make.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    /// What a grant would have to name: the host, or the private address behind a granted name.
    pub host: String,
    pub port: u16,
    /// The granted name, when it was its address that was refused.
    pub resolved_from: Option<String>,
}

impl Refusal {
    pub fn explanation(&self) -> String {
        let Self {
            host,
            port,
            resolved_from,
        } = self;
        match resolved_from {
            Some(name) => format!("{name} resolves to the private address {host} (port {port}), which is not granted."),
            None => format!("{host} (port {port}) is not granted to this contained server."),
        }
    }
}

struct Shared {
    hosts: HostList,
    on_refusal: Box<dyn Fn(&Refusal) + Send + Sync>,
    stopped: AtomicBool,
}

/// Listens until it is dropped.
pub(crate) struct Egress {
    pub address: SocketAddr,
    shared: Arc<Shared>,
}

impl Egress {
    pub(crate) fn start(hosts: HostList, on_refusal: impl Fn(&Refusal) + Send + Sync + 'static) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let shared = Arc::new(Shared {
            hosts,
            on_refusal: Box::new(on_refusal),
            stopped: AtomicBool::new(false),
        });
        let egress = Self {
            address: listener.local_addr()?,
            shared: Arc::clone(&shared),
        };
        thread::Builder::new()
            .name("egress".into())
            .spawn(move || accept(&listener, &shared))?;
        Ok(egress)
    }

    /// The usual proxy variables.
    pub(crate) fn environment(&self) -> Vec<(&'static str, String)> {
        let proxies = [
            "HTTP_PROXY",
            "HTTPS_PROXY",
            "ALL_PROXY",
            "http_proxy",
            "https_proxy",
            "all_proxy",
        ];
        let mut variables: Vec<_> = proxies.map(|name| (name, format!("http://{}", self.address))).into();
        variables.extend([
            ("NO_PROXY", String::new()),
            ("no_proxy", String::new()),
            ("NODE_USE_ENV_PROXY", "1".into()),
        ]);
        variables
    }
}

impl Drop for Egress {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        // Wakes the accepting thread.
        let _ = TcpStream::connect_timeout(&self.address, Duration::from_secs(1));
    }
}

fn accept(listener: &TcpListener, shared: &Arc<Shared>) {
    for client in listener
        .incoming()
        .take_while(|_| !shared.stopped.load(Ordering::SeqCst))
    {
        let Ok(client) = client else {
            // Out of descriptors, most likely.
            thread::sleep(Duration::from_millis(50));
            continue;
        };
        // Each open connection holds one reference.
        if Arc::strong_count(shared) > MAX_CONNECTIONS {
            let _ = answer(&client, "503 Service Unavailable", "Too many connections are open.");
            continue;
        }
        let shared = Arc::clone(shared);
        let _ = thread::Builder::new().spawn(move || serve(&client, &shared));
    }
}

fn serve(client: &TcpStream, shared: &Shared) -> io::Result<()> {
    client.set_read_timeout(Some(PATIENCE))?;
    let mut reader = BufReader::new(client);
    let Some(Target { host, port, head }) = read_head(&mut reader).as_deref().and_then(Target::parse) else {
        return answer(
            client,
            "400 Bad Request",
            "Expected CONNECT HOST:PORT, or a request for an http:// URL.",
        );
    };
    let refuse = |refusal: Refusal| {
        (shared.on_refusal)(&refusal);
        answer(
            client,
            "403 Forbidden",
            &format!("firewall BLOCK [containment]: {}", refusal.explanation()),
        )
    };
    // Before any look-up, as a name can itself carry data out.
    if !shared.hosts.allows(&host, port) {
        return refuse(Refusal {
            host,
            port,
            resolved_from: None,
        });
    }
    // Resolved once: the addresses that are checked are the ones that are dialled.
    let addresses = (host.as_str(), port).to_socket_addrs().into_iter().flatten();
    let (allowed, private): (Vec<_>, Vec<_>) = addresses.partition(|address| shared.hosts.allows_address(*address));
    if let Some(address) = private.iter().min().filter(|_| allowed.is_empty()) {
        return refuse(Refusal {
            host: address.ip().to_canonical().to_string(),
            port,
            resolved_from: Some(host),
        });
    }
    let Some(upstream) = allowed
        .iter()
        .find_map(|address| TcpStream::connect_timeout(address, CONNECT_TIMEOUT).ok())
    else {
        return answer(
            client,
            "502 Bad Gateway",
            &format!("{host} (port {port}) cannot be reached."),
        );
    };
    match head {
        Some(head) => (&upstream).write_all(&head)?,
        None => reader
            .get_mut()
            .write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?,
    }
    client.set_read_timeout(None)?;
    client.set_nodelay(true)?;
    upstream.set_nodelay(true)?;
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || carry(&mut reader, &upstream))?;
        carry(&mut &upstream, client);
        Ok(())
    })
}

fn carry(from: &mut impl Read, mut to: &TcpStream) {
    let ending = if io::copy(from, &mut to).is_ok() {
        Shutdown::Write
    } else {
        Shutdown::Both
    };
    let _ = to.shutdown(ending);
}

fn answer(mut client: &TcpStream, status: &str, text: &str) -> io::Result<()> {
    let headers = format!(
        "Content-Type: text/plain\r\nContent-Length: {}\r\nConnection: close",
        text.len()
    );
    client.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{text}").as_bytes())
}

/// The lines before the first empty one, with their ends.
fn read_head(reader: &mut impl BufRead) -> Option<Vec<Vec<u8>>> {
    let mut reader = reader.take(MAX_HEAD);
    let mut lines = Vec::new();
    loop {
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line).ok()?;
        match line.as_slice() {
            b"\r\n" | b"\n" => return Some(lines),
            [.., b'\n'] => lines.push(line),
            _ => return None,
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
struct Target {
    host: String,
    port: u16,
    /// For plain HTTP, the head to send on; none for a tunnel.
    head: Option<Vec<u8>>,
}

impl Target {
    fn parse(lines: &[Vec<u8>]) -> Option<Self> {
        let (first, headers) = lines.split_first()?;
        let words: Vec<_> = str::from_utf8(first).ok()?.split_ascii_whitespace().collect();
        let [method, target, version] = words[..] else {
            return None;
        };
        if method == "CONNECT" {
            let (host, port) = split_authority(target)?;
            return Some(Self {
                host,
                port: port?,
                head: None,
            });
        }
        let rest = target.strip_prefix("http://")?;
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let (host, port) = split_authority(authority)?;
        let slash = if path.starts_with('/') { "" } else { "/" };
        // The connection is bound to this host, so the client must not reuse it for another.
        let mut head =
            format!("{method} {slash}{path} {version}\r\nHost: {authority}\r\nConnection: close\r\n").into_bytes();
        let is_ours = |line: &[u8]| {
            let starts = |name: &str| {
                line.get(..name.len())
                    .is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()))
            };
            ["host:", "connection:", "proxy-"].into_iter().any(starts)
        };
        head.extend(headers.iter().filter(|line| !is_ours(line)).flatten().chain(b"\r\n"));
        Some(Self {
            host,
            port: port.unwrap_or(80),
            head: Some(head),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(head: &str) -> Option<Target> {
        read_head(&mut head.as_bytes()).as_deref().and_then(Target::parse)
    }

    #[test]
    fn a_plain_request_goes_to_the_host_of_its_url() {
        let target =
            parse("GET http://A.test?q HTTP/1.1\r\nHost: b.test\r\nProxy-Connection: x\r\nX: 1\r\n\r\n").unwrap();
        assert_eq!((target.host.as_str(), target.port), ("a.test", 80));
        assert_eq!(
            target.head.unwrap(),
            b"GET /?q HTTP/1.1\r\nHost: A.test\r\nConnection: close\r\nX: 1\r\n\r\n"
        );
    }

    #[test]
    fn anything_doubtful_is_refused() {
        let long = format!(
            "CONNECT a.test:1 HTTP/1.1\r\nX: {}\r\n\r\n",
            "x".repeat(MAX_HEAD as usize)
        );
        let heads = [
            "\r\n",
            "GET / HTTP/1.1\r\n\r\n",
            "CONNECT a.test HTTP/1.1\r\n\r\n",
            "CONNECT a.test:1 HTTP/1.1\r\n",
            "GET http://a.test@b.test/ HTTP/1.1\r\n\r\n",
            &long,
        ];
        assert!(heads.iter().all(|head| parse(head).is_none()));
    }
}
