//! Binding a port, serving it, and stopping gracefully.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use tokio::net::TcpListener;
use tokio::sync::{Notify, watch};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::MissedTickBehavior;

use super::connection::converse;

/// How long requests in flight get to finish once we stop.
const DRAIN: Duration = Duration::from_secs(5);
const MAX_CONNECTIONS: usize = 4096;
/// Kept free for the log, the policy and the like.
const OTHER_FILES: usize = 96;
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
    /// Binds `HOST:PORT` or `:PORT`. Port 0 is any free one.
    pub async fn bind(listen: &str) -> Result<Self, ListenError> {
        let listen = with_host(listen);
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

/// A bare `:PORT` is loopback.
pub(super) fn with_host(listen: &str) -> String {
    if listen.starts_with(':') {
        format!("127.0.0.1{listen}")
    } else {
        listen.to_owned()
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

/// Raises the process's limit of open files towards `wanted`, and gives the limit.
pub(crate) fn allow_open_files(wanted: usize) -> usize {
    let limit = rlimit::increase_nofile_limit(wanted as u64).ok();
    limit.and_then(|limit| limit.try_into().ok()).unwrap_or(wanted)
}

/// How many connections fit. Each may need a second one, to its upstream.
fn capacity() -> usize {
    let files = allow_open_files(2 * MAX_CONNECTIONS + OTHER_FILES);
    (files.saturating_sub(OTHER_FILES) / 2).clamp(1, MAX_CONNECTIONS)
}

async fn accept(tcp: TcpListener, app: Router, stopping: Stopping) {
    let capacity = capacity();
    let crowded = Arc::new(Notify::new());
    let mut connections = JoinSet::new();
    let mut stopped = pin!(stopping.clone().begun());
    let mut retry = tokio::time::interval(ACCEPT_RETRY);
    retry.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let is_full = connections.len() >= capacity;
        tokio::select! {
            () = &mut stopped => break,
            Some(_) = connections.join_next() => {}
            _ = retry.tick(), if is_full => crowded.notify_waiters(),
            accepted = tcp.accept(), if !is_full => match accepted {
                Ok((stream, peer)) => {
                    connections.spawn(converse(stream, peer, app.clone(), stopping.clone(), Arc::clone(&crowded)));
                }
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    crowded.notify_waiters();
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
