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

fn git(machine: &Machine, folder: &str, args: &[&str]) -> String {
    let mut git = std::process::Command::new("git");
    git.args(args).current_dir(machine.path(folder));
    let output = git.env("HOME", &machine.system.home).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn git_never_sees_a_backup_and_those_of_the_last_release_are_moved() {
    let machine = Machine::new();
    let file = machine.write("projects/shop/api/.mcp.json", ONE_SERVER);
    machine.write("projects/shop/.gitignore", ".mcp.json\n");
    let old = machine.write("projects/shop/api/.mcp.json.bak-20200101-000000", "{}");
    let users = machine.write("projects/shop/api/.mcp.json.bak-mine", "{}");
    git(&machine, "projects/shop", &["init", "-q"]);
    machine.protect();
    git(&machine, "projects/shop", &["add", "-A"]);
    assert_eq!(
        git(&machine, "projects/shop", &["ls-files"]),
        ".gitignore\napi/.mcp.json.bak-mine\n"
    );
    assert!(users.exists() && !old.exists());

    let backups = machine.hosts().backups(&file);
    assert_eq!(backups.len(), 2);
    assert!(backups.iter().all(|backup| backup.path.starts_with(machine.home.dir())));
    machine.run(&restore(None));
    assert_eq!(machine.read("projects/shop/api/.mcp.json"), ONE_SERVER);
}

#[test]
fn where_the_whole_home_is_in_git_our_own_backups_are_ignored() {
    let machine = Machine::new();
    machine.write(DESKTOP, ONE_SERVER);
    git(&machine, "", &["init", "-q"]);
    assert!(machine.protect().changes[0].backup.as_ref().unwrap().exists());
    git(&machine, "", &["add", "-A"]);
    assert!(!git(&machine, "", &["ls-files"]).contains(".bak-"));
}

#[test]
fn backups_are_capped_and_the_ones_from_before_protection_stay() {
    let machine = Machine::new();
    let file = machine.write(DESKTOP, ONE_SERVER);
    machine.protect();
    machine.unprotect();
    machine.edit(DESKTOP, "a-mcp", "newer-mcp");
    let newer = machine.read(DESKTOP);
    for round in 0..12 {
        machine.protect();
        machine.edit(DESKTOP, "{\"a\"", &format!(r#"{{"a": {{"command": "b"}}, "b{round}""#));
    }
    let backups = machine.hosts().backups(&file);
    assert_eq!(backups.len(), 7);
    assert_eq!(fs::read_to_string(&backups[6].path).unwrap(), ONE_SERVER);
    machine.run(&restore(None));
    assert_eq!(machine.read(DESKTOP), newer);
}

#[test]
fn a_backup_with_a_wrong_date_does_not_mislead_restore() {
    let machine = Machine::new();
    machine.write(DESKTOP, ONE_SERVER);
    machine.write(&format!("{DESKTOP}.bak-29990101-000000"), "{}");
    let taken = machine.protect().changes.remove(0).backup.unwrap();
    let step = || machine.hosts().plan(&restore(None)).changes.remove(0).summary.remove(0);
    assert!(step().ends_with(taken.file_name().unwrap().to_str().unwrap()));

    // The last release kept no record of which backup is the original.
    fs::remove_file(machine.home.dir().join("hosts.json")).unwrap();
    machine.run(&restore(None));
    assert_eq!(machine.read(DESKTOP), ONE_SERVER);
}

#[test]
fn restore_names_the_servers_that_come_back_and_go_even_for_a_deleted_file() {
    let machine = Machine::new();
    let project = "projects/shop/.cursor/mcp.json";
    let file = machine.write(project, ONE_SERVER);
    machine.protect();
    machine.write(project, r#"{"mcpServers": {"newer": {"command": "n"}}}"#);
    let change = machine.hosts().plan(&restore(None)).changes.remove(0);
    assert_eq!(
        (change.revived, change.dropped),
        (vec!["a".into()], vec!["newer".into()])
    );

    fs::remove_file(&file).unwrap();
    assert_eq!(machine.host("cursor").deleted_files, std::slice::from_ref(&file));
    let backup = machine.hosts().backups(&file).remove(0).path;
    assert_eq!(machine.run(&restore(Some(backup))).changes[0].revived, ["a"]);
    assert_eq!(machine.read(project), ONE_SERVER);
}

#[test]
fn a_backup_from_before_the_proxy_moved_strands_no_url() {
    let mut machine = Machine::new();
    machine.options.routes_remote_servers = true;
    let original = r#"{"mcpServers": {"docs": {"url": "https://docs.invalid/mcp"}}}"#;
    machine.write(CURSOR, original);
    machine.protect();
    machine.options.listen = "127.0.0.1:1234".into();
    let at_old_address = machine.protect().changes.remove(0).backup;
    for backup in [at_old_address, None] {
        machine.run(&restore(backup));
        assert_eq!(machine.read(CURSOR), original);
        machine.write(CURSOR, "{}");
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

#[test]
fn the_second_format_of_the_record_of_changes_opens() {
    let machine = Machine::new();
    let sample = include_str!("../samples/hosts-v2.json");
    let home = machine.system.home.to_str().unwrap();
    machine.write(".agent-firewall/hosts.json", sample.replace("/home/alex", home));
    machine.write(
        CURSOR,
        r#"{"mcpServers": {"docs": {"url": "https://docs.acme.invalid/mcp"}}}"#,
    );
    assert_eq!(machine.hosts().scan().errors, []);
    assert!(machine.servers()[0].facts.protected_at.is_some());
}

#[test]
fn a_record_of_changes_that_cannot_be_read_stops_protect_but_not_unprotect() {
    const RECORD: &str = ".agent-firewall/hosts.json";
    for text in [r#"{"version": 99}"#, r#"{"files": "#] {
        let machine = Machine::new();
        machine.write(DESKTOP, ONE_SERVER);
        machine.protect();
        machine.write(CURSOR, ONE_SERVER);
        machine.write(RECORD, text);
        let hosts = machine.hosts();
        for outcome in [hosts.plan(&protect_all()), hosts.apply(&protect_all())] {
            assert_eq!(outcome.changes, []);
            assert!(outcome.errors[0].message.contains("delete it to go on"));
        }
        let selection = HostSelection::default();
        hosts.apply(&HostOperation::Unprotect { selection });
        assert_eq!(machine.read(DESKTOP), ONE_SERVER);
        assert_eq!(machine.read(RECORD), text);
    }
}
