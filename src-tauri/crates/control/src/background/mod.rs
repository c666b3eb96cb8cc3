//! What requests share with the threads that run in the background.

mod listeners;
mod watch;

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

pub(crate) use self::listeners::{Listeners, Plan};
pub(crate) use self::watch::{Bell, Change, Files};
use crate::Exporter;
use crate::api::{Concern, ConcernKind, ListenerStatus};

#[derive(Default)]
pub(crate) struct Services {
    /// Wakes the watcher of our home folder.
    pub feed: Bell,
    /// Wakes the watcher of the hosts' files.
    pub coverage: Bell,
    pub running: AtomicBool,
    pub listeners: Mutex<Listeners>,
    /// Kept apart from `listeners`, which stays locked while one drains.
    pub listening: Mutex<Vec<ListenerStatus>>,
    pub exporter: Mutex<Option<Exporter>>,
    /// What failed to start.
    troubles: Mutex<Vec<Concern>>,
}

impl Services {
    pub fn is_running(&self) -> bool {
        self.running.load(Ordering::Relaxed)
    }

    pub fn condition(&self) -> (Vec<ListenerStatus>, Vec<Concern>) {
        let listeners = self.listening.lock().clone();
        let mut concerns = self.troubles.lock().clone();
        let errors = listeners.iter().filter_map(|listener| listener.error.clone());
        concerns.extend(errors.map(|message| Concern {
            kind: ConcernKind::Listener,
            message,
        }));
        (listeners, concerns)
    }

    pub fn withdraw(&self, kind: ConcernKind) {
        self.troubles.lock().retain(|trouble| trouble.kind != kind);
    }

    pub fn report(&self, kind: ConcernKind, message: String) {
        tracing::warn!("{message}");
        self.troubles.lock().push(Concern { kind, message });
    }
}
