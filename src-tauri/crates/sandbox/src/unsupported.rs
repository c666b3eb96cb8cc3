//! Systems for which we have no sandbox, Windows among them.

use crate::report::Support;

#[derive(Debug, Clone, Copy)]
pub(crate) struct System;

impl System {
    pub(crate) fn detect() -> Self {
        Self
    }

    pub(crate) fn support(self) -> Support {
        Support::new("", |_| Some("Agent Firewall has no sandbox for this operating system"))
    }
}
