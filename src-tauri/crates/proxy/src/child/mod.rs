//! Programs that we start, together with all that they start in turn.

#[cfg(unix)]
pub(crate) mod processes;
#[cfg(unix)]
mod session;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
#[cfg(target_os = "linux")]
mod tripwire;
#[cfg(all(unix, any(test, not(target_os = "linux"))))]
mod watchdog;

use std::ffi::OsStr;
use std::process::Command;

pub(crate) use system::is_stdout_abandoned;
pub use system::{Tree, end_sessions, exit_code, on_stop_signal};

use af_guard::scorers::SECRET_ENV;

/// A command with our environment, less the scorers' keys.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(system::resolve(program.as_ref()));
    for name in SECRET_ENV {
        command.env_remove(name);
    }
    command
}
