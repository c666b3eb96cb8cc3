//! A time limit that holds even if the disk never answers, as with a dead network share or a pipe in a file's place.

use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use af_engine::Memory;

enum Message<T> {
    Done(T),
    /// A question for the session's memory, which stays on the caller's thread.
    Since(String, Sender<Option<SystemTime>>),
}

/// What `work` returns on a thread of its own, unless that takes longer than `time`.
pub(crate) fn run<T: Send + 'static>(
    time: Duration,
    session: Option<&dyn Memory>,
    work: impl FnOnce(&dyn Memory) -> T + Send + 'static,
) -> Option<T> {
    let deadline = Instant::now() + time;
    let (sender, messages) = mpsc::channel();
    let caller = Caller {
        sender,
        has_session: session.is_some(),
    };
    let job = move || caller.sender.send(Message::Done(work(&caller))).is_ok();
    thread::Builder::new().name("disk".into()).spawn(job).ok()?;
    loop {
        match messages
            .recv_timeout(deadline.checked_duration_since(Instant::now())?)
            .ok()?
        {
            Message::Done(result) => return Some(result),
            Message::Since(key, reply) => reply.send(session.and_then(|session| session.since(&key))).ok()?,
        }
    }
}

struct Caller<T> {
    sender: Sender<Message<T>>,
    has_session: bool,
}

impl<T> std::fmt::Debug for Caller<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Caller")
    }
}

impl<T> Memory for Caller<T> {
    fn since(&self, key: &str) -> Option<SystemTime> {
        let (reply, answer) = self.has_session.then(mpsc::channel)?;
        self.sender.send(Message::Since(key.into(), reply)).ok()?;
        answer.recv().ok()?
    }
}
