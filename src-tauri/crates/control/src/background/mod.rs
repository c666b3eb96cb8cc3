//! What requests share with the threads that run in the background.

mod listeners;
mod watch;

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

pub(crate) use self::listeners::{Listeners, Plan};
pub(crate) use self::watch::{Change, ChangeSignal, Files};
use crate::Exporter;
use crate::api::{Concern, ConcernKind, ListenerStatus};

#[derive(Default)]
pub(crate) struct Background {
    /// Wakes the watcher of our home folder.
    pub home_watcher: ChangeSignal,
    /// Wakes the watcher of the hosts' files.
    pub host_watcher: ChangeSignal,
    pub running: AtomicBool,
    pub listeners: Mutex<Listeners>,
    /// Kept apart from `listeners`, which stays locked while one drains.
    pub listening: Mutex<Vec<ListenerStatus>>,
    pub exporter: Mutex<Option<Exporter>>,
    start_failures: Mutex<Vec<Concern>>,
}

impl Background {
    pub fn is_running(&self) -> bool {
        self.running.load(Ordering::Relaxed)
    }

    pub fn condition(&self) -> (Vec<ListenerStatus>, Vec<Concern>) {
        let listeners = self.listening.lock().clone();
        let mut concerns = self.start_failures.lock().clone();
        let errors = listeners.iter().filter_map(|listener| listener.error.clone());
        concerns.extend(errors.map(|message| Concern {
            kind: ConcernKind::Listener,
            message,
        }));
        (listeners, concerns)
    }

    pub fn withdraw(&self, kind: ConcernKind) {
        self.start_failures.lock().retain(|failure| failure.kind != kind);
    }

    pub fn report(&self, kind: ConcernKind, message: String) {
        tracing::warn!("{message}");
        self.start_failures.lock().push(Concern { kind, message });
    }
}
