//! Protects and unprotects the remote servers of one file. Each is a change of its own, so that each can be undone exactly.

use std::collections::BTreeSet;

use crate::discover::{ConfigFile, Found};
use crate::document::Edit;
use crate::draft::Draft;
use crate::entry::{Entry, Target, entries};
use crate::routing::{Records, Routing, spelling};
use crate::{FileProblem, HostOperation, HostSelection, Hosts, ServerStatus, disk};

/// How many servers are asked about OAuth at once.
const PROBES_AT_ONCE: usize = 16;

enum Step {
    /// Takes the firewall out of the entry.
    HandBack,
    /// Makes it a bridge with these further flags, whatever it is now.
    Bridge(Vec<String>),
    Route,
}

impl Hosts {
    pub(crate) fn protect_remote_servers(
        &self,
        file: &ConfigFile,
        selection: &HostSelection,
        records: &mut Records,
        draft: &mut Draft,
    ) -> Result<(), FileProblem> {
        let mut steps = Vec::new();
        for (index, entry) in entries(file, &draft.document).iter().enumerate() {
            if let Some((verb, step)) = self
                .step_to_protect(entry, records)
                .filter(|_| selection.has_entry(entry))
            {
                if matches!(verb, "bridge" | "take over") {
                    records.ledger.note_protected(entry);
                }
                draft.summary.push(format!("{verb} {}", entry.label));
                steps.push((index, step));
            }
        }
        for (index, step) in steps {
            match step {
                Step::HandBack => self.hand_back(file, index, records, draft)?,
                Step::Bridge(flags) => {
                    self.hand_back(file, index, records, draft)?;
                    self.bridge(file, &mut draft.document, index, &flags, &mut records.ledger)?;
                }
                Step::Route => {
                    let edit = entries(file, &draft.document)
                        .get(index)
                        .and_then(|entry| self.route(records, entry));
                    draft.document.edit(edit.into_iter().collect())?;
                }
            }
        }
        Ok(())
    }

    fn step_to_protect(&self, entry: &Entry<'_>, records: &Records) -> Option<(&'static str, Step)> {
        entry.url()?;
        let status = self.status(entry, records);
        if status.must_hand_back {
            return Some(("hand back", Step::HandBack));
        }
        if let Some(bridge) = entry.bridge() {
            let is_outdated = matches!(status.status, ServerStatus::Broken | ServerStatus::Unprotected);
            let needs_repair = bridge.is_by_protect() && (is_outdated || entry.label != entry.wanted_label);
            return needs_repair.then(|| ("repair", Step::Bridge(bridge.flags.clone())));
        }
        let routes = self.options.routes_remote_servers;
        let verb = match self.routing_of(entry, records) {
            _ if status.status == ServerStatus::Unreachable => return None,
            Routing::UserWritten { .. } | Routing::Lost => return None,
            Routing::Go { .. } => "take over",
            Routing::Direct if routes => "route",
            Routing::Direct => "bridge",
            Routing::Ours { works: true, .. } if routes => return None,
            Routing::Ours { .. } if routes => "repair",
            Routing::Ours { .. } => "replace the route of",
        };
        match routes {
            true => records.can_route.then_some((verb, Step::Route)),
            false => Some((verb, Step::Bridge(Vec::new()))),
        }
    }

    pub(crate) fn unprotect_remote_servers(
        &self,
        file: &ConfigFile,
        selection: &HostSelection,
        records: &Records,
        draft: &mut Draft,
    ) -> Result<(), FileProblem> {
        let mut chosen = Vec::new();
        for (index, entry) in entries(file, &draft.document).iter().enumerate() {
            let routing = self.routing_of(entry, records);
            let is_ours = entry.is_rewritten(&routing) || (self.options.unwrap_go && routing.route().is_some());
            if is_ours && entry.url().is_some() && selection.has_entry(entry) {
                let verb = if entry.bridge().is_some() {
                    "unbridge"
                } else {
                    "unroute"
                };
                draft.summary.push(format!("{verb} {}", entry.label));
                chosen.push(index);
            }
        }
        // The last change is undone first, as the tables of two entries may be interleaved.
        chosen
            .into_iter()
            .rev()
            .try_for_each(|index| self.hand_back(file, index, records, draft))
    }

    /// Points the file's entry number `index` straight at its server.
    fn hand_back(
        &self,
        file: &ConfigFile,
        index: usize,
        records: &Records,
        draft: &mut Draft,
    ) -> Result<(), FileProblem> {
        let unroute = |entry: &Entry<'_>| {
            let Target::Remote { url } = entry.target else {
                return None;
            };
            let routing = self.routing_of(entry, records);
            let (id, upstream) = routing.route()?;
            Some(Edit::replace(url.span.clone(), spelling(records, entry, id, upstream)))
        };
        let edit = entries(file, &draft.document).get(index).and_then(unroute);
        match edit {
            Some(edit) => draft.document.edit(vec![edit]),
            None => self.unbridge(file, &mut draft.document, index, &records.ledger),
        }
    }

    /// Asks what only the network can tell, before protect changes a remote entry. Returns what stands in the way.
    pub(crate) fn ask_network(
        &self,
        operation: &HostOperation,
        found: &Found,
        records: &mut Records,
    ) -> Option<FileProblem> {
        let mut changes_any = false;
        let mut urls = BTreeSet::new();
        for file in found
            .files
            .iter()
            .filter(|file| operation.protects() && operation.touches(file))
        {
            let Ok(document) = disk::document(&file.path) else {
                continue;
            };
            for entry in entries(file, &document)
                .iter()
                .filter(|entry| operation.selection().has_entry(entry))
            {
                let step = self.step_to_protect(entry, records);
                let Some((url, (_, Step::Bridge(_) | Step::Route))) = entry.direct_url().zip(step) else {
                    continue;
                };
                changes_any = true;
                let routing = self.routing_of(entry, records);
                let url = routing.route().map_or(url, |(_, upstream)| upstream);
                if !entry.sends_credentials() && !crate::variables::has_any(url) {
                    urls.insert(url.to_owned());
                }
            }
        }
        records.ledger.sign_in.extend(self.wanting_sign_in(urls));
        let problem = (changes_any && self.options.routes_remote_servers).then(|| self.unusable_address())??;
        records.can_route = false;
        Some(problem)
    }

    /// Most OAuth servers are plain URLs in a config, so only asking them tells.
    fn wanting_sign_in(&self, urls: BTreeSet<String>) -> Vec<String> {
        let Some(wants_sign_in) = self.options.wants_sign_in else {
            return Vec::new();
        };
        let mut wanting = Vec::new();
        for batch in Vec::from_iter(urls).chunks(PROBES_AT_ONCE) {
            std::thread::scope(|scope| {
                let probes: Vec<_> = batch
                    .iter()
                    .map(|url| scope.spawn(move || wants_sign_in(url).then(|| url.clone())))
                    .collect();
                wanting.extend(probes.into_iter().filter_map(|probe| probe.join().ok().flatten()));
            });
        }
        wanting
    }

    /// Records that a bridged server has asked for a sign-in, so that protect leaves it with its host from now on.
    pub fn note_sign_in(&self, server: &str) -> Result<(), FileProblem> {
        let url = self.launch(server).and_then(|launch| launch.url);
        let _lock = crate::lock(&self.home)?;
        let mut ledger = crate::ledger::Ledger::load(&self.ledger_file())?;
        ledger.sign_in.extend(url);
        ledger.save(&self.ledger_file())
    }
}
