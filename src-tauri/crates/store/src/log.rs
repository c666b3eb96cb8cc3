//! The log as enforcement sees it: cheap to call, and never failing.

use std::mem::take;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use af_engine::{Decision, Event, Transport};
use jiff::Timestamp;
use parking_lot::{Condvar, Mutex};

use crate::db::{Row, set_aside_if_damaged, spool};
use crate::error::Result;
use crate::{Db, Home, Retention};

const BATCH_DELAY: Duration = Duration::from_millis(50);
const RETRY_DELAY: Duration = Duration::from_secs(1);
/// A queue this large is written without waiting for `BATCH_DELAY`.
const BATCH_BYTES: usize = 96 * 1024;
/// Past this, the caller writes the queue itself; or, if the log is failing, the event is dropped.
const MAX_QUEUE_BYTES: usize = 2 * 1024 * 1024;
/// How many events wait for a failing log to come back.
const MAX_BACKLOG: usize = 2048;
const PRUNE_EVERY: i64 = 256;

/// Flushes when dropped. While the database cannot be written, events go to a file beside it. If that fails too,
/// the log warns once, keeps a bounded backlog and tries again.
pub struct EventLog {
    shared: Arc<Shared>,
    thread_started: Once,
}

struct Shared {
    home: Home,
    queue: Mutex<Queue>,
    wake: Condvar,
    /// Held from taking the queue until it is stored, which keeps events in order.
    writer: Mutex<Writer>,
    failing: AtomicBool,
    dropped: AtomicUsize,
}

#[derive(Default)]
struct Queue {
    events: Vec<(Timestamp, Event)>,
    bytes: usize,
    closed: bool,
}

#[derive(Default)]
struct Writer {
    db: Option<Db>,
    backlog: Vec<Row>,
    /// Of the last row that reached the database.
    last_seq: Option<i64>,
    /// When the database last failed, if it has not worked since.
    failed_at: Option<Instant>,
}

impl EventLog {
    /// Opens nothing and starts no thread until there is something to write.
    pub fn start(home: Home) -> Self {
        let (queue, wake, writer, failing, dropped) = Default::default();
        Self {
            shared: Arc::new(Shared {
                home,
                queue,
                wake,
                writer,
                failing,
                dropped,
            }),
            thread_started: Once::new(),
        }
    }

    /// Stores the event within about 50 ms.
    pub fn push(&self, event: Event) {
        let (before, after) = self.shared.enqueue(event);
        self.start_thread();
        if after > MAX_QUEUE_BYTES {
            self.shared.write_unless_failing();
        } else if before == 0 || (before < BATCH_BYTES && after >= BATCH_BYTES) {
            self.shared.wake.notify_one();
        }
    }

    /// Stores the event, after those already queued, before it returns. While the log is failing it only queues.
    pub fn write_now(&self, event: Event) {
        self.shared.enqueue(event);
        self.shared.write_unless_failing();
        self.keep_trying_if_failing();
    }

    /// The same, and returns the event's `seq`. It has none yet if it must wait for the database.
    pub fn write_numbered(&self, event: Event) -> Option<i64> {
        if self.is_failing() {
            self.write_now(event);
            return None;
        }
        let mut writer = self.shared.writer.lock();
        writer.last_seq = None;
        self.shared.write_with(&mut writer, Some(event));
        self.keep_trying_if_failing();
        writer.last_seq
    }

    /// Stores all that is queued, trying once more if the log is failing.
    pub fn flush(&self) {
        self.shared.write(&mut self.shared.writer.lock());
    }

    /// Whether the last write failed.
    pub fn is_failing(&self) -> bool {
        self.shared.failing.load(Relaxed)
    }

    fn keep_trying_if_failing(&self) {
        if self.is_failing() {
            self.start_thread();
            self.shared.wake.notify_one();
        }
    }

    fn start_thread(&self) {
        self.thread_started.call_once(|| {
            let shared = Arc::clone(&self.shared);
            if let Err(error) = std::thread::Builder::new()
                .name("event-log".into())
                .spawn(move || shared.run())
            {
                tracing::warn!("allowed calls will be logged late, as the log's thread did not start: {error}");
            }
        });
    }
}

impl Drop for EventLog {
    fn drop(&mut self) {
        self.shared.queue.lock().closed = true;
        self.shared.wake.notify_one();
        self.flush();
    }
}

impl Shared {
    /// Returns the queue's size before and after.
    fn enqueue(&self, event: Event) -> (usize, usize) {
        let now = Timestamp::now();
        let bytes = size(&event);
        let mut queue = self.queue.lock();
        let before = queue.bytes;
        if before > MAX_QUEUE_BYTES && self.failing.load(Relaxed) {
            self.dropped.fetch_add(1, Relaxed);
        } else {
            queue.events.push((now, event));
            queue.bytes += bytes;
        }
        (before, queue.bytes)
    }

    fn run(&self) {
        loop {
            let is_idle = |queue: &mut Queue| !queue.closed && queue.events.is_empty() && !self.failing.load(Relaxed);
            let mut queue = self.queue.lock();
            self.wake.wait_while(&mut queue, is_idle);
            let (delay, enough) = if self.failing.load(Relaxed) {
                (RETRY_DELAY, usize::MAX)
            } else {
                (BATCH_DELAY, BATCH_BYTES)
            };
            self.wake
                .wait_while_for(&mut queue, |queue| !queue.closed && queue.bytes < enough, delay);
            if queue.closed {
                return;
            }
            drop(queue);
            self.write(&mut self.writer.lock());
        }
    }

    fn write_unless_failing(&self) {
        if !self.failing.load(Relaxed) {
            let mut writer = self.writer.lock();
            // The write that we waited for may have just failed.
            if !self.failing.load(Relaxed) {
                self.write(&mut writer);
            }
        }
    }

    fn write(&self, writer: &mut Writer) {
        self.write_with(writer, None);
    }

    /// `last` is stored after everything else, whatever other threads queue meanwhile.
    fn write_with(&self, writer: &mut Writer, last: Option<Event>) {
        let events = {
            let mut queue = self.queue.lock();
            queue.bytes = 0;
            take(&mut queue.events)
        };
        writer
            .backlog
            .extend(events.into_iter().map(|(at, event)| Row::new(at, event)));
        let dropped = self.dropped.swap(0, Relaxed);
        if writer.backlog.is_empty() && dropped == 0 && last.is_none() {
            return;
        }
        let notice_at = writer.backlog.len();
        let ending = (dropped > 0).then(|| gap_notice(dropped)).into_iter().chain(last);
        writer
            .backlog
            .extend(ending.map(|event| Row::new(Timestamp::now(), event)));
        match writer.store_or_spool(&self.home) {
            Ok(()) => self.failing.store(false, Relaxed),
            Err(error) => {
                if dropped > 0 {
                    writer.backlog.remove(notice_at);
                }
                let waiting = writer.backlog.len();
                writer.backlog.truncate(MAX_BACKLOG);
                self.dropped
                    .fetch_add(dropped + waiting - writer.backlog.len(), Relaxed);
                if !self.failing.swap(true, Relaxed) {
                    tracing::warn!("cannot write the log, though enforcement goes on: {error}");
                }
            }
        }
    }
}

impl Writer {
    fn store_or_spool(&mut self, home: &Home) -> Result<()> {
        let has_just_failed = self.failed_at.is_some_and(|time| time.elapsed() < RETRY_DELAY);
        if !has_just_failed || spool::append(home, &self.backlog).is_err() {
            let had_failed = self.failed_at.take().is_some();
            if let Err(error) = self.store_or_start_anew(home) {
                if spool::append(home, &self.backlog).is_err() {
                    return Err(error);
                }
                self.failed_at = Some(Instant::now());
                if !had_failed {
                    tracing::warn!("cannot write the log, so events wait in a file beside it: {error}");
                }
            }
        }
        self.backlog.clear();
        Ok(())
    }

    fn store_or_start_anew(&mut self, home: &Home) -> Result<()> {
        match self.store(home) {
            Err(error) if error.is_damaged_database() => {
                set_aside_if_damaged(&home.database())?;
                self.store(home)
            }
            other => other,
        }
    }

    /// After a failure the connection is gone, so the next try opens the file afresh.
    fn store(&mut self, home: &Home) -> Result<()> {
        let db = self
            .db
            .take()
            .filter(|db| db.is_current(home))
            .map_or_else(|| Db::open_impatient(home), Ok)?;
        match db.store_waiting() {
            Err(error) if error.is_locked_database() => return Err(error),
            Err(error) => tracing::debug!("events go on waiting: {error}"),
            Ok(()) => {}
        }
        let last = db.insert(&self.backlog)?;
        self.last_seq = Some(last);
        let count = i64::try_from(self.backlog.len()).unwrap_or(last);
        let has_grown = last / PRUNE_EVERY != (last - count) / PRUNE_EVERY;
        if (has_grown || db.is_pruning_due().unwrap_or(false))
            && let Err(error) = db.prune(Retention::of(home))
        {
            tracing::debug!("old events stay for now: {error}");
        }
        self.db = Some(db);
        Ok(())
    }
}

fn gap_notice(dropped: usize) -> Event {
    let reason = format!("{dropped} events were lost while the log could not be written");
    Event {
        decision: Decision::Flagged,
        transport: Transport::System,
        reason,
        ..Event::default()
    }
}

/// Roughly the memory that an event holds: the fields that a peer can make long.
fn size(event: &Event) -> usize {
    let Event {
        arguments,
        diff,
        id,
        method,
        name,
        uri,
        reason,
        detail,
        ..
    } = event;
    let offence = event
        .offence
        .iter()
        .flat_map(|offence| [&offence.before, &offence.marked, &offence.after]);
    let texts = [arguments, diff, id, method, name, uri, reason, detail]
        .into_iter()
        .chain(offence);
    size_of::<Event>() + texts.map(String::len).sum::<usize>()
}
