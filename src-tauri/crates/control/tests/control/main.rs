//! The control service, on real files in a scratch home.

#![allow(clippy::unwrap_used)]

mod activity;
mod approvals;
mod coverage;
mod edits;
mod replay;
mod rig;
mod rows;
mod samples;
mod saving;
mod switches;
mod templates;
