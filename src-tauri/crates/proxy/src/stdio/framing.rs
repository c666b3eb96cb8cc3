//! Cuts a byte stream into messages.

use std::io::{self, BufRead, BufReader, Read};

use af_engine::json::MAX_BYTES;

/// As much as a pipe holds.
const CHUNK: usize = 64 << 10;
/// A buffer that grew past this for one large message is given back.
const KEPT_CAPACITY: usize = 4 << 20;
const LONGEST_HEADER: usize = 8 << 10;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Framing {
    /// One message a line, as MCP specifies.
    #[default]
    Line,
    /// A `Content-Length` header before each message.
    Lsp,
    /// Whichever of the two the peer starts with.
    Auto,
}

impl std::str::FromStr for Framing {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "line" => Ok(Self::Line),
            "lsp" => Ok(Self::Lsp),
            "auto" => Ok(Self::Auto),
            _ => Err("expected line, lsp or auto"),
        }
    }
}

/// What [`Frames::advance`] found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Frame {
    /// [`Frames::message`] holds it.
    Whole,
    /// It is past the limit. [`Frames::drain`] gives it piece by piece; `length` is known with LSP framing.
    Oversized {
        length: Option<u64>,
    },
    End,
}

pub struct Frames<R> {
    input: BufReader<R>,
    framing: Framing,
    message: Vec<u8>,
    /// What is left of an oversized LSP message.
    unread: Option<u64>,
}

impl<R: Read> Frames<R> {
    pub fn new(input: R, framing: Framing) -> Self {
        Self {
            input: BufReader::with_capacity(CHUNK, input),
            framing,
            message: Vec::new(),
            unread: None,
        }
    }

    /// The framing in use, which `Auto` gives way to at the first message.
    pub fn framing(&self) -> Framing {
        self.framing
    }

    /// The last message, without its line feed.
    pub fn message(&self) -> &[u8] {
        &self.message
    }

    /// Whether the next message can be had without waiting.
    pub fn has_more(&self) -> bool {
        self.framing == Framing::Line && memchr::memchr(b'\n', self.input.buffer()).is_some()
    }

    pub fn advance(&mut self) -> io::Result<Frame> {
        let mut length = None;
        loop {
            let frame = self.line()?;
            if self.framing == Framing::Line || frame != Frame::Whole {
                return Ok(frame);
            }
            match (header(&self.message), length) {
                (Some(announced), _) => {
                    self.framing = Framing::Lsp;
                    length = announced.or(length);
                }
                (None, Some(length)) if self.message.trim_ascii().is_empty() => return self.body(length),
                (None, _) => {
                    // Anything else is taken for a line, so that a banner cannot put the stream out of step.
                    if self.framing == Framing::Auto && self.message.trim_ascii().starts_with(b"{") {
                        self.framing = Framing::Line;
                    }
                    return Ok(frame);
                }
            }
        }
    }

    /// Hands over all of an oversized message.
    pub fn drain(&mut self, mut each: impl FnMut(&[u8])) -> io::Result<()> {
        each(&std::mem::take(&mut self.message));
        while self.unread != Some(0) {
            let buffer = self.input.fill_buf()?;
            let line_end = memchr::memchr(b'\n', buffer).filter(|_| self.unread.is_none());
            let size = line_end.unwrap_or(buffer.len()).min(
                self.unread
                    .and_then(|unread| unread.try_into().ok())
                    .unwrap_or(usize::MAX),
            );
            let is_last = line_end.is_some() || buffer.is_empty();
            each(&buffer[..size]);
            self.input.consume(size + usize::from(line_end.is_some()));
            self.unread = if is_last {
                Some(0)
            } else {
                self.unread.map(|unread| unread - size as u64)
            };
        }
        Ok(())
    }

    fn line(&mut self) -> io::Result<Frame> {
        self.message.clear();
        self.message.shrink_to(KEPT_CAPACITY);
        self.unread = None;
        loop {
            let buffer = match self.input.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                buffer => buffer?,
            };
            if buffer.is_empty() {
                return Ok(if self.message.is_empty() {
                    Frame::End
                } else {
                    Frame::Whole
                });
            }
            let end = memchr::memchr(b'\n', buffer);
            let size = end.unwrap_or(buffer.len());
            if self.message.len() + size > MAX_BYTES {
                return Ok(Frame::Oversized { length: None });
            }
            if self.message.len() + size > self.message.capacity() {
                self.message
                    .reserve_exact(((self.message.len() + size) * 2).min(MAX_BYTES) - self.message.len());
            }
            self.message.extend_from_slice(&buffer[..size]);
            self.input.consume(size + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(Frame::Whole);
            }
        }
    }

    fn body(&mut self, length: u64) -> io::Result<Frame> {
        self.message.clear();
        if length > MAX_BYTES as u64 {
            self.unread = Some(length);
            return Ok(Frame::Oversized { length: Some(length) });
        }
        self.input.by_ref().take(length).read_to_end(&mut self.message)?;
        Ok(Frame::Whole)
    }
}

/// Whether a line is an LSP header and, if it is the one that tells, the length.
fn header(line: &[u8]) -> Option<Option<u64>> {
    let (name, value) = str::from_utf8(line)
        .ok()
        .filter(|line| line.len() <= LONGEST_HEADER)?
        .split_once(':')?;
    if name.eq_ignore_ascii_case("content-length") {
        return value.trim().parse().ok().map(Some);
    }
    name.eq_ignore_ascii_case("content-type").then_some(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn messages(input: &[u8], framing: Framing) -> Vec<String> {
        let mut frames = Frames::new(input, framing);
        let mut found = Vec::new();
        loop {
            match frames.advance().unwrap() {
                Frame::End => return found,
                Frame::Whole => found.push(String::from_utf8_lossy(frames.message()).into()),
                Frame::Oversized { .. } => {
                    let mut size = 0;
                    frames.drain(|piece| size += piece.len()).unwrap();
                    found.push(format!("{size} bytes"));
                }
            }
        }
    }

    #[test]
    fn lines_end_at_a_line_feed_or_the_end() {
        assert_eq!(
            messages(b"a\r\n\nb\rc\nlast", Framing::Line),
            ["a\r", "", "b\rc", "last"]
        );
    }

    #[test]
    fn lsp_bodies_are_read_by_length() {
        let input = b"banner\ncontent-length: 3\r\nContent-Type: x\r\n\r\n{\n}Content-Length:2\n\n[]";
        assert_eq!(messages(input, Framing::Lsp), ["banner", "{\n}", "[]"]);
        assert_eq!(messages(input, Framing::Auto), ["banner", "{\n}", "[]"]);
        assert_eq!(
            messages(b"{}\nContent-Length: 2\n", Framing::Auto),
            ["{}", "Content-Length: 2"]
        );
    }

    #[test]
    fn the_stream_goes_on_after_an_oversized_message() {
        let large = vec![b'x'; MAX_BYTES + 1];
        let expected = [format!("{} bytes", MAX_BYTES + 1), "{}".into()];
        assert_eq!(messages(&[&large[..], b"\n{}"].concat(), Framing::Line), expected);
        let header = format!("Content-Length: {}\r\n\r\n", large.len());
        assert_eq!(
            messages(
                &[header.as_bytes(), &large, b"Content-Length: 2\r\n\r\n{}"].concat(),
                Framing::Lsp
            ),
            expected
        );
    }
}
