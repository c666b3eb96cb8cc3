//! Splits a stream of server-sent events, without I/O. The events' raw bytes add up to the input.

use std::time::Duration;

use bytes::{Bytes, BytesMut};

const BOM: &[u8] = "\u{feff}".as_bytes();
/// Not line ends in the standard, but they are to a client that uses Python's `splitlines`.
const LOOSE_LINE_ENDS: [char; 8] = ['\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("an event is larger than {0} bytes")]
pub struct TooLarge(pub usize);

pub struct Parser {
    buffer: BytesMut,
    limit: usize,
    /// How much of `buffer` is known to hold no blank line.
    scanned: usize,
    line_start: usize,
    /// The last byte was a carriage return, so a line feed now belongs to the same line end.
    after_return: bool,
}

impl Parser {
    /// `limit` is the size of the largest event, in bytes.
    pub fn new(limit: usize) -> Self {
        Self {
            buffer: BytesMut::new(),
            limit,
            scanned: 0,
            line_start: 0,
            after_return: false,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    /// The next complete event, or `None` until more bytes are pushed.
    pub fn next_event(&mut self) -> Result<Option<Event>, TooLarge> {
        while let Some(offset) = memchr::memchr2(b'\r', b'\n', &self.buffer[self.scanned..]) {
            let at = self.scanned + offset;
            let is_late_feed = self.after_return && offset == 0 && self.buffer[at] == b'\n';
            let end = at + if self.buffer[at..].starts_with(b"\r\n") { 2 } else { 1 };
            self.after_return = self.buffer[end - 1] == b'\r';
            // The late half of an event's last line end goes out at once, as a client may be waiting for it.
            let ends_event = if is_late_feed { at == 0 } else { at == self.line_start };
            self.scanned = end;
            self.line_start = end;
            if ends_event {
                return if end > self.limit {
                    Err(TooLarge(self.limit))
                } else {
                    Ok(Some(self.take(end)))
                };
            }
        }
        self.after_return &= self.scanned == self.buffer.len();
        self.scanned = self.buffer.len();
        if self.scanned > self.limit {
            Err(TooLarge(self.limit))
        } else {
            Ok(None)
        }
    }

    /// Takes what is left. At the end of a stream some clients act on it, though it is unfinished.
    pub fn rest(&mut self) -> Option<Event> {
        (!self.buffer.is_empty()).then(|| self.take(self.buffer.len()))
    }

    fn take(&mut self, length: usize) -> Event {
        self.scanned = 0;
        self.line_start = 0;
        let raw = self.buffer.split_to(length).freeze();
        if self.buffer.is_empty() {
            // An idle stream must not keep the allocation of its largest event.
            self.buffer = BytesMut::new();
        }
        Event { raw }
    }
}

/// The lines up to a blank one. They may be only comments, or none at all.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    raw: Bytes,
}

impl Event {
    /// A `message` event of our own.
    pub fn message(data: &[u8]) -> Bytes {
        Self {
            raw: Bytes::from_static(b"event: message\n"),
        }
        .rebuilt(Some(data))
    }

    pub fn raw(&self) -> Bytes {
        self.raw.clone()
    }

    /// The event's type.
    pub fn name(&self) -> &[u8] {
        self.values(b"event")
            .last()
            .filter(|name| !name.is_empty())
            .unwrap_or(b"message")
    }

    /// What to name when resuming the stream after this event.
    pub fn id(&self) -> Option<&[u8]> {
        self.values(b"id").last()
    }

    /// How long the server wants us to wait before resuming.
    pub fn retry(&self) -> Option<Duration> {
        let milliseconds = str::from_utf8(self.values(b"retry").last()?).ok()?;
        milliseconds.parse().ok().map(Duration::from_millis)
    }

    /// The `data` lines, joined.
    pub fn data(&self) -> Bytes {
        match self.values(b"data").collect::<Vec<_>>()[..] {
            [line] => self.raw.slice_ref(line),
            ref lines => lines.join(&b'\n').into(),
        }
    }

    /// Whether clients could disagree about this event's fields. They cannot once it is rebuilt.
    pub fn is_ambiguous(&self) -> bool {
        lines(&self.raw).any(|line| line.starts_with(BOM) || hides_a_line(line))
    }

    /// The event with other data, or with none. Its id, type, retry time and comments stay.
    pub fn rebuilt(&self, data: Option<&[u8]>) -> Bytes {
        let mut out = Vec::with_capacity(data.map_or(0, <[u8]>::len) + 64);
        for line in lines(&self.raw)
            .map(without_bom)
            .filter(|line| field(line).0 != b"data" && !hides_a_line(line))
        {
            out.extend_from_slice(line);
            out.push(b'\n');
        }
        for line in data.into_iter().flat_map(lines) {
            out.extend_from_slice(b"data: ");
            out.extend_from_slice(line);
            out.push(b'\n');
        }
        out.push(b'\n');
        out.into()
    }

    fn values(&self, name: &'static [u8]) -> impl Iterator<Item = &[u8]> {
        lines(&self.raw)
            .map(field)
            .filter(move |(key, _)| *key == name)
            .map(|(_, value)| value)
    }
}

/// The lines that are not empty.
fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr2_iter(b'\r', b'\n', bytes)
        .chain([bytes.len()])
        .map(move |end| &bytes[std::mem::replace(&mut start, end + 1)..end])
        .filter(|line| !line.is_empty())
}

fn without_bom(mut line: &[u8]) -> &[u8] {
    while let Some(rest) = line.strip_prefix(BOM) {
        line = rest;
    }
    line
}

fn field(line: &[u8]) -> (&[u8], &[u8]) {
    let line = without_bom(line);
    match memchr::memchr(b':', line) {
        Some(colon) => (
            &line[..colon],
            line[colon + 1..].strip_prefix(b" ").unwrap_or(&line[colon + 1..]),
        ),
        None => (line, &[]),
    }
}

/// Data is exempt, as all of it is judged.
fn hides_a_line(line: &[u8]) -> bool {
    field(line).0 != b"data"
        && (without_bom(line).is_empty() || String::from_utf8_lossy(line).contains(LOOSE_LINE_ENDS))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parse<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Vec<Event> {
        let mut parser = Parser::new(1 << 20);
        let mut events = Vec::new();
        for chunk in chunks {
            parser.push(chunk);
            events.extend(std::iter::from_fn(|| parser.next_event().unwrap()));
        }
        events.extend(parser.rest());
        events
    }

    fn data(events: &[Event]) -> Vec<String> {
        let texts = events
            .iter()
            .map(|event| String::from_utf8_lossy(&event.data()).into_owned());
        texts.filter(|text| !text.is_empty()).collect()
    }

    #[test]
    fn every_line_end_works_and_data_lines_are_joined() {
        for end in ["\n", "\r\n", "\r"] {
            let stream = "id: 1\ndata:\n\n: hi\ndata: a\ndata:b\n\ndata: unfinished".replace('\n', end);
            assert_eq!(data(&parse([stream.as_bytes()])), ["a\nb", "unfinished"]);
        }
    }

    #[test]
    fn rebuilding_keeps_everything_but_the_data() {
        let event = &parse([&b"id: 7\r\n: note\r\ndata: old\r\nretry: 5\r\n\r\n"[..]])[0];
        assert_eq!(
            event.rebuilt(Some(b"a\r\n\r\nb")),
            "id: 7\n: note\nretry: 5\ndata: a\ndata: b\n\n"
        );
        assert_eq!(event.rebuilt(None), "id: 7\n: note\nretry: 5\n\n");
    }

    #[test]
    fn data_behind_a_bom_is_seen_and_lines_hidden_in_a_comment_are_dropped() {
        let event = &parse(["\u{feff}data: a\n: x\u{2028}data: hidden\n\n".as_bytes()])[0];
        assert!(event.is_ambiguous());
        assert_eq!(event.rebuilt(Some(&event.data())), "data: a\n\n");
    }

    #[test]
    fn an_event_past_the_limit_is_refused_before_it_ends() {
        let mut parser = Parser::new(8);
        parser.push(b"data: 123");
        assert_eq!(parser.next_event(), Err(TooLarge(8)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn chunking_changes_no_event_and_loses_no_byte(
            parts in prop::collection::vec(
                prop::sample::select(vec!["\r", "\n", "\r\n", "data:", "data", " ", ":", "id:", "x", "\u{feff}", "\u{85}"]),
                0..40,
            ),
            size in 1..6usize,
        ) {
            let stream = parts.concat().into_bytes();
            let events = parse(stream.chunks(size));
            prop_assert_eq!(data(&events), data(&parse([&stream[..]])));
            prop_assert_eq!(events.iter().flat_map(Event::raw).collect::<Vec<u8>>(), stream);
            for event in events {
                let rebuilt = parse([&event.rebuilt(Some(b"new"))[..]]);
                prop_assert_eq!(data(&rebuilt), ["new"]);
                prop_assert!(!rebuilt[0].is_ambiguous());
            }
        }
    }
}
