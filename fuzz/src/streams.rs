//! How a stream is cut into reads must never change what is found in it.

use std::io::{self, Read};

use af_proxy::http::sse::{Event, Parser};
use af_proxy::stdio::framing::{Frame, Frames, Framing};

/// Gives one byte at a time.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(1).read(buffer)
    }
}

pub fn framing(input: &[u8]) {
    for framing in [Framing::Line, Framing::Lsp, Framing::Auto] {
        assert_eq!(frames(input, framing), frames(Trickle(input), framing));
    }
    assert_eq!(
        frames(input, Framing::Line).join(&b'\n'),
        input.strip_suffix(b"\n").unwrap_or(input)
    );
}

fn frames(input: impl Read, framing: Framing) -> Vec<Vec<u8>> {
    let mut frames = Frames::new(input, framing);
    let mut found = Vec::new();
    loop {
        let mut message = Vec::new();
        match frames.advance().unwrap() {
            Frame::End => return found,
            Frame::Whole => message.extend(frames.message()),
            Frame::Oversized { .. } => frames.drain(|piece| message.extend(piece)).unwrap(),
        }
        found.push(message);
    }
}

pub fn sse(input: &[u8]) {
    let at_once = events([input]);
    let trickled = events(input.chunks(1));
    let data = |events: &[Event]| {
        events
            .iter()
            .map(Event::data)
            .filter(|data| !data.is_empty())
            .collect::<Vec<_>>()
    };
    assert_eq!(data(&at_once), data(&trickled));
    assert_eq!(trickled.iter().flat_map(Event::raw).collect::<Vec<_>>(), input);
    for event in at_once {
        let rebuilt = events([&*event.rebuilt(Some(b"{}"))]);
        assert!(matches!(&rebuilt[..], [only] if only.data() == "{}" && !only.is_ambiguous()));
    }
}

fn events<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Vec<Event> {
    let mut parser = Parser::new(usize::MAX);
    let mut found = Vec::new();
    for piece in pieces {
        parser.push(piece);
        found.extend(std::iter::from_fn(|| parser.next_event().unwrap()));
    }
    found.extend(parser.rest());
    found
}
