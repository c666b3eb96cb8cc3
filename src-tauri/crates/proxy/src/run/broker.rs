//! Starts a copy of this program outside the sandbox for each hook or wrapper inside.
//!
//! The copy gets the subcommand `brokered`, which judges and logs, and refuses everything else.
#![allow(unsafe_code)]

use std::fs::{self, File};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use af_engine::json::Document;
use af_guard::RUN_VARIABLE;
use af_store::Home;
use nix::errno::Errno;

use super::foreground::Helpers;
use super::handover::{self, Request, SERVER_DESCRIPTORS};
use super::record::Record;
use crate::hook;

const BROKERED: &str = "brokered";

/// Hooks and servers at once.
const MOST_HELPERS: usize = 128;
const LONGEST_SESSION: usize = 128;
const PATIENCE: Duration = Duration::from_secs(30);

/// Its socket is removed when it is dropped.
pub(super) struct Broker {
    home: Home,
    listener: UnixListener,
    socket: PathBuf,
}

struct Shared {
    home: Home,
    program: PathBuf,
    helpers: Arc<Helpers>,
    record: Arc<Record>,
    proxy: Option<SocketAddr>,
}

impl Broker {
    pub fn open(home: &Home) -> io::Result<Self> {
        home.ensure().map_err(io::Error::other)?;
        let folder = handover::sockets_folder(home);
        fs::create_dir_all(&folder)?;
        sweep(&folder);
        let socket = folder.join(std::process::id().to_string());
        Ok(Self {
            home: home.clone(),
            listener: UnixListener::bind(&socket)?,
            socket,
        })
    }

    pub fn socket(&self) -> &Path {
        &self.socket
    }

    /// Serves until the process ends.
    pub fn serve(&self, helpers: &Arc<Helpers>, record: &Arc<Record>, proxy: Option<SocketAddr>) -> io::Result<()> {
        let listener = self.listener.try_clone()?;
        let shared = Arc::new(Shared {
            home: self.home.clone(),
            program: std::env::current_exe()?,
            helpers: Arc::clone(helpers),
            record: Arc::clone(record),
            proxy,
        });
        let accept = move || {
            for stream in listener.incoming() {
                match stream {
                    // Each open connection holds one reference.
                    Ok(_) if Arc::strong_count(&shared) > MOST_HELPERS => {}
                    Ok(stream) => {
                        let shared = Arc::clone(&shared);
                        // A failure closes the connection, and the other end then refuses its call.
                        let _ = thread::Builder::new().spawn(move || shared.serve(&stream));
                    }
                    // Out of descriptors, most likely.
                    Err(_) => thread::sleep(Duration::from_millis(50)),
                }
            }
        };
        thread::Builder::new().name("broker".into()).spawn(accept).map(drop)
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        // What stays behind is swept by the next run.
        let _ = fs::remove_file(&self.socket);
    }
}

/// Removes the sockets of runs that were killed.
fn sweep(folder: &Path) {
    for socket in fs::read_dir(folder).into_iter().flatten().flatten() {
        if UnixStream::connect(socket.path()).is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused) {
            let _ = fs::remove_file(socket.path());
        }
    }
}

impl Shared {
    fn serve(&self, mut stream: &UnixStream) -> io::Result<()> {
        stream.set_read_timeout(Some(PATIENCE))?;
        let (mut descriptors, request) = handover::receive(stream)?;
        let server = descriptors.split_off(descriptors.len().min(3));
        let [input, output, errors] = <[OwnedFd; 3]>::try_from(descriptors).map_err(|_| io::ErrorKind::InvalidData)?;
        let policy = request.policy.as_ref().map(|text| self.copy_policy(text)).transpose()?;
        let mut command = self.command(&request, policy.as_ref().map(|file| file.path()), server)?;
        command.stdout(output).stderr(errors);
        let payload = if request.is_hook {
            command.stdin(Stdio::piped());
            self.read_payload(input.into())?
        } else {
            command.stdin(input);
            Vec::new()
        };
        let (mut helper, code) = self.helpers.spawn(&mut command)?;
        drop(command);
        // It fails only if the helper has gone, which its exit code then tells.
        let _ = helper.stdin.take().map(|mut input| input.write_all(&payload));
        stream.write_all(&[code.recv().unwrap_or(1)])
    }

    fn command(&self, request: &Request, policy: Option<&Path>, server: Vec<OwnedFd>) -> io::Result<Command> {
        let mut command = Command::new(&self.program);
        command.arg("--home").arg(self.home.dir()).arg(BROKERED);
        command.args(self.proxy.map(|proxy| format!("--proxy={proxy}")));
        if let Some(policy) = policy {
            command.arg("--policy-copy").arg(policy);
        }
        match <[OwnedFd; 2]>::try_from(server) {
            Ok(server) => give_server(command.arg("--server"), server),
            Err(none) if none.is_empty() => {}
            Err(_) => return Err(io::ErrorKind::InvalidData.into()),
        }
        command.arg("--").args(&request.arguments);
        command.envs(request.environment()).env(RUN_VARIABLE, &self.record.id);
        // Ctrl+C is for the agent.
        command.current_dir(&request.folder).process_group(0);
        Ok(command)
    }

    fn copy_policy(&self, text: &str) -> io::Result<tempfile::NamedTempFile> {
        let mut file = tempfile::NamedTempFile::new_in(self.home.dir())?;
        file.write_all(text.as_bytes())?;
        Ok(file)
    }

    /// Reads a hook's input, and notes which session it is from.
    fn read_payload(&self, input: File) -> io::Result<Vec<u8>> {
        let payload = hook::read(input)?;
        let document = Document::parse(&payload).ok();
        let session = document.and_then(|document| hook::session_id(document.root()));
        if let Some(session) = session.filter(|id| (1..=LONGEST_SESSION).contains(&id.len())) {
            self.record.enter_session(&session);
        }
        Ok(payload)
    }
}

fn give_server(command: &mut Command, server: [OwnedFd; 2]) {
    let place = move || {
        for (descriptor, number) in server.iter().zip(SERVER_DESCRIPTORS) {
            // SAFETY: it takes numbers only. Ours are higher than both, as we opened others first.
            Errno::result(unsafe { libc::dup2(descriptor.as_raw_fd(), number) })?;
        }
        Ok(())
    };
    // SAFETY: `place` makes system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(place) };
}
