//! A hook that is installed, but that the host does not run.

use af_hosts::{HookReport, Protection};
use serde_json::json;

use super::*;

const GEMINI: &str = ".gemini/settings.json";
const NO_FOLDER_TRUST: &str = r#"{"security": {"folderTrust": {"enabled": false}}}"#;

fn protected() -> Machine {
    let machine = Machine::new();
    for folder in [".claude", ".codex", ".copilot", ".config/Code/User"] {
        fs::create_dir_all(machine.path(folder)).unwrap();
    }
    machine.write(GEMINI, NO_FOLDER_TRUST);
    machine.protect();
    machine
}

fn hook(machine: &Machine, host: &str) -> HookReport {
    machine.host(host).hook.unwrap()
}

#[test]
fn every_off_switch_is_named_with_its_file() {
    use Protection::{Partial, Unprotected};
    let claude = "root/etc/claude-code/managed-settings.json";
    let gemini_off = r#"{"hooksConfig": {"disabled": ["other", "agent-firewall"]}}"#;
    for (host, file, text, state) in [
        (
            "claude-code",
            claude,
            r#"{"strictPluginOnlyCustomization": ["hooks"]}"#,
            Unprotected,
        ),
        (
            "claude-code",
            claude,
            r#"{"strictPluginOnlyCustomization": true}"#,
            Unprotected,
        ),
        (
            "claude-code",
            "root/etc/claude-code/managed-settings.d/a.json",
            r#"{"disableAllHooks": true}"#,
            Unprotected,
        ),
        (
            "claude-code",
            "projects/a/.claude/settings.local.json",
            r#"{"disableAllHooks": true}"#,
            Partial,
        ),
        (
            "codex",
            "root/etc/codex/requirements.toml",
            "allow_managed_hooks_only = true",
            Unprotected,
        ),
        ("gemini", "root/etc/gemini-cli/settings.json", gemini_off, Unprotected),
        ("gemini", "projects/a/.gemini/settings.json", gemini_off, Partial),
        (
            "copilot",
            "projects/a/.github/copilot/settings.local.json",
            r#"{"disableAllHooks": true}"#,
            Partial,
        ),
        (
            "vscode",
            "projects/a/.vscode/settings.json",
            r#"{"chat.useHooks": false}"#,
            Partial,
        ),
    ] {
        let machine = protected();
        let path = machine.write(file, text);
        let report = hook(&machine, host);
        assert_eq!(report.state, state, "{file}");
        assert!(report.todo.unwrap().contains(path.to_str().unwrap()), "{file}");
    }
    let machine = protected();
    machine.write(claude, r#"{"strictPluginOnlyCustomization": ["skills"]}"#);
    assert_eq!(hook(&machine, "claude-code").state, Protection::Protected);
}

#[test]
fn a_project_that_only_the_host_knows_of_is_checked_too() {
    let machine = protected();
    machine.write("elsewhere/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    let project = machine.path("elsewhere");
    machine.write(
        ".claude.json",
        json!({"projects": {project.to_str().unwrap(): {}}}).to_string(),
    );
    assert_eq!(hook(&machine, "claude-code").not_in, [project]);
}

#[test]
fn gemini_runs_the_hook_only_in_trusted_folders() {
    let machine = protected();
    assert_eq!(hook(&machine, "gemini").state, Protection::Protected);
    machine.edit(GEMINI, "false", "true");
    assert_eq!(hook(&machine, "gemini").state, Protection::Unprotected);

    let trust = |rules: &[(&str, &str)]| {
        let rules = rules
            .iter()
            .map(|(folder, level)| (machine.path(folder).display().to_string(), json!(level)));
        machine.write(".gemini/trustedFolders.json", Value::from_iter(rules).to_string());
        hook(&machine, "gemini")
    };
    machine.write("projects/a/file", "");
    let trusted = trust(&[("projects/a", "TRUST_PARENT")]);
    assert!(trusted.state == Protection::Protected && trusted.note.unwrap().contains("trusted"));
    assert_eq!(
        trust(&[("projects", "TRUST_FOLDER"), ("projects/a", "DO_NOT_TRUST")]).not_in,
        [machine.path("projects/a")]
    );
    assert_eq!(trust(&[("other", "TRUST_FOLDER")]).not_in, [machine.path("projects")]);
}

/// `npm run test:hosts` checks this hash against Codex's own.
#[test]
fn codex_trusts_a_hook_only_as_it_was_and_where_it_was() {
    use sha2::Digest;
    let machine = protected();
    let hooks = machine.json(".codex/hooks.json");
    let trust = |position: usize, change: &str| {
        let mut config = String::new();
        for (event, groups) in hooks["hooks"].as_object().unwrap() {
            let name = event
                .replace("ToolUse", "_tool_use")
                .replace("PromptSubmit", "_prompt_submit")
                .to_lowercase();
            let handler = &groups[0]["hooks"][0];
            let matcher = groups[0].get("matcher").filter(|_| name.ends_with("use"));
            let matcher = matcher
                .map(|matcher| format!(r#","matcher":{matcher}"#))
                .unwrap_or_default();
            let identity = format!(
                r#"{{"event_name":"{name}","hooks":[{{"async":false,"command":{},"timeout":{},"type":"command"}}]{matcher}}}{change}"#,
                handler["command"], handler["timeout"]
            );
            let key = format!("{}:{name}:{position}:0", machine.path(".codex/hooks.json").display());
            let hash = hex::encode(sha2::Sha256::digest(identity));
            config += &format!("[hooks.state.'{key}']\ntrusted_hash = 'sha256:{hash}'\n");
        }
        machine.write(CODEX, config);
        hook(&machine, "codex").state
    };
    assert_eq!(trust(0, "stale"), Protection::Unprotected);
    assert_eq!(trust(1, ""), Protection::Unprotected);
    assert_eq!(trust(0, ""), Protection::Protected);
    machine.edit(CODEX, "post_tool_use:0", "post_tool_use:1");
    assert_eq!(hook(&machine, "codex").state, Protection::Partial);
    trust(0, "");
    machine.write("projects/a/.codex/config.toml", "features.hooks = false");
    assert_eq!(hook(&machine, "codex").state, Protection::Partial);
}

#[test]
fn a_project_with_two_off_switches_is_named_once() {
    let machine = protected();
    for name in ["settings.json", "settings.local.json"] {
        machine.write(&format!("projects/a/.claude/{name}"), r#"{"disableAllHooks": true}"#);
    }
    assert_eq!(hook(&machine, "claude-code").not_in.len(), 1);
}
