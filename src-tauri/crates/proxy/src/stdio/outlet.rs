//! A peer's input, which several threads write whole messages to.

use std::io::{self, BufWriter, Write};

use parking_lot::{Mutex, MutexGuard};

use super::framing::Framing;

/// Small, so that a server can start on a burst of calls while we judge the rest.
const BUFFER: usize = 4 << 10;

pub(super) struct Outlet(Mutex<Writer>);

/// Once the peer has stopped reading, writes are dropped: the end of its output tells us that it has gone.
pub(super) struct Writer {
    out: Option<BufWriter<Box<dyn Write + Send>>>,
    pub framing: Framing,
}

impl Outlet {
    pub fn new(out: impl Write + Send + 'static, framing: Framing) -> Self {
        Self(Mutex::new(Writer {
            out: Some(BufWriter::with_capacity(BUFFER, Box::new(out))),
            framing,
        }))
    }

    pub fn lock(&self) -> MutexGuard<'_, Writer> {
        self.0.lock()
    }

    pub fn send_now(&self, message: &[u8]) {
        let mut writer = self.lock();
        writer.send(message, true);
        writer.flush();
    }
}

impl Writer {
    /// Some servers end a line at a bare carriage return, and would then read a message that we never judged.
    /// In valid JSON a line break can only be white space, so with `is_judged` it becomes a space.
    pub fn send(&mut self, message: &[u8], is_judged: bool) {
        self.start(message.len() as u64);
        let mut rest = message;
        while is_judged
            && self.framing != Framing::Lsp
            && let Some(at) = memchr::memchr2(b'\r', b'\n', rest.strip_suffix(b"\r").unwrap_or(rest))
        {
            self.write(&rest[..at]);
            self.write(b" ");
            rest = &rest[at + 1..];
        }
        self.write(rest);
        self.end();
    }

    pub fn start(&mut self, length: u64) {
        if self.framing == Framing::Lsp {
            self.write(format!("Content-Length: {length}\r\n\r\n").as_bytes());
        }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.attempt(|out| out.write_all(bytes));
    }

    pub fn end(&mut self) {
        if self.framing != Framing::Lsp {
            self.write(b"\n");
        }
    }

    pub fn flush(&mut self) {
        self.attempt(Write::flush);
    }

    pub fn close(&mut self) {
        self.flush();
        self.out = None;
    }

    fn attempt(&mut self, work: impl FnOnce(&mut BufWriter<Box<dyn Write + Send>>) -> io::Result<()>) {
        self.out.take_if(|out| work(out).is_err());
    }
}
