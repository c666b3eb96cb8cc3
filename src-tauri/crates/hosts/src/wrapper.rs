//! The command line of a wrapped server: ours, and that of mcp-firewall (Go).

use af_engine::Mode;

use crate::Hosts;

/// The key under which we register our `shell` server.
pub(crate) const SHELL_SERVER: &str = "agent-firewall-shell";

/// What a host's `command` and `args` start.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Launcher {
    Bare,
    /// Our own `shell` server.
    Shell,
    Wrapped(Wrapping),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Wrapping {
    pub by: Wrapper,
    /// The index of `--`. The server's program follows it.
    pub separator: usize,
    pub name: Option<String>,
    pub home: Option<String>,
    /// Its other flags, as `wrap` spells them. None if `wrap` does not have them all.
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
        let by = match (program_name(command).as_str(), args) {
            ("agent-firewall", ["shell", ..] | ["--home", _, "shell", ..]) => return Self::Shell,
            ("agent-firewall", ["wrap", "--host", ..]) => Wrapper::Protect,
            ("agent-firewall", _) if args.first() != Some(&"wrap") && is_stable_copy(command) => Wrapper::TakenOver,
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
        let flags = if by == Wrapper::Go {
            go_flags(own)
        } else {
            Some(wrap_flags(own))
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

/// The mode that these flags of ours set.
pub(crate) fn fixed_mode(flags: &[String]) -> Option<Mode> {
    let flags: Vec<_> = flags.iter().map(String::as_str).collect();
    if flags.contains(&"--dry-run") {
        return Some(Mode::Observe);
    }
    value_of(&flags, "--mode")?.to_ascii_lowercase().parse().ok()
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

fn value_of(args: &[&str], flag: &str) -> Option<String> {
    args.iter()
        .enumerate()
        .find_map(|(index, arg)| match arg.strip_prefix(flag)? {
            "" => args.get(index + 1).map(|value| (*value).to_owned()),
            rest => rest.strip_prefix('=').map(Into::into),
        })
}

fn wrap_flags(args: &[&str]) -> Vec<String> {
    let mut flags = Vec::new();
    let mut args = args.iter().skip(1);
    while let Some(arg) = args.next() {
        match *arg {
            "--host" | "--name" | "--home" => drop(args.next()),
            _ if arg.starts_with("--name=") => {}
            _ => flags.push((*arg).to_owned()),
        }
    }
    flags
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
    args.extend(home.into_iter().flat_map(|home| ["--home".into(), home]));
    args
}

/// A name that no host or shell will expand when it stands among the arguments.
pub(crate) fn inert(name: &str) -> String {
    name.replace(|letter: char| letter.is_control() || "$%`".contains(letter), "_")
}
