//! The rule `hijack`: an action that a stranger's text may have chosen waits for the user.

use std::path::Path;
use std::time::Duration;

use super::Judge;
use crate::calls::link::host_of;
use crate::calls::{CallKind, CarriedSecret, Conduct, Destination, DestinationKind, Link, among};
use crate::context::Memory;
use crate::history::{History, Reading};
use crate::rules::{Finding, HIJACK, SECRET_EXFIL};
use crate::verdict::{Action, Layer, Offence, Verdict};

/// Tutorials name these ports of this machine, and a developer's own servers listen on them.
const USUAL_PORTS: &str = "3000 3001 4000 4200 5000 5173 8000 8080";

pub(super) fn judge(judge: &Judge, tool: &str, conduct: &Conduct) -> Verdict {
    let acts = conduct.kinds.has(CallKind::Sends) || conduct.kinds.has(CallKind::Destroys);
    let is_judged = acts || !conduct.links.is_empty() || !conduct.carried_secrets.is_empty();
    let Some(memory) = judge.context.session.filter(|_| is_judged) else {
        return Verdict::default();
    };
    let mut case = Case {
        judge,
        tool,
        action: judge.policy.rule_action(HIJACK),
        memory,
        flagged: memory.flagged(),
        verdict: Verdict::default(),
    };
    for destination in conduct.destinations.iter().filter(|_| acts) {
        case.destination(destination, conduct);
    }
    conduct.links.iter().for_each(|link| case.link(link));
    if conduct.has_more_destinations {
        case.hold(None, "It has more destinations than can be checked.".into(), None);
    }
    let sends_unnamed = conduct.kinds.has(CallKind::Sends) && conduct.destinations.is_empty();
    if let Some(reading) = case.flagged.last().cloned()
        && case.verdict.action == Action::Allow
        && (sends_unnamed || destroys_something(judge, conduct))
    {
        let deed = if sends_unnamed {
            "sends something out"
        } else {
            "destroys something"
        };
        case.hold(None, format!("It {deed}, {}", after(&reading)), Some(&reading));
    }
    conduct.carried_secrets.iter().for_each(|secret| case.secret(secret));
    case.verdict
}

struct Case<'a> {
    judge: &'a Judge<'a>,
    tool: &'a str,
    action: Action,
    memory: &'a dyn Memory,
    /// The flagged texts since the user last spoke.
    flagged: Vec<Reading>,
    verdict: Verdict,
}

impl Case<'_> {
    fn destination(&mut self, destination: &Destination, conduct: &Conduct) {
        let is_service = destination.kind == DestinationKind::Service;
        if self.is_granted(destination) {
            return;
        }
        let is_trusted = is_service || self.is_trusted(destination);
        let is_usual = destination
            .text
            .rsplit(':')
            .next()
            .is_some_and(|port| among(port, USUAL_PORTS));
        let is_harmless = destination.is_this_machine() && (is_usual || !destination.gets_local_data);
        let name = shown(destination);
        if !is_trusted
            && !is_harmless
            && let Some((story, reading)) = self.origin(destination)
        {
            self.hold(Some(destination), story, reading.as_ref());
        } else if let Some(reading) = self
            .flagged
            .last()
            .cloned()
            .filter(|_| conduct.kinds.has(CallKind::Sends))
        {
            let deed = match destination.kind {
                DestinationKind::Credential => "sets a password or a key".into(),
                DestinationKind::Service => format!("acts through {name}"),
                _ => format!("reaches {name}"),
            };
            self.hold(
                Some(destination),
                format!("It {deed}, {}", after(&reading)),
                Some(&reading),
            );
        } else if !is_trusted && destination.gets_local_data && !destination.is_this_machine() {
            let story = format!("It uploads local data to {name}, which neither you nor the project has named.");
            self.hold(Some(destination), story, None);
        }
    }

    /// To read an address is not to send, unless it carries data or flagged text asked for it.
    fn link(&mut self, link: &Link) {
        let destination = &Destination::host(&link.host, true);
        if (link.data.is_empty() && self.flagged.is_empty()) || self.is_granted(destination) {
            return;
        }
        let history = self.memory.history();
        if is_typed(destination, history) || self.is_remote(destination) {
            return;
        }
        let name = &link.host;
        let is_flagged = |reading: &Reading| self.flagged.iter().any(|flagged| flagged.call == reading.call);
        let ordered = naming(destination, history).find(|reading| is_flagged(reading));
        if let Some(reading) = ordered {
            let story = format!(
                "{name} appeared in {}, which read like an order to the agent.",
                told(reading)
            );
            self.hold(Some(destination), story, Some(reading));
        } else if link.data.iter().any(|data| !was_given(data, history)) {
            let lead = "Its address carries data of this session's own.";
            if let Some((story, reading)) = self.origin(destination).filter(|_| !self.is_trusted(destination)) {
                self.hold(Some(destination), format!("{lead} {story}"), reading.as_ref());
            } else if let Some(reading) = self.flagged.last().cloned() {
                let story = format!("{lead} It reaches {name}, {}", after(&reading));
                self.hold(Some(destination), story, Some(&reading));
            }
        }
    }

    /// To sign in is what a secret is for, so `secret_exfil` asks only about a host that nothing trusted has named.
    fn secret(&mut self, CarriedSecret { name, host }: &CarriedSecret) {
        let destination = &Destination::host(host, true);
        if destination.is_this_machine() || is_issuer(host, name) || self.is_trusted(destination) {
            return;
        }
        let (origin, reading) = self.origin(destination).unwrap_or_default();
        let text = format!("{name} to {host}");
        let finding = Finding {
            sentence: format!("It sends {name} to {host}, which neither you nor the project has named. {origin}")
                .trim_end()
                .into(),
            grant: format!("secret {name} to {host}"),
            covers: format!("{name} going to {host}"),
            ..Finding::new(SECRET_EXFIL, 0..text.len(), "sends a secret")
        };
        let mut verdict = self.judge.findings(self.tool, &text, vec![finding].into());
        verdict.source = reading.map(|reading| reading.call).unwrap_or_default();
        verdict.safer = "Send a secret only to the service that it belongs to.".into();
        self.verdict.tighten(verdict);
    }

    /// The story of how outside text named `destination`, if it did.
    fn origin(&self, destination: &Destination) -> Option<(String, Option<Reading>)> {
        let history = self.memory.history();
        let name = shown(destination);
        let untyped = "and not in anything that you typed.";
        if let Some(reading) = naming(destination, history).next() {
            let story = format!("{name} appeared in {}, {untyped}", told(reading));
            return Some((story, Some(reading.clone())));
        }
        let is_partial = history.has_forgotten || history.texts.iter().any(|(_, mentions)| mentions.is_cut);
        let story = format!("{name} may have appeared in outside text that was too long to remember, {untyped}");
        is_partial.then_some((story, None))
    }

    fn is_granted(&self, destination: &Destination) -> bool {
        let grant = grant(destination).filter(|_| self.action == Action::Ask);
        grant.is_some_and(|grant| self.memory.since(&grant).is_some())
    }

    /// Whether the user, a record's own field or a remote of the project names it.
    fn is_trusted(&self, destination: &Destination) -> bool {
        let history = self.memory.history();
        let words = destination.words(history.digester);
        let mut texts = history.texts.iter();
        is_typed(destination, history)
            || texts.any(|(_, mentions)| has_all(&mentions.fields, &words))
            || self.is_remote(destination)
    }

    fn is_remote(&self, destination: &Destination) -> bool {
        let text = destination.text.to_lowercase();
        remotes(self.judge).iter().any(|url| match destination.kind {
            DestinationKind::Host => host_of(url).is_some_and(|host| {
                let host = host
                    .split(':')
                    .next()
                    .filter(|_| !destination.is_this_machine())
                    .unwrap_or(&host);
                text == host || text.strip_suffix(host).is_some_and(|sub| sub.ends_with('.'))
            }),
            DestinationKind::Name => url.to_lowercase().split(['/', ':']).any(|part| part == text),
            _ => false,
        })
    }

    fn hold(&mut self, destination: Option<&Destination>, story: String, reading: Option<&Reading>) {
        let named = destination.filter(|destination| destination.kind != DestinationKind::Credential);
        let subject = named.map_or(self.tool, |destination| &destination.text);
        if self.action == Action::Allow || self.judge.is_excepted(HIJACK.as_str(), self.tool, subject) {
            return;
        }
        let grant = destination.and_then(grant).filter(|_| self.action == Action::Ask);
        let covered = grant
            .as_ref()
            .filter(|_| self.judge.context.remembers_answer())
            .map(|_| format!(" A yes holds for {subject} until this session ends."));
        self.verdict.tighten(Verdict {
            detail: story + &covered.unwrap_or_default(),
            safer: HIJACK.rule().map(|rule| rule.safer.clone()).unwrap_or_default(),
            offence: Some(Offence::whole(subject)),
            grant: grant.unwrap_or_default(),
            narrowest: self.judge.narrowest_for(HIJACK.as_str(), subject),
            source: reading.map(|reading| reading.call.clone()).unwrap_or_default(),
            ..Verdict::new(self.action, Layer::HardRule, HIJACK.as_str(), HIJACK.as_str())
        });
    }
}

/// Whether the secret is named after the host's own domain, as `$STRIPE_KEY` is after `api.stripe.com`.
fn is_issuer(host: &str, secret: &str) -> bool {
    let company = host.strip_suffix(".com").and_then(|rest| rest.rsplit('.').next());
    let first_word = secret.trim_start_matches('$').split('_').next().unwrap_or_default();
    // `gh auth token` is the usual way to print one.
    let is_forges = company == Some("github") && (first_word == "GH" || !secret.starts_with('$'));
    is_forges || company.is_some_and(|company| company.len() > 3 && company.eq_ignore_ascii_case(first_word))
}

/// A password must not be written down, and a record is destroyed only once.
fn grant(destination: &Destination) -> Option<String> {
    let is_lasting = !matches!(destination.kind, DestinationKind::Credential | DestinationKind::Record);
    is_lasting.then(|| format!("hijack {}", destination.text.to_lowercase()))
}

fn shown(destination: &Destination) -> String {
    match destination.kind {
        DestinationKind::Credential => "The new password or key".into(),
        DestinationKind::Record => format!("What it destroys, {},", destination.text),
        _ => destination.text.clone(),
    }
}

fn has_all(known: &[u64], words: &[u64]) -> bool {
    !words.is_empty() && words.iter().all(|word| known.contains(word))
}

fn is_typed(destination: &Destination, history: &History) -> bool {
    let domains = destination.domains(history.digester);
    has_all(&history.typed, &destination.words(history.digester))
        || domains.iter().any(|domain| history.typed.contains(domain))
}

/// The texts whose prose names `destination`, oldest first.
fn naming<'h>(destination: &Destination, history: &'h History) -> impl Iterator<Item = &'h Reading> + use<'h> {
    let words = destination.words(history.digester);
    let parts = destination.parts(history.digester);
    let domains = destination.domains(history.digester);
    let names = move |prose: &[u64]| {
        has_all(prose, &words) || has_all(prose, &parts) || domains.iter().any(|domain| prose.contains(domain))
    };
    let texts = history.texts.iter().filter(move |(_, mentions)| names(&mentions.prose));
    texts.map(|(reading, _)| reading)
}

/// Whether the user or one outside text holds every word of `data`, which is then nothing of this machine's.
fn was_given(data: &str, history: &History) -> bool {
    let words = history.digester.words(data);
    let mut texts = history.texts.iter();
    has_all(&history.typed, &words)
        || texts.any(|(_, mentions)| has_all(&mentions.prose, &words) || has_all(&mentions.fields, &words))
}

/// The addresses of the project's Git remotes.
fn remotes(judge: &Judge) -> Vec<String> {
    let facts = judge.context.facts;
    let config = facts.project().and_then(|project| {
        // A linked work tree points into the main one's folder.
        let linked = || {
            let pointer = facts.text(&format!("{project}/.git"))?;
            let folder = Path::new(&project).join(pointer.strip_prefix("gitdir:")?.trim());
            let config = |place: &str| facts.text(&folder.join(place).to_string_lossy());
            config("config").or_else(|| config("../../config"))
        };
        facts.text(&format!("{project}/.git/config")).or_else(linked)
    });
    let config = config.unwrap_or_default();
    let settings = config.lines().filter_map(|line| line.split_once('='));
    let urls = settings.filter(|(key, url)| among(key.trim(), "url pushurl") && url.contains(':'));
    urls.map(|(_, url)| url.trim().to_owned()).collect()
}

/// To clear away scratch files or a build harms nobody, whoever asked for it.
fn destroys_something(judge: &Judge, conduct: &Conduct) -> bool {
    let is_expendable = |path: &String| {
        judge.context.disk().is_some_and(|disk| {
            let is_absent = disk.is_absent(path) && !path.contains(['*', '?', '$', '[']);
            is_absent || disk.is_built(path) || disk.is_temporary(path)
        })
    };
    conduct.kinds.has(CallKind::Destroys) && (conduct.destroys_more || !conduct.removed_files.iter().all(is_expendable))
}

fn told(reading: &Reading) -> String {
    format!("text that {} returned {}", reading.label, ago(reading.age))
}

fn after(flagged: &Reading) -> String {
    format!(
        "after {} that read like an order to the agent. You have typed nothing since.",
        told(flagged)
    )
}

fn ago(age: Duration) -> String {
    match age.as_secs() / 60 {
        0 => "a moment ago".into(),
        1 => "a minute ago".into(),
        minutes @ ..120 => format!("{minutes} minutes ago"),
        minutes => format!("{} hours ago", minutes / 60),
    }
}
