//! macOS: the server runs under `sandbox-exec` with a generated profile.

use std::path::Path;

use crate::report::Support;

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
