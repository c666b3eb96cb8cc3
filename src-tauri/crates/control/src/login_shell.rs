//! What the user's shell knows and a program started from the desktop does not: `PATH`, and the moved homes of hosts.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use af_engine::paths::places::MOVED;
use af_proxy::child::{self, Tree};

/// Start-up files can be slow, or wait for an answer that never comes.
const TIMEOUT: Duration = Duration::from_secs(5);
const MOST_OUTPUT: u64 = 1 << 20;
/// Tells our values from whatever the start-up files print.
const MARKER: &str = "agent-firewall-variables";

/// The variables to set so that we find what the user's terminal finds. No others are read, as they may be secrets.
pub fn missing_variables() -> Vec<(&'static str, OsString)> {
    let Some(shell) = users_shell() else {
        return Vec::new();
    };
    let unset = MOVED.iter().map(|moved| moved.variable);
    let mut names: Vec<_> = unset.filter(|name| env::var_os(name).is_none()).collect();
    names.push("PATH");
    let Some(values) = ask(&shell, &names) else {
        tracing::warn!(
            "{} did not tell its PATH, so some servers may not be found",
            shell.display()
        );
        return Vec::new();
    };
    let found = names.into_iter().zip(values).filter(|(_, value)| !value.is_empty());
    found
        .filter_map(|(name, value)| match name {
            "PATH" => Some((name, extended_path(&value)?)),
            _ => Some((name, value)),
        })
        .collect()
}

/// Whether this process may lack what the shell's start-up files set.
pub fn is_started_from_desktop() -> bool {
    !io::stdin().is_terminal() && !io::stderr().is_terminal()
}

/// The value of each of `names`, for a caller that keeps them to itself.
pub(crate) fn values(names: &[&str]) -> Option<Vec<OsString>> {
    ask(&users_shell()?, names)
}

fn users_shell() -> Option<OsString> {
    env::var_os("SHELL").filter(|shell| Path::new(shell).is_absolute())
}

/// The shell's folders, then those that only we have. None if that changes nothing.
fn extended_path(from_shell: &OsStr) -> Option<OsString> {
    let own = env::var_os("PATH").unwrap_or_default();
    let mut folders = Vec::new();
    for folder in env::split_paths(from_shell).chain(env::split_paths(&own)) {
        if folder.is_absolute() && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    env::join_paths(folders).ok().filter(|path| *path != own)
}

/// The value of each of `names` in an interactive login shell, which reads the same files as a terminal's.
fn ask(shell: &OsStr, names: &[&str]) -> Option<Vec<OsString>> {
    // `sh` does the printing, so that the line means the same to fish and csh.
    let words: Vec<_> = names.iter().map(|name| format!("\"${name}\"")).collect();
    let script = format!(r#"/bin/sh -c 'printf "%s\000" "" {MARKER} {}'"#, words.join(" "));
    // csh takes `-l` only on its own.
    let is_csh = shell.as_encoded_bytes().ends_with(b"csh");
    let mut command = child::command(shell);
    command.args((!is_csh).then_some("-l")).args(["-i", "-c", &script]);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let (tree, mut process) = Tree::spawn(&mut command).ok()?;

    let output = BufReader::new(process.stdout.take()?.take(MOST_OUTPUT));
    let count = names.len();
    let (sender, receiver) = mpsc::channel();
    // It stops at the last value, as something that the shell started may keep the pipe open.
    thread::spawn(move || {
        let fields = output.split(0).map_while(Result::ok);
        let values = fields
            .skip_while(|field| field != MARKER.as_bytes())
            .skip(1)
            .take(count);
        sender.send(values.map(OsString::from_vec).collect::<Vec<_>>()).ok();
    });
    let values = receiver.recv_timeout(TIMEOUT).ok();
    drop(tree);
    process.wait().ok();
    values.filter(|values| values.len() == count)
}
