//! The bridge as the stdio transport sees it: something to write lines to, and something to read lines from.

use std::io::{self, Read, Write};
use std::mem::take;

use bytes::Bytes;
use tokio::sync::mpsc;

/// Few, so that a side that stalls slows the other instead of filling our memory.
const QUEUED_LINES: usize = 8;

/// Ends the output. A line is never empty, as it has its line feed.
pub const END: Bytes = Bytes::new();

pub fn to_server() -> (impl Write + Send + 'static, mpsc::Receiver<Bytes>) {
    let (lines, receiver) = mpsc::channel(QUEUED_LINES);
    let writer = LineWriter {
        line: Vec::new(),
        lines,
    };
    (writer, receiver)
}

pub fn from_server() -> (mpsc::Sender<Bytes>, impl Read + Send + 'static) {
    let (sender, lines) = mpsc::channel(QUEUED_LINES);
    let reader = LineReader {
        unread: Bytes::new(),
        lines,
    };
    (sender, reader)
}

/// A message as one line. In valid JSON a line break can only be white space.
pub fn line(message: &[u8]) -> Bytes {
    let message = message.trim_ascii();
    let mut line = [message, b"\n"].concat();
    for at in memchr::memchr2_iter(b'\r', b'\n', message) {
        line[at] = b' ';
    }
    line.into()
}

struct LineWriter {
    line: Vec<u8>,
    lines: mpsc::Sender<Bytes>,
}

impl Write for LineWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(end) = memchr::memchr(b'\n', bytes) else {
            self.line.extend_from_slice(bytes);
            return Ok(bytes.len());
        };
        self.line.extend_from_slice(&bytes[..end]);
        let line = take(&mut self.line);
        if !line.trim_ascii().is_empty() {
            self.lines
                .blocking_send(line.into())
                .map_err(|_| io::ErrorKind::BrokenPipe)?;
        }
        Ok(end + 1)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct LineReader {
    unread: Bytes,
    lines: mpsc::Receiver<Bytes>,
}

impl Read for LineReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            self.unread = self.lines.blocking_recv().unwrap_or(END);
        }
        let piece = self.unread.split_to(buffer.len().min(self.unread.len()));
        buffer[..piece.len()].copy_from_slice(&piece);
        Ok(piece.len())
    }
}
