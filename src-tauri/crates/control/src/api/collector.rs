//! Sending the log to an OpenTelemetry collector.

use serde::Serialize;
use ts_rs::TS;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CollectorStatus {
    /// By the settings, or by the flag. While it is false the rest is empty.
    pub on: bool,
    /// Whether a running `serve --otel` sends, which the settings cannot switch off.
    pub by_flag: bool,
    /// Whether the app or `serve` is sending, or trying to.
    pub running: bool,
    /// Without any credentials; empty until a process has tried.
    pub endpoint: String,
    /// How many events are still to be sent.
    pub waiting: u32,
    /// RFC 3339.
    pub last_success: Option<String>,
    /// Why the latest attempt failed.
    pub error: Option<String>,
    /// How many events were lost and why, for a week after the latest.
    pub loss: Option<String>,
}
