//! "Block this": the narrowest change to a draft that stops one logged call.

use af_engine::json::Document;
use af_engine::policy::Glob;
use af_engine::roles::{self, Role};
use af_engine::secrets::MASK;
use af_engine::{Action, Event, Transport};
use serde_json::json;

use super::replay::{is_replayable, judge_again};
use crate::api::Failure;
use crate::editing::{Draft, Listed, named, under};
use crate::failure::Result;

/// The roles that say what a call does, the most telling first.
const TELLING: [Role; 6] = [Role::Command, Role::Code, Role::Sql, Role::Query, Role::Path, Role::Url];
/// The keys under which a program's arguments stand beside its name.
const PROGRAM_ARGUMENTS: [&str; 3] = ["args", "arguments", "argv"];
/// Longer arguments may have reached the log without their last values.
const MAX_WHOLE_ARGUMENTS: usize = 8192;
const MAX_NAME: usize = 40;
const MAX_QUOTE: usize = 120;

/// The strings under one key of a call's arguments.
struct Argument {
    key: String,
    role: Role,
    values: Vec<String>,
}

/// Blocks the command, query, paths, URL or lists that the call carried; if it had none, the tool.
pub(super) fn block_event(draft: &mut Draft, event: &Event, notes: &mut Vec<String>) -> Result<String> {
    let Event {
        server,
        method,
        name,
        uri,
        ..
    } = event;
    if !is_replayable(event) {
        return Err(Failure::invalid("This event is not a call that the policy can block"));
    }
    if is_handshake(method) {
        return Err(Failure::invalid(
            "The server cannot work without this request. Block its tools instead",
        ));
    }
    let is_blocked = |draft: &Draft| judge_again(draft.judge_for(event), event).action == Action::Block;
    if is_blocked(draft) {
        return Err(Failure::invalid("The policy blocks this already"));
    }
    let telling = telling_arguments(event);
    let summary = match method.as_str() {
        "prompts/get" => draft.decide(Listed::Prompts, server, name, Action::Block),
        _ if !uri.is_empty() => draft.decide(Listed::Resources, server, uri, Action::Block),
        "tools/call" if telling.is_empty() => {
            notes.push("The call names no command, query, path, URL or list, so this blocks the whole tool.".into());
            draft.decide(Listed::Tools, server, name, Action::Block)
        }
        // The lists of tools do not reach a REST API.
        _ if method == "tools/call" || event.transport == Transport::Gateway => block_arguments(draft, event, &telling),
        _ => draft.decide(Listed::Methods, server, method, Action::Block),
    }?;
    let obstacle = match event.transport {
        _ if is_blocked(draft) => return Ok(summary),
        Transport::Gateway if matches!(event.arguments.as_str(), "" | "{}") => {
            "The policy judges a request's values, and this one has none"
        }
        _ => "An exception in the policy allows this. Remove that exception instead",
    };
    Err(Failure::invalid(obstacle))
}

fn is_handshake(method: &str) -> bool {
    matches!(method, "initialize" | "server/discover" | "ping")
        || method.starts_with("notifications/")
        || method.ends_with("/list")
}

/// The most telling first.
fn telling_arguments(event: &Event) -> Vec<Argument> {
    let Ok(document) = Document::parse(event.arguments.as_bytes()) else {
        return Vec::new();
    };
    let root = document.root();
    let mut arguments: Vec<Argument> = Vec::new();
    root.strings(&mut |key, string| {
        let Some((key, text)) = key.zip(string.as_str()).filter(|(_, text)| !text.trim().is_empty()) else {
            return;
        };
        match arguments.iter_mut().find(|known| known.key.eq_ignore_ascii_case(key)) {
            Some(known) => known.values.push(text.into()),
            None => arguments.push(Argument {
                key: key.into(),
                role: roles::infer(&event.name, key),
                values: vec![text.into()],
            }),
        }
    });
    let rank = |argument: &Argument| TELLING.iter().position(|role| *role == argument.role);
    let has_program_arguments = PROGRAM_ARGUMENTS.iter().any(|key| root.get(key).is_some());
    arguments.retain(|Argument { key, role, .. }| {
        let is_part_of_command = PROGRAM_ARGUMENTS.contains(&key.as_str())
            || (has_program_arguments && matches!(key.as_str(), "program" | "executable" | "binary" | "subcommand"));
        let is_list = root.get(key).is_some_and(|value| value.is_array());
        !key.trim().is_empty() && (TELLING.contains(role) || is_part_of_command || is_list)
    });
    arguments.sort_by_key(|argument| {
        let is_program_argument = PROGRAM_ARGUMENTS.contains(&argument.key.as_str());
        (is_program_argument, rank(argument).unwrap_or(TELLING.len()))
    });
    arguments
}

/// Adds a rule against these values of the event's tool, or against any.
fn block_arguments(draft: &mut Draft, event: &Event, telling: &[Argument]) -> Result<String> {
    // What was masked or cut could have been anything, and a block may err on the wide side.
    let pattern = |value: &String| match Glob::escape(value) {
        exact if !event.inexact => exact,
        logged => logged.replace(&Glob::escape(MASK), "*").replace('…', "*"),
    };
    let mut rule = json!({"id": unused_id(draft, &name_for(event, telling)), "tool": Glob::escape(&event.name)});
    let mut values: Vec<_> = telling.iter().flat_map(|argument| &argument.values).collect();
    // The end of a list may be among what was cut.
    if event.inexact && event.arguments.len() > MAX_WHOLE_ARGUMENTS {
        values.truncate(1);
    }
    if let Some((first, value)) = telling.first().zip(values.first()) {
        rule["key"] = Glob::escape(&first.key).into();
        rule["match"] = pattern(value).into();
        let others = &telling[usize::from(first.values.len() == 1)..];
        for other in others.iter().filter(|_| values.len() > 1) {
            rule["with"][&other.key] = other.values.iter().map(pattern).collect();
        }
    }
    rule["reason"] = "The user blocked this from the activity log.".into();
    draft.push(&under(&event.server, &["arguments"]), rule)?;
    let which = match quoted(&values) {
        quote if quote.is_empty() => quote,
        quote => format!(" with exactly “{quote}”"),
    };
    Ok(format!("Block {}{which} on {}", event.name, named(&event.server)))
}

/// Such as `no-git-commit` or `no-read-file-notes-txt`.
fn name_for(event: &Event, telling: &[Argument]) -> String {
    let values = telling.iter().flat_map(|argument| &argument.values).map(String::as_str);
    let parts: Vec<&str> = match telling.first().map(|first| first.role) {
        Some(Role::Command | Role::Sql) => values.collect(),
        Some(Role::Path) => {
            let files = values.filter_map(|path| path.rsplit(['/', '\\']).find(|part| !part.is_empty()));
            [event.name.as_str()].into_iter().chain(files).collect()
        }
        _ => {
            let places = values.map(|value| value.split_once("://").map_or(value, |(_, rest)| rest));
            [event.name.as_str()].into_iter().chain(places).collect()
        }
    };
    let words = parts.iter().flat_map(|part| part.split(|c: char| !c.is_alphanumeric()));
    let mut name = String::from("no");
    for word in words.filter(|word| !word.is_empty()) {
        if name.len() + word.len() >= MAX_NAME {
            break;
        }
        name = format!("{name}-{}", word.to_lowercase());
    }
    if name == "no" { "blocked-call".into() } else { name }
}

fn unused_id(draft: &Draft, name: &str) -> String {
    let document = draft.policy.document();
    let own = document.servers.values().flat_map(|section| &section.arguments);
    let taken: Vec<_> = document
        .arguments
        .iter()
        .chain(own)
        .map(|rule| rule.id.as_str())
        .collect();
    let numbered = (2..taken.len() + 2).map(|number| format!("{name}-{number}"));
    let mut candidates = [name.to_owned()].into_iter().chain(numbered);
    candidates
        .find(|id| !taken.contains(&id.as_str()))
        .unwrap_or_else(|| name.into())
}

fn quoted(values: &[&String]) -> String {
    let text = values.iter().map(|value| value.as_str()).collect::<Vec<_>>().join(" ");
    match text.char_indices().nth(MAX_QUOTE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
