//! Runs the agent on our own terminal, in our own process group, so that the shell treats both as one job.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::io;
use std::os::fd::AsRawFd;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::signal::{SigSet, Signal, kill, killpg, raise};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpgrp};
use parking_lot::Mutex;
use signal_hook::consts::{SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2, SIGWINCH};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use crate::child::processes::{self, Process};

const PASSED_ON: [i32; 9] = [
    SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2, SIGWINCH,
];
/// How long the broker's processes have for logging the last of their work.
const GRACE: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(2);

/// How the agent ended.
#[derive(Debug, Clone, Copy)]
pub struct Ending(WaitStatus);

impl Ending {
    /// Ends this process by the signal that stopped the agent, as a shell leaves a loop or a script only for that.
    /// Otherwise gives the exit code. A crash is only a code, or the system would report it as ours.
    pub fn imitate(self) -> u8 {
        if let WaitStatus::Signaled(_, signal @ (Signal::SIGINT | Signal::SIGTERM | Signal::SIGHUP), _) = self.0 {
            // If that fails, the code still names the signal.
            let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
        }
        exit_code(self.0).unwrap_or(1)
    }
}

/// The processes that the broker has started outside. We collect every child's exit, so theirs are passed on.
#[derive(Default)]
pub(super) struct Helpers(Mutex<HashMap<Pid, Sender<u8>>>);

impl Helpers {
    /// Gives the process, and where its exit code will come.
    pub fn spawn(&self, command: &mut Command) -> io::Result<(Child, Receiver<u8>)> {
        let mut running = self.0.lock();
        let child = command.spawn()?;
        let (sender, code) = mpsc::channel();
        running.insert(pid_of(&child), sender);
        Ok((child, code))
    }

    /// The next child that has ended or stopped; an error if there is no child at all.
    fn collect(&self) -> Result<Option<WaitStatus>, Errno> {
        let mut running = self.0.lock();
        let status = waitpid(None, Some(WaitPidFlag::WNOHANG | WaitPidFlag::WUNTRACED))?;
        if let Some((pid, code)) = status.pid().zip(exit_code(status))
            && let Some(waiter) = running.remove(&pid)
        {
            // The one who asked may have gone.
            let _ = waiter.send(code);
        }
        Ok(Some(status).filter(|status| *status != WaitStatus::StillAlive))
    }

    /// Whether any child is left, once those that have ended are collected.
    fn has_children(&self) -> bool {
        loop {
            match self.collect() {
                Ok(Some(_)) => {}
                left => return left.is_ok(),
            }
        }
    }
}

/// Waits for the agent to end, and ends whatever it has left running.
pub(super) fn run(mut command: Command, helpers: &Helpers) -> io::Result<Ending> {
    // Orphans then stay our descendants, whose calls we may read, and which we can find at the end.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_child_subreaper(true)?;
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(PASSED_ON.into_iter().chain([SIGCHLD]))?;
    let agent = pid_of(&command.spawn()?);
    drop(command);
    let ending = signals.forever().find_map(|signal| {
        pass_on(&signal, agent);
        follow(agent, helpers)
    });
    end_the_rest(helpers);
    discard_typing();
    Ok(ending.unwrap_or(Ending(WaitStatus::Exited(agent, 1))))
}

fn pass_on(signal: &libc::siginfo_t, agent: Pid) {
    // SAFETY: the field is there for every signal that we take, and is 0 if no process sent it.
    let is_from_terminal = unsafe { signal.si_pid() } == 0;
    // The terminal signals the whole job itself, but tells only the session's leader that it has closed.
    if signal.si_signo != SIGCHLD && (!is_from_terminal || matches!(signal.si_signo, SIGHUP | SIGTERM)) {
        // It fails if the agent has just ended.
        let _ = Signal::try_from(signal.si_signo).and_then(|signal| kill(agent, signal));
    }
}

/// Stops when the agent does, as the shell watches only us. Gives nothing until it has ended.
fn follow(agent: Pid, helpers: &Helpers) -> Option<Ending> {
    while let Ok(Some(status)) = helpers.collect() {
        if status.pid() != Some(agent) {
            continue;
        }
        match exit_code(status) {
            None => raise(Signal::SIGSTOP).ok()?,
            Some(_) => return Some(Ending(status)),
        }
    }
    None
}

/// A process that stayed could read what the user types next.
fn end_the_rest(helpers: &Helpers) {
    if !helpers.has_children() {
        return;
    }
    let is_ours = |process: &Process| process.parent == Pid::this();
    let is_inside = |process: &Process| is_ours(process) && !helpers.0.lock().contains_key(&process.pid);
    processes::kill_all(|all| processes::with_descendants(all, is_inside));
    let deadline = Instant::now() + GRACE;
    while helpers.has_children() {
        if Instant::now() > deadline {
            return processes::kill_all(|all| processes::with_descendants(all, is_ours));
        }
        thread::sleep(TICK);
    }
}

/// A program can make a terminal answer as if keys were pressed. The shell must not read that.
fn discard_typing() {
    let Ok(terminal) = std::fs::File::open("/dev/tty") else {
        return;
    };
    // SAFETY: it takes a descriptor that we own, and no memory.
    let foreground = Pid::from_raw(unsafe { libc::tcgetpgrp(terminal.as_raw_fd()) });
    // While another job is in the foreground, what is typed is for that job.
    if foreground == getpgrp() || killpg(foreground, None) == Err(Errno::ESRCH) {
        let _ = SigSet::from(Signal::SIGTTOU).thread_block();
        // SAFETY: as above.
        unsafe { libc::tcflush(terminal.as_raw_fd(), libc::TCIFLUSH) };
    }
}

/// As a shell reports it: 128 plus the number of a fatal signal.
fn exit_code(status: WaitStatus) -> Option<u8> {
    match status {
        WaitStatus::Exited(_, code) => Some(code as u8),
        WaitStatus::Signaled(_, signal, _) => Some(128 + signal as u8),
        _ => None,
    }
}

fn pid_of(child: &Child) -> Pid {
    Pid::from_raw(child.id().cast_signed())
}
