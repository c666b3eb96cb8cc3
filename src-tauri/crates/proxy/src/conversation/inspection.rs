//! What the server sends, on its way to the client: filtered, then inspected.

use af_engine::calls::Expected;
use af_engine::inspect::Source;
use af_engine::json::{Document, Value};
use af_engine::mcp::{self, Content, Kind, Message, RequestSummary};
use af_engine::{Direction, Event};
use af_guard::incoming::{Arrival, Incoming, WARNING};

use super::judging::Judging;
use super::{Delivery, Forward};

impl Judging<'_> {
    pub(super) fn review(&self, message: &Message, call: &RequestSummary) -> Delivery {
        let guard = &self.conversation.guard;
        if let Some(list) = message.result.filter(|_| call.method == "tools/list") {
            guard.learn_hints(&self.conversation.origin, list);
        }
        let (filtered, events) = mcp::filter(&self.judge, &guard.pins.of(&self.conversation.origin), message);
        for event in events {
            let about = self.event(message, call);
            let name = if event.name.is_empty() { about.name } else { event.name };
            self.record(Event {
                direction: about.direction,
                method: about.method,
                id: about.id,
                session: about.session,
                name,
                ..event
            });
        }
        match filtered {
            Some(filtered) => {
                let inspected = reread(&filtered, |message| self.inspect(message, call)).flatten();
                inspected.unwrap_or_else(|| Forward::Replace(filtered.into_bytes()).into())
            }
            None => self.inspect(message, call).unwrap_or_default(),
        }
    }

    /// Whether a remote classifier may have to be asked about the message.
    pub(super) fn is_classified(&self, message: &Message) -> bool {
        let inspector = self.conversation.guard.inspector(self.snapshot, &self.judge);
        self.snapshot.classifier.is_some() && inspector.is_classified(Source::Tool, &Content::of_message(message))
    }

    /// Gives the delivery if the message may not go on as it is.
    fn inspect(&self, message: &Message, call: &RequestSummary) -> Option<Delivery> {
        let content = Content::of_message(message);
        // A response that we cannot match to a request may still be taken for one.
        let is_unmatched = message.kind() == Kind::Response && call.expected.session.is_empty();
        let unmatched = (is_unmatched && content.is_substantial()).then(|| Expected {
            session: self.conversation.session(None),
            label: self.judge.server.into(),
            ..Expected::default()
        });
        let incoming = Incoming {
            source: mcp::source(call),
            name: &call.name,
            content: &content,
            is_own_words: false,
        };
        let arrival = Arrival {
            call: unmatched.as_ref().unwrap_or(&call.expected),
            can_replace: true,
            event: &|| self.event(message, call),
        };
        let received = self
            .conversation
            .guard
            .receive(self.snapshot, &self.judge, incoming, arrival);
        if let Some(verdict) = received.refusal {
            let id = message.id.map(Value::raw);
            return Some(self.refuse(id, message.kind() != Kind::Response, call, &verdict));
        }
        let warn = |message: &Message| mcp::with_notice(message, WARNING);
        let warned = match &received.edited {
            _ if !received.warns => None,
            Some(edited) => reread(edited, warn).flatten(),
            None => warn(message),
        };
        warned
            .or(received.edited)
            .map(|text| Forward::Replace(text.into_bytes()).into())
    }
}

fn reread<T>(edited: &str, work: impl FnOnce(&Message) -> T) -> Option<T> {
    let document = Document::parse(edited.as_bytes()).ok()?;
    Some(work(&Message::read(document.root(), Direction::ToClient).ok()?))
}
