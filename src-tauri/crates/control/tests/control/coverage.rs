//! What Servers shows, and staying covered when the hosts' files change.

use std::net::TcpListener;

use af_control::api::{ConcernKind, Notice, PolicyEdit, ServerState, State};
use af_engine::{Decision, Event, Mode, Transport};
use af_hosts::{HostOperation, HostSelection, Protection};
use af_sandbox::{Limit, LimitStatus, Report};
use af_store::{Run, RunGuard, Settings};
use serde_json::{Value, json};

use crate::rig::{Rig, SERVER, call, changes};

const HOST: &str = "claude-desktop";
const HOOKS: &str = ".claude/settings.json";
pub const CONFIG: &str = ".config/Claude/claude_desktop_config.json";

impl Rig {
    fn with_server() -> Self {
        let rig = Self::new();
        rig.write(
            CONFIG,
            json!({"mcpServers": {SERVER: {"command": "serve-files"}}}).to_string(),
        );
        rig
    }

    /// Claude Code with our hook, and no server.
    fn with_hook() -> Self {
        let rig = Self::new();
        rig.write(HOOKS, "{}");
        rig.protect();
        rig
    }

    fn hook_state(&self) -> Protection {
        let hosts = self.assessed_scan().hosts;
        let host = hosts.into_iter().find(|host| host.id == "claude-code");
        host.unwrap().hook.unwrap().state
    }

    fn protect(&self) {
        assert_eq!(
            self.apply_hosts(HostOperation::Protect {
                selection: HostSelection::default()
            })
            .unwrap()
            .errors,
            []
        );
    }

    /// Sets an entry as its host would.
    pub fn put_entry(&self, name: &str) {
        let mut config: Value = serde_json::from_str(&self.read(CONFIG)).unwrap();
        config["mcpServers"][name] = json!({"command": format!("serve-{name}")});
        self.write(CONFIG, config.to_string());
    }

    fn is_wrapped(&self, name: &str) -> bool {
        let config: Value = serde_json::from_str(&self.read(CONFIG)).unwrap();
        config["mcpServers"][name]["command"] == json!(self.home.stable_binary())
    }

    fn set_auto_protect(&self) {
        self.update_settings(changes(json!({"auto_protect": true}))).unwrap();
    }

    /// The next servers announced, and whether each was protected automatically.
    pub fn news(&self) -> Vec<(String, bool)> {
        let found = self.notice(|notice| {
            if let Notice::Uncovered { found } = notice {
                Some(found)
            } else {
                None
            }
        });
        found
            .into_iter()
            .map(|server| (server.name, server.protected))
            .collect()
    }

    fn state(&self) -> ServerState {
        self.servers().unwrap().states.into_values().next().unwrap()
    }

    fn run(&self, sandbox: Option<Report>) -> RunGuard {
        Run::new(HOST, SERVER, Mode::Enforce, json!(sandbox))
            .register(&self.home)
            .unwrap()
    }

    fn has_concern(&self, kind: ConcernKind) -> bool {
        self.status()
            .unwrap()
            .concerns
            .iter()
            .any(|concern| concern.kind == kind)
    }
}

#[test]
fn protection_shows_in_the_status_and_removal_gives_the_file_back() {
    let rig = Rig::with_server();
    let original = rig.read(CONFIG);
    assert_eq!(rig.status().unwrap().state, State::Unprotected);
    assert_eq!(
        rig.plan_hosts(HostOperation::Protect {
            selection: HostSelection::default()
        })
        .unwrap()
        .changes
        .len(),
        1
    );
    assert_eq!(rig.read(CONFIG), original);
    rig.protect();
    assert_eq!(
        rig.status().unwrap().sentence,
        "Enforcing your policy on 1 of 1 server in 1 agent."
    );

    rig.set_auto_protect();
    rig.remove_from_hosts().unwrap();
    assert_eq!(
        (rig.read(CONFIG), rig.settings().unwrap().auto_protect),
        (original, false)
    );
}

#[test]
fn a_host_that_only_shares_a_hook_file_is_not_counted() {
    let rig = Rig::new();
    rig.write(
        ".config/Code/User/mcp.json",
        json!({"servers": {SERVER: {"command": "serve-files"}}}).to_string(),
    );
    rig.protect();
    assert_eq!(
        rig.status().unwrap().sentence,
        "Enforcing your policy on 1 of 1 server in 1 agent."
    );
}

#[test]
fn a_server_added_later_is_announced_once_and_left_alone() {
    let app = Rig::with_server().app();
    app.put_entry("added");
    assert_eq!(app.news(), [("added".into(), false)]);
    assert!(app.has_concern(ConcernKind::Unprotected) && !app.is_wrapped("added"));
    app.put_entry("third");
    assert_eq!(app.news(), [("third".into(), false)]);
}

#[test]
fn a_host_installed_later_is_noticed() {
    let app = Rig::new().app();
    app.write(
        CONFIG,
        json!({"mcpServers": {SERVER: {"command": "serve-files"}}}).to_string(),
    );
    assert_eq!(app.news(), [(SERVER.into(), false)]);
}

#[test]
fn automatic_protection_covers_new_and_rewritten_entries_but_does_not_fight_for_ever() {
    let app = Rig::with_server().app();
    app.protect();
    app.set_auto_protect();
    app.put_entry("added");
    assert_eq!(
        (app.news(), app.is_wrapped("added")),
        (vec![("added".into(), true)], true)
    );
    for protected in [true, true, true, false] {
        app.put_entry(SERVER);
        assert_eq!(
            (app.news(), app.is_wrapped(SERVER)),
            (vec![(SERVER.into(), protected)], protected)
        );
    }
}

#[test]
fn what_the_user_unprotects_stays_unprotected() {
    let cli = Rig::with_server();
    cli.protect();
    cli.set_auto_protect();
    let app = cli.app();
    cli.apply_hosts(HostOperation::Unprotect {
        selection: HostSelection::default(),
    })
    .unwrap();
    cli.put_entry("added");
    assert_eq!(app.news(), [("added".into(), true)]);
    assert!(!cli.is_wrapped(SERVER));
}

#[test]
fn what_changed_while_the_app_was_closed_is_still_news() {
    let cli = Rig::with_server();
    cli.protect();
    cli.put_entry("added");
    let selection = HostSelection {
        hosts: vec!["zed".into()],
        ..HostSelection::default()
    };
    cli.apply_hosts(HostOperation::Protect { selection }).unwrap();
    assert_eq!(cli.app().news(), [("added".into(), false)]);
}

#[test]
fn a_project_file_is_protected_automatically_only_after_opting_in() {
    for opted_in in [false, true] {
        let rig = Rig::new();
        rig.write("code/shop/mcp.json", "{}");
        let settings =
            json!({"auto_protect": true, "protect_projects": opted_in, "project_folders": [rig.path("code")]});
        rig.update_settings(changes(settings)).unwrap();
        let app = rig.app();
        rig.write(
            "code/shop/mcp.json",
            json!({"mcpServers": {"db": {"command": "serve-db"}}}).to_string(),
        );
        assert_eq!(app.news(), [("db".into(), opted_in)]);
    }
}

#[test]
fn an_upgraded_app_refreshes_the_stable_binary() {
    let rig = Rig::with_server();
    rig.protect();
    rig.write("program", "second build");
    drop(rig.app());
    assert_eq!(
        std::fs::read_to_string(rig.home.stable_binary()).unwrap(),
        "second build"
    );
}

#[test]
fn routed_entries_become_bridges_when_the_proxy_moves_and_never_name_its_new_address() {
    let rig = Rig::new();
    let routes = json!({"routes": {"docs": "https://docs.invalid/mcp"}, "origins": {"docs": {"host": "cursor", "server": "docs"}}});
    let local = "http://127.0.0.1:1/mcp/docs";
    let note = json!({"server": "", "upstream": "https://docs.invalid/mcp", "literal": "", "local": local});
    rig.write(".agent-firewall/routes.json", routes.to_string());
    rig.write(
        ".agent-firewall/hosts.json",
        json!({"routes": {"docs": note}}).to_string(),
    );
    rig.write(
        ".cursor/mcp.json",
        json!({"mcpServers": {"docs": {"url": local}}}).to_string(),
    );
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let listeners = json!({"listeners": {"proxy": taken.local_addr().unwrap()}});
    rig.app().update_settings(changes(listeners)).unwrap();
    let config = rig.read(".cursor/mcp.json");
    assert!(
        config.contains("\"connect\"") && !config.contains("127.0.0.1"),
        "{config}"
    );
}

#[test]
fn a_project_folder_names_the_switch_that_it_waits_on_and_is_forgotten_when_removed() {
    let rig = Rig::new();
    rig.write(
        "code/shop/mcp.json",
        json!({"mcpServers": {"db": {"command": "serve-db"}}}).to_string(),
    );
    rig.update_settings(changes(json!({"project_folders": [rig.path("code")]})))
        .unwrap();
    assert!(
        rig.status().unwrap().concerns[0]
            .message
            .contains("Protect project files too")
    );
    let selection = HostSelection {
        project_files: true,
        ..HostSelection::default()
    };
    rig.apply_hosts(HostOperation::Protect { selection }).unwrap();
    rig.update_settings(changes(json!({"project_folders": []}))).unwrap();
    assert_eq!(rig.servers().unwrap().states.len(), 0);
    rig.remove_from_hosts().unwrap();
    assert!(!rig.read("code/shop/mcp.json").contains("agent-firewall"));
}

#[test]
fn a_grant_and_a_running_wrapper_belong_to_one_of_several_namesakes() {
    let rig = Rig::with_server();
    for file in [".cursor/mcp.json", "code/shop/.cursor/mcp.json"] {
        rig.write(file, rig.read(CONFIG));
    }
    rig.update_settings(changes(json!({"project_folders": [rig.path("code")]})))
        .unwrap();
    let _run = Run::new("cursor", SERVER, Mode::Enforce, Value::Null)
        .register(&rig.home)
        .unwrap();
    let edit = PolicyEdit::AllowHost {
        server: "claude-desktop/files".into(),
        host: "api.example.com".into(),
    };
    rig.save(rig.edit_policy(edit, None).unwrap());
    let states = rig.servers().unwrap().states.into_values();
    let seen: Vec<_> = states
        .map(|state| (state.section, state.grants.hosts.len(), state.running.len()))
        .collect();
    let expected = [
        ("claude-desktop/files", 1, 0),
        ("cursor/files", 0, 1),
        ("cursor/files@shop", 0, 0),
    ];
    assert_eq!(
        seen,
        expected.map(|(section, grants, running)| (section.to_owned(), grants, running))
    );
}

#[test]
fn a_server_needs_a_restart_until_it_runs_as_its_entry_says() {
    let rig = Rig::with_server();
    assert_eq!(rig.state().restart, None);
    rig.protect();
    assert!(
        rig.state()
            .restart
            .unwrap()
            .starts_with("It has not started through the firewall yet. Quit Claude")
    );

    let app = rig.app();
    let run = rig.run(None);
    assert_eq!((rig.state().restart, rig.state().running.len()), (None, 1));
    rig.apply_hosts(HostOperation::Unprotect {
        selection: HostSelection::default(),
    })
    .unwrap();
    assert!(
        rig.state()
            .restart
            .unwrap()
            .starts_with("It still runs behind the firewall.")
    );
    let running = |count| {
        app.notice(|notice| {
            matches!(notice, Notice::Status { status } if status.coverage.running == count).then_some(())
        })
    };
    running(1);
    drop(run);
    running(0);
    assert_eq!(rig.state().restart, None);
}

#[test]
fn a_sandbox_shows_as_it_was_started_whatever_the_switches_say_now() {
    let rig = Rig::with_server();
    rig.protect();
    Settings::update(&rig.home, |settings| settings.mode = Mode::Contain).unwrap();
    let free = rig.run(None);
    assert!(
        rig.state().restart.unwrap().contains("started outside contain mode") && rig.has_concern(ConcernKind::Restart)
    );
    drop(free);

    let limits = vec![LimitStatus {
        limit: Limit::Network,
        holds: true,
        reason: String::new(),
    }];
    let report = Report {
        contain: true,
        limits,
        ..Report::default()
    };
    let _contained = rig.run(Some(report.clone()));
    assert_eq!(
        (rig.state().restart, rig.state().running.remove(0).sandbox),
        (None, Some(report))
    );

    rig.log(Event {
        host: HOST.into(),
        transport: Transport::Egress,
        decision: Decision::Blocked,
        policy_rule: "containment.hosts".into(),
        ..call("api.example.com", &json!({}))
    });
    let host = rig.state().refused_hosts.remove(0);
    rig.save(
        rig.edit_policy(
            PolicyEdit::AllowHost {
                server: rig.state().section,
                host,
            },
            None,
        )
        .unwrap(),
    );
    let state = rig.state();
    assert_eq!(
        (state.grants.hosts, state.refused_hosts),
        (vec!["api.example.com".into()], vec![])
    );
    assert_eq!(state.restart, None, "a host is granted at once");
    rig.put_policy("containment: {write: [/srv]}");
    assert!(rig.state().restart.unwrap().contains("grants have changed"));

    rig.set_enabled(false).unwrap();
    assert!(
        rig.state().restart.unwrap().contains("stays in its sandbox") && rig.has_concern(ConcernKind::StillContained)
    );
}

#[test]
fn a_refusal_offers_its_host_and_port_until_any_grant_covers_them() {
    let rig = Rig::with_server();
    rig.protect();
    for uri in ["127.0.0.1:21011", "127.0.0.1:5432", "api.example.com:443"] {
        rig.log(Event {
            host: HOST.into(),
            transport: Transport::Egress,
            decision: Decision::Blocked,
            policy_rule: "containment.hosts".into(),
            uri: uri.into(),
            ..call("the host alone", &json!({}))
        });
    }
    rig.put_policy("containment: {hosts: ['localhost:21011', '*.example.com']}");
    assert_eq!(rig.state().refused_hosts, ["127.0.0.1:5432"]);
}

#[test]
fn servers_takes_one_server_out_of_containment() {
    let rig = Rig::with_server();
    let edit = PolicyEdit::Grants {
        server: rig.state().section,
        grants: af_sandbox::Grants {
            exempt: true,
            ..Default::default()
        },
    };
    rig.save(rig.edit_policy(edit, None).unwrap());
    assert!(rig.state().grants.exempt);
}

#[test]
fn a_container_cannot_be_contained_and_servers_says_so() {
    let rig = Rig::with_server();
    assert_eq!(rig.state().uncontainable, None);
    rig.write(
        CONFIG,
        json!({"mcpServers": {SERVER: {"command": "docker", "args": ["run", "-i", "files"]}}}).to_string(),
    );
    assert!(rig.state().uncontainable.is_some());
}

#[test]
fn a_hook_that_denies_every_call_still_counts_as_in_place() {
    let rig = Rig::with_hook();
    rig.put_policy("tools: [");
    let status = rig.status().unwrap();
    assert_eq!((status.state, status.coverage.protected_hosts), (State::Enforcing, 1));
    assert_eq!(rig.hook_state(), Protection::Failing);
    assert!(rig.has_concern(ConcernKind::Policy));
}

#[test]
fn no_hook_is_partly_protected_while_nothing_is_blocked() {
    let rig = Rig::with_hook();
    let mut config: Value = serde_json::from_str(&rig.read(HOOKS)).unwrap();
    config["hooks"] = json!({"PreToolUse": config["hooks"]["PreToolUse"]});
    rig.write(HOOKS, config.to_string());
    assert_eq!(rig.hook_state(), Protection::Partial);
    rig.set_mode(Mode::Observe).unwrap();
    assert_eq!(rig.hook_state(), Protection::Observing);
    rig.set_enabled(false).unwrap();
    assert_eq!(rig.hook_state(), Protection::Off);
}

#[test]
fn a_wrapper_that_a_flag_keeps_out_of_the_sandbox_is_not_called_contained() {
    let rig = Rig::new();
    Settings::update(&rig.home, |settings| settings.mode = Mode::Contain).unwrap();
    let mut run = Run::new(HOST, SERVER, Mode::Enforce, Value::Null);
    run.mode_is_fixed = true;
    let _run = run.register(&rig.home).unwrap();
    assert_eq!(rig.status().unwrap().state, State::Enforcing);
}
