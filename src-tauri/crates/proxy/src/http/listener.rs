//! Binding a port, serving it, and stopping gracefully.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};

/// How long requests in flight get to finish once we stop.
const DRAIN: Duration = Duration::from_secs(5);
/// How long a connection may wait for, or take over, its next request's headers.
const IDLE: Duration = Duration::from_secs(120);
const MAX_CONNECTIONS: usize = 4096;
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

#[derive(Debug, thiserror::Error)]
pub enum ListenError {
    #[error(
        "cannot listen on {0}: the port is already in use, perhaps by the Agent Firewall app or another copy of \
         this command. Stop that program or choose another port"
    )]
    Taken(String),
    #[error("cannot listen on {0}: {1}")]
    Failed(String, io::Error),
}

/// A bound port that does not answer yet.
pub struct Socket {
    tcp: TcpListener,
    address: SocketAddr,
    stop: watch::Sender<()>,
}

impl Socket {
    /// Binds `HOST:PORT`. A bare `:PORT` is loopback, and port 0 is any free one.
    pub async fn bind(listen: &str) -> Result<Self, ListenError> {
        let listen = if listen.starts_with(':') {
            format!("127.0.0.1{listen}")
        } else {
            listen.to_owned()
        };
        let explain = |error: io::Error| match error.kind() {
            ErrorKind::AddrInUse => ListenError::Taken(listen.clone()),
            _ => ListenError::Failed(listen.clone(), error),
        };
        let tcp = TcpListener::bind(&listen).await.map_err(explain)?;
        let address = tcp.local_addr().map_err(explain)?;
        Ok(Self {
            tcp,
            address,
            stop: watch::Sender::new(()),
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Lets endless responses end when the listener stops, instead of holding it up.
    pub fn stopping(&self) -> Stopping {
        Stopping(self.stop.subscribe())
    }

    /// Serves `app` on the current runtime. Requests carry the peer as `ConnectInfo<SocketAddr>`, and [`Stopping`].
    pub fn serve(self, app: Router) -> Listener {
        let stopping = self.stopping();
        let task = tokio::spawn(accept(self.tcp, app, stopping));
        Listener {
            address: self.address,
            stop: self.stop,
            task,
        }
    }
}

/// A port that is being served. Dropping it starts the same stop as [`Listener::stop`].
pub struct Listener {
    address: SocketAddr,
    stop: watch::Sender<()>,
    task: JoinHandle<()>,
}

impl Listener {
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Frees the port, and gives requests in flight five seconds to finish.
    pub async fn stop(self) {
        drop(self.stop);
        if let Err(error) = self.task.await {
            tracing::warn!("the listener on {} failed: {error}", self.address);
        }
    }
}

#[derive(Clone)]
pub struct Stopping(watch::Receiver<()>);

impl Stopping {
    /// Ends when the listener begins to stop.
    pub async fn begun(mut self) {
        while self.0.changed().await.is_ok() {}
    }
}

async fn accept(tcp: TcpListener, app: Router, stopping: Stopping) {
    let mut connections = JoinSet::new();
    let mut stopped = pin!(stopping.clone().begun());
    loop {
        tokio::select! {
            () = &mut stopped => break,
            Some(_) = connections.join_next() => {}
            accepted = tcp.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((stream, peer)) => {
                    connections.spawn(converse(stream, peer, app.clone(), stopping.clone()));
                }
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    tokio::time::sleep(ACCEPT_RETRY).await;
                }
            },
        }
    }
    drop(tcp);
    let drained = async { while connections.join_next().await.is_some() {} };
    if tokio::time::timeout(DRAIN, drained).await.is_err() {
        connections.shutdown().await;
    }
}

/// A connection that fails concerns only its peer, so its errors are not reported.
async fn converse(stream: TcpStream, peer: SocketAddr, app: Router, stopping: Stopping) {
    stream.set_nodelay(true).ok();
    let app = TowerToHyperService::new(app);
    let for_requests = stopping.clone();
    let service = service_fn(move |mut request: hyper::Request<Incoming>| {
        request.extensions_mut().insert(ConnectInfo(peer));
        request.extensions_mut().insert(for_requests.clone());
        app.call(request)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(IDLE);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        _ = connection.as_mut() => {}
        () = stopping.begun() => {
            connection.as_mut().graceful_shutdown();
            connection.await.ok();
        }
    }
}
