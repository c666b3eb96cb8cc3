//! The connections to the servers behind us.

use std::error::Error;
use std::net::SocketAddr;
use std::sync::OnceLock;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, Method};
use reqwest::redirect::{Attempt, Policy};
use reqwest::{Certificate, Client, Response};
use url::{Host, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a connection may have been idle and still be used. A request that meets the server's closing of an idle
/// connection fails, and cannot be sent again, since it may have arrived. So these are below any server's idle limit:
/// bursts share a connection, and a call after a pause gets a new one.
const LOCAL_REUSE: Duration = Duration::from_millis(25);
const REMOTE_REUSE: Duration = Duration::from_millis(800);
const MAX_REDIRECTS: usize = 5;
/// Files of further roots, which hosts trust for their own connections.
const HOSTS_ROOTS: [&str; 2] = ["NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE"];

/// Many sites turn away a request that names no program.
pub const USER_AGENT: &str = concat!("agent-firewall/", env!("CARGO_PKG_VERSION"));
/// The reason of the event that tells of an [`UpstreamError`].
pub const UPSTREAM_ERROR: &str = "upstream error";
pub const LEAVES_ORIGIN: &str =
    "it redirects to another origin, or in a loop; put its final address in the host's config";

/// Never holds the address, which may carry a secret.
#[derive(Debug, Clone, thiserror::Error)]
pub enum BadUrl {
    #[error("must start with http:// or https://")]
    Scheme,
    #[error("is not a URL: {0}")]
    Syntax(url::ParseError),
}

pub fn parse_url(text: &str) -> Result<Url, BadUrl> {
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => Err(BadUrl::Scheme),
        Err(error) => Err(BadUrl::Syntax(error)),
    }
}

/// The host and port: all of an address that is safe to show.
pub fn label(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}

/// Adds the client's query to the upstream's own.
pub fn add_query(url: &mut Url, query: Option<&str>) {
    if let Some(query) = query.filter(|query| !query.is_empty()) {
        let own = url.query().filter(|own| !own.is_empty());
        let joined = own.map_or_else(|| query.to_owned(), |own| format!("{own}&{query}"));
        url.set_query(Some(&joined));
    }
}

/// Where an HTTP+SSE server wants its messages. Another origin would get the user's credentials.
pub fn endpoint(stream: &Url, named: &[u8]) -> Result<Url, &'static str> {
    let endpoint = stream.join(&String::from_utf8_lossy(named)).ok();
    endpoint
        .filter(|endpoint| endpoint.origin() == stream.origin())
        .ok_or("it wants messages sent to another origin")
}

#[derive(Debug, thiserror::Error)]
#[error("{UPSTREAM_ERROR}: {upstream}: {cause}")]
pub struct UpstreamError {
    upstream: String,
    cause: String,
    may_have_arrived: bool,
}

impl UpstreamError {
    pub fn new(url: &Url, cause: impl ToString) -> Self {
        Self {
            upstream: label(url).to_owned(),
            cause: cause.to_string(),
            may_have_arrived: false,
        }
    }

    /// Whether sending failed only after a connection had been made.
    pub fn may_have_arrived(&self) -> bool {
        self.may_have_arrived
    }
}

#[derive(Clone, Copy)]
pub enum Redirects {
    Relay,
    FollowWithinOrigin,
}

#[derive(Clone, Copy, PartialEq)]
enum Caller {
    /// A listener of ours, at this address.
    Listener(SocketAddr),
    /// The bridge, which connects in a host's place.
    Bridge,
}

pub struct Upstream {
    caller: Caller,
    redirects: Redirects,
    idle: Duration,
    /// Each is built on first use, as loading the system's roots is slow.
    local: OnceLock<Result<Client, String>>,
    local_tls: OnceLock<Result<Client, String>>,
    remote: OnceLock<Result<Client, String>>,
    remote_tls: OnceLock<Result<Client, String>>,
}

impl Upstream {
    pub fn new(own_address: SocketAddr, redirects: Redirects, idle: Duration) -> Self {
        Self::with(Caller::Listener(own_address), redirects, idle)
    }

    pub fn for_bridge() -> Self {
        Self::with(Caller::Bridge, Redirects::FollowWithinOrigin, super::DEFAULT_IDLE)
    }

    fn with(caller: Caller, redirects: Redirects, idle: Duration) -> Self {
        Self {
            caller,
            redirects,
            idle,
            local: OnceLock::new(),
            local_tls: OnceLock::new(),
            remote: OnceLock::new(),
            remote_tls: OnceLock::new(),
        }
    }

    pub async fn send(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: reqwest::Body,
    ) -> Result<Response, UpstreamError> {
        if let Caller::Listener(own) = self.caller
            && is_loopback(url)
            && url.port_or_known_default() == Some(own.port())
        {
            return Err(UpstreamError::new(url, "that is the firewall's own address"));
        }
        let client = self
            .client(url)
            .as_ref()
            .map_err(|cause| UpstreamError::new(url, cause))?;
        let sent = client
            .request(method, url.clone())
            .headers(headers)
            .body(body)
            .send()
            .await;
        sent.map_err(|error| UpstreamError {
            may_have_arrived: !error.is_connect(),
            ..UpstreamError::new(url, root_cause(error))
        })
    }

    fn client(&self, url: &Url) -> &Result<Client, String> {
        let client = match (is_loopback(url), url.scheme()) {
            (true, "http") => &self.local,
            (true, _) => &self.local_tls,
            (false, "http") => &self.remote,
            (false, _) => &self.remote_tls,
        };
        client.get_or_init(|| self.build(url))
    }

    /// A client for addresses of the same kind as `url`.
    fn build(&self, url: &Url) -> Result<Client, String> {
        af_guard::tls::install();
        let redirects = match self.redirects {
            Redirects::Relay => Policy::none(),
            Redirects::FollowWithinOrigin => Policy::custom(follow_within_origin),
        };
        let mut builder = Client::builder()
            .redirect(redirects)
            .referer(false)
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(self.idle)
            .pool_idle_timeout(if is_loopback(url) { LOCAL_REUSE } else { REMOTE_REUSE });
        let is_bridge = self.caller == Caller::Bridge;
        if is_loopback(url) || (is_bridge && !is_hidden_from_proxies(url)) {
            builder = builder.no_proxy();
        }
        if is_loopback(url) && url.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        } else if is_bridge {
            builder = builder.tls_certs_merge(hosts_roots());
        }
        builder.build().map_err(root_cause)
    }
}

/// Whether a request may go through the system's proxy without the proxy reading it.
fn is_hidden_from_proxies(url: &Url) -> bool {
    url.scheme() == "https" && !is_loopback(url)
}

/// A file that cannot be read adds nothing, as in Node.
fn hosts_roots() -> Vec<Certificate> {
    let roots = |variable| Certificate::from_pem_bundle(&std::fs::read(std::env::var_os(variable)?).ok()?).ok();
    HOSTS_ROOTS.into_iter().filter_map(roots).flatten().collect()
}

/// A blocking client for a few requests of our own to `url`. It shows nothing to a proxy, or to another origin.
pub fn blocking_client(url: &Url) -> reqwest::Result<reqwest::blocking::Client> {
    blocking_builder(url).build()
}

/// The same, for a caller that has more to set.
pub fn blocking_builder(url: &Url) -> reqwest::blocking::ClientBuilder {
    af_guard::tls::install();
    let mut builder = reqwest::blocking::Client::builder()
        .redirect(Policy::custom(follow_within_origin))
        .referer(false)
        .user_agent(USER_AGENT);
    if !is_hidden_from_proxies(url) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        builder.tls_certs_only([])
    } else {
        builder.tls_certs_merge(hosts_roots())
    }
}

/// A body that we pass on as it arrives.
pub fn streamed(body: Body) -> reqwest::Body {
    reqwest::Body::wrap_stream(body.into_data_stream())
}

/// The upstream's response as one of ours, its body still streaming.
pub fn relayed(response: Response) -> axum::response::Response {
    let mut response = axum::http::Response::from(response).map(Body::new);
    *response.version_mut() = axum::http::Version::HTTP_11;
    super::headers::strip_connection(response.headers_mut());
    response
}

fn follow_within_origin(attempt: Attempt) -> reqwest::redirect::Action {
    let same_origin = attempt
        .previous()
        .first()
        .is_some_and(|first| first.origin() == attempt.url().origin());
    if same_origin && attempt.previous().len() <= MAX_REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback() || address.is_unspecified(),
        None => false,
    }
}

/// Without the URL, which may hold a key.
pub fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |cause| (*cause).source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
