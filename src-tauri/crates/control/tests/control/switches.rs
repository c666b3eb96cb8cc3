//! The toggle, the mode, the pause, the other settings and the listeners.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use af_control::Options;
use af_control::api::{ConcernKind, FailureKind, ListenerKind, Notice, State};
use af_engine::{Decision, Mode};
use af_store::{Filter, Settings, Timestamp};
use serde_json::json;

use crate::rig::{Rig, changes};

fn state_becomes(app: &Rig, state: State) {
    app.notice(|notice| matches!(notice, Notice::Status { status } if status.state == state).then_some(()));
}

#[test]
fn a_switch_in_one_process_is_logged_and_shows_in_another() {
    let cli = Rig::new();
    let app = cli.app();
    cli.set_enabled(false).unwrap();
    state_becomes(&app, State::Off);
    assert_eq!(cli.pause(5).unwrap_err().kind, FailureKind::Invalid);
    cli.set_enabled(true).unwrap();
    assert_eq!(cli.set_mode(Mode::Observe).unwrap().mode, Mode::Observe);

    let events = cli.events(Filter::default(), None, None, 9).unwrap().events;
    let logged: Vec<_> = events
        .iter()
        .rev()
        .map(|event| (&*event.reason, event.decision))
        .collect();
    let expected = [
        ("Protection turned off", Decision::Flagged),
        ("Protection turned on", Decision::Allowed),
        ("Mode set to observe", Decision::Flagged),
    ];
    assert_eq!(logged, expected);
}

#[test]
fn a_pause_is_a_time_on_disk_and_its_end_is_announced() {
    let rig = Rig::new();
    let status = rig.pause(5).unwrap();
    assert_eq!((status.state, status.enabled), (State::Paused, true));
    let is_on_after = |seconds| {
        Settings::load(&rig.home)
            .unwrap()
            .is_on(Timestamp::now() + Duration::from_secs(seconds))
    };
    assert_eq!([240, 301].map(is_on_after), [false, true]);
    assert_eq!(rig.pause(24 * 60 + 1).unwrap_err().kind, FailureKind::Invalid);

    let app = rig.app();
    state_becomes(&app, State::Paused);
    let soon = Timestamp::now() + Duration::from_millis(500);
    Settings::update(&rig.home, |settings| settings.paused_until = Some(soon)).unwrap();
    state_becomes(&app, State::Unprotected);
    assert!(Timestamp::now() >= soon);
}

#[test]
fn what_cannot_be_read_is_a_concern_and_protection_stays_on() {
    let rig = Rig::with_policy("tools: [");
    rig.write(".agent-firewall/settings.json", "{\"enabled\": fal");
    std::fs::create_dir(rig.home.database()).unwrap();
    let status = rig.status().unwrap();
    assert_eq!((status.enabled, status.mode), (true, Mode::Enforce));
    let kinds: Vec<_> = status.concerns.iter().map(|concern| concern.kind).collect();
    assert_eq!(kinds, [ConcernKind::Policy, ConcernKind::Settings, ConcernKind::Log]);
}

#[test]
fn a_bad_setting_is_refused_with_its_cause_and_changes_nothing() {
    let rig = Rig::new();
    let before = rig.settings().unwrap();
    for (change, cause) in [
        (json!({"notifications": false, "colour": 1}), "no setting called"),
        (json!({"enabled": false}), "set_enabled"),
        (json!({"policy_history": "many"}), "Bad setting"),
        (json!({"retention": {"max_events": 0}}), "from 1"),
        (json!({"scorer": {"kind": "generic"}}), "needs a URL"),
        (json!({"listeners": {"proxy": "17880"}}), "IP address and a port"),
        (json!({"project_folders": ["relative"]}), "full path"),
        (json!({"presets": [{"name": " "}]}), "needs a name"),
    ] {
        let failure = rig.update_settings(changes(change)).unwrap_err();
        assert!(
            failure.kind == FailureKind::Invalid && failure.message.contains(cause),
            "{failure}"
        );
    }
    assert_eq!(rig.settings().unwrap(), before);
}

#[test]
fn a_classifier_header_never_comes_back_and_survives_a_save() {
    let rig = Rig::new();
    let shown = rig
        .update_settings(changes(json!({"classifier": {"headers": {"X-Key": "private"}}})))
        .unwrap();
    assert_eq!(shown.classifier.headers["X-Key"], "[masked]");
    rig.update_settings(changes(json!({"classifier": shown.classifier})))
        .unwrap();
    assert_eq!(
        Settings::load(&rig.home).unwrap().classifier.headers["X-Key"],
        "private"
    );
}

#[test]
fn a_classifier_header_does_not_follow_to_another_host() {
    let rig = Rig::new();
    let save = |url, key| rig.update_settings(changes(json!({"classifier": {"url": url, "headers": {"X-Key": key}}})));
    save("https://one.example.com/a", "private").unwrap();
    save("https://one.example.com/b", "[masked]").unwrap();
    let failure = save("https://two.example.com/b", "[masked]").unwrap_err();
    assert!(
        failure.message.contains("X-Key was set for another address"),
        "{failure}"
    );
}

#[test]
fn a_locked_policy_locks_the_scorers_too() {
    let locked = Rig::new().process(Options {
        policy_locked: true,
        ..Options::default()
    });
    let scorer = changes(json!({"scorer": {"url": "http://127.0.0.1:1"}}));
    assert_eq!(locked.update_settings(scorer).unwrap_err().kind, FailureKind::Forbidden);
    assert!(
        !locked
            .update_settings(changes(json!({"notifications": false})))
            .unwrap()
            .notifications
    );
}

fn send(address: &str, method: &str, body: &str) -> String {
    let mut stream = TcpStream::connect(address).unwrap();
    let mut reply = String::new();
    let request = format!(
        "{method} /a HTTP/1.0\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(request.as_bytes()).unwrap();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

#[test]
fn the_app_runs_the_listeners_that_the_settings_ask_for() {
    let app = Rig::with_policy("arguments: [{id: mine, match: forbidden}]").app();
    let set = |gateway: &str, enabled| {
        let listeners = json!({"proxy": "127.0.0.1:0", "gateway": gateway, "gateway_enabled": enabled});
        app.update_settings(changes(json!({"listeners": listeners}))).unwrap();
        app.status().unwrap()
    };
    let [proxy, gateway] = set("127.0.0.1:0", true).listeners.try_into().unwrap();
    assert_eq!((proxy.kind, gateway.kind), (ListenerKind::Proxy, ListenerKind::Gateway));
    assert!(send(&proxy.address, "GET", "").contains(" 404 "));
    assert!(send(&gateway.address, "GET", "").contains("ok GET /a"));
    assert!(send(&gateway.address, "POST", r#"{"a":"forbidden"}"#).contains(" 403 "));

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let status = set(&taken.local_addr().unwrap().to_string(), true);
    assert!(status.concerns[0].message.contains("already in use"), "{status:?}");
    let status = set("127.0.0.1:0", false);
    assert_eq!((status.listeners, status.concerns), (vec![proxy], vec![]));
}
