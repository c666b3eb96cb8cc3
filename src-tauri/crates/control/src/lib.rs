//! The operations that the app, the CLI and the dashboard API share.
//!
//! [`Control`] serves each [`Request`], through [`Control::call`] or the method of the same name, and sends
//! [`api::Notice`]s once [`Control::start`] has begun to watch. [`dashboard`] offers the same over HTTP.
//! Every method blocks, and none of them takes part in enforcement: wrappers read what is saved here.

mod activity;
mod allowing;
pub mod api;
mod approvals;
mod background;
mod collector;
mod collector_status;
mod concerns;
mod control;
pub mod dashboard;
mod doctor;
mod editing;
mod evidence;
mod export;
mod failure;
mod host_files;
#[cfg(unix)]
pub mod login_shell;
mod names;
mod policy;
mod questions;
mod requests;
mod self_test;
mod servers;
mod services;
mod sessions;
mod settings;
mod status;
mod switches;
mod team;
mod text;
mod undo;

pub use af_engine as engine;
pub use af_store as store;
pub use allowing::Allowed;
pub use collector::{Exporter, Launch};
pub use control::{Control, Options, Role};
pub use export::{visible, visible_json};
pub use requests::{Replies, Request};
pub use self_test::judge_self_test;
pub use team::lock;
pub use text::counted;
