//! What an agent session has been told, and by whom.

use std::time::Duration;

use crate::mentions::{Digester, Mentions};

/// One result that brought text in.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reading {
    /// See [`crate::Event::call`].
    pub call: String,
    /// Where it came from: a host, a server or a tool.
    pub label: String,
    pub age: Duration,
}

#[derive(Debug, Clone, Default)]
pub struct History {
    pub digester: Digester,
    /// The digests of all that the user typed.
    pub typed: Vec<u64>,
    /// Oldest first.
    pub texts: Vec<(Reading, Mentions)>,
    /// True once outside text has had to make room for more.
    pub has_forgotten: bool,
}
