//! The cursor of sending, across expiry and in its stored form.

use af_store::{Cursor, Db, Progress, Retention, Timestamp};

use crate::{call, scratch_home};

/// For each row after `cursor`: its name if it is an event, and how many are missing before it.
fn after(db: &Db, cursor: Cursor) -> Vec<(Option<String>, u64)> {
    let rows = db.unsent(cursor, 10).unwrap().into_iter();
    rows.map(|row| (row.event.map(|event| event.name), row.missed))
        .collect()
}

#[test]
fn a_log_that_expired_whole_keeps_its_place() {
    let (_dir, home) = scratch_home();
    let db = Db::open(&home).unwrap();
    let old = |name| af_engine::Event {
        ts: "2020-01-01T00:00:00Z".into(),
        ..call(name)
    };
    db.append([old("sent")]).unwrap();
    let behind = db.end().unwrap();
    db.append([old("first"), old("second")]).unwrap();
    let level = db.end().unwrap();
    db.prune(Retention::default()).unwrap();
    // Dated back, as an event is that waited outside the database.
    db.append([old("late")]).unwrap();

    assert_eq!(after(&db, level), [(Some("late".into()), 0)]);
    assert_eq!(after(&db, behind), [(None, 1), (Some("late".into()), 0)]);
}

#[test]
fn progress_of_version_1_opens() {
    let (_dir, home) = scratch_home();
    let db = Db::open(&home).unwrap();
    let dated = |name| af_engine::Event {
        ts: "2026-01-01T00:00:00Z".into(),
        ..call(name)
    };
    db.append([dated("sent"), dated("waiting")]).unwrap();
    std::fs::write(Progress::file(&home), include_str!("../samples/v1/collector.json")).unwrap();

    let progress = Progress::load(&home).unwrap();
    assert_eq!(after(&db, progress.cursor.unwrap()), [(Some("waiting".into()), 0)]);
    let time: Timestamp = "2026-01-01T00:00:01Z".parse().unwrap();
    assert_eq!((progress.last_success, progress.lost), (Some(time), 2));
}
