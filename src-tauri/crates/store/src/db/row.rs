//! An event as it is stored.

use std::mem::take;

use af_engine::event::ANSWER;
use af_engine::{Approval, Decision, Event, Transport};
use jiff::Timestamp;
use rusqlite::types::Type;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::format_time;
use crate::scrub;

/// The columns that [`read_event`] needs, in its order.
pub(super) const EVENT_COLUMNS: &str = "rest, seq, at, host, server, method, name, rule, arguments";

/// A scrubbed event, split into the columns that filters read and the rest.
#[derive(Serialize, Deserialize)]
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

    /// Without a `seq` it gets the next.
    pub(super) fn insert(&self, db: &Connection, seq: Option<i64>) -> rusqlite::Result<()> {
        let sql = "INSERT INTO events (seq, at, decision, host, server, method, name, rule, words, arguments, rest)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let values = params![
            seq,
            self.at,
            self.decision.as_str(),
            self.host,
            self.server,
            self.method,
            self.name,
            self.rule,
            self.words,
            self.arguments,
            self.rest
        ];
        db.prepare_cached(sql)?.execute(values)?;
        if self.method == ANSWER {
            self.settle_its_call(db)?;
        }
        Ok(())
    }

    /// A call that went to a host's own prompt gets the real answer, and reads like one that we asked about.
    fn settle_its_call(&self, db: &Connection) -> rusqlite::Result<()> {
        let answer: Event = serde_json::from_str(&self.rest).unwrap_or_default();
        let (approval, decision) = match (answer.transport, answer.approval) {
            (Transport::Hook, Some(Approval::Approved)) => ("approved", Decision::Allowed),
            (Transport::Hook, Some(Approval::Denied)) => ("denied", Decision::Blocked),
            _ => return Ok(()),
        };
        // A no is only inferred from silence, so a late yes corrects it.
        let sql = "UPDATE events SET decision = ?1, rest = json_set(rest, '$.decision', ?1, '$.approval', ?2)
                   WHERE seq = (SELECT seq FROM events WHERE session = ?3 AND method != ?4 AND rest ->> 'call' = ?5
                                AND rest ->> 'approval' IN ('deferred', 'denied') ORDER BY seq DESC LIMIT 1)";
        let values = params![decision.as_str(), approval, answer.session, ANSWER, answer.call];
        db.execute(sql, values).map(drop)
    }
}

pub(super) fn read_event(row: &rusqlite::Row<'_>) -> rusqlite::Result<Event> {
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
