//! A shell that ends a process group when we die, on systems whose kernel cannot be asked to.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use nix::unistd::Pid;

/// It acts if its input closes without a word, as it does when we are killed outright.
const SCRIPT: &str = r#"read -r _ && exit; kill -s KILL -- "-$1""#;

#[derive(Debug)]
pub(super) struct Watchdog(Child);

impl Watchdog {
    pub fn new(group: Pid) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "agent-firewall-watchdog", &group.to_string()]);
        shell.env_clear().current_dir("/").process_group(0);
        shell
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Either can fail only if the shell has gone already.
        let _ = self.0.stdin.take().map(|mut input| input.write_all(b"\n"));
        let _ = self.0.wait();
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn kills_the_group_only_if_we_go_without_a_word() {
        for (dies, signal) in [(true, Some(9)), (false, None)] {
            let mut child = Command::new("cat")
                .stdin(Stdio::piped())
                .process_group(0)
                .spawn()
                .unwrap();
            let mut watchdog = Watchdog::new(Pid::from_raw(child.id().cast_signed())).unwrap();
            watchdog.0.stdin.take_if(|_| dies);
            drop(watchdog);
            assert_eq!(child.wait().unwrap().signal(), signal);
        }
    }
}
