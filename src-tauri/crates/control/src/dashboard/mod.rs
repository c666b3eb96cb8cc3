//! The window's UI and API over HTTP, for a machine with no desktop.

mod compatible;
mod pages;
mod streams;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use af_proxy::http::{Access, Socket};
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Query, Request as HttpRequest, State};
use axum::http::header::{
    AUTHORIZATION, CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use sha2::{Digest, Sha256};
use tokio::runtime::{Builder, Runtime};

use crate::api::{Failure, FailureKind};
use crate::failure::Result;
use crate::{Control, Request};

/// Room for two of the largest policies, escaped.
const MAX_BODY: usize = 4 * af_engine::policy::MAX_POLICY_BYTES;
const CSP: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
                   base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

#[derive(Clone, Default)]
pub struct DashboardOptions {
    /// Made up if not given.
    pub token: Option<String>,
    /// Where the page is, such as `/ui`. The API is always under `/api`.
    pub path: String,
    pub access: Access,
    pub facts: Facts,
}

/// What `/api/status` tells of the process that the dashboard belongs to.
#[derive(Debug, Clone, Default)]
pub struct Facts {
    /// For an MCP proxy: its one upstream, or `multi`.
    pub upstream: Option<String>,
    pub no_network: bool,
    pub best_effort: bool,
    pub allowed_bins: Vec<String>,
}

/// Watches and serves until it is dropped, which must happen outside an async runtime.
pub struct Dashboard {
    site: Arc<Site>,
    token_is_ours: bool,
    served: Option<(Runtime, af_proxy::http::Listener)>,
}

struct Site {
    control: Arc<Control>,
    token: String,
    /// With a slash at both ends.
    prefix: String,
    access: Access,
    facts: Facts,
}

impl Dashboard {
    pub fn start(control: Arc<Control>, options: DashboardOptions) -> Result<Self> {
        let DashboardOptions {
            token,
            path,
            access,
            facts,
        } = options;
        let prefix = format!("/{}/", path.trim_matches('/')).replace("//", "/");
        if prefix.starts_with("/api/") || !prefix.chars().all(|c| c.is_ascii_alphanumeric() || "/-_".contains(c)) {
            return Err(Failure::invalid(
                "the dashboard's path may hold letters, digits, / - and _, and cannot be under /api",
            ));
        }
        let token = token.filter(|token| !token.is_empty());
        let token_is_ours = token.is_none();
        let token = token.map_or_else(new_token, Ok)?;
        control.start();
        Ok(Self {
            site: Arc::new(Site {
                control,
                token,
                prefix,
                access,
                facts,
            }),
            token_is_ours,
            served: None,
        })
    }

    /// Serves on a port and a thread of its own.
    pub fn listen(&mut self, address: &str) -> Result<SocketAddr> {
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .map_err(Failure::failed)?;
        let listener =
            runtime.block_on(async { Socket::bind(address).await.map(|socket| socket.serve(self.router())) });
        Ok(self
            .served
            .insert((runtime, listener.map_err(Failure::failed)?))
            .1
            .address())
    }

    /// For serving on another listener's port.
    pub fn router(&self) -> Router {
        let site = Arc::clone(&self.site);
        compatible::routes()
            .route("/api/rpc", post(rpc))
            .route("/api/notices", get(streams::notices))
            .route("/api/logs/stream", get(streams::log))
            .fallback(get(pages::serve))
            .layer(DefaultBodyLimit::max(MAX_BODY))
            .layer(middleware::from_fn_with_state(Arc::clone(&site), admit))
            .with_state(site)
    }

    /// What to open. A token that we made up is in the fragment, which browsers send to nobody.
    pub fn url(&self, address: SocketAddr) -> String {
        let fragment = if self.token_is_ours {
            format!("#token={}", self.site.token)
        } else {
            String::new()
        };
        format!("http://{address}{}{fragment}", self.site.prefix)
    }
}

impl Drop for Dashboard {
    fn drop(&mut self) {
        self.site.control.stop();
        if let Some((runtime, _)) = self.served.take() {
            runtime.shutdown_background();
        }
    }
}

fn new_token() -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(Failure::failed)?;
    Ok(hex::encode(bytes))
}

/// Stands before every route. The page itself holds nothing private, so only the API needs the token.
async fn admit(State(site): State<Arc<Site>>, request: HttpRequest, next: Next) -> Response {
    let mut response = if let Err(denied) = site.access.check(request.headers()) {
        denied.into_response()
    } else if request.uri().path().starts_with("/api/") && !site.has_token(&request) {
        (
            StatusCode::UNAUTHORIZED,
            "unauthorized: the token is missing or wrong\n",
        )
            .into_response()
    } else {
        next.run(request).await
    };
    let headers = [
        (CONTENT_SECURITY_POLICY, CSP),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-store"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

impl Site {
    fn has_token(&self, request: &HttpRequest) -> bool {
        let header = |name: &str| str::from_utf8(request.headers().get(name)?.as_bytes()).ok();
        let bearer = header(AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        let bearer = bearer
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| token.trim());
        let query = Query::<HashMap<String, String>>::try_from_uri(request.uri()).unwrap_or_default();
        let offered = [
            header("x-mcp-firewall-token"),
            bearer,
            query.get("token").map(String::as_str),
        ];
        // Digests, so that the time taken says nothing about the token.
        offered
            .into_iter()
            .flatten()
            .any(|token| Sha256::digest(token) == Sha256::digest(&self.token))
    }

    /// Runs `work` where it may block.
    async fn run<T: Send + 'static>(&self, work: impl FnOnce(&Control) -> Result<T> + Send + 'static) -> Result<T> {
        let control = Arc::clone(&self.control);
        tokio::task::spawn_blocking(move || work(&control))
            .await
            .map_err(Failure::failed)?
    }
}

async fn rpc(State(site): State<Arc<Site>>, body: Bytes) -> Response {
    match site.run(move |control| control.call(parse::<Request>(&body)?)).await {
        Ok(reply) => Json(reply).into_response(),
        Err(failure) => (failure.status(), Json(failure)).into_response(),
    }
}

/// Takes any content type, as scripts seldom set one.
fn parse<T: serde::de::DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body)
        .map_err(|error| Failure::invalid(af_engine::secrets::mask(&format!("Bad request: {error}"))))
}

impl Failure {
    fn status(&self) -> StatusCode {
        match self.kind {
            FailureKind::Invalid => StatusCode::BAD_REQUEST,
            FailureKind::Conflict => StatusCode::CONFLICT,
            FailureKind::Forbidden => StatusCode::FORBIDDEN,
            FailureKind::NotFound => StatusCode::NOT_FOUND,
            FailureKind::Failed => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

/// As plain text, which is what the compatible routes answer.
impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.status(), format!("{self}\n")).into_response()
    }
}
