//! How a hook or a wrapper inside the sandbox has its work done outside, where our home folder is.
//!
//! It sends the broker its descriptors and then its command line, and gets an exit code back. It learns nothing but
//! what that command prints, and no message can answer a question.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, IoSlice, IoSliceMut, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use af_engine::policy::MAX_POLICY_BYTES;
use af_guard::INSIDE_PREFIX;
use af_store::Home;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};
use serde::{Deserialize, Serialize};

use crate::child::{self, Tree};

/// Where the broker's process finds the server's input and output.
pub(super) const SERVER_DESCRIPTORS: [RawFd; 2] = [3, 4];
/// As many as one message can carry, so that none arrives unseen and stays open.
const MOST_DESCRIPTORS: usize = 253;
/// A policy, with every byte escaped.
const LONGEST_REQUEST: u64 = 8 * MAX_POLICY_BYTES as u64;
/// The variables that say which session a server belongs to.
const SESSION_VARIABLES: [&str; 4] = [
    "GEMINI_PROJECT_DIR",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_PROJECT_DIR",
    "COPILOT_AGENT_SESSION_ID",
];
/// How long a server has for each step of leaving.
const GRACE: Duration = Duration::from_millis(1500);

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub arguments: Vec<String>,
    pub variables: BTreeMap<String, String>,
    pub folder: PathBuf,
    /// The text of `--policy`. Outside, its path could name a file that is hidden inside.
    pub policy: Option<String>,
    pub is_hook: bool,
}

impl Request {
    /// What the process outside gets on top of the broker's own environment.
    pub fn environment(&self) -> impl Iterator<Item = (String, &String)> {
        self.variables
            .iter()
            .map(|(name, value)| match SESSION_VARIABLES.contains(&name.as_str()) {
                true => (name.clone(), value),
                false => (format!("{INSIDE_PREFIX}{name}"), value),
            })
    }
}

/// For a process that the broker has started: the environment of the one that asked for it.
pub fn variables_inside() -> BTreeMap<String, String> {
    let unprefixed = |(name, value): (String, String)| Some((name.strip_prefix(INSIDE_PREFIX)?.to_owned(), value));
    variables().filter_map(unprefixed).collect()
}

fn variables() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
}

/// One socket for each run. Inside a sandbox the folder can be listed, and only that run's socket reached.
pub(super) fn sockets_folder(home: &Home) -> PathBuf {
    home.dir().join("brokers")
}

/// A connection to the broker of the sandbox that this process is in.
pub struct Handover {
    broker: UnixStream,
    policy: Option<String>,
}

impl Handover {
    /// None outside the sandbox of `run`. No variable tells, as some hosts clear them: the home folder is closed there.
    pub fn find(home: &Home) -> Option<Self> {
        fs::read_dir(home.dir())
            .err()
            .filter(|error| error.kind() == io::ErrorKind::PermissionDenied)?;
        let mut sockets = fs::read_dir(sockets_folder(home)).ok()?.flatten();
        Some(Self {
            broker: sockets.find_map(|socket| UnixStream::connect(socket.path()).ok())?,
            policy: None,
        })
    }

    pub fn with_policy(self, file: Option<&Path>) -> io::Result<Self> {
        let read = |file: &Path| {
            let text = File::open(file).and_then(|file| io::read_to_string(file.take(MAX_POLICY_BYTES as u64 + 1)));
            text.map_err(|error| io::Error::other(format!("cannot read the policy {}: {error}", file.display())))
        };
        Ok(Self {
            policy: file.map(read).transpose()?,
            ..self
        })
    }

    /// Has this process's command line run outside, on its input and output. Gives the exit code.
    pub fn run(mut self) -> io::Result<u8> {
        self.send(false, &[])?;
        self.wait()
    }

    pub fn run_hook(mut self) -> io::Result<u8> {
        self.send(true, &[])?;
        self.wait()
    }

    /// Has the traffic of a server in this process judged outside. Gives that server's input and output.
    pub fn relay(&mut self) -> io::Result<(PipeReader, PipeWriter)> {
        let (input, to_server) = io::pipe()?;
        let (from_server, output) = io::pipe()?;
        self.send(false, &[to_server.as_raw_fd(), from_server.as_raw_fd()])?;
        Ok((input, output))
    }

    /// Runs a server here, with its traffic judged outside. Gives its exit code.
    pub fn supervise(mut self, mut command: Command) -> io::Result<u8> {
        enum Ended {
            Server(u8),
            Relay(u8),
            Signalled,
        }
        let (tell, ended) = mpsc::channel();
        let signalled = tell.clone();
        let relayed = tell.clone();
        child::on_stop_signal(move || drop(signalled.send(Ended::Signalled)))?;
        let (input, output) = self.relay()?;
        let (tree, mut server) = Tree::spawn(command.stdin(Stdio::from(input)).stdout(Stdio::from(output)))?;
        drop(command);
        thread::Builder::new().spawn(move || {
            tell.send(Ended::Server(server.wait().map_or(1, child::exit_code)))
                .is_ok()
        })?;
        thread::Builder::new().spawn(move || relayed.send(Ended::Relay(self.wait().unwrap_or(1))).is_ok())?;

        let mut events = Vec::from_iter(ended.recv());
        if matches!(events[..], [Ended::Relay(0)]) {
            events.extend(ended.recv_timeout(GRACE));
        }
        tree.terminate();
        if !events.iter().any(|event| matches!(event, Ended::Server(_))) {
            events.extend(ended.recv_timeout(GRACE));
        }
        tree.stop();
        let is_over = |events: &[Ended]| events.iter().filter(|event| !matches!(event, Ended::Signalled)).count() == 2;
        while !is_over(&events)
            && let Ok(event) = ended.recv_timeout(GRACE)
        {
            events.push(event);
        }
        let code = events.iter().find_map(|event| match event {
            Ended::Relay(code @ 1..) | Ended::Server(code) => Some(*code),
            _ => None,
        });
        Ok(code.unwrap_or(1))
    }

    /// The exit code of the process outside.
    pub fn wait(&mut self) -> io::Result<u8> {
        let mut code = [0];
        let read = self.broker.read_exact(&mut code);
        read.map_err(|_| io::Error::other("the broker of this sandbox did not answer"))?;
        Ok(code[0])
    }

    fn send(&mut self, is_hook: bool, server: &[RawFd]) -> io::Result<()> {
        let arguments = std::env::args_os().skip(1);
        let request = Request {
            arguments: arguments.map(|word| word.to_string_lossy().into_owned()).collect(),
            variables: variables().collect(),
            folder: std::env::current_dir().unwrap_or_else(|_| "/".into()),
            policy: self.policy.take(),
            is_hook,
        };
        let descriptors = [[0, 1, 2].as_slice(), server].concat();
        let rights = [ControlMessage::ScmRights(&descriptors)];
        sendmsg::<()>(
            self.broker.as_raw_fd(),
            &[IoSlice::new(b"\n")],
            &rights,
            MsgFlags::empty(),
            None,
        )?;
        self.broker
            .write_all((serde_json::to_string(&request)? + "\n").as_bytes())
    }
}

/// The broker's half.
pub(super) fn receive(stream: &UnixStream) -> io::Result<(Vec<OwnedFd>, Request)> {
    let mut byte = [0];
    let mut data = [IoSliceMut::new(&mut byte)];
    let mut control = nix::cmsg_space!([RawFd; MOST_DESCRIPTORS]);
    #[cfg(target_os = "linux")]
    let flags = MsgFlags::MSG_CMSG_CLOEXEC;
    #[cfg(not(target_os = "linux"))]
    let flags = MsgFlags::empty();
    let mut descriptors = Vec::new();
    for message in recvmsg::<()>(stream.as_raw_fd(), &mut data, Some(&mut control), flags)?.cmsgs()? {
        if let ControlMessageOwned::ScmRights(received) = message {
            // SAFETY: each descriptor has just been received, so nothing else owns it.
            descriptors.extend(
                received
                    .into_iter()
                    .map(|number| unsafe { OwnedFd::from_raw_fd(number) }),
            );
        }
    }
    for descriptor in &descriptors {
        fcntl(descriptor, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
    }
    let mut line = Vec::new();
    BufReader::new(stream.take(LONGEST_REQUEST)).read_until(b'\n', &mut line)?;
    Ok((descriptors, serde_json::from_slice(&line)?))
}

/// For a process that the broker has started with a server: that server's input and output. Call it once, at the start.
pub fn take_server() -> io::Result<(File, File)> {
    let take = |number: RawFd| {
        // SAFETY: the call only sets a flag, and fails if the descriptor is not open.
        nix::errno::Errno::result(unsafe { libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) })?;
        // SAFETY: it is open, and this process has not opened anything yet, so it is inherited and has no owner.
        io::Result::Ok(unsafe { File::from_raw_fd(number) })
    };
    Ok((take(SERVER_DESCRIPTORS[0])?, take(SERVER_DESCRIPTORS[1])?))
}
