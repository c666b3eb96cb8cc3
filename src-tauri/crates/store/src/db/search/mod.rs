//! The SQL function `has_words`, which finds an event by anything that its row or its details show.
//! A `LIKE` for each word and column takes twice as long.

mod sentences;

use std::collections::BTreeMap;

use af_engine::{Approval, Decision, Event, Layer, Offence, Transport};
use memchr::memmem::{self, Finder};
use rusqlite::Connection;
use rusqlite::functions::{Context, FunctionFlags};

use self::sentences::InSentences;

/// Its placeholders take the search, the names of rules and hosts by their ids as JSON, and the user's home folder.
pub(super) const CONDITION: &str = "has_words(?, ?, ?, words, arguments, rest, rule, host)";
/// Words of a search beyond these are ignored.
const MAX_WORDS: usize = 16;

/// What is shown for a value in an event's JSON that is not shown as it is spelt there.
const SHOWN_AS: [(&str, &str); 3] = [
    ("would_block", "would block"),
    ("deferred", "asked"),
    ("system", "notice"),
];

/// One spelling of a word of the search.
struct Word {
    plain: Finder<'static>,
    /// Arguments and the rest are stored as JSON, where quotes and backslashes are escaped.
    in_json: Finder<'static>,
    /// The rules and hosts whose names hold it.
    ids: Vec<String>,
    /// It is part of what `SHOWN_AS` gives.
    is_in_label: bool,
    sentences: InSentences,
}

pub(super) fn register(connection: &Connection) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    connection.create_scalar_function(c"has_words", 8, flags, has_words)
}

fn has_words(call: &mut Context) -> rusqlite::Result<bool> {
    let call = &*call;
    let column = |at| call.get_raw(at).as_bytes().unwrap_or_default();
    let wanted = call.get_or_create_aux(0, |search| {
        let home = String::from_utf8_lossy(column(2));
        search.as_str().map(|search| words(search, column(1), &home))
    })?;
    let text = column(3).to_ascii_lowercase();
    let arguments = column(4).to_ascii_lowercase();
    let (rest, rule, host) = (column(5), column(6), column(7));
    let mut details = None;
    let mut has = |word: &Word| {
        let is_named = || word.ids.iter().any(|id| id.as_bytes() == rule || id.as_bytes() == host);
        if word.plain.find(&text).is_some() || word.in_json.find(&arguments).is_some() || is_named() {
            return true;
        }
        if word.sentences.include(rest) {
            return true;
        }
        // The JSON's keys must not count, but parsing is slow, so it is done only where the word may be.
        word.may_be_in(rest)
            && word
                .plain
                .find(details.get_or_insert_with(|| shown(rest)).as_bytes())
                .is_some()
    };
    Ok(wanted.iter().all(|spellings| spellings.iter().any(&mut has)))
}

impl Word {
    fn may_be_in(&self, json: &[u8]) -> bool {
        let has_label = || {
            SHOWN_AS
                .iter()
                .any(|(value, _)| memmem::find(json, value.as_bytes()).is_some())
        };
        self.in_json.find(&json.to_ascii_lowercase()).is_some() || (self.is_in_label && has_label())
    }
}

/// Each word of the search, in its spellings.
fn words(search: &str, names: &[u8], home: &str) -> Vec<Vec<Word>> {
    let search = search.to_ascii_lowercase();
    let is_alone = search.split_whitespace().count() == 1;
    let names: BTreeMap<String, String> = serde_json::from_slice(names).unwrap_or_default();
    let finder = |word: &str| Finder::new(word).into_owned();
    let word = |word: &str| {
        let named = names
            .iter()
            .filter(|(_, name)| name.to_ascii_lowercase().contains(word));
        Word {
            plain: finder(word),
            in_json: finder(&word.replace('\\', r"\\").replace('"', "\\\"")),
            ids: named.map(|(id, _)| id.clone()).collect(),
            is_in_label: SHOWN_AS.iter().any(|(_, label)| label.contains(word)),
            sentences: InSentences::of(word, is_alone),
        }
    };
    let spelt = |typed: &str| spellings(typed, home).iter().map(|spelling| word(spelling)).collect();
    search.split_whitespace().take(MAX_WORDS).map(spelt).collect()
}

/// The window writes the home folder as `~`, and its sentences put a comma or a full stop after a value.
fn spellings(typed: &str, home: &str) -> Vec<String> {
    let word = typed.strip_suffix([',', '.', ':']);
    let word = word
        .filter(|word| word.contains(char::is_alphanumeric))
        .unwrap_or(typed);
    let home = home.to_ascii_lowercase();
    let in_full = match word {
        _ if home.is_empty() => None,
        "~" => Some(home),
        _ => word.contains("~/").then(|| word.replace("~/", &format!("{home}/"))),
    };
    std::iter::once(word.to_owned()).chain(in_full).collect()
}

/// What the window shows of the fields that have no column of their own, in lower case.
fn shown(json: &[u8]) -> String {
    let event: Event = serde_json::from_slice(json).unwrap_or_default();
    let decision = match event.decision {
        _ if event.transport == Transport::System => "notice",
        Decision::WouldBlock => "would block would_block",
        other => other.as_str(),
    };
    let approval = match event.approval {
        Some(Approval::Approved) => "approved",
        Some(Approval::Denied) => "denied",
        Some(Approval::Deferred) => "asked",
        _ => "",
    };
    let transport = format!("{:?}", event.transport);
    let offence = event.offence.as_ref().map(Offence::text).unwrap_or_default();
    let scores = [event.score, event.classifier_score].into_iter().flatten();
    let scores: String = scores.map(|score| format!("{score:.2} ")).collect();
    let mut texts = vec![
        decision,
        approval,
        event.layer.map_or("", Layer::as_str),
        &transport,
        &offence,
        &scores,
        &event.id,
        &event.request_id,
        &event.trace_id,
        &event.session,
        &event.folder,
        &event.saved,
        &event.policy_pattern,
        &event.classifier,
        &event.diff,
    ];
    texts.extend(event.also.iter().flat_map(|found| [found.rule.as_str(), &found.detail]));
    let lists = [&event.masked, &event.exposed, &event.contacts, &event.changes];
    texts.extend(lists.into_iter().flatten().map(String::as_str));
    texts.join(" ").to_ascii_lowercase()
}
