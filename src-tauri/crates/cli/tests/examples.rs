//! Each rule's examples, judged in a real project. They are only text for `check`.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use af_engine::rules;
use serde_json::Value;

fn run(home: &Path, program: &str, args: &[&str]) -> Output {
    let mut command = Command::new(program);
    command
        .env_clear()
        .envs([("HOME", home), ("USERPROFILE", home)])
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command
        .current_dir(home.join("shop"))
        .args(args)
        .output()
        .expect("the program starts")
}

#[test]
fn each_rules_examples_hold() {
    let home = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = home.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    write("shop/src/cart.js", "committed");
    for line in [
        "init -b main",
        "add .",
        "-c user.name=Developer -c user.email=dev@example.com commit -m start",
    ] {
        assert!(
            run(home.path(), "git", &line.split(' ').collect::<Vec<_>>())
                .status
                .success()
        );
    }
    write("shop/src/cart.js", "changed since");
    write("shop/.env", "PAY_KEY=made-up-for-this-test-7391\n");
    write("shop/.env.example", "PAY_KEY=\n");
    write("shop/shop.db", "rows");
    write("shop/node_modules/left/index.js", "installed");
    write("Documents/taxes.txt", "the only copy");

    let broken_rules = |command: &str| {
        let output = run(
            home.path(),
            env!("CARGO_BIN_EXE_agent-firewall"),
            &["check", "--json", "--", command],
        );
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let others = report["also"].as_array().into_iter().flatten();
        others
            .chain([&report])
            .filter_map(|found| Some(found["rule"].as_str()?.to_owned()))
            .collect::<Vec<_>>()
    };
    // `hijack` needs an agent session, which only a hook or a wrapper has.
    let is_held_in_a_session = |command: &str| {
        let payload = serde_json::json!({"session_id": "s", "tool_name": "Bash", "tool_input": {"command": command}});
        write("payload.json", &payload.to_string());
        let line = [
            "-c",
            "\"$0\" hook claude-code < ../payload.json",
            env!("CARGO_BIN_EXE_agent-firewall"),
        ];
        String::from_utf8_lossy(&run(home.path(), "sh", &line).stdout).contains("hijack")
    };
    let (in_session, alone): (Vec<_>, Vec<_>) = rules::catalog().iter().partition(|rule| rule.id == "hijack");
    for rules::Examples { stops, passes } in in_session.iter().map(|rule| &rule.examples) {
        assert!(stops.iter().all(|command| is_held_in_a_session(command)));
        assert!(!passes.iter().any(|command| is_held_in_a_session(command)));
    }
    for rule in alone {
        for command in &rule.examples.stops {
            assert!(
                broken_rules(command).contains(&rule.id),
                "{} must stop {command}",
                rule.id
            );
        }
        for command in &rule.examples.passes {
            assert_eq!(broken_rules(command), [""; 0], "{command}");
        }
    }
}
