//! One event as a step of a story.

use af_engine::json::{Document, Value};
use af_engine::{Direction, Event, Transport};

use crate::api::{SessionStep, StepKind};

/// The most characters in a step's text.
const LONGEST_TEXT: usize = 300;
const COMMAND_KEYS: [&str; 3] = ["command", "cmd", "commandLine"];
/// The first of these that a call has says what it is about.
const SUBJECT_KEYS: [&str; 8] = [
    "url",
    "pattern",
    "query",
    "sql",
    "file_path",
    "filePath",
    "path",
    "description",
];

/// What needs other events, or the saved files, is left empty.
pub(super) fn of(mut event: Event) -> SessionStep {
    let (kind, mut text) = describe(&event);
    if let Some((cut, _)) = text.char_indices().nth(LONGEST_TEXT) {
        text.replace_range(cut.., "…");
    }
    if kind == StepKind::Connection && event.contacts.is_empty() && !event.uri.is_empty() {
        event.contacts.push(event.uri);
    }
    SessionStep {
        seq: event.seq,
        ts: event.ts,
        kind,
        text,
        server: event.server,
        tool: event.name,
        decision: event.decision,
        approval: event.approval,
        rule: event.policy_rule,
        detail: event.detail,
        changes: event.changes,
        contacts: event.contacts,
        outside: event.outside,
        masked: event.masked,
        exposed: event.exposed,
        undo: None,
        source: None,
    }
}

fn describe(event: &Event) -> (StepKind, String) {
    let name = [&event.name, &event.uri, &event.method]
        .into_iter()
        .find(|name| !name.is_empty());
    let name = name.cloned().unwrap_or_default();
    match (event.transport, event.direction) {
        (Transport::System, _) => return (StepKind::Notice, event.reason.clone()),
        (Transport::Egress, _) => return (StepKind::Connection, format!("Connect to {name}")),
        (_, Direction::ToClient) => return (StepKind::Result, format!("Result of {name}")),
        (_, Direction::ToServer) => {}
    }
    let document = Document::parse(event.arguments.as_bytes()).ok();
    let arguments = document.as_ref().map(Document::root);
    // A patch comes under `command` too, but its files say more than its text.
    if let Some(command) = arguments
        .and_then(command)
        .filter(|command| !command.starts_with("*** Begin Patch"))
    {
        return (StepKind::Command, command);
    }
    let subject = arguments.and_then(|arguments| SUBJECT_KEYS.iter().find_map(|key| arguments.get_str(key)));
    let subject = match subject {
        Some(subject) => subject.into_owned(),
        None if !event.changes.is_empty() => event.changes.join(", "),
        None if event.arguments == "{}" => String::new(),
        None => event.arguments.clone(),
    };
    let kind = if !event.changes.is_empty() {
        StepKind::Change
    } else if !event.outside.is_empty() {
        StepKind::Read
    } else {
        StepKind::Call
    };
    (kind, format!("{name} {subject}").trim_end().into())
}

/// A command line, or a program and its `args`, as one text.
fn command(arguments: Value) -> Option<String> {
    let command = COMMAND_KEYS.iter().find_map(|key| arguments.get(key))?;
    let words = std::iter::once(command)
        .chain(command.items())
        .chain(arguments.list("args"));
    let words: Vec<_> = words.filter_map(Value::as_str).collect();
    (!words.is_empty()).then(|| words.join(" "))
}
