//! Every host that we know, one row each.

mod settings;

use crate::hook_events;
use crate::host::{Fields, Hook, Host, Keys, Source};
use crate::system::Base::{self, Config, DotConfig, Home, LocalAppData, Project, Root, Var, VarOr, Xdg};
use crate::system::Place;
use crate::system::Platform::{Linux, Mac, Windows};

/// A file that fits several rows belongs to the first.
pub(crate) static HOSTS: [Host; 12] = [
    CLAUDE_DESKTOP,
    CURSOR,
    VSCODE,
    COPILOT,
    CLAUDE_CODE,
    CODEX,
    GEMINI,
    WINDSURF,
    ZED,
    CLINE,
    OPENCODE,
    OTHER,
];

const MCP_SERVERS: &[Keys] = &[&["mcpServers"]];
/// The servers of a plugin stand under the usual key or at the top.
const PLUGIN_SERVERS: &[Keys] = &[&["mcpServers"], &[]];
/// The file describes one server, under this key.
pub(crate) const MANIFEST: Keys = &["server", "mcp_config"];

const EXTENSION: &str = "An extension starts this server, and would undo any change.";
const PLUGIN: &str = "A plugin starts this server, and would undo any change.";
const ADMIN: &str = "An administrator manages this file.";
pub(crate) const IN_CONTAINER: &str = "This server runs inside the dev container, where the firewall is not installed.";
const FLATPAK: &str = "This host is a Flatpak. It must be allowed to use your home folder, where the firewall is.";
const SYNCED: &str = "Settings Sync may copy this file to machines that do not have Agent Firewall.";

/// The files of a host with a `plugin_home`. Its records say where they are.
pub(crate) static PLUGIN_FILE: Source = Source::new(Home, "", PLUGIN_SERVERS).managed(PLUGIN);
pub(crate) static PLUGIN_MANIFEST: Source = Source::new(Home, "", MCP_SERVERS).managed(PLUGIN);

const CLAUDE_DESKTOP: Host = Host {
    id: "claude-desktop",
    name: "Claude Desktop",
    restart: "Quit Claude Desktop fully, from its tray or menu, and start it again.",
    markers: &[Place(Config, "Claude"), Place(LocalAppData, "Packages/Claude_*")],
    sources: &[
        Source::new(
            LocalAppData,
            "Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
            MCP_SERVERS,
        ),
        Source::new(Config, "Claude/claude_desktop_config.json", MCP_SERVERS),
        Source::new(Config, "Claude/Claude Extensions/*/manifest.json", &[MANIFEST]).managed(EXTENSION),
        Source::new(
            LocalAppData,
            "Packages/Claude_*/LocalCache/Roaming/Claude/Claude Extensions/*/manifest.json",
            &[MANIFEST],
        )
        .managed(EXTENSION),
        Source::new(Project, "claude_desktop_config.json", MCP_SERVERS),
    ],
    url_keys: &[],
    ..Host::PLAIN
};

const CURSOR: Host = Host {
    id: "cursor",
    name: "Cursor",
    restart: "Restart Cursor, or switch the server off and on in its MCP settings.",
    markers: &[Place(Home, ".cursor")],
    sources: &[
        Source::new(Home, ".cursor/mcp.json|config.json", MCP_SERVERS),
        Source::new(Config, "Cursor/User/mcp.json", &[&["mcpServers"], &["servers"]]),
        Source::new(Project, ".cursor/mcp.json", MCP_SERVERS),
        Source::new(Home, ".cursor/plugins/cache/*/*/*/mcp.json|.mcp.json", PLUGIN_SERVERS).managed(PLUGIN),
        Source::new(Home, ".cursor/plugins/local/*/mcp.json|.mcp.json", PLUGIN_SERVERS).managed(PLUGIN),
    ],
    hook: Some(Hook {
        place: Place(Home, ".cursor/hooks.json"),
        dialect: "cursor",
        events: hook_events::CURSOR,
        versioned: true,
        switches: &[],
        trust: None,
    }),
    ..Host::PLAIN
};

const SERVERS: &[Keys] = &[&["servers"], &["mcpServers"]];
const VSCODE_SETTINGS: &[Keys] = &[&["mcp", "servers"], &["mcp.servers"]];

/// VS Code and Copilot both load this file, so they share one entry, and the hook tells them apart by the payload.
const COPILOT_HOOK: Hook = Hook {
    place: Place(COPILOT_HOME, "hooks/agent-firewall.json"),
    dialect: "copilot",
    events: hook_events::COPILOT,
    versioned: true,
    switches: settings::COPILOT_SWITCHES,
    trust: None,
};

const VSCODE: Host = Host {
    id: "vscode",
    name: "VS Code",
    restart: "Restart the server from \"MCP: List Servers\", and trust it again if asked.",
    markers: &[Place(Config, "Code|Code - Insiders|VSCodium/User")],
    sources: &[
        Source::new(Config, "Code|Code - Insiders|VSCodium/User/mcp.json", SERVERS).warn(SYNCED),
        Source::new(
            Config,
            "Code|Code - Insiders|VSCodium/User/profiles/*/mcp.json",
            SERVERS,
        )
        .profile()
        .warn(SYNCED),
        Source::new(
            Config,
            "Code|Code - Insiders|VSCodium/User/settings.json",
            VSCODE_SETTINGS,
        )
        .warn(SYNCED),
        Source::new(
            Home,
            ".var/app/com.visualstudio.code*|com.vscodium.codium*/config/*/User/mcp.json",
            SERVERS,
        )
        .warn(FLATPAK),
        Source::new(Home, "snap/code*/current/.config/Code*/User/mcp.json", SERVERS),
        Source::new(Var("VSCODE_PORTABLE"), "user-data/User/mcp.json", SERVERS),
        Source::new(
            Home,
            ".vscode-server|.vscode-server-insiders/data/User/mcp.json",
            SERVERS,
        ),
        Source::new(Project, ".vscode/mcp.json", SERVERS),
        Source::new(
            Project,
            "*.code-workspace",
            &[&["settings", "mcp", "servers"], &["settings", "mcp.servers"]],
        ),
        Source::new(
            Project,
            ".devcontainer/devcontainer.json",
            &[&["customizations", "vscode", "mcp", "servers"]],
        )
        .managed(IN_CONTAINER),
    ],
    server_lists: settings::VSCODE_LISTS,
    hook: Some(Hook {
        place: Place(Home, ".copilot/hooks/agent-firewall.json"),
        switches: settings::VSCODE_SWITCHES,
        ..COPILOT_HOOK
    }),
    ..Host::PLAIN
};

const COPILOT_HOME: Base = VarOr("COPILOT_HOME", ".copilot");

const COPILOT: Host = Host {
    id: "copilot",
    name: "GitHub Copilot",
    restart: "Start a new Copilot session.",
    markers: &[Place(COPILOT_HOME, "")],
    sources: &[
        Source::new(COPILOT_HOME, "mcp-config.json", MCP_SERVERS).shared(&["VS Code"]),
        Source::new(Project, ".github/mcp.json", PLUGIN_SERVERS),
    ],
    server_lists: settings::COPILOT_LISTS,
    borrows_from: Some("vscode"),
    hook: Some(COPILOT_HOOK),
    ..Host::PLAIN
};

const CLAUDE_HOME: Base = VarOr("CLAUDE_CONFIG_DIR", ".claude");

const CLAUDE_CODE: Host = Host {
    id: "claude-code",
    name: "Claude Code",
    restart: "Start a new Claude Code session.",
    markers: &[Place(CLAUDE_HOME, "")],
    sources: &[
        Source::new(
            VarOr("CLAUDE_CONFIG_DIR", ""),
            ".claude.json",
            &[&["mcpServers"], &["projects", "*", "mcpServers"]],
        ),
        Source::new(Project, ".mcp.json", MCP_SERVERS).shared(&["Cursor", "VS Code", "GitHub Copilot", "Windsurf"]),
        Source::new(Root(Linux), "etc/claude-code/managed-mcp.json", MCP_SERVERS).managed(ADMIN),
        Source::new(
            Root(Mac),
            "Library/Application Support/ClaudeCode/managed-mcp.json",
            MCP_SERVERS,
        )
        .managed(ADMIN),
        Source::new(Root(Windows), "Program Files/ClaudeCode/managed-mcp.json", MCP_SERVERS).managed(ADMIN),
    ],
    borrows_from: Some("claude-desktop"),
    withheld_variables: &[
        "ANTHROPIC_",
        "CLAUDE_",
        "AWS_",
        "NPM_TOKEN",
        "HTTPS_PROXY",
        "HTTP_PROXY",
    ],
    server_lists: settings::CLAUDE_LISTS,
    plugin_home: Some(Place(CLAUDE_HOME, "")),
    known_projects: Some((Place(VarOr("CLAUDE_CONFIG_DIR", ""), ".claude.json"), &["projects"])),
    hook: Some(Hook {
        place: Place(CLAUDE_HOME, "settings.json"),
        dialect: "claude-code",
        events: hook_events::CLAUDE_CODE,
        versioned: false,
        switches: settings::CLAUDE_SWITCHES,
        trust: None,
    }),
    ..Host::PLAIN
};

const CODEX_HOME: Base = VarOr("CODEX_HOME", ".codex");
const CODEX_SERVERS: &[Keys] = &[&["mcp_servers"]];

const CODEX: Host = Host {
    id: "codex",
    name: "Codex",
    restart: "Restart Codex.",
    markers: &[Place(CODEX_HOME, "")],
    sources: &[
        Source::new(CODEX_HOME, "config.toml", CODEX_SERVERS),
        Source::new(CODEX_HOME, "*.config.toml", CODEX_SERVERS).profile(),
        Source::new(Project, ".codex/config.toml", CODEX_SERVERS),
        Source::new(CODEX_HOME, "plugins/cache/*/*/*/.mcp.json", PLUGIN_SERVERS).managed(PLUGIN),
        Source::new(Root(Linux), "etc/codex/config.toml", CODEX_SERVERS).managed(ADMIN),
        Source::new(Root(Mac), "etc/codex/config.toml", CODEX_SERVERS).managed(ADMIN),
    ],
    fields: Fields {
        headers: "http_headers",
        passed_variables: Some("env_vars"),
        ..Fields::USUAL
    },
    merges_entries: true,
    server_lists: settings::CODEX_LISTS,
    known_projects: Some((Place(CODEX_HOME, "config.toml"), &["projects"])),
    hook: Some(Hook {
        place: Place(CODEX_HOME, "hooks.json"),
        dialect: "codex",
        events: hook_events::CODEX,
        versioned: false,
        switches: settings::CODEX_SWITCHES,
        trust: Some(settings::CODEX_TRUST),
    }),
    ..Host::PLAIN
};

const GEMINI_HOME: Base = VarOr("GEMINI_CLI_HOME", "");

const GEMINI: Host = Host {
    id: "gemini",
    name: "Gemini CLI",
    restart: "Restart Gemini CLI.",
    markers: &[Place(GEMINI_HOME, ".gemini")],
    sources: &[
        Source::new(GEMINI_HOME, ".gemini/settings.json", MCP_SERVERS),
        Source::new(Project, ".gemini/settings.json", MCP_SERVERS),
        Source::new(GEMINI_HOME, ".gemini/extensions/*/gemini-extension.json", MCP_SERVERS).managed(EXTENSION),
        Source::new(Root(Linux), "etc/gemini-cli/settings.json", MCP_SERVERS).managed(ADMIN),
        Source::new(
            Root(Mac),
            "Library/Application Support/GeminiCli/settings.json",
            MCP_SERVERS,
        )
        .managed(ADMIN),
        Source::new(Root(Windows), "ProgramData/gemini-cli/settings.json", MCP_SERVERS).managed(ADMIN),
    ],
    url_keys: &["httpUrl", "url"],
    hook: Some(Hook {
        place: Place(GEMINI_HOME, ".gemini/settings.json"),
        dialect: "gemini",
        events: hook_events::GEMINI,
        versioned: false,
        switches: settings::GEMINI_SWITCHES,
        trust: Some(settings::GEMINI_TRUST),
    }),
    ..Host::PLAIN
};

const WINDSURF: Host = Host {
    id: "windsurf",
    name: "Windsurf",
    restart: "Refresh the MCP servers in Windsurf, or restart it.",
    markers: &[Place(Home, ".codeium/windsurf"), Place(DotConfig, "devin")],
    sources: &[
        Source::new(DotConfig, "devin/mcp_config.json", MCP_SERVERS),
        Source::new(Home, ".codeium/windsurf/mcp_config.json", MCP_SERVERS),
        Source::new(Project, ".devin/mcp_config.json", MCP_SERVERS),
    ],
    url_keys: &["serverUrl", "url"],
    ..Host::PLAIN
};

const ZED_SERVERS: &[Keys] = &[&["context_servers"]];

const ZED: Host = Host {
    id: "zed",
    name: "Zed",
    restart: "Restart Zed if the server does not restart by itself.",
    markers: &[Place(DotConfig, "zed|Zed")],
    sources: &[
        Source::new(DotConfig, "zed|Zed/settings.json", ZED_SERVERS),
        Source::new(Home, ".var/app/dev.zed.Zed/config/zed/settings.json", ZED_SERVERS).warn(FLATPAK),
        Source::new(Project, ".zed/settings.json", ZED_SERVERS),
    ],
    starts_in_shell: true,
    ..Host::PLAIN
};

const CLINE: Host = Host {
    id: "cline",
    name: "Cline",
    restart: "Cline restarts a changed server by itself.",
    markers: &[Place(Home, ".cline")],
    sources: &[
        Source::new(
            Config,
            "Code|Code - Insiders|VSCodium|Cursor|Windsurf/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
            MCP_SERVERS,
        ),
        Source::new(Home, ".cline/data/settings/cline_mcp_settings.json", MCP_SERVERS),
    ],
    bare_url_is_sse: true,
    ..Host::PLAIN
};

/// Version 2 has moved them one level down.
const OPENCODE_SERVERS: &[Keys] = &[&["mcp"], &["mcp", "servers"]];

const OPENCODE: Host = Host {
    id: "opencode",
    name: "OpenCode",
    restart: "Restart OpenCode.",
    markers: &[Place(Xdg, "opencode")],
    sources: &[
        Source::new(
            Xdg,
            "opencode/opencode.json|opencode.jsonc|config.json",
            OPENCODE_SERVERS,
        ),
        Source::new(Var("OPENCODE_CONFIG"), "", OPENCODE_SERVERS),
        Source::new(Project, ".opencode/opencode.json|opencode.jsonc", OPENCODE_SERVERS),
        Source::new(Project, "opencode.json|opencode.jsonc", OPENCODE_SERVERS),
    ],
    fields: Fields {
        env: "environment",
        local_type: "local",
        command_is_list: true,
        ..Fields::USUAL
    },
    ..Host::PLAIN
};

const OTHER: Host = Host {
    id: "other",
    name: "Other",
    restart: "Restart the program that reads this file.",
    sources: &[Source::new(Project, "mcp.json", SERVERS)],
    ..Host::PLAIN
};

#[cfg(test)]
mod tests;
