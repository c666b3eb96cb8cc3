//! The guard's side of `agent-firewall allow`: naming the command in a block, and honouring `--once`.

use std::env::consts::EXE_SUFFIX;
use std::path::Path;

use af_engine::{Decision, Direction, Event, Verdict};
use af_store::Home;
use af_store::once::{self, Objections};

use crate::Guard;

const PROGRAM: &str = "agent-firewall";

impl Guard {
    /// Uses up the user's `allow --once` for this call, if there is one.
    pub(crate) fn is_allowed_once(&self, call: &Event, verdict: &mut Verdict) -> bool {
        let Some(objections) = Objections::to(call, verdict) else {
            return false;
        };
        let is_allowed = once::take(&self.home, &objections).unwrap_or_else(|error| {
            tracing::warn!("cannot tell whether this call was allowed once: {error}");
            false
        });
        if is_allowed {
            // Unlike a yes to a prompt, it covers nothing later in the session.
            verdict.grant.clear();
            verdict.also.iter_mut().for_each(|found| found.grant.clear());
        }
        is_allowed
    }

    /// Logs a call. If it is blocked and can be allowed, the verdict gets the command that does so.
    pub(crate) fn record_call(&self, event: Event, verdict: &mut Verdict) {
        let is_blocked = event.decision == Decision::Blocked && event.direction == Direction::ToServer;
        if !is_blocked || Objections::to(&event, verdict).is_none() {
            return self.record(event);
        }
        if let Some(seq) = self.journal.record_numbered(self.ready_to_log(event)) {
            verdict.allow_command = command_line(&self.home, &format!("allow {seq} --once"));
        }
    }
}

/// Our program with `arguments`, as the user can type it for this home folder.
fn command_line(home: &Home, arguments: &str) -> String {
    let file_name = format!("{PROGRAM}{EXE_SUFFIX}");
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let is_on_path = std::env::split_paths(&search_path).any(|folder| folder.join(&file_name).is_file());
    let copies = [Some(home.stable_binary()), std::env::current_exe().ok()];
    let copy = copies
        .into_iter()
        .flatten()
        .find(|path| path.ends_with(&file_name) && path.is_file());
    let program = copy
        .filter(|_| !is_on_path)
        .map_or_else(|| PROGRAM.into(), |path| shell_word(&path));
    if home.is_default() {
        format!("{program} {arguments}")
    } else {
        format!("{program} {arguments} --home {}", shell_word(home.dir()))
    }
}

/// A path as one word of a command that the user can paste.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    let is_plain = |c: char| c.is_alphanumeric() || "/._-:".contains(c) || (cfg!(windows) && c == '\\');
    if text.chars().all(is_plain) {
        text.into_owned()
    } else if cfg!(windows) {
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
