use std::fs;

use af_engine::Event;
use af_store::{Db, EventLog, Filter, Home, Page, Retention, Timestamp};
use jiff::SignedDuration;

use crate::{call, names, scratch_home, stored};

fn in_days(days: i64) -> Timestamp {
    Timestamp::now() + SignedDuration::from_hours(24 * days)
}

fn dated(name: &str, days: i64) -> Event {
    Event {
        ts: in_days(days).to_string(),
        ..call(name)
    }
}

fn shown(home: &Home) -> Vec<Event> {
    let everything = Page::After {
        seq: 0,
        limit: u32::MAX,
    };
    Db::open_log(home)
        .unwrap()
        .events(&Filter::default(), everything)
        .unwrap()
}

#[test]
fn a_clock_that_leaps_ahead_and_comes_back_erases_nothing() {
    let (_dir, home) = scratch_home();
    let db = Db::open(&home).unwrap();
    db.append([call("before"), dated("ahead", 40)]).unwrap();
    for _ in 0..3 {
        db.prune_at(Retention::default(), in_days(40)).unwrap();
    }
    db.prune(Retention::default()).unwrap();
    db.prune_at(Retention::default(), in_days(41)).unwrap();
    assert_eq!(names(&shown(&home)), ["before", "ahead"]);
}

#[test]
fn a_leap_that_lasts_is_believed() {
    let (_dir, home) = scratch_home();
    let db = Db::open(&home).unwrap();
    db.append([call("before"), dated("after", 40)]).unwrap();
    db.prune_at(Retention::default(), in_days(40)).unwrap();
    db.prune_at(Retention::default(), in_days(41)).unwrap();
    assert_eq!(names(&stored(&home)), ["after"]);
}

#[test]
fn after_a_long_silence_expired_events_are_hidden_until_the_clock_is_believed() {
    let (_dir, home) = scratch_home();
    let db = Db::open(&home).unwrap();
    db.append([dated("old", -40)]).unwrap();
    db.prune_at(Retention::default(), in_days(-40)).unwrap();
    assert_eq!(shown(&home), []);
    assert_eq!(names(&stored(&home)), ["old"]);
}

#[test]
fn a_quiet_log_expires_to_its_last_event_and_seq_goes_on() {
    let (_dir, home) = scratch_home();
    let db = Db::open(&home).unwrap();
    db.append([dated("a", -40), dated("b", -31)]).unwrap();
    assert_eq!(db.count_past(Retention::default()).unwrap(), 2);
    assert_eq!(shown(&home), []);
    assert_eq!(names(&stored(&home)), [""]);
    assert_eq!(db.count_past(Retention::default()).unwrap(), 0);
    db.append([call("c")]).unwrap();
    assert_eq!(shown(&home).iter().map(|event| event.seq).collect::<Vec<_>>(), [3]);
}

#[test]
fn one_write_expires_old_events_even_behind_one_from_the_future() {
    let (_dir, home) = scratch_home();
    Db::open(&home)
        .unwrap()
        .append([dated("future", 400), dated("old", -40)])
        .unwrap();
    EventLog::start(home.clone()).write_now(call("new"));
    assert_eq!(names(&stored(&home)), ["future", "new"]);
}

#[test]
fn the_file_shrinks_whichever_format_made_it() {
    for is_first_format in [false, true] {
        let (_dir, home) = scratch_home();
        if is_first_format {
            home.ensure().unwrap();
            fs::copy(
                concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/v1/firewall.db"),
                home.database(),
            )
            .unwrap();
        }
        let db = Db::open(&home).unwrap();
        db.append((0..1000).map(|_| call("a".repeat(1000)))).unwrap();
        let size = || fs::metadata(home.database()).unwrap().len();
        assert!(size() > 2_000_000);
        db.prune(Retention {
            max_events: 10,
            max_days: 30,
        })
        .unwrap();
        assert!(size() < 200_000, "{}", size());
        assert_eq!(stored(&home).len(), 10);
    }
}
