//! Whether an agent's own shell is in the sandbox. Contain mode does not put it there: only `run` does.

use af_engine::roles::BUILT_IN;
use af_engine::{Event, Transport};
use af_hosts::{HostScan, TerminalAgent};
use af_store::{Db, Filter, Page};

/// How many of an agent's latest events count. Two copies of it may be at work, one of them outside.
const RECENT: u32 = 20;

/// Notes the gap in the hook of each host whose shell is not contained. Gives a sentence for each that can be.
pub(super) fn note_uncontained(scan: &mut HostScan, db: Option<&Db>) -> Vec<String> {
    let mut sentences = Vec::new();
    for host in &mut scan.hosts {
        let agent = TerminalAgent::of_host(&host.id);
        let events = db.filter(|_| agent.is_some()).map(|db| since_last_run(db, &host.id));
        let events = events.unwrap_or_default();
        let is_contained = !events.is_empty() && events.iter().all(|event| event.contained);
        if is_contained || (events.is_empty() && !host.installed) {
            continue;
        }
        let gap = match agent {
            Some(agent) => format!(
                "shell not contained. Start it with: agent-firewall run -- {}",
                agent.program
            ),
            None => "shell not contained, as it does not run in a terminal.".into(),
        };
        let sentence = format!("{}: {gap}", host.name);
        sentences.extend(agent.map(|_| sentence.clone()));
        if let Some(hook) = &mut host.hook {
            hook.note = Some(
                hook.note
                    .iter()
                    .fold(sentence, |sentence, note| format!("{note} {sentence}")),
            );
        }
    }
    sentences
}

/// The latest calls of the host's own tools, back to when it was last started by `run`.
fn since_last_run(db: &Db, host: &str) -> Vec<Event> {
    let filter = Filter {
        host: host.into(),
        server: BUILT_IN.into(),
        ..Filter::default()
    };
    let mut events = db.events(&filter, Page::Latest { limit: RECENT }).unwrap_or_default();
    events.retain(|event| event.transport == Transport::Hook || event.contained);
    let start = events.iter().position(|event| event.transport == Transport::System);
    events.truncate(start.map_or(events.len(), |start| start + 1));
    events
}
