//! What a message asks for: its method, and each name and URI in it.

use std::borrow::Cow;

use super::{Kind, Message};
use crate::event::Direction;
use crate::json::Value;
use crate::judge::Judge;
use crate::roles::Role;
use crate::secrets;
use crate::verdict::{Action, Verdict};

/// The verdict of the policy, the hard rules and the offline scorer. It has no effects.
pub(crate) fn judge(judge: &Judge, direction: Direction, message: &Message) -> Verdict {
    match (direction, message.kind()) {
        (Direction::ToServer, Kind::Response) => message
            .result
            .map(|answer| judge.disclosed("", answer))
            .unwrap_or_default(),
        (Direction::ToServer, _) => judge_request(judge, &message.method, message.params),
        (Direction::ToClient, kind) => {
            let mut verdict = if kind == Kind::Response {
                Verdict::default()
            } else {
                judge.method(&message.method)
            };
            if let Some(uri) = message.param("uri").and_then(Value::as_str) {
                verdict.tighten(judge.resource(&uri));
            }
            for payload in message
                .result
                .into_iter()
                .chain(message.params)
                .flat_map(super::filter::payloads)
            {
                verdict.tighten(input_requests(judge, payload));
            }
            verdict
        }
    }
}

pub(crate) fn judge_request(judge: &Judge, method: &str, params: Option<Value>) -> Verdict {
    let mut verdict = judge.method(method);
    let Some(params) = params.filter(|params| params.is_object()) else {
        return if needed_param(method).is_some() {
            missing("params")
        } else {
            verdict
        };
    };
    let needed = needed_param(method).map(|key| (key, params.get_str(key)));
    let name = match &needed {
        Some((key, None)) => return missing(key),
        Some(("name", Some(name))) => name,
        _ => "",
    };
    if is(method, "tools/call") {
        verdict.tighten(judge.parsed_call(name, params.get("arguments")));
    } else if is(method, "prompts/get") {
        verdict.tighten(judge.prompt(name));
        verdict.tighten(
            params
                .get("arguments")
                .map(|arguments| judge.disclosed(name, arguments))
                .unwrap_or_default(),
        );
    }

    let reference = params.get("ref");
    if let Some(prompt) = reference.and_then(|reference| reference.get("name")) {
        verdict.tighten(
            prompt
                .as_str()
                .map_or_else(|| missing("name"), |name| judge.prompt(&name)),
        );
    }
    let subscriptions = params
        .get("notifications")
        .into_iter()
        .flat_map(|wanted| wanted.list("resourceSubscriptions"));
    for uri in [Some(params), reference]
        .into_iter()
        .flatten()
        .filter_map(|holder| holder.get("uri"))
        .chain(subscriptions)
    {
        let Some(uri) = uri.as_str() else { return missing("uri") };
        if verdict.action < Action::Block {
            verdict.tighten(judge.resource(&uri));
            verdict.tighten(judge.text("", Role::Url, &uri));
        }
    }
    if let Some(answers) = params.get("inputResponses") {
        verdict.tighten(judge.disclosed(name, answers));
    }
    verdict
}

/// The text that a remote scorer is to see, if there is any: a call's string arguments, a line each.
pub fn scorer_text(arguments: Value) -> Option<String> {
    let mut lines = Vec::new();
    arguments.strings(&mut |key, string| {
        if let Some((key, text)) = key.zip(string.as_str()) {
            add_line(&mut lines, key, text);
        }
    });
    Some(lines.join("\n")).filter(|text| !text.trim().is_empty())
}

/// The keys do not go with the lines, so a value that only its key or its neighbour shows to be secret is masked here.
pub(super) fn add_line<'a>(lines: &mut Vec<Cow<'a, str>>, key: &str, text: Cow<'a, str>) {
    let is_announced = lines
        .last()
        .is_some_and(|previous| secrets::is_announced(previous, key, &text));
    lines.push(if is_announced || secrets::is_secret_key(key) {
        secrets::MASK.into()
    } else {
        text
    });
}

/// From 2026-07-28 on, a server asks for sampling and the like inside a result.
fn input_requests(judge: &Judge, payload: Value) -> Verdict {
    let mut verdict = Verdict::default();
    for (_, request) in payload.get("inputRequests").into_iter().flat_map(Value::members) {
        let method = request.get_str("method").filter(|_| request.clash().is_none());
        verdict.tighten(method.map_or_else(|| missing("method"), |method| judge.method(&method)));
    }
    verdict
}

fn needed_param(method: &str) -> Option<&'static str> {
    let needs = [
        ("tools/call", "name"),
        ("prompts/get", "name"),
        ("resources/read", "uri"),
        ("resources/subscribe", "uri"),
    ];
    needs
        .into_iter()
        .find(|(known, _)| is(method, known))
        .map(|(_, key)| key)
}

fn is(method: &str, known: &str) -> bool {
    method.trim().eq_ignore_ascii_case(known)
}

fn missing(what: &str) -> Verdict {
    Verdict::unreadable(format!("the request's \"{what}\" is missing or of the wrong type"))
}
