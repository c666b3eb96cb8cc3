//! The operations that the app, the CLI and the dashboard API share.
