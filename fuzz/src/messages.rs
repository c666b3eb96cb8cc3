//! What agents and servers send. It is only ever judged, never run.

use std::collections::HashMap;
use std::sync::LazyLock;

use af_engine::inspect::Source;
use af_engine::json::{Document, JsonError, Skimmer};
use af_engine::mcp::{self, Message, Pin, Pins, RequestSummary, Style};
use af_engine::paths::Machine;

use af_engine::{Action, Context, Direction, Judge, Policy, Subject, secrets};
use serde_json::Value;

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    Policy::parse("tools: {deny: [denied]}\nresources: {deny: ['*/private/*'], normalize: true}").unwrap()
});
static MACHINE: LazyLock<Machine> = LazyLock::new(Machine::default);

fn judge() -> Judge<'static> {
    Judge::new(POLICY.for_server(""), "", Context::new(&MACHINE))
}

struct NoPins;

impl Pins for NoPins {
    fn load(&self) -> HashMap<String, Pin> {
        HashMap::new()
    }

    fn save(&self, _: Vec<(String, Pin)>) {}
}

/// serde_json stands for the receiver.
pub fn json_rpc(input: &[u8]) {
    Skimmer::of(input);
    let received = serde_json::from_slice::<Value>(input);
    let document = match Document::parse(input) {
        Ok(document) => document,
        Err(error) => return assert!(received.is_err() || error == JsonError::TooDeep),
    };
    let received = received.unwrap_or_default();
    if let Ok(message) = Message::read(document.root(), Direction::ToServer) {
        let verdict = judge().evaluate(Subject::Message(Direction::ToServer, &message));
        let is_denied = received["method"] == "tools/call" && received["params"]["name"] == "denied";
        assert!(!is_denied || verdict.action == Action::Block);
        let id = message.id.map_or("null", |id| id.raw());
        let call = RequestSummary::new(&message.method, message.params);
        Document::parse(mcp::refusal(id, &call, &verdict, Style::Own).as_bytes()).unwrap();
    }
    if let Ok(message) = Message::read(document.root(), Direction::ToClient) {
        judge().evaluate(Subject::Message(Direction::ToClient, &message));
        let content = mcp::Content::of_message(&message);
        content.inspect(Source::Tool);
        let masked = content.map(|_, text, _| secrets::KnownSecrets::none().conceal(text, &mut Vec::new()));
        let warned = mcp::with_notice(&message, "a notice");
        for edited in masked
            .into_iter()
            .chain(warned)
            .chain([content.redact(Source::Tool, Style::Own)])
        {
            Document::parse(edited.as_bytes()).unwrap();
        }
        let edited = mcp::filter(&judge(), &NoPins, &message).0;
        let delivered = edited.as_ref().map_or(input, String::as_bytes);
        Document::parse(delivered).unwrap();
        let delivered = serde_json::from_slice::<Value>(delivered).unwrap_or_default();
        assert!(
            delivered["result"]["tools"]
                .as_array()
                .into_iter()
                .flatten()
                .all(|tool| tool["name"] != "denied")
        );
    }
}
