//! Dropping old events, and giving their space back.
//!
//! A clock that is 40 days ahead looks just like a machine that was off for 40 days. So what has expired by the clock
//! is hidden at once, but erased only by a time that we trust. A leap forward is trusted once it has lasted.

use af_engine::{Event, Transport};
use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};

use super::{Db, Row};
use crate::error::Result;
use crate::{Home, Retention, Settings};

const HOUR: i64 = 60 * 60 * 1000;
const DAY: i64 = 24 * HOUR;
/// A clock that has moved on by more than this since we last looked is doubted.
const LONGEST_STEP: i64 = DAY;
/// How long a doubted clock must keep running before it is trusted.
const PROBATION: i64 = 12 * HOUR;
/// The time of the row that stands in for the newest event, once that has expired.
pub(super) const STAND_IN_TIME: i64 = 0;
/// The file shrinks when a quarter of it is free, and at least this many pages.
const LEAST_FREE_PAGES: u32 = 64;
const INCREMENTAL_VACUUM: u32 = 2;

/// The table `state`. Times are milliseconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct State {
    pub format: u32,
    trusted_time: i64,
    /// When the clock was first seen after a leap forward.
    doubted_time: Option<i64>,
    checked_time: i64,
}

impl State {
    fn after_seeing(self, now: i64) -> Self {
        let (trusted_time, doubted_time) = match self.doubted_time {
            _ if now - self.trusted_time <= LONGEST_STEP => (now, None),
            Some(doubted) if now - doubted >= PROBATION => (doubted, Some(now)),
            Some(doubted) if now >= doubted => (self.trusted_time, Some(doubted)),
            _ => (self.trusted_time, Some(now)),
        };
        Self {
            trusted_time,
            doubted_time,
            checked_time: now,
            ..self
        }
    }
}

/// The events before `seq` that are also before `time`. One that a wrong clock dated back waits for its turn.
#[derive(Debug, Clone, Copy)]
pub(super) struct Expired {
    pub seq: i64,
    pub time: i64,
}

impl Retention {
    /// Where the settings cannot be read they may have asked for more, so no more goes than the log's bound needs.
    pub(crate) fn of(home: &Home) -> Self {
        let unknown = Self {
            max_events: 1_000_000,
            max_days: u32::MAX,
        };
        let settings = Settings::load(home).ok().or_else(|| Settings::last_good(home));
        settings.map_or(unknown, |settings| settings.retention)
    }
}

impl Db {
    /// Drops what is past the limits.
    pub fn prune(&self, retention: Retention) -> Result<()> {
        self.prune_at(retention, Timestamp::now())
    }

    /// The same, when the clock shows `now`.
    pub fn prune_at(&self, retention: Retention, now: Timestamp) -> Result<()> {
        let now = now.as_millisecond();
        let state = self.state()?.after_seeing(now);
        let expired = self.expired(retention, state.trusted_time, now)?;
        let last = self.last_seq()?;
        self.write(|db| {
            db.execute(
                "UPDATE state SET trusted_time = ?, doubted_time = ?, checked_time = ?",
                params![state.trusted_time, state.doubted_time, state.checked_time],
            )?;
            let last_dropped = last - i64::from(retention.max_events.max(1));
            db.execute("DELETE FROM events WHERE seq <= ?", [last_dropped])?;
            let Some(Expired { seq, time }) = expired else {
                return Ok(());
            };
            db.execute("DELETE FROM events WHERE seq < ? AND at < ?", [seq, time])?;
            let newest: Option<i64> = db.query_row("SELECT max(seq) FROM events", [], |row| row.get(0))?;
            // Without a row of that number, `seq` would start again.
            if newest < Some(last) {
                stand_in().insert(db, Some(last))?;
            }
            Ok(())
        })?;
        self.shrink()
    }

    /// How many events are past the limits, by the clock.
    pub fn count_past(&self, retention: Retention) -> Result<u32> {
        let now = Timestamp::now().as_millisecond();
        let Expired { seq, time } = self
            .expired(retention, now, now)?
            .unwrap_or(Expired { seq: 0, time: 0 });
        let last_dropped = self.last_seq()? - i64::from(retention.max_events.max(1));
        let sql = "SELECT count(*) FROM events WHERE at != ?4 AND (seq <= ?1 OR (seq < ?2 AND at < ?3))";
        let values = [last_dropped, seq, time, STAND_IN_TIME];
        Ok(self.connection.query_row(sql, values, |row| row.get(0))?)
    }

    /// Whether an hour has passed since the last pruning, in either direction.
    pub(crate) fn is_pruning_due(&self) -> Result<bool> {
        Ok((Timestamp::now().as_millisecond() - self.state()?.checked_time).abs() >= HOUR)
    }

    /// Erases what has expired if it can, and hides the rest of that from this connection's queries.
    pub(super) fn expire(&mut self, retention: Retention) -> Result<()> {
        let now = Timestamp::now().as_millisecond();
        self.hidden = self.expired(retention, now, now)?;
        let Some(hidden) = self.hidden else { return Ok(()) };
        let trusted_time = self.state()?.after_seeing(now).trusted_time;
        let sql = "SELECT 1 FROM events WHERE seq < ? AND at < ? AND at != ?";
        let values = [hidden.seq, oldest_kept(retention, trusted_time), STAND_IN_TIME];
        if (self.connection.prepare_cached(sql)?.exists(values)? || self.is_pruning_due()?)
            && let Err(error) = self.briefly(|| self.prune(retention))
        {
            tracing::debug!("old events stay for now: {error}");
        }
        Ok(())
    }

    /// What is too old at the time `by`. An event that is dated after `now` keeps no other from expiring.
    fn expired(&self, retention: Retention, by: i64, now: i64) -> Result<Option<Expired>> {
        let time = oldest_kept(retention, by);
        let sql = "SELECT seq FROM events WHERE at BETWEEN ? AND ? ORDER BY seq LIMIT 1";
        let mut first_kept = self.connection.prepare_cached(sql)?;
        let first_kept = first_kept
            .query_row([time, now + LONGEST_STEP], |row| row.get(0))
            .optional()?;
        let seq = first_kept.unwrap_or(i64::MAX);
        let mut any = self
            .connection
            .prepare_cached("SELECT 1 FROM events WHERE seq < ? AND at < ?")?;
        Ok(any.exists([seq, time])?.then_some(Expired { seq, time }))
    }

    fn shrink(&self) -> Result<()> {
        let free = self.pragma("freelist_count")?;
        if free < LEAST_FREE_PAGES.max(self.pragma("page_count")? / 4) {
            return Ok(());
        }
        if self.pragma("auto_vacuum")? == INCREMENTAL_VACUUM {
            // It frees one page for each row that is read.
            self.select("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        } else {
            // A file of format 1 is rewritten, once.
            self.connection
                .execute_batch("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")?;
        }
        Ok(self.checkpoint()?)
    }

    pub(super) fn state(&self) -> Result<State> {
        let sql = "SELECT format, trusted_time, doubted_time, checked_time FROM state";
        Ok(self.connection.prepare_cached(sql)?.query_row([], |row| {
            Ok(State {
                format: row.get(0)?,
                trusted_time: row.get(1)?,
                doubted_time: row.get(2)?,
                checked_time: row.get(3)?,
            })
        })?)
    }
}

fn oldest_kept(retention: Retention, by: i64) -> i64 {
    (by - DAY * i64::from(retention.max_days)).max(STAND_IN_TIME + 1)
}

fn stand_in() -> Row {
    let notice = Event {
        transport: Transport::System,
        reason: "Earlier events have expired".into(),
        ..Event::default()
    };
    Row::new(Timestamp::from_millisecond(STAND_IN_TIME).unwrap_or_default(), notice)
}
