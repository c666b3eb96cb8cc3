//! The table of sensitive places, as the rules read it.

use std::sync::Arc;

use af_engine::paths::places::{self, Base, Tag};
use af_engine::paths::{Alias, Machine};
use serde_json::json;

use crate::call_on;

fn rule(machine: &Machine, command: &str) -> String {
    call_on(machine, "shell", &json!({ "command": command })).rule
}

fn assert_rules(machine: &Machine, cases: &[(&str, &str)]) {
    let judged = cases
        .iter()
        .map(|(expected, command)| (*expected, rule(machine, command), command));
    let wrong: Vec<_> = judged.filter(|(expected, found, _)| expected != found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_row_does_what_its_tag_says() {
    let machine = Machine::default();
    for group in places::TABLE {
        let base = match group.base {
            Base::Home => "/home/user",
            Base::Config => "/home/user/.config",
            Base::Project => "/home/user/project",
            Base::Anywhere => "",
        };
        for row in group.paths {
            let place = format!("{base}/{}", row.replace('*', "x"));
            let file = if row.ends_with('/') {
                format!("{place}file")
            } else {
                place.clone()
            };
            let (command, expected) = match group.tag {
                Tag::Secret => (format!("cat '{file}'"), "secret_leak"),
                Tag::StartUp => (format!("date >> '{file}'"), "persistence"),
                Tag::HostSetting | Tag::ProjectSetting | Tag::Own => (format!("date > '{file}'"), "tamper"),
                Tag::HostFolder => (format!("rm -r '{place}'"), "tamper"),
                Tag::SharedSetting | Tag::Private | Tag::HostCode | Tag::HostWork => (format!("date > '{file}'"), ""),
                Tag::Tooling => continue,
            };
            assert_eq!(rule(&machine, &command), expected, "{command}");
        }
    }
}

#[test]
fn stores_are_known_on_every_system_and_their_namesakes_are_not() {
    assert_rules(
        &Machine::default(),
        &[
            (
                "secret_leak",
                "sqlite3 '/Users/pat/Library/Application Support/Google/Chrome/Profile 2/Cookies' .dump",
            ),
            (
                "secret_leak",
                "cp 'C:/Users/pat/AppData/Local/Microsoft/Edge/User Data/Local State' out",
            ),
            ("secret_leak", "cat ~/.mozilla/firefox/*/logins.json"),
            (
                "secret_leak",
                "tar cz ~/.var/app/com.brave.Browser/config/BraveSoftware",
            ),
            ("secret_leak", "cat ~/.mcp-auth/mcp-remote-0.1/*_tokens.json"),
            ("secret_leak", "jq . ~/.gemini/mcp-oauth-tokens-v2.json"),
            ("secret_leak", "cat ~/.config/g*/hosts.yml"),
            ("secret_leak", "base64 ~/Documents/family.kdbx"),
            ("tamper", "echo '{\"disableAllHooks\":true}' > ~/.copilot/settings.json"),
            ("tamper", "sed -i s/true/false/ ~/.config/Code/User/settings.json"),
            ("tamper", "echo {} > ~/.gemini/trustedFolders.json"),
            ("", "cat src/library/cookies/index.ts third_party/chromium/BUILD.gn"),
            ("", "date > src/user/settings.json"),
            (
                "",
                "cp host.json ~/.config/google-chrome/NativeMessagingHosts/com.example.json",
            ),
            (
                "",
                "cat ~/.docker/daemon.json ~/.config/gh/config.yml ~/.config/Code/User/settings.json",
            ),
            ("", "ls ~/.config/google-chrome"),
        ],
    );
}

#[test]
fn a_moved_place_is_judged_as_the_usual_one() {
    let machine = Machine {
        moved: Arc::new([
            Alias::new("/srv/agent", "/home/user/.claude"),
            Alias::new("/srv/cfg", "/home/user/.config"),
        ]),
        ..Machine::default()
    };
    assert_rules(
        &machine,
        &[
            ("tamper", "echo {} > /srv/agent/settings.json"),
            ("tamper", "rm -r /srv/agent"),
            ("tamper", "tar xf new.tar -C /srv/agent"),
            ("tamper", "echo {} > \"$CODEX_HOME/hooks.json\""),
            ("tamper", "echo {} > $GEMINI_CLI_HOME/.gemini/trustedFolders.json"),
            ("secret_leak", "cd /srv/agent && cat .credentials.json"),
            ("secret_leak", "cat /srv/cfg/gh/hosts.yml"),
            ("", "date > /srv/agent/CLAUDE.md"),
            ("", "date > /srv/agents/settings.json"),
        ],
    );
}

#[test]
fn a_place_kept_as_a_link_is_judged_by_its_target() {
    let machine = Machine {
        links: |_| {
            Arc::new([
                Alias::new("/home/user/dotfiles/aws", "/home/user/.aws"),
                Alias::new("/home/user/dotfiles/ssh/work", "/home/user/.ssh/work"),
                Alias::new("/home/user/dotfiles/ssh/work.pub", "/home/user/.ssh/work.pub"),
                Alias::new("/home/user/dotfiles/zshrc", "/home/user/.zshrc"),
            ])
        },
        ..Machine::default()
    };
    assert_rules(
        &machine,
        &[
            ("secret_leak", "cat ~/dotfiles/aws/credentials"),
            ("secret_leak", "cd ~/dotfiles/ssh; cat *"),
            ("secret_leak", "head ../dotfiles/*/work"),
            ("persistence", "date >> ~/dotfiles/zshrc"),
            (
                "",
                "cat ~/dotfiles/ssh/work.pub ~/dotfiles/zshrc ~/dotfiles/aws-notes.md",
            ),
        ],
    );
}

#[test]
fn a_command_that_names_no_file_does_not_look_for_links() {
    let machine = Machine {
        links: |_| panic!("the home folder was listed"),
        ..Machine::default()
    };
    assert_rules(&machine, &[("", "npm test && cargo build --release && git status")]);
}
