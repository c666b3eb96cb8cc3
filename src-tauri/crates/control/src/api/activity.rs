//! The log.

use af_engine::Event;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct EventPage {
    /// Newest first.
    pub events: Vec<Event>,
    /// How many events match in all. Counted only for the first page, which has neither `before` nor `after`.
    pub total: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ExportFormat {
    Csv,
    Jsonl,
}
