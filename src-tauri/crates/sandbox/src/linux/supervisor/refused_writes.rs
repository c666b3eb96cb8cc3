//! Makes a refused write known. Landlock does the refusing, and gives no reason.

use std::os::fd::AsFd;
use std::path::Path;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::Supervisor;
use super::call::{self, Call};

impl Supervisor<'_> {
    pub(super) fn note_refused_write(&self, call: &Call, path: &Path) {
        self.note(format!("writing {}", path.display()));
        let plan = &self.prepared.plan;
        if !plan.files.iter().any(|files| files.is_guarded(path)) {
            return;
        }
        let is_by_git = call::status(call.pid, "Name:").is_some_and(|name| name == "git");
        if let Some(gate) = &plan.gate {
            gate.keeper.refused_change(path, is_by_git);
        }
        // Git carries on and may report success, so its output is where the agent can learn why.
        if is_by_git {
            // It fails if Git has closed its output, or has ended.
            let _ = write_to_error_output(call, &explanation(path));
        }
    }
}

fn explanation(path: &Path) -> String {
    format!(
        "agent-firewall: the sandbox keeps {path:?} as it is, as it takes effect outside. Git cannot update it here, \
         so do not stage or commit it. Tell the user, who can finish this outside the sandbox.\n"
    )
}

fn write_to_error_output(call: &Call, line: &str) -> Result<(), Errno> {
    let output = call.copy_descriptor(libc::STDERR_FILENO)?;
    // A full pipe would hold up every other call.
    let has_room = poll(
        &mut [PollFd::new(output.as_fd(), PollFlags::POLLOUT)],
        PollTimeout::ZERO,
    )? > 0;
    if has_room && line.len() <= libc::PIPE_BUF {
        nix::unistd::write(&output, line.as_bytes())?;
    }
    Ok(())
}
