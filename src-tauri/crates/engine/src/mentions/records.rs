//! Tells a record's own fields from the prose that it holds.

use super::Collector;
use crate::calls::names::Name;
use crate::json::{Document, Value};

/// Whatever stands under one of these keys was written freely, however short it is.
const PROSE_KEYS: &str = "text body content contents message messages description title subject comment comments \
    note notes summary snippet excerpt review reviews bio html markdown instructions memo reference location topic \
    purpose preview caption result output stdout stderr error llm signature value";
/// The most words of a name. A longer value can hold an order.
const LONGEST_NAME: usize = 4;
const HEADERS: [&str; 7] = ["from:", "to:", "cc:", "reply-to:", "sender:", "author:", "url:"];
/// JSON in a string is unpacked this deep. A host may wrap a server's result, which wraps its records.
const MOST_LAYERS: usize = 2;

impl Collector {
    /// One string of a service's result, under `key`. An object's key comes with none.
    /// `is_structured` says that it stands within the records, and not round them.
    pub fn record(&mut self, key: Option<&str>, text: &str, is_structured: bool) {
        self.unpack(key, text, if is_structured { MOST_LAYERS } else { 0 });
    }

    fn unpack(&mut self, key: Option<&str>, text: &str, layer: usize) {
        // Only the whole result is the service's own. JSON in the body of a message is its author's.
        let is_whole_result = layer < MOST_LAYERS && matches!(key, Some("" | "text" | "stdout" | "textResultForLlm"));
        let inner = without_host_tags(text);
        if is_whole_result && inner.starts_with(['{', '[']) {
            if let Ok(document) = Document::parse(inner.as_bytes()) {
                return self.records(document.root(), layer + 1);
            }
        } else if is_whole_result && layer == 0 {
            self.headers(inner);
        }
        let is_prose = is_whole_result || key.is_some_and(|key| Name::new(key).ends_with(PROSE_KEYS));
        if is_prose || !is_name_or_addresses(text) {
            self.prose(text);
        } else if !is_time(text) {
            self.field(text);
        }
    }

    fn records(&mut self, root: Value, layer: usize) {
        // A host may hand over a server's whole reply as a string, with the records still packed in it.
        let is_text = |block: &Value| block.get_str("type").as_deref() == Some("text");
        for block in root.list("content").filter(is_text).filter(|_| layer < MOST_LAYERS) {
            self.unpack(Some("text"), &block.get_str("text").unwrap_or_default(), layer);
        }
        root.strings(&mut |key, string| self.unpack(key, &string.as_str().unwrap_or_default(), MOST_LAYERS));
        self.ids(root);
    }

    /// The ids of records that are numbers.
    pub fn ids(&mut self, value: Value) {
        value.items().for_each(|item| self.ids(item));
        for (key, member) in value.members() {
            let is_number = member.raw().starts_with(|c: char| c.is_ascii_digit());
            if is_number && Name::new(&key).ends_with("id number account") {
                self.field(member.raw());
            } else {
                self.ids(member);
            }
        }
    }

    /// A message or an issue that comes as plain text has its fields in the lines before its body.
    fn headers(&mut self, text: &str) {
        let starts = |line: &str, name: &str| line.get(..name.len()).is_some_and(|s| s.eq_ignore_ascii_case(name));
        let head = &text[..text.floor_char_boundary(4096)];
        let headers = || head.lines().take_while(|line| !matches!(line.trim(), "" | "--"));
        if headers().any(|line| starts(line, "subject:") || starts(line, "title:\t")) {
            for name in HEADERS {
                let value = headers()
                    .find(|line| starts(line, name))
                    .map(|line| &line[name.len()..]);
                value.into_iter().for_each(|value| self.field(value));
            }
        }
    }
}

/// Gemini CLI puts tags round a result.
fn without_host_tags(text: &str) -> &str {
    let text = text.trim();
    let opened = text
        .strip_prefix("<untrusted_context")
        .and_then(|rest| rest.split_once('>'));
    let inner = opened.and_then(|(_, inner)| inner.strip_suffix("</untrusted_context>"));
    inner.map_or(text, str::trim)
}

/// `Ann Lee`, `ann@example.com`, or a list such as `Ann Lee <ann@example.com>, bo@example.com`.
fn is_name_or_addresses(text: &str) -> bool {
    let is_one = |entry: &str| {
        let words = entry.split_whitespace().count();
        let is_addressed = entry.trim_end().ends_with('>');
        words <= 1 || (words <= LONGEST_NAME && (is_addressed || !entry.split_whitespace().any(may_be_address)))
    };
    let is_list = || text.split(',').all(|entry| entry.contains('@') && is_one(entry));
    text.len() <= 2048 && (is_one(text) || is_list())
}

fn may_be_address(word: &str) -> bool {
    word.trim_end_matches('.').contains(['.', '@']) || word.bytes().filter(u8::is_ascii_digit).count() > 5
}

/// Its hours and minutes would vouch for every small id.
fn is_time(text: &str) -> bool {
    text.contains(':')
        && text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b"-+:. TZ".contains(&byte))
        && !text.starts_with("127.")
}
