//! Files that users write and we edit, each in a scratch home folder.

use std::fs;

use af_control::Control;
use af_control::api::PolicyEdit;
use af_engine::{Action, Policy};
use af_hosts::{HostOperation, HostSelection, Hosts, Options, Platform, System};
use af_store::Home;

/// An edit that is not refused gives a policy that loads, and does what was asked.
pub fn policy(input: &[u8]) {
    let Ok(yaml) = str::from_utf8(input) else { return };
    if Policy::parse(yaml).is_err() {
        return;
    }
    let scratch = tempfile::tempdir().unwrap();
    let control = Control::new(
        Home::locate(Some(scratch.path().into())).unwrap(),
        af_control::Options::default(),
    );
    let edited = |edit| {
        control
            .edit_policy(edit, Some(yaml.into()))
            .ok()
            .map(|new| Policy::parse(&new.yaml).unwrap())
    };
    if let Some(policy) = edited(PolicyEdit::Rule {
        id: "rm_rf".into(),
        action: Action::Ask,
    }) {
        assert_eq!(
            policy.for_server("unnamed").rule_action(af_engine::rules::RM_RF),
            Action::Ask
        );
    }
    if let Some(policy) = edited(PolicyEdit::Tool {
        server: "a".into(),
        tool: "b".into(),
        action: Action::Block,
    }) {
        assert!(
            policy
                .for_server("a")
                .tools
                .objections("b")
                .iter()
                .any(|verdict| verdict.action == Action::Block)
        );
    }
}

/// Protect twice changes nothing more, and unprotect gives every byte back.
pub fn host_config(input: &[u8]) {
    // Entries that are wrapped already are rightly changed for good.
    if String::from_utf8_lossy(input).contains("firewall") {
        return;
    }
    let scratch = tempfile::tempdir().unwrap();
    let user = scratch.path();
    let files = [".cursor/mcp.json", ".codex/config.toml"].map(|file| user.join(file));
    for file in &files {
        fs::create_dir(file.parent().unwrap()).unwrap();
        fs::write(file, input).unwrap();
    }
    fs::write(user.join("program"), "").unwrap();
    let mut system = System::new(Platform::Linux, user.into(), []);
    system.root = user.join("root");
    let options = Options {
        binary: Some(user.join("program")),
        backup: false,
        ..Options::default()
    };
    let hosts = Hosts::new(
        system,
        Home::locate(Some(user.join(".agent-firewall"))).unwrap(),
        options,
    );
    let after = |operation: HostOperation| {
        hosts.apply(&operation);
        files.clone().map(|file| fs::read(file).unwrap())
    };
    let protect = || {
        after(HostOperation::Protect {
            selection: HostSelection::default(),
        })
    };
    assert_eq!(protect(), protect());
    assert_eq!(
        after(HostOperation::Unprotect {
            selection: HostSelection::default()
        }),
        [input; 2]
    );
}
