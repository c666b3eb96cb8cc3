//! The home folder: settings, policy history, events, pins and the keychain.
//!
//! [`Home`] says where the files are. [`Settings`] and [`Routes`] are JSON files; [`Db`] holds events, policy
//! history and pins. Enforcement writes events through [`EventLog`], which never fails it.

mod db;
pub mod digest;
mod error;
mod files;
mod home;
pub mod keychain;
pub mod last_failure;
mod log;
pub mod once;
pub mod places;
mod progress;
mod projects;
mod routes;
mod runs;
pub mod saved;
mod scrub;
mod settings;
mod versioned;

pub use db::{
    Bucket, Counts, Cursor, Db, Facets, Filter, Highlights, Page, Pin, PolicyVersion, SessionSummary, Stats, Tally,
    Traffic, Unsent,
};
pub use error::StoreError;
pub use files::{keep_damaged, lock, write_atomic};
pub use home::{HOME_ENV, Home, user_home};
pub use jiff::Timestamp;
pub use log::EventLog;
pub use progress::Progress;
pub use projects::ProjectRecord;
pub use routes::{RouteOrigin, Routes};
pub use runs::{Run, RunGuard};
pub use scrub::{scrub, scrub_arguments, scrub_offence, scrub_text, scrub_verdict};
pub use settings::{
    ClassifierSettings, CollectorSettings, Listeners, Preset, Retention, ScorerKind, ScorerSettings, Settings,
};
