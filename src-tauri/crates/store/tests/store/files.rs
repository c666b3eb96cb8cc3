use std::fs;

use af_engine::Mode;
use af_store::{Routes, Run, Settings, StoreError, Timestamp};
use jiff::SignedDuration;

use crate::{kept_copies, scratch_home};

#[test]
fn an_empty_home_is_on_and_enforcing_and_reading_creates_nothing() {
    let (_dir, home) = scratch_home();
    let settings = Settings::load(&home).unwrap();
    assert!(settings.is_on(Timestamp::now()));
    assert_eq!(settings.mode, Mode::Enforce);
    assert!(Routes::load(&home).unwrap().routes.is_empty());
    assert!(!home.dir().exists());
}

#[test]
fn a_pause_ends_by_itself() {
    let now = Timestamp::now();
    let end = now + SignedDuration::from_mins(5);
    let settings = Settings {
        paused_until: Some(end),
        ..Settings::default()
    };
    assert!(!settings.is_on(now));
    assert!(settings.is_on(end));
    assert!(
        !Settings {
            enabled: false,
            ..settings
        }
        .is_on(end)
    );
}

#[test]
fn settings_load_as_editors_save_them() {
    let (_dir, home) = scratch_home();
    home.ensure().unwrap();
    fs::write(
        home.settings_file(),
        "\u{feff}{\r\n  \"mode\": \"observe\" \r\n}\r\n\r\n",
    )
    .unwrap();
    assert_eq!(
        Settings::load(&home).unwrap(),
        Settings {
            mode: Mode::Observe,
            ..Settings::default()
        }
    );
}

#[test]
fn corrupt_settings_are_an_error_and_an_update_keeps_a_copy() {
    for text in [
        "",
        "[]",
        "{\"enabled\": fal",
        "{\"enabled\": \"no\"}",
        "{\"mode\": \"off\"}",
    ] {
        let (_dir, home) = scratch_home();
        home.ensure().unwrap();
        fs::write(home.settings_file(), text).unwrap();
        assert!(
            matches!(Settings::load(&home), Err(StoreError::Corrupt { .. })),
            "{text}"
        );
        assert!(
            Settings::update(&home, |settings| settings.onboarded = true)
                .unwrap()
                .enabled
        );
        assert_eq!(kept_copies(&home), [text.as_bytes()]);
    }
}

#[test]
fn damaged_settings_fall_back_to_the_last_good_ones_with_protection_on() {
    let (_dir, home) = scratch_home();
    home.ensure().unwrap();
    let in_force = |text: &str| {
        fs::write(home.settings_file(), text).unwrap();
        let settings = Settings::in_force(&home);
        (settings.enabled, settings.mode, settings.policy_history)
    };
    assert_eq!(in_force(r#"{"mode": "contain",,}"#), (true, Mode::Contain, 20));
    in_force(r#"{"enabled": false, "mode": "observe", "policy_history": 5}"#);
    assert_eq!(in_force("{"), (true, Mode::Enforce, 5));
    in_force(r#"{"mode": "contain", "policy_history": 7}"#);
    assert_eq!(in_force(""), (true, Mode::Contain, 7));
    assert_eq!(Settings::update(&home, |_| ()).unwrap().mode, Mode::Contain);
}

#[test]
fn a_newer_format_is_refused_and_left_alone() {
    let (_dir, home) = scratch_home();
    home.ensure().unwrap();
    let text = r#"{"version": 2, "mode": {"kind": "new"}, "routes": []}"#;
    fs::write(home.settings_file(), text).unwrap();
    fs::write(home.routes_file(), text).unwrap();
    for error in [
        Settings::update(&home, |_| ()).unwrap_err(),
        Routes::update(&home, |_| ()).unwrap_err(),
    ] {
        assert!(error.to_string().contains("format version 2"), "{error}");
    }
    assert_eq!(fs::read_to_string(home.settings_file()).unwrap(), text);
    assert_eq!(fs::read_to_string(home.routes_file()).unwrap(), text);
}

#[test]
fn concurrent_updates_lose_nothing() {
    let (_dir, home) = scratch_home();
    std::thread::scope(|scope| {
        for writer in 0..16 {
            let home = &home;
            scope.spawn(move || Settings::update(home, |s| s.project_folders.push(writer.to_string().into())).unwrap());
        }
    });
    assert_eq!(Settings::load(&home).unwrap().project_folders.len(), 16);
}

#[test]
fn routes_of_the_go_program_load_and_corrupt_ones_are_never_replaced() {
    let (_dir, home) = scratch_home();
    home.ensure().unwrap();
    fs::write(home.routes_file(), r#"{"routes":{"docs":"https://example.com/mcp"}}"#).unwrap();
    assert_eq!(Routes::load(&home).unwrap().routes["docs"], "https://example.com/mcp");
    fs::write(home.routes_file(), r#"{"routes":null}"#).unwrap();
    assert_eq!(Routes::load(&home).unwrap(), Routes::default());
    fs::write(home.routes_file(), "{").unwrap();
    assert!(Routes::update(&home, |_| ()).is_err());
    assert_eq!(fs::read_to_string(home.routes_file()).unwrap(), "{");
}

#[test]
fn a_run_is_listed_only_while_its_lock_is_held() {
    let (_dir, home) = scratch_home();
    let run = Run::new("cursor", "files", Mode::Contain, serde_json::json!({"network": "none"}));
    let guard = run.register(&home).unwrap();
    let file = fs::read_dir(home.runs_dir()).unwrap().next().unwrap().unwrap().path();
    let left_by_a_killed_wrapper = home.runs_dir().join("1-1.json");
    fs::copy(file, &left_by_a_killed_wrapper).unwrap();
    assert_eq!(Run::list(&home).unwrap(), [run]);
    assert!(!left_by_a_killed_wrapper.exists());
    drop(guard);
    assert_eq!(Run::list(&home).unwrap(), []);
}

#[cfg(unix)]
#[test]
fn files_are_private_and_an_atomic_write_keeps_links_and_modes() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let (dir, home) = scratch_home();
    Settings::update(&home, |_| ()).unwrap();
    af_store::Db::open(&home).unwrap();
    assert_eq!(
        [home.dir(), &home.settings_file(), &home.database()].map(mode),
        [0o700, 0o600, 0o600]
    );

    let target = dir.path().join("dotfiles.yaml");
    fs::write(&target, "old").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&target, home.policy_file()).unwrap();
    af_store::write_atomic(&home.policy_file(), b"new").unwrap();
    assert_eq!(
        (fs::read_to_string(&target).unwrap().as_str(), mode(&target)),
        ("new", 0o640)
    );
}
