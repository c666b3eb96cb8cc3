//! The log by agent session.

use af_engine::Event;
use rusqlite::params_from_iter;
use serde::Serialize;
use ts_rs::TS;

use super::events::{HIJACK_HELD, MASKED, SAVED};
use super::{Db, Filter, Page, format_time};
use crate::error::Result;

const IS_CALL: &str = r#"(holds(rest, '"direction":"client->server"')
    AND NOT holds(rest, '"transport":"system"') AND NOT holds(rest, '"transport":"egress"'))"#;
const FROM_SANDBOX: &str = r#"holds(rest, '"contained":true')"#;
const STARTS_SANDBOX: &str = r#"(method = 'run' AND holds(rest, '"transport":"system"'))"#;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, TS)]
pub struct SessionSummary {
    pub id: String,
    pub host: String,
    /// The project, or else the folder, in which it began.
    pub project: String,
    /// The times of its first and last events, in RFC 3339.
    pub started: String,
    pub ended: String,
    pub calls: u32,
    /// What was blocked, or refused when the user was asked.
    pub stopped: u32,
    #[serde(flatten)]
    pub highlights: Highlights,
    /// Whether `run` started it, and every call came from inside the sandbox.
    pub contained: bool,
}

/// Each is the number of events that the [`Filter`] key of the same name selects.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, TS)]
pub struct Highlights {
    /// Calls whose losses were saved first.
    pub saved: u32,
    /// Results in which secrets were kept from the model.
    pub masked: u32,
    /// Calls that were held because outside text chose them.
    pub hijacks: u32,
}

impl Highlights {
    fn columns() -> String {
        [SAVED, MASKED, HIJACK_HELD].map(count_where).join(", ")
    }

    fn read(row: &rusqlite::Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            saved: row.get(0)?,
            masked: row.get(1)?,
            hijacks: row.get(2)?,
        })
    }
}

impl Db {
    pub fn highlights(&self, filter: &Filter) -> Result<Highlights> {
        let (condition, values) = self.condition(filter);
        let sql = format!("SELECT {} FROM events WHERE {condition}", Highlights::columns());
        Ok(self
            .connection
            .query_row(&sql, params_from_iter(values), Highlights::read)?)
    }

    /// The sessions in which something happened, the most recently active first.
    pub fn sessions(&self, limit: usize) -> Result<Vec<SessionSummary>> {
        let sql = "SELECT session FROM events WHERE session IS NOT NULL GROUP BY session ORDER BY max(seq) DESC";
        let ids: Vec<String> = self.select(sql, [], |row| row.get(0))?;
        ids.iter()
            .filter_map(|id| self.session(id).transpose())
            .take(limit)
            .collect()
    }

    /// `None` if the log holds nothing of it but handshakes and lists.
    pub fn session(&self, id: &str) -> Result<Option<SessionSummary>> {
        let (condition, values) = self.condition(&of_session(id));
        let is_uncontained_call = format!("{IS_CALL} AND NOT {FROM_SANDBOX}");
        let counts = [IS_CALL, "decision = 'blocked'"].map(count_where).join(", ");
        let contained = format!(
            "{} AND NOT {}",
            count_where(STARTS_SANDBOX),
            count_where(&is_uncontained_call)
        );
        let highlights = Highlights::columns();
        let sql = format!(
            "SELECT {highlights}, {counts}, {contained}, max(host), min(at), max(at) FROM events WHERE {condition} HAVING count(*) > 0"
        );
        let found = self.select(&sql, params_from_iter(&values), |row| {
            Ok(SessionSummary {
                id: id.into(),
                highlights: Highlights::read(row)?,
                calls: row.get(3)?,
                stopped: row.get(4)?,
                contained: row.get(5)?,
                host: row.get(6)?,
                started: format_time(row.get(7)?),
                ended: format_time(row.get(8)?),
                project: String::new(),
            })
        })?;
        let Some(summary) = found.into_iter().next() else {
            return Ok(None);
        };
        let sql = format!("SELECT folder FROM events WHERE {condition} AND folder != '' ORDER BY seq LIMIT 1");
        let project = self.select(&sql, params_from_iter(&values), |row| row.get(0))?.pop();
        Ok(Some(SessionSummary {
            project: project.unwrap_or_default(),
            ..summary
        }))
    }

    /// A page of a session's events, oldest first, without handshakes and lists.
    pub fn session_events(&self, id: &str, after: i64, limit: u32) -> Result<Vec<Event>> {
        self.events(&of_session(id), Page::After { seq: after, limit })
    }

    /// The id that is `start`, or else the first few that begin with it.
    pub fn session_ids(&self, start: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT session FROM events WHERE session >= ?1 AND session < ?1 || char(0x10ffff)
                   ORDER BY session LIMIT 5";
        let mut ids: Vec<String> = self.select(sql, [start], |row| row.get(0))?;
        if ids.first().is_some_and(|first| first == start) {
            ids.truncate(1);
        }
        Ok(ids)
    }
}

fn of_session(id: &str) -> Filter {
    Filter {
        session: id.into(),
        hide_routine: true,
        ..Filter::default()
    }
}

fn count_where(test: &str) -> String {
    format!("count(*) FILTER (WHERE {test})")
}
