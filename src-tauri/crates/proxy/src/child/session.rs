//! A program in a session of its own, with all that it starts, in whatever process group.
#![allow(unsafe_code)]

use std::collections::HashSet;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, setsid};
use parking_lot::Mutex;

use super::processes::{self, Process};

static LEADERS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

#[derive(Debug)]
pub(super) struct Session {
    leader: Pid,
}

impl Session {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        let lead = || {
            setsid()?;
            // While it runs, even a daemon that it starts stays among its descendants.
            #[cfg(target_os = "linux")]
            nix::sys::prctl::set_child_subreaper(true)?;
            Ok(())
        };
        // SAFETY: `lead` makes two system calls, and neither allocates nor locks.
        let child = unsafe { command.pre_exec(lead) }.spawn()?;
        let leader = Pid::from_raw(child.id().cast_signed());
        LEADERS.lock().push(leader);
        Ok((Self { leader }, child))
    }

    pub fn is_running(&self) -> bool {
        !members(self.leader, &processes::running()).is_empty()
    }

    pub fn kill(&self) {
        kill_members(self.leader);
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        LEADERS.lock().retain(|leader| *leader != self.leader);
    }
}

/// Kills every session that we have started. Call it before leaving the process without dropping them.
pub fn end_sessions() {
    LEADERS.lock().iter().copied().for_each(kill_members);
}

/// The leader goes last, as its descendants are found through it.
fn kill_members(leader: Pid) {
    let found = members(leader, &processes::running());
    if found.is_empty() {
        return;
    }
    let signal_leader = |signal| found.contains(&leader) && kill(leader, signal).is_ok();
    signal_leader(Signal::SIGSTOP);
    processes::kill_all(|all| &members(leader, all) - &HashSet::from([leader]));
    signal_leader(Signal::SIGKILL);
}

fn members(leader: Pid, all: &[Process]) -> HashSet<Pid> {
    let is_number_reused = all
        .iter()
        .any(|process| process.pid == leader && process.parent != Pid::this());
    processes::with_descendants(all, |process| process.session == leader && !is_number_reused)
}
