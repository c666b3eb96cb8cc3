//! Entries that a careless rewrite would break, and what becomes of them later.

use ServerStatus::{Broken, Protected, Unprotected, Unreachable};
use serde_json::json;

use super::*;

fn with_servers(file: &str, servers: Value) -> Machine {
    let machine = Machine::new();
    machine.write(file, format!("{:#}", json!({"mcpServers": servers})));
    machine
}

#[test]
fn a_name_is_never_read_as_a_flag_or_a_variable() {
    let machine = with_servers(
        CURSOR,
        json!({"--help": {"command": "a"}, "${env:KEY}": {"command": "b"}}),
    );
    machine.protect();
    let servers = &machine.json(CURSOR)["mcpServers"];
    assert_eq!(
        servers["--help"]["args"],
        json!(["wrap", "--host", "cursor", "--name=--help", "--", "a"])
    );
    assert_eq!(servers["${env:KEY}"]["args"][4], "_{env:KEY}");
}

#[test]
fn the_home_folder_is_named_where_the_wrapper_would_miss_it() {
    let mut machine = with_servers(
        CURSOR,
        json!({"a": {"command": "a"}, "b": {"command": "b", "env": {"HOME": "/x"}}}),
    );
    let home_of = |machine: &Machine, name: &str| machine.json(CURSOR)["mcpServers"][name]["args"][6].clone();
    machine.protect();
    assert_eq!(
        (home_of(&machine, "a"), home_of(&machine, "b")),
        (json!("a"), json!(machine.home.dir()))
    );

    machine.home = Home::locate(Some(machine.path("elsewhere"))).unwrap();
    assert_eq!(machine.statuses(), [Unprotected, Unprotected]);
    machine.protect();
    assert_eq!(home_of(&machine, "a"), json!(machine.path("elsewhere")));
    assert_eq!(machine.read(CURSOR).matches("\"wrap\"").count(), 2);
}

#[test]
fn what_we_cannot_carry_is_left_alone_with_a_reason() {
    let servers = json!({
        "line": {"command": "npx -y server"},
        "path line": {"command": "/usr/bin/node /srv/a.js"},
        "args": {"command": "a", "args": "b"},
        "both": {"command": "a", "url": "https://a.invalid"},
        "socket": {"url": "unix:///tmp/a.sock#/mcp"},
        "ws": {"type": "ws", "url": "wss://a.invalid"},
        "variable": {"url": "https://a.invalid/$KEY"},
        "helper": {"url": "https://a.invalid", "headersHelper": "x"},
        "oauth": {"url": "https://a.invalid", "oauth": {}},
        "number": {"url": "https://a.invalid", "headers": {"X": 1}},
    });
    let machine = with_servers(CURSOR, servers);
    machine.write(DESKTOP, r#"{"mcpServers": {"a": {"url": "https://a.invalid"}}}"#);
    machine.write(
        ".config/zed/settings.json",
        r#"{"context_servers": {"a": {"command": "~/bin/a"}}}"#,
    );
    machine.write(
        CODEX,
        "[mcp_servers.a]\nurl = 'https://a.invalid'\nhttp_headers_helper = 'x'",
    );
    let withheld = json!({"type": "http", "url": "https://a.invalid", "headers": {"X": "${ANTHROPIC_API_KEY}"}});
    machine.write(".claude.json", json!({"mcpServers": {"a": withheld}}).to_string());
    let selection = HostSelection {
        hooks: false,
        ..HostSelection::default()
    };
    assert_eq!(machine.run(&HostOperation::Protect { selection }).changes, []);
    assert_eq!(machine.statuses(), [Unreachable; 14]);
}

#[test]
fn a_server_that_asks_for_a_sign_in_stays_with_its_host() {
    let url = "https://login.invalid/mcp";
    let servers = json!({"a": {"url": url}, "b": {"url": url, "headers": {"Authorization": "x"}}, "c": {"url": "https://open.invalid"}});
    let mut machine = with_servers(CURSOR, servers);
    machine.options.wants_sign_in = Some(|url| url.contains("login"));
    machine.protect();
    machine.options.wants_sign_in = Some(|_| false);
    machine.protect();
    assert_eq!(machine.statuses(), [Unreachable, Protected, Protected]);
}

#[test]
fn equal_names_get_their_own_routes_whose_ids_cannot_be_guessed() {
    let mut machine = with_servers(
        CURSOR,
        json!({"My API": {"url": "https://1.invalid"}, "天気": {"url": "https://2.invalid"}}),
    );
    machine.write(VSCODE, r#"{"servers": {"my-api": {"url": "https://3.invalid"}}}"#);
    machine.options.routes_remote_servers = true;
    machine.protect();
    let by_upstream: BTreeMap<_, _> = machine.routes().into_iter().map(|(id, url)| (url, id)).collect();
    let ids: Vec<_> = by_upstream.values().map(|id| id.rsplit_once('-').unwrap()).collect();
    assert_eq!(
        ids.iter().map(|(name, _)| *name).collect::<Vec<_>>(),
        ["my-api", "server", "my-api"]
    );
    assert!(ids.iter().all(|(_, random)| random.len() == 32) && ids[0].1 != ids[2].1);

    let selection = HostSelection {
        hosts: vec!["cursor".into()],
        ..HostSelection::default()
    };
    machine.run(&HostOperation::Unprotect { selection });
    assert_eq!(
        machine.routes().into_values().collect::<Vec<_>>(),
        ["https://3.invalid"]
    );
}

#[test]
fn what_broke_is_shown_and_repaired() {
    let mut machine = with_servers(
        CURSOR,
        json!({"a": {"command": "a"}, "b": {"url": "https://b.invalid"}}),
    );
    let original = machine.read(CURSOR);
    machine.options.routes_remote_servers = true;
    machine.protect();
    let id = machine.routes().into_keys().next().unwrap();
    fs::remove_file(machine.home.stable_binary()).unwrap();
    fs::remove_file(machine.home.routes_file()).unwrap();
    assert_eq!(machine.statuses(), [Broken, Broken]);
    machine.protect();
    assert_eq!(machine.statuses(), [Protected, Protected]);

    machine.options.listen = "0.0.0.0:1234".into();
    assert_eq!(machine.statuses(), [Protected, Broken]);
    machine.protect();
    assert_eq!(
        machine.json(CURSOR)["mcpServers"]["b"]["url"],
        format!("http://127.0.0.1:1234/mcp/{id}")
    );
    fs::remove_file(machine.home.routes_file()).unwrap();
    machine.unprotect();
    assert_eq!(machine.read(CURSOR), original);
}

#[test]
fn unprotect_keeps_later_edits() {
    let machine = with_servers(CURSOR, json!({"a": {"command": "a", "args": ["old"]}}));
    let expected = machine
        .read(CURSOR)
        .replace("\"old\"", "// new\n\"new\"")
        .replacen('{', "{\"theme\": 1,", 1);
    machine.protect();
    machine.edit(CURSOR, "\"old\"", "// new\n\"new\"");
    machine.edit(CURSOR, "{", "{\"theme\": 1,");
    machine.unprotect();
    assert_eq!(machine.read(CURSOR), expected);
}

#[test]
fn unprotect_works_after_the_host_has_rewritten_the_file() {
    let servers = json!({"a": {"command": "a", "args": []}, "b": {"command": "b", "args": ["c"]}});
    let machine = with_servers(".gemini/settings.json", servers.clone());
    machine.protect();
    machine.write(
        ".gemini/settings.json",
        machine.json(".gemini/settings.json").to_string(),
    );
    assert_eq!(machine.protect().changes, []);
    machine.unprotect();
    assert_eq!(machine.json(".gemini/settings.json"), json!({"mcpServers": servers}));
}

#[test]
fn entries_that_the_user_pointed_at_us_are_theirs() {
    let wrap = |mode| json!({"command": "agent-firewall", "args": ["wrap", "--mode", mode, "--", "a"]});
    let machine = with_servers(
        DESKTOP,
        json!({"a": wrap("enforce"), "b": wrap("observe"), "sh": {"command": "agent-firewall", "args": ["shell"]}}),
    );
    assert_eq!(
        (machine.protect().changes, machine.unprotect().changes),
        (vec![], vec![])
    );
    assert_eq!(machine.statuses(), [Protected, Unreachable, Protected]);
}

#[test]
fn one_server_can_be_chosen_and_launched() {
    let machine = with_servers(
        CURSOR,
        json!({"a": {"command": "a"}, "b": {"command": "b", "args": ["--token", "hunter2"], "env": {"N": 1}}}),
    );
    let server = machine.servers().remove(1);
    machine.run(&HostOperation::Protect {
        selection: HostSelection {
            servers: vec![server.id.clone()],
            ..HostSelection::default()
        },
    });
    assert_eq!(machine.statuses(), [Unprotected, Protected]);
    assert!(!machine.path(".cursor/hooks.json").exists());
    let launch = machine.hosts().launch(&server.id).unwrap();
    assert_eq!(
        (launch.command.as_str(), launch.args[1].as_str(), launch.env),
        ("b", "hunter2", vec![("N".into(), "1".into())])
    );
}

#[test]
fn secrets_stay_out_of_reports_and_diffs() {
    let machine = Machine::new();
    let config = r#"{"mcpServers": {
        // "old": {"env": {"API_KEY": "hidden1"}},
        "a": {"command": "a", "args": ["--api-key", "hidden2", "X-Api-Key: hidden", "--token=hidden3", "pg://u:hidden4@db"], "env": {"PLAIN": "hidden5"}},
        "b": {"url": "https://b.invalid/s/hidden6hidden6hidden6/mcp?api_key=hidden7", "headers": {"X": "hidden8"}}}}"#;
    machine.write(CURSOR, config);
    let shown = serde_json::to_string(&(machine.hosts().scan(), machine.protect(), machine.unprotect())).unwrap();
    assert!(!shown.contains("hidden") && shown.contains("b.invalid"), "{shown}");
}

#[test]
fn the_shell_server_is_offered_to_hosts_without_hooks() {
    let machine = Machine::new();
    machine.write(".config/Claude/other", "");
    machine.write(CURSOR, "{}");
    let contents = machine.contents();
    let offers = || ["claude-desktop", "cursor", "zed"].map(|id| machine.host(id).shell_registered);
    assert_eq!(offers(), [Some(false), None, None]);
    machine.run(&HostOperation::Protect {
        selection: HostSelection {
            shell: true,
            ..HostSelection::default()
        },
    });
    assert_eq!(offers(), [Some(true), None, None]);
    assert_eq!(
        machine.json(DESKTOP)["mcpServers"]["agent-firewall-shell"]["args"][0],
        "shell"
    );
    assert_eq!(
        (machine.protect().changes, machine.statuses()),
        (vec![], vec![Protected])
    );
    machine.unprotect();
    assert_eq!(machine.contents(), contents);
}

#[test]
fn a_file_in_another_encoding_is_refused_by_name() {
    let utf16: Vec<u8> = [0xff, 0xfe]
        .into_iter()
        .chain(ONE_SERVER.bytes().flat_map(|byte| [byte, 0]))
        .collect();
    for (bytes, cause) in [
        (&utf16[..], "UTF-16"),
        (b"{\n\"caf\xe9\": 1}", "line 2 is not valid UTF-8"),
        (b"[]", "one JSON object"),
    ] {
        let machine = Machine::new();
        machine.write(DESKTOP, bytes);
        let errors = machine.hosts().apply(&protect_all()).errors;
        assert!(errors[0].message.contains(cause), "{errors:?}");
    }
}

#[test]
fn our_program_in_an_entry_is_no_protection_unless_it_blocks() {
    let ours = |args: &[&str]| json!({"command": "agent-firewall", "args": args});
    let servers = json!({
        "run": ours(&["run", "--", "a"]),
        "shell": ours(&["shell", "--mode", "observe"]),
        "wrap": ours(&["--home", "/h", "wrap", "--mode=observe", "--", "a"]),
    });
    let machine = with_servers(DESKTOP, servers);
    assert_eq!(machine.statuses(), [Unprotected, Unreachable, Unreachable]);
}

#[test]
fn unprotect_keeps_the_users_own_wrapper_that_starts_with_a_home() {
    let machine = Machine::new();
    let server = json!({"command": machine.program(), "args": ["--home", "/h", "wrap", "--", "a"]});
    machine.write(DESKTOP, json!({"mcpServers": {"a": server}}).to_string());
    assert_eq!(machine.unprotect().changes, []);
}

#[test]
fn repairing_the_shell_server_keeps_the_users_limits() {
    let args = json!(["shell", "--host", "claude-desktop", "--no-network"]);
    let moved = json!({"command": "/gone/agent-firewall", "args": args});
    let machine = with_servers(DESKTOP, json!({"agent-firewall-shell": moved}));
    machine.protect();
    assert_eq!(
        machine.json(DESKTOP)["mcpServers"]["agent-firewall-shell"],
        json!({"command": machine.program(), "args": args})
    );
}

#[test]
fn an_entry_that_later_gets_another_home_folder_is_repaired() {
    let machine = with_servers(
        CURSOR,
        json!({"a": {"command": "a"}, "b": {"url": "https://b.invalid"}}),
    );
    machine.protect();
    let mut config = machine.json(CURSOR);
    for name in ["a", "b"] {
        config["mcpServers"][name]["env"]["AGENT_FIREWALL_HOME"] = json!("/elsewhere");
    }
    machine.write(CURSOR, config.to_string());
    assert_eq!(machine.statuses(), [Unprotected, Unprotected]);
    machine.protect();
    assert_eq!(machine.statuses(), [Protected, Protected]);
    assert_eq!(machine.read(CURSOR).matches("--home").count(), 2);
}
