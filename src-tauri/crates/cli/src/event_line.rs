//! An event as one line for people.

use af_control::visible;
use af_engine::event::ANSWER;
use af_engine::{Approval, Decision, Event, Offence, Transport};

/// The most characters of arguments in a line.
const SHOWN: usize = 160;

pub fn line(event: &Event) -> String {
    let mut subject = event
        .offence
        .as_ref()
        .map_or_else(|| event.arguments.clone(), Offence::text);
    if let Some((cut, _)) = subject.char_indices().nth(SHOWN) {
        subject.replace_range(cut.., "…");
    }
    let cause = match event.layer {
        Some(layer) if !event.reason.is_empty() => format!("[{}] {}", layer.as_str(), event.reason),
        _ => event.reason.clone(),
    };
    let mut name = event.name.clone();
    // A connection's name, address and subject would say the same three times.
    if event.transport == Transport::Egress {
        subject.clear();
        if !event.uri.is_empty() {
            name.clear();
        }
    }
    let answer = event.approval.map(|approval| format!("({})", answer(approval)));
    // The report of an answer is itself neither allowed nor blocked.
    let is_answer = event.method == ANSWER && event.transport == Transport::Hook;
    let outcome = if is_answer { "notice" } else { event.decision.as_str() };
    // `allow` takes this number.
    let was_stopped = matches!(event.decision, Decision::Blocked | Decision::WouldBlock);
    let number = was_stopped.then(|| format!("#{}", event.seq));
    let parts = [
        &origin(&event.host, &event.server),
        &event.method,
        &name,
        &event.uri,
        &cause,
        &subject,
        &answer.unwrap_or_default(),
        &number.unwrap_or_default(),
    ];
    let parts: Vec<_> = parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .map(|part| visible(part))
        .collect();
    format!("{}  {:<11}  {}", event.ts, outcome, parts.join("  "))
}

/// `cursor/files`, or whichever of the two is known.
pub fn origin(host: &str, server: &str) -> String {
    let known: Vec<_> = [host, server].into_iter().filter(|part| !part.is_empty()).collect();
    known.join("/")
}

pub fn answer(approval: Approval) -> &'static str {
    match approval {
        Approval::Approved => "you approved it",
        Approval::Denied => "you refused it",
        Approval::TimedOut => "nobody answered in time",
        Approval::Unanswerable => "nobody could be asked",
        Approval::Withdrawn => "cancelled while it waited",
        Approval::Deferred => "the host asked you",
    }
}
