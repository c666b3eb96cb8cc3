//! Answers the calls that the seccomp filter hands over. If we die, those calls fail.
//!
//! A process can change its memory after we have read it, so no call is let through on the strength of what a pointer
//! showed. Either we carry it out ourselves, on our own copy of the arguments, or we leave it to Landlock.

mod attributes;
mod call;
mod changes;
mod file_calls;
mod open;
mod paths;
mod pending;
mod refused_writes;
mod signals;
mod sockets;
mod terminals;

use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Scope};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use call::{Answer, Call, Outcome};
use file_calls::FileCall;
pub(super) use file_calls::{ATTRIBUTE_CALLS, CHANGE_CALLS, OPEN_CALLS};
pub(super) use signals::SIGNAL_CALLS;
use sockets::UnixListeners;

use super::Prepared;

/// Calls that may wait, such as `connect`, each get a thread. Further ones are told to try again.
const MOST_WAITING: usize = 256;

pub(super) struct Supervisor<'a> {
    listener: OwnedFd,
    /// The process that we started.
    program: Pid,
    prepared: &'a Prepared,
    unix_listeners: UnixListeners,
    waiting: AtomicUsize,
}

impl<'a> Supervisor<'a> {
    pub(super) fn new(listener: OwnedFd, program: Pid, prepared: &'a Prepared) -> Self {
        Self {
            listener,
            program,
            prepared,
            unix_listeners: UnixListeners::default(),
            waiting: AtomicUsize::new(0),
        }
    }

    /// Returns when the last contained process has ended.
    pub(super) fn run(&self) {
        call::wake_on_callers_processor(self.listener.as_fd());
        if self.is_agent() {
            changes::clear_own_umask();
        }
        thread::scope(|scope| {
            while self.wait_for_call() {
                // Receiving fails if the caller was interrupted or has died, and then nothing is owed.
                if let Ok(call) = Call::receive(self.listener.as_fd()) {
                    self.dispatch(call, scope);
                }
            }
        });
    }

    fn is_agent(&self) -> bool {
        self.prepared.plan.agent.is_some()
    }

    fn wait_for_call(&self) -> bool {
        loop {
            let mut waiting = [PollFd::new(self.listener.as_fd(), PollFlags::POLLIN)];
            if poll(&mut waiting, PollTimeout::NONE) != Err(Errno::EINTR) {
                let events = waiting[0].revents();
                return events.is_some_and(|events| events.contains(PollFlags::POLLIN));
            }
        }
    }

    fn dispatch<'s>(&'s self, call: Call<'s>, scope: &'s Scope<'s, '_>) {
        let outcome = match call.number {
            libc::SYS_connect => self.connect(&call),
            libc::SYS_listen => self.listen(&call),
            libc::SYS_socket => self.refuse_socket(&call),
            libc::SYS_ioctl => self.open_terminal_peer(&call),
            number if SIGNAL_CALLS.contains(&number) => self.signal(&call),
            _ => match FileCall::decode(&call) {
                Some(FileCall::Open(open)) => self.open(&call, open),
                Some(FileCall::Change(change)) => self.change(&call, change),
                Some(FileCall::SetAttribute(file, attribute)) => self.set_attribute(&call, file, attribute),
                None => self.check_program(&call),
            },
        };
        let Ok(Answer::Later(work)) = outcome else {
            return call.answer(outcome);
        };
        let has_room = self.waiting.fetch_add(1, Ordering::Relaxed) < MOST_WAITING;
        let finish = move || {
            call.answer(work(self, &call));
            self.waiting.fetch_sub(1, Ordering::Relaxed);
        };
        if !has_room || thread::Builder::new().spawn_scoped(scope, finish).is_err() {
            self.waiting.fetch_sub(1, Ordering::Relaxed);
            call.answer(Err(Errno::EAGAIN));
        }
    }

    fn check_program(&self, call: &Call) -> Outcome {
        if self.prepared.images.is_listed(call.pid) {
            return Ok(Answer::Proceed);
        }
        call.check_pending()?;
        self.note("starting a program that is not listed".into());
        kill(Pid::from_raw(call.pid.cast_signed()), Signal::SIGKILL)?;
        Err(Errno::EPERM)
    }

    /// Remembers what was refused, to explain a failure later.
    fn note(&self, refused: String) {
        self.prepared.plan.refused.add(refused);
    }
}
