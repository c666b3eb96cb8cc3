//! Whether the server works, as the status needs to know.

use std::sync::atomic::{AtomicBool, Ordering};

use af_guard::Origin;
use af_store::last_failure;

use super::Conversation;

#[derive(Default)]
pub(super) struct Health {
    has_answered: AtomicBool,
    /// It has given a result since it last failed. An error proves nothing, as a bridge makes its own.
    works: AtomicBool,
}

impl Conversation {
    /// Whether any response has come, even an error.
    pub fn has_answered(&self) -> bool {
        self.health.has_answered.load(Ordering::Relaxed)
    }

    /// Shows the server as failing, until it next gives a result to this process or to another.
    pub fn note_failure(&self, reason: &str) {
        let Origin { host, server, .. } = &self.origin;
        last_failure::note(self.guard.home(), host, server, reason);
        self.health.works.store(false, Ordering::Relaxed);
    }

    pub fn clear_failure(&self) {
        last_failure::clear(self.guard.home(), &self.origin.host, &self.origin.server);
    }

    pub(super) fn note_response(&self, is_result: bool) {
        self.health.has_answered.store(true, Ordering::Relaxed);
        if is_result && !self.health.works.swap(true, Ordering::Relaxed) {
            self.clear_failure();
        }
    }
}
