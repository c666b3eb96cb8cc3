//! A hook's input and the files of a session's memory, each in a scratch home folder.

use std::fs;
use std::path::Path;

use af_guard::{Guard, GuardOptions};
use af_proxy::hook::{self, HookFormat, HostFiles, Server};
use af_store::Home;
use serde_json::Value;

struct NoHosts;

impl HostFiles for NoHosts {
    fn has_hook(&self, _: &str) -> bool {
        false
    }

    fn servers(&self, _: &str, _: &Path) -> Vec<Server> {
        Vec::new()
    }
}

/// Every host gets one line of JSON or nothing, and what is no JSON never passes in silence.
pub fn hook_input(input: &[u8]) {
    let scratch = tempfile::tempdir().unwrap();
    let home = Home::locate(Some(scratch.path().into())).unwrap();
    // So that no path in the input is walked or saved.
    fs::write(home.policy_file(), "literal: true").unwrap();
    let format = HookFormat::ALL[input.len() % HookFormat::ALL.len()];
    let line = hook::answer(home, format, input, NoHosts).map(|reply| reply.line);
    if let Some(line) = &line {
        serde_json::from_str::<Value>(line).unwrap();
        assert!(!line.contains('\n') && !line.contains("the firewall failed"));
    }
    let names_moment = String::from_utf8_lossy(input).contains("ame\":");
    if !names_moment && !input.contains(&b'{') {
        assert!(line.unwrap().contains("firewall BLOCK [pipeline]"));
    }
}

/// Whatever a crash leaves in the file, the notes before it are kept, and none is made up.
pub fn session_file(input: &[u8]) {
    let scratch = tempfile::tempdir().unwrap();
    let home = Home::locate(Some(scratch.path().into())).unwrap();
    let guard = Guard::open(home, GuardOptions::default()).unwrap();
    let session = guard.sessions.get("session").unwrap();
    session.note(["noted"]);
    for file in fs::read_dir(scratch.path().join("sessions")).unwrap() {
        let path = file.unwrap().path();
        let whole = fs::read(&path).unwrap();
        // The next record starts as this one does.
        fs::write(path, [&whole, &whole[..4], input].concat()).unwrap();
    }
    assert!(session.has("noted") && !session.has("never noted"));
    session.decline_open_questions();
}
