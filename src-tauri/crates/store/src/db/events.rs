//! Storing, finding and dropping events.

use std::mem::take;

use af_engine::{Decision, Event};
use jiff::{SignedDuration, Timestamp};
use rusqlite::types::{Type, Value};
use rusqlite::{params, params_from_iter};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Db, format_time};
use crate::error::Result;
use crate::{Retention, scrub};

/// Leaves out our own routine notices, such as "Policy saved", which are no allowed traffic. The first two tests are
/// for speed, and only the last is beyond a peer's reach.
const NOT_ROUTINE: &str = r#"NOT (server = '' AND decision = 'allowed' AND instr(rest, '"transport":"system"'))"#;

/// Every part that is set must match. An empty text or list matches everything.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Filter {
    /// Words that must all occur somewhere in the event, ignoring ASCII case.
    pub search: String,
    /// Any of these. The firewall's own routine notices do not count as allowed.
    pub decisions: Vec<Decision>,
    pub host: String,
    pub server: String,
    pub method: String,
    /// The tool or prompt.
    pub name: String,
    /// An event's `policyRule`.
    pub rule: String,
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

/// A scrubbed event, split into the columns that filters read and the rest.
pub(crate) struct Row {
    at: i64,
    decision: Decision,
    host: String,
    server: String,
    method: String,
    name: String,
    rule: String,
    words: String,
    arguments: String,
    rest: String,
}

impl Row {
    pub(crate) fn new(at: Timestamp, mut event: Event) -> Self {
        scrub(&mut event);
        Self {
            at: at.as_millisecond(),
            decision: event.decision,
            words: searchable_words(&event),
            host: take(&mut event.host),
            server: take(&mut event.server),
            method: take(&mut event.method),
            name: take(&mut event.name),
            rule: take(&mut event.policy_rule),
            arguments: take(&mut event.arguments),
            rest: serde_json::to_string(&event).unwrap_or_default(),
        }
    }
}

/// One text, since one search a row is far quicker than one a column.
fn searchable_words(event: &Event) -> String {
    let Event {
        host,
        server,
        method,
        name,
        uri,
        reason,
        detail,
        policy_rule,
        suspicion_excerpt,
        ..
    } = event;
    let texts = [
        host,
        server,
        method,
        name,
        uri,
        reason,
        detail,
        policy_rule,
        suspicion_excerpt,
    ];
    let offence = event.offence.iter().map(|offence| &offence.marked);
    let mut words = String::with_capacity(96);
    for text in texts
        .into_iter()
        .chain(&event.suspicion_flags)
        .chain(offence)
        .filter(|text| !text.is_empty())
    {
        words.push_str(text);
        words.push(' ');
    }
    words
}

impl Filter {
    /// A `WHERE` condition, and the values of its placeholders.
    pub(super) fn condition(&self) -> (String, Vec<Value>) {
        let mut sql = String::from("TRUE");
        let mut values = Vec::new();
        if !self.decisions.is_empty() {
            let names: Vec<_> = self
                .decisions
                .iter()
                .map(|decision| format!("'{}'", decision.as_str()))
                .collect();
            sql += &format!(" AND decision IN ({}) AND {NOT_ROUTINE}", names.join(","));
        }
        let Self {
            host,
            server,
            method,
            name,
            rule,
            ..
        } = self;
        for (column, text) in [
            ("host", host),
            ("server", server),
            ("method", method),
            ("name", name),
            ("rule", rule),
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
            sql += " AND has_words(?, words, arguments)";
            values.push(self.search.clone().into());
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
            let mut insert = db.prepare_cached("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
            for Row {
                at,
                decision,
                host,
                server,
                method,
                name,
                rule,
                words,
                arguments,
                rest,
            } in rows
            {
                insert.execute(params![
                    at,
                    decision.as_str(),
                    host,
                    server,
                    method,
                    name,
                    rule,
                    words,
                    arguments,
                    rest
                ])?;
            }
            Ok(db.last_insert_rowid())
        })
    }

    pub fn events(&self, filter: &Filter, page: Page) -> Result<Vec<Event>> {
        let (condition, mut values) = filter.condition();
        let (side, order, seq, limit) = match page {
            Page::Latest { limit } => ("<", "DESC", i64::MAX, limit),
            Page::Before { seq, limit } => ("<", "DESC", seq, limit),
            Page::After { seq, limit } => (">", "ASC", seq, limit),
        };
        values.extend([Value::from(seq), Value::from(limit)]);
        let sql = format!(
            "SELECT rest, seq, at, host, server, method, name, rule, arguments FROM events
             WHERE {condition} AND seq {side} ? ORDER BY seq {order} LIMIT ?"
        );
        self.select(&sql, params_from_iter(values), |row| {
            let rest = serde_json::from_str(row.get_ref(0)?.as_str()?)
                .map_err(|error| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into()))?;
            Ok(Event {
                seq: row.get(1)?,
                ts: format_time(row.get(2)?),
                host: row.get(3)?,
                server: row.get(4)?,
                method: row.get(5)?,
                name: row.get(6)?,
                policy_rule: row.get(7)?,
                arguments: row.get(8)?,
                ..rest
            })
        })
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
        let (condition, mut values) = filter.condition();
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

    /// Drops what is past the limits. `EventLog` does so as it goes; call this when the limits change.
    /// The newest event always stays, so that `seq` never starts again.
    pub fn prune(&self, retention: Retention) -> Result<()> {
        let max_age = SignedDuration::from_hours(24 * i64::from(retention.max_days));
        let oldest = Timestamp::now()
            .checked_sub(max_age)
            .unwrap_or(Timestamp::MIN)
            .as_millisecond();
        let last = self.last_seq()?;
        let sql = "DELETE FROM events WHERE seq < ifnull(
                     (SELECT seq FROM events WHERE seq > ?1 AND at >= ?2 ORDER BY seq LIMIT 1), ?3)";
        self.write(|db| {
            db.prepare_cached(sql)?
                .execute([last - i64::from(retention.max_events), oldest, last])
        })
        .map(drop)
    }
}
