//! Why a server last failed to start or to connect. It outlives the process that met it, until the server next works.
//!
//! A note that cannot be written or removed only makes the status less exact, so nothing here fails.

use std::fs;
use std::path::PathBuf;

use crate::Home;
use crate::runs::start_file;

/// `reason` is a sentence for the user, and holds no secret. Registering the server's run has made the folder.
pub fn note(home: &Home, host: &str, server: &str, reason: &str) {
    if let Err(error) = fs::write(file(home, host, server), reason) {
        tracing::debug!("the status will not show that {server} failed: {error}");
    }
}

pub fn clear(home: &Home, host: &str, server: &str) {
    let _ = fs::remove_file(file(home, host, server));
}

pub fn read(home: &Home, host: &str, server: &str) -> Option<String> {
    fs::read_to_string(file(home, host, server)).ok()
}

fn file(home: &Home, host: &str, server: &str) -> PathBuf {
    start_file(home, host, server).with_extension("failed")
}
