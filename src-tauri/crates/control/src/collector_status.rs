//! How far sending has got, and what switching it on does.

use std::time::Duration;

use af_store::{CollectorSettings, Progress, Timestamp};

use crate::Control;
use crate::api::{CollectorStatus, Failure};
use crate::collector::url_from_settings;
use crate::failure::Result;
use crate::text::counted;

const LOSS_SHOWN_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

impl Control {
    pub fn collector_status(&self) -> Result<CollectorStatus> {
        let running = Progress::is_claimed(&self.home);
        let progress = Progress::load(&self.home).unwrap_or_else(|error| Progress {
            error: Some(format!("{error}. Delete it to send the events from now on")),
            ..Progress::default()
        });
        let by_flag = running && progress.by_flag;
        if !by_flag && !self.effective_settings().collector.enabled {
            return Ok(CollectorStatus::default());
        }
        let waiting = match progress.cursor {
            Some(cursor) => self.db()?.count_unsent(cursor)?,
            None => 0,
        };
        let recent_loss = progress
            .last_loss
            .filter(|(time, _)| *time > Timestamp::now() - LOSS_SHOWN_FOR);
        let lost = counted(progress.lost as usize, "event");
        Ok(CollectorStatus {
            on: true,
            endpoint: progress.endpoint,
            last_success: progress.last_success.map(|time| format!("{time:.0}")),
            error: progress.error,
            loss: recent_loss.map(|(time, why)| format!("{lost} did not arrive, most recently at {time:.0}: {why}")),
            by_flag,
            running,
            waiting,
        })
    }

    /// Call it before the change is saved, so that no sender finds the switch on and the cursor in the past.
    pub(crate) fn prepare_collector(&self, before: &CollectorSettings, after: &CollectorSettings) -> Result<()> {
        if before == after {
            return Ok(());
        }
        // It decides where the log and the variables' secrets go.
        self.check_policy_writable()?;
        if before.endpoint != after.endpoint && !after.endpoint.is_empty() {
            url_from_settings(&after.endpoint).map_err(Failure::invalid)?;
        }
        // What was logged while it was off stays on this machine.
        if after.enabled && !self.collector_status()?.on {
            Progress::restart(&self.home, self.db()?.end()?)?;
        }
        Ok(())
    }

    /// The event is also the first that a new collector gets, which shows at once whether it works.
    pub(crate) fn record_collector(&self, before: &CollectorSettings, after: &CollectorSettings) {
        let what = match (before.enabled, after.enabled) {
            (false, true) => "Sending to a collector turned on",
            (true, false) => "Sending to a collector turned off",
            (true, true) if before != after => "The collector's address changed",
            _ => return,
        };
        self.record("settings", what.into(), false);
    }
}
