//! A tree is a process group, or a whole session.

use std::ffi::OsStr;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::session::Session;
pub use super::session::end_sessions;
#[cfg(target_os = "linux")]
use super::tripwire::Tripwire as Reaper;
#[cfg(not(target_os = "linux"))]
use super::watchdog::Watchdog as Reaper;

/// Kills its processes when dropped.
#[derive(Debug)]
pub struct Tree {
    group: Pid,
    /// Does so if we are killed outright. A parent-death signal would miss the grandchildren that `npx` leaves.
    reaper: Option<Reaper>,
    session: Option<Session>,
}

impl Tree {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        let child = command.process_group(0).spawn()?;
        Ok((Self::led_by(&child, None)?, child))
    }

    /// For a shell, some of whose programs start groups of their own, as `timeout` does. It gets no terminal.
    pub fn spawn_session(command: &mut Command) -> io::Result<(Self, Child)> {
        let (session, child) = Session::spawn(command)?;
        Ok((Self::led_by(&child, Some(session))?, child))
    }

    fn led_by(child: &Child, session: Option<Session>) -> io::Result<Self> {
        let mut tree = Self {
            group: Pid::from_raw(child.id().cast_signed()),
            reaper: None,
            session,
        };
        tree.reaper = Some(Reaper::new(tree.group)?);
        Ok(tree)
    }

    /// Asks every process to end.
    pub fn terminate(&self) {
        self.signal(Signal::SIGTERM);
    }

    pub fn kill(&self) {
        self.session.iter().for_each(Session::kill);
        self.signal(Signal::SIGKILL);
    }

    pub fn is_running(&self) -> bool {
        self.signal(None) || self.session.as_ref().is_some_and(Session::is_running)
    }

    /// Gives what is left a moment to finish ending, then kills it.
    pub fn stop(self) {
        for _ in 0..25 {
            if !self.is_running() {
                break;
            }
            thread::sleep(Duration::from_millis(10));
        }
    }

    /// Whether any process was left to get it.
    fn signal(&self, signal: impl Into<Option<Signal>>) -> bool {
        killpg(self.group, signal).is_ok()
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.kill();
    }
}

/// As a shell reports it: 128 plus the number of a fatal signal.
pub fn exit_code(status: ExitStatus) -> u8 {
    status
        .code()
        .or(status.signal().map(|signal| 128 + signal))
        .and_then(|code| code.try_into().ok())
        .unwrap_or(1)
}

/// Calls `stop` in place of dying, whenever this process is told to end.
pub fn on_stop_signal(stop: impl Fn() + Send + 'static) -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGTERM, SIGINT, SIGHUP, SIGQUIT])?;
    thread::Builder::new()
        .spawn(move || signals.forever().for_each(|_| stop()))
        .map(drop)
}

/// Whether nobody reads our output any more.
pub(crate) fn is_stdout_abandoned() -> bool {
    let stdout = io::stdout();
    let mut watched = [PollFd::new(stdout.as_fd(), PollFlags::empty())];
    poll(&mut watched, PollTimeout::ZERO).is_ok_and(|ready| ready > 0)
}

pub(super) fn resolve(program: &OsStr) -> &OsStr {
    program
}
