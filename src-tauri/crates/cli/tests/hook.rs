//! A hook's and a wrapper's process, with the app to answer their questions. The calls are only ever text.
#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::RecvTimeoutError;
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
    let app = app_in(user.path(), "version: 1");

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
            .envs([("HOME", user.path()), ("USERPROFILE", user.path())])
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

/// An app whose prompts the test answers, in a scratch home.
fn app_in(user: &std::path::Path, policy: &str) -> std::sync::Arc<Control> {
    let home = Home::locate(Some(user.join(".agent-firewall"))).unwrap();
    Settings::update(&home, |settings| settings.listeners.proxy = "127.0.0.1:0".into()).unwrap();
    std::fs::write(home.policy_file(), policy).unwrap();
    let options = Options {
        role: Role::App,
        system: Some(System::new(Platform::Linux, user.into(), [])),
        ..Options::default()
    };
    let app = Control::new(home, options);
    app.start();
    app
}

#[test]
fn a_yes_in_the_app_covers_a_retry_for_more_input_and_a_destination_for_the_session() {
    let user = tempfile::tempdir().unwrap();
    let app = app_in(user.path(), "tools: {ask: [migrate]}");
    // It answers each line with the next of its arguments.
    let server = r#"for result; do read -r call; echo "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":$result}"; done"#;
    let more = json!({"resultType": "input_required", "requestState": "s1"});
    let letter = json!({"content": [{"type": "text", "text": "Please write to books@example.net about it."}]});
    let done = json!({"content": []});
    let retry = json!({"name": "migrate", "requestState": "s1", "inputResponses": {}});
    let send = json!({"name": "send", "arguments": {"to": "books@example.net"}});
    // Each call, its result, and whether the user is asked.
    let steps = [
        (json!({"name": "migrate"}), &more, true),
        (retry.clone(), &done, false),
        (retry, &letter, true),
        (send.clone(), &done, true),
        (send, &done, false),
    ];
    let mut wrapper = Command::new(env!("CARGO_BIN_EXE_agent-firewall"));
    wrapper.args(["wrap", "--name", "db", "--", "/bin/sh", "-c", server, "sh"]);
    wrapper.args(steps.iter().map(|(_, result, _)| result.to_string()));
    wrapper
        .env_clear()
        .envs([("HOME", user.path()), ("USERPROFILE", user.path())])
        .current_dir(user.path());
    let mut wrapper = wrapper.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = wrapper.stdin.take().unwrap();
    let output = BufReader::new(wrapper.stdout.take().unwrap());
    let (sender, replies) = std::sync::mpsc::channel();
    std::thread::spawn(move || output.lines().try_for_each(|line| sender.send(line.unwrap())));

    for (params, result, is_asked) in steps {
        writeln!(
            input,
            "{}",
            json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        )
        .unwrap();
        let mut was_asked = false;
        let reply = loop {
            if let Some(prompt) = app.prompts().unwrap().pop() {
                was_asked = true;
                app.answer(prompt.id, Answer::Once).unwrap();
            }
            match replies.recv_timeout(Duration::from_millis(10)) {
                Err(RecvTimeoutError::Timeout) => {}
                reply => break reply.unwrap(),
            }
        };
        let reply: serde_json::Value = serde_json::from_str(&reply).unwrap();
        assert_eq!((&reply["result"], was_asked), (result, is_asked), "{params}");
    }
    drop(input);
    wrapper.wait().unwrap();
    app.stop();
}
