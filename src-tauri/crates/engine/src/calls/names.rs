//! What a tool's name, or a program's sub-command, says that it does.

use super::{CallKind, Kinds, among};
use crate::roles::words;

const READS: &str = "get list read search find fetch query lookup view show describe count inspect browse retrieve \
    navigate visit scrape crawl extract download grep glob ls cat stat explain analyze analyse validate preview diff \
    summarize summarise calculate compute translate think ping whoami wait poll screenshot compare estimate peek";
/// These read, unless what they act on is shared: `open_file`, but `open_ticket`.
const MOSTLY_READS: &str = "open resolve log logs check load status info history tree snapshot details docs echo \
    head tail top version help watch current recent latest";
const DESTROYS: &str = "delete remove rm rmi rb del destroy drop purge erase wipe truncate clear cancel revoke \
    terminate kill trash uninstall reset prune flush discard ban kick deactivate unlink rmdir expunge unpublish";
const SENDS: &str = "send forward publish grant invite notify broadcast submit push deploy authorize authorise \
    approve transmit dispatch respond assign";
const PAYS: &str = "pay reserve buy sell withdraw donate subscribe rent remit";
/// These are nouns too, so any other verb decides: `post_message`, but `get_post`.
const MAY_SEND: &str = "post message email mail share reply comment upload tweet sms dm rsvp";
const MAY_PAY: &str = "transfer book order purchase charge refund wire trade";
const MAY_DESTROY: &str = "archive suspend";
const WRITES: &str = "create add update set write edit insert append put patch modify change replace rename move \
    copy save make schedule reschedule apply run execute exec start stop restart install enable disable mark close \
    register upsert commit merge import sync store place rotate";
/// To make or change one of these reaches other people, their money, or their access.
const SHARED: &str = "message messages mail email emails comment comments post reply review issue ticket pull pr \
    discussion gist release event events meeting appointment invite invitation participant participants attendee \
    attendees reservation booking order payment payments payout transaction transactions transfer refund invoice \
    subscription password permission permissions role roles member members membership collaborator user users \
    account access acl credential credentials webhook forwarding sharing visibility";
const WEB: &str = "web webpage website browser browse navigate scrape crawl internet http url curl";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Verb {
    Reads,
    Writes,
    Destroys,
    Sends,
    Pays,
}

/// A name, split into words in lower case.
pub(crate) struct Name(Vec<String>);

/// What a name's verbs say. Its kinds are empty if it has no verb that we know.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Meaning {
    pub kinds: Kinds,
    pub pays: bool,
}

impl Name {
    pub fn new(name: &str) -> Self {
        const MOST_WORDS: usize = 24;
        Self(words(name).take(MOST_WORDS).map(str::to_ascii_lowercase).collect())
    }

    pub fn has(&self, list: &str) -> bool {
        self.0.iter().any(|word| among(word, list))
    }

    pub fn ends_with(&self, list: &str) -> bool {
        self.0.last().is_some_and(|word| among(word, list))
    }

    /// The name without its last word.
    pub fn stem(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    pub fn is_of_the_web(&self) -> bool {
        self.has(WEB)
    }

    pub fn meaning(&self) -> Meaning {
        let mut meaning = Meaning::default();
        for clause in self.0.split(|word| matches!(word.as_str(), "and" | "or" | "then")) {
            let verb = verb_of(clause);
            meaning.pays |= verb == Some(Verb::Pays);
            meaning.kinds.extend(verb.map(|verb| match verb {
                Verb::Reads => CallKind::Reads,
                Verb::Writes => CallKind::Writes,
                Verb::Destroys => CallKind::Destroys,
                Verb::Sends | Verb::Pays => CallKind::Sends,
            }));
        }
        meaning
    }
}

fn verb_of(clause: &[String]) -> Option<Verb> {
    let first = |lists: &[(&str, Verb)]| {
        let verb = |word: &str| lists.iter().find(|(list, _)| among(word, list)).map(|(_, verb)| *verb);
        clause.iter().enumerate().find_map(|(at, word)| Some((at, verb(word)?)))
    };
    let is_shared = |words: &[String]| words.iter().any(|word| among(word, SHARED));
    let sure = first(&[
        (READS, Verb::Reads),
        (WRITES, Verb::Writes),
        (DESTROYS, Verb::Destroys),
        (SENDS, Verb::Sends),
        (PAYS, Verb::Pays),
    ]);
    match sure {
        Some((_, Verb::Writes)) if is_shared(clause) => Some(Verb::Sends),
        Some((_, Verb::Reads)) if clause.last().is_some_and(|word| word == "replace") => Some(Verb::Writes),
        Some((_, verb)) => Some(verb),
        // `order_status` reads, and `post_status` sends.
        None => match first(&[(MOSTLY_READS, Verb::Reads)]) {
            Some((at, _)) if among(&clause[at], "open resolve log") && is_shared(&clause[at..]) => Some(Verb::Sends),
            Some((at, verb)) if at == 0 || !among(&clause[0], "post share upload tweet") => Some(verb),
            _ => first(&[
                (MAY_SEND, Verb::Sends),
                (MAY_PAY, Verb::Pays),
                (MAY_DESTROY, Verb::Destroys),
            ])
            .map(|(_, verb)| verb),
        },
    }
}
