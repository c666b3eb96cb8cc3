//! The connections to the servers behind us.

use std::error::Error;
use std::net::SocketAddr;
use std::sync::OnceLock;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, Method};
use reqwest::redirect::{Attempt, Policy};
use reqwest::{Client, Response};
use url::{Host, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Below the five seconds after which Node and uvicorn close an idle connection, so that we never race them.
const LOCAL_REUSE: Duration = Duration::from_secs(4);
const REMOTE_REUSE: Duration = Duration::from_secs(50);
const MAX_REDIRECTS: usize = 5;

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

#[derive(Debug, thiserror::Error)]
#[error("upstream error: {upstream}: {cause}")]
pub struct UpstreamError {
    upstream: String,
    cause: String,
}

impl UpstreamError {
    pub fn new(url: &Url, cause: impl ToString) -> Self {
        Self {
            upstream: label(url).to_owned(),
            cause: cause.to_string(),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Redirects {
    Relay,
    FollowWithinOrigin,
}

pub struct Upstream {
    own_address: SocketAddr,
    redirects: Redirects,
    idle: Duration,
    /// Each is built on first use, as loading the system's roots is slow.
    local: OnceLock<Result<Client, String>>,
    local_tls: OnceLock<Result<Client, String>>,
    remote: OnceLock<Result<Client, String>>,
}

impl Upstream {
    pub fn new(own_address: SocketAddr, redirects: Redirects, idle: Duration) -> Self {
        Self {
            own_address,
            redirects,
            idle,
            local: OnceLock::new(),
            local_tls: OnceLock::new(),
            remote: OnceLock::new(),
        }
    }

    pub async fn send(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: reqwest::Body,
    ) -> Result<Response, UpstreamError> {
        if is_loopback(url) && url.port_or_known_default() == Some(self.own_address.port()) {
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
        sent.map_err(|error| UpstreamError::new(url, root_cause(error)))
    }

    fn client(&self, url: &Url) -> &Result<Client, String> {
        let builder = || {
            af_guard::tls::install();
            let redirects = match self.redirects {
                Redirects::Relay => Policy::none(),
                Redirects::FollowWithinOrigin => Policy::custom(follow_within_origin),
            };
            Client::builder()
                .redirect(redirects)
                .referer(false)
                .connect_timeout(CONNECT_TIMEOUT)
                .read_timeout(self.idle)
        };
        let local = || builder().no_proxy().pool_idle_timeout(LOCAL_REUSE);
        let build = |builder: reqwest::ClientBuilder| builder.build().map_err(root_cause);
        match (is_loopback(url), url.scheme()) {
            (true, "http") => self.local.get_or_init(|| build(local().tls_certs_only([]))),
            (true, _) => self.local_tls.get_or_init(|| build(local())),
            (false, _) => self
                .remote
                .get_or_init(|| build(builder().pool_idle_timeout(REMOTE_REUSE))),
        }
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
