//! Finds a server that runs without the firewall. It reads `/proc`, so it finds none on other systems than Linux.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// More ancestors than this would mean that pids were reused while we read them.
const MAX_DEPTH: usize = 64;

pub(super) struct Processes {
    user_home: PathBuf,
    /// Each command line by its pid, read when it is first needed.
    commands: OnceCell<HashMap<u32, String>>,
}

impl Processes {
    pub fn of_user(user_home: PathBuf) -> Self {
        Self {
            user_home,
            commands: OnceCell::new(),
        }
    }

    /// A process of this user's that a program has started with this command line, and no process of ours.
    pub fn without_firewall(&self, argv: &[String]) -> Option<u32> {
        let (program, args) = argv.split_first()?;
        let commands = self.commands.get_or_init(read_commands);
        let running = commands.iter().filter(|(_, command)| runs(command, program, args));
        let pids = running.map(|(pid, _)| *pid);
        pids.filter(|&pid| talks_to_a_program(pid) && self.is_users(pid) && !is_behind_us(pid))
            .min()
    }

    fn is_users(&self, pid: u32) -> bool {
        let home = [b"HOME=", self.user_home.as_os_str().as_encoded_bytes()].concat();
        fs::read(format!("/proc/{pid}/environ")).is_ok_and(|all| all.split(|&byte| byte == 0).any(|one| one == home))
    }
}

fn read_commands() -> HashMap<u32, String> {
    let read = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let command = fs::read(entry.path().join("cmdline")).ok()?;
        Some((
            pid,
            String::from_utf8_lossy(&command)
                .trim_end_matches('\0')
                .replace('\0', " "),
        ))
    };
    fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(read)
        .collect()
}

/// An interpreter or a launcher may stand before the program, and `npx` renames itself.
fn runs(command: &str, program: &str, args: &[String]) -> bool {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    let words = std::iter::once(&*name).chain(args.iter().map(String::as_str));
    let own = words.collect::<Vec<_>>().join(" ");
    let is_own = command
        .strip_suffix(&own)
        .is_some_and(|before| before.is_empty() || before.ends_with(['/', ' ']));
    let after_flags: Vec<_> = args
        .iter()
        .map(String::as_str)
        .skip_while(|arg| arg.starts_with('-'))
        .collect();
    is_own || (name == "npx" && command.trim_end().strip_prefix("npm exec ") == Some(&after_flags.join(" ")))
}

/// One that the user has started in a terminal is no host's.
fn talks_to_a_program(pid: u32) -> bool {
    let input = fs::read_link(format!("/proc/{pid}/fd/0")).unwrap_or_default();
    ["pipe:", "socket:"]
        .iter()
        .any(|kind| input.to_string_lossy().starts_with(kind))
}

/// Whether it, or a process above it, is ours.
fn is_behind_us(pid: u32) -> bool {
    let parent = |pid: &u32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        status
            .lines()
            .find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
    };
    let is_ours =
        |pid: u32| fs::read_to_string(format!("/proc/{pid}/comm")).is_ok_and(|name| name.trim() == "agent-firewall");
    std::iter::successors(Some(pid), parent).take(MAX_DEPTH).any(is_ours)
}
