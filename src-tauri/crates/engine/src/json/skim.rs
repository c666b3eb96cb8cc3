//! Finds who is waiting for a message that we refuse to read, so that they get an error and not silence.

use super::Document;

/// Takes a message piece by piece, in constant memory, and notes its top-level `id` and `method`.
#[derive(Debug, Default)]
pub struct Skimmer {
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// The start of the top-level member being read.
    member: Vec<u8>,
    id: Option<String>,
    has_method: bool,
}

const LONGEST_MEMBER: usize = 256;

impl Skimmer {
    pub fn of(bytes: &[u8]) -> Self {
        let mut skimmer = Self::default();
        skimmer.feed(bytes);
        skimmer
    }

    pub fn feed(&mut self, mut bytes: &[u8]) {
        loop {
            if self.in_string && !self.escaped && (self.depth != 1 || self.member.len() >= LONGEST_MEMBER) {
                bytes = &bytes[memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len())..];
            }
            let Some((&byte, rest)) = bytes.split_first() else {
                return;
            };
            bytes = rest;
            self.step(byte);
        }
    }

    fn step(&mut self, byte: u8) {
        if self.depth == 1 && !self.in_string && matches!(byte, b',' | b'}') {
            self.end_member();
        } else if self.depth == 1 && self.member.len() < LONGEST_MEMBER {
            self.member.push(byte);
        }
        match byte {
            _ if self.escaped => self.escaped = false,
            b'\\' if self.in_string => self.escaped = true,
            b'"' => self.in_string = !self.in_string,
            b'{' | b'[' if !self.in_string => self.depth += 1,
            b'}' | b']' if !self.in_string => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
    }

    fn end_member(&mut self) {
        let member = std::mem::take(&mut self.member);
        let member = member.trim_ascii_start();
        self.has_method |= member.starts_with(b"\"method\"");
        if member.starts_with(b"\"id\"")
            && let Ok(document) = Document::parse(&[b"{", member, b"}"].concat())
        {
            self.id = document.root().get("id").map(|id| id.raw().to_owned());
        }
    }

    /// The id as JSON.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    pub fn has_method(&self) -> bool {
        self.has_method
    }
}
