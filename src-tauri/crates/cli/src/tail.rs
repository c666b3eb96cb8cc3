//! Reads the log onwards from some event, for `log` and `watch`.

use af_engine::Event;
use af_store::{Db, Filter, Home, Page, StoreError};

const BATCH: u32 = 1000;

pub struct Tail {
    home: Home,
    db: Db,
    filter: Filter,
    seq: i64,
}

impl Tail {
    /// Starts with the `last` matches, or else with the first.
    pub fn open(home: Home, filter: Filter, last: Option<u32>) -> Result<Self, StoreError> {
        let db = Db::open_log(&home)?;
        let seq = match last {
            Some(limit) => {
                let newest = db.last_seq()?;
                let events = db.events(&filter, Page::Latest { limit })?;
                events.last().map_or(newest, |oldest| oldest.seq - 1)
            }
            None => 0,
        };
        Ok(Self { home, db, filter, seq })
    }

    /// The next matches, oldest first. None means that there are no more for now.
    pub fn read(&mut self) -> Result<Vec<Event>, StoreError> {
        if !self.db.is_current(&self.home) {
            self.db = Db::open_log(&self.home)?;
            self.seq = 0;
        }
        self.db.refresh_log(&self.home)?;
        let newest = self.db.last_seq()?;
        let events = self.db.events(
            &self.filter,
            Page::After {
                seq: self.seq,
                limit: BATCH,
            },
        )?;
        self.seq = events.last().map_or(newest, |event| event.seq);
        Ok(events)
    }
}
