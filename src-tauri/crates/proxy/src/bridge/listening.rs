//! The streams on which a server speaks unasked, and keeping them open across sleep and restarts.

use std::future::pending;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::HeaderMap;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;
use url::Url;

use super::Bridge;
use super::events::{Events, Resumption};
use super::failure::Failure;
use super::session::Session;
use crate::http::upstream;

/// A stream that lasted this long was no failure, so the next one is opened at once.
pub const STEADY: Duration = Duration::from_secs(10);
const WAIT_FOR_ENDPOINT: Duration = Duration::from_secs(15);
/// Short, because some servers send a stream's headers only with its first event.
const WAIT_FOR_STREAM: Duration = Duration::from_millis(250);

impl Bridge {
    /// A server drops what it sends while no stream is open, so the first request should not overtake the stream.
    pub(super) async fn start_listening(&self, session: &Arc<Session>) {
        self.started.send(Arc::clone(session)).ok();
        if !session.is_channel && session.can_expire() {
            timeout(WAIT_FOR_STREAM, session.stream_tried.wait()).await.ok();
        }
    }

    /// Listens in each session that starts, and starts the next when the server has ended one.
    pub(super) async fn keep_listening(self: &Arc<Self>, mut sessions: UnboundedReceiver<Arc<Session>>) {
        let mut resumption = Resumption::default();
        let mut next = sessions.recv().await;
        while let Some(session) = next {
            let began = Instant::now();
            tokio::select! {
                () = session.ended() => {}
                () = self.listen(&session), if !session.is_channel => {}
            }
            if began.elapsed() > STEADY {
                resumption.went_well();
            }
            let restart = async {
                if session.has_ended() {
                    self.restart(&mut resumption).await;
                }
                pending().await
            };
            next = tokio::select! {
                biased;
                next = sessions.recv() => next,
                next = restart => next,
            };
        }
    }

    /// Tries for as long as the cause may pass. After that, the client's next request tries and reports.
    async fn restart(self: &Arc<Self>, resumption: &mut Resumption) {
        loop {
            resumption.wait().await;
            if !self.usable_session().await.is_err_and(|failure| failure.may_pass()) {
                return;
            }
        }
    }

    /// The GET stream of streamable HTTP. Ends when the server has none, or has forgotten the session.
    async fn listen(self: &Arc<Self>, session: &Session) {
        let mut resumption = Resumption::default();
        let mut was_open = false;
        session.set_has_stream(true);
        loop {
            let began = Instant::now();
            let opened = self.open_stream(session.headers(), resumption.last_id.clone()).await;
            session.stream_tried.set(()).ok();
            match opened {
                Ok(events) => {
                    was_open = true;
                    self.read_stream(events, &mut resumption).await;
                }
                Err(failure) if failure.may_pass() => {}
                // It may be only the event that the server has forgotten.
                Err(_) if resumption.last_id.take().is_some() => continue,
                Err(failure) => {
                    // Servers that have no such stream say 404 too.
                    if was_open && self.has_expired(session, &failure).await {
                        session.end();
                    }
                    return session.set_has_stream(false);
                }
            }
            if began.elapsed() > STEADY {
                resumption.went_well();
            }
            resumption.wait().await;
        }
    }

    async fn read_stream(&self, mut events: Events, resumption: &mut Resumption) {
        loop {
            match events.next().await {
                Ok(Some(event)) => {
                    resumption.note(&event);
                    self.deliver_event(&event).await;
                }
                Ok(None) => return,
                // Resuming would bring the same unreadable event again.
                Err(_) => return resumption.last_id = None,
            }
        }
    }

    /// Starts an HTTP+SSE session, which lasts as long as its stream.
    pub(super) async fn open_channel(self: &Arc<Self>) -> Result<Arc<Session>, Failure> {
        let opening = async {
            let mut events = self.open_stream(HeaderMap::new(), None).await?;
            let endpoint = self.endpoint(&mut events).await?;
            Ok((events, endpoint))
        };
        let opened = timeout(WAIT_FOR_ENDPOINT, opening).await;
        let (events, endpoint) = opened.unwrap_or(Err(Failure::Silent))?;
        let session = Session::channel(endpoint);
        let bridge = Arc::clone(self);
        let channel = Arc::clone(&session);
        tokio::spawn(async move {
            tokio::select! {
                () = bridge.deliver_all(events) => channel.end(),
                () = channel.ended() => {}
            }
        });
        Ok(session)
    }

    async fn endpoint(&self, events: &mut Events) -> Result<Url, Failure> {
        while let Some(event) = events.next().await? {
            if event.name() == b"endpoint" {
                return upstream::endpoint(&self.target.url, &event.data()).map_err(Failure::other);
            }
        }
        Err(Failure::other("its event stream names no address for messages"))
    }
}
