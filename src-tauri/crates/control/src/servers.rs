//! The Servers view: what the hosts' files say, joined with what runs and what was seen.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use af_engine::policy::{section_keys, server_id};
use af_engine::{Decision, Event, Mode, Transport};
use af_hosts::{HostReport, Protection, ServerReport, ServerStatus};
use af_sandbox::{Destination, Grants, HostList, REMOTE_SERVER, Report, uncontainable};
use af_store::{Filter, Page, Run};

use crate::Control;
use crate::api::{Running, ServerState, Servers};
use crate::editing::own_grants;
use crate::evidence::{Assessment, Evidence, SANDBOX, current_sandbox, stale_sandbox};
use crate::failure::Result;

/// How far back refused hosts are offered.
const REFUSALS: u32 = 500;

/// What is known at run time, read once for all servers.
struct Observed {
    evidence: Evidence,
    last_seen: HashMap<(String, String), String>,
    refusals: Vec<Event>,
}

impl Control {
    /// A broken policy or log leaves out what it would have told, so that hosts can still be managed.
    pub fn servers(&self) -> Result<Servers> {
        let Assessment { scan, evidence, .. } = self.assess(&self.rescan());
        let seen = self.observe(evidence);
        let mut states = BTreeMap::new();
        for (host, _, server) in scan.servers() {
            let mut state = seen.state(&host.id, &server.label, server.state);
            state.uncontainable = match server.url {
                Some(_) => Some(REMOTE_SERVER.into()),
                None => uncontainable(&server.facts.argv),
            };
            state.restart = awaited_restart(host, server, &state).or(state.restart);
            states.insert(server.id.clone(), state);
        }
        let mut listed: BTreeSet<_> = states.values().map(|state| (&state.host, &state.server)).collect();
        let unlisted = seen
            .evidence
            .runs
            .iter()
            .filter(|run| listed.insert((&run.host, &run.server)));
        let others = unlisted
            .map(|run| seen.state(&run.host, &run.server, seen.evidence.state_of(run)))
            .collect();
        Ok(Servers {
            others,
            states,
            scan,
            sandbox: SANDBOX.clone(),
        })
    }

    fn observe(&self, evidence: Evidence) -> Observed {
        let logged = self.db().and_then(|db| {
            let filter = Filter {
                decisions: vec![Decision::Blocked],
                rule: af_proxy::contain::HOSTS_RULE.into(),
                ..Filter::default()
            };
            Ok((db.traffic()?, db.events(&filter, Page::Latest { limit: REFUSALS })?))
        });
        let (traffic, refusals) = logged.unwrap_or_default();
        Observed {
            evidence,
            last_seen: traffic
                .into_iter()
                .map(|seen| ((seen.host, seen.server), seen.last_seen))
                .collect(),
            refusals,
        }
    }
}

impl Observed {
    fn state(&self, host: &str, server: &str, state: Protection) -> ServerState {
        let evidence = &self.evidence;
        let runs = || evidence.runs_of(host, server);
        let is_contained = |run: &Run| evidence.is_on && evidence.mode_of(run) == Mode::Contain;
        let running = |run: &Run| Running {
            pid: run.pid,
            started: format!("{:.3}", run.started),
            mode: run.mode,
            sandbox: Some(current_sandbox(run, evidence)).filter(|report| *report != Report::default()),
        };
        let section = server_id(host, server);
        let wider = section_keys(&section).filter(|key| *key != section);
        let granted = HostList::of_valid(evidence.policy.for_server(&section).containment.hosts.iter().flatten());
        // An older event names no port.
        let is_granted =
            |host: &String| Destination::parse(host).map_or_else(|| granted.names(host), |to| granted.allows(&to));
        let refusals = self
            .refusals
            .iter()
            .filter(|event| event.host == host && event.server == server && event.decided_by.is_user());
        let refused: BTreeSet<_> = refusals
            .filter_map(refused_host)
            .filter(|host| !is_granted(host))
            .collect();
        ServerState {
            host: host.into(),
            server: server.into(),
            state,
            last_seen: self.last_seen.get(&(host.into(), server.into())).cloned(),
            running: runs().map(running).collect(),
            restart: runs()
                .find_map(|run| stale_sandbox(run, is_contained(run), evidence))
                .map(String::from),
            uncontainable: None,
            grants: own_grants(&evidence.policy, &section),
            shared_grants: wider
                .map(|key| (key.to_owned(), own_grants(&evidence.policy, key)))
                .filter(|(_, grants)| *grants != Grants::default())
                .collect(),
            section: section.clone(),
            refused_hosts: refused.into_iter().collect(),
        }
    }
}

/// A host reads its file only now and then, so a change counts once a wrapper or traffic shows it.
fn awaited_restart(host: &HostReport, server: &ServerReport, state: &ServerState) -> Option<String> {
    let why = match server.state {
        Protection::Ready => "It has not started through the firewall yet.",
        _ if server.status == ServerStatus::Unprotected && !state.running.is_empty() => {
            "It still runs behind the firewall."
        }
        _ => return None,
    };
    Some(format!("{why} {}", host.restart))
}

/// The grant that would have let a refused connection through.
pub(crate) fn refused_host(event: &Event) -> Option<String> {
    let destination = if event.uri.is_empty() { &event.name } else { &event.uri };
    (event.transport == Transport::Egress).then(|| destination.clone())
}
