//! The hook's process with the app's own approvals desk. The command is only ever text.
#![cfg(unix)]

use std::io::Write;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use af_control::api::Answer;
use af_control::{Control, Options, Role};
use af_hosts::{Platform, System};
use af_store::{Home, Settings};
use serde_json::json;

#[test]
fn where_the_host_would_not_prompt_the_apps_answer_decides() {
    let user = tempfile::tempdir().unwrap();
    let home = Home::locate(Some(user.path().join(".agent-firewall"))).unwrap();
    Settings::update(&home, |settings| settings.listeners.proxy = "127.0.0.1:0".into()).unwrap();
    let system = Some(System::new(Platform::Linux, user.path().into(), []));
    let app = Control::new(
        home,
        Options {
            role: Role::App,
            system,
            ..Options::default()
        },
    );
    app.start();

    let payload = json!({
        "permission_mode": "bypassPermissions",
        "tool_name": "Bash",
        "tool_input": {"command": "git push origin main"},
    });
    for (host, answer) in [
        ("codex", Answer::Once),
        ("claude-code", Answer::Once),
        ("codex", Answer::Deny),
    ] {
        let mut hook = Command::new(env!("CARGO_BIN_EXE_agent-firewall"));
        hook.args(["hook", host])
            .env_clear()
            .env("HOME", user.path())
            .current_dir(user.path());
        let mut hook = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        write!(hook.stdin.take().unwrap(), "{payload}").unwrap();
        let prompt = loop {
            if let Some(prompt) = app.prompts().unwrap().pop() {
                break prompt;
            }
            assert_eq!(hook.try_wait().unwrap(), None, "the hook ended without asking");
            sleep(Duration::from_millis(10));
        };
        assert_eq!(
            (&*prompt.host, &*prompt.server, &*prompt.verdict.rule),
            (host, "built-in", "git_danger")
        );
        app.answer(prompt.id, answer).unwrap();
        let reply = String::from_utf8(hook.wait_with_output().unwrap().stdout).unwrap();
        match answer {
            Answer::Deny => assert!(
                reply.contains(r#""deny""#) && reply.contains("The user denied it."),
                "{reply}"
            ),
            _ => assert_eq!(reply, ""),
        }
    }
    app.stop();
}
