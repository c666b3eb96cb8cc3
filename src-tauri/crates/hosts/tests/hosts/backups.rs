//! Backups, restore, and the stable copy of the program.

use super::*;

fn restore(backup: Option<PathBuf>) -> HostOperation {
    HostOperation::Restore {
        selection: HostSelection::default(),
        backup,
    }
}

#[test]
fn restore_returns_to_before_protection_and_backs_up_what_it_replaces() {
    let machine = Machine::new();
    let path = machine.write(CURSOR, ONE_SERVER);
    let contents = machine.contents();
    machine.protect();
    machine.edit(CURSOR, "{\"a\"", r#"{"b": {"url": "https://b.invalid"}, "a""#);
    machine.protect();
    let protected = machine.read(CURSOR);

    machine.run(&restore(None));
    assert_eq!(machine.contents(), contents);
    let backups = machine.hosts().backups(&path);
    assert_eq!(
        backups
            .iter()
            .map(|backup| backup.before_protection)
            .collect::<Vec<_>>(),
        [false, false, true]
    );
    assert!(backups[0].taken.parse::<jiff::Timestamp>().is_ok());
    assert!(machine.routes().is_empty());

    machine.run(&restore(Some(backups[0].path.clone())));
    assert_eq!(machine.read(CURSOR), protected);
    assert_eq!(machine.statuses(), [ServerStatus::Protected; 2]);
}

#[test]
fn restore_mends_a_broken_file_and_refuses_a_stranger() {
    let machine = Machine::new();
    machine.write(DESKTOP, ONE_SERVER);
    machine.protect();
    machine.write(DESKTOP, r#"{"env": {"A": "hidden"#);
    let stranger = machine.hosts().apply(&restore(Some(machine.write("other.json", "{}"))));
    assert_eq!((stranger.changes.len(), stranger.errors.len()), (0, 1));
    assert!(!machine.run(&restore(None)).changes[0].diff.contains("hidden"));
    assert_eq!(machine.read(DESKTOP), ONE_SERVER);
    assert_eq!(machine.run(&restore(None)).changes, []);
}

#[cfg(unix)]
#[test]
fn the_file_and_its_backup_keep_the_mode_and_a_read_only_file_is_refused() {
    use std::os::unix::fs::PermissionsExt;
    for mode in [0o600, 0o640] {
        let machine = Machine::new();
        let path = machine.write(DESKTOP, ONE_SERVER);
        fs::set_permissions(&path, PermissionsExt::from_mode(0o444)).unwrap();
        assert!(
            machine.hosts().apply(&protect_all()).errors[0]
                .message
                .contains("read-only")
        );

        fs::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
        let backup = machine.protect().changes.remove(0).backup.unwrap();
        assert_eq!(
            (backup.parent(), fs::read_to_string(&backup).unwrap().as_str()),
            (path.parent(), ONE_SERVER)
        );
        assert_eq!(
            [path, backup].map(|file| file.metadata().unwrap().permissions().mode() & 0o777),
            [mode; 2]
        );
    }
}

#[test]
fn the_stable_copy_is_replaced_only_when_it_differs() {
    let machine = Machine::new();
    let source = machine.scratch.path().join("program");
    let install = || af_hosts::install_binary(&machine.home, &source).unwrap();
    assert_eq!((install(), install()), (true, false));
    fs::write(&source, "other version").unwrap();
    assert!(install());
    assert_eq!(
        fs::read_to_string(machine.home.stable_binary()).unwrap(),
        "other version"
    );
}

#[test]
fn nothing_is_pointed_at_a_program_that_is_not_there() {
    let mut machine = Machine::new();
    machine.write(DESKTOP, ONE_SERVER);
    machine.options.binary = None;
    assert_eq!(machine.hosts().apply(&protect_all()).errors.len(), 1);
    assert_eq!(machine.read(DESKTOP), ONE_SERVER);
}

#[test]
fn the_first_format_of_the_record_of_changes_opens() {
    let machine = Machine::new();
    machine.write(".agent-firewall/hosts.json", include_str!("../samples/hosts-v1.json"));
    machine.write(
        CURSOR,
        r#"{"mcpServers": {"docs": {"url": "http://127.0.0.1:17880/mcp/docs"}}}"#,
    );
    machine.unprotect();
    assert_eq!(
        machine.json(CURSOR)["mcpServers"]["docs"]["url"],
        "https://docs.acme.invalid/mcp"
    );
}
