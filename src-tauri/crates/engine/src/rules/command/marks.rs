//! Control characters that stand for text which we cannot know, and say where it came from.
//!
//! Being part of the text, they follow it through pipes, variables, files and quoting for free.
//! Text from outside goes through [`disarmed`] first, so that nobody can forge one.

use std::borrow::Cow;

use crate::shell::disarm;

pub(super) const UNKNOWN: char = '\u{1}';
pub(super) const DOWNLOADED: char = '\u{2}';
/// Followed by the decoded text, if that is known.
pub(super) const DECODED: char = '\u{3}';
/// Read from a raw connection.
pub(super) const SOCKET: char = '\u{4}';
/// Printed by a shell that takes its commands from its input.
pub(super) const SESSION: char = '\u{5}';
/// The id of one of the firewall's processes.
pub(super) const OUR_PROCESS: char = '\u{6}';
/// Ends a word even within quotes, as between the items of an array.
pub(super) const BREAK: char = '\u{1f}';

pub(super) fn is_mark(c: char) -> bool {
    (UNKNOWN..=OUR_PROCESS).contains(&c)
}

/// The text without anything that could pass for a mark. Its length stays the same.
pub(super) fn disarmed(text: &str) -> Cow<'_, str> {
    let is_clean = text
        .bytes()
        .all(|byte| byte >= b' ' || disarm(byte.into()) == char::from(byte));
    if is_clean {
        text.into()
    } else {
        text.chars().map(disarm).collect()
    }
}

/// The text as it is if everything unknown is empty.
pub(super) fn strip(text: &str) -> Cow<'_, str> {
    if text.contains(is_mark) {
        text.replace(is_mark, "").into()
    } else {
        text.into()
    }
}

/// Like [`strip`], but a wholly unknown folder or file keeps its place: `$DIR/` is not the root.
pub(super) fn as_path(path: &str) -> Cow<'_, str> {
    if !path.contains(is_mark) {
        return path.into();
    }
    let parts = path.split('/').map(|part| match strip(part) {
        known if known.is_empty() && !part.is_empty() => "$".into(),
        known => known,
    });
    parts.collect::<Vec<_>>().join("/").into()
}

/// Unknown text that was made from `input`.
pub(super) fn origin(input: &str) -> String {
    let marks: String = (DOWNLOADED..=OUR_PROCESS)
        .filter(|&mark| input.contains(mark))
        .collect();
    if marks.is_empty() { UNKNOWN.into() } else { marks }
}

/// Whether the text holds something from the network or from a decoder.
pub(super) fn is_foreign(text: &str) -> bool {
    text.contains([DOWNLOADED, DECODED, SOCKET])
}
