//! Summaries of the log. Each is one scan, tallied here because SQLite would sort for every `GROUP BY`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use af_engine::Decision;
use rusqlite::params_from_iter;
use serde::Serialize;
use ts_rs::TS;

use super::{Db, Filter, format_time};
use crate::error::Result;

const TOP: usize = 10;
const DECISIONS: [Decision; 4] = [
    Decision::Allowed,
    Decision::Flagged,
    Decision::WouldBlock,
    Decision::Blocked,
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, TS)]
pub struct Counts {
    pub allowed: u32,
    pub flagged: u32,
    pub would_block: u32,
    pub blocked: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Bucket {
    /// RFC 3339, a whole number of bucket widths after 1970.
    pub start: String,
    pub counts: Counts,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Tally {
    pub key: String,
    pub count: u32,
}

/// The top lists count what was blocked or would have been, most first.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, TS)]
pub struct Stats {
    pub totals: Counts,
    /// Oldest first. Empty buckets are left out.
    pub buckets: Vec<Bucket>,
    pub top_rules: Vec<Tally>,
    pub top_tools: Vec<Tally>,
    pub top_servers: Vec<Tally>,
    pub top_methods: Vec<Tally>,
}

/// The values that occur in the log, for a filter's menus.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, TS)]
pub struct Facets {
    pub hosts: BTreeSet<String>,
    pub servers: BTreeSet<String>,
    pub methods: BTreeSet<String>,
    pub rules: BTreeSet<String>,
}

/// What has been seen of one server of one host.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Traffic {
    pub host: String,
    pub server: String,
    pub events: u32,
    /// RFC 3339.
    pub last_seen: String,
}

impl Counts {
    fn add(&mut self, decision: Decision) {
        *match decision {
            Decision::Allowed => &mut self.allowed,
            Decision::Flagged => &mut self.flagged,
            Decision::WouldBlock => &mut self.would_block,
            Decision::Blocked => &mut self.blocked,
        } += 1;
    }
}

impl Db {
    pub fn stats(&self, filter: &Filter, bucket_width: Duration) -> Result<Stats> {
        let width = i64::try_from(bucket_width.as_millis()).unwrap_or(i64::MAX).max(1);
        let mut totals = Counts::default();
        let mut buckets = BTreeMap::<i64, Counts>::new();
        let mut tallies: [BTreeMap<String, u32>; 4] = Default::default();
        // Naming the decisions leaves out routine notices, so that a total is what its filter lists.
        let decisions = if filter.decisions.is_empty() {
            DECISIONS.into()
        } else {
            filter.decisions.clone()
        };
        let filter = Filter {
            decisions,
            ..filter.clone()
        };
        self.scan("rule, name, server, method, at, decision", &filter, |row| {
            let (at, decision): (i64, _) = (row.get(4)?, decision_named(row.get_ref(5)?.as_str()?));
            totals.add(decision);
            buckets.entry(at - at.rem_euclid(width)).or_default().add(decision);
            if matches!(decision, Decision::Blocked | Decision::WouldBlock) {
                for (column, tally) in tallies.iter_mut().enumerate() {
                    *tally.entry(row.get(column)?).or_default() += 1;
                }
            }
            Ok(())
        })?;
        let buckets = buckets
            .into_iter()
            .map(|(start, counts)| Bucket {
                start: format_time(start),
                counts,
            })
            .collect();
        let [top_rules, top_tools, top_servers, top_methods] = tallies.map(top);
        Ok(Stats {
            totals,
            buckets,
            top_rules,
            top_tools,
            top_servers,
            top_methods,
        })
    }

    pub fn facets(&self) -> Result<Facets> {
        let mut sets: [BTreeSet<String>; 4] = Default::default();
        self.scan("host, server, method, rule", &Filter::default(), |row| {
            for (column, set) in sets.iter_mut().enumerate() {
                let value = row.get_ref(column)?.as_str()?;
                if !value.is_empty() && !set.contains(value) {
                    set.insert(value.into());
                }
            }
            Ok(())
        })?;
        let [hosts, servers, methods, rules] = sets;
        Ok(Facets {
            hosts,
            servers,
            methods,
            rules,
        })
    }

    pub fn traffic(&self) -> Result<Vec<Traffic>> {
        let mut seen = BTreeMap::<(String, String), (u32, i64)>::new();
        self.scan("host, server, at", &Filter::default(), |row| {
            let (events, last) = seen.entry((row.get(0)?, row.get(1)?)).or_default();
            *events += 1;
            *last = row.get::<_, i64>(2)?.max(*last);
            Ok(())
        })?;
        let traffic = |((host, server), (events, last))| Traffic {
            host,
            server,
            events,
            last_seen: format_time(last),
        };
        Ok(seen.into_iter().map(traffic).collect())
    }

    fn scan(
        &self,
        columns: &str,
        filter: &Filter,
        visit: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<()>,
    ) -> Result<()> {
        let (condition, values) = self.condition(filter);
        self.select(
            &format!("SELECT {columns} FROM events WHERE {condition}"),
            params_from_iter(values),
            visit,
        )
        .map(drop)
    }
}

fn decision_named(name: &str) -> Decision {
    DECISIONS
        .into_iter()
        .find(|decision| decision.as_str() == name)
        .unwrap_or_default()
}

fn top(counts: BTreeMap<String, u32>) -> Vec<Tally> {
    let mut tallies: Vec<_> = counts
        .into_iter()
        .filter(|(key, _)| !key.is_empty())
        .map(|(key, count)| Tally { key, count })
        .collect();
    tallies.sort_by_key(|tally| std::cmp::Reverse(tally.count));
    tallies.truncate(TOP);
    tallies
}
