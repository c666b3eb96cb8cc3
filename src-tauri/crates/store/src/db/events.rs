//! Storing and finding events.

use std::collections::BTreeMap;

use af_engine::{Decision, Event};
use jiff::Timestamp;
use memchr::memmem::Finder;
use rusqlite::functions::FunctionFlags;
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::retention::Expired;
use super::row::{EVENT_COLUMNS, read_event};
use super::{Db, Row, search};
use crate::error::Result;

/// Our own notices and the user's switches, such as "Policy saved", and a host's report of an answer. None is a decision
/// on traffic. A peer can choose the method but not the transport, which is tested last as it is slow.
const OWN_NOTICE: &str = r#"(
    (server = '' AND (decision = 'allowed' OR method GLOB 'firewall/*') AND holds(rest, '"transport":"system"'))
    OR (method = 'answer' AND holds(rest, '"transport":"hook"')))"#;
/// Handshakes, lists and notifications that passed, and answers, which their calls show.
const ROUTINE: &str = r#"(decision = 'allowed' AND (
    method IN ('initialize', 'server/discover', 'ping', 'logging/setLevel', 'subscriptions/listen')
    OR method GLOB '*/list' OR method GLOB 'notifications/*'
    OR (method = 'answer' AND holds(rest, '"transport":"hook"'))))"#;
/// A quote inside a JSON string is escaped, so these match only our own keys.
pub(super) const SAVED: &str = r#"holds(rest, '"saved":')"#;
pub(super) const MASKED: &str = r#"holds(rest, '"masked":')"#;
/// One that was only flagged or observed was not held.
pub(super) const HIJACK_HELD: &str = r#"(rule != '' AND (rule = 'hijack' OR holds(rest, '"rule":"hijack"'))
    AND (decision = 'blocked' OR holds(rest, '"approval":')))"#;

/// Every part that is set must match. An empty text or list matches everything.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Filter {
    /// Words that must all occur somewhere in the event, ignoring ASCII case.
    pub search: String,
    /// The names of rules and hosts, by their ids. The search finds an event by these too.
    #[serde(skip)]
    pub names: BTreeMap<String, String>,
    /// The user's home folder, for which a search may say `~`.
    #[serde(skip)]
    pub home: String,
    /// Any of these. The firewall's own notices and the user's switches are then left out.
    pub decisions: Vec<Decision>,
    pub host: String,
    pub server: String,
    pub method: String,
    /// The tool or prompt.
    pub name: String,
    /// An event's `policyRule`.
    pub rule: String,
    /// The agent session.
    pub session: String,
    /// The folder in which the call was made.
    pub folder: String,
    /// Leaves out the handshakes, lists and notifications that passed.
    pub hide_routine: bool,
    /// Only calls whose losses were saved first.
    pub saved: bool,
    /// Only results in which secrets were masked.
    pub masked: bool,
    /// Only calls that were held as hijacks.
    pub hijacks: bool,
    #[ts(type = "string | null")]
    pub since: Option<Timestamp>,
    /// Not included.
    #[ts(type = "string | null")]
    pub until: Option<Timestamp>,
}

/// Which of the matching events to return.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Page {
    /// Newest first.
    Latest { limit: u32 },
    /// Older than `seq`, newest first.
    Before { seq: i64, limit: u32 },
    /// Newer than `seq`, oldest first.
    After { seq: i64, limit: u32 },
}

/// Adds the SQL function `holds(text, part)`. SQLite's own `instr` goes through a text byte by byte.
pub(super) fn register_holds(connection: &Connection) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    connection.create_scalar_function(c"holds", 2, flags, |call| {
        let part = call.get_or_create_aux(1, |part| part.as_bytes().map(|part| Finder::new(part).into_owned()))?;
        Ok(part.find(call.get_raw(0).as_bytes().unwrap_or_default()).is_some())
    })
}

impl Filter {
    /// A `WHERE` condition, and the values of its placeholders.
    fn condition(&self) -> (String, Vec<Value>) {
        let mut sql = String::from("TRUE");
        let mut values = Vec::new();
        if !self.decisions.is_empty() {
            let names: Vec<_> = self
                .decisions
                .iter()
                .map(|decision| format!("'{}'", decision.as_str()))
                .collect();
            sql += &format!(" AND decision IN ({}) AND NOT {OWN_NOTICE}", names.join(","));
        }
        if self.hide_routine {
            sql += &format!(" AND NOT {ROUTINE}");
        }
        for (is_wanted, test) in [(self.saved, SAVED), (self.masked, MASKED), (self.hijacks, HIJACK_HELD)] {
            if is_wanted {
                sql += &format!(" AND {test}");
            }
        }
        for (column, text) in [
            ("host", &self.host),
            ("server", &self.server),
            ("method", &self.method),
            ("name", &self.name),
            ("rule", &self.rule),
            ("session", &self.session),
            ("folder", &self.folder),
        ] {
            if !text.is_empty() {
                sql += &format!(" AND {column} = ?");
                values.push(text.clone().into());
            }
        }
        for (test, time) in [(" AND at >= ?", self.since), (" AND at < ?", self.until)] {
            if let Some(time) = time {
                sql += test;
                values.push(time.as_millisecond().into());
            }
        }
        if !self.search.is_empty() {
            sql += &format!(" AND {}", search::CONDITION);
            values.push(self.search.clone().into());
            values.push(serde_json::to_string(&self.names).unwrap_or_default().into());
            values.push(self.home.clone().into());
        }
        (sql, values)
    }
}

impl Db {
    /// Scrubs and stores events at once; an event without a `ts` gets the present. Traffic goes through `EventLog`.
    pub fn append(&self, events: impl IntoIterator<Item = Event>) -> Result<()> {
        let row = |event: Event| Row::new(event.ts.parse().unwrap_or_else(|_| Timestamp::now()), event);
        self.insert(&events.into_iter().map(row).collect::<Vec<_>>()).map(drop)
    }

    /// Returns the last row's `seq`.
    pub(crate) fn insert(&self, rows: &[Row]) -> Result<i64> {
        self.write(|db| {
            rows.iter().try_for_each(|row| row.insert(db, None))?;
            Ok(db.last_insert_rowid())
        })
    }

    pub fn events(&self, filter: &Filter, page: Page) -> Result<Vec<Event>> {
        let (condition, mut values) = self.condition(filter);
        let (side, order, seq, limit) = match page {
            Page::Latest { limit } => ("<", "DESC", i64::MAX, limit),
            Page::Before { seq, limit } => ("<", "DESC", seq, limit),
            Page::After { seq, limit } => (">", "ASC", seq, limit),
        };
        values.extend([Value::from(seq), Value::from(limit)]);
        let sql = format!(
            "SELECT {EVENT_COLUMNS} FROM events WHERE {condition} AND seq {side} ? ORDER BY seq {order} LIMIT ?"
        );
        self.select(&sql, params_from_iter(values), read_event)
    }

    pub fn event(&self, seq: i64) -> Result<Option<Event>> {
        let next = self.events(
            &Filter::default(),
            Page::After {
                seq: seq.saturating_sub(1),
                limit: 1,
            },
        )?;
        Ok(next.into_iter().find(|event| event.seq == seq))
    }

    pub fn count(&self, filter: &Filter) -> Result<u32> {
        self.count_before(filter, i64::MAX)
    }

    /// How many matches are older than `seq`.
    pub fn count_before(&self, filter: &Filter, seq: i64) -> Result<u32> {
        let (condition, mut values) = self.condition(filter);
        values.push(seq.into());
        let sql = format!("SELECT count(*) FROM events WHERE {condition} AND seq < ?");
        Ok(self
            .connection
            .query_row(&sql, params_from_iter(values), |row| row.get(0))?)
    }

    /// The newest event's `seq`, or 0. Cheap enough to poll.
    pub fn last_seq(&self) -> Result<i64> {
        Ok(self
            .connection
            .prepare_cached("SELECT ifnull(max(seq), 0) FROM events")?
            .query_row([], |row| row.get(0))?)
    }

    /// A `WHERE` condition for the matches that have not expired, and the values of its placeholders.
    pub(super) fn condition(&self, filter: &Filter) -> (String, Vec<Value>) {
        let (mut sql, mut values) = filter.condition();
        if let Some(Expired { seq, time }) = self.hidden {
            sql += " AND (seq >= ? OR at >= ?)";
            values.extend([Value::from(seq), Value::from(time)]);
        }
        (sql, values)
    }
}
