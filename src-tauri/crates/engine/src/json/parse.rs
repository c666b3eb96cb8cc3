//! The grammar of RFC 8259, in one pass.

use super::{Document, Kind, Node};

/// The largest message that we read.
pub const MAX_BYTES: usize = 64 << 20;
/// The deepest nesting of arrays and objects that we read.
pub const MAX_DEPTH: usize = 128;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum JsonError {
    #[error("the message is larger than the limit of 64 MiB")]
    TooLarge,
    #[error("the message is nested deeper than the limit of {MAX_DEPTH}")]
    TooDeep,
    #[error("the message is not valid UTF-8")]
    Encoding,
    #[error("the message is not valid JSON: expected {expected} at byte {at}")]
    Syntax { expected: &'static str, at: usize },
}

pub(super) fn document(bytes: &[u8]) -> Result<Document<'_>, JsonError> {
    if bytes.len() > MAX_BYTES {
        return Err(JsonError::TooLarge);
    }
    let text = simdutf8::basic::from_utf8(bytes).map_err(|_| JsonError::Encoding)?;
    let at = bytes.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
    let mut parser = Parser {
        bytes,
        at,
        nodes: Vec::with_capacity(32),
    };
    parser.value(0)?;
    match parser.peek() {
        None => Ok(Document {
            text,
            nodes: parser.nodes,
        }),
        Some(_) => Err(parser.expected("the end")),
    }
}

struct Parser<'a> {
    bytes: &'a [u8],
    at: usize,
    nodes: Vec<Node>,
}

impl Parser<'_> {
    fn expected(&self, expected: &'static str) -> JsonError {
        JsonError::Syntax { expected, at: self.at }
    }

    fn rest(&self) -> &[u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    /// The next byte after any white space.
    fn peek(&mut self) -> Option<u8> {
        while self.eat(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r')) {}
        self.bytes.get(self.at).copied()
    }

    fn eat(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let found = self.bytes.get(self.at).is_some_and(|&byte| wanted(byte));
        self.at += usize::from(found);
        found
    }

    fn punctuation(&mut self, wanted: u8) -> bool {
        self.peek();
        self.eat(|byte| byte == wanted)
    }

    fn value(&mut self, depth: usize) -> Result<(), JsonError> {
        let first = self.peek();
        let start = self.at;
        let index = self.nodes.len();
        match first {
            Some(open @ (b'{' | b'[')) => {
                let (kind, close) = if open == b'{' {
                    (Kind::Object, b'}')
                } else {
                    (Kind::Array, b']')
                };
                self.push(start, kind);
                self.container(close, depth + 1)?;
                self.nodes[index] = Node {
                    end: self.at as u32,
                    next: self.nodes.len() as u32,
                    ..self.nodes[index]
                };
            }
            Some(b'"') => self.string().map(|kind| self.push(start, kind))?,
            Some(b'-' | b'0'..=b'9') => self.number().map(|()| self.push(start, Kind::Other))?,
            _ => self.word().map(|()| self.push(start, Kind::Other))?,
        }
        Ok(())
    }

    fn key(&mut self) -> Result<(), JsonError> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key"));
        }
        let start = self.at;
        let kind = self.string()?;
        let is_name = kind == Kind::Plain && self.bytes[start..self.at].is_ascii();
        self.push(start, if is_name { Kind::Name } else { kind });
        if self.punctuation(b':') {
            Ok(())
        } else {
            Err(self.expected("a colon"))
        }
    }

    /// MAX_BYTES keeps every offset and index within 32 bits.
    fn push(&mut self, start: usize, kind: Kind) {
        self.nodes.push(Node {
            start: start as u32,
            end: self.at as u32,
            next: self.nodes.len() as u32 + 1,
            kind,
        });
    }

    fn container(&mut self, close: u8, depth: usize) -> Result<(), JsonError> {
        if depth > MAX_DEPTH {
            return Err(JsonError::TooDeep);
        }
        self.at += 1;
        if self.punctuation(close) {
            return Ok(());
        }
        loop {
            if close == b'}' {
                self.key()?;
            }
            self.value(depth)?;
            if self.punctuation(close) {
                return Ok(());
            }
            if !self.punctuation(b',') {
                return Err(self.expected("a comma or a closing bracket"));
            }
        }
    }

    fn string(&mut self) -> Result<Kind, JsonError> {
        let mut kind = Kind::Plain;
        self.at += 1;
        loop {
            self.at += plain_length(self.rest());
            self.at += match self.rest() {
                [b'"', ..] => break,
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()) => 6,
                [b'\\', ..] => return Err(self.expected("a valid escape")),
                _ => return Err(self.expected("a closing quote")),
            };
            kind = Kind::Escaped;
        }
        self.at += 1;
        Ok(kind)
    }

    fn number(&mut self) -> Result<(), JsonError> {
        self.eat(|byte| byte == b'-');
        if !self.eat(|byte| byte == b'0') {
            self.digits()?;
        }
        if self.eat(|byte| byte == b'.') {
            self.digits()?;
        }
        if self.eat(|byte| matches!(byte, b'e' | b'E')) {
            self.eat(|byte| matches!(byte, b'+' | b'-'));
            self.digits()?;
        }
        Ok(())
    }

    fn digits(&mut self) -> Result<(), JsonError> {
        let start = self.at;
        while self.eat(|byte| byte.is_ascii_digit()) {}
        if self.at == start {
            Err(self.expected("a digit"))
        } else {
            Ok(())
        }
    }

    fn word(&mut self) -> Result<(), JsonError> {
        let word = ["true", "false", "null"]
            .into_iter()
            .find(|word| self.rest().starts_with(word.as_bytes()));
        self.at += word.ok_or_else(|| self.expected("a value"))?.len();
        Ok(())
    }
}

/// How many bytes come before the first quote, backslash or control character; eight are tested at once.
pub(super) fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let (words, tail) = bytes.as_chunks::<8>();
    for (count, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let quote = (word ^ (ONES * b'"' as u64)).wrapping_sub(ONES);
        let backslash = (word ^ (ONES * b'\\' as u64)).wrapping_sub(ONES);
        let control = word.wrapping_sub(ONES * 0x20);
        let hits = (quote | backslash | control) & !word & (ONES << 7);
        if hits != 0 {
            return count * 8 + hits.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8
        + tail
            .iter()
            .take_while(|&&byte| byte != b'"' && byte != b'\\' && byte >= 0x20)
            .count()
}
