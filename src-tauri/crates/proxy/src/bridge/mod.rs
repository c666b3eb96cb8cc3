//! A remote server over stdio.
//!
//! The stdio transport judges every message, as it does for `wrap`. The [`Bridge`] stands where the local server would:
//! it takes the messages that passed, carries them over streamable HTTP or HTTP+SSE, and hands back what comes.

mod calls;
mod events;
mod exchange;
mod failure;
mod handshake;
mod listening;
mod mirror;
mod outgoing;
mod pipes;
mod routing;
mod session;
mod target;

use std::io;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use af_engine::mcp::LISTEN;
use af_guard::{Guard, Origin};
use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::{SetOnce, mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use calls::Calls;
use failure::{Failure, Reporter};
use handshake::Setup;
use mirror::Mirror;
use outgoing::Outgoing;
use session::Session;
pub use target::{HttpTransport, Target, TargetError};

use crate::child;
use crate::conversation::Conversation;
use crate::http::checkpoint::Checkpoint;
use crate::http::upstream::Upstream;
use crate::stdio::{self, Framings};

/// Each holds a connection. With this many, the next request waits for room.
const MOST_IN_FLIGHT: usize = 512;
/// How long it waits. The messages behind it may be the cancellations that would make room.
const WAIT_FOR_ROOM: Duration = Duration::from_secs(5);
/// How long replies in flight are waited for once the client has closed our input.
const IN_FLIGHT: Duration = Duration::from_secs(60);
const TICK: Duration = Duration::from_millis(50);

struct Bridge {
    target: Target,
    upstream: Upstream,
    calls: Calls,
    mirror: Mirror,
    reporter: Reporter,
    conversation: Arc<Conversation>,
    /// Lines for the client, which the stdio transport has yet to judge.
    output: mpsc::Sender<Bytes>,
    session: Mutex<Arc<Session>>,
    /// Held while a session starts, so that no request overtakes the handshake.
    starting: tokio::sync::Mutex<()>,
    setup: Mutex<Setup>,
    /// Takes each session whose handshake is complete to [`Self::keep_listening`].
    started: mpsc::UnboundedSender<Arc<Session>>,
}

/// Serves the client on our stdin and stdout until it leaves or we are told to stop.
pub fn run(guard: &Arc<Guard>, origin: Origin, target: Target) -> io::Result<()> {
    let stop = Arc::new(SetOnce::new());
    let signalled = Arc::clone(&stop);
    child::on_stop_signal(move || signalled.set(()).unwrap_or_default())?;
    // macOS allows 256 files, and each request in flight takes one.
    crate::http::allow_open_files(2 * MOST_IN_FLIGHT);

    let (to_server, input) = pipes::to_server();
    let (output, from_server) = pipes::from_server();
    let conversation = Conversation::new(Arc::clone(guard), origin.clone());
    let (tell_relayed, relayed) = oneshot::channel();
    let judge = Arc::clone(&conversation);
    thread::Builder::new()
        .spawn(move || tell_relayed.send(stdio::relay(judge, to_server, from_server, Framings::default())))?;

    let (started, sessions) = mpsc::unbounded_channel();
    let checkpoint = Checkpoint {
        guard: Arc::clone(guard),
        origin,
    };
    let bridge = Arc::new(Bridge {
        upstream: Upstream::for_bridge(),
        calls: Calls::default(),
        mirror: Mirror::default(),
        reporter: Reporter::new(checkpoint),
        conversation,
        output,
        session: Mutex::new(Session::streamable(&target.url)),
        starting: tokio::sync::Mutex::default(),
        setup: Mutex::default(),
        started,
        target,
    });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        tokio::select! {
            () = bridge.serve(input) => {}
            () = bridge.keep_listening(sessions) => {}
            _ = stop.wait() => {}
        }
        bridge.close_session().await;
        let delivered = async {
            bridge.output.send(pipes::END).await.ok();
            relayed.await
        };
        // A client that signalled us may have stopped reading.
        tokio::select! {
            relayed = delivered => relayed.unwrap_or(Ok(())),
            _ = stop.wait() => Ok(()),
        }
    });
    // A name lookup cannot be interrupted, and nobody needs its result now.
    runtime.shutdown_background();
    outcome
}

impl Bridge {
    /// Carries each message on a task of its own, until the input has ended and the replies are in.
    async fn serve(self: &Arc<Self>, mut input: mpsc::Receiver<Bytes>) {
        let mut tasks = JoinSet::new();
        while let Some(line) = input.recv().await {
            let message = Outgoing::read(line);
            let awaited = self.calls.expect(&message);
            while tasks.try_join_next().is_some() {}
            let needs_room = tasks.len() >= MOST_IN_FLIGHT;
            if needs_room && timeout(WAIT_FOR_ROOM, tasks.join_next()).await.is_err() && !awaited.is_empty() {
                let cause = format!("{MOST_IN_FLIGHT} requests are waiting for it already");
                self.fail(&message, &awaited, &Failure::Other(cause)).await;
            } else if message.method == LISTEN {
                // It has no reply to wait for at the end.
                tokio::spawn(Arc::clone(self).carry(message, awaited));
            } else {
                tasks.spawn(Arc::clone(self).carry(message, awaited));
            }
        }
        let abandoned = async {
            while !child::is_stdout_abandoned() {
                sleep(TICK).await;
            }
        };
        tokio::select! {
            () = async { while tasks.join_next().await.is_some() {} } => {}
            _ = timeout(IN_FLIGHT, abandoned) => {}
        }
    }
}
