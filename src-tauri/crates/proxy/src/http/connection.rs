//! Serving one accepted connection.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::ConnectInfo;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use parking_lot::Mutex;
use tokio::net::TcpStream;
use tokio::sync::Notify;

use super::Stopping;
use super::half_close::{HalfClosable, Progress};

/// How long a connection may wait for, or take over, its next request's headers.
const IDLE: Duration = Duration::from_secs(120);
/// The same, while the listener has no room for other connections.
const IDLE_WHEN_CROWDED: Duration = Duration::from_millis(400);

/// The address of ours that a request came to. It differs from the listener's if that is on every interface.
#[derive(Clone, Copy)]
pub struct OwnAddress(pub SocketAddr);

/// A connection that fails concerns only its peer, so its errors are not reported.
pub async fn converse(stream: TcpStream, peer: SocketAddr, app: Router, stopping: Stopping, crowded: Arc<Notify>) {
    stream.set_nodelay(true).ok();
    let Ok(own_address) = stream.local_addr() else { return };
    let accepted = Instant::now();
    let last_request = Mutex::new(None);
    let progress = Arc::new(Progress::default());
    let app = TowerToHyperService::new(app);
    let service = service_fn(|mut request: hyper::Request<Incoming>| {
        request.extensions_mut().insert(ConnectInfo(peer));
        request.extensions_mut().insert(OwnAddress(own_address));
        request.extensions_mut().insert(stopping.clone());
        *last_request.lock() = Some(Instant::now());
        Arc::clone(&progress).track(app.call(request))
    });
    let stream = TokioIo::new(HalfClosable::new(stream, Arc::clone(&progress)));
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(IDLE);
    let mut connection = pin!(builder.serve_connection(stream, service));

    let is_quiet = || last_request.lock().unwrap_or(accepted).elapsed() > IDLE_WHEN_CROWDED;
    let displaced = async {
        crowded.notified().await;
        while !is_quiet() {
            crowded.notified().await;
        }
    };
    tokio::select! {
        biased;
        _ = connection.as_mut() => return,
        () = stopping.clone().begun() => {}
        () = progress.half_closed() => {}
        () = displaced => {
            // Half of a first request would keep its place for as long as it liked.
            if last_request.lock().is_none() {
                return;
            }
        }
    }
    // This closes an idle connection at once, and any other after its response.
    connection.as_mut().graceful_shutdown();
    connection.await.ok();
}
