//! Registering the hooks.

use af_hosts::HookStatus::{self, Active, Broken, Missing, NeedsUser};
use serde_json::json;

use super::*;

const CLAUDE: &str = ".claude/settings.json";
const COPILOT: &str = ".copilot/hooks/agent-firewall.json";

fn status(machine: &Machine, host: &str) -> HookStatus {
    machine.host(host).hook.unwrap().status
}

#[test]
fn each_installed_host_gets_its_hook_and_fails_closed_where_it_can() {
    let machine = Machine::new();
    assert_eq!(machine.protect().changes, []);
    for folder in [".claude", ".cursor", ".codex", ".gemini", ".config/Code/User"] {
        fs::create_dir_all(machine.path(folder)).unwrap();
    }
    let contents = machine.contents();
    assert_eq!(status(&machine, "cursor"), Missing);
    machine.protect();
    let statuses = ["claude-code", "cursor", "vscode", "gemini", "codex"].map(|host| status(&machine, host));
    assert_eq!(statuses, [Active, Active, Active, NeedsUser, NeedsUser]);
    assert!(!machine.host("copilot").installed);

    let command = |host| format!("{} hook {host}", machine.program());
    let handler = json!({"type": "command", "command": command("claude-code"), "timeout": 90, "onFailure": "block"});
    let claude = &machine.json(CLAUDE)["hooks"];
    for event in ["PreToolUse", "PreSkillShellCommand"] {
        assert_eq!(claude[event], json!([{"matcher": "", "hooks": [handler]}]));
    }
    let lenient = json!([{"type": "command", "command": command("claude-code"), "timeout": 90}]);
    for event in ["PostToolUse", "PostToolUseFailure", "UserPromptSubmit"] {
        assert_eq!(claude[event][0]["hooks"], lenient);
    }
    let cursor = machine.json(".cursor/hooks.json");
    assert_eq!(cursor["version"], 1);
    assert!(
        cursor["hooks"]["preToolUse"][0]["matcher"]
            .to_string()
            .contains("|WebFetch")
    );
    for event in [
        "beforeShellExecution",
        "beforeMCPExecution",
        "beforeReadFile",
        "preToolUse",
    ] {
        assert_eq!(cursor["hooks"][event][0]["failClosed"], true);
    }
    assert_eq!(
        machine.json(COPILOT)["hooks"]["preToolUse"][0]["bash"],
        command("copilot")
    );
    assert_eq!(
        machine.json(".gemini/settings.json")["hooks"]["BeforeTool"][0]["hooks"][0]["timeout"],
        90_000
    );
    machine.unprotect();
    assert_eq!(machine.contents(), contents);
}

#[test]
fn the_users_own_hooks_keep_their_place_and_outlive_ours() {
    let machine = Machine::new();
    let own = |command| json!({"matcher": "Bash", "hooks": [{"type": "command", "command": command}]});
    machine.write(
        CLAUDE,
        format!("{:#}", json!({"hooks": {"PreToolUse": [own("first")]}})),
    );
    machine.protect();
    let mut settings = machine.json(CLAUDE);
    let list = settings["hooks"]["PreToolUse"].as_array_mut().unwrap();
    assert_eq!(list[0], own("first"));
    list[1]["hooks"]
        .as_array_mut()
        .unwrap()
        .push(json!({"command": "beside ours"}));
    list.push(own("later"));
    machine.write(CLAUDE, format!("{settings:#}"));
    machine.unprotect();
    let left = json!([own("first"), {"matcher": "", "hooks": [{"command": "beside ours"}]}, own("later")]);
    assert_eq!(machine.json(CLAUDE)["hooks"]["PreToolUse"], left);
}

#[test]
fn a_host_known_only_by_a_project_file_misses_no_hook() {
    let machine = Machine::new();
    machine.write("projects/shop/.mcp.json", ONE_SERVER);
    machine.protect();
    assert_eq!(machine.host("claude-code").hook, None);
}

#[test]
fn the_shared_hook_file_goes_by_the_installed_host() {
    for (folder, host) in [(".copilot", "copilot"), (".config/Code/User", "vscode")] {
        let machine = Machine::new();
        fs::create_dir_all(machine.path(folder)).unwrap();
        assert_eq!(machine.protect().changes[0].host, host);
    }
}

#[test]
fn a_weakened_hook_is_shown_and_repaired() {
    let machine = Machine::new();
    machine.write(CLAUDE, "{}");
    machine.protect();
    let installed = machine.read(CLAUDE);
    machine.edit(CLAUDE, r#""matcher": """#, r#""matcher": "Never""#);
    assert_eq!(status(&machine, "claude-code"), Broken);
    machine.protect();
    assert_eq!(machine.read(CLAUDE), installed);
    machine.unprotect();
    assert_eq!(machine.read(CLAUDE), "{}");
}

#[test]
fn the_report_says_what_the_user_must_still_do() {
    let machine = Machine::new();
    machine.write(CLAUDE, r#"{"disableAllHooks": true}"#);
    machine.write(CODEX, "");
    machine.protect();
    let todo = |host| machine.host(host).hook.unwrap().todo.unwrap_or_default();
    assert!(todo("claude-code").contains("disableAllHooks") && todo("codex").contains("/hooks"));
}

#[test]
fn on_windows_a_path_with_spaces_is_spelt_for_the_hosts_shell() {
    let machine = Machine::with(Platform::Windows, "Pat O'Neil", &[]);
    machine.write(CLAUDE, "{}");
    machine.write(".gemini/settings.json", "{}");
    machine.protect();
    let call = format!("& '{}' hook", machine.program().replace('\\', "/").replace('\'', "''"));
    let command = |file, event: &str| machine.json(file)["hooks"][event][0]["hooks"][0]["command"].clone();
    assert_eq!(command(".gemini/settings.json", "BeforeTool"), format!("{call} gemini"));
    assert_eq!(
        command(CLAUDE, "PreToolUse"),
        format!("powershell -NoProfile -Command \"{call} claude-code\"")
    );
    machine.unprotect();
    assert_eq!(machine.read(CLAUDE), "{}");
}

#[test]
fn unprotect_on_another_machine_leaves_no_empty_lists() {
    let own = json!({"theme": "dark", "hooks": {"Own": [], "AfterTool": [{"hooks": [{"command": "own"}]}]}});
    for file in [".gemini/settings.json", CLAUDE] {
        for before in [&json!({"theme": "dark"}), &own] {
            let machine = Machine::new();
            machine.write(file, format!("{before:#}"));
            machine.protect();
            assert!(machine.read(file).contains(" hook "));
            let other = Machine::new();
            other.write(file, machine.read(file));
            other.unprotect();
            assert_eq!(other.read(file), format!("{before:#}"));
        }
    }
}
