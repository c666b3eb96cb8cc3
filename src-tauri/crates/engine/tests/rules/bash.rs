//! Our shell parser against Bash's. With `-n`, Bash only reads its input and runs none of it.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

use std::io::Write;
use std::process::{Command, Stdio};

use af_engine::shell;

use crate::cases;

fn bash_accepts(script: &str) -> bool {
    let mut bash = Command::new("bash")
        .args(["--noprofile", "--norc", "-O", "extglob", "-n"])
        .env_remove("BASH_ENV")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .expect("bash is installed");
    // Bash stops reading at its first error.
    let _ = bash.stdin.take().unwrap().write_all(script.as_bytes());
    let output = bash.wait_with_output().unwrap();
    // It only warns of a here-document that never ends, and of a broken `[[ … ]]`.
    output.status.success() && output.stderr.is_empty()
}

#[test]
fn bash_and_our_parser_agree_on_what_is_sound() {
    let mut disputed = Vec::new();
    // To Bash `$[1<<2]` is a number, and to Dash it starts a here-document, so it gets the stricter look.
    for (_, command) in cases().into_iter().filter(|(_, command)| !command.contains("$[")) {
        if bash_accepts(&command) != shell::is_sound(&command) {
            disputed.push(format!("ours {}: {command}", shell::is_sound(&command)));
        }
    }
    assert!(disputed.is_empty(), "{}", disputed.join("\n"));
}
