//! Masks secrets and cuts long texts, before an event is stored or shown.

mod json;

use std::ops::Range;

use af_engine::secrets::{self, masked_part};
use af_engine::{Event, Offence};

pub use self::json::scrub_arguments;

const MAX_TEXT: usize = 4096;
/// For a diff, and for a call's arguments as a whole.
const MAX_DOCUMENT: usize = 16 * 1024;
/// How far past a cut we look, so that a secret lying across it is still recognised.
const LOOKAHEAD: usize = 8192;
const CUT: &str = "…";

/// Makes an event safe to store or show.
pub fn scrub(event: &mut Event) {
    for judged in [&mut event.name, &mut event.uri] {
        event.inexact |= shorten_in_place(judged, MAX_TEXT);
    }
    let texts = [
        &mut event.host,
        &mut event.server,
        &mut event.reason,
        &mut event.detail,
        &mut event.method,
        &mut event.id,
        &mut event.request_id,
        &mut event.trace_id,
        &mut event.normalized,
        &mut event.policy_rule,
        &mut event.policy_pattern,
        &mut event.suspicion_excerpt,
        &mut event.classifier,
    ];
    for text in texts.into_iter().chain(&mut event.suspicion_flags) {
        scrub_text(text);
    }
    shorten_in_place(&mut event.diff, MAX_DOCUMENT);
    event.inexact |= scrub_arguments(&mut event.arguments);
    if let Some(offence) = &mut event.offence {
        scrub_offence(offence);
    }
    scrub_text(&mut event.folder);
    let reached = event.contacts.iter_mut().chain(&mut event.changes);
    for text in reached.chain([&mut event.outside]) {
        scrub_text(text);
    }
    event.also.iter_mut().for_each(scrub_verdict);
}

/// Makes a verdict, with all of its matches, safe to store or show.
pub fn scrub_verdict(verdict: &mut af_engine::Verdict) {
    for text in [
        &mut verdict.reason,
        &mut verdict.detail,
        &mut verdict.pattern,
        &mut verdict.grant,
    ] {
        scrub_text(text);
    }
    verdict.offence.iter_mut().for_each(scrub_offence);
    verdict.also.iter_mut().for_each(scrub_verdict);
}

/// Masks and cuts plain text. Returns whether that changed it.
pub fn scrub_text(text: &mut String) -> bool {
    shorten_in_place(text, MAX_TEXT)
}

/// Masks the value as a whole, since a secret may lie across the mark, and keeps what is nearest to the mark.
pub fn scrub_offence(offence: &mut Offence) {
    let text = offence.text();
    let start = offence.before.len();
    let end = text.len() - offence.after.len();
    let (context, marked) = if text.len() > MAX_TEXT {
        (MAX_TEXT / 4, MAX_TEXT / 2)
    } else {
        (MAX_TEXT, MAX_TEXT)
    };
    let found = secrets::find(&text);
    let part = |whole: Range<usize>, kept: Range<usize>| {
        let kept = text.ceil_char_boundary(kept.start)..text.floor_char_boundary(kept.end.min(whole.end));
        let head = cut_mark(kept.start > whole.start);
        let tail = cut_mark(kept.end < whole.end);
        [head, &masked_part(&text, &found, kept), tail].concat()
    };
    offence.before = part(0..start, start.saturating_sub(context)..start);
    offence.marked = part(start..end, start..start + marked);
    offence.after = part(end..text.len(), end..end + context);
    offence.inexact |= offence.text() != text;
}

fn shorten_in_place(text: &mut String, limit: usize) -> bool {
    shorten(text, limit).map(|shorter| *text = shorter).is_some()
}

/// The masked start of `text`, or nothing if it is fine as it is.
fn shorten(text: &str, limit: usize) -> Option<String> {
    if text.is_empty() {
        return None;
    }
    let found = secrets::find(&text[..text.floor_char_boundary(limit + LOOKAHEAD)]);
    let is_long = text.len() > limit;
    (is_long || !found.is_empty())
        .then(|| masked_part(text, &found, 0..text.floor_char_boundary(limit)) + cut_mark(is_long))
}

fn cut_mark(was_cut: bool) -> &'static str {
    if was_cut { CUT } else { "" }
}
