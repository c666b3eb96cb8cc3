//! Reading the log in order from a place that is remembered elsewhere.

use af_engine::Event;
use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};

use super::Db;
use super::retention::STAND_IN_TIME;
use super::row::{EVENT_COLUMNS, read_event};
use crate::error::Result;

/// The last event that was dealt with. Its time tells it from the event of that number in another log.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    seq: i64,
    time: i64,
}

/// One row after a cursor.
pub struct Unsent {
    /// None if the row cannot be read, or only stands in for an expired one.
    pub event: Option<Event>,
    /// How many events just before it were deleted.
    pub missed: u64,
    /// The cursor that is past it.
    pub cursor: Cursor,
}

impl Db {
    /// The cursor that is past every event so far.
    pub fn end(&self) -> Result<Cursor> {
        let sql = "SELECT seq, at FROM events ORDER BY seq DESC LIMIT 1";
        Ok(self.select(sql, [], read_cursor)?.pop().unwrap_or_default())
    }

    /// Up to `limit` rows after `cursor`, oldest first. Events that wait outside the database are stored first.
    pub fn unsent(&self, cursor: Cursor, limit: u32) -> Result<Vec<Unsent>> {
        self.try_to_store_waiting();
        let mut previous = self.place_of(cursor)?;
        let sql = format!("SELECT {EVENT_COLUMNS} FROM events WHERE seq > ? ORDER BY seq LIMIT ?");
        self.select(&sql, [previous, limit.into()], |row| {
            let cursor = read_cursor(row)?;
            let missed = cursor.seq.abs_diff(previous) - 1;
            previous = cursor.seq;
            Ok(Unsent {
                event: read_event(row).ok().filter(|_| cursor.time != STAND_IN_TIME),
                missed,
                cursor,
            })
        })
    }

    pub fn count_unsent(&self, cursor: Cursor) -> Result<u32> {
        let sql = "SELECT count(*) FROM events WHERE seq > ?";
        let values = [self.place_of(cursor)?];
        Ok(self.connection.query_row(sql, values, |row| row.get(0))?)
    }

    /// The `seq` to go on after. A log that was deleted, restored or cut short by a power cut uses numbers again,
    /// and the time then decides.
    fn place_of(&self, cursor: Cursor) -> Result<i64> {
        let last = self.last_seq()?;
        let mut time_of = self.connection.prepare_cached("SELECT at FROM events WHERE seq = ?")?;
        let is_same_log = match time_of.query_row([cursor.seq], |row| row.get(0)).optional()? {
            Some(time) => [cursor.time, STAND_IN_TIME].contains(&time),
            None => cursor.seq <= last,
        };
        if is_same_log {
            return Ok(cursor.seq);
        }
        let sql = "SELECT ifnull(min(seq) - 1, ?) FROM events WHERE at > ?";
        Ok(self.connection.query_row(sql, [last, cursor.time], |row| row.get(0))?)
    }
}

fn read_cursor(row: &rusqlite::Row<'_>) -> rusqlite::Result<Cursor> {
    Ok(Cursor {
        seq: row.get("seq")?,
        time: row.get("at")?,
    })
}
