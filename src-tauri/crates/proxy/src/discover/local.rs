//! Discovery over stdio. Reading and writing have a thread each, so that no server can hold us past the deadline.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Instant;

use af_sandbox::Sandbox;
use serde_json::Value;

use super::DiscoverError;
use super::session::Channel;
use crate::child::{self, Tree};
use crate::stdio::Framing;
use crate::stdio::framing::{Frame, Frames};

type Incoming = Result<Value, DiscoverError>;

pub(super) struct Local {
    tree: Tree,
    server: Child,
    outgoing: SyncSender<String>,
    incoming: Receiver<Incoming>,
    framing: Framing,
    deadline: Instant,
}

impl Local {
    pub(super) fn start(
        sandbox: &Sandbox,
        cwd: Option<&Path>,
        framing: Framing,
        deadline: Instant,
    ) -> io::Result<Self> {
        let mut command = sandbox.command(child::command)?;
        if let Some(cwd) = cwd {
            command.current_dir(cwd);
        }
        let (tree, mut server) = Tree::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let (mut input, output) = server
            .stdin
            .take()
            .zip(server.stdout.take())
            .ok_or(io::ErrorKind::BrokenPipe)?;
        let (outgoing, unsent) = mpsc::sync_channel::<String>(64);
        let (deliver, incoming) = mpsc::sync_channel(1);
        thread::Builder::new().spawn(move || unsent.iter().try_for_each(|text| input.write_all(text.as_bytes())))?;
        thread::Builder::new().spawn(move || read(output, framing, &deliver))?;
        Ok(Self {
            tree,
            server,
            outgoing,
            incoming,
            framing,
            deadline,
        })
    }

    pub(super) fn stop(self) {
        let Self {
            tree,
            mut server,
            outgoing,
            ..
        } = self;
        drop(outgoing);
        tree.terminate();
        tree.stop();
        // It may have left its group. Either call fails only if it has gone already.
        let _ = server.kill().and_then(|()| server.wait());
    }
}

impl Channel for Local {
    fn send(&mut self, message: &Value) -> Result<(), DiscoverError> {
        let text = message.to_string();
        let framed = match self.framing {
            Framing::Lsp => format!("Content-Length: {}\r\n\r\n{text}", text.len()),
            Framing::Line | Framing::Auto => text + "\n",
        };
        // A server that has stopped reading shows in `receive`, as an end or a timeout.
        let _ = self.outgoing.try_send(framed);
        Ok(())
    }

    fn receive(&mut self) -> Incoming {
        let left = self
            .deadline
            .checked_duration_since(Instant::now())
            .ok_or(DiscoverError::TimedOut)?;
        self.incoming.recv_timeout(left).map_err(|error| match error {
            RecvTimeoutError::Timeout => DiscoverError::TimedOut,
            RecvTimeoutError::Disconnected => DiscoverError::Ended,
        })?
    }
}

fn read(output: impl Read, framing: Framing, deliver: &SyncSender<Incoming>) -> Option<()> {
    let mut frames = Frames::new(output, framing);
    loop {
        match frames.advance().ok()? {
            Frame::End => return None,
            Frame::Oversized { .. } => return deliver.send(Err(DiscoverError::Oversized)).ok(),
            // Banners and other stray output are passed over.
            Frame::Whole => {
                if let Ok(message) = serde_json::from_slice(frames.message()) {
                    deliver.send(Ok(message)).ok()?;
                }
            }
        }
    }
}
