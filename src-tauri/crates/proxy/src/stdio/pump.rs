//! Carries one direction of a stdio session. A message is read, judged and written on one thread, with no queue,
//! so a reader that stalls slows the sender instead of filling our memory.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::thread;

use af_engine::Direction;
use af_engine::json::Skimmer;
use parking_lot::{Condvar, Mutex};

use super::framing::{Frame, Frames, Framing};
use super::outlet::Outlet;
use crate::conversation::{Conversation, Delivery, Forward, Step};

/// With this many messages held, or this many bytes, the pump reads no more until one is settled.
const MOST_HELD: usize = 256;
const MOST_HELD_BYTES: usize = 128 << 20;

#[derive(Clone)]
pub(super) struct Pump {
    pub conversation: Arc<Conversation>,
    pub direction: Direction,
    pub receiver: Arc<Outlet>,
    pub sender: Arc<Outlet>,
    pub workers: Arc<Workers>,
}

impl Pump {
    /// Returns when the input has ended and every held message is delivered.
    pub fn run(&self, input: impl Read, mut framing: Framing) {
        let mut frames = Frames::new(input, framing);
        // A read error is the end of the input like any other.
        while let Ok(frame) = frames.advance() {
            if frames.framing() != framing {
                framing = frames.framing();
                self.sender.lock().framing = framing;
            }
            match frame {
                Frame::End => break,
                Frame::Whole => self.carry(frames.message(), !frames.has_more()),
                Frame::Oversized { length } => self.carry_oversized(&mut frames, length),
            }
        }
        self.receiver.lock().flush();
        self.workers.wait_until(|count, _| count == 0);
    }

    /// Messages that arrived together leave together, in one write after the last.
    fn carry(&self, message: &[u8], is_last: bool) {
        self.conversation
            .judge_then(self.direction, message, |step| match step {
                Step::Now(delivery) => self.deliver(delivery, message, is_last),
                Step::Held(held) => {
                    self.receiver.lock().flush();
                    let pump = self.clone();
                    self.workers.spawn(message.len(), move || {
                        held.wait_then(|delivery| pump.deliver_held(delivery))
                    });
                }
            });
    }

    fn deliver(&self, delivery: Delivery, message: &[u8], is_last: bool) {
        let mut receiver = self.receiver.lock();
        match &delivery.forward {
            Forward::Unchanged => receiver.send(message, !delivery.is_unenforced),
            Forward::Replace(edited) => receiver.send(edited, true),
            Forward::Nothing => {}
        }
        if is_last || delivery.reply.is_some() {
            receiver.flush();
        }
        drop(receiver);
        if delivery.is_stray && !message.is_empty() {
            // Nothing is lost that the user could act on if even stderr is closed.
            let _ = io::stderr().write_all(&[message, b"\n"].concat());
        }
        match (delivery.reply, self.direction) {
            (None, _) => {}
            (Some(reply), Direction::ToServer) => self.sender.send_now(&reply),
            // The server may be waiting for us to read before it reads, so this thread must not wait for it.
            (Some(reply), Direction::ToClient) => {
                let server = Arc::clone(&self.sender);
                self.workers.spawn(reply.len(), move || server.send_now(&reply));
            }
        }
    }

    fn deliver_held(&self, delivery: Delivery) {
        if let Forward::Replace(message) = &delivery.forward {
            let mut receiver = self.receiver.lock();
            receiver.send(message, !delivery.is_unenforced);
            receiver.flush();
        }
        delivery.reply.iter().for_each(|reply| self.sender.send_now(reply));
    }

    fn carry_oversized(&self, frames: &mut Frames<impl Read>, length: Option<u64>) {
        let mut skimmer = Skimmer::default();
        let mut passage = (!self.conversation.guard().snapshot().enforces()).then(|| self.receiver.lock());
        // An LSP receiver must be told the length first, which a line does not give.
        passage.take_if(|receiver| receiver.framing == Framing::Lsp && length.is_none());
        passage
            .iter_mut()
            .for_each(|receiver| receiver.start(length.unwrap_or_default()));
        // After an error the next read ends the pump.
        let _ = frames.drain(|piece| {
            skimmer.feed(piece);
            passage.iter_mut().for_each(|receiver| receiver.write(piece));
        });
        let has_passed = passage.map(|mut receiver| (receiver.end(), receiver.flush())).is_some();
        let delivery = self.conversation.oversized(self.direction, &skimmer);
        if !has_passed && delivery.forward != Forward::Unchanged {
            self.deliver(delivery, b"", true);
        }
    }
}

/// The threads that finish what the pump itself must not wait for: their number, and the bytes that they hold.
#[derive(Default)]
pub(super) struct Workers {
    load: Mutex<(usize, usize)>,
    changed: Condvar,
}

impl Workers {
    fn spawn(self: &Arc<Self>, bytes: usize, work: impl FnOnce() + Send + 'static) {
        self.wait_until(|count, held| count < MOST_HELD && held < MOST_HELD_BYTES);
        let load = WorkerLoad(Arc::clone(self), bytes);
        self.change(|count, held| (count + 1, held + bytes));
        let started = thread::Builder::new().spawn(move || {
            work();
            drop(load);
        });
        if let Err(error) = started {
            tracing::warn!("a waiting message was dropped, as no thread could be started for it: {error}");
        }
    }

    fn wait_until(&self, is_ready: impl Fn(usize, usize) -> bool) {
        self.changed
            .wait_while(&mut self.load.lock(), |(count, bytes)| !is_ready(*count, *bytes));
    }

    fn change(&self, to: impl FnOnce(usize, usize) -> (usize, usize)) {
        let mut load = self.load.lock();
        *load = to(load.0, load.1);
        self.changed.notify_all();
    }
}

/// Gives its share of the load back however its thread ends.
struct WorkerLoad(Arc<Workers>, usize);

impl Drop for WorkerLoad {
    fn drop(&mut self) {
        self.0.change(|count, held| (count - 1, held - self.1));
    }
}
