//! What mcp-firewall (Go) wrapped or routed.

use serde_json::json;

use super::*;

fn installed_by_go() -> Machine {
    let machine = Machine::new();
    let go = |args: &[&str]| json!({"command": "/usr/local/bin/mcp-firewall", "args": args});
    let servers = json!({
        "a": go(&["--policy", "/p.yaml", "--mode", "enforce", "--allow-bin", "git", "--enabled-file", "/on", "--", "a", "-x"]),
        "b": go(&["--inspect-block", "--", "b"]),
        "c": {"url": "http://127.0.0.1:17880/mcp/c"},
    });
    machine.write(CURSOR, json!({"mcpServers": servers}).to_string());
    machine.write(
        ".mcp-firewall/routes.json",
        r#"{"routes":{"c":"https://c.invalid/mcp"}}"#,
    );
    machine
}

fn bare() -> Value {
    json!({"a": {"command": "a", "args": ["-x"]}, "b": {"command": "b", "args": []}, "c": {"url": "https://c.invalid/mcp"}})
}

#[test]
fn entries_are_taken_over_with_their_flags_and_not_wrapped_twice() {
    let machine = installed_by_go();
    assert!(
        machine
            .servers()
            .iter()
            .all(|server| server.reason.contains("mcp-firewall"))
    );
    machine.protect();
    let servers = &machine.json(CURSOR)["mcpServers"];
    let args = [
        "wrap",
        "--host",
        "cursor",
        "--name",
        "a",
        "--policy",
        "/p.yaml",
        "--allow-bin",
        "git",
        "--",
        "a",
        "-x",
    ];
    assert_eq!(servers["a"], json!({"command": machine.program(), "args": args}));
    assert_eq!(
        servers["b"],
        json!({"command": machine.program(), "args": ["--inspect-block", "--", "b"]})
    );
    assert_eq!(
        servers["c"]["args"],
        json!(["connect", "--host", "cursor", "--name", "c", "https://c.invalid/mcp"])
    );
    assert_eq!(machine.statuses(), [ServerStatus::Protected; 3]);
    assert_eq!(machine.protect().changes, []);
    machine.unprotect();
    assert_eq!(machine.json(CURSOR)["mcpServers"], bare());
}

#[test]
fn unprotect_undoes_its_work_only_on_request() {
    let mut machine = installed_by_go();
    assert_eq!(machine.unprotect().changes, []);
    machine.options.unwrap_go = true;
    machine.unprotect();
    assert_eq!(machine.json(CURSOR)["mcpServers"], bare());
}

#[test]
fn further_flags_replace_the_earlier_ones() {
    let mut machine = Machine::new();
    machine.write(DESKTOP, ONE_SERVER);
    for mode in ["observe", "contain"] {
        machine.options.wrap_args = vec!["--mode".into(), mode.into()];
        machine.protect();
        let args = [
            "wrap",
            "--host",
            "claude-desktop",
            "--name",
            "a",
            "--mode",
            mode,
            "--",
            "a-mcp",
        ];
        assert_eq!(machine.json(DESKTOP)["mcpServers"]["a"]["args"], json!(args));
    }
    machine.unprotect();
    assert_eq!(machine.read(DESKTOP), ONE_SERVER);
}

#[test]
fn a_line_that_only_observes_is_not_shown_as_protected() {
    let lines: [(&[&str], _); 7] = [
        (&["--dry-run"], ServerStatus::Unreachable),
        (&["--mode", "observe", "--inspect"], ServerStatus::Unreachable),
        (&["-inspect", "-dry-run=true"], ServerStatus::Unreachable),
        (&["-mode=enforce", "-mode=observe"], ServerStatus::Unreachable),
        (&["--inspect", "--dry-run=false"], ServerStatus::Protected),
        (
            &["--inspect", "--dry-run", "--mode", "enforce"],
            ServerStatus::Protected,
        ),
        (&[], ServerStatus::Protected),
    ];
    for (flags, status) in lines {
        let machine = Machine::new();
        let server = json!({"command": "mcp-firewall", "args": ([flags, &["--", "a"]].concat())});
        machine.write(DESKTOP, json!({"mcpServers": {"a": server}}).to_string());
        machine.protect();
        assert_eq!(machine.statuses(), [status], "{flags:?}");
    }
}
