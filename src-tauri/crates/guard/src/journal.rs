//! Where events go: the database and, if asked for, a file of JSON lines.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use af_engine::{Decision, Event, Transport};
use af_store::{EventLog, Home, Timestamp, scrub, scrub_text};
use parking_lot::Mutex;

use crate::GuardError;

/// A second log, as mcp-firewall (Go) writes it.
#[derive(Debug, Clone, Default)]
pub struct JsonLog {
    /// None means standard error.
    pub file: Option<PathBuf>,
    pub include_allowed: bool,
}

pub(crate) struct Journal {
    log: EventLog,
    lines: Option<Mutex<Lines>>,
    events: AtomicU64,
}

struct Lines {
    out: Box<dyn Write + Send>,
    include_allowed: bool,
    written: i64,
    has_failed: bool,
}

impl Journal {
    pub fn open(home: &Home, json_log: Option<&JsonLog>) -> Result<Self, GuardError> {
        let lines = json_log.map(Lines::open).transpose()?.map(Mutex::new);
        Ok(Self {
            log: EventLog::start(home.clone()),
            lines,
            events: AtomicU64::new(0),
        })
    }

    pub fn record(&self, mut event: Event) {
        self.name_and_copy(&mut event);
        // A hook's process ends at once, so a thread for batches would only slow it.
        if event.decision == Decision::Blocked || event.transport == Transport::Hook {
            self.log.write_now(event);
        } else {
            self.log.push(event);
        }
    }

    /// Stores the event at once, and returns its `seq` if the database took it.
    pub fn record_numbered(&self, mut event: Event) -> Option<i64> {
        self.name_and_copy(&mut event);
        self.log.write_numbered(event)
    }

    /// Gives the event its ids, and writes it to the file of JSON lines.
    fn name_and_copy(&self, event: &mut Event) {
        if event.transport != Transport::System {
            event.request_id = format!("req-{:08}", self.events.fetch_add(1, Ordering::Relaxed) + 1);
            event.trace_id = if event.id.is_empty() {
                &event.request_id
            } else {
                &event.id
            }
            .clone();
        }
        if let Some(lines) = &self.lines {
            lines.lock().write(event);
        }
    }

    /// Tells both the terminal and the app of a fault in our own state.
    pub fn warn(&self, mut reason: String) {
        scrub_text(&mut reason);
        tracing::warn!("{reason}");
        self.record(Event {
            transport: Transport::System,
            decision: Decision::Flagged,
            reason,
            ..Event::default()
        });
    }

    pub fn flush(&self) {
        self.log.flush();
    }
}

impl Lines {
    fn open(log: &JsonLog) -> Result<Self, GuardError> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let out: Box<dyn Write + Send> = match &log.file {
            Some(file) => {
                let opened = options.create(true).append(true).open(file);
                Box::new(opened.map_err(|cause| GuardError::JsonLog {
                    file: file.clone(),
                    cause,
                })?)
            }
            None => Box::new(io::stderr()),
        };
        Ok(Self {
            out,
            include_allowed: log.include_allowed,
            written: 0,
            has_failed: false,
        })
    }

    fn write(&mut self, event: &Event) {
        if event.decision == Decision::Allowed && !self.include_allowed {
            return;
        }
        self.written += 1;
        let mut event = Event {
            seq: self.written,
            ts: Timestamp::now().to_string(),
            ..event.clone()
        };
        scrub(&mut event);
        let line = serde_json::to_string(&event).map_err(io::Error::from);
        let outcome = line.and_then(|line| self.out.write_all((line + "\n").as_bytes()));
        if let Err(error) = outcome.as_ref()
            && !self.has_failed
        {
            tracing::warn!("cannot write the log file: {error}");
        }
        self.has_failed = outcome.is_err();
    }
}
