//! "Allow this", "Block this" and the link to the rule, from a row of the log.

use af_control::api::PolicyEdit;
use af_engine::Action::{Allow, Ask, Block};
use af_engine::{Decision, Event, Layer, Transport};
use serde_json::json;

use crate::rig::{Rig, SERVER, SHELL, call, token};

fn allow(rig: &Rig, seq: i64) {
    rig.save(rig.edit_policy(PolicyEdit::AllowEvent { seq }, None).unwrap());
}

fn block(rig: &Rig, seq: i64) {
    rig.save(rig.edit_policy(PolicyEdit::BlockEvent { seq }, None).unwrap());
}

fn refusal(rig: &Rig, edit: PolicyEdit) -> String {
    rig.edit_policy(edit, None).unwrap_err().message
}

#[test]
fn allow_this_lifts_the_rule_for_exactly_that_call() {
    let rig = Rig::new();
    let seq = rig.log_call(SHELL, json!({"command": "rm -rf /srv/cache/*"}));
    allow(&rig, seq);
    assert_eq!(rig.command(SERVER, "rm -rf /srv/cache/*"), Allow);
    assert_eq!(rig.command("other", "rm -rf /srv/cache/*"), Block);
    assert_eq!(rig.command(SERVER, "rm -rf /srv/cache/../data"), Block);
    assert_eq!(
        refusal(&rig, PolicyEdit::AllowEvent { seq }),
        "The policy allows this already"
    );
}

#[test]
fn allow_this_lifts_every_rule_that_stood_in_the_way() {
    let rig = Rig::with_policy("tools: {deny: ['execute_*']}\narguments: [{id: no-main, match: '*main*'}]\n");
    allow(&rig, rig.log_call(SHELL, json!({"command": "git push origin main"})));
    assert_eq!(rig.command(SERVER, "git push origin main"), Allow);
    assert_eq!(
        [
            rig.command(SERVER, "git push origin next"),
            rig.command(SERVER, "echo main")
        ],
        [Ask, Block]
    );
}

#[test]
fn a_secret_that_was_logged_without_its_digest_gets_no_exception() {
    let rig = Rig::new();
    let seq = rig.log_call("post_message", json!({"text": format!("use {}", token("a"))}));
    let message = refusal(&rig, PolicyEdit::AllowEvent { seq });
    assert!(message.contains("masked or cut"), "{message}");
    let options = rig.event_options(seq).unwrap();
    assert_eq!((options.allow, options.why_not_allow), (false, Some(message)));
}

#[test]
fn what_no_exact_exception_can_allow_is_refused() {
    let rig = Rig::new();
    let long = rig.log_call(
        SHELL,
        json!({"command": format!("git push origin {}", "x".repeat(9000))}),
    );
    assert!(refusal(&rig, PolicyEdit::AllowEvent { seq: long }).contains("masked or cut"));
    let unreadable = rig.log(Event {
        layer: Some(Layer::Pipeline),
        ..call("read", &json!({}))
    });
    assert!(refusal(&rig, PolicyEdit::AllowEvent { seq: unreadable }).contains("No rule"));
    assert!(refusal(&rig, PolicyEdit::AllowEvent { seq: 99 }).contains("no longer in the log"));
}

#[test]
fn allow_this_on_a_refused_connection_grants_that_host() {
    let rig = Rig::new();
    let refused = Event {
        transport: Transport::Egress,
        decision: Decision::Blocked,
        ..call("api.example.com", &json!({}))
    };
    allow(&rig, rig.log(refused));
    assert_eq!(rig.outline(None).unwrap().servers[0].grants.hosts, ["api.example.com"]);
}

#[test]
fn block_this_blocks_the_value_or_else_the_tool() {
    let rig = Rig::new();
    let seq = rig.log_call(SHELL, json!({"command": "make deploy", "timeout": 5}));
    block(&rig, seq);
    assert_eq!(
        [rig.command(SERVER, "make deploy"), rig.command(SERVER, "make test")],
        [Block, Allow]
    );
    assert_eq!(rig.command("other", "make deploy"), Allow);
    assert_eq!(
        refusal(&rig, PolicyEdit::BlockEvent { seq }),
        "The policy blocks this already"
    );

    block(&rig, rig.log_call("get_time", json!({"zone": "UTC"})));
    assert_eq!(
        [rig.tool(SERVER, "get_time"), rig.tool("other", "get_time")],
        [Block, Allow]
    );
}

#[test]
fn block_this_holds_for_every_kind_of_request_or_says_that_it_cannot() {
    let rig = Rig::new();
    let request = |method: &str, name, arguments| Event {
        method: method.into(),
        ..call(name, &arguments)
    };
    let rest = |method, name, arguments| Event {
        transport: Transport::Gateway,
        ..request(method, name, arguments)
    };
    for event in [
        Event {
            uri: "notes://a?b=*".into(),
            ..request("resources/read", "", json!({}))
        },
        request("prompts/get", "review", json!({})),
        request("logging/setLevel", "", json!({})),
        rest("POST", "POST /posts", json!({"title": "hello"})),
    ] {
        let seq = rig.log(event);
        block(&rig, seq);
        assert_eq!(
            rig.replay(seq, None).unwrap().verdict.action,
            Block,
            "{}",
            rig.policy_text()
        );
    }
    let seq = rig.log(rest("DELETE", "DELETE /posts/1", json!({})));
    assert!(refusal(&rig, PolicyEdit::BlockEvent { seq }).contains("has none"));
}

#[test]
fn a_row_links_to_the_line_that_decided() {
    let yaml = "rules:\n  secret_leak: block\ntools:\n  deny:\n    - a\n    - b*\nservers:\n  files:\n    tools:\n      ask: [c]\n    \
                arguments:\n      - {id: mine, match: x}\n";
    let rig = Rig::with_policy(yaml);
    let line = |tool, arguments| rig.find_rule(rig.log_call(tool, arguments), None).unwrap();
    assert_eq!(line("read_file", json!({"path": "~/.ssh/id_rsa"})), Some(2));
    assert_eq!(
        [
            line("bee", json!({})),
            line("c", json!({})),
            line("d", json!({"k": "x"}))
        ],
        [6, 10, 12].map(Some)
    );
    assert_eq!(
        [line("d", json!({})), line(SHELL, json!({"command": "git push"}))],
        [None, None]
    );
}
