//! Where each platform keeps each host's files.

use af_hosts::FileScope;

use super::*;

const ANY_HOST: &str = r#"{"servers": {"a": {"command": "a"}}}"#;

fn assert_found(machine: &Machine, files: &[(&str, &str)]) {
    for (host, file) in files {
        let content = match *host {
            "codex" => "[mcp_servers.a]\ncommand = 'a'",
            "zed" => r#"{"context_servers": {"a": {"command": {"path": "a", "args": []}}}}"#,
            "vscode" if file.ends_with("settings.json") => r#"{"mcp.servers": {"a": {"command": "a"}}}"#,
            "vscode" => ANY_HOST,
            "opencode" => r#"{"mcp": {"a": {"type": "local", "command": ["a"]}}}"#,
            _ => ONE_SERVER,
        };
        machine.write(file, content);
    }
    let contents = machine.contents();
    machine.protect();
    let scan = machine.hosts().scan();
    assert!(
        scan.servers()
            .all(|(.., server)| server.status == ServerStatus::Protected)
    );
    let mut found: Vec<_> = scan
        .servers()
        .map(|(host, file, _)| (host.id.as_str(), file.path.clone()))
        .collect();
    let mut expected: Vec<_> = files.iter().map(|(host, file)| (*host, machine.path(file))).collect();
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
    let watched = machine.hosts().watched();
    assert!(expected.iter().all(|(_, path)| watched.contains(path)));
    machine.unprotect();
    assert_eq!(machine.contents(), contents);
}

#[test]
fn linux() {
    let files = [
        ("claude-desktop", DESKTOP),
        ("cursor", CURSOR),
        ("vscode", "xdg/Code - Insiders/User/mcp.json"),
        ("vscode", ".config/VSCodium/User/profiles/-1a2b/mcp.json"),
        ("vscode", ".config/Code/User/settings.json"),
        ("vscode", ".var/app/com.visualstudio.code/config/Code/User/mcp.json"),
        ("vscode", ".vscode-server/data/User/mcp.json"),
        ("copilot", ".copilot/mcp-config.json"),
        ("claude-code", ".claude.json"),
        ("codex", CODEX),
        ("codex", ".codex/work.config.toml"),
        ("gemini", ".gemini/settings.json"),
        ("windsurf", ".codeium/windsurf/mcp_config.json"),
        ("windsurf", ".config/devin/mcp_config.json"),
        ("zed", "xdg/zed/settings.json"),
        ("opencode", "xdg/opencode/opencode.jsonc"),
        (
            "cline",
            ".config/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
        ),
    ];
    assert_found(
        &Machine::with(Platform::Linux, "user", &[("XDG_CONFIG_HOME", "xdg")]),
        &files,
    );
}

#[test]
fn macos() {
    let files = [
        (
            "claude-desktop",
            "Library/Application Support/Claude/claude_desktop_config.json",
        ),
        ("vscode", "Library/Application Support/Code/User/mcp.json"),
        ("cursor", CURSOR),
        ("zed", ".config/zed/settings.json"),
    ];
    let machine = Machine::with(Platform::Mac, "user", &[]);
    machine.write(DESKTOP, ONE_SERVER);
    assert_found(&machine, &files);
}

#[test]
fn windows() {
    let files = [
        ("claude-desktop", "Roaming/Claude/claude_desktop_config.json"),
        (
            "claude-desktop",
            "AppData/Local/Packages/Claude_pzs8/LocalCache/Roaming/Claude/claude_desktop_config.json",
        ),
        ("vscode", "Roaming/Code/User/mcp.json"),
        ("zed", "Roaming/Zed/settings.json"),
        ("windsurf", "Roaming/devin/mcp_config.json"),
    ];
    assert_found(
        &Machine::with(Platform::Windows, "Alex Doe", &[("APPDATA", "Roaming")]),
        &files,
    );
}

#[test]
fn variables_move_a_host() {
    let vars = [
        ("CLAUDE_CONFIG_DIR", "a"),
        ("CODEX_HOME", "b"),
        ("GEMINI_CLI_HOME", "c"),
        ("COPILOT_HOME", "d"),
    ];
    let files = [
        ("claude-code", "a/.claude.json"),
        ("codex", "b/config.toml"),
        ("gemini", "c/.gemini/settings.json"),
        ("copilot", "d/mcp-config.json"),
    ];
    assert_found(&Machine::with(Platform::Linux, "user", &vars), &files);
}

#[test]
fn projects() {
    let machine = Machine::new();
    machine.write("projects/a/node_modules/x/.mcp.json", ONE_SERVER);
    machine.write("projects/1/2/3/4/5/.mcp.json", ONE_SERVER);
    let files = [
        ("claude-code", "projects/.mcp.json"),
        ("cursor", "projects/a/.cursor/mcp.json"),
        ("vscode", "projects/1/2/3/4/.vscode/mcp.json"),
        ("codex", "projects/a/.codex/config.toml"),
        ("gemini", "projects/a/.gemini/settings.json"),
        ("zed", "projects/a/.zed/settings.json"),
        ("windsurf", "projects/a/.devin/mcp_config.json"),
        ("copilot", "projects/a/.github/mcp.json"),
        ("opencode", "projects/a/opencode.json"),
        ("opencode", "projects/b/.opencode/opencode.json"),
        ("other", "projects/b/mcp.json"),
    ];
    assert_found(&machine, &files);
}

#[test]
fn project_files_need_consent_and_are_remembered_without_their_root() {
    let mut machine = Machine::new();
    machine.write("projects/a/.mcp.json", ONE_SERVER);
    assert_eq!(
        machine
            .run(&HostOperation::Protect {
                selection: HostSelection::default()
            })
            .changes,
        []
    );
    let change = machine.protect().changes.remove(0);
    assert!(change.scope == FileScope::Project && change.warning.unwrap().contains("committed"));
    machine.options.roots.clear();
    machine.unprotect();
    assert_eq!(machine.read("projects/a/.mcp.json"), ONE_SERVER);
}

#[test]
fn a_removed_folder_is_not_listed_or_protected_until_it_is_added_again() {
    let mut machine = Machine::new();
    let file = "projects/a/.mcp.json";
    machine.write(file, ONE_SERVER);
    machine.protect();
    let root = machine.options.roots.remove(0);
    machine.hosts().forget(&root).unwrap();
    machine.edit(file, "{\"a\"", r#"{"b": {"command": "b"}, "a""#);
    assert_eq!((machine.servers(), machine.protect().changes), (vec![], vec![]));

    machine.unprotect();
    assert!(!machine.read(file).contains("agent-firewall"));
    machine.options.roots.push(root);
    assert_eq!(machine.servers().len(), 2);
}

#[test]
fn what_is_out_of_reach_is_listed_and_untouched() {
    let machine = Machine::new();
    let manifest = r#"{"name": "notes", "server": {"mcp_config": {"command": "node"}}}"#;
    machine.write(".config/Claude/Claude Extensions/x.notes/manifest.json", manifest);
    machine.write(
        ".claude/plugins/cache/market/db/1.0/.mcp.json",
        r#"{"db": {"command": "db"}}"#,
    );
    machine.write("root/etc/claude-code/managed-mcp.json", ONE_SERVER);
    machine.write(
        ".config/zed/settings.json",
        r#"{"context_servers": {"ext": {"settings": {}}}}"#,
    );
    let selection = HostSelection {
        hooks: false,
        ..HostSelection::default()
    };
    assert_eq!(machine.run(&HostOperation::Protect { selection }).changes, []);
    let servers = machine.servers();
    assert_eq!(
        servers.iter().map(|server| server.name.as_str()).collect::<Vec<_>>(),
        ["notes", "a", "db", "ext"]
    );
    assert!(
        servers
            .iter()
            .all(|server| server.status == ServerStatus::Unreachable && !server.reason.is_empty())
    );
}

#[cfg(unix)]
#[test]
fn a_file_that_two_hosts_share_is_edited_once_through_its_links() {
    let machine = Machine::new();
    let shared = machine.write("dotfiles/mcp.json", ONE_SERVER);
    for link in [DESKTOP, CURSOR] {
        fs::remove_file(machine.write(link, "")).unwrap();
        std::os::unix::fs::symlink(&shared, machine.path(link)).unwrap();
    }
    machine.protect();
    assert!(machine.path(DESKTOP).is_symlink() && machine.path(CURSOR).is_symlink());
    assert_eq!(machine.read("dotfiles/mcp.json").matches("\"wrap\"").count(), 1);
    assert_eq!(machine.host("claude-desktop").files[0].shared_with, ["Cursor"]);
    assert!(machine.hosts().watched().contains(&shared));
}
