//! The HTTP proxy that is the sandbox's way out. It never looks inside TLS.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use super::gate::{Closed, Gate};
use super::hosts::{Destination, split_authority};

const MAX_HEAD: u64 = 64 * 1024;
const MAX_CONNECTIONS: usize = 256;
const HEAD_TIMEOUT: Duration = Duration::from_secs(30);

struct Shared {
    gate: Arc<Gate>,
    stopped: AtomicBool,
}

/// Listens until it is dropped.
pub(crate) struct Egress {
    pub address: SocketAddr,
    shared: Arc<Shared>,
}

impl Egress {
    pub(crate) fn start(gate: Arc<Gate>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let shared = Arc::new(Shared {
            gate,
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
        // Through a proxy, a server that has not started yet would seem to answer, with an error page.
        let direct = match self.shared.gate.listeners {
            Some(_) => "localhost,127.0.0.1,::1,0.0.0.0",
            None => "",
        };
        variables.extend([
            ("NO_PROXY", direct.into()),
            ("no_proxy", direct.into()),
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
    client.set_read_timeout(Some(HEAD_TIMEOUT))?;
    let mut reader = BufReader::new(client);
    let Some(Target { destination, head }) = read_head(&mut reader).as_deref().and_then(Target::parse) else {
        return answer(
            client,
            "400 Bad Request",
            "Expected CONNECT HOST:PORT, or a request for an http:// URL.",
        );
    };
    let upstream = match shared.gate.connect(&destination) {
        Ok(upstream) => upstream,
        Err(Closed::Refused(refusal)) => {
            let text = format!("firewall BLOCK [containment]: {}", refusal.explanation());
            return answer(client, "403 Forbidden", &text);
        }
        Err(Closed::Unreachable) => {
            return answer(client, "502 Bad Gateway", &format!("{destination} cannot be reached."));
        }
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
    destination: Destination,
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
            return Some(Self {
                destination: Destination::parse(target)?,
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
            destination: Destination {
                host,
                port: port.unwrap_or(80),
            },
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
        assert_eq!(target.destination.to_string(), "a.test:80");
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
