//! The command line of a wrapped server: ours, and that of mcp-firewall (Go).

use af_engine::Mode;

use crate::Hosts;

/// What a host's `command` and `args` start.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Launcher {
    Bare,
    /// Our own `shell` server, with the flags that protect does not choose.
    Shell(Vec<String>),
    Wrapped(Wrapping),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Wrapping {
    pub by: Wrapper,
    /// The index of `--`. The server's program follows it.
    pub separator: usize,
    pub name: Option<String>,
    pub home: Option<String>,
    /// Its other flags. For the Go program, as `wrap` spells them, and None if `wrap` does not have them all.
    pub flags: Option<Vec<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Wrapper {
    Protect,
    /// The user wrote our program into the entry, so it is theirs to change.
    UserWritten,
    /// Protect put our program in front of a Go command line that `wrap` cannot express.
    TakenOver,
    Go,
}

impl Launcher {
    pub fn read(command: &str, args: &[&str]) -> Self {
        let after_home = match args {
            ["--home", _, rest @ ..] => rest,
            [first, rest @ ..] if first.starts_with("--home=") => rest,
            _ => args,
        };
        let is_go_line = after_home.first().is_some_and(|first| first.starts_with('-'));
        let by = match (program_name(command).as_str(), after_home) {
            ("agent-firewall", ["shell", ..]) => return Self::Shell(subcommand_flags(after_home)),
            // No other subcommand judges a server's calls.
            _ if !is_go_line && after_home.first() != Some(&"wrap") => return Self::Bare,
            ("agent-firewall", _) if args.starts_with(&["wrap", "--host"]) => Wrapper::Protect,
            ("agent-firewall", _) if is_go_line && is_stable_copy(command) => Wrapper::TakenOver,
            ("agent-firewall", _) => Wrapper::UserWritten,
            ("mcp-firewall", _) => Wrapper::Go,
            _ => return Self::Bare,
        };
        let Some(separator) = args
            .iter()
            .position(|arg| *arg == "--")
            .filter(|at| at + 1 < args.len())
        else {
            return Self::Bare;
        };
        let own = &args[..separator];
        let flags = match by {
            Wrapper::Go => go_flags(own),
            _ if is_go_line => Some(own.iter().copied().map(with_two_dashes).collect()),
            _ => Some(subcommand_flags(after_home)),
        };
        Self::Wrapped(Wrapping {
            by,
            separator,
            name: value_of(own, "--name"),
            home: value_of(own, "--home"),
            flags,
        })
    }
}

impl Wrapping {
    pub fn is_by_protect(&self) -> bool {
        matches!(self.by, Wrapper::Protect | Wrapper::TakenOver)
    }
}

/// The mode that these flags of ours set. `--dry-run` is the Go program's, and counts only without `--mode`.
pub(crate) fn fixed_mode(flags: &[String]) -> Option<Mode> {
    let flags: Vec<_> = flags.iter().map(String::as_str).collect();
    if let Some(mode) = value_of(&flags, "--mode").filter(|mode| !mode.is_empty()) {
        return mode.to_ascii_lowercase().parse().ok();
    }
    let dry_run = flags.iter().rev().find_map(|flag| flag.strip_prefix("--dry-run"))?;
    matches!(dry_run.to_ascii_lowercase().as_str(), "" | "=1" | "=t" | "=true").then_some(Mode::Observe)
}

pub(crate) fn is_our_program(command: &str) -> bool {
    program_name(command) == "agent-firewall"
}

fn program_name(command: &str) -> String {
    let name = command.rsplit(['/', '\\']).next().unwrap_or_default();
    name.to_ascii_lowercase().trim_end_matches(".exe").into()
}

/// Whether the text holds the path of the stable copy in the default home folder.
pub(crate) fn is_stable_copy(text: &str) -> bool {
    text.replace('\\', "/").contains(".agent-firewall/bin/agent-firewall")
}

/// The last one counts, as it does in Go.
fn value_of(args: &[&str], flag: &str) -> Option<String> {
    args.iter()
        .enumerate()
        .rev()
        .find_map(|(index, arg)| match arg.strip_prefix(flag)? {
            "" => args.get(index + 1).map(|value| (*value).to_owned()),
            rest => rest.strip_prefix('=').map(Into::into),
        })
}

/// The flags between the subcommand and any `--`, without those that protect chooses.
fn subcommand_flags(args: &[&str]) -> Vec<String> {
    const CHOSEN: [&str; 3] = ["--host", "--name", "--home"];
    let mut flags = Vec::new();
    let mut args = args.iter().copied().skip(1).take_while(|arg| *arg != "--");
    while let Some(arg) = args.next() {
        if CHOSEN.contains(&arg) {
            args.next();
        } else if !arg.split_once('=').is_some_and(|(name, _)| CHOSEN.contains(&name)) {
            flags.push(arg.to_owned());
        }
    }
    flags
}

/// Go reads `-mode` as `--mode`.
fn with_two_dashes(arg: &str) -> String {
    if arg.starts_with('-') {
        format!("--{}", arg.trim_start_matches('-'))
    } else {
        arg.into()
    }
}

/// Knows the flags that its `--host-install` writes. Its toggle file and its default mode give way to our switches.
fn go_flags(args: &[&str]) -> Option<Vec<String>> {
    let mut flags = Vec::new();
    let mut args = args.iter().copied();
    while let Some(arg) = args.next() {
        match arg {
            "--enabled-file" => drop(args.next()?),
            "--mode" => match args.next()? {
                mode if mode.eq_ignore_ascii_case("enforce") => {}
                mode => flags.extend([arg, mode]),
            },
            "--policy" | "--allow-bin" => flags.extend([arg, args.next()?]),
            "--no-network" => flags.push(arg),
            "--no-network-best-effort" => flags.push("--best-effort"),
            _ => return None,
        }
    }
    Some(flags.into_iter().map(Into::into).collect())
}

impl Hosts {
    pub(crate) fn program(&self) -> String {
        self.home.stable_binary().to_string_lossy().into_owned()
    }

    /// The value of `--home`, where a process would not find the home folder without it.
    pub(crate) fn home_flag(&self, environment_differs: bool) -> Option<String> {
        let is_found = !environment_differs && self.home.dir() == self.system.home.join(".agent-firewall");
        (!is_found).then(|| self.home.dir().to_string_lossy().into_owned())
    }
}

/// The arguments that every entry of ours starts with.
pub(crate) fn arguments(subcommand: &str, host: &str, label: &str, home: Option<String>) -> Vec<String> {
    let mut args = vec![subcommand.into(), "--host".into(), host.into()];
    // On its own, such a name would be read as a flag, expanded as a path, or dropped.
    if label.is_empty() || label.starts_with(['-', '~']) {
        args.push(format!("--name={label}"));
    } else {
        args.extend(["--name".into(), label.into()]);
    }
    args.extend(home_arguments(home));
    args
}

pub(crate) fn home_arguments(home: Option<String>) -> impl Iterator<Item = String> {
    home.into_iter().flat_map(|home| ["--home".into(), home])
}

/// A name that no host or shell will expand when it stands among the arguments.
pub(crate) fn inert(name: &str) -> String {
    name.replace(|letter: char| letter.is_control() || "$%`".contains(letter), "_")
}
