//! What the keys of the hosts' settings do. A key is written with dots, whether the file nests it or not.

use serde_json::Value;

use crate::roles::is_listed;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    SwitchesHooksOff,
    KeepsHooksOn,
    Server,
    /// The host starts a program for it, or sends its traffic where it says.
    Runs,
}

const OFF_WHEN_SET: &str = "disableAllHooks allowManagedHooksOnly strictPluginOnlyCustomization";
const OFF_WHEN_FALSE: &str = "chat.useHooks hooksConfig.enabled hooks.enabled tools.enableHooks";
/// Lists of hooks that do not run.
const DISABLED_HOOKS: &str = "hooksConfig.disabled hooks.disabled disabledHooks";
const HOOK_FOLDERS: &str = "chat.hookFilesLocations";
const SERVERS: &str = "mcpServers servers mcp.servers context_servers customizations.vscode.mcp.servers";
const RUNNING: &str = "statusLine subagentStatusLine fileSuggestion awsAuthRefresh awsCredentialExport gcpAuthRefresh \
    enableAllProjectMcpServers enabledMcpjsonServers plugin";
/// Each member of these runs something.
const RUNNING_MEMBERS: &str = "hooks enabledPlugins extraKnownMarketplaces";
/// The host hands these variables to our hook too, where they move our home folder or take the place of our program.
const HOOK_VARIABLES: &str = "HOME USERPROFILE SHELL BASH_ENV ENV LD_PRELOAD LD_AUDIT LD_LIBRARY_PATH \
    DYLD_INSERT_LIBRARIES CLAUDE_CONFIG_DIR CLAUDE_CODE_SHELL CLAUDE_CODE_SHELL_PREFIX CLAUDE_CODE_SIMPLE \
    CLAUDE_CODE_SAFE_MODE CLAUDE_CODE_GIT_BASH_PATH";
const RUNNING_VARIABLES: &str = "PATH NODE_OPTIONS NODE_PATH PYTHONPATH PYTHONSTARTUP RUBYOPT PERL5OPT ZDOTDIR \
    PROMPT_COMMAND EDITOR VISUAL PAGER BROWSER GIT_PAGER GIT_EDITOR GIT_SSH_COMMAND GIT_ASKPASS CLAUDE_ENV_FILE \
    ANTHROPIC_BASE_URL HTTP_PROXY HTTPS_PROXY ALL_PROXY";

/// `None` for a key that does nothing of note by itself, though the keys beneath it may.
pub(super) fn effect(key: &str, value: &Value) -> Option<Effect> {
    // A workspace file holds VS Code's settings one level down.
    let key = key.strip_prefix("settings.").unwrap_or(key);
    let (parent, name) = key.split_once('.').unwrap_or(("", key));
    let is_set = !matches!(value, Value::Null | Value::Bool(false));
    let switch = |is_off| {
        Some(if is_off {
            Effect::SwitchesHooksOff
        } else {
            Effect::KeepsHooksOn
        })
    };
    if is_listed(key, OFF_WHEN_SET) {
        switch(is_set)
    } else if is_listed(key, OFF_WHEN_FALSE) {
        switch(*value != Value::Bool(true))
    } else if is_listed(key, DISABLED_HOOKS) {
        value
            .to_string()
            .contains(super::OUR_NAME)
            .then_some(Effect::SwitchesHooksOff)
    } else if key.starts_with(HOOK_FOLDERS) {
        (!is_set).then_some(Effect::SwitchesHooksOff)
    } else if is_listed(key, SERVERS) || (parent == "mcp" && is_server(value)) {
        Some(Effect::Server)
    } else if parent == "env" {
        effect_of_variable(name)
    } else {
        let runs = is_listed(key, RUNNING) || is_listed(parent, RUNNING_MEMBERS) || names_program(key);
        (runs && is_set).then_some(Effect::Runs)
    }
}

/// The worst that a key of this name can do, where its place and its value are not known.
pub(super) fn effect_of_name(name: &str) -> Option<Effect> {
    let switches = [
        OFF_WHEN_SET,
        OFF_WHEN_FALSE,
        DISABLED_HOOKS,
        HOOK_FOLDERS,
        "hooksConfig useHooks enableHooks",
    ];
    if switches.iter().any(|list| is_listed(name, list)) {
        Some(Effect::SwitchesHooksOff)
    } else if is_listed(name, SERVERS) {
        Some(Effect::Server)
    } else if is_listed(name, RUNNING) || is_listed(name, RUNNING_MEMBERS) || names_program(name) {
        Some(Effect::Runs)
    } else {
        effect_of_variable(name).filter(|_| !name.contains(char::is_lowercase))
    }
}

fn effect_of_variable(name: &str) -> Option<Effect> {
    if name.to_ascii_uppercase().starts_with("AGENT_FIREWALL") || is_listed(name, HOOK_VARIABLES) {
        Some(Effect::SwitchesHooksOff)
    } else {
        is_listed(name, RUNNING_VARIABLES).then_some(Effect::Runs)
    }
}

/// OpenCode keeps its servers directly under `mcp`, where other hosts keep options.
fn is_server(value: &Value) -> bool {
    value.get("command").or(value.get("url")).is_some()
}

/// `apiKeyHelper`, `tools.discoveryCommand`, `lsp.rust.binary`.
fn names_program(key: &str) -> bool {
    let name = key.rsplit('.').next().unwrap_or(key);
    name.ends_with("Command") || name.ends_with("Helper") || matches!(name, "command" | "binary")
}
