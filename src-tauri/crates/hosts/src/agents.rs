//! The agents that run in a terminal, and what each needs inside the sandbox of `run`.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use crate::system::Base::{DotConfig, Home, VarOr};
use crate::system::{Place, System};

/// A script or a profile with one of these endings may be named in the settings, and so run outside.
const SCRIPT_ENDINGS: [&str; 7] = ["sh", "py", "js", "mjs", "cjs", "ts", "toml"];
/// These start the package or script that follows them.
const LAUNCHERS: [&str; 8] = ["npx", "bunx", "pnpm", "dlx", "exec", "node", "bun", "env"];

#[derive(Debug)]
pub struct TerminalAgent {
    /// The id of its host, as in events.
    pub host: &'static str,
    /// The command that starts it.
    pub program: &'static str,
    package: &'static str,
    /// What it talks to in order to work and to sign in.
    api_hosts: &'static [&'static str],
    /// Variables with which the user names another API.
    api_variables: &'static [&'static str],
    /// Its own folders.
    state: &'static [Place],
    /// Names in those folders that decide what it runs, beyond the settings in the table of sensitive places.
    kept: &'static [&'static str],
    /// Its settings outside those folders.
    settings: &'static [Place],
    /// Arguments without which it does not start there.
    arguments: &'static [&'static str],
    /// What to tell a user whose command has none of these words.
    advice: Option<(&'static [&'static str], &'static str)>,
}

/// What an agent needs on this machine.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AgentNeeds {
    /// Each as `HOST:PORT`.
    pub hosts: Vec<String>,
    /// Further APIs, each as the user wrote it.
    pub urls: Vec<String>,
    pub state: Vec<PathBuf>,
    pub readable: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
}

#[rustfmt::skip]
static AGENTS: [TerminalAgent; 6] = [
    TerminalAgent {
        host: "claude-code",
        program: "claude",
        package: "@anthropic-ai/claude-code",
        api_hosts: &["api.anthropic.com", "claude.ai", "platform.claude.com", "console.anthropic.com"],
        api_variables: &["ANTHROPIC_BASE_URL"],
        state: &[Place(VarOr("CLAUDE_CONFIG_DIR", ".claude"), "")],
        kept: &[
            ".claude.json", ".config.json", "CLAUDE.md", "agents", "backups", "commands", "hooks", "local", "output-styles",
            "plugins", "remote-settings.json", "rules", "scripts", "skills",
        ],
        settings: &[Place(VarOr("CLAUDE_CONFIG_DIR", ""), ".claude.json")],
        arguments: &[],
        advice: None,
    },
    TerminalAgent {
        host: "codex",
        program: "codex",
        package: "@openai/codex",
        api_hosts: &["api.openai.com", "chatgpt.com", "ab.chatgpt.com", "auth.openai.com"],
        api_variables: &["OPENAI_BASE_URL"],
        state: &[Place(VarOr("CODEX_HOME", ".codex"), "")],
        kept: &[
            ".env", "AGENTS.md", "AGENTS.override.md", "agents", "hooks", "managed_config.toml", "packages", "plugins",
            "prompts", "rules", "skills", "worktrees",
        ],
        settings: &[],
        // Its background server is shared with copies outside, and installs programs that those would run.
        arguments: &["-c", "features.daemon_auto_start=false"],
        advice: Some((
            &["danger-full-access", "--dangerously-bypass-approvals-and-sandbox", "--yolo"],
            "Codex's own sandbox cannot start inside this one. Add --sandbox danger-full-access, and trust a new folder outside first.",
        )),
    },
    TerminalAgent {
        host: "gemini",
        program: "gemini",
        package: "@google/gemini-cli",
        api_hosts: &[
            "generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com",
            "aiplatform.googleapis.com",
        ],
        api_variables: &["GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"],
        state: &[Place(VarOr("GEMINI_CLI_HOME", ""), ".gemini")],
        kept: &[
            ".env", "GEMINI.md", "agents", "commands", "extensions", "hooks", "mcp-server-enablement.json", "policies",
            "skills", "trusted_hooks.json",
        ],
        settings: &[],
        arguments: &[],
        advice: None,
    },
    TerminalAgent {
        host: "copilot",
        program: "copilot",
        package: "@github/copilot",
        api_hosts: &["*.githubcopilot.com", "api.github.com"],
        api_variables: &["COPILOT_PROVIDER_BASE_URL"],
        state: &[Place(VarOr("COPILOT_HOME", ".copilot"), "")],
        kept: &["agents", "copilot-instructions.md", "extensions", "installed-plugins", "lsp-config.json", "pkg", "skills"],
        settings: &[],
        arguments: &[],
        advice: None,
    },
    TerminalAgent {
        host: "cursor",
        program: "cursor-agent",
        package: "cursor-agent",
        api_hosts: &["*.cursor.sh"],
        api_variables: &[],
        state: &[Place(Home, ".cursor"), Place(DotConfig, "cursor")],
        kept: &["argv.json", "cli-config.json", "commands", "extensions", "hooks", "plugins", "rules", "skills", "worktrees"],
        settings: &[],
        arguments: &[],
        advice: None,
    },
    TerminalAgent {
        host: "opencode",
        program: "opencode",
        package: "opencode-ai",
        api_hosts: &["opencode.ai", "models.dev"],
        api_variables: &[],
        state: &[
            Place(VarOr("XDG_DATA_HOME", ".local/share"), "opencode"),
            Place(VarOr("XDG_STATE_HOME", ".local/state"), "opencode"),
        ],
        kept: &["bin"],
        settings: &[Place(DotConfig, "opencode")],
        arguments: &[],
        advice: None,
    },
];

impl TerminalAgent {
    pub fn of_host(id: &str) -> Option<&'static Self> {
        AGENTS.iter().find(|agent| agent.host == id)
    }

    /// The agent that a command starts, by its own name or through a launcher such as `npx`.
    pub fn of_command(command: &[impl AsRef<OsStr>]) -> Option<&'static Self> {
        let word = command.get(program_index(command)?)?.as_ref().to_string_lossy();
        AGENTS.iter().find(|agent| {
            let is_package = word
                .strip_prefix(agent.package)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('@'));
            is_package
                || file_name(&word) == agent.program
                || word.contains(&format!("node_modules/{}/", agent.package))
        })
    }

    /// Adds its `arguments` to a command that starts it.
    pub fn adapt(&self, command: &mut Vec<OsString>) {
        if let Some(index) = program_index(command) {
            command.splice(index + 1..index + 1, self.arguments.iter().map(OsString::from));
        }
    }

    pub fn advice_on(&self, command: &[impl AsRef<OsStr>]) -> Option<&'static str> {
        let (words, advice) = self.advice?;
        let has = |word: &&str| {
            command
                .iter()
                .any(|given| given.as_ref().to_string_lossy().contains(word))
        };
        (!words.iter().any(has)).then_some(advice)
    }

    pub fn needs(&self, system: &System) -> AgentNeeds {
        let paths = |places: &[Place]| places.iter().flat_map(|place| system.paths(*place)).collect::<Vec<_>>();
        let state = paths(self.state);
        let kept = |folder: &PathBuf| {
            let named: Vec<_> = self.kept.iter().map(|name| folder.join(name)).collect();
            named.into_iter().chain(scripts(folder))
        };
        AgentNeeds {
            hosts: self.api_hosts.iter().map(|host| format!("{host}:443")).collect(),
            urls: self
                .api_variables
                .iter()
                .filter_map(|name| std::env::var(name).ok())
                .collect(),
            readable: paths(self.settings),
            read_only: state.iter().flat_map(kept).collect(),
            state,
        }
    }
}

/// The place of the first word that is neither a launcher, nor a flag or a variable for one.
fn program_index(command: &[impl AsRef<OsStr>]) -> Option<usize> {
    let mut words = command.iter().map(|word| word.as_ref().to_string_lossy());
    words.position(|word| !(LAUNCHERS.contains(&file_name(&word)) || word.starts_with('-') || word.contains('=')))
}

fn file_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

fn scripts(folder: &Path) -> Vec<PathBuf> {
    let is_script = |path: &PathBuf| {
        let has_ending = SCRIPT_ENDINGS
            .iter()
            .any(|ending| path.extension() == Some(ending.as_ref()));
        path.is_file() && (has_ending || is_executable(path))
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(is_script).collect()
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_executable(_: &Path) -> bool {
    false
}
