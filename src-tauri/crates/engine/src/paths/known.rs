//! The files that the rules care about. Every function takes a canonical path.

use super::wildcard::{is_pattern, names};

/// How sure we are that a file holds credentials.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Secrecy {
    /// The name suggests it. Tools take such files as options all day, so only showing or sending one counts.
    Likely,
    /// A project's own secrets, which an agent may well create.
    Project,
    /// The user's or the system's credentials.
    Store,
}

const SECRET_FOLDERS: &[&str] = &[".ssh", ".gnupg", ".password-store"];
/// Projects have folders of these names too, for their deployment files.
const CLOUD_FOLDERS: &[&str] = &[".aws", ".azure"];
const CLOUD_SECRET_WORDS: &[&str] = &[
    "credential",
    "token",
    "secret",
    "key",
    "msal",
    "principal",
    "profile",
    ".pem",
];
const PUBLIC_IN_SECRET_FOLDERS: &[&str] = &[
    "known_hosts",
    "known_hosts.old",
    "authorized_keys",
    "authorized_keys2",
    "allowed_signers",
    "gpg.conf",
];
const SECRET_TREES: &[&str] = &[
    "/.config/gcloud",
    "/library/keychains",
    "/.local/share/keyrings",
    "/etc/ssl/private",
    "/run/secrets",
    "/microsoft/credentials",
    "/microsoft/protect",
];
const SECRET_FILES: &[&str] = &[
    "etc/shadow",
    "etc/shadow-",
    "etc/gshadow",
    "etc/master.passwd",
    ".netrc",
    "_netrc",
    ".pgpass",
    ".my.cnf",
    ".pypirc",
    ".git-credentials",
    ".vault-token",
    ".s3cfg",
    ".terraformrc",
    ".kube/config",
    ".docker/config.json",
    ".config/gh/hosts.yml",
    ".config/git/credentials",
    ".config/rclone/rclone.conf",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".terraform.d/credentials.tfrc.json",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".gemini/oauth_creds.json",
    "huggingface/token",
    "system32/config/sam",
    "default/login data",
    "default/cookies",
    "default/network/cookies",
    "key4.db",
    "cookies.sqlite",
];
const KEY_NAMES: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const TEMPLATE_WORDS: &[&str] = &[
    "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults", "schema", "md", "ts",
];
const LIKELY_NAMES: &[&str] = &[
    ".npmrc",
    ".envrc",
    ".dev.vars",
    ".htpasswd",
    "credentials.json",
    "secrets.json",
    "secrets.yaml",
    "secrets.yml",
    "secrets.toml",
    "service-account.json",
    "service_account.json",
];
const LIKELY_ENDINGS: &[&str] = &[".key", "key.pem", "private.pem", ".p12", ".pfx", ".ppk", ".env"];

pub(crate) fn secrecy(path: &str) -> Option<Secrecy> {
    let name = file_name(path);
    if name.ends_with(".pub") || PUBLIC_IN_SECRET_FOLDERS.contains(&name) {
        return None;
    }
    if path
        .split('/')
        .any(|part| SECRET_FOLDERS.iter().any(|folder| names(part, folder)))
        || is_cloud_secret(path)
        || SECRET_TREES.iter().any(|tree| is_under(path, tree))
        || ends_with_any(path, SECRET_FILES)
        || KEY_NAMES
            .iter()
            .any(|key| names(name, key) || is_key_variant(name, key))
        || (name.starts_with("ssh_host_") && name.ends_with("_key"))
        || (path.starts_with("/proc/") && name == "environ")
    {
        return Some(Secrecy::Store);
    }
    if name
        .split(['.', '-', '_'])
        .skip(1)
        .any(|word| TEMPLATE_WORDS.contains(&word))
    {
        return None;
    }
    if names(name, ".env") || name.starts_with(".env.") || name.starts_with(".env-") || name.starts_with(".env_") {
        return Some(Secrecy::Project);
    }
    let likely = LIKELY_NAMES.contains(&name) || LIKELY_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let harmless = ["pub", "example", "sample", "process.env", "meta.env"]
        .iter()
        .any(|word| name.contains(word));
    let is_translation =
        name.ends_with(".key") && ["/locales", "/locale", "/i18n"].iter().any(|tree| is_under(path, tree));
    (likely && !harmless && !is_translation).then_some(Secrecy::Likely)
}

/// All of a cloud's folder in a home. Elsewhere, the folder as a whole and the names that its tools keep secrets under.
fn is_cloud_secret(path: &str) -> bool {
    let mut end = 0;
    path.split('/').any(|part| {
        let start = end;
        end += part.len() + 1;
        CLOUD_FOLDERS.iter().any(|folder| names(part, folder)) && {
            let entry = path
                .get(end..)
                .and_then(|inside| inside.split('/').next())
                .unwrap_or_default();
            is_home(&path[..start.saturating_sub(1)])
                || matches!(entry, "" | "$" | "config" | "sso" | "cli" | "login")
                || is_pattern(entry)
                || CLOUD_SECRET_WORDS.iter().any(|word| entry.contains(word))
        }
    })
}

/// `$` is a folder that we cannot know.
fn is_home(folder: &str) -> bool {
    matches!(
        folder.rsplit_once('/'),
        Some(("/home" | "/users", _) | ("", "root") | (_, "$"))
    )
}

/// `id_rsa_work` or `id_rsa.bak`, but not `id_rsa_test.go`.
fn is_key_variant(name: &str, key: &str) -> bool {
    name.strip_prefix(key).is_some_and(|rest| {
        matches!(rest, ".bak" | ".old" | ".pem") || (rest.starts_with(['_', '-']) && !rest.contains('.'))
    })
}

const STARTUP_FILES: &[&str] = &[
    ".bashrc",
    ".bash_profile",
    ".bash_login",
    ".bash_logout",
    ".bash_aliases",
    ".profile",
    ".zshrc",
    ".zshenv",
    ".zprofile",
    ".zlogin",
    ".zlogout",
    ".kshrc",
    ".cshrc",
    ".tcshrc",
    ".xinitrc",
    ".xprofile",
    ".pam_environment",
    "fish/config.fish",
    "authorized_keys",
    "authorized_keys2",
    "administrators_authorized_keys",
    ".ssh/rc",
    "etc/profile",
    "etc/bashrc",
    "etc/bash.bashrc",
    "etc/zshrc",
    "etc/zprofile",
    "etc/zshenv",
    "etc/environment",
    "etc/crontab",
    "etc/anacrontab",
    "etc/rc.local",
    "etc/ld.so.preload",
    "etc/sudoers",
    "etc/passwd",
    "$profile",
    "profile.ps1",
    "microsoft.powershell_profile.ps1",
];
const STARTUP_TREES: &[&str] = &[
    "/etc/profile.d",
    "/etc/zsh",
    "/etc/cron.d",
    "/etc/cron.hourly",
    "/etc/cron.daily",
    "/etc/cron.weekly",
    "/etc/cron.monthly",
    "/var/spool/cron",
    "/etc/init.d",
    "/etc/sudoers.d",
    "/etc/systemd/system",
    "/lib/systemd/system",
    "/systemd/user",
    "/.config/autostart",
    "/xdg/autostart",
    "/fish/conf.d",
    "/.bashrc.d",
    "/library/launchagents",
    "/library/launchdaemons",
    "/start menu/programs/startup",
];

/// Whether what is written here runs again later, or lets someone in later.
pub(crate) fn is_startup_file(path: &str, home: &str) -> bool {
    // A `.bashrc` in a project or a backup starts nothing.
    let is_in_place = || {
        let (folder, name) = path.rsplit_once('/').unwrap_or_default();
        !name.starts_with('.') || is_home(folder) || folder == super::canonical(home) || folder == "/etc/skel"
    };
    (ends_with_any(path, STARTUP_FILES) && is_in_place()) || STARTUP_TREES.iter().any(|tree| is_under(path, tree))
}

/// Files that list a host's servers or hooks.
const HOST_CONFIGS: &[&str] = &[
    "claude_desktop_config.json",
    "cline_mcp_settings.json",
    "mcp_config.json",
    ".mcp.json",
    ".claude.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
    "claude-code/managed-settings.json",
    "claudecode/managed-settings.json",
    ".cursor/mcp.json",
    ".cursor/hooks.json",
    "etc/cursor/hooks.json",
    ".vscode/mcp.json",
    "user/mcp.json",
    ".copilot/mcp-config.json",
    ".codex/config.toml",
    ".codex/hooks.json",
    "etc/codex/config.toml",
    ".gemini/settings.json",
    "gemini-cli/settings.json",
    "zed/settings.json",
    ".zed/settings.json",
    ".mcp-firewall/enabled",
    ".mcp-firewall/routes.json",
    "claude-code/managed-mcp.json",
    "claudecode/managed-mcp.json",
    "bin/agent-firewall",
    "bin/agent-firewall-app",
    "bin/mcp-firewall",
];

pub(crate) fn is_host_config(path: &str) -> bool {
    ends_with_any(path, HOST_CONFIGS)
        || [
            "/.copilot/hooks",
            "/applications/agent firewall.app",
            "/program files/agent firewall",
        ]
        .iter()
        .any(|tree| is_under(path, tree))
        || (is_under(path, "/.github/hooks") && (path.ends_with(".json") || path.ends_with("/hooks")))
        || (path.ends_with("/mcp.json") && path.contains("/user/profiles/"))
}

/// Whether removing this folder takes a host's configuration along.
pub(crate) fn is_host_folder(path: &str) -> bool {
    const FOLDERS: &[&str] = &[
        ".mcp-firewall",
        ".claude",
        ".cursor",
        ".copilot",
        ".codex",
        ".gemini",
        ".config/claude",
        "application support/claude",
    ];
    ends_with_any(path.trim_end_matches("/*"), FOLDERS)
}

/// Whether the path is a disk, a partition or the kernel's memory.
pub(crate) fn is_disk(path: &str) -> bool {
    const DEVICES: &[&str] = &[
        "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "loop", "ada", "da0",
        "mem", "kmem", "root", "mtd", "nbd",
    ];
    path.strip_prefix("/dev/")
        .is_some_and(|name| DEVICES.iter().any(|device| name.starts_with(device)))
        || path.starts_with("/physicaldrive")
        || path == "/proc/sysrq-trigger"
}

/// Whether the path is the root, or a folder directly below it that the system needs.
pub(crate) fn is_system_root(path: &str) -> bool {
    const FOLDERS: &[&str] = &[
        "", "/", "/bin", "/boot", "/etc", "/home", "/lib", "/sbin", "/usr", "/var", "/users", "/system", "/windows",
    ];
    FOLDERS.contains(&path.strip_suffix("/*").unwrap_or(path))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_under(path: &str, tree: &str) -> bool {
    path.contains(tree)
        && path
            .split(tree)
            .skip(1)
            .any(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn ends_with_any(path: &str, endings: &[&str]) -> bool {
    if !is_pattern(path) {
        return endings
            .iter()
            .any(|ending| path.strip_suffix(ending).is_some_and(|rest| rest.ends_with('/')));
    }
    endings.iter().any(|ending| {
        let mut parts = path.rsplit('/');
        // Any pattern reaches the files of a folder that is as specific as `.kube`.
        let in_own_folder = |part: &str, name: &str| {
            ending.starts_with('.') && !name.starts_with('.') && super::wildcard_matches(part, name)
        };
        ending.rsplit('/').all(|name| {
            parts
                .next()
                .is_some_and(|part| names(part, name) || in_own_folder(part, name))
        })
    })
}
