//! The simple view's edits keep the user's text, and the editor's warnings point at it.

use af_control::api::{FailureKind, PolicyEdit};
use af_engine::Action::{self, Allow, Ask, Block, Flag};
use af_engine::policy::DEFAULT_YAML;
use af_sandbox::Grants;
use af_store::Pin;
use serde_json::json;

use crate::rig::{Rig, SERVER};

const COMMENTED: &str = "# note: équipe\nrules:   # note: rules\n  rm_rf: block # note: why\n\n# note: tools\ntools:\n  \
                         deny:\n    - drop_* # note: never\n  ask: [] # note: none\n# note: end\n";

fn rule(id: &str, action: Action) -> PolicyEdit {
    PolicyEdit::Rule { id: id.into(), action }
}

fn tool(name: &str, action: Action) -> PolicyEdit {
    PolicyEdit::Tool {
        server: SERVER.into(),
        tool: name.into(),
        action,
    }
}

fn apply(rig: &Rig, edit: PolicyEdit) {
    let proposal = rig.edit_policy(edit.clone(), None);
    rig.save(proposal.unwrap_or_else(|error| panic!("{edit:?}: {error}\n{}", rig.policy_text())));
}

fn comments(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| Some(line.split_once('#')?.1)).collect()
}

#[test]
fn every_edit_keeps_the_comments_of_a_file_as_people_save_it() {
    let flow = "# note: a\n{rules: {rm_rf: block}, # note: b\n tools: {deny: [\"drop_*\",], ask: []}}\n";
    let files = [
        DEFAULT_YAML.into(),
        COMMENTED.into(),
        format!("\u{feff}{}", COMMENTED.replace('\n', "\r\n")),
        COMMENTED.replace('\n', "  \n").trim_end().into(),
        COMMENTED.replace("  ", "    "),
        format!("---\n{COMMENTED}...\n"),
        flow.into(),
        "{\n  \"rules\": {\"rm_rf\": \"block\"},\n  \"servers\": {\"files\": {}}\n}".into(),
        "'rules': # note: a\nexceptions: ~\nservers:\n  'files':\n  # note: b\n    tools:\n      deny:\n      - x\n"
            .into(),
        "metadata:\n  note: |\n    two\n    lines\n".into(),
        "{}".into(),
        "\u{feff}# note: only this\r\n".into(),
        String::new(),
    ];
    for before in files {
        let rig = Rig::with_policy(&before);
        let grants = Grants {
            hosts: vec!["*.example.com".into()],
            write: vec!["~/é: #1".into()],
            ..Grants::default()
        };
        for edit in [
            rule("rm_rf", Flag),
            rule("truncate", Allow),
            tool("write", Block),
            tool("move", Ask),
        ] {
            apply(&rig, edit);
        }
        apply(&rig, tool("write", Ask));
        apply(&rig, tool("drop_it", Allow));
        apply(
            &rig,
            PolicyEdit::Grants {
                server: SERVER.into(),
                grants: grants.clone(),
            },
        );

        let after = rig.policy_text();
        let outline = rig.outline(None).unwrap();
        let action = |id| outline.rules.iter().find(|rule| rule.id == id).unwrap().action;
        assert_eq!([action("rm_rf"), action("truncate")], [Flag, Allow], "{after}");
        assert_eq!(
            ["write", "move", "drop_it"].map(|name| rig.tool(SERVER, name)),
            [Ask, Ask, Allow],
            "{after}"
        );
        assert_eq!(outline.servers[0].grants, grants, "{after}");
        assert_eq!(comments(&after.replace("#1", "")), comments(&before), "{after}");
        assert_eq!(after.starts_with('\u{feff}'), before.starts_with('\u{feff}'));
        let crlf = if before.contains('\r') {
            after.matches('\n').count()
        } else {
            0
        };
        assert_eq!(after.matches("\r\n").count(), crlf, "{after:?}");
    }
}

#[test]
fn an_edit_changes_one_line_and_saves_nothing() {
    let rig = Rig::with_policy(COMMENTED);
    let proposal = rig.edit_policy(rule("rm_rf", Allow), None).unwrap();
    assert_eq!(proposal.yaml, COMMENTED.replace("rm_rf: block", "rm_rf: off"));
    assert_eq!((proposal.diff.added, proposal.diff.removed), (1, 1));
    assert_eq!(rig.policy_text(), COMMENTED);
}

#[test]
fn a_tool_takes_each_action_in_any_order_and_no_other_tool_or_server_follows() {
    let policies = [
        "{}",
        "tools: {deny: ['w*']}",
        "tools: {ask: ['w*']}",
        "tools: {allow: [read]}",
        "tools: {strict: true}",
    ];
    let own = [
        "servers: {files: {tools: {allow: [read], deny: ['w*']}}}",
        "tools: {allow: [read], ask: [write]}",
    ];
    for yaml in policies.into_iter().chain(own) {
        let rig = Rig::with_policy(yaml);
        let others = || {
            [
                rig.tool("other", "write"),
                rig.tool(SERVER, "wipe"),
                rig.tool(SERVER, "read"),
            ]
        };
        let before = others();
        for action in [Allow, Ask, Block, Allow, Block, Ask, Allow] {
            apply(&rig, tool("write", action));
            assert_eq!(
                (rig.tool(SERVER, "write"), others()),
                (action, before),
                "{}",
                rig.policy_text()
            );
        }
    }
}

#[test]
fn a_name_from_a_server_stays_one_literal_name() {
    let rig = Rig::with_policy("tools: {strict: true}\n");
    for name in [
        "*",
        "a\nrules:\n  tamper: off",
        "x\", \"*",
        "[a-z]*",
        "# é\u{202e}\u{1b}",
        "null",
        "1e3",
        "\\",
    ] {
        apply(
            &rig,
            PolicyEdit::Tool {
                server: name.into(),
                tool: name.into(),
                action: Ask,
            },
        );
        assert_eq!(
            [rig.tool(name, name), rig.tool(name, "other"), rig.tool("other", name)],
            [Ask, Block, Block]
        );
        apply(
            &rig,
            PolicyEdit::Tool {
                server: name.into(),
                tool: name.into(),
                action: Allow,
            },
        );
        assert_eq!(
            [rig.tool(name, name), rig.tool(name, "other"), rig.tool("other", name)],
            [Allow, Block, Block]
        );
    }
    assert!(
        rig.outline(None)
            .unwrap()
            .rules
            .iter()
            .all(|rule| rule.action == rule.default_action)
    );
}

#[test]
fn what_cannot_be_edited_is_refused_with_the_cause() {
    let shared = "tools: &shared\n  deny: [a]\nservers:\n  files:\n    tools: *shared\n";
    for (yaml, edit, cause) in [
        (shared, tool("b", Block), "YAML editor"),
        ("tols: {}", tool("b", Block), "line 1"),
        ("{}", rule("rm_fr", Flag), "no built-in rule"),
        (
            "{}",
            PolicyEdit::AllowHost {
                server: SERVER.into(),
                host: "*.com".into(),
            },
            "pattern",
        ),
        (
            "{}",
            PolicyEdit::RemoveException {
                section: None,
                revision: String::new(),
            },
            "gone",
        ),
    ] {
        let failure = Rig::with_policy(yaml).edit_policy(edit, None).unwrap_err();
        assert!(
            failure.kind != FailureKind::Failed && failure.message.contains(cause),
            "{failure}"
        );
    }
}

#[test]
fn an_exception_is_removed_by_its_own_edit() {
    let rig = Rig::with_policy(
        "tools: {deny: [a, b]}\nexceptions:\n  - {rule: tools.deny, tool: a}\n  - rule: tools.deny\n    tool: b\n",
    );
    apply(&rig, rig.outline(None).unwrap().exceptions.remove(1).removal);
    assert_eq!([rig.tool(SERVER, "a"), rig.tool(SERVER, "b")], [Allow, Block]);
    apply(&rig, rig.outline(None).unwrap().exceptions.remove(0).removal);
    assert_eq!(rig.tool(SERVER, "a"), Block);
}

#[test]
fn the_simple_view_lists_the_tools_that_were_offered_or_called() {
    let rig = Rig::with_policy("tools: {ask: [write]}");
    let definition = Some(json!({"description": "Reads a file."}).to_string());
    rig.db()
        .put_pins(&[Pin {
            server: SERVER.into(),
            tool: "read".into(),
            definition,
            ..Pin::default()
        }])
        .unwrap();
    rig.log_call("write", json!({}));
    let tools = rig.outline(None).unwrap().servers.remove(0).tools;
    let shown: Vec<_> = tools
        .iter()
        .map(|tool| (&*tool.name, &*tool.description, tool.action))
        .collect();
    assert_eq!(shown, [("read", "Reads a file.", Allow), ("write", "", Ask)]);
}

#[test]
fn errors_and_warnings_point_at_their_line() {
    let rig = Rig::new();
    rig.log_call("read_file", json!({}));
    rig.log_call("write_file", json!({}));
    let error = rig
        .check_policy("version: 1\ntools:\n  denny: []\n".into())
        .unwrap()
        .error
        .unwrap();
    assert_eq!((error.line, error.column), (3, 3));

    let yaml = "\u{feff}tools:\r\n  allow: [read_*, write_file]\r\n  deny:\r\n    - write_*\r\n    - raed_file\r\n\
                exceptions:\r\n  - rule: rm_fr\r\nservers:\r\n  fiels: {}\r\n";
    let warnings = rig.check_policy(yaml.into()).unwrap().warnings;
    let shown: Vec<_> = warnings
        .iter()
        .map(|remark| (remark.line, remark.column, &*remark.message))
        .collect();
    let expected = [
        (2, 19, "\"write_file\" has no effect: \"write_*\" in the deny list wins"),
        (5, 7, "\"raed_file\" matches no known tool"),
        (7, 5, "No rule is called rm_fr, so this exception has no effect"),
        (9, 3, "No server called fiels is known"),
    ];
    assert_eq!(shown, expected);
}
