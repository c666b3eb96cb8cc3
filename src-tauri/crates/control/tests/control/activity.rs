//! Pages of the log, its export, and its notices.

use af_control::api::{ExportFormat, Notice};
use af_engine::{Decision, Event};
use af_store::Filter;
use serde_json::json;

use crate::rig::{Rig, call, changes};

/// Every third one is blocked.
fn numbered(count: i64) -> impl Iterator<Item = Event> {
    let decision = |number| {
        if number % 3 == 0 {
            Decision::Blocked
        } else {
            Decision::Allowed
        }
    };
    (1..=count).map(move |number| Event {
        decision: decision(number),
        ..call("read", &json!({"number": number}))
    })
}

fn blocked() -> Filter {
    Filter {
        decisions: vec![Decision::Blocked],
        ..Filter::default()
    }
}

#[test]
fn pages_run_both_ways_and_the_first_counts_every_match() {
    let rig = Rig::new();
    rig.db().append(numbered(16)).unwrap();
    let page = |before, after, limit| {
        let page = rig.events(blocked(), before, after, limit).unwrap();
        (
            page.events.iter().map(|event| event.seq).collect::<Vec<_>>(),
            page.total,
        )
    };
    assert_eq!(page(None, None, 2), (vec![15, 12], Some(5)));
    assert_eq!([0, 5, 9].map(|limit| page(None, None, limit).1), [Some(5); 3]);
    assert_eq!(page(Some(12), None, 2), (vec![9, 6], None));
    assert_eq!(page(None, Some(9), 9), (vec![15, 12], None));
    assert_eq!(page(None, Some(3), 2), (vec![15, 12], None));
    assert_eq!(
        [3, 12, i64::MAX].map(|before| rig.count(blocked(), before).unwrap()),
        [0, 3, 5]
    );
}

#[test]
fn an_export_holds_every_match_once_oldest_first() {
    let rig = Rig::new();
    rig.db().append(numbered(5100)).unwrap();
    let lines = rig.export(Filter::default(), ExportFormat::Jsonl).unwrap();
    assert!(
        lines
            .lines()
            .map(|line| serde_json::from_str::<Event>(line).unwrap().seq)
            .eq(1..=5100)
    );
    let table = rig.export(blocked(), ExportFormat::Csv).unwrap();
    let rows = csv::Reader::from_reader(table.as_bytes()).into_records();
    assert!(
        rows.map(|row| row.unwrap()[0].parse::<i64>().unwrap())
            .eq((3..=5100).step_by(3))
    );
}

#[test]
fn events_of_other_processes_are_announced_and_a_flood_says_what_it_skips() {
    let rig = Rig::new();
    rig.db().append(numbered(2)).unwrap();
    let app = rig.app();
    let next = || {
        app.notice(|notice| match notice {
            Notice::Events { events, gap } => Some((events[0].seq, events.len(), gap)),
            _ => None,
        })
    };
    rig.db().append(numbered(3)).unwrap();
    assert_eq!(next(), (3, 3, false));
    rig.db().append(numbered(600)).unwrap();
    assert_eq!(next(), (106, 500, true));
}

#[test]
fn notices_and_switches_are_listed_but_not_counted_as_traffic() {
    let rig = Rig::new();
    rig.set_enabled(false).unwrap();
    rig.set_enabled(true).unwrap();
    rig.log(Event {
        method: "firewall/toggle".into(),
        id: r#""transport":"system""#.into(),
        ..Event::default()
    });
    let totals = rig.stats(Filter::default(), 60).unwrap().totals;
    let listed = |decisions| {
        rig.events(
            Filter {
                decisions,
                ..Filter::default()
            },
            None,
            None,
            9,
        )
        .unwrap()
        .events
        .len()
    };
    assert_eq!((totals.allowed, totals.flagged), (1, 0));
    assert_eq!(
        [vec![Decision::Allowed], vec![Decision::Flagged], vec![]].map(listed),
        [1, 0, 3]
    );
}

#[test]
fn a_shorter_retention_applies_at_once() {
    let rig = Rig::new();
    rig.db().append(numbered(20)).unwrap();
    rig.update_settings(changes(json!({"retention": {"max_events": 5}})))
        .unwrap();
    assert_eq!(rig.events(Filter::default(), None, None, 50).unwrap().total, Some(5));
}
