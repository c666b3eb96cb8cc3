//! Reading the log.

use std::time::Duration;

use af_engine::Event;
use af_store::{Facets, Filter, Highlights, Page, Stats};

use crate::Control;
use crate::api::{EventPage, ExportFormat, Failure};
use crate::failure::Result;

const MAX_PAGE: u32 = 5000;

impl Control {
    pub fn events(&self, filter: Filter, before: Option<i64>, after: Option<i64>, limit: u32) -> Result<EventPage> {
        let filter = self.with_names(filter)?;
        let db = self.db()?;
        let limit = limit.min(MAX_PAGE);
        let Some(after) = after else {
            let events = db.events(
                &filter,
                Page::Before {
                    seq: before.unwrap_or(i64::MAX),
                    limit,
                },
            )?;
            let total = match u32::try_from(events.len()).unwrap_or(limit) {
                _ if before.is_some() => None,
                // The count goes on from where the page stopped, so that the log is scanned once.
                found if found < limit => Some(found),
                found => Some(found + db.count_before(&filter, events.last().map_or(i64::MAX, |oldest| oldest.seq))?),
            };
            return Ok(EventPage { events, total });
        };
        // Reading forwards touches only the new rows, unless there are more of them than fit.
        let mut events = db.events(&filter, Page::After { seq: after, limit })?;
        events.reverse();
        if events.len() == limit as usize {
            events = db.events(
                &filter,
                Page::Before {
                    seq: before.unwrap_or(i64::MAX),
                    limit,
                },
            )?;
        }
        events.retain(|event| event.seq > after && before.is_none_or(|before| event.seq < before));
        Ok(EventPage { events, total: None })
    }

    pub fn events_after(&self, filter: Filter, seq: i64, limit: u32) -> Result<Vec<Event>> {
        let limit = limit.min(MAX_PAGE);
        Ok(self
            .db()?
            .events(&self.with_names(filter)?, Page::After { seq, limit })?)
    }

    pub fn count(&self, filter: Filter, before: i64) -> Result<u32> {
        Ok(self.db()?.count_before(&self.with_names(filter)?, before)?)
    }

    pub fn event(&self, seq: i64) -> Result<Option<Event>> {
        Ok(self.db()?.event(seq)?)
    }

    pub fn highlights(&self, filter: Filter) -> Result<Highlights> {
        Ok(self.db()?.highlights(&self.with_names(filter)?)?)
    }

    pub fn facets(&self) -> Result<Facets> {
        Ok(self.db()?.facets()?)
    }

    pub fn stats(&self, filter: Filter, seconds: u32) -> Result<Stats> {
        if seconds == 0 {
            return Err(Failure::invalid("A bucket is at least one second wide"));
        }
        Ok(self
            .db()?
            .stats(&self.with_names(filter)?, Duration::from_secs(seconds.into()))?)
    }

    pub fn export(&self, filter: Filter, format: ExportFormat) -> Result<String> {
        let filter = self.with_names(filter)?;
        let db = self.db()?;
        let mut text = Vec::new();
        let mut seq = 0;
        let newest = db.last_seq()?;
        format.write_header(&mut text).map_err(Failure::failed)?;
        while seq < newest {
            let events = db.events(&filter, Page::After { seq, limit: MAX_PAGE })?;
            format.write(&mut text, &events).map_err(Failure::failed)?;
            seq = events.last().map_or(newest, |event| event.seq);
        }
        String::from_utf8(text).map_err(Failure::failed)
    }
}
