//! The operations that the app, the CLI and the dashboard API share.

pub mod api;
mod export;

pub use export::visible;
