//! The try box, replay, impact and learn.

use af_control::api::{FailureKind, Trial};
use af_engine::Action::{Allow, Ask, Block};
use af_engine::{Decision, Direction, Event};
use serde_json::json;

use crate::rig::{Rig, SERVER, call, token};

#[test]
fn the_try_box_judges_under_a_draft_and_runs_and_logs_nothing() {
    let rig = Rig::new();
    let canary = rig.path("canary");
    let trial = Trial::Command {
        server: String::new(),
        command: format!("touch {}", canary.display()),
    };
    assert_eq!(rig.try_action(trial.clone(), None).unwrap().action, Allow);
    let draft = "arguments: [{id: mine, match: 'touch *', action: ask}]";
    assert_eq!(rig.try_action(trial, Some(draft.into())).unwrap().action, Ask);
    assert!(!canary.exists());
    assert_eq!(rig.db().last_seq().unwrap(), 0);

    let shown = rig
        .verdict(SERVER, "post", &json!({"text": token("a")}))
        .offence
        .unwrap();
    assert_eq!(shown.text(), "[masked]");
    let malformed = Trial::Call {
        server: String::new(),
        tool: "a".into(),
        arguments: "{a}".into(),
    };
    assert_eq!(rig.try_action(malformed, None).unwrap_err().kind, FailureKind::Invalid);
}

#[test]
fn a_replay_follows_the_draft_and_says_when_it_is_inexact() {
    let rig = Rig::new();
    let plain = rig.log_call("write", json!({"text": "hello"}));
    let saved = rig.replay(plain, None);
    let draft = rig.replay(plain, Some("tools: {deny: [write]}".into()));
    assert_eq!(
        [saved, draft]
            .map(Result::unwrap)
            .map(|r| (r.verdict.action, r.inexact)),
        [(Allow, None), (Block, None)]
    );

    for text in [token("a"), "x".repeat(9000)] {
        assert!(
            rig.replay(rig.log_call("write", json!({"text": text})), None)
                .unwrap()
                .inexact
                .is_some()
        );
    }
    let result = rig.log(Event {
        direction: Direction::ToClient,
        ..call("read", &json!({}))
    });
    assert_eq!(rig.replay(result, None).unwrap_err().kind, FailureKind::Invalid);
}

#[test]
fn impact_counts_what_a_draft_changes_among_the_last_5000_calls() {
    let rig = Rig::with_policy("tools: {deny: [fetch]}");
    assert_eq!(
        rig.impact("{}".into()).unwrap().sentence,
        "There are no calls in the log to compare with yet."
    );
    let calls = |tool, count| std::iter::repeat_n(call(tool, &json!({})), count);
    let handshake = Event {
        method: "initialize".into(),
        ..call("", &json!({}))
    };
    let too_old = calls("write", 7);
    let recent = calls("read", 4984)
        .chain(calls("fetch", 12))
        .chain(calls("write", 3))
        .chain([handshake]);
    rig.db()
        .append(
            too_old
                .chain(recent)
                .chain([call("post", &json!({"text": token("a")}))]),
        )
        .unwrap();

    let impact = rig.impact("tools: {deny: [write]}".into()).unwrap();
    assert_eq!(
        impact.sentence,
        "This would have blocked 3 and allowed 12 of your last 5,000 calls."
    );
    assert_eq!((impact.rows.len(), impact.inexact), (15, 1));
    let newest = &impact.rows[0];
    assert_eq!(
        (&*newest.event.name, newest.before, newest.after.action),
        ("write", Allow, Block)
    );

    let impact = rig.impact("tools: {deny: [fetch], ask: [read]}".into()).unwrap();
    assert_eq!((impact.asked, impact.rows.len()), (4984, 200));
}

#[test]
fn learn_allows_what_one_server_was_seen_doing_and_nothing_else() {
    let rig = Rig::with_policy("# mine\ntools: {deny: [wipe]}\nresources: {allow_schemes: [notes]}\n");
    let seen = |method: &str, name, uri: &str| Event {
        method: method.into(),
        uri: uri.into(),
        ..call(name, &json!({}))
    };
    let used = [seen("tools/call", "read*", ""), seen("resources/read", "", "notes://a")].map(|event| rig.log(event));
    let unused = [
        Event {
            decision: Decision::Blocked,
            ..seen("tools/call", "write", "")
        },
        Event {
            decision: Decision::WouldBlock,
            ..seen("tools/call", "wipe", "")
        },
        Event {
            decision: Decision::Blocked,
            ..seen("prompts/get", "review", "")
        },
        Event {
            decision: Decision::Blocked,
            ..seen("resources/read", "", "notes://b")
        },
    ]
    .map(|event| rig.log(event));
    rig.log(seen("completion/complete", "summary", ""));
    rig.log(Event {
        server: "other".into(),
        ..seen("tools/call", "search", "")
    });

    rig.save(rig.learn(SERVER.into(), None).unwrap());
    let action = |seq| rig.replay(seq, None).unwrap().verdict.action;
    assert_eq!(
        (used.map(action), unused.map(action)),
        ([Allow; 2], [Block; 4]),
        "{}",
        rig.policy_text()
    );
    assert_eq!(
        ["read_file", "search", "summary"].map(|tool| rig.tool(SERVER, tool)),
        [Block; 3]
    );
    assert_eq!(rig.tool("other", "write"), Allow);
    assert!(rig.policy_text().starts_with("# mine\n"));
    assert_eq!(rig.learn(SERVER.into(), None).unwrap().diff.unified, "");
    assert_eq!(
        rig.learn("unseen".into(), None).unwrap_err().kind,
        FailureKind::NotFound
    );
}

#[test]
fn learn_says_what_it_would_let_through_that_is_blocked_now() {
    let rig = Rig::with_policy("tools: {allow: ['read*']}");
    rig.log(call("read", &json!({})));
    rig.log(Event {
        decision: Decision::WouldBlock,
        ..call("write", &json!({}))
    });
    let notes = rig.learn(SERVER.into(), None).unwrap().notes;
    assert!(
        notes.contains(&"This allows 1 tool that the policy blocks now: write.".into()),
        "{notes:?}"
    );
}

#[test]
fn learn_takes_the_section_of_one_host() {
    let rig = Rig::new();
    let section = format!("cursor/{SERVER}");
    rig.log(call("read", &json!({})));
    rig.log(Event {
        host: "zed".into(),
        ..call("write", &json!({}))
    });
    rig.save(rig.learn(section.clone(), None).unwrap());
    assert_eq!(["read", "write"].map(|tool| rig.tool(&section, tool)), [Allow, Block]);
    assert_eq!(rig.tool(&format!("zed/{SERVER}"), "write"), Allow);
}

#[test]
fn learn_blocks_an_unseen_tool_that_an_exception_for_one_host_lets_through() {
    let section = format!("cursor/{SERVER}");
    for named in [SERVER, &section] {
        let rig = Rig::with_policy(&format!(
            "exceptions: [{{rule: tools.allow, tool: write, server: {named}}}]"
        ));
        rig.log(call("read", &json!({})));
        rig.save(rig.learn(section.clone(), None).unwrap());
        assert_eq!(rig.tool(&section, "write"), Block, "{named}");
    }
}
