//! The log as OpenTelemetry log records, sent over OTLP/HTTP by the app or `serve`.
//!
//! The log is the queue: an [`Exporter`] reads it from a stored cursor, which moves only once the collector has
//! answered. Enforcement knows nothing of this.

mod client;
mod destination;
mod exporter;
mod records;
mod sender;
mod variables;

pub(crate) use self::destination::url_from_settings;
pub use self::exporter::{Exporter, Launch};
