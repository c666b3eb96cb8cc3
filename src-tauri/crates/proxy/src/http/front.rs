//! The proxy's front door: who may come in, and where a request is going.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_REQUEST_HEADERS, ALLOW, ORIGIN,
};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;

use super::exchange::Exchange;
use super::routes::RouteTable;
use super::sessions::{Channels, Sessions};
use super::upstream::{Redirects, Upstream};
use super::{Access, ProxyConfig, Socket, StartError, Stopping, proof};
use af_guard::Guard;

const METHODS: HeaderValue = HeaderValue::from_static("GET, POST, DELETE");

pub struct Proxy {
    pub guard: Arc<Guard>,
    pub upstream: Upstream,
    pub sessions: Sessions,
    pub channels: Channels,
    pub stopping: Stopping,
    pub max_body: usize,
    pub idle: Duration,
    routes: RouteTable,
    access: Access,
    other_paths: Option<Router>,
}

impl Proxy {
    pub fn new(config: ProxyConfig, guard: Arc<Guard>, socket: &Socket) -> Result<Self, StartError> {
        Ok(Self {
            routes: RouteTable::open(&config.path, config.upstreams, guard.home())?,
            guard,
            upstream: Upstream::new(socket.address(), Redirects::FollowWithinOrigin, config.idle),
            sessions: Sessions::default(),
            channels: Channels::default(),
            stopping: socket.stopping(),
            max_body: config.max_body,
            idle: config.idle,
            access: config.access,
            other_paths: config.other_paths,
        })
    }
}

pub async fn handle(State(proxy): State<Arc<Proxy>>, request: Request) -> Response {
    if let Err(denied) = proxy.access.check(request.headers()) {
        return denied.into_response();
    }
    if request.uri().path() == proof::PATH {
        return proof::answer(proxy.guard.home(), &request);
    }
    let route = proxy.routes.find(request.uri().path());
    if let (None, Some(other_paths)) = (&route, &proxy.other_paths)
        && !proxy.routes.covers(request.uri().path())
    {
        return TowerToHyperService::new(other_paths.clone())
            .call(request)
            .await
            .into_response();
    }
    // A page that one upstream served from our origin could use all the other routes.
    if request
        .headers()
        .get("sec-fetch-mode")
        .is_some_and(|mode| mode == "navigate")
    {
        return plain(
            StatusCode::FORBIDDEN,
            "forbidden: this address is for MCP clients, not for browsing",
        );
    }
    let origin = request.headers().get(ORIGIN).cloned();
    let mut response = match (route, request.method()) {
        (None, _) => plain(StatusCode::NOT_FOUND, "unknown route"),
        (Some(Err(problem)), _) => plain(
            StatusCode::SERVICE_UNAVAILABLE,
            format!("upstream not configured: {problem}"),
        ),
        (Some(Ok(route)), &Method::GET | &Method::POST | &Method::DELETE) => Exchange::run(proxy, route, request).await,
        (_, &Method::OPTIONS) if origin.is_some() => preflight(request.headers()),
        _ => (
            [(ALLOW, METHODS)],
            plain(StatusCode::METHOD_NOT_ALLOWED, "method not allowed"),
        )
            .into_response(),
    };
    if let Some(origin) = origin {
        let headers = response.headers_mut();
        headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.append(
            ACCESS_CONTROL_EXPOSE_HEADERS,
            HeaderValue::from_static("mcp-session-id"),
        );
    }
    response
}

fn preflight(request: &HeaderMap) -> Response {
    let mut headers = HeaderMap::from_iter([(ACCESS_CONTROL_ALLOW_METHODS, METHODS)]);
    headers.extend(
        request
            .get(ACCESS_CONTROL_REQUEST_HEADERS)
            .map(|asked| (ACCESS_CONTROL_ALLOW_HEADERS, asked.clone())),
    );
    (StatusCode::NO_CONTENT, headers).into_response()
}

/// An error of the transport, as opposed to a verdict on a message.
pub fn plain(status: StatusCode, text: impl std::fmt::Display) -> Response {
    (status, format!("{text}\n")).into_response()
}
