//! macOS: the server runs under `sandbox-exec` with a generated profile.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;

use crate::report::Support;
use crate::sandbox::Plan;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

#[derive(Debug, Clone, Copy)]
pub(crate) struct System;

impl System {
    pub(crate) fn detect() -> Self {
        Self
    }

    pub(crate) fn support(self) -> Support {
        let absent = !Path::new(SANDBOX_EXEC).exists();
        Support::new("sandbox-exec", |_| absent.then_some("/usr/bin/sandbox-exec is missing"))
    }
}

pub(crate) struct Jail {
    profile: String,
}

impl Jail {
    pub(crate) fn new(_: System, plan: Plan, _notes: &mut Vec<String>) -> io::Result<Self> {
        Ok(Self {
            profile: crate::seatbelt::profile(&plan),
        })
    }

    pub(crate) fn command(&self, program: OsString, new: impl FnOnce(OsString) -> Command) -> io::Result<Command> {
        let mut command = new(SANDBOX_EXEC.into());
        command.arg("-p").arg(&self.profile).arg("--").arg(program);
        Ok(command)
    }
}
