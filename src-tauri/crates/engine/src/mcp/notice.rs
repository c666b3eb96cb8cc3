//! Adds a word of our own to a message, where its receiver will show it to the model.

use super::Message;
use super::filter::payloads;
use crate::json::{Edits, Value, quote};

/// The message with `notice` after all that it says. None if it has no place for text.
pub fn with_notice(message: &Message, notice: &str) -> Option<String> {
    let mut edits = Edits::default();
    if let Some(text) = message.error.and_then(|error| error.get("message")) {
        edits.replace(text, quote(&format!("{}\n{notice}", text.as_str()?)));
    }
    for payload in message.result.into_iter().chain(message.params).flat_map(payloads) {
        add_notice(&mut edits, payload, notice);
    }
    (!edits.is_empty()).then(|| edits.apply(message.value))
}

fn add_notice<'a>(edits: &mut Edits, payload: Value<'a>, notice: &str) {
    let block = format!(r#"{{"type":"text","text":{}}}"#, quote(notice));
    let list = |key| payload.get(key).filter(|list| list.is_array());
    let mut append = |holder: Value, entry: &str| {
        let (open, close) = holder.raw().split_at(holder.raw().len() - 1);
        let comma = if open[1..].trim().is_empty() { "" } else { "," };
        edits.replace(holder, format!("{open}{comma}{entry}{close}"));
    };
    let records = payload.get("structuredContent");
    if let Some(content) = list("content") {
        append(content, &block);
    } else if let Some(messages) = list("messages") {
        append(messages, &format!(r#"{{"role":"user","content":{block}}}"#));
    } else if let Some(contents) = list("contents") {
        let text = quote(notice);
        append(
            contents,
            &format!(r#"{{"uri":"agent-firewall:notice","mimeType":"text/plain","text":{text}}}"#),
        );
    } else if records.is_some() && payload.get("content").is_none() {
        append(payload, &format!(r#""content":[{block}]"#));
    }
    // Some hosts show the model the records alone. Their schema may allow no new key, but it allows longer prose.
    let mut longest: Option<Value<'a>> = None;
    let mut compare = |key: Option<&str>, string: Value<'a>| {
        let length = |string: Value| string.raw().len();
        let is_prose = key.is_some() && string.raw().contains(' ');
        if is_prose && longest.is_none_or(|longest| length(longest) < length(string)) {
            longest = Some(string);
        }
    };
    records.into_iter().for_each(|records| records.strings(&mut compare));
    if let Some((prose, text)) = longest.and_then(|prose| Some((prose, prose.as_str()?))) {
        edits.replace(prose, quote(&format!("{text}\n{notice}")));
    }
}
