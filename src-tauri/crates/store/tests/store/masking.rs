//! The tables of secrets and of look-alikes, from the event to the file on disk.

use af_engine::Event;
use af_engine::secrets::mask;
use af_store::{Db, scrub};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{scratch_home, stored};

const SECRET: &str = "hunter2Zq9x";

fn lines(table: &str) -> Vec<String> {
    let lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with("# "));
    lines.map(|line| line.replace('⏎', "\n")).collect()
}

fn event(line: &str) -> Event {
    if line.starts_with('{') {
        return Event {
            arguments: line.into(),
            ..Event::default()
        };
    }
    Event {
        detail: line.into(),
        arguments: json!({ "command": line }).to_string(),
        ..Event::default()
    }
}

fn scrubbed(line: &str) -> Event {
    let mut event = event(line);
    scrub(&mut event);
    event
}

#[test]
fn no_ordinary_spelling_of_a_secret_reaches_the_database() {
    let spellings = lines(&include_str!("secrets.txt").replace('§', SECRET));
    let (_dir, home) = scratch_home();
    Db::open(&home)
        .unwrap()
        .append(spellings.iter().map(|line| event(line)))
        .unwrap();
    let events = stored(&home);
    assert!(events.len() > 150);
    let leaks = events.iter().filter(|event| format!("{event:?}").contains("Zq9x"));
    assert_eq!(leaks.map(|event| &event.arguments).collect::<Vec<_>>(), [""; 0]);
    for file in std::fs::read_dir(home.dir()).unwrap() {
        assert!(!String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).contains("Zq9x"));
    }
}

#[test]
fn a_password_needs_no_digit_where_its_place_gives_it_away() {
    for line in [
        "DB_PASSWORD_PROD=§",
        "db:\n  password: §\n",
        "curl -H 'X-Api-Key: §' a",
        "curl -H 'Authorization: Custom §' a",
        "redis-cli -a §",
        "ENV NPM_TOKEN §",
        "machine example.com login bob password §",
        "CREATE USER app IDENTIFIED BY §;",
    ] {
        assert_eq!(mask(&line.replace('§', "swordfish")), line.replace('§', "[masked]"));
    }
}

#[test]
fn look_alikes_stay_readable() {
    let lines = lines(include_str!("not_secrets.txt"));
    let changed = lines.iter().filter(|line| scrubbed(line) != event(line));
    assert_eq!(
        changed.map(|line| scrubbed(line).arguments).collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn a_mask_never_hides_a_command() {
    for spelling in lines(include_str!("secrets.txt"))
        .iter()
        .filter(|line| !line.starts_with('{'))
    {
        for command in [
            "a; touch canary",
            "a && touch canary",
            "a\ntouch canary",
            "$(touch canary)",
        ] {
            let masked = mask(&spelling.replace('§', command)).into_owned();
            assert!(masked.contains("touch canary"), "{masked}");
        }
    }
}

#[test]
fn masking_twice_changes_nothing_more() {
    for line in lines(&include_str!("secrets.txt").replace('§', SECRET)) {
        assert_eq!(mask(&mask(&line)), mask(&line));
    }
}

const PIECES: [&str; 28] = [
    "password",
    "=",
    ":",
    "\"",
    "'",
    "\\",
    "\n",
    "é",
    " ",
    "--token ",
    "a://b:c@",
    "x1y2z3w4",
    ",",
    ";",
    "(",
    ")",
    "Cookie: a=",
    "Authorization: Digest ",
    "curl -u b:",
    "<secret>",
    "</",
    "@tcp(",
    "echo ",
    "| sudo -S",
    "sqlplus a/",
    "htpasswd -b ",
    "ghp_a1B2c3a1B2c3a1B2c3a1B2c3a1B2c3",
    "-----BEGIN PRIVATE KEY-----\nMIIEow1bMIIEow1bMIIE",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 6000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn masked_json_is_json(parts in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..10)) {
        let text = parts.concat();
        mask(&text);
        let json = json!({ "secret": text, "other": text, "n": [text, text] }).to_string();
        prop_assert!(serde_json::from_str::<Value>(&mask(&json)).is_ok(), "{}", mask(&json));
    }
}
