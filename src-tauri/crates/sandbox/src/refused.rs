//! What the sandbox last refused, so that a program that fails can be told why.

use std::collections::VecDeque;

use parking_lot::Mutex;

const MOST_KEPT: usize = 6;

#[derive(Debug, Default)]
pub(crate) struct Refused(Mutex<VecDeque<String>>);

impl Refused {
    /// `what` completes "The sandbox refused".
    pub(crate) fn add(&self, what: String) {
        let mut kept = self.0.lock();
        kept.retain(|earlier| *earlier != what);
        kept.truncate(MOST_KEPT - 1);
        kept.push_front(what);
    }

    /// The latest comes first.
    pub(crate) fn list(&self) -> Vec<String> {
        self.0.lock().iter().cloned().collect()
    }
}
