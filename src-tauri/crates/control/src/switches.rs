//! The three switches: toggle, mode and pause.

use std::fs;
use std::io::ErrorKind;
use std::time::Duration;

use af_engine::Mode;
use af_store::{Settings, Timestamp};

use crate::api::{Failure, Status};
use crate::background::Change;
use crate::failure::Result;
use crate::text::counted;
use crate::{Control, team};

const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 60 * 60);

impl Control {
    pub fn set_enabled(&self, enabled: bool) -> Result<Status> {
        if !enabled && team::lock().forbid_off {
            return Err(team::locked("turn protection off"));
        }
        if let Some(file) = &self.options.guard.enabled_file {
            let parent = || file.parent().map_or(Ok(()), fs::create_dir_all);
            let outcome = if enabled {
                parent().and_then(|()| fs::write(file, ""))
            } else {
                fs::remove_file(file)
            };
            match outcome {
                Err(error) if error.kind() == ErrorKind::NotFound && !enabled => {}
                other => other.map_err(|error| Failure::failed(format!("{}: {error}", file.display())))?,
            }
        }
        // An enabled file switches off only the processes that were given it.
        if enabled || self.options.guard.enabled_file.is_none() {
            Settings::update(&self.home, |settings| {
                (settings.enabled, settings.paused_until) = (enabled, None)
            })?;
        }
        self.switched(
            "toggle",
            format!("Protection turned {}", if enabled { "on" } else { "off" }),
            !enabled,
        )
    }

    pub fn set_mode(&self, mode: Mode) -> Result<Status> {
        let least = team::lock().mode(mode);
        if least != mode {
            return Err(team::locked(&format!("choose a mode below {least}")));
        }
        if let Some(fixed) = self.options.guard.mode.filter(|fixed| *fixed != mode) {
            return Err(Failure::invalid(format!(
                "This process was started with --mode {fixed}, which the switch cannot change"
            )));
        }
        if mode == Mode::Contain
            && let Some(obstacle) = self.status()?.contain_unavailable
        {
            return Err(Failure::invalid(obstacle));
        }
        Settings::update(&self.home, |settings| settings.mode = mode)?;
        self.switched("mode", format!("Mode set to {mode}"), mode == Mode::Observe)
    }

    pub fn pause(&self, minutes: u32) -> Result<Status> {
        self.pause_for(Duration::from_secs(60 * u64::from(minutes)))
    }

    /// No time at all resumes.
    pub fn pause_for(&self, time: Duration) -> Result<Status> {
        if !time.is_zero() && team::lock().forbid_pause {
            return Err(team::locked("pause protection"));
        }
        if time > LONGEST_PAUSE {
            return Err(Failure::invalid(
                "A pause lasts at most a day. To stop for longer, turn protection off",
            ));
        }
        if !self.effective_settings().enabled {
            return Err(Failure::invalid(
                "Protection is off, so there is nothing to pause or resume",
            ));
        }
        let until = (!time.is_zero()).then(|| Timestamp::now() + time);
        Settings::update(&self.home, |settings| settings.paused_until = until)?;
        let length = match time.as_secs() as usize {
            seconds if seconds % 60 == 0 => counted(seconds / 60, "minute"),
            seconds => counted(seconds, "second"),
        };
        let paused = |until| format!("Protection paused for {length}, until {until:.0}");
        self.switched(
            "pause",
            until.map_or_else(|| "Protection resumed".into(), paused),
            until.is_some(),
        )
    }

    fn switched(&self, switch: &str, sentence: String, lowers: bool) -> Result<Status> {
        self.record(switch, sentence, lowers);
        self.background.home_watcher.notify(Change::Home);
        self.status()
    }
}
