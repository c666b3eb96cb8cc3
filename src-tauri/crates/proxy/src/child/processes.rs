//! The system's list of processes, for finding all that a program has started.

use std::collections::HashSet;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

/// A program that forks without end must not keep us here for ever.
const MOST_ROUNDS: usize = 100;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Process {
    pub pid: Pid,
    pub parent: Pid,
    pub session: Pid,
}

/// The processes that `is_root` picks, and all their descendants.
pub(crate) fn with_descendants(all: &[Process], is_root: impl Fn(&Process) -> bool) -> HashSet<Pid> {
    let mut found: HashSet<_> = all
        .iter()
        .filter(|process| is_root(process))
        .map(|process| process.pid)
        .collect();
    loop {
        let is_new_child = |process: &&Process| found.contains(&process.parent) && !found.contains(&process.pid);
        let children: Vec<_> = all.iter().filter(is_new_child).map(|process| process.pid).collect();
        if children.is_empty() {
            return found;
        }
        found.extend(children);
    }
}

/// Kills what `choose` picks, and looks again, as those may have started others meanwhile.
pub(crate) fn kill_all(choose: impl Fn(&[Process]) -> HashSet<Pid>) {
    let mut killed = HashSet::new();
    for _ in 0..MOST_ROUNDS {
        let new: Vec<_> = choose(&running()).difference(&killed).copied().collect();
        if new.is_empty() {
            return;
        }
        for pid in new {
            // It fails if the process has just ended.
            let _ = kill(pid, Signal::SIGKILL);
            killed.insert(pid);
        }
    }
}

/// Every process that has not ended.
#[cfg(target_os = "linux")]
pub(crate) fn running() -> Vec<Process> {
    let read = |entry: std::fs::DirEntry| {
        let pid = pid(entry.file_name().to_str()?)?;
        let status = std::fs::read(entry.path().join("stat")).ok()?;
        // The program's name comes first, in brackets, and may hold anything.
        let fields = str::from_utf8(status.rsplit(|byte| *byte == b')').next()?).ok()?;
        let fields: Vec<_> = fields.split_whitespace().collect();
        let [state, parent, _group, session, ..] = fields[..] else {
            return None;
        };
        // A process also shows as ended while only its first thread has.
        let has_ended = state == "Z" && fields.get(17) == Some(&"1");
        let process = Process {
            pid,
            parent: self::pid(parent)?,
            session: self::pid(session)?,
        };
        (!has_ended).then_some(process)
    };
    std::fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(read)
        .collect()
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn running() -> Vec<Process> {
    let listing = std::process::Command::new("/bin/ps")
        .args(["-axo", "pid=,ppid="])
        .output();
    let read = |line: &str| {
        let mut numbers = line.split_whitespace().map(pid);
        let pid = numbers.next()??;
        Some(Process {
            pid,
            parent: numbers.next()??,
            session: nix::unistd::getsid(Some(pid)).ok()?,
        })
    };
    let listing = listing.map(|listing| listing.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listing).lines().filter_map(read).collect()
}

fn pid(text: &str) -> Option<Pid> {
    text.parse().ok().map(Pid::from_raw)
}
