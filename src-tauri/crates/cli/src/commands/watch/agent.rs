//! Whether an agent started this process. The rule `tamper` stops it from trying; this is for when that was not seen.

use af_store::Home;

/// Hosts set these for the commands that their agents run, and `run` sets the last.
const AGENT_VARIABLES: [&str; 13] = [
    "CLAUDECODE",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID",
    "CODEX_CI",
    "GEMINI_CLI",
    "CURSOR_AGENT",
    "COPILOT_AGENT_SESSION_ID",
    "COPILOT_CLI",
    "OPENCODE",
    "AI_AGENT",
    "AGENT_FIREWALL_RUN",
];

/// What shows that this process runs under an agent, if anything does.
pub fn sign_of_agent(home: &Home) -> Option<String> {
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let variable = AGENT_VARIABLES
        .into_iter()
        .find(is_set)
        .map(|name| format!("{name} is set"));
    variable.or_else(|| Some(format!("it was started from {}", ancestors::agent(home)?)))
}

/// A command can clear its variables, but its parents stay.
#[cfg(target_os = "linux")]
mod ancestors {
    use std::path::Path;

    use af_store::Home;

    const AGENTS: [&str; 6] = ["claude", "codex", "gemini", "copilot", "opencode", "cursor-agent"];
    /// Our own commands whose children work for an agent.
    const OUR_LAUNCHERS: [&str; 3] = ["shell", "wrap", "run"];
    const MOST_ANCESTORS: usize = 64;

    pub fn agent(home: &Home) -> Option<String> {
        let ancestors = std::iter::successors(Some(std::os::unix::process::parent_id()), |pid| parent(*pid));
        ancestors
            .take(MOST_ANCESTORS)
            .find_map(|pid| agent_name(pid).filter(|_| may_use(pid, home)))
    }

    fn parent(pid: u32) -> Option<u32> {
        read(pid, "status")?
            .lines()
            .find_map(|line| line.strip_prefix("PPid:"))?
            .trim()
            .parse()
            .ok()
    }

    fn agent_name(pid: u32) -> Option<String> {
        let command_line = read(pid, "cmdline")?;
        let words: Vec<_> = command_line.split('\0').collect();
        let program = |index: usize| Path::new(words.get(index)?).file_stem()?.to_str();
        // A script's name comes after its interpreter's.
        let name = match program(0)? {
            "agent-firewall" if words.iter().any(|word| OUR_LAUNCHERS.contains(word)) => {
                return Some("agent-firewall".into());
            }
            "node" | "bun" | "sh" | "bash" => {
                program(words.iter().skip(1).position(|word| !word.starts_with('-'))? + 1)?
            }
            name => name,
        };
        AGENTS.contains(&name).then(|| name.into())
    }

    /// An agent with another `HOME` sends its questions to another folder, so we could not answer for it.
    fn may_use(pid: u32, home: &Home) -> bool {
        let environment = read(pid, "environ").unwrap_or_default();
        let its_home = environment.split('\0').find_map(|entry| entry.strip_prefix("HOME="));
        its_home
            .is_none_or(|its_home| home.dir().starts_with(its_home) || std::env::home_dir() == Some(its_home.into()))
    }

    fn read(pid: u32, file: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&std::fs::read(format!("/proc/{pid}/{file}")).ok()?).into_owned())
    }
}

#[cfg(not(target_os = "linux"))]
mod ancestors {
    pub fn agent(_: &af_store::Home) -> Option<String> {
        None
    }
}
