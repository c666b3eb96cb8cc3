//! Every row of the fixtures' README.

use af_hosts::ServerTransport;

use super::*;

fn fixture(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).unwrap()
}

/// Checks what holds for every file, and returns the machine protected.
fn protected(name: &str, file: &str, (stdio, remote): (usize, usize), left_alone: &[&str]) -> Machine {
    let machine = Machine::new();
    machine.write(file, fixture(name));
    let contents = machine.contents();
    let before = machine.servers();
    let local = before
        .iter()
        .filter(|server| server.transport == ServerTransport::Stdio)
        .count();
    assert_eq!((local, before.len() - local), (stdio, remote));

    let plan = machine.hosts().plan(&protect_all());
    assert_eq!(machine.contents(), contents);
    assert!(!machine.home.dir().exists());
    let done = machine.protect();
    let diffs = |outcome: &HostOutcome| {
        outcome
            .changes
            .iter()
            .map(|change| change.diff.clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(diffs(&plan), diffs(&done));
    let shown = serde_json::to_string(&(&done, machine.hosts().scan())).unwrap();
    assert!(!shown.contains("FAKE-token"), "{shown}");

    for (old, new) in before.iter().zip(machine.servers()) {
        let status = if left_alone.contains(&old.name.as_str()) {
            ServerStatus::Unreachable
        } else {
            ServerStatus::Protected
        };
        assert_eq!(new.status, status, "{}", new.name);
        assert_eq!(new.reason.is_empty(), status == ServerStatus::Protected);
        assert_eq!(new.behind_firewall, status == ServerStatus::Protected);
        let status = old.status;
        let reason = old.reason.clone();
        assert_eq!(
            *old,
            ServerReport {
                status,
                reason,
                state: old.state,
                facts: old.facts.clone(),
                behind_firewall: false,
                ..new
            }
        );
    }
    assert_eq!(machine.protect().changes, []);
    machine.unprotect();
    assert_eq!(machine.contents(), contents);
    assert!(machine.routes().is_empty());
    machine.protect();
    machine
}

fn assert_holds(machine: &Machine, file: &str, parts: &[&str]) {
    let text = machine.read(file);
    parts
        .iter()
        .for_each(|part| assert!(text.contains(part), "{part} is not in {text}"));
}

#[test]
fn unknown_keys_and_docker() {
    let machine = protected("claude-desktop-unknown-keys-docker.json", DESKTOP, (2, 0), &[]);
    assert_holds(
        &machine,
        DESKTOP,
        &[
            "1.10",
            "9007199254740993",
            r#""env": { "TICKETS_TOKEN": "FAKE-token-0001" }"#,
        ],
    );
    let args = [
        "wrap",
        "--host",
        "claude-desktop",
        "--name",
        "clock",
        "--",
        "/Users/alex/bin/clock-mcp",
    ];
    assert_eq!(
        machine.json(DESKTOP)["mcpServers"]["clock"],
        serde_json::json!({"command": machine.program(), "args": args})
    );
}

#[test]
fn windows_commands() {
    let machine = protected("claude-desktop-windows-cmd.json", DESKTOP, (3, 0), &[]);
    assert_holds(
        &machine,
        DESKTOP,
        &[r#""--", "C:\\Program Files\\nodejs\\npx.cmd", "-y""#, r#"My Notes\\"]"#],
    );
    let text = machine.read(DESKTOP);
    assert!(text.starts_with('{') && text.matches('\n').count() == text.matches("\r\n").count());
}

#[test]
fn mcp_remote_stays_stdio() {
    let machine = protected("claude-desktop-mcp-remote.json", DESKTOP, (1, 0), &[]);
    assert_holds(
        &machine,
        DESKTOP,
        &["Authorization:${AUTH_HEADER}", "\"npx\",\n        \"-y\""],
    );
    assert!(machine.routes().is_empty());
}

#[test]
fn a_truncated_file_is_named_and_the_others_proceed() {
    let machine = Machine::new();
    let broken = machine.write(DESKTOP, fixture("claude-desktop-truncated.json"));
    machine.write(CURSOR, ONE_SERVER);
    let errors = machine.hosts().apply(&protect_all()).errors;
    assert_eq!(
        errors.iter().map(|error| (&error.path, error.line)).collect::<Vec<_>>(),
        [(&broken, Some(9))]
    );
    assert_eq!(machine.hosts().scan().problems().cloned().collect::<Vec<_>>(), errors);
    assert_eq!(machine.read(DESKTOP), fixture("claude-desktop-truncated.json"));
    assert_eq!(fs::read_dir(broken.parent().unwrap()).unwrap().count(), 1);
    assert_eq!(machine.statuses(), [ServerStatus::Protected]);
}

#[test]
fn cursor_remote_entries() {
    let machine = protected("cursor-http-headers.json", CURSOR, (0, 3), &["crm", "regional"]);
    let upstream = "https://docs.acme.invalid/mcp?team=blue";
    let docs = &machine.json(CURSOR)["mcpServers"]["docs"];
    assert_eq!(
        (&docs["args"][0], &docs["env"]["AGENT_FIREWALL_URL"]),
        (&"connect".into(), &upstream.into())
    );
    assert!(machine.routes().is_empty());
}

#[test]
fn unicode_names() {
    let machine = protected("cursor-unicode-names.json", CURSOR, (4, 0), &[]);
    assert_holds(
        &machine,
        CURSOR,
        &[
            r#""acme.invalid/caf\u00e9": {"#,
            r#""--title", ""]"#,
            r#""--name", "天気 🌦""#,
        ],
    );
}

#[test]
fn vscode_comments() {
    let machine = protected("vscode-comments-trailing-commas.json", VSCODE, (1, 1), &[]);
    let original = fixture("vscode-comments-trailing-commas.json");
    let comments: Vec<_> = original
        .lines()
        .filter_map(|line| Some(&line[line.find("// ").or(line.find("/* "))?..]))
        .collect();
    assert_eq!(comments.len(), 6);
    assert_holds(&machine, VSCODE, &comments);
}

#[test]
fn vscode_inputs() {
    let machine = protected("vscode-inputs-tabs.json", VSCODE, (1, 1), &[]);
    assert_holds(
        &machine,
        VSCODE,
        &[
            r#""--stage", "${input:stage}"]"#,
            "Bearer ${input:token}",
            "${workspaceFolder}/db",
        ],
    );
}

#[test]
fn vscode_bom_crlf_and_sse() {
    let machine = protected("vscode-bom-crlf-sse.json", VSCODE, (1, 1), &[]);
    assert_holds(&machine, VSCODE, &["\u{feff}{\r\n", "\"type\":  \"stdio\",\r\n"]);
}

#[test]
fn an_empty_file_is_not_written() {
    let machine = protected("vscode-empty.json", VSCODE, (0, 0), &[]);
    assert_eq!(machine.read(VSCODE), "");
    assert_eq!(machine.hosts().backups(&machine.path(VSCODE)), []);
}

#[test]
fn multi_root_workspace() {
    let file = "projects/shop/all.code-workspace";
    let machine = protected("vscode-multi-root.code-workspace", file, (1, 0), &[]);
    assert_holds(
        &machine,
        file,
        &[
            r#""--", "~/bin/schema-mcp", "${workspaceFolder:api}"]"#,
            r#""command": "make""#,
        ],
    );
}

#[test]
fn claude_code_projects() {
    let machine = protected("claude-code-projects.json", ".claude.json", (2, 1), &[]);
    let seen: Vec<_> = machine
        .servers()
        .into_iter()
        .map(|server| (server.label, server.disabled))
        .collect();
    assert_eq!(
        seen,
        [
            ("search".into(), false),
            ("search@shop".into(), false),
            ("billing".into(), true)
        ]
    );
    assert_holds(
        &machine,
        ".claude.json",
        &[
            r#""--", "${SHOP_BIN:-/opt/shop/bin}/search-mcp", "--", "-x"]"#,
            r#""url type=http""#,
        ],
    );
    let in_folder = |folder: &str| machine.hosts().usable_servers("claude-code", folder.as_ref()).len();
    assert_eq!((in_folder("/home/alex/shop/src"), in_folder("/home/alex/blog")), (3, 1));
}

#[test]
fn cline_disabled_and_nested() {
    let file = ".cline/data/settings/cline_mcp_settings.json";
    let machine = protected("cline-disabled.json", file, (2, 1), &[]);
    assert_eq!(
        machine.json(file)["mcpServers"]["notes"]["transport"]["command"],
        machine.program()
    );
    let servers = machine.servers();
    assert!(servers[0].disabled && servers[2].transport == ServerTransport::Sse);
}

#[test]
fn codex_toml() {
    let machine = protected("codex-comments.toml", CODEX, (2, 1), &[]);
    let added = "\"cad-tools\", \"--\", 'C:\\Program Files\\Acme\\cad-mcp.exe' ]\nenabled = false";
    assert_holds(
        &machine,
        CODEX,
        &[
            "   # needs Node 22",
            "# pin this some day",
            "# command = \"retired-mcp\"",
            added,
        ],
    );
}
