//! Systems for which we have no sandbox, Windows among them.

use std::ffi::OsString;
use std::io;
use std::process::Command;

use crate::report::Support;
use crate::sandbox::Plan;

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

/// There is none, as no limit holds here.
pub(crate) enum Jail {}

impl Jail {
    pub(crate) fn new(_: System, _: Plan, _notes: &mut Vec<String>) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn command(&self, _: OsString, _: impl FnOnce(OsString) -> Command) -> io::Result<Command> {
        match *self {}
    }
}
