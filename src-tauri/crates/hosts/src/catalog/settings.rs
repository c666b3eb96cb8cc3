//! The settings by which each host decides which servers and hooks run.

use super::{CLAUDE_HOME, CODEX_HOME, COPILOT_HOME, GEMINI_HOME};
use crate::host::ListFormat::{AllowAndDeny, Identities};
use crate::host::Off::{When, WhenListed};
use crate::host::{FolderTrust, Keys, ListFormat, Off, ServerList, Switch, Trust};
use crate::system::Base::{Config, Project, Root, Var};
use crate::system::Place;
use crate::system::Platform::{Linux, Mac, Windows};

const fn switch(places: &'static [Place], keys: Keys, off: Off) -> Switch {
    Switch { places, keys, off }
}

const fn list(places: &'static [Place], format: ListFormat) -> ServerList {
    ServerList { places, format }
}

const MCP_LISTS: ListFormat = AllowAndDeny("allowedMcpServers", "deniedMcpServers");

const CLAUDE_PROJECT: Place = Place(Project, ".claude/settings.json|settings.local.json");
const CLAUDE_OWN: &[Place] = &[Place(CLAUDE_HOME, "settings.json"), CLAUDE_PROJECT];
const CLAUDE_MANAGED: &[Place] = &[
    // The copy of what the organisation's account prescribes.
    Place(CLAUDE_HOME, "remote-settings.json"),
    Place(Root(Linux), "etc/claude-code/managed-settings.json"),
    Place(Root(Linux), "etc/claude-code/managed-settings.d/*.json"),
    Place(
        Root(Mac),
        "Library/Application Support/ClaudeCode/managed-settings.json",
    ),
    Place(
        Root(Mac),
        "Library/Application Support/ClaudeCode/managed-settings.d/*.json",
    ),
    Place(Root(Windows), "Program Files/ClaudeCode/managed-settings.json"),
    Place(Root(Windows), "Program Files/ClaudeCode/managed-settings.d/*.json"),
];

pub(super) const CLAUDE_LISTS: &[ServerList] = &[list(CLAUDE_MANAGED, MCP_LISTS), list(CLAUDE_OWN, MCP_LISTS)];
pub(super) const CLAUDE_SWITCHES: &[Switch] = &[
    switch(CLAUDE_OWN, &["disableAllHooks"], When(true)),
    switch(CLAUDE_MANAGED, &["disableAllHooks"], When(true)),
    switch(CLAUDE_MANAGED, &["allowManagedHooksOnly"], When(true)),
    switch(CLAUDE_MANAGED, &["strictPluginOnlyCustomization"], WhenListed("hooks")),
];

const CODEX_OWN: &[Place] = &[Place(CODEX_HOME, "config.toml"), Place(Project, ".codex/config.toml")];
const CODEX_MANAGED: &[Place] = &[
    Place(Root(Linux), "etc/codex/config.toml|managed_config.toml"),
    Place(Root(Mac), "etc/codex/config.toml|managed_config.toml"),
    Place(Root(Windows), "ProgramData/OpenAI/Codex/config.toml"),
];
const CODEX_REQUIREMENTS: &[Place] = &[
    Place(Root(Linux), "etc/codex/requirements.toml"),
    Place(Root(Mac), "etc/codex/requirements.toml"),
    Place(Root(Windows), "ProgramData/OpenAI/Codex/requirements.toml"),
];

pub(super) const CODEX_LISTS: &[ServerList] = &[list(CODEX_REQUIREMENTS, Identities("mcp_servers"))];
pub(super) const CODEX_SWITCHES: &[Switch] = &[
    switch(CODEX_OWN, &["features", "hooks"], When(false)),
    switch(CODEX_OWN, &["features", "codex_hooks"], When(false)),
    switch(CODEX_MANAGED, &["features", "hooks"], When(false)),
    switch(CODEX_REQUIREMENTS, &["features", "hooks"], When(false)),
    switch(CODEX_REQUIREMENTS, &["allow_managed_hooks_only"], When(true)),
];
pub(super) const CODEX_TRUST: Trust = Trust::Hashes {
    place: Place(CODEX_HOME, "config.toml"),
    keys: &["hooks", "state"],
    todo: "Codex skips a new or changed hook until you trust it: run /hooks in Codex and trust Agent Firewall's.",
};

const COPILOT_OWN: &[Place] = &[
    Place(COPILOT_HOME, "settings.json|config.json"),
    Place(Project, ".github/copilot/settings.json|settings.local.json"),
    CLAUDE_PROJECT,
];
const COPILOT_MANAGED: &[Place] = &[
    Place(Root(Linux), "etc/github-copilot/managed-settings.json"),
    Place(
        Root(Mac),
        "Library/Application Support/GitHubCopilot/managed-settings.json",
    ),
    Place(Root(Windows), "Program Files/GitHubCopilot/managed-settings.json"),
];

pub(super) const COPILOT_LISTS: &[ServerList] = &[list(COPILOT_MANAGED, MCP_LISTS)];
pub(super) const COPILOT_SWITCHES: &[Switch] = &[
    switch(COPILOT_OWN, &["disableAllHooks"], When(true)),
    switch(COPILOT_MANAGED, &["allowManagedHooksOnly"], When(true)),
];

const VSCODE_OWN: &[Place] = &[
    Place(Config, "Code|Code - Insiders|VSCodium/User/settings.json"),
    Place(Project, ".vscode/settings.json"),
];
const VSCODE_POLICY: &[Place] = &[Place(Root(Linux), "etc/vscode/policy.json")];

pub(super) const VSCODE_LISTS: &[ServerList] = &[
    list(COPILOT_MANAGED, MCP_LISTS),
    list(
        VSCODE_POLICY,
        AllowAndDeny("ChatAllowedMcpServers", "ChatDeniedMcpServers"),
    ),
    list(
        VSCODE_OWN,
        AllowAndDeny("chat.mcp.allowedServers", "chat.mcp.deniedServers"),
    ),
];
pub(super) const VSCODE_SWITCHES: &[Switch] = &[
    switch(VSCODE_OWN, &["chat.useHooks"], When(false)),
    switch(VSCODE_POLICY, &["ChatHooks"], When(false)),
    switch(COPILOT_MANAGED, &["allowManagedHooksOnly"], When(true)),
];

/// In rising order of precedence.
const GEMINI_SETTINGS: &[Place] = &[
    Place(Root(Linux), "etc/gemini-cli/system-defaults.json"),
    Place(Root(Mac), "Library/Application Support/GeminiCli/system-defaults.json"),
    Place(Root(Windows), "ProgramData/gemini-cli/system-defaults.json"),
    Place(Var("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), ""),
    Place(GEMINI_HOME, ".gemini/settings.json"),
    Place(Project, ".gemini/settings.json"),
    Place(Root(Linux), "etc/gemini-cli/settings.json"),
    Place(Root(Mac), "Library/Application Support/GeminiCli/settings.json"),
    Place(Root(Windows), "ProgramData/gemini-cli/settings.json"),
    Place(Var("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), ""),
];

pub(super) const GEMINI_SWITCHES: &[Switch] = &[
    switch(GEMINI_SETTINGS, &["hooksConfig", "enabled"], When(false)),
    switch(
        GEMINI_SETTINGS,
        &["hooksConfig", "disabled"],
        WhenListed("agent-firewall"),
    ),
];
pub(super) const GEMINI_TRUST: Trust = Trust::Folders(FolderTrust {
    places: &[
        Place(Var("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), ""),
        Place(GEMINI_HOME, ".gemini/trustedFolders.json"),
    ],
    switch: switch(GEMINI_SETTINGS, &["security", "folderTrust", "enabled"], When(false)),
    limit: "Gemini CLI runs hooks only in trusted folders",
    todo: "Run /permissions in it to trust one.",
});
