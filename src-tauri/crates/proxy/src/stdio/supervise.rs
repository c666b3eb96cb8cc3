//! The life of a wrapped server: it ends when the client leaves or we are told to stop, and we end when it does.

use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::{Framings, Link};
use crate::child::{self, Tree};
use crate::conversation::Conversation;

/// How long replies in flight are waited for once the client has closed our input.
const IN_FLIGHT: Duration = Duration::from_secs(60);
/// How long the server has for each step of leaving. Two of them fit in the four seconds that clients allow us.
const GRACE: Duration = Duration::from_millis(1500);
const TICK: Duration = Duration::from_millis(50);

enum Happening {
    InputEnded,
    OutputEnded,
    Signalled,
    Exited(u8),
}

/// Runs the server that `spawn` starts from `command` behind the conversation, and gives its exit code.
pub fn supervise(
    conversation: Arc<Conversation>,
    mut command: Command,
    spawn: impl FnOnce(&mut Command) -> io::Result<(Tree, std::process::Child)>,
    framings: Framings,
) -> io::Result<u8> {
    let (tell, happenings) = mpsc::channel();
    // A failed send means that the supervisor has returned, and the process is ending.
    let teller = || {
        let tell = tell.clone();
        move |happening| drop(tell.send(happening))
    };
    let signalled = teller();
    child::on_stop_signal(move || signalled(Happening::Signalled))?;

    let (tree, mut server) = spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()))
        .inspect_err(|error| conversation.note_failure(&format!("Its last start failed: {error}.")))?;
    let (input, output) = server
        .stdin
        .take()
        .zip(server.stdout.take())
        .ok_or(io::ErrorKind::BrokenPipe)?;
    let input_ended = teller();
    let output_ended = teller();
    let exited = teller();
    let link = Link::start(Arc::clone(&conversation), input, framings, move || {
        input_ended(Happening::InputEnded)
    })?;
    let is_idle = Arc::new(AtomicBool::new(false));
    let pump = link.to_client.clone();
    let output = Watched {
        output,
        is_idle: Arc::clone(&is_idle),
    };
    thread::Builder::new().spawn(move || {
        pump.run(output, framings.server);
        output_ended(Happening::OutputEnded);
    })?;
    thread::Builder::new().spawn(move || exited(Happening::Exited(server.wait().map_or(1, child::exit_code))))?;

    let mut state = State {
        happenings,
        input_ended: None,
        output_ended: false,
        signalled: false,
        code: None,
    };
    state.until_told_to_end(&conversation);
    if !state.signalled {
        state.until_exit(GRACE);
    }
    let left_by_itself = state.code.is_some() && !state.signalled;
    tree.terminate();
    state.until_exit(GRACE);
    tree.stop();
    state.until_exit(GRACE);
    state.until_output_is_delivered(&is_idle);

    let code = state.code.unwrap_or(1);
    let had_cause_to_leave = code == 0 && state.input_ended.is_some() && !conversation.is_waiting();
    if left_by_itself && !had_cause_to_leave && !conversation.has_answered() {
        conversation.note_failure(&format!(
            "At its last start, it exited with code {code} without answering."
        ));
    }
    // A client that signalled us may have stopped reading, and writing to it could hang.
    if !state.signalled || is_idle.load(Ordering::Relaxed) || state.output_ended {
        link.abandon(&format!("the server exited with code {code} before it answered"));
    }
    Ok(code)
}

struct State {
    happenings: Receiver<Happening>,
    input_ended: Option<Instant>,
    output_ended: bool,
    signalled: bool,
    code: Option<u8>,
}

impl State {
    /// Whether anything happened in time.
    fn next(&mut self, time: Duration) -> bool {
        match self.happenings.recv_timeout(time) {
            Ok(Happening::InputEnded) => self.input_ended = Some(Instant::now()),
            Ok(Happening::OutputEnded) => self.output_ended = true,
            Ok(Happening::Signalled) => self.signalled = true,
            Ok(Happening::Exited(code)) => self.code = Some(code),
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => return false,
        }
        true
    }

    fn until_told_to_end(&mut self, conversation: &Conversation) {
        let is_served =
            |since: Instant| !conversation.is_waiting() || since.elapsed() > IN_FLIGHT || child::is_stdout_abandoned();
        while self.code.is_none() && !self.signalled && !self.output_ended && !self.input_ended.is_some_and(is_served) {
            self.next(if self.input_ended.is_some() {
                TICK
            } else {
                Duration::MAX
            });
        }
    }

    fn until_exit(&mut self, time: Duration) {
        let deadline = Instant::now() + time;
        let was_signalled = self.signalled;
        while self.code.is_none()
            && self.signalled == was_signalled
            && self.next(deadline.saturating_duration_since(Instant::now()))
        {}
    }

    /// A daemon that left the process group may keep the pipe open for ever, so silence counts as the end too.
    fn until_output_is_delivered(&mut self, is_idle: &AtomicBool) {
        let mut quiet_ticks = 0;
        while !self.output_ended && quiet_ticks < 5 {
            self.next(TICK);
            quiet_ticks = if self.signalled || is_idle.load(Ordering::Relaxed) {
                quiet_ticks + 1
            } else {
                0
            };
        }
    }
}

/// Tells whether the pump is waiting for the server, rather than for the client.
struct Watched<R> {
    output: R,
    is_idle: Arc<AtomicBool>,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.is_idle.store(true, Ordering::Relaxed);
        let read = self.output.read(buffer);
        self.is_idle.store(false, Ordering::Relaxed);
        read
    }
}
