//! Proposals that allow a server exactly what it offers, or exactly what it was seen to use.

use std::collections::{BTreeMap, BTreeSet};

use af_engine::policy::document::Exception;
use af_engine::policy::{Glob, section_keys, without_project};
use af_engine::secrets::{MASK, mask};
use af_engine::{Action, Decision, Event, Transport};
use af_guard::{Guard, Origin};
use af_hosts::ServerReport;
use af_proxy::contain::Launch;
use af_proxy::discover::{self, Offer};
use af_store::Filter;
use serde_json::json;

use super::known_tools::host_and_name;
use crate::Control;
use crate::api::{Failure, Proposal};
use crate::editing::{Draft, Listed, plain_name, under};
use crate::failure::Result;
use crate::text::counted;

/// The patterns of each allow list, by its key in the policy.
#[derive(Default)]
struct Allowance(BTreeMap<&'static str, BTreeSet<String>>);

impl Control {
    pub fn learn(&self, server: String, yaml: Option<String>) -> Result<Proposal> {
        let decisions = vec![Decision::Allowed, Decision::Flagged, Decision::WouldBlock];
        let mut allowance = Allowance::default();
        let mut calls = 0;
        let mut unsure = 0;
        let (host, name) = host_and_name(&server);
        self.each_call(
            &Filter {
                host: host.into(),
                server: name.into(),
                decisions,
                ..Filter::default()
            },
            |event| {
                let Event {
                    method,
                    name,
                    uri,
                    inexact,
                    ..
                } = &event;
                let (listed, value) = match method.as_str() {
                    "prompts/get" => (Listed::Prompts, name),
                    _ if !uri.is_empty() => (Listed::Resources, uri),
                    "tools/call" => (Listed::Tools, name),
                    _ => return true,
                };
                if *inexact && (value.contains(MASK) || value.ends_with('…')) {
                    unsure += 1;
                } else if !value.trim().is_empty() {
                    calls += 1;
                    allowance.0.entry(listed.key()).or_default().insert(Glob::escape(value));
                }
                true
            },
        )?;
        if server.is_empty() || calls == 0 {
            return Err(Failure::not_found(format!(
                "No calls of {server} are in the log. Use it for a while in Observe first"
            )));
        }
        self.propose(yaml, |draft, notes| {
            notes.push(format!(
                "Learned from {}. What was not used in them will be blocked.",
                counted(calls, "call")
            ));
            notes.push("The rules still judge the arguments of what is allowed.".into());
            notes.extend((unsure > 0).then(|| {
                format!(
                    "Left out {} whose name or URI was masked or cut short.",
                    counted(unsure, "call")
                )
            }));
            allowance.impose(draft, &server, &self.tools_of(name), notes)
        })
    }

    pub fn lock_to_tools(&self, id: String) -> Result<Proposal> {
        let scan = self.rescan();
        let found = scan
            .servers()
            .find(|(_, _, server)| server.id == id)
            .zip(self.hosts()?.launch(&id));
        let ((host, _, server), launch) =
            found.ok_or_else(|| Failure::not_found("That server is no longer in its host's file"))?;
        let origin = Origin {
            host: host.id.clone(),
            server: server.label.clone(),
            transport: Transport::Stdio,
            ..Origin::default()
        };
        let mut allowance = Allowance::default();
        for (key, patterns) in self.discover(&origin, launch)?.allow_lists() {
            allowance.0.entry(key).or_default().extend(patterns);
        }
        // Its namesakes offer other tools, and must not be locked to these.
        let is_namesake =
            |other: &ServerReport| other.id != id && without_project(&other.label) == without_project(&server.label);
        let section = match scan.servers().any(|(.., other)| is_namesake(other)) {
            true => origin.server_id(),
            false => server.label.clone(),
        };
        self.propose(None, |draft, notes| {
            notes.push("Whatever this server adds later will be blocked until you allow it.".into());
            allowance.impose(draft, &section, &self.tools_of(&server.label), notes)
        })
    }

    fn tools_of(&self, server: &str) -> Vec<String> {
        self.known_tools()
            .remove(server)
            .unwrap_or_default()
            .tools
            .into_keys()
            .collect()
    }

    fn discover(&self, origin: &Origin, entry: af_hosts::Launch) -> Result<Offer> {
        let options = discover::Options::default();
        let offer = if let Some(url) = &entry.url {
            discover::remote(url, &entry.headers, &options)
        } else {
            let guard = Guard::open(self.home.clone(), self.options.guard.clone()).map_err(Failure::failed)?;
            let launch = Launch {
                command: [entry.command].into_iter().chain(entry.args).map(Into::into).collect(),
                env: entry
                    .env
                    .into_iter()
                    .map(|(name, value)| (name.into(), value.into()))
                    .collect(),
                cwd: entry.cwd,
                ..Launch::default()
            };
            discover::local(&guard, origin, &launch, &options)
        };
        offer.map_err(|error| Failure::failed(mask(&format!("Cannot list what {} offers: {error}", origin.server))))
    }
}

impl Allowance {
    fn impose(
        mut self,
        draft: &mut Draft,
        server: &str,
        known_tools: &[String],
        notes: &mut Vec<String>,
    ) -> Result<String> {
        let lists = [Listed::Tools, Listed::Prompts, Listed::Resources]
            .map(|listed| (listed, self.0.remove(listed.key()).unwrap_or_default()));
        let [tools, prompts, resources] = lists
            .each_ref()
            .map(|(listed, list)| counted(list.len(), listed.noun()));
        // The log keeps no results, so the resources that a tool or a prompt returns cannot be listed.
        // An allow list that the user wrote goes on applying to them.
        if draft.policy.for_server(server).resources.uris.allow.is_empty() {
            draft.set(&under(server, &["resources", "allow_in_results"]), true)?;
        }
        let keeps_results = draft.policy.for_server(server).resources.allow_in_results;
        notes.push(if keeps_results {
            "Resources that an allowed tool or prompt returns will pass, unless a deny list names them.".into()
        } else {
            "The policy already lists the resources that it allows, so those that a tool returns are removed unless they are listed. \
             To keep them, set `allow_in_results: true` under `resources`.".into()
        });
        // An empty list of URIs would leave every URI of an allowed scheme open.
        if lists[2].1.is_empty() && !draft.policy.for_server(server).resources.allow_schemes.is_empty() {
            draft.set(&under(server, &["resources", "allow_schemes"]), json!([]))?;
        }
        for (listed, wanted) in lists {
            let path = under(server, &[listed.key(), "allow"]);
            let present = listed.written(&draft.policy, server).allow;
            if present.is_none() && wanted.is_empty() {
                draft.set(&path, json!([]))?;
            }
            let present: Vec<_> = present.iter().flatten().map(Glob::to_string).collect();
            let wanted = Vec::from_iter(wanted);
            let is_blocked = |draft: &Draft, item| listed.judge(draft.judge(server), item).action == Action::Block;
            let mut freed: Vec<_> = wanted
                .iter()
                .map(String::as_str)
                .filter(|item| is_blocked(draft, item))
                .collect();
            draft.replace_list(&path, &present, &wanted)?;
            draft.set(&under(server, &[listed.key(), "strict"]), true)?;
            // The server's own list replaces the general one, which may have been narrower.
            freed.retain(|item| !is_blocked(draft, item));
            if !freed.is_empty() {
                let count = counted(freed.len(), listed.noun());
                notes.push(format!(
                    "This allows {count} that the policy blocks now: {}.",
                    freed.join(", ")
                ));
            }
            let known = if listed == Listed::Tools { known_tools } else { &[] };
            block_the_rest(draft, listed, server, &wanted, known, notes);
        }
        Ok(format!("Limit {server} to {tools}, {prompts} and {resources}"))
    }
}

/// An ask list or an exception lets through what an allow list leaves out. This blocks each such name that is known,
/// and notes the patterns that may fit others.
fn block_the_rest(
    draft: &mut Draft,
    listed: Listed,
    server: &str,
    wanted: &[String],
    known: &[String],
    notes: &mut Vec<String>,
) {
    let policy = draft.policy.for_server(server);
    let noun = listed.noun();
    let mut names = BTreeSet::from_iter(known.iter().cloned());
    for pattern in &listed.effective(policy).ask {
        match plain_name(pattern) {
            Some(name) => drop(names.insert(name.into())),
            None => notes.push(format!(
                "A new {noun} that fits “{pattern}” on the ask list will be asked about, not blocked."
            )),
        }
    }
    let lifted = ["allow", "default-deny"].map(|list| format!("{}.{list}", listed.key()));
    let applies = |exception: &&Exception| {
        let names_server = |pattern: &Glob| section_keys(server).any(|key| pattern.is_match(key));
        lifted.contains(&exception.rule) && exception.server.as_ref().is_none_or(names_server)
    };
    for exception in policy.exceptions.iter().filter(applies) {
        let mut patterns = exception.pattern.iter().chain(&exception.tool);
        match patterns.find_map(plain_name) {
            Some(name) => drop(names.insert(name.into())),
            None => notes.push(format!(
                "An exception to {} still lets each new {noun} that it fits through.",
                exception.rule
            )),
        }
    }
    let wanted: Vec<_> = wanted.iter().filter_map(|pattern| Glob::new(pattern).ok()).collect();
    names.retain(|name| !wanted.iter().any(|pattern| pattern.is_match(name)));
    for name in names {
        if draft.set_listed(listed, server, &name, Action::Block).is_err() {
            notes.push(format!(
                "The {noun} {name} is not blocked, as an exception in the policy allows it."
            ));
        }
    }
}
