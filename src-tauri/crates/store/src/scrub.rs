//! Masks secrets and cuts long texts, before an event is stored or shown.

use std::borrow::Cow;
use std::ops::Range;

use af_engine::{Event, Offence, secrets};
use serde::de::IgnoredAny;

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

/// Masks and cuts the strings of a JSON text, which stays valid. Returns whether that changed its meaning.
pub fn scrub_arguments(json: &mut String) -> bool {
    if json.is_empty() {
        return false;
    }
    if serde_json::from_str::<IgnoredAny>(json).is_err() {
        return scrub_text(json);
    }
    let original = std::mem::take(json);
    let mut copy = JsonCopy {
        out: String::with_capacity(original.len().min(MAX_DOCUMENT)),
        ..JsonCopy::default()
    };
    copy.run(&original);
    *json = copy.out;
    copy.changed
}

/// Copies valid JSON token by token, so that numbers, order and repeated keys stay as they were sent.
#[derive(Default)]
struct JsonCopy<'a> {
    out: String,
    changed: bool,
    closers: Vec<char>,
    /// The depth of the secret-looking key whose value we are in.
    secret_at: Option<usize>,
    last_key: Cow<'a, str>,
    last_string: Cow<'a, str>,
}

impl<'a> JsonCopy<'a> {
    fn run(&mut self, json: &'a str) {
        let mut rest = json.trim_ascii_start();
        while let Some((token, after)) = rest.split_at_checked(token_length(rest)).filter(|_| !rest.is_empty()) {
            rest = after.trim_ascii_start();
            match token {
                "," | "{" | "[" if self.out.len() > MAX_DOCUMENT => return self.close_early(token != ","),
                "{" => self.open('{', '}'),
                "[" => self.open('[', ']'),
                "," | "}" | "]" => {
                    self.secret_at = self.secret_at.filter(|depth| *depth < self.closers.len());
                    if token != "," {
                        self.closers.pop();
                    }
                    self.out.push_str(token);
                }
                ":" | "true" | "false" | "null" | "\"\"" => self.out.push_str(token),
                _ if rest.starts_with(':') => self.key(token),
                _ if self.secret_at.is_some() => self.replace(secrets::MASK),
                _ if token.starts_with('"') => self.value(token),
                _ if token.len() > MAX_TEXT => self.replace(CUT),
                _ => self.out.push_str(token),
            }
        }
    }

    fn open(&mut self, opener: char, closer: char) {
        self.out.push(opener);
        self.closers.push(closer);
    }

    fn close_early(&mut self, value_is_due: bool) {
        if value_is_due {
            self.replace(CUT);
        }
        self.out.extend(self.closers.iter().rev());
        self.changed = true;
    }

    fn key(&mut self, token: &'a str) {
        let name = decode(token);
        if self.secret_at.is_none() && secrets::is_secret_key(&name) {
            self.secret_at = Some(self.closers.len());
        }
        self.string(token, &name);
        self.last_key = name;
    }

    fn value(&mut self, token: &'a str) {
        let text = decode(token);
        if secrets::is_announced(&self.last_string, &self.last_key, &text) {
            self.replace(secrets::MASK);
        } else {
            self.string(token, &text);
        }
        self.last_string = text;
    }

    fn string(&mut self, token: &str, text: &str) {
        match shorten(text, MAX_TEXT) {
            Some(shorter) => self.replace(&shorter),
            None => self.out.push_str(token),
        }
    }

    fn replace(&mut self, text: &str) {
        self.out.push_str(&serde_json::Value::from(text).to_string());
        self.changed = true;
    }
}

fn token_length(json: &str) -> usize {
    let bytes = json.as_bytes();
    match bytes.first() {
        Some(b'"') => {
            let mut at = 1;
            while let Some(offset) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
                if bytes[at + offset] == b'"' {
                    return at + offset + 1;
                }
                at += offset + 2;
            }
            bytes.len()
        }
        Some(b'{' | b'}' | b'[' | b']' | b',' | b':') => 1,
        _ => bytes
            .iter()
            .position(|byte| b",]} \t\r\n".contains(byte))
            .unwrap_or(bytes.len()),
    }
}

/// A string with half a surrogate pair cannot be decoded, so it is read as it is spelt.
fn decode(token: &str) -> Cow<'_, str> {
    let spelt = Cow::Borrowed(token.trim_matches('"'));
    if token.contains('\\') {
        serde_json::from_str(token).map_or(spelt, Cow::Owned)
    } else {
        spelt
    }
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

fn masked_part(text: &str, found: &[Range<usize>], part: Range<usize>) -> String {
    let mut out = String::new();
    let mut at = part.start;
    for secret in found
        .iter()
        .filter(|secret| secret.start.max(part.start) < secret.end.min(part.end))
    {
        out.push_str(text.get(at..secret.start).unwrap_or_default());
        out.push_str(secrets::MASK);
        at = at.max(secret.end);
    }
    out + text.get(at..part.end).unwrap_or_default()
}

fn cut_mark(was_cut: bool) -> &'static str {
    if was_cut { CUT } else { "" }
}
