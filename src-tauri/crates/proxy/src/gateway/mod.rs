//! The REST gateway: a plain reverse proxy that judges what a request carries.

mod audit;
mod fields;
mod screening;

use std::net::SocketAddr;
use std::sync::Arc;

use af_engine::{Layer, Transport, Verdict};
use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::HOST;
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::json;
use url::Url;

use crate::http::body::{self, BodyError, Unread};
use crate::http::checkpoint::Checkpoint;
use crate::http::upstream::{self, Redirects, Upstream};
use crate::http::{Access, DEFAULT_IDLE, Listener, Socket, StartError, headers};
use af_guard::{Guard, Origin};

pub const DEFAULT_LISTEN: &str = "127.0.0.1:8286";
/// The gateway's name in the log, and its key under `servers:` in the policy.
pub const DEFAULT_NAME: &str = "gateway";
const MAX_BODY: usize = 1 << 20;
const TOO_LARGE: &str = "payload_too_large";
const FORWARDED_FOR: &str = "x-forwarded-for";

#[derive(Debug, Clone)]
pub struct GatewayConfig {
    pub listen: String,
    /// Without one, a built-in demo answers `ok METHOD PATH`.
    pub target: Option<String>,
    pub name: String,
    pub access: Access,
    /// Prints a JSON line on stderr for each judged request.
    pub audit: bool,
}

impl Default for GatewayConfig {
    fn default() -> Self {
        let listen = DEFAULT_LISTEN.into();
        let name = DEFAULT_NAME.into();
        Self {
            listen,
            target: None,
            name,
            access: Access::default(),
            audit: false,
        }
    }
}

struct Gateway {
    checkpoint: Checkpoint,
    target: Option<Url>,
    upstream: Upstream,
    access: Access,
    audit: bool,
}

/// Serves the gateway on the current runtime.
pub async fn start(config: GatewayConfig, guard: Arc<Guard>) -> Result<Listener, StartError> {
    let target = config.target.as_deref().map(upstream::parse_url).transpose()?;
    let socket = Socket::bind(&config.listen).await?;
    let origin = Origin {
        host: String::new(),
        server: config.name,
        transport: Transport::Gateway,
        workplace: af_guard::Workplace::elsewhere(),
    };
    let gateway = Gateway {
        checkpoint: Checkpoint { guard, origin },
        target,
        upstream: Upstream::new(socket.address(), Redirects::Relay, DEFAULT_IDLE),
        access: config.access,
        audit: config.audit,
    };
    Ok(socket.serve(Router::new().fallback(handle).with_state(Arc::new(gateway))))
}

async fn handle(
    State(gateway): State<Arc<Gateway>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
) -> Response {
    if let Err(denied) = gateway.access.check(request.headers()) {
        return denied.into_response();
    }
    let (mut request, body) = request.into_parts();
    // First, so that the headers which we read the body by are the ones that the target will get.
    headers::strip_connection(&mut request.headers);
    let body = body::read_request(body, &request.headers, MAX_BODY).await;
    let content = match &body {
        Ok(whole) => Ok(whole.plain.clone()),
        Err(Unread {
            error: BodyError::TooLarge(_),
            ..
        }) => Err(Verdict::unreadable(TOO_LARGE)),
        Err(Unread {
            error: BodyError::Broken,
            ..
        }) => Err(Verdict::unreadable("failed to read request body")),
        Err(Unread { error, .. }) => Err(Verdict::unreadable(error.to_string())),
    };
    if let Some(verdict) = screening::decide(&gateway.checkpoint, &request, content).await {
        if gateway.audit {
            audit::print(peer.ip(), request.method.as_str(), &screening::path(&request), &verdict);
        }
        if verdict.action.stops() {
            if let Err(unread) = body {
                body::discard(unread.body);
            }
            return refusal(&verdict);
        }
    }
    let body = body.map_or_else(|unread| upstream::streamed(unread.body), |whole| whole.raw.into());
    gateway.forward(request, peer, body).await
}

impl Gateway {
    async fn forward(&self, request: Parts, peer: SocketAddr, body: reqwest::Body) -> Response {
        let Parts {
            method,
            uri,
            mut headers,
            ..
        } = request;
        let Some(target) = &self.target else {
            return format!("ok {method} {}\n", uri.path()).into_response();
        };
        let Some(url) = join(target, &uri) else {
            return failure(
                StatusCode::BAD_REQUEST,
                "bad_request",
                "the path leads out of the target's",
            );
        };
        // A server answers for the name in its certificate, not for ours.
        if url.scheme() == "https" {
            headers.remove(HOST);
        }
        let own_hop = peer.ip().to_string();
        let hops = headers
            .get_all(FORWARDED_FOR)
            .iter()
            .map(HeaderValue::as_bytes)
            .chain([own_hop.as_bytes()]);
        if let Ok(hops) = HeaderValue::from_bytes(&hops.collect::<Vec<_>>().join(&b", "[..])) {
            headers.insert(FORWARDED_FOR, hops);
        }
        match self.upstream.send(method, &url, headers, body).await {
            Ok(response) => upstream::relayed(response),
            Err(error) => {
                self.checkpoint.report(upstream::UPSTREAM_ERROR, &error);
                failure(StatusCode::BAD_GATEWAY, "bad_gateway", &error.to_string())
            }
        }
    }
}

/// The request's path and query after the target's own, unless `..` would climb out of it.
fn join(target: &Url, uri: &Uri) -> Option<Url> {
    let base = format!("{}/", target.path().trim_end_matches('/'));
    let mut url = target.clone();
    url.set_path(&format!("{base}{}", uri.path().strip_prefix('/')?));
    upstream::add_query(&mut url, uri.query());
    url.path().starts_with(&base).then_some(url)
}

fn refusal(verdict: &Verdict) -> Response {
    let layer = verdict.layer.unwrap_or(Layer::Pipeline);
    if layer == Layer::Pipeline && verdict.reason == TOO_LARGE {
        return failure(StatusCode::PAYLOAD_TOO_LARGE, TOO_LARGE, "body exceeds 1MB");
    }
    let mut body = json!({"error": "forbidden", "layer": layer, "reason": verdict.reason});
    if let Some(score) = verdict.score {
        body["score"] = score.into();
    }
    (StatusCode::FORBIDDEN, Json(body)).into_response()
}

fn failure(status: StatusCode, error: &str, reason: &str) -> Response {
    (status, Json(json!({"error": error, "reason": reason}))).into_response()
}
