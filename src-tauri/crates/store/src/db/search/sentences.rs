//! The fixed words that the window puts around an event's values. They are written in `ui/src/lib/words.ts`, and
//! a test in the browser searches for what it shows.

use memchr::memmem;

/// A part of an event's JSON, and the words that are shown for an event that has it.
/// A quote inside a JSON string is escaped, so these match only our own keys.
const SENTENCES: &[(&str, &str)] = &[
    (r#""masked":"#, "returned which was masked kept from the model"),
    (r#""exposed":"#, "showed the model rotate"),
    (r#""saved":"#, "saved first"),
    (r#""diff":"#, "the definition of on changed"),
    (r#""transport":"egress""#, "from its sandbox an agent tried to reach"),
    (r#""transport":"gateway""#, "a client sent to the rest gateway"),
    (r#""transport":"hook""#, "an agent wanted to use its tool"),
    (
        r#""direction":"client->server""#,
        "an agent called on asked for sent a message to",
    ),
    (
        r#""direction":"server->client""#,
        "the server sent agent a message got result of",
    ),
    (r#""decision":"allowed""#, "it was"),
    (r#""decision":"blocked""#, "it was"),
    (r#""decision":"flagged""#, "it passed and was"),
    (
        r#""decision":"would_block""#,
        "it passed because the mode was observe enforce would have stopped",
    ),
    (r#""approval":"approved""#, "it was held and you"),
    (r#""approval":"denied""#, "it was held and you"),
    (
        r#""approval":"timed_out""#,
        "it was held and when nobody answered in time",
    ),
    (
        r#""approval":"unanswerable""#,
        "it needed your approval and was because nobody could be asked",
    ),
    (r#""approval":"withdrawn""#, "it was held and the agent cancelled"),
    (
        r#""approval":"deferred""#,
        "it was handed to the agent’s own prompt and answer is not known",
    ),
    (r#""layer":"pipeline""#, "unreadable or over a limit"),
    (r#""layer":"policy""#, "your"),
    (r#""layer":"hard_rule""#, "built-in rule"),
    (r#""layer":"semantic""#, "scorer"),
    (r#""layer":"inspection""#, "of results"),
    (r#""layer":"containment""#, "sandbox"),
    (r#""decidedBy":"project""#, "the project's policy"),
    (r#""decidedBy":"administrator""#, "your administrator's policy"),
];
/// The window shows such an event's own text, and no sentence.
const NOTICE: &str = r#""transport":"system""#;
/// The Asked badge. Alone it must not find every "asked the server for".
const BADGE: &str = "asked";

/// The events in whose sentences one word stands.
pub(super) struct InSentences(Vec<&'static str>);

impl InSentences {
    /// Only a whole word counts, or `pass` would find all that "passed".
    pub fn of(word: &str, is_alone: bool) -> Self {
        let has_word = |sentence: &str| sentence.split(' ').any(|own| own == word) && !(is_alone && word == BADGE);
        let found = SENTENCES.iter().filter(|(_, sentence)| has_word(sentence));
        Self(found.map(|(part, _)| *part).collect())
    }

    pub fn include(&self, json: &[u8]) -> bool {
        let has = |part: &str| memmem::find(json, part.as_bytes()).is_some();
        self.0.iter().any(|part| has(part)) && !has(NOTICE)
    }
}
