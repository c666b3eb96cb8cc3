//! Saving the policy, its history, and edits made outside.

use std::fs;

use af_control::Options;
use af_control::api::{FailureKind, Notice};
use af_engine::policy::{DEFAULT_YAML, MAX_POLICY_BYTES};
use af_guard::GuardOptions;
use serde_json::json;

use crate::rig::{Rig, changes};

fn denying(tool: impl std::fmt::Display) -> String {
    format!("tools: {{deny: [t{tool}]}}\n")
}

fn save(rig: &Rig, yaml: &str) {
    rig.save_policy(yaml.into(), rig.policy().unwrap().revision, "By the test".into())
        .unwrap();
}

fn texts(rig: &Rig) -> Vec<String> {
    rig.history().unwrap().into_iter().map(|version| version.yaml).collect()
}

#[test]
fn an_outside_edit_is_announced_and_never_overwritten() {
    let rig = Rig::with_policy(&denying(1));
    let app = rig.app();
    let opened = rig.policy().unwrap();
    let first = app.history().unwrap()[0].id;
    rig.put_policy(denying(2));
    let announced = app.notice(|notice| {
        if let Notice::Policy { revision } = notice {
            Some(revision)
        } else {
            None
        }
    });
    assert_eq!(announced, app.policy().unwrap().revision);

    let saving = app.save_policy(denying(3), opened.revision.clone(), String::new());
    assert_eq!(saving.unwrap_err().kind, FailureKind::Conflict);
    assert_eq!(
        app.rollback(first, Some(opened.revision)).unwrap_err().kind,
        FailureKind::Conflict
    );
    assert_eq!(rig.policy_text(), denying(2));
    assert_eq!(app.history().unwrap()[0].reason, "Edited outside the app");
}

#[test]
fn of_two_saves_from_one_revision_only_one_wins() {
    let rig = Rig::new();
    let base = rig.policy().unwrap().revision;
    let saved: Vec<_> = std::thread::scope(|scope| {
        let save = |number| {
            let other = rig.process(Options::default());
            let base = base.clone();
            scope.spawn(move || other.save_policy(denying(number), base, String::new()).ok())
        };
        [1, 2, 3, 4]
            .map(save)
            .into_iter()
            .filter_map(|thread| thread.join().unwrap())
            .collect()
    });
    assert_eq!(
        saved.iter().map(|file| file.yaml.clone()).collect::<Vec<_>>(),
        [rig.policy_text()]
    );
}

#[test]
fn a_broken_draft_is_refused_and_the_file_stays() {
    let rig = Rig::with_policy(&denying(1));
    for (yaml, cause) in [
        ("tools: [", "line"),
        ("", "empty"),
        ("tools: {deny: ['[']}", "bad pattern"),
    ] {
        let failure = rig
            .save_policy(yaml.into(), rig.policy().unwrap().revision, String::new())
            .unwrap_err();
        assert!(
            failure.kind == FailureKind::Invalid && failure.message.contains(cause),
            "{failure}"
        );
    }
    assert_eq!(rig.policy_text(), denying(1));
}

#[test]
fn history_survives_a_restart_and_a_rollback_loses_nothing() {
    let rig = Rig::new();
    save(&rig, &denying(1));
    rig.put_policy("tools: [ # half written");

    let later = rig.process(Options::default());
    assert_eq!(texts(&later), [denying(1), DEFAULT_YAML.into()]);
    later.rollback(later.history().unwrap()[1].id, None).unwrap();
    assert_eq!(rig.policy_text(), DEFAULT_YAML);
    assert_eq!(
        texts(&later),
        [DEFAULT_YAML, "tools: [ # half written", &denying(1), DEFAULT_YAML]
    );
    assert_eq!(later.rollback(99, None).unwrap_err().kind, FailureKind::NotFound);
}

#[test]
fn a_broken_first_policy_can_be_rolled_back_to_the_default() {
    let rig = Rig::with_policy("tools: [");
    rig.rollback(rig.history().unwrap()[0].id, None).unwrap();
    assert_eq!(rig.policy_text(), DEFAULT_YAML);
}

#[test]
fn history_keeps_twenty_versions_or_as_many_as_set() {
    let rig = Rig::new();
    (1..=22).for_each(|number| save(&rig, &denying(number)));
    assert_eq!(texts(&rig), (3..=22).rev().map(denying).collect::<Vec<_>>());
    rig.update_settings(changes(json!({"policy_history": 2}))).unwrap();
    assert_eq!(texts(&rig), [denying(22), denying(21)]);
}

#[test]
fn a_file_that_is_no_text_names_the_cause_and_is_kept_when_replaced() {
    let utf16: Vec<u8> = "\u{feff}version: 1\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for (bytes, cause) in [(utf16, "UTF-8"), (vec![b'#'; MAX_POLICY_BYTES + 1], "4 MiB")] {
        let rig = Rig::new();
        rig.put_policy(&bytes);
        assert!(rig.policy().unwrap().error.unwrap().message.contains(cause));
        save(&rig, &denying(1));
        let mut files = fs::read_dir(rig.home.dir()).unwrap().map(|entry| entry.unwrap().path());
        let kept = files
            .find(|path| path.to_string_lossy().contains("policy.yaml.corrupt-"))
            .unwrap();
        assert!(fs::read(kept).unwrap() == bytes);
    }
}

#[test]
fn a_policy_given_by_flag_has_its_own_history() {
    let rig = Rig::with_policy(&denying(1));
    rig.write("own.yaml", denying(2));
    let guard = GuardOptions {
        policy_file: Some(rig.path("own.yaml")),
        ..GuardOptions::default()
    };
    let own = rig.process(Options {
        guard,
        ..Options::default()
    });
    save(&own, &denying(3));
    assert_eq!(
        (rig.read("own.yaml"), texts(&own)),
        (denying(3), vec![denying(3), denying(2)])
    );
    assert_eq!((rig.policy_text(), texts(&rig)), (denying(1), vec![denying(1)]));
}

#[test]
fn a_broken_log_does_not_stop_a_repair_of_the_policy() {
    let rig = Rig::with_policy("tools: [");
    fs::create_dir(rig.home.database()).unwrap();
    save(&rig, &denying(1));
    assert_eq!(rig.policy_text(), denying(1));
}
