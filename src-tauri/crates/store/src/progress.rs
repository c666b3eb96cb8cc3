//! `collector.json`: how far the log has been sent to a collector, and which process may send it.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Result, StoreError};
use crate::versioned::Format;
use crate::{Cursor, Home, files, versioned};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub version: u32,
    /// None until sending is first switched on.
    pub cursor: Option<Cursor>,
    /// Where the latest sender sends, without any credentials.
    pub endpoint: String,
    /// Whether that sender runs by `serve --otel`, and so whatever the settings say.
    pub by_flag: bool,
    pub last_success: Option<Timestamp>,
    /// Why the latest attempt failed.
    pub error: Option<String>,
    /// How many events will never arrive.
    pub lost: u64,
    pub last_loss: Option<(Timestamp, String)>,
}

impl Format for Progress {}

impl Progress {
    pub fn file(home: &Home) -> PathBuf {
        home.dir().join("collector.json")
    }

    pub fn load(home: &Home) -> Result<Self> {
        versioned::load(&Self::file(home))
    }

    /// Applies `change` under a lock. A corrupt file is refused, as no other knows which events were sent.
    pub fn update(home: &Home, change: impl FnOnce(&mut Self)) -> Result<()> {
        let _lock = files::lock(&Self::file(home))?;
        let before = Self::load(home)?;
        let mut after = before.clone();
        change(&mut after);
        if after == before { Ok(()) } else { after.save(home) }
    }

    /// Forgets all that went before `cursor`, even in a corrupt file.
    pub fn restart(home: &Home, cursor: Cursor) -> Result<()> {
        let _lock = files::lock(&Self::file(home))?;
        let fresh = Self {
            cursor: Some(cursor),
            // A sender may not have noticed that the switch was off.
            endpoint: Self::load(home).unwrap_or_default().endpoint,
            ..Self::default()
        };
        fresh.save(home)
    }

    /// Makes this the only process that sends, until the result is dropped. None while another does.
    pub fn claim(home: &Home) -> Result<Option<File>> {
        let path = sender_lock(home);
        let file = files::open_private(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(StoreError::Io { path, cause }),
        }
    }

    pub fn is_claimed(home: &Home) -> bool {
        File::open(sender_lock(home)).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn save(mut self, home: &Home) -> Result<()> {
        self.version = Self::VERSION;
        versioned::save(&Self::file(home), &self)
    }
}

fn sender_lock(home: &Home) -> PathBuf {
    home.dir().join("collector-sender.lock")
}
