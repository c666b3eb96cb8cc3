use std::time::Duration;

use af_engine::{Decision, Event, Layer, Offence};
use af_store::{Counts, Db, Filter, Page, Pin, Retention, StoreError, Tally};

use crate::{call, names, scratch_home, stored};

fn three_events() -> Vec<Event> {
    let event = |ts: &str, name, server: &str, decision, arguments: &str| Event {
        ts: ts.into(),
        host: "cursor".into(),
        server: server.into(),
        decision,
        arguments: arguments.into(),
        policy_rule: if decision == Decision::Blocked {
            "rm_rf".into()
        } else {
            String::new()
        },
        ..call(name)
    };
    vec![
        event(
            "2025-01-01T10:00:00.000Z",
            "read",
            "files",
            Decision::Allowed,
            r#"{"path":"C:\\Notes\\100%.txt"}"#,
        ),
        event(
            "2025-01-01T10:30:00.000Z",
            "run",
            "shell",
            Decision::Blocked,
            r#"{"command":"echo \"hi\""}"#,
        ),
        event("2025-01-01T12:00:00.250Z", "write", "files", Decision::Flagged, "{}"),
    ]
}

#[test]
fn an_event_comes_back_as_it_went_in() {
    let (_dir, home) = scratch_home();
    let offence = Some(Offence::new("echo hi", 0..4));
    let event = Event {
        layer: Some(Layer::HardRule),
        offence,
        score: Some(0.5),
        ..three_events().remove(1)
    };
    let db = Db::open(&home).unwrap();
    db.append([event.clone()]).unwrap();
    assert_eq!(db.event(1).unwrap(), Some(Event { seq: 1, ..event }));
    assert_eq!(db.event(0).unwrap(), None);
}

#[test]
fn filters_and_pages_select_events() {
    let (_dir, home) = scratch_home();
    let db = Db::open(&home).unwrap();
    db.append(three_events()).unwrap();
    let cases = [
        (r#"{}"#, "write run read"),
        (r#"{"server": "files"}"#, "write read"),
        (
            r#"{"decisions": ["blocked", "flagged"], "host": "cursor", "method": "tools/call"}"#,
            "write run",
        ),
        (r#"{"rule": "rm_rf", "name": "run"}"#, "run"),
        (
            r#"{"since": "2025-01-01T10:30:00Z", "until": "2025-01-01T12:00:00.250Z"}"#,
            "run",
        ),
        (r#"{"search": "FILES c:\\notes"}"#, "read"),
        (r#"{"search": "\"hi\""}"#, "run"),
        (r#"{"search": "%"}"#, "read"),
        (r#"{"search": "r_n"}"#, ""),
        (r#"{"search": "decision"}"#, ""),
        (r#"{"server": "' OR 1=1 --"}"#, ""),
    ];
    for (json, expected) in cases {
        let filter: Filter = serde_json::from_str(json).unwrap();
        let found = db.events(&filter, Page::Latest { limit: 9 }).unwrap();
        assert_eq!(names(&found).join(" "), expected, "{json}");
        assert_eq!(db.count(&filter).unwrap() as usize, found.len());
    }
    assert_eq!(
        names(
            &db.events(&Filter::default(), Page::Before { seq: 3, limit: 1 })
                .unwrap()
        ),
        ["run"]
    );
    assert_eq!(
        names(&db.events(&Filter::default(), Page::After { seq: 1, limit: 9 }).unwrap()),
        ["run", "write"]
    );
}

#[test]
fn summaries_count_what_was_logged() {
    let (_dir, home) = scratch_home();
    let db = Db::open(&home).unwrap();
    db.append(three_events()).unwrap();
    let stats = db.stats(&Filter::default(), Duration::from_secs(3600)).unwrap();
    assert_eq!(
        stats.totals,
        Counts {
            allowed: 1,
            flagged: 1,
            would_block: 0,
            blocked: 1
        }
    );
    let starts: Vec<_> = stats
        .buckets
        .iter()
        .map(|bucket| (bucket.start.as_str(), bucket.counts.blocked))
        .collect();
    assert_eq!(
        starts,
        [("2025-01-01T10:00:00.000Z", 1), ("2025-01-01T12:00:00.000Z", 0)]
    );
    assert_eq!(
        stats.top_rules,
        [Tally {
            key: "rm_rf".into(),
            count: 1
        }]
    );
    assert_eq!(
        stats.top_servers,
        [Tally {
            key: "shell".into(),
            count: 1
        }]
    );
    assert_eq!(Vec::from_iter(db.facets().unwrap().servers), ["files", "shell"]);
    let files = db.traffic().unwrap().remove(0);
    assert_eq!(
        (files.events, files.last_seen.as_str()),
        (2, "2025-01-01T12:00:00.250Z")
    );
}

#[test]
fn pruning_drops_by_age_and_by_count_and_never_restarts_seq() {
    let (_dir, home) = scratch_home();
    let db = Db::open(&home).unwrap();
    db.append(three_events().into_iter().chain((0..3).map(call))).unwrap();
    db.prune(Retention {
        max_events: 100,
        max_days: 1,
    })
    .unwrap();
    assert_eq!(names(&stored(&home)), ["0", "1", "2"]);
    db.prune(Retention {
        max_events: 2,
        max_days: u32::MAX,
    })
    .unwrap();
    assert_eq!(names(&stored(&home)), ["1", "2"]);
    db.prune(Retention {
        max_events: 0,
        max_days: 0,
    })
    .unwrap();
    db.append([call("next")]).unwrap();
    assert_eq!(db.last_seq().unwrap(), 7);
}

#[test]
fn policy_history_is_bounded_and_skips_repeats() {
    let (_dir, home) = scratch_home();
    let db = Db::open(&home).unwrap();
    for yaml in ["a", "b", "b", "a"] {
        db.add_policy_version(yaml, "saved", 2).unwrap();
    }
    let versions: Vec<_> = db
        .policy_versions()
        .unwrap()
        .into_iter()
        .map(|version| (version.id, version.yaml))
        .collect();
    assert_eq!(versions, [(3, "a".into()), (2, "b".into())]);
    assert_eq!(db.policy_version(1).unwrap(), None);
}

#[test]
fn accepting_a_pin_promotes_the_withheld_definition() {
    let (_dir, home) = scratch_home();
    let db = Db::open(&home).unwrap();
    let pin = Pin {
        host: "zed".into(),
        server: "files".into(),
        tool: "read".into(),
        ..Pin::default()
    };
    db.put_pins(&[Pin {
        pending: Some("{}".into()),
        reason: "new".into(),
        ..pin.clone()
    }])
    .unwrap();
    assert_eq!(db.withheld().unwrap().len(), 1);
    let accept = |host: &str, pending: &str| {
        let reviewed = Pin {
            host: host.into(),
            pending: Some(pending.into()),
            ..pin.clone()
        };
        db.accept_pin(&reviewed).unwrap()
    };
    assert!(!accept("zed", "{\"older\":1}"));
    assert!(!accept("cursor", "{}"));
    assert!(accept("zed", "{}"));
    assert!(!accept("zed", "{}"));
    assert_eq!(
        db.pins("zed", "files").unwrap(),
        [Pin {
            definition: Some("{}".into()),
            ..pin
        }]
    );
    assert_eq!(db.pins("zed", "other").unwrap(), []);
    assert_eq!(db.pins("cursor", "files").unwrap(), []);
}

#[test]
fn a_newer_database_is_refused() {
    let (_dir, home) = scratch_home();
    Db::open(&home).unwrap();
    rusqlite::Connection::open(home.database())
        .unwrap()
        .execute_batch("PRAGMA user_version = 99")
        .unwrap();
    assert!(matches!(Db::open(&home), Err(StoreError::Newer { found: 99, .. })));
}

#[test]
fn a_later_format_that_only_adds_stays_usable() {
    let (_dir, home) = scratch_home();
    Db::open(&home).unwrap();
    let later = rusqlite::Connection::open(home.database()).unwrap();
    later
        .execute_batch("ALTER TABLE events ADD COLUMN more TEXT; UPDATE state SET format = 99")
        .unwrap();
    Db::open(&home).unwrap().append([call("a")]).unwrap();
    assert_eq!(names(&stored(&home)), ["a"]);
}
