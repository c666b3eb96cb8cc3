use std::fs;
use std::time::{Duration, Instant};

use af_store::{Db, EventLog, Settings};

use crate::{call, kept_copies, names, scratch_home, stored};

fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn events_are_stored_in_order_at_once_in_the_background_or_on_drop() {
    let (_dir, home) = scratch_home();
    let log = EventLog::start(home.clone());
    log.flush();
    assert!(!home.dir().exists());
    log.push(call("a"));
    log.write_now(call("b"));
    assert_eq!(names(&stored(&home)), ["a", "b"]);
    log.push(call("c"));
    eventually(|| stored(&home).len() == 3);
    log.push(call("d"));
    drop(log);
    assert_eq!(names(&stored(&home)), ["a", "b", "c", "d"]);
}

#[test]
fn twenty_writers_on_a_new_home_lose_nothing() {
    let (_dir, home) = scratch_home();
    std::thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| {
                let log = EventLog::start(home.clone());
                (0..500).for_each(|n| {
                    if n % 50 == 0 {
                        log.write_now(call(n))
                    } else {
                        log.push(call(n))
                    }
                });
            });
        }
    });
    assert_eq!(stored(&home).len(), 10_000);
}

#[test]
fn a_burst_larger_than_the_queue_loses_nothing() {
    let (_dir, home) = scratch_home();
    let log = EventLog::start(home.clone());
    (0..20_000).for_each(|n| log.push(call(n)));
    log.flush();
    assert_eq!(
        names(&stored(&home)),
        (0..20_000).map(|n| n.to_string()).collect::<Vec<_>>()
    );
}

#[test]
fn short_lived_writers_keep_the_wal_and_the_log_bounded() {
    let (_dir, home) = scratch_home();
    Settings::update(&home, |settings| settings.retention.max_events = 10).unwrap();
    for n in 0..300 {
        EventLog::start(home.clone()).write_now(call(n));
        assert!(fs::metadata(home.dir().join("firewall.db-wal")).unwrap().len() <= 256 * 1024);
    }
    assert!(stored(&home).len() < 100);
}

#[test]
fn events_outlive_their_writers_while_the_database_is_locked() {
    for lock in ["BEGIN IMMEDIATE", "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE"] {
        let (_dir, home) = scratch_home();
        Db::open(&home).unwrap();
        let holder = rusqlite::Connection::open(home.database()).unwrap();
        holder.execute_batch(lock).unwrap();
        for writer in 0..2 {
            let log = EventLog::start(home.clone());
            (0..50).for_each(|n| log.write_now(call(writer * 50 + n)));
        }
        drop(holder);
        EventLog::start(home.clone()).write_now(call(100));
        assert_eq!(
            names(&stored(&home)),
            (0..=100).map(|n| n.to_string()).collect::<Vec<_>>()
        );
    }
}

#[test]
fn an_unwritable_log_keeps_a_bounded_backlog_and_says_what_it_lost() {
    let (_dir, home) = scratch_home();
    fs::write(home.dir(), "a file where the folder should be").unwrap();
    let log = EventLog::start(home.clone());
    (0..20_000).for_each(|n| log.push(call(n)));
    log.flush();
    assert!(log.is_failing());
    fs::remove_file(home.dir()).unwrap();
    log.flush();
    let mut events = stored(&home);
    let notice = events.pop().unwrap();
    assert!(events.len() < 5000);
    assert!(
        notice
            .reason
            .starts_with(&format!("{} events were lost", 20_000 - events.len())),
        "{}",
        notice.reason
    );
}

#[test]
fn a_corrupt_database_is_kept_aside_and_a_new_one_starts() {
    let (_dir, home) = scratch_home();
    home.ensure().unwrap();
    let garbage = "not a database ".repeat(500);
    fs::write(home.database(), &garbage).unwrap();
    EventLog::start(home.clone()).write_now(call("a"));
    assert_eq!(names(&stored(&home)), ["a"]);
    assert_eq!(kept_copies(&home), [garbage.as_bytes()]);
}

#[test]
fn damage_past_the_header_is_noticed_on_writing() {
    let (_dir, home) = scratch_home();
    Db::open(&home).unwrap().append((0..5000).map(call)).unwrap();
    let mut bytes = fs::read(home.database()).unwrap();
    bytes[4096..].fill(0xff);
    fs::write(home.database(), bytes).unwrap();
    EventLog::start(home.clone()).write_now(call("a"));
    assert_eq!(names(&stored(&home)), ["a"]);
}

#[cfg(unix)]
#[test]
fn a_deleted_database_is_made_again() {
    let (_dir, home) = scratch_home();
    let log = EventLog::start(home.clone());
    log.write_now(call("a"));
    fs::remove_file(home.database()).unwrap();
    log.write_now(call("b"));
    assert_eq!(names(&stored(&home)), ["b"]);
}
