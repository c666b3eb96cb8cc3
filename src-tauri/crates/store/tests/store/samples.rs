//! `tests/samples/` holds files as each format version wrote them. They never change: every later build must open them.

use std::fs;
use std::path::Path;

use af_engine::{Decision, Layer, Mode};
use af_store::{Db, Routes, Run, ScorerKind, Settings};

use crate::{call, names, scratch_home, stored};

#[test]
fn version_1_opens() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/v1");
    let (_dir, home) = scratch_home();
    home.ensure().unwrap();
    for name in ["settings.json", "routes.json", "firewall.db"] {
        fs::copy(samples.join(name), home.dir().join(name)).unwrap();
    }

    let settings = Settings::load(&home).unwrap();
    assert_eq!(
        (settings.mode, settings.scorer.kind),
        (Mode::Observe, ScorerKind::Typesafe)
    );
    assert_eq!(settings.paused_until, Some("2025-01-01T10:05:00Z".parse().unwrap()));
    assert_eq!(settings.presets[0].filter.decisions, [Decision::Blocked]);

    let routes = Routes::load(&home).unwrap();
    assert_eq!(
        (routes.routes["docs"].as_str(), routes.origins["docs"].host.as_str()),
        ("https://example.com/mcp", "cursor")
    );

    let run: Run = serde_json::from_slice(&fs::read(samples.join("run.json")).unwrap()).unwrap();
    assert_eq!((run.pid, run.mode), (4242, Mode::Enforce));

    let db = Db::open(&home).unwrap();
    db.append([call("new")]).unwrap();
    let events = stored(&home);
    assert_eq!(names(&events), ["list_directory", "read_file", "new"]);
    assert_eq!(
        (events[1].decision, events[1].layer),
        (Decision::Blocked, Some(Layer::HardRule))
    );
    assert_eq!(events[1].offence.as_ref().unwrap().marked, "~/.ssh/id_rsa");
    assert_eq!(db.policy_versions().unwrap()[0].yaml, "version: 1\n");
    let withheld = db.withheld().unwrap().remove(0);
    assert_eq!(withheld.tool, "read_file");
    // It was pinned by name alone, so it holds in every host and project.
    let in_project = || db.pins("zed", &format!("{}@shop", withheld.server)).unwrap();
    assert!(in_project().contains(&withheld));
    assert!(db.accept_pin(&withheld).unwrap());
    assert!(in_project().iter().all(|pin| pin.pending.is_none()));
}

/// A program of format 1 refuses another `user_version`, and runs these statements as they stand.
#[test]
fn a_program_of_version_1_goes_on_writing_after_the_migration() {
    let (_dir, home) = scratch_home();
    home.ensure().unwrap();
    fs::copy(
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/v1/firewall.db"),
        home.database(),
    )
    .unwrap();
    let old = rusqlite::Connection::open(home.database()).unwrap();
    let event = "INSERT INTO events VALUES (NULL, 1, 'blocked', '', '', '', ?, '', '', '', '{}')";
    let mut insert = old.prepare(event).unwrap();
    insert.execute(["before"]).unwrap();

    let db = Db::open(&home).unwrap();
    Settings::update(&home, |_| ()).unwrap();
    insert.execute(["after"]).unwrap();
    old.execute(
        "INSERT OR REPLACE INTO pins VALUES ('db', 'query', NULL, '{}', 'new')",
        [],
    )
    .unwrap();
    assert_eq!(old.query_row("PRAGMA user_version", [], |row| row.get(0)), Ok(1));
    assert_eq!(Settings::load(&home).unwrap().version, 1);
    assert_eq!(names(&stored(&home))[2..], ["before", "after"]);
    assert_eq!(db.withheld().unwrap().len(), 2);
}
