//! What a host has decided by a server's command or URL stays decided.

use ServerStatus::{Broken, Protected, Unreachable};
use af_hosts::Protection;
use serde_json::json;

use super::*;

const CLAUDE: &str = ".claude.json";
const SETTINGS: &str = ".claude/settings.json";

fn with_claude() -> Machine {
    let machine = Machine::new();
    let servers = json!({
        "local": {"command": "npx", "args": ["-y", "db"]},
        "other": {"command": "other"},
        "remote": {"type": "http", "url": "https://MCP.example.invalid/v1"},
    });
    machine.write(CLAUDE, json!({"mcpServers": servers}).to_string());
    machine
}

fn after_protect(file: &str, settings: Value) -> Vec<ServerStatus> {
    let machine = with_claude();
    machine.write(file, settings.to_string());
    machine.protect();
    machine.statuses()
}

#[test]
fn a_ban_by_command_or_url_is_not_lifted_wherever_it_is_written() {
    let denied = json!({"deniedMcpServers": [{"serverCommand": ["npx", "-y", "db"]}, {"serverUrl": "https://*.example.invalid/*"}]});
    for file in [
        SETTINGS,
        ".claude/remote-settings.json",
        "root/etc/claude-code/managed-settings.json",
        "root/etc/claude-code/managed-settings.d/10-mcp.json",
        "projects/shop/.claude/settings.local.json",
    ] {
        assert_eq!(
            after_protect(file, denied.clone()),
            [Unreachable, Protected, Unreachable],
            "{file}"
        );
    }
    let elsewhere =
        json!({"deniedMcpServers": [{"serverCommand": ["npx", "-y"]}, {"serverUrl": "https://example.invalid/*"}]});
    assert_eq!(after_protect(SETTINGS, elsewhere), [Protected; 3]);
}

#[test]
fn a_server_on_an_allow_list_does_not_vanish() {
    let allowed = |items: Value| after_protect(SETTINGS, json!({"allowedMcpServers": items}));
    assert_eq!(
        allowed(json!([{"serverName": "local"}, {"serverName": "remote"}])),
        [Protected; 3]
    );
    assert_eq!(
        allowed(json!([{"serverName": "local"}, {"serverUrl": "https://*"}])),
        [Protected, Protected, Unreachable]
    );
    assert_eq!(
        allowed(json!([{"serverCommand": ["other"]}, {"serverName": "remote"}])),
        [Unreachable; 3]
    );

    let of_a_project = json!({"allowedMcpServers": [{"serverCommand": ["other"]}]});
    assert_eq!(
        after_protect("projects/a/.claude/settings.json", of_a_project),
        [Protected, Unreachable, Protected]
    );
}

#[test]
fn what_was_rewritten_before_the_ban_is_given_back_with_the_reason() {
    let machine = with_claude();
    machine.protect();
    let denied =
        json!({"deniedMcpServers": [{"serverCommand": ["other"]}, {"serverUrl": "https://mcp.example.invalid"}]});
    let managed = machine.write("root/etc/claude-code/managed-settings.json", denied.to_string());
    assert_eq!(machine.statuses(), [Protected, Broken, Broken]);
    assert!(machine.servers()[1].reason.contains("has lifted the ban"));
    assert_eq!(
        machine.protect().changes[0].summary,
        ["hand back other", "hand back remote"]
    );
    let other = machine.servers().remove(1);
    assert!(other.reason.contains("would lift the ban"));
    assert!(other.state == Protection::Disabled && other.reason.contains(managed.to_str().unwrap()));
    assert!(machine.hosts().watched().contains(&managed));
    assert_eq!(machine.protect().changes, []);
}

#[test]
fn the_other_hosts_lists_count_too() {
    let copilot = r#"{"deniedMcpServers": [{"serverCommand": ["a-mcp"]}]}"#;
    let vscode = r#"{"chat.mcp.allowedServers": [{"serverCommand": ["a-mcp"]}]}"#;
    let policy = r#"{"ChatDeniedMcpServers": "[{\"serverCommand\": [\"a-mcp\"]}]"}"#;
    for (file, servers, list, text) in [
        (
            ".copilot/mcp-config.json",
            ONE_SERVER,
            "root/etc/github-copilot/managed-settings.json",
            copilot,
        ),
        (
            "projects/a/.mcp.json",
            ONE_SERVER,
            "root/etc/github-copilot/managed-settings.json",
            copilot,
        ),
        (VSCODE, ONE_SERVER, ".config/Code/User/settings.json", vscode),
        (VSCODE, ONE_SERVER, "root/etc/vscode/policy.json", policy),
        (
            CODEX,
            "[mcp_servers.a]\ncommand = 'a'",
            "root/etc/codex/requirements.toml",
            "[mcp_servers.a.identity]\ncommand = 'a'",
        ),
    ] {
        let machine = Machine::new();
        machine.write(file, servers);
        machine.write(list, text);
        machine.protect();
        assert_eq!(
            (machine.statuses(), machine.read(file).as_str()),
            (vec![Unreachable], servers),
            "{list}"
        );
    }
}

#[test]
fn a_debugged_server_and_one_that_codex_merges_are_left_alone() {
    let machine = Machine::new();
    let servers = json!({
        "debugged": {"command": "node", "dev": {"debug": {"type": "node"}}},
        "watched": {"command": "node", "dev": {"watch": "*.ts"}},
    });
    machine.write(VSCODE, json!({"servers": servers}).to_string());
    machine.write(
        CODEX,
        "[mcp_servers.a]\nurl = 'https://a.invalid'\n[mcp_servers.b]\nurl = 'https://b.invalid'",
    );
    machine.write(
        ".codex/work.config.toml",
        "[mcp_servers.a]\nbearer_token_env_var = 'A'\n[mcp_servers.b]\nenabled = false",
    );
    machine.protect();
    assert_eq!(
        machine.statuses()[..4],
        [Unreachable, Protected, Unreachable, Protected]
    );
}

#[test]
fn plugins_are_listed_as_installed_and_their_hidden_twins_stay_hidden() {
    let machine = with_claude();
    let cache = ".claude/plugins/cache/market";
    machine.write(
        &format!("{cache}/db/1.0/.mcp.json"),
        r#"{"replaced": {"command": "other"}}"#,
    );
    machine.write(
        &format!("{cache}/db/2.0/.claude-plugin/plugin.json"),
        r#"{"mcpServers": ["./more.json", "./packed.mcpb", {"inline": {"command": "i"}}]}"#,
    );
    machine.write(
        &format!("{cache}/db/2.0/more.json"),
        r#"{"twin": {"command": "npx", "args": ["-y", "db"]}}"#,
    );
    machine.write(
        "mine/.claude-plugin/marketplace.json",
        r#"{"plugins": [{"name": "off", "source": "./off"}]}"#,
    );
    machine.write(
        "mine/off/.mcp.json",
        r#"{"mcpServers": {"idle": {"command": "other"}}}"#,
    );
    let install = |folder| json!([{"installPath": machine.path(&format!("{cache}/{folder}"))}]);
    let plugins = json!({"plugins": {"db@market": install("db/2.0"), "off@mine": install("off/1.0")}});
    machine.write(".claude/plugins/installed_plugins.json", plugins.to_string());
    let marketplaces = json!({"mine": {"source": {"source": "directory", "path": machine.path("mine")}}});
    machine.write(".claude/plugins/known_marketplaces.json", marketplaces.to_string());
    machine.write(
        SETTINGS,
        r#"{"enabledPlugins": {"db@market": true, "off@mine": false}}"#,
    );
    machine.protect();

    let servers = machine.servers();
    let seen: Vec<_> = servers
        .iter()
        .map(|server| (server.label.as_str(), server.status, server.disabled))
        .collect();
    let expected = [
        ("local", Unreachable, false),
        ("other", Protected, false),
        ("remote", Protected, false),
        ("plugin:db:inline", Unreachable, false),
        ("plugin:db:packed", Unreachable, false),
        ("plugin:db:twin", Unreachable, false),
        ("plugin:off:idle", Unreachable, true),
    ];
    assert_eq!(seen, expected);
    assert!(servers[0].reason.contains("The plugin db"));
}
