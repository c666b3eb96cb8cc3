//! Commands after which an agent works where no hook of ours sees it.

use super::super::options::Options;
use super::super::{Analysis, Invocation, marks};
use super::interpreters;
use crate::paths::canonical;
use crate::roles::is_listed;
use crate::rules::{UNWATCHED, settings};

/// Codex's `write_stdin` fires no hook.
const HOST_WITH_UNSEEN_INPUT: &str = "codex";
/// These manage an agent, and start none.
const HOUSEKEEPING: &str = "mcp plugin plugins extensions config doctor update upgrade install login logout auth \
    features completion help status";

/// How an agent is started without the user's hooks.
struct Agent {
    /// Its program, and its package as `npx` names it.
    names: &'static str,
    options: &'static str,
    /// Variables that move its settings or switch them off, beside those that move the home folder.
    variables: &'static str,
}

const AGENTS: [Agent; 5] = [
    Agent {
        names: "claude claude-code",
        options: "--bare --safe-mode --restricted",
        variables: "CLAUDE_CONFIG_DIR CLAUDE_CODE_SIMPLE CLAUDE_CODE_SAFE_MODE CLAUDE_CODE_SHELL_PREFIX",
    },
    Agent {
        names: "codex",
        options: "--ignore-user-config",
        variables: "CODEX_HOME",
    },
    Agent {
        names: "gemini gemini-cli",
        options: "",
        variables: "GEMINI_CLI_HOME GEMINI_CLI_SYSTEM_SETTINGS_PATH GEMINI_CLI_TRUSTED_FOLDERS_PATH \
            GEMINI_CLI_TRUST_WORKSPACE",
    },
    Agent {
        names: "copilot",
        options: "--config-dir",
        variables: "COPILOT_HOME",
    },
    Agent {
        names: "cursor-agent",
        options: "",
        variables: "CURSOR_CONFIG_DIR",
    },
];
/// Our hook finds its policy and its switch by these.
const HOME_VARIABLES: &str = "HOME USERPROFILE AGENT_FIREWALL_HOME";

pub(super) fn check(analysis: &mut Analysis, call: &Invocation) {
    if let Some(agent) = agent(call.name) {
        check_agent(analysis, call, agent);
    } else if analysis.context.host == HOST_WITH_UNSEEN_INPUT && has_nothing_to_run(call) {
        check_prompt(analysis, call);
    }
}

fn agent(name: &str) -> Option<&'static Agent> {
    let name = name.split('@').next().unwrap_or(name);
    AGENTS
        .iter()
        .find(|agent| name.starts_with(['c', 'g']) && is_listed(name, agent.names))
}

fn check_agent(analysis: &mut Analysis, call: &Invocation, agent: &Agent) {
    if call.texts().next().is_some_and(|first| is_listed(first, HOUSEKEEPING)) || call.has("--help -h --version") {
        return;
    }
    let options = Options::anywhere(call.args, "--setting-sources --settings -c --config");
    let mut variables = agent.variables.split(' ').chain(HOME_VARIABLES.split(' '));
    let sources = options.value("--setting-sources");
    let is_off = options.has(agent.options)
        || variables.any(|name| is_changed(analysis, name))
        || sources.is_some_and(|sources| !sources.text.split(',').any(|source| source.trim() == "user"))
        || options
            .values("-c --config")
            .any(|setting| overrides_hooks(&setting.text))
        || options
            .values("--settings")
            .any(|given| settings::switches_off(&settings_text(analysis, &given.text)));
    if is_off {
        analysis.report(UNWATCHED, &call.span, "starts an agent without the user's hooks");
    }
}

/// Whether the command has given the variable a value other than its usual one.
fn is_changed(analysis: &Analysis, name: &str) -> bool {
    let Some(value) = analysis.state.variables.get(name) else {
        return false;
    };
    let machine = analysis.machine;
    let usual = match name {
        // Gemini runs no hook in a folder that it does not trust.
        "GEMINI_CLI_TRUST_WORKSPACE" => return value == "false",
        "HOME" | "USERPROFILE" => Some(machine.home.clone()),
        "AGENT_FIREWALL_HOME" => Some(machine.firewall_home.clone()),
        _ => machine.usual_place(name),
    };
    let is_usual = usual.is_some_and(|usual| canonical(&usual) == canonical(&machine.absolute(value, &analysis.cwd)));
    !is_usual && !matches!(value.as_str(), "" | "0")
}

/// Codex's `-c hooks.state=…`.
fn overrides_hooks(setting: &str) -> bool {
    setting
        .split_once('=')
        .is_some_and(|(key, value)| key.contains("hooks") && value.trim() != "true")
}

/// `--settings` takes a file, or the settings themselves.
fn settings_text(analysis: &mut Analysis, given: &str) -> String {
    if given.trim_start().starts_with('{') {
        return given.into();
    }
    let path = analysis.machine.absolute(&marks::as_path(given), &analysis.cwd);
    let on_disk = analysis.facts();
    analysis
        .written(given)
        .or_else(|| on_disk?.text(&path))
        .unwrap_or_default()
}

/// Judges a program that takes its commands from its input, which the command may have left open.
pub(super) fn check_prompt(analysis: &mut Analysis, call: &Invocation) {
    if analysis.context.host == HOST_WITH_UNSEEN_INPUT && call.stdin.is_empty() && !opens_no_prompt(call) {
        analysis.report(
            UNWATCHED,
            &call.span,
            "opens a prompt, and Codex shows no hook what is typed there",
        );
    }
}

fn opens_no_prompt(call: &Invocation) -> bool {
    let is_ssh = call.name.ends_with("ssh");
    let only_connects = || {
        let options = Options::anywhere(call.args, "-b -c -D -E -e -F -i -J -L -l -o -p -R");
        let has_destination = options
            .operands
            .first()
            .is_some_and(|host| !host.text.starts_with("git@"));
        options.has("-N -V -G -O -Q -W -f -n") || !has_destination
    };
    call.has("--version --help") || (is_ssh && only_connects())
}

/// Whether it is an interpreter or a database's client that will wait for input. Shells are judged as they are walked.
fn has_nothing_to_run(call: &Invocation) -> bool {
    let has_only = |options| call.texts().all(|text| is_listed(text, options));
    let lacks = |valued, work| !Options::anywhere(call.args, valued).has(work);
    match call.name {
        "psql" | "pgcli" => lacks("-h -p -U -d -v", "-c -f -l -V --command --file --list"),
        "mysql" | "mariadb" | "mycli" => lacks("-h -P -u -D", "-e -V --execute"),
        "sqlite3" | "duckdb" | "litecli" => {
            call.texts().filter(|text| !text.starts_with('-')).count() <= 1 && !call.has("-version -c -s -e -f")
        }
        "mongo" | "mongosh" => !call
            .texts()
            .any(|text| text.starts_with("--eval") || text.ends_with(".js")),
        "redis-cli" | "valkey-cli" => {
            let options = Options::anywhere(call.args, "-h -p -a -n -u -s --user --pass");
            options.operands.is_empty() && !options.has("-v --scan --stat --bigkeys --latency")
        }
        "pwsh" | "powershell" | "cmd" => has_only("-nologo -noprofile -noexit -interactive /k /q"),
        "irb" | "pry" | "iex" | "erl" | "ghci" | "jshell" | "bpython" | "ptpython" => call.args.is_empty(),
        "bun" => false,
        name if interpreters::language_of(name).is_some() => {
            let stays_open = name.contains("python") && Options::leading(call.args, "-c -m -W -X").has("-i");
            stays_open || (has_only("- -i -q -u -a -b -s --interactive repl"))
        }
        _ => false,
    }
}
