//! One entry of a session's memory, as it is stored.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Starts each record. Its last byte is the format's version.
const MARKER: &[u8; 4] = b"\xffAF1";
const LONGEST_TEXT: usize = 255;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// `digests` are keys that were noted or granted.
    Noted,
    /// The host's own prompt is asking about `call`. A yes notes `digests`.
    Asked,
    Approved,
    /// The user went on without letting `call` run.
    Declined,
    /// `digests` are the words that the user typed.
    Prompt,
    /// The result of `call` read like an order.
    Flagged,
    /// The result of `call`: `digests` are its prose.
    Text,
    /// The same, where some of the prose was left out.
    CutText,
    /// Older texts have made room for newer ones.
    Forgot,
}

impl Kind {
    const ALL: [Self; 9] = [
        Self::Noted,
        Self::Asked,
        Self::Approved,
        Self::Declined,
        Self::Prompt,
        Self::Flagged,
        Self::Text,
        Self::CutText,
        Self::Forgot,
    ];
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Record {
    pub kind: Kind,
    pub time: SystemTime,
    pub call: String,
    /// A tool, a server or a host.
    pub label: String,
    pub digests: Vec<u64>,
    pub fields: Vec<u64>,
}

impl Record {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            time: SystemTime::now(),
            call: String::new(),
            label: String::new(),
            digests: Vec::new(),
            fields: Vec::new(),
        }
    }

    pub fn about(kind: Kind, call: &str, label: &str) -> Self {
        Self {
            call: call.into(),
            label: label.into(),
            ..Self::new(kind)
        }
    }

    /// A record from the future is new.
    pub fn age(&self) -> Duration {
        self.time.elapsed().unwrap_or_default()
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(128 + 8 * (self.digests.len() + self.fields.len()));
        let millis = self.time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        bytes.extend(MARKER);
        bytes.push(self.kind as u8);
        bytes.extend(u64::try_from(millis).unwrap_or_default().to_le_bytes());
        for text in [&self.call, &self.label] {
            let text = &text[..text.floor_char_boundary(LONGEST_TEXT)];
            bytes.push(text.len() as u8);
            bytes.extend(text.as_bytes());
        }
        for digests in [&self.digests, &self.fields] {
            bytes.extend((digests.len() as u32).to_le_bytes());
            digests.iter().for_each(|digest| bytes.extend(digest.to_le_bytes()));
        }
        bytes
    }

    /// Every whole record. One that a full disk or a crash cut short is skipped, and takes no other with it.
    pub fn decode_all(mut bytes: &[u8]) -> Vec<Self> {
        let mut records = Vec::new();
        while let Some(start) = memchr::memmem::find(bytes, MARKER) {
            bytes = &bytes[start + MARKER.len()..];
            let mut rest = bytes;
            let record = Self::decode(&mut rest);
            if let Some(record) = record.filter(|_| rest.is_empty() || rest.starts_with(&MARKER[..1])) {
                records.push(record);
                bytes = rest;
            }
        }
        records
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let [kind] = take(bytes)?;
        Some(Self {
            kind: *Kind::ALL.get(usize::from(kind))?,
            time: UNIX_EPOCH.checked_add(Duration::from_millis(u64::from_le_bytes(take(bytes)?)))?,
            call: text(bytes)?,
            label: text(bytes)?,
            digests: digests(bytes)?,
            fields: digests(bytes)?,
        })
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

fn text(bytes: &mut &[u8]) -> Option<String> {
    let [length] = take(bytes)?;
    String::from_utf8(bytes.split_off(..usize::from(length))?.to_vec()).ok()
}

fn digests(bytes: &mut &[u8]) -> Option<Vec<u64>> {
    let count = usize::try_from(u32::from_le_bytes(take(bytes)?)).ok()?;
    let (digests, _) = bytes.split_off(..count.checked_mul(8)?)?.as_chunks::<8>();
    Some(digests.iter().copied().map(u64::from_le_bytes).collect())
}
