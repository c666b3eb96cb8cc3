//! The stdio transport: our own stdin and stdout on one side, a server on the other.

pub mod framing;
mod outlet;
mod pump;
mod supervise;

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::thread;

use af_engine::Direction;

pub use framing::Framing;
use outlet::Outlet;
use pump::Pump;
pub use supervise::supervise;

use crate::conversation::{Conversation, LOOK_AT_LISTS};

#[derive(Debug, Clone, Copy, Default)]
pub struct Framings {
    pub client: Framing,
    pub server: Framing,
}

/// Serves the client from a server within this process, until that server's output ends.
pub fn relay(
    conversation: Arc<Conversation>,
    server_input: impl Write + Send + 'static,
    server_output: impl Read,
    framings: Framings,
) -> io::Result<()> {
    let link = Link::start(conversation, server_input, framings, || ())?;
    link.to_client.run(server_output, framings.server);
    link.abandon("the server stopped before it answered");
    Ok(())
}

/// A session whose direction towards the server is running.
struct Link {
    to_client: Pump,
}

impl Link {
    /// `on_end` is called when the client's input has ended and the server's has been closed in turn.
    fn start(
        conversation: Arc<Conversation>,
        server_input: impl Write + Send + 'static,
        framings: Framings,
        on_end: impl FnOnce() + Send + 'static,
    ) -> io::Result<Self> {
        let client = Arc::new(Outlet::new(unbuffered_stdout()?, framings.client));
        let server = Arc::new(Outlet::new(server_input, framings.server));
        let pump = |direction, sender: &Arc<Outlet>, receiver: &Arc<Outlet>| Pump {
            conversation: Arc::clone(&conversation),
            direction,
            sender: Arc::clone(sender),
            receiver: Arc::clone(receiver),
            workers: Arc::default(),
        };
        let to_server = pump(Direction::ToServer, &client, &server);
        let to_client = pump(Direction::ToClient, &server, &client);
        thread::Builder::new().spawn(move || {
            to_server.run(io::stdin().lock(), framings.client);
            to_server.receiver.lock().close();
            on_end();
        })?;
        thread::Builder::new().spawn(move || announce_changed_lists(&conversation, &client))?;
        Ok(Self { to_client })
    }

    fn abandon(&self, reason: &str) {
        for error in self.to_client.conversation.abandon(reason) {
            self.to_client.receiver.send_now(&error);
        }
    }
}

/// Runs until the process ends. It looks once a second, as watching the files would take one of the 128 inotify
/// instances that Linux allows a user, for each server.
fn announce_changed_lists(conversation: &Conversation, client: &Outlet) {
    conversation.wait_for_a_list();
    loop {
        thread::sleep(LOOK_AT_LISTS);
        for notification in conversation.changed_lists() {
            client.send_now(notification.as_bytes());
        }
    }
}

/// Rust's own stdout searches all that is written to it for line ends.
fn unbuffered_stdout() -> io::Result<File> {
    #[cfg(unix)]
    let owned = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let owned = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    Ok(owned?.into())
}
