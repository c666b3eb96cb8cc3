//! The MCP reverse proxy, and the HTTP plumbing that it shares with the gateway and the dashboard.
//!
//! [`start`] serves the proxy. `front` admits a request and finds its route; an `exchange` carries it
//! upstream; `reply` and `stream` carry the answer back. Every verdict comes from a `Conversation`.

mod access;
pub(crate) mod body;
pub(crate) mod checkpoint;
mod connection;
mod exchange;
mod front;
mod half_close;
pub(crate) mod headers;
mod listener;
pub mod proof;
pub(crate) mod reply;
mod routes;
mod sessions;
pub mod sse;
mod stream;
pub(crate) mod upstream;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use access::{Access, Denied};
use axum::Router;
pub(crate) use listener::allow_open_files;
pub use listener::{ListenError, Listener, Socket, Stopping};
pub use upstream::{BadUrl, UPSTREAM_ERROR, blocking_builder, root_cause};

use af_guard::Guard;

pub const DEFAULT_LISTEN: &str = "127.0.0.1:17880";
pub const DEFAULT_PATH: &str = "/mcp";
pub const DEFAULT_MAX_BODY: usize = 20 << 20;
/// Long, because a subscription may rightly be silent for hours. TCP keep-alive finds dead peers sooner.
pub const DEFAULT_IDLE: Duration = Duration::from_secs(24 * 60 * 60);

/// Where the proxy sends requests.
#[derive(Debug, Clone, Default)]
pub enum Upstreams {
    /// The routes file in the home folder.
    #[default]
    Home,
    /// Another routes file.
    Routes(PathBuf),
    /// One server, under the name that the policy and the log know it by (by default its host).
    One { url: String, name: Option<String> },
}

impl Upstreams {
    /// What to call them in the status. None for the home folder's routes, which the hosts' files account for.
    pub fn name(&self) -> Option<String> {
        match self {
            Self::Home => None,
            Self::Routes(_) => Some("proxy".into()),
            Self::One { name: Some(name), .. } => Some(name.clone()),
            Self::One { url, .. } => Some(upstream::label(&upstream::parse_url(url).ok()?).into()),
        }
    }
}

#[derive(Debug, Clone)]
pub struct ProxyConfig {
    pub listen: String,
    pub path: String,
    pub upstreams: Upstreams,
    pub access: Access,
    /// The largest request, in bytes.
    pub max_body: usize,
    /// How long an upstream may stay silent.
    pub idle: Duration,
    /// Serves every request outside `path`.
    pub other_paths: Option<Router>,
}

impl Default for ProxyConfig {
    fn default() -> Self {
        Self {
            listen: DEFAULT_LISTEN.into(),
            path: DEFAULT_PATH.into(),
            upstreams: Upstreams::default(),
            access: Access::default(),
            max_body: DEFAULT_MAX_BODY,
            idle: DEFAULT_IDLE,
            other_paths: None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Listen(#[from] ListenError),
    #[error("the upstream address {0}")]
    Url(#[from] BadUrl),
    #[error("cannot read the routes: {0}")]
    Routes(#[from] af_store::StoreError),
}

/// Serves the MCP proxy on the current runtime.
pub async fn start(config: ProxyConfig, guard: Arc<Guard>) -> Result<Listener, StartError> {
    serve(Socket::bind(&config.listen).await?, config, guard)
}

/// As [`start`], for a caller that has bound the address already.
pub fn serve(socket: Socket, config: ProxyConfig, guard: Arc<Guard>) -> Result<Listener, StartError> {
    let proxy = front::Proxy::new(config, guard, &socket)?;
    Ok(socket.serve(Router::new().fallback(front::handle).with_state(Arc::new(proxy))))
}
