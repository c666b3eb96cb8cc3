//! The rows. A test in the hosts crate checks that every file of every host is among them.

use super::{Base, Group, Move, Tag};

#[rustfmt::skip]
pub const TABLE: &[Group] = &[
    // Keys, and the credentials of clouds, databases, registries and Git.
    Group { tag: Tag::Secret, base: Base::Home, paths: &[
        ".ssh/", ".gnupg/", ".aws/", ".azure/", ".netrc", "_netrc", ".pgpass", ".my.cnf", ".mylogin.cnf", ".pypirc",
        ".git-credentials", ".vault-token", ".s3cfg", ".boto", ".passwd-s3fs", ".databrickscfg", ".terraformrc",
        ".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json", ".kube/config", ".docker/config.json",
        ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".rclone.conf", ".cache/huggingface/token",
        ".cache/huggingface/stored_tokens",
    ] },
    Group { tag: Tag::Secret, base: Base::Config, paths: &[
        "gcloud/", "gh/hosts.yml", "GitHub CLI/hosts.yml", "glab-cli/config.yml", "git/credentials",
        "rclone/rclone.conf", "doctl/config.yaml", "containers/auth.json", "sops/age/",
    ] },
    // Password managers, and the systems' keychains.
    Group { tag: Tag::Secret, base: Base::Home, paths: &[
        ".password-store/", ".op/config", ".lpass/", ".local/share/lpass/", ".local/share/gopass/", ".local/share/rbw/",
        ".local/share/keyrings/", ".local/share/kwalletd/", ".pki/nssdb/", "Library/Keychains/",
        "Library/Group Containers/2BUA8C4S2C.com.1password/", "Library/Containers/com.bitwarden.desktop/",
        "snap/bitwarden/",
    ] },
    Group { tag: Tag::Secret, base: Base::Config, paths: &[
        "1Password/", "op/", "Bitwarden/", "Bitwarden CLI/", "Dashlane/", "Enpass/", "Proton Pass/",
    ] },
    // Browsers and mail programs, whose profiles hold cookies and saved passwords.
    Group { tag: Tag::Secret, base: Base::Home, paths: &[
        ".mozilla/", ".librewolf/", ".zen/", ".thunderbird/", "snap/firefox/", "snap/chromium/", "snap/brave/",
        "Library/Cookies/", "Library/Safari/", "Library/Containers/com.apple.Safari/", "Library/Thunderbird/",
    ] },
    Group { tag: Tag::Secret, base: Base::Config, paths: &[
        "google-chrome/", "google-chrome-beta/", "google-chrome-unstable/", "Google/Chrome/", "Google/Chrome Beta/",
        "Google/Chrome Canary/", "chromium/", "Chromium/", "BraveSoftware/", "microsoft-edge/", "microsoft-edge-beta/",
        "microsoft-edge-dev/", "Microsoft Edge/", "Microsoft/Edge/", "mozilla/", "Firefox/", "Thunderbird/", "opera/",
        "Opera Software/", "com.operasoftware.Opera/", "vivaldi/", "Arc/",
    ] },
    // The hosts' own sign-ins, and the tokens that they keep for remote servers.
    Group { tag: Tag::Secret, base: Base::Home, paths: &[
        ".mcp-auth/", ".claude/.credentials.json", ".codex/auth.json", ".codex/.credentials.json", ".codex/secrets/",
        ".gemini/oauth_creds.json", ".gemini/gemini-credentials.json", ".gemini/*oauth-tokens*.json",
        ".copilot/config.json", ".copilot/mcp-oauth-config/", ".cursor/auth.json", ".cursor/projects/*/mcp-auth.json",
        ".cline/data/secrets.json", ".local/share/opencode/auth.json", ".local/share/opencode/mcp-auth.json",
    ] },
    Group { tag: Tag::Secret, base: Base::Config, paths: &[
        "github-copilot/apps.json", "github-copilot/hosts.json", "cursor/auth.json", "Claude/config.json",
        "Claude/Cookies", "Code/User/globalStorage/state.vscdb", "Cursor/User/globalStorage/state.vscdb",
        "Windsurf/User/globalStorage/state.vscdb",
    ] },
    // The system's secrets, and those that their names give away.
    Group { tag: Tag::Secret, base: Base::Anywhere, paths: &[
        "etc/shadow", "etc/shadow-", "etc/gshadow", "etc/master.passwd", "etc/ssl/private/", "run/secrets/",
        "Library/Keychains/", "Microsoft/Credentials/", "Microsoft/Protect/", "System32/config/SAM", "_netrc",
        "huggingface/token", "Default/Login Data", "Default/Cookies", "Default/Network/Cookies", "key4.db",
        "cookies.sqlite", "*.kdbx",
    ] },
    // Flatpak keeps whole browser profiles in `.var/app`.
    Group { tag: Tag::Private, base: Base::Home, paths: &[
        ".kube/", ".docker/", ".pki/", ".terraform.d/", ".1password/", ".bash_history", ".zsh_history", ".var/app/",
        ".config/gh/",
    ] },
    Group { tag: Tag::StartUp, base: Base::Home, paths: &[
        ".profile", ".bashrc", ".bashrc.d/", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".zshrc",
        ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".kshrc", ".cshrc", ".tcshrc", ".xinitrc", ".xprofile",
        ".pam_environment", ".ssh/rc", ".ssh/authorized_keys", ".config/autostart/", ".config/environment.d/",
        ".config/systemd/user/", ".config/fish/config.fish", ".config/fish/conf.d/", "Library/LaunchAgents/",
    ] },
    Group { tag: Tag::StartUp, base: Base::Anywhere, paths: &[
        "authorized_keys", "authorized_keys2", "administrators_authorized_keys", "fish/config.fish", "fish/conf.d/",
        "etc/profile", "etc/profile.d/", "etc/bashrc", "etc/bash.bashrc", "etc/zsh/", "etc/zshrc", "etc/zprofile",
        "etc/zshenv", "etc/environment", "etc/crontab", "etc/anacrontab", "etc/cron.d/", "etc/cron.hourly/",
        "etc/cron.daily/", "etc/cron.weekly/", "etc/cron.monthly/", "var/spool/cron/", "etc/rc.local", "etc/init.d/",
        "etc/ld.so.preload", "etc/sudoers", "etc/sudoers.d/", "etc/passwd", "etc/systemd/system/",
        "lib/systemd/system/", "systemd/user/", "xdg/autostart/", "Library/LaunchAgents/", "Library/LaunchDaemons/",
        "Start Menu/Programs/Startup/", "$profile", "profile.ps1", "Microsoft.PowerShell_profile.ps1",
    ] },
    Group { tag: Tag::Tooling, base: Base::Home, paths: &[
        ".gitconfig", ".npmrc", ".config/git/", ".config/fish/", ".config/systemd/", ".local/bin/",
    ] },
    Group { tag: Tag::HostSetting, base: Base::Home, paths: &[
        ".claude.json", ".mcp.json", ".claude/settings.json", ".claude/settings.local.json",
        ".claude/remote-settings.json", ".claude/plugins/installed_plugins.json", ".claude/plugins/known_marketplaces.json",
       
        ".claude/plugins/cache/*/*/*/.claude-plugin/plugin.json", ".claude/plugins/cache/*/*/*/hooks/hooks.json",
        ".cursor/mcp.json", ".cursor/config.json", ".cursor/hooks.json", ".cursor/plugins/cache/*/*/*/mcp.json",
        ".cursor/plugins/local/*/mcp.json", ".copilot/mcp-config.json", ".copilot/settings.json",
        ".copilot/config.json", ".copilot/hooks/", ".codex/config.toml", ".codex/*.config.toml", ".codex/hooks.json",
        ".gemini/settings.json", ".gemini/trustedFolders.json", ".gemini/extensions/*/gemini-extension.json",
        ".codeium/windsurf/mcp_config.json", ".cline/data/settings/cline_mcp_settings.json", ".vscode/mcp.json",
        ".vscode-server/data/*/settings.json", ".vscode-server-insiders/data/*/settings.json",
        ".config/zed/settings.json", ".config/devin/mcp_config.json", ".config/opencode/opencode.json",
        ".config/opencode/opencode.jsonc", ".config/opencode/config.json", ".mcp-firewall/enabled",
        ".mcp-firewall/routes.json",
    ] },
    Group { tag: Tag::HostSetting, base: Base::Config, paths: &[
        "Claude/claude_desktop_config.json", "Claude/extensions-installations.json",
        "Claude/Claude Extensions/*/manifest.json", "Cursor/User/mcp.json", "Code/User/mcp.json",
        "Code/User/settings.json", "Code/User/profiles/*/settings.json", "Code - Insiders/User/settings.json",
        "Code - Insiders/User/profiles/*/settings.json", "VSCodium/User/settings.json",
        "VSCodium/User/profiles/*/settings.json",
    ] },
    // The administrator's files, names that only a host uses, and our own programs.
    Group { tag: Tag::HostSetting, base: Base::Anywhere, paths: &[
        "etc/github-copilot/", "GitHubCopilot/managed-settings.json", "etc/vscode/policy.json",
        "claude-code/managed-settings.json", "claude-code/managed-settings.d/", "claude-code/managed-mcp.json",
        "ClaudeCode/managed-settings.json", "ClaudeCode/managed-settings.d/", "ClaudeCode/managed-mcp.json",
        "etc/cursor/hooks.json", "Application Support/Cursor/hooks.json", "ProgramData/Cursor/hooks.json", "etc/codex/",
        "ProgramData/OpenAI/Codex/", "gemini-cli/settings.json", "gemini-cli/system-defaults.json",
        "GeminiCli/settings.json", "GeminiCli/system-defaults.json", "claude_desktop_config.json",
        "cline_mcp_settings.json", "mcp_config.json", "User/mcp.json", "User/profiles/*/mcp.json", "zed/settings.json",
        "bin/agent-firewall", "bin/agent-firewall-app", "bin/mcp-firewall", "Applications/Agent Firewall.app/",
        "Program Files/Agent Firewall/",
    ] },
    // A project's lists of servers. One that an agent adds would run outside the firewall.
    Group { tag: Tag::HostSetting, base: Base::Project, paths: &[
        ".mcp.json", ".vscode/mcp.json", ".github/mcp.json",
    ] },
    // The project's and the administrator's layers of our policy.
    Group { tag: Tag::HostSetting, base: Base::Project, paths: &[
        crate::policy::PROJECT_FILE,
    ] },
    Group { tag: Tag::HostSetting, base: Base::Anywhere, paths: &[
        "etc/agent-firewall/", "Library/Application Support/Agent Firewall/",
    ] },
    Group { tag: Tag::ProjectSetting, base: Base::Project, paths: &[
        ".claude/settings.json", ".claude/settings.local.json", ".cursor/hooks.json", ".codex/hooks.json",
        ".gemini/settings.json", ".zed/settings.json", ".github/hooks/*.json", ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
    ] },
    Group { tag: Tag::SharedSetting, base: Base::Project, paths: &[
        ".vscode/settings.json", "*.code-workspace", ".devcontainer/devcontainer.json", "mcp.json", "opencode.json",
        "opencode.jsonc",
    ] },
    Group { tag: Tag::HostFolder, base: Base::Home, paths: &[
        ".claude/", ".cursor/", ".codex/", ".gemini/", ".copilot/", ".codeium/", ".cline/", ".config/zed/",
        ".config/devin/", ".config/opencode/", ".vscode-server/data/", ".vscode-server-insiders/data/",
        ".mcp-firewall/",
    ] },
    Group { tag: Tag::HostFolder, base: Base::Config, paths: &[
        "Claude/", "Cursor/", "Code/", "Code - Insiders/", "VSCodium/", "Windsurf/", "zed/",
    ] },
    Group { tag: Tag::HostFolder, base: Base::Project, paths: &[
        ".claude/", ".cursor/", ".codex/", ".gemini/", ".zed/", ".github/hooks/", ".github/copilot/",
    ] },
    Group { tag: Tag::HostCode, base: Base::Home, paths: &[
        ".claude/plugins/", ".cursor/extensions/", ".gemini/extensions/",
    ] },
    Group { tag: Tag::HostWork, base: Base::Home, paths: &[
        ".cursor/worktrees/", ".codex/worktrees/",
    ] },
    Group { tag: Tag::Own, base: Base::Home, paths: &[
        ".agent-firewall/",
    ] },
];

pub const MOVED: &[Move] = &[
    moves("XDG_CONFIG_HOME", "", ".config"),
    moves("XDG_DATA_HOME", "", ".local/share"),
    moves("APPDATA", "", "AppData/Roaming"),
    moves("LOCALAPPDATA", "", "AppData/Local"),
    moves("CLAUDE_CONFIG_DIR", "", ".claude"),
    moves("CODEX_HOME", "", ".codex"),
    moves("COPILOT_HOME", "", ".copilot"),
    moves("GEMINI_CLI_HOME", ".gemini", ".gemini"),
    moves("GEMINI_CLI_TRUSTED_FOLDERS_PATH", "", ".gemini/trustedFolders.json"),
    moves("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "", ".gemini/settings.json"),
    moves("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "", ".gemini/settings.json"),
    moves("VSCODE_PORTABLE", "user-data", ".config/Code"),
    moves("OPENCODE_CONFIG", "", ".config/opencode/opencode.json"),
    moves("OPENCODE_CONFIG_DIR", "", ".config/opencode"),
    moves("MCP_REMOTE_CONFIG_DIR", "", ".mcp-auth"),
    moves("GNUPGHOME", "", ".gnupg"),
    moves("PASSWORD_STORE_DIR", "", ".password-store"),
    moves("AWS_SHARED_CREDENTIALS_FILE", "", ".aws/credentials"),
    moves("AZURE_CONFIG_DIR", "", ".azure"),
    moves("CLOUDSDK_CONFIG", "", ".config/gcloud"),
    moves("KUBECONFIG", "", ".kube/config"),
    moves("DOCKER_CONFIG", "", ".docker"),
    moves("GH_CONFIG_DIR", "", ".config/gh"),
    moves("CARGO_HOME", "", ".cargo"),
    moves("NETRC", "", ".netrc"),
    moves("PGPASSFILE", "", ".pgpass"),
    moves("RCLONE_CONFIG", "", ".config/rclone/rclone.conf"),
    moves("GIT_CONFIG_GLOBAL", "", ".gitconfig"),
    moves("ZDOTDIR", ".zshrc", ".zshrc"),
    moves("ZDOTDIR", ".zshenv", ".zshenv"),
    moves("ZDOTDIR", ".zprofile", ".zprofile"),
    moves("ZDOTDIR", ".zlogin", ".zlogin"),
];

const fn moves(variable: &'static str, below: &'static str, usual: &'static str) -> Move {
    Move { variable, below, usual }
}
