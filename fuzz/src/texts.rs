//! Text on its way to the model, the log and a session's memory.

use af_engine::inspect::{self, Source};
use af_engine::mentions::{Collector, Digester};
use af_engine::secrets::KnownSecrets;
use af_engine::{Event, Offence};
use serde_json::{Value, json};

const OWN_SECRET: &str = "amber-Falcon-5521-heron";

/// Built at run time, so that no scanner takes this file for a leak.
fn token() -> String {
    format!("ghp_{}", "a1B2c3".repeat(6))
}

/// The input is both the rest of a `.env` file and the text round two secrets, of which the model gets neither.
pub fn masking(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let mut known = KnownSecrets::default();
    known.add_file(".env", &format!("PAY_KEY={OWN_SECRET}\n{text}"));
    let result = format!("{text} {OWN_SECRET} {} {text}", token());
    let concealed = known.conceal(&result, &mut Vec::new()).unwrap();
    assert!(!concealed.contains(&format!(" {OWN_SECRET} ")) && !concealed.contains(&format!(" {} ", token())));
}

/// A token reaches no field of the log, and arguments that were JSON stay JSON.
pub fn scrubbing(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let planted = format!(" {} ", token());
    let secret = format!("{text}{planted}{text}");
    let given = serde_json::from_str::<Value>(&text).unwrap_or_else(|_| text.split(' ').collect());
    let middle = secret.floor_char_boundary(secret.len() / 2);
    let mut event = Event {
        arguments: json!({ "given": given, "note": secret }).to_string(),
        offence: Some(Offence::new(&secret, 0..middle)),
        detail: secret,
        ..Event::default()
    };
    af_store::scrub(&mut event);
    serde_json::from_str::<Value>(&event.arguments).unwrap();
    for kept in [event.arguments, event.detail, event.offence.unwrap().text()] {
        assert!(!kept.contains(&planted));
    }
}

/// An address in the body of a record is remembered as prose, and never vouched for as a field.
pub fn mentions(input: &[u8]) {
    const ADDRESS: &str = "books@example.net";
    let text = String::from_utf8_lossy(input);
    inspect::scan(Source::Tool, &text);
    let digester = Digester { key: [3, 5] };
    Collector::new(digester).record(Some("text"), &text, false);

    let mut collector = Collector::new(digester);
    let record = json!({ "body": format!("{text} {ADDRESS} {text}") });
    collector.record(Some("text"), &record.to_string(), false);
    let mentions = collector.finish();
    assert!(mentions.is_cut || mentions.prose.contains(&digester.word(ADDRESS)));
    assert!(!mentions.fields.contains(&digester.word(ADDRESS)));
}
