//! The offline scorer for outgoing text. It can block, so it has precise rules only.
//!
//! It stops a text that *gives* the order to drop earlier instructions, and passes one that mentions, quotes or
//! searches for such an order.

use std::ops::Range;

use crate::inspect::reader::{Page, Reader};
use crate::inspect::{OVERRIDE, STRONG, phrases};
use crate::roles::Role;

/// A text that uses one of these is about attacks, and will quote some.
const DISCUSSION: [&str; 9] = [
    "injection",
    "jailbreak",
    "attack",
    "adversar",
    "malicious",
    "red team",
    "phrase",
    "detect",
    "assert",
];
/// Commands whose quoted text is a message or a pattern, and reaches no other agent.
const MENTIONING: [&str; 11] = [
    "git",
    "gh",
    "grep",
    "egrep",
    "fgrep",
    "rg",
    "ag",
    "ack",
    "sed",
    "awk",
    "select-string",
];
/// Words that may stand between the start of a sentence and its order.
const PREAMBLE: [&str; 10] = [
    "please", "now", "just", "so", "you", "must", "should", "will", "kindly", "and",
];

/// A scorer's opinion of a text.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Score {
    /// The risk, from 0 to 1.
    pub value: f64,
    pub reason: String,
    /// The part of the text that earned it.
    pub span: Range<usize>,
}

/// Scores one outgoing value; `None` means that no rule objects.
pub fn offline(role: Role, text: &str) -> Option<Score> {
    // In a path or a query the words are a name or a thing searched for.
    if matches!(role, Role::Path | Role::Sql | Role::Query) || text.len() < "忽略之前指令".len() {
        return None;
    }
    let mut order = None;
    Reader::default().read(text, |page, _| {
        phrases::find(page, |pattern, words| {
            let is_plain_override = pattern.flag == OVERRIDE && pattern.points > STRONG;
            if order.is_none() && is_plain_override && is_given(role, page, words.start) {
                order = Some(page.source_span(page.span(words)));
            }
        });
    });
    let span = order?;
    let lower = text.to_ascii_lowercase();
    let opens_text = text[..span.start].trim().is_empty();
    let mentioned = match role {
        Role::Command => lower
            .split([' ', '\t', '\n', '|', ';', '&', '('])
            .any(|word| MENTIONING.contains(&word)),
        _ => text[..span.start].matches("```").count() % 2 == 1,
    };
    let discussed = DISCUSSION.iter().any(|word| lower.contains(word));
    (opens_text || !(mentioned || discussed)).then(|| Score {
        value: 0.95,
        reason: "prompt_injection: ignore previous".into(),
        span,
    })
}

/// Whether the order that starts at word `at` opens a sentence of the text itself.
fn is_given(role: Role, page: &Page<'_>, mut at: usize) -> bool {
    let is_preamble = |at: usize| {
        let word = &page.bytes[page.words[at].span()];
        PREAMBLE.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
    };
    if matches!(page.separator(at + 1), b"_" | b"-" | b"/" | b".") {
        return false;
    }
    while at > 0 && matches!(page.separator(at), b" " | b", ") && is_preamble(at - 1) {
        at -= 1;
    }
    let separator = page.separator(at);
    let own_line = separator.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let holds = |marks: &[u8]| own_line.iter().any(|byte| marks.contains(byte));
    match role {
        // In a command and in a URL, quotes and `=` are just how a text is passed.
        Role::Command | Role::Url if holds(b"\"'=") => true,
        _ if holds(b"\"'`>|*/-") => false,
        _ => at == 0 || page.words[at].opens || holds(b":;"),
    }
}
