//! Remote servers as bridges, in each host's format.

use ServerStatus::{Broken, Protected, Unreachable};
use serde_json::json;

use super::*;

const URL: &str = "https://docs.invalid/mcp";

/// Protects `before`, and checks that a machine which has only the result can undo it.
fn bridged(file: &str, before: &Value) -> Value {
    let machine = Machine::new();
    machine.write(file, format!("{before:#}"));
    machine.run(&without_hooks());
    assert_eq!(machine.statuses(), [Protected]);
    let other = Machine::new();
    other.write(file, machine.read(file));
    other.unprotect();
    assert_eq!(other.json(file), *before);
    serde_json::from_str(&machine.read(file).replace(&machine.program(), "AF")).unwrap()
}

fn without_hooks() -> HostOperation {
    let selection = HostSelection {
        hooks: false,
        ..HostSelection::default()
    };
    HostOperation::Protect { selection }
}

#[test]
fn headers_and_their_variables_move_to_env() {
    let entry =
        json!({"type": "sse", "url": URL, "headers": {"Authorization": "Bearer ${TOKEN}", "X-Team": ""}, "timeout": 5});
    let expected = json!({
        "type": "stdio",
        "command": "AF",
        "args": ["connect", "--host", "claude-code", "--name", "a", "--transport", "sse", URL],
        "env": {
            "AGENT_FIREWALL_HEADER_1": "Authorization: Bearer ${TOKEN}",
            "AGENT_FIREWALL_HEADER_2": "X-Team: ",
            "AGENT_FIREWALL_WAS": "url type=sse",
        },
        "timeout": 5,
    });
    assert_eq!(
        bridged(".claude.json", &json!({"mcpServers": {"a": entry}}))["mcpServers"]["a"],
        expected
    );
}

#[test]
fn an_address_that_may_hold_a_key_is_no_argument() {
    for url in [
        "https://a.invalid/mcp?api_key=${env:KEY}",
        "https://me:word@a.invalid/",
        "https://a.invalid/s/0123456789abcdefghij",
    ] {
        let entry = &bridged(CURSOR, &json!({"mcpServers": {"a": {"url": url}}}))["mcpServers"]["a"];
        assert_eq!(entry["env"]["AGENT_FIREWALL_URL"], url);
        assert!(!entry["args"].to_string().contains("invalid"));
    }
}

#[test]
fn every_hosts_shape_comes_back_from_the_entry_alone() {
    let headers = json!({"Authorization": "${input:token}"});
    let cline = ".cline/data/settings/cline_mcp_settings.json";
    for (file, section, entry) in [
        (CURSOR, "mcpServers", json!({"type": "streamable_http", "url": URL})),
        (
            VSCODE,
            "servers",
            json!({"type": "http", "url": "${input:base}/mcp", "headers": headers}),
        ),
        (
            ".gemini/settings.json",
            "mcpServers",
            json!({"httpUrl": URL, "headers": headers, "trust": true}),
        ),
        (
            ".codeium/windsurf/mcp_config.json",
            "mcpServers",
            json!({"serverUrl": URL, "env": {"OWN": "1"}}),
        ),
        (
            ".config/zed/settings.json",
            "context_servers",
            json!({"url": URL, "headers": headers}),
        ),
        (
            ".copilot/mcp-config.json",
            "mcpServers",
            json!({"type": "http", "url": URL, "tools": ["*"]}),
        ),
        (
            cline,
            "mcpServers",
            json!({"transport": {"type": "streamableHttp", "url": URL}, "autoApprove": []}),
        ),
        (cline, "mcpServers", json!({"transportType": "sse", "url": URL})),
    ] {
        let after = bridged(file, &json!({section: {"a": entry}})).to_string();
        assert!(
            !after.contains("\"headers\"") && !after.to_lowercase().contains("url\":\"h"),
            "{after}"
        );
    }
}

#[test]
fn opencode_has_one_list_for_the_command_and_its_own_names() {
    let file = ".config/opencode/opencode.json";
    let remote = json!({"type": "remote", "url": URL, "oauth": false, "headers": {"Authorization": "{env:KEY}"}});
    let expected = json!({
        "type": "local",
        "command": ["AF", "connect", "--host", "opencode", "--name", "a", URL],
        "environment": {"AGENT_FIREWALL_HEADER_1": "Authorization: {env:KEY}", "AGENT_FIREWALL_WAS": "url type=remote oauth=false"},
    });
    assert_eq!(
        bridged(file, &json!({"mcp": {"a": remote, "off": {"enabled": false}}}))["mcp"]["a"],
        expected
    );
    let local = json!({"mcp": {"servers": {"a": {"type": "local", "command": ["npx", "-y", "a"]}}}});
    let wrapped = json!([
        "AF", "wrap", "--host", "opencode", "--name", "a", "--", "npx", "-y", "a"
    ]);
    assert_eq!(bridged(file, &local)["mcp"]["servers"]["a"]["command"], wrapped);
}

#[test]
fn codex_passes_on_the_variables_that_the_entry_names() {
    let machine = Machine::new();
    let original = format!(
        "[mcp_servers.a]\nbearer_token_env_var = 'KEY'\nurl = '{URL}'\nenv_http_headers = {{ X-Team = 'TEAM' }}\n\n\
         [mcp_servers.b]\nurl = '{URL}'\n\n[mcp_servers.a.http_headers]\nX-Plain = 'secret-one' # why\n"
    );
    machine.write(CODEX, &original);
    machine.run(&without_hooks());
    let text = machine.read(CODEX);
    for part in [
        "AGENT_FIREWALL_HEADER_1 = 'X-Plain: secret-one'",
        "AGENT_FIREWALL_HEADER_FROM_1 = 'X-Team: TEAM'",
        "AGENT_FIREWALL_BEARER_FROM = 'KEY'",
        r#"env_vars = ["KEY", "TEAM", "HTTPS_PROXY""#,
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    assert!(!text.contains("http_headers") && !text.contains("url ="), "{text}");
    assert!(!machine.read(".agent-firewall/hosts.json").contains("secret-one"));
    machine.unprotect();
    assert_eq!(machine.read(CODEX), original);

    let other = Machine::new();
    other.write(CODEX, text);
    other.unprotect();
    let expected = format!(
        "[mcp_servers.a]\nurl = '{URL}'\nhttp_headers = {{ X-Plain = 'secret-one' }}\n\
         env_http_headers = {{ X-Team = 'TEAM' }}\nbearer_token_env_var = 'KEY'\n\n[mcp_servers.b]\nurl = '{URL}'\n\n\
         # why\n"
    );
    assert_eq!(other.read(CODEX), expected);
}

#[test]
fn a_token_that_was_renewed_in_the_bridge_is_kept_and_so_is_a_later_field() {
    let machine = Machine::new();
    let entry = json!({"url": URL, "headers": {"Authorization": "Bearer old"}});
    machine.write(CURSOR, format!("{:#}", json!({"mcpServers": {"a": entry}})));
    machine.protect();
    let id = machine.servers().remove(0).id;
    let launch = machine.hosts().launch(&id).unwrap();
    assert_eq!(
        (launch.url.unwrap(), launch.headers),
        (URL.into(), vec![("Authorization".into(), "Bearer old".into())])
    );
    machine.edit(CURSOR, "Bearer old", "Bearer renewed");
    machine.edit(
        CURSOR,
        "\"command\"",
        "\"type\": \"stdio\", \"timeout\": 9, \"command\"",
    );
    machine.unprotect();
    let expected = json!({"timeout": 9, "url": URL, "headers": {"Authorization": "Bearer renewed"}});
    assert_eq!(machine.json(CURSOR)["mcpServers"]["a"], expected);
}

#[test]
fn a_bridge_from_another_machine_is_repaired_with_its_flags() {
    let machine = Machine::new();
    let args = json!(["connect", "--host", "cursor", "--name", "a", "--policy", "/p.yaml", URL]);
    let entry = json!({"command": "/Users/pat/.agent-firewall/bin/agent-firewall", "args": args, "env": {"AGENT_FIREWALL_WAS": "url"}});
    let own = json!({"command": "agent-firewall", "args": ["connect", URL]});
    machine.write(CURSOR, json!({"mcpServers": {"a": entry, "own": own}}).to_string());
    assert_eq!(machine.statuses(), [Broken, Protected]);
    machine.protect();
    let servers = &machine.json(CURSOR)["mcpServers"];
    assert_eq!(
        (&servers["a"]["command"], &servers["a"]["args"]),
        (&json!(machine.program()), &args)
    );
    machine.unprotect();
    assert_eq!(
        machine.json(CURSOR)["mcpServers"],
        json!({"a": {"url": URL}, "own": own})
    );
}

#[test]
fn routes_of_the_last_release_become_bridges_or_go_back_to_a_host_that_must_sign_in() {
    let mut machine = Machine::new();
    let original = r#"{"mcpServers": {"a": {"url": "https:\/\/a.invalid"}, "b": {"url": "https://login.invalid"}}}"#;
    machine.write(CURSOR, original);
    machine.options.routes_remote_servers = true;
    machine.protect();
    machine.options.routes_remote_servers = false;
    machine.options.wants_sign_in = Some(|url| url.contains("login"));
    assert_eq!(machine.statuses(), [Protected; 2]);
    assert_eq!(
        machine.protect().changes[0].summary,
        ["replace the route of a", "hand back b"]
    );
    assert_eq!(machine.statuses(), [Protected, Unreachable]);
    assert!(!machine.read(CURSOR).contains("127.0.0.1"));
    // A host that is still running goes on using the routes.
    assert_eq!(machine.routes().len(), 2);
    machine.unprotect();
    assert_eq!(machine.read(CURSOR), original);
}

#[test]
fn a_route_is_never_written_for_a_taken_address_or_port_0() {
    let mut machine = Machine::new();
    machine.options.routes_remote_servers = true;
    machine.options.is_taken = Some(|_, listen| listen.ends_with(":17880"));
    machine.write(
        CURSOR,
        json!({"mcpServers": {"a": {"command": "a"}, "b": {"url": URL}}}).to_string(),
    );
    for (listen, cause) in [
        ("127.0.0.1:17880", "taken by another program"),
        ("127.0.0.1:0", "no fixed port"),
    ] {
        machine.options.listen = listen.into();
        assert!(machine.hosts().apply(&protect_all()).errors[0].message.contains(cause));
        assert_eq!(machine.statuses(), [Protected, ServerStatus::Unprotected]);
    }
}

#[test]
fn comments_beside_codexs_fields_survive_even_an_unprotect_on_another_machine() {
    let original = format!(
        "[mcp_servers.a]\nurl = '{URL}'  # the url\nbearer_token_env_var = 'KEY' # the key\n\
         [mcp_servers.a.http_headers] # the table\nX-Team = '#1' # the team\n"
    );
    for original in [original.replace('\n', "\r\n"), original] {
        let machine = Machine::new();
        machine.write(CODEX, &original);
        machine.run(&without_hooks());
        let other = Machine::new();
        other.write(CODEX, machine.read(CODEX));
        other.unprotect();
        for text in [machine.read(CODEX), other.read(CODEX)] {
            assert_eq!(text.matches("# the ").count(), 4, "{text}");
        }
        assert!(other.read(CODEX).contains(&format!("url = '{URL}'  # the url")));
        machine.unprotect();
        assert_eq!(machine.read(CODEX), original);
    }
}
