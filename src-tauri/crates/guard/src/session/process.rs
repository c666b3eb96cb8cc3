//! The processes above this one. Linux tells all about them, other Unix systems only the parent, and Windows nothing.

use std::fmt;

#[cfg(target_os = "linux")]
const SHELLS: [&str; 9] = ["sh", "dash", "bash", "zsh", "fish", "ksh", "ash", "nu", "pwsh"];
const MOST_ANCESTORS: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Process {
    pub pid: u32,
    /// When it started, as a number is used again. Zero if that is not known.
    started: u64,
    parent: u32,
    has_terminal: bool,
    /// What it was given to run, if it is a shell that ends with that.
    pub shell_command: Option<String>,
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "process-{}-{}", self.pid, self.started)
    }
}

impl Process {
    /// Our parent, its parent, and so on.
    pub fn ancestors() -> impl Iterator<Item = Self> {
        Self::upwards_from(Self::own_parent())
    }

    fn upwards_from(mut next: Option<u32>) -> impl Iterator<Item = Self> {
        let step = move || {
            let process = Self::find(next.take()?)?;
            next = Some(process.parent).filter(|parent| *parent != 0);
            Some(process)
        };
        std::iter::from_fn(step).take(MOST_ANCESTORS)
    }

    /// The agent's host: the nearest ancestor that is not a shell for one command.
    pub fn host() -> Option<Self> {
        Self::host_from(Self::own_parent()?)
    }

    /// The same for a child of `parent`.
    pub fn host_from(parent: u32) -> Option<Self> {
        Self::upwards_from(Some(parent)).find(|process| process.shell_command.is_none())
    }

    /// The process that was written down as `name`, if it still runs.
    pub fn named(name: &str) -> Option<Self> {
        let pid = name.split('-').nth(1)?.parse().ok()?;
        Self::find(pid).filter(|process| process.to_string() == name)
    }

    /// Whether the user opened this as a second copy of `first`, as when a session is resumed in another terminal.
    pub fn is_second_copy_of(&self, first: &Self) -> bool {
        let program = |process: &Self| std::fs::read_link(format!("/proc/{}/exe", process.pid)).ok();
        let is_same_program = program(self).is_some() && program(self) == program(first);
        self.has_terminal && is_same_program && Self::ancestors().all(|ancestor| ancestor.pid != first.pid)
    }

    #[cfg(unix)]
    fn own_parent() -> Option<u32> {
        Some(std::os::unix::process::parent_id())
    }

    #[cfg(not(unix))]
    fn own_parent() -> Option<u32> {
        None
    }

    #[cfg(target_os = "linux")]
    fn find(pid: u32) -> Option<Self> {
        let status = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let (name, fields) = status.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = fields.split(' ').collect();
        let shell_command = || {
            let line = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
            let line = String::from_utf8_lossy(&line);
            let words: Vec<_> = line.split_terminator('\0').collect();
            let options = words.iter().skip(1).take_while(|word| word.starts_with('-'));
            let is_for_command = |option: &&&str| !option.starts_with("--") && option.contains(['c', 'C']);
            let command = words.get(1 + options.clone().count())?;
            options.clone().find(is_for_command).map(|_| (*command).to_owned())
        };
        // One that has ended is listed until its parent notices.
        (*fields.first()? != "Z").then_some(())?;
        Some(Self {
            pid,
            parent: fields.get(1)?.parse().ok()?,
            has_terminal: *fields.get(4)? != "0",
            started: fields.get(19)?.parse().ok()?,
            shell_command: SHELLS.contains(&name).then(shell_command).flatten(),
        })
    }

    #[cfg(all(unix, not(target_os = "linux")))]
    fn find(pid: u32) -> Option<Self> {
        nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid.try_into().ok()?), None).ok()?;
        Some(Self { pid, ..Self::default() })
    }

    #[cfg(not(unix))]
    fn find(_pid: u32) -> Option<Self> {
        None
    }
}
