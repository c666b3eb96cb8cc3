//! The places under a user's home that a contained server is kept out of.

/// Hidden, unless the policy grants them by name.
pub(crate) const SECRETS: &[&str] = &[
    ".ssh",
    ".aws",
    ".azure",
    ".gnupg",
    ".kube",
    ".docker",
    ".password-store",
    ".pki",
    ".netrc",
    ".pgpass",
    ".pypirc",
    ".git-credentials",
    ".vault-token",
    ".terraform.d",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".bash_history",
    ".zsh_history",
    ".mozilla",
    ".thunderbird",
    ".librewolf",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/op",
    ".local/share/keyrings",
    ".local/share/kwalletd",
    // Flatpak and Snap keep whole browser profiles here.
    ".var/app",
    "snap/firefox",
    "snap/chromium",
    "snap/brave",
    "Library/Keychains",
    "Library/Cookies",
    "Library/Safari",
    "Library/Containers/com.apple.Safari",
];

/// The same, under the user's configuration folder.
pub(crate) const CONFIG_SECRETS: &[&str] = &[
    "google-chrome",
    "google-chrome-beta",
    "chromium",
    "BraveSoftware",
    "microsoft-edge",
    "mozilla",
    "opera",
    "vivaldi",
    "Google/Chrome",
    "Chromium",
    "Microsoft Edge",
    "Firefox",
    "Arc",
    "1Password",
    "Bitwarden",
];

/// Hosts' files. Hidden like secrets, and never writable, as they decide what runs uncontained.
pub(crate) const HOSTS: &[&str] = &[
    ".claude",
    CLAUDE_CODE_FILE,
    ".mcp.json",
    ".cursor",
    ".codex",
    ".gemini",
    ".copilot",
    ".codeium",
    ".cline",
    ".config/zed",
    ".config/devin",
    ".vscode/mcp.json",
    ".vscode-server/data",
    ".mcp-firewall",
];

/// The one host file that lies in the home folder itself, with its backups beside it.
pub(crate) const CLAUDE_CODE_FILE: &str = ".claude.json";

/// The same, under the user's configuration folder.
pub(crate) const CONFIG_HOSTS: &[&str] = &[
    "Claude",
    "Cursor",
    "Code",
    "Code - Insiders",
    "VSCodium",
    "Windsurf",
    "zed",
];

/// Variables that move a host's folder.
pub(crate) const HOST_VARIABLES: &[&str] = &["CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "VSCODE_PORTABLE"];

/// Parts of hosts' folders that hold servers' own code, and so stay readable.
pub(crate) const HOST_CODE: &[&str] = &[".claude/plugins", ".cursor/extensions", ".gemini/extensions"];

/// Parts of hosts' folders that hold the user's projects.
pub(crate) const HOST_PROJECTS: &[&str] = &[".cursor/worktrees", ".codex/worktrees"];

/// Hosts' files inside a project.
pub(crate) const PROJECT_HOSTS: &[&str] = &[
    ".mcp.json",
    ".claude",
    ".cursor",
    ".codex",
    ".gemini",
    ".zed",
    ".vscode/mcp.json",
    ".github/hooks",
];

/// Readable, but not writable through a grant of the home folder: what is written here runs outside the sandbox.
pub(crate) const START_UP: &[&str] = &[
    ".profile",
    ".bash_profile",
    ".bash_login",
    ".bash_logout",
    ".bashrc",
    ".zshenv",
    ".zprofile",
    ".zshrc",
    ".gitconfig",
    ".npmrc",
    ".config/git",
    ".config/fish",
    ".config/autostart",
    ".config/systemd",
    ".config/environment.d",
    ".local/bin",
    "Library/LaunchAgents",
];
