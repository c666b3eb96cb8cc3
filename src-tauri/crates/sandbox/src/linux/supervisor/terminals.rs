//! Lets an agent use the pseudo-terminals that it makes, and none of the user's others.

use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::sys::stat::Mode;

use super::call::{self, Answer, Call, Outcome};
use super::{Supervisor, open};
use crate::listing::children;

const TERMINALS: &str = "/dev/pts";
/// What `/proc` calls the number of the terminal whose master a descriptor is.
const INDEX: &str = "tty-index:";

impl Supervisor<'_> {
    /// A terminal is the caller's if it, or one of its ancestors inside, holds the master.
    pub(super) fn open_terminal(&self, call: &Call, path: &Path, flags: OFlag) -> Outcome {
        let Some(index) = path.strip_prefix(TERMINALS).ok().and_then(Path::to_str) else {
            return Ok(Answer::Proceed);
        };
        let inside = call::ancestors(call.pid).take_while(|pid| *pid != std::process::id());
        if self.is_agent() && inside.flat_map(masters).any(|held| held == index) {
            return open::opened(path, flags - OFlag::O_CREAT, Mode::empty());
        }
        Ok(Answer::Proceed)
    }

    /// The request `TIOCGPTPEER`, with which `openpty` opens a master's terminal.
    pub(super) fn open_terminal_peer(&self, call: &Call) -> Outcome {
        let [master, _, flags, ..] = call.arguments;
        let index = call::descriptor_info(call.pid, master as u32, INDEX).ok_or(Errno::ENOTTY)?;
        let flags = OFlag::from_bits_truncate(flags as i32) - OFlag::O_CREAT;
        open::opened(&Path::new(TERMINALS).join(index), flags, Mode::empty())
    }
}

/// The numbers of the terminals whose masters a process holds.
fn masters(pid: u32) -> impl Iterator<Item = String> {
    children(Path::new(&format!("/proc/{pid}/fdinfo"))).filter_map(move |info| {
        let descriptor = info.file_name()?.to_str()?.parse().ok()?;
        call::descriptor_info(pid, descriptor, INDEX)
    })
}
