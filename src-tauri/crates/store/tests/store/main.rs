//! The store, on real files.

#![allow(clippy::unwrap_used)]

mod database;
mod files;
mod log;
mod masking;
mod retention;
mod samples;
mod scrub;
mod unsent;

use af_engine::Event;
use af_store::{Db, Filter, Home, Page};
use tempfile::TempDir;

fn scratch_home() -> (TempDir, Home) {
    let dir = tempfile::tempdir().unwrap();
    let home = Home::locate(Some(dir.path().join("home"))).unwrap();
    (dir, home)
}

fn call(name: impl ToString) -> Event {
    Event {
        method: "tools/call".into(),
        name: name.to_string(),
        ..Event::default()
    }
}

fn stored(home: &Home) -> Vec<Event> {
    Db::open(home)
        .unwrap()
        .events(
            &Filter::default(),
            Page::After {
                seq: 0,
                limit: u32::MAX,
            },
        )
        .unwrap()
}

fn names(events: &[Event]) -> Vec<&str> {
    events.iter().map(|event| event.name.as_str()).collect()
}

/// The contents of the damaged files that were kept.
fn kept_copies(home: &Home) -> Vec<Vec<u8>> {
    let paths = std::fs::read_dir(home.dir())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.to_string_lossy().contains(".corrupt-"))
        .map(|path| std::fs::read(path).unwrap())
        .collect()
}
