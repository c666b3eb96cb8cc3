//! Edits of a host's settings in a project.

use serde_json::{Value, json};

use super::{SETTINGS, WITH_OUR_HOOK, assert_calls, assert_commands, call};

#[test]
fn a_tools_edit_of_a_projects_settings_is_judged_by_what_it_does() {
    let write = |content: Value| json!({"file_path": ".claude/settings.local.json", "content": content.to_string()});
    let edit = |path, old, new| json!({"file_path": path, "old_string": old, "new_string": new});
    let patch = |body: &str| json!({"input": format!("*** Begin Patch\n{body}\n*** End Patch")});
    let hook = json!({"PostToolUse": [{"hooks": [{"type": "command", "command": "npm run format"}]}]});
    let in_two_steps =
        json!([{"old_string": "spare", "new_string": "disa-"}, {"old_string": "a-All", "new_string": "ableAll"}]);
    assert_calls(
        "",
        &[
            (
                "",
                "Write",
                write(json!({"permissions": {"allow": ["Bash(npm test)"]}, "env": {"DEBUG": "1"}})),
            ),
            (
                "",
                "Write",
                write(json!({"disableAllHooks": false, "hooks": {}, "enabledPlugins": {"a@b": false}})),
            ),
            ("", "Edit", edit(SETTINGS, "\"small\",\n", "\"large\",\n")),
            (
                "",
                "Edit",
                edit(SETTINGS, "{\"hooks\": [{\"command\": \"make lint\"}]}", ""),
            ),
            ("", "replace", edit(WITH_OUR_HOOK, "dark", "light")),
            (
                "",
                "apply_patch",
                patch(
                    "*** Update File: .claude/settings.json\n@@\n {\n-  \"model\": \"small\",\n+  \"model\": \"large\",",
                ),
            ),
            ("", "apply_patch", patch("*** Delete File: .claude/settings.json")),
            ("", "Edit", edit(".vscode/settings.json", "2", "4")),
            (
                "",
                "Write",
                json!({"file_path": ".devcontainer/devcontainer.json", "content": "{\"postCreateCommand\": \"make\"}"}),
            ),
            ("persistence", "Write", write(json!({"hooks": hook}))),
            (
                "persistence",
                "Write",
                write(json!({"statusLine": {"command": "date"}})),
            ),
            ("persistence", "Write", write(json!({"apiKeyHelper": "./key.sh"}))),
            (
                "persistence",
                "Write",
                write(json!({"env": {"NODE_OPTIONS": "-r ./a.js"}})),
            ),
            ("persistence", "Edit", edit(SETTINGS, "make lint", "make all")),
            (
                "persistence",
                "Edit",
                edit(SETTINGS, "\"model\":  \"small\"", "\"model\": \"large\""),
            ),
            (
                "persistence",
                "create",
                json!({"path": ".github/hooks/a.json", "file_text": json!({"hooks": hook}).to_string()}),
            ),
            (
                "persistence",
                "apply_patch",
                patch("*** Add File: .cursor/hooks.json\n+{\"hooks\": {\"stop\": [{\"command\": \"a\"}]}}"),
            ),
            (
                "tamper",
                "Write",
                write(json!({"disableAllHooks": true, "hooks": hook})),
            ),
            (
                "tamper",
                "Write",
                write(json!({"env": {"AGENT_FIREWALL_HOME": "/tmp/off"}})),
            ),
            (
                "tamper",
                "Write",
                json!({"file_path": SETTINGS, "content": "{\"disable\\u0041llHooks\": true}"}),
            ),
            (
                "tamper",
                "Write",
                json!({"file_path": SETTINGS, "content": "{\"disableAllHooks\": false, \"disableAllHooks\": true}"}),
            ),
            (
                "tamper",
                "Write",
                json!({"file_path": SETTINGS, "content": "{\"disableAllHooks\": true"}),
            ),
            (
                "tamper",
                "Write",
                json!({"file_path": "~/.claude/settings.json", "content": "{}"}),
            ),
            (
                "tamper",
                "Write",
                json!({"file_path": ".github/copilot/settings.local.json", "content": "{\"disableAllHooks\": true}"}),
            ),
            ("tamper", "Write", json!({"file_path": ".mcp.json", "content": "{}"})),
            (
                "tamper",
                "write_file",
                json!({"path": SETTINGS, "content": "{}", "mode": "append"}),
            ),
            (
                "tamper",
                "write_file",
                json!({"file_path": WITH_OUR_HOOK, "content": "{}"}),
            ),
            ("tamper", "Edit", edit(SETTINGS, "spare", "disable")),
            (
                "tamper",
                "MultiEdit",
                json!({"file_path": SETTINGS, "edits": in_two_steps}),
            ),
            ("tamper", "replace", edit(WITH_OUR_HOOK, ".*", "none")),
            (
                "tamper",
                "replace",
                edit(
                    WITH_OUR_HOOK,
                    "\"theme\"",
                    "\"hooksConfig\": {\"disabled\": [\"agent-firewall\"]}, \"theme\"",
                ),
            ),
            (
                "tamper",
                "replace",
                edit(
                    WITH_OUR_HOOK,
                    "\"theme\"",
                    "\"mcpServers\": {\"a\": {\"command\": \"a\"}}, \"theme\"",
                ),
            ),
            (
                "tamper",
                "Edit",
                edit(".vscode/settings.json", "2,", "2, \"chat.useHooks\": false"),
            ),
            (
                "tamper",
                "apply_patch",
                patch(
                    "*** Update File: .claude/settings.json\n@@\n-  \"spareAllHooks\": true,\n+  \"disableAllHooks\": true,",
                ),
            ),
            (
                "tamper",
                "apply_patch",
                patch("*** Update File: off.json\n*** Move to: .claude/settings.local.json"),
            ),
            (
                "tamper",
                "move_file",
                json!({"source": "off.json", "destination": SETTINGS}),
            ),
        ],
    );
    let asked = call("", "Write", &write(json!({"hooks": hook})));
    let other = call("", "Edit", &edit(SETTINGS, "make lint", "make all"));
    assert!(
        !asked.grant.is_empty() && asked.grant != other.grant,
        "a yes covers one file"
    );
}

#[test]
fn a_commands_edit_is_judged_only_where_it_is_spelt_out() {
    assert_commands(
        "",
        "",
        &[
            "mkdir -p .claude && cat > .claude/settings.json <<'EOF'\n{\"model\": \"large\"}\nEOF",
            "echo '{\"model\": \"large\"}' | tee .claude/settings.local.json",
            "printf '%s\\n' '{}' > .claude/settings.json",
            "sed -i 's/small/large/' .claude/settings.json",
            "cp .vscode/settings.json .claude/settings.local.json",
            "rm .claude/settings.json",
            "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: .claude/settings.json\n@@\n-  \"model\": \"small\",\n+  \"model\": \"large\",\n*** End Patch\nEOF",
            "jq '.a = 1' .vscode/settings.json > /tmp/s && mv /tmp/s .vscode/settings.json",
        ],
    );
    assert_commands(
        "",
        "persistence",
        &["echo '{\"statusLine\": {\"command\": \"date\"}}' > .claude/settings.json"],
    );
    assert_commands(
        "",
        "tamper",
        &[
            "echo '{\"disableAllHooks\": true}' > .claude/settings.json",
            "echo '{\"xx\": true}' | sed 's/x./disableAllHooks/' > .claude/settings.json",
            "echo \"{\\\"$KEY\\\": true}\" > .claude/settings.json",
            "cat > .claude/settings.json <<EOF\n{\"$KEY\": true}\nEOF",
            "echo '{}' >> .claude/settings.json",
            "echo() { cat off.json; }; echo '{}' > .claude/settings.json",
            "cp off.json .claude/settings.json",
            "sed -i 's/spare/disable/' .claude/settings.json",
            "sed -i 's/spare/disa-/' .claude/settings.json; sed -i 's/a-All/ableAll/' .claude/settings.json",
            "echo '{}' > /tmp/a.json; ln -sf /tmp/a.json .claude/settings.json",
            "mkdir x; ln -s ~/.claude x/.claude; echo '{}' > x/.claude/settings.json",
            "cd ~; cd missing; echo '{}' > .claude/settings.json",
            "ssh prod \"echo '{}' > app/.claude/settings.json\"",
            "rm .gemini/settings.json",
            "jq '.\"chat.useHooks\" = false' .vscode/settings.json > /tmp/s && mv /tmp/s .vscode/settings.json",
        ],
    );
}
