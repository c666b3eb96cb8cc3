//! Sends the next batch, and moves the cursor past it.

use af_store::{Cursor, Db, Home, Progress, StoreError, Timestamp, Unsent};
use opentelemetry_proto::tonic::logs::v1::LogRecord;
use prost::Message;

use super::client::{Client, Reply, SendError};
use super::records;

const MAX_EVENTS: u32 = 512;
/// Under the 1 MiB that proxies allow by default. A batch ends with the event that passes it.
const MAX_BYTES: usize = 512 * 1024;

pub(super) struct Sender {
    home: Home,
    client: Client,
    db: Db,
    /// How many events a batch may have. It halves when one is refused, until the event at fault is alone.
    limit: u32,
}

/// Events that will never arrive, and why.
type Loss = (u64, String);

/// Sets the cursor to the present, unless there is one.
pub(super) fn begin(home: &Home, db: &Db) -> Result<(), StoreError> {
    let end = db.end()?;
    Progress::update(home, |progress| progress.cursor = progress.cursor.or(Some(end)))
}

impl Sender {
    pub fn new(home: Home, client: Client) -> Result<Self, StoreError> {
        let db = Db::open(&home)?;
        Progress::update(&home, |progress| {
            progress.endpoint = client.destination.shown();
            progress.error = None;
        })?;
        Ok(Self {
            db,
            limit: MAX_EVENTS,
            home,
            client,
        })
    }

    /// Returns whether more may be waiting.
    pub fn send_next(&mut self) -> Result<bool, SendError> {
        if !self.db.is_current(&self.home) {
            self.db = Db::open(&self.home)?;
        }
        let Some(from) = Progress::load(&self.home)?.cursor else {
            begin(&self.home, &self.db)?;
            return Ok(true);
        };
        let mut rows = self.db.unsent(from, self.limit)?;
        let is_full = rows.len() == self.limit as usize;
        let (records, is_cut) = fitting(&mut rows);
        let Some(last) = rows.last() else { return Ok(false) };

        let count = records.len() as u32;
        let refusal = match count {
            0 => None,
            _ => match self.client.send(records)? {
                Reply::Accepted { rejected } => Some((
                    rejected.min(count.into()),
                    "the collector rejected a part of a batch".into(),
                )),
                Reply::Refused(_) if count > 1 => {
                    self.limit = count / 2;
                    return Ok(true);
                }
                Reply::Refused(why) => Some(self.give_up_on(&rows, why)?),
            },
        };
        self.limit = MAX_EVENTS.min(self.limit * 2);
        self.advance(from, last.cursor, count > 0, [gap(&rows)].into_iter().chain(refusal))?;
        Ok(is_full || is_cut)
    }

    /// The event is at fault only if the collector takes its stand-in. One that refuses everything drains nothing.
    fn give_up_on(&self, rows: &[Unsent], why: String) -> Result<Loss, SendError> {
        let stand_ins = rows.iter().flat_map(|row| &row.event).map(records::stand_in);
        match self.client.send(stand_ins.collect())? {
            Reply::Accepted { .. } => Ok((1, why)),
            Reply::Refused(why) => Err(why.into()),
        }
    }

    fn advance(
        &self,
        from: Cursor,
        to: Cursor,
        was_sent: bool,
        losses: impl Iterator<Item = Loss>,
    ) -> Result<(), StoreError> {
        let now = Timestamp::now();
        Progress::update(&self.home, |progress| {
            // Sending was switched off and on again meanwhile.
            if progress.cursor != Some(from) {
                return;
            }
            progress.cursor = Some(to);
            if was_sent {
                (progress.last_success, progress.error) = (Some(now), None);
            }
            for (count, why) in losses.filter(|(count, _)| *count > 0) {
                tracing::warn!("{count} of the log's events will not reach the collector: {why}");
                progress.lost = progress.lost.saturating_add(count);
                progress.last_loss = Some((now, why));
            }
        })
    }
}

/// Keeps the rows that fit into one request. Returns their records, and whether any row was left out.
fn fitting(rows: &mut Vec<Unsent>) -> (Vec<LogRecord>, bool) {
    let read = rows.len();
    let mut records = Vec::new();
    let mut bytes = 0;
    rows.retain(|row| {
        let fits = bytes < MAX_BYTES;
        if let Some(event) = row.event.as_ref().filter(|_| fits) {
            let record = records::record(event);
            bytes += record.encoded_len();
            records.push(record);
        }
        fits
    });
    (records, rows.len() < read)
}

fn gap(rows: &[Unsent]) -> Loss {
    let gone = rows.iter().map(|row| row.missed + u64::from(row.event.is_none()));
    (gone.sum(), "the log no longer held them".into())
}
