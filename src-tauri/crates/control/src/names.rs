//! The words that the window shows in place of ids. Search finds events by them too.

use std::collections::BTreeMap;

use af_engine::rules;
use af_store::Filter;

use crate::Control;
use crate::failure::Result;

/// What can decide besides a built-in rule or a rule of the user's own.
const CAUSES: [(&str, &str); 7] = [
    ("pipeline", "Unreadable message"),
    ("semantic", "High risk score"),
    ("inspection", "Suspicious text"),
    ("pinning", "Changed tool"),
    ("masking", "Secret masked"),
    ("secret_exposed", "Secret exposed"),
    (af_proxy::contain::HOSTS_RULE, "Host not granted"),
];

impl Control {
    pub fn rule_names(&self) -> Result<BTreeMap<String, String>> {
        let built_in = rules::catalog()
            .iter()
            .map(|rule| (rule.id.clone(), rule.title.clone()));
        Ok(built_in
            .chain(CAUSES.map(|(id, name)| (id.into(), name.into())))
            .collect())
    }

    /// `filter`, with a search that also knows rules and hosts by their names, and the home folder as `~`.
    pub fn with_names(&self, mut filter: Filter) -> Result<Filter> {
        if !filter.search.is_empty() {
            filter.names = self.rule_names()?;
            filter.home = self.machine().home;
            let scan = self.current_scan();
            filter
                .names
                .extend(scan.hosts.iter().map(|host| (host.id.clone(), host.name.clone())));
        }
        Ok(filter)
    }
}
