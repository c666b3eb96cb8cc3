//! A scratch machine with a `Control` on it.

use std::fs;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use af_control::api::{Notice, Proposal, Trial};
use af_control::{Control, Options, Role};
use af_engine::{Action, Decision, Event, Verdict};
use af_hosts::{Platform, System};
use af_store::{Db, Home, Settings};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const SERVER: &str = "files";
pub const SHELL: &str = "execute_bash_command";
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Rig {
    pub control: Arc<Control>,
    pub home: Home,
    notices: Receiver<Notice>,
    dir: Arc<TempDir>,
}

impl Rig {
    pub fn new() -> Self {
        let rig = Self::open(Arc::new(tempfile::tempdir().unwrap()), Options::default());
        // Protect only copies the program, so any file will do.
        rig.write("program", "first build");
        Settings::update(&rig.home, |settings| settings.listeners.proxy = "127.0.0.1:0".into()).unwrap();
        rig
    }

    pub fn with_policy(yaml: &str) -> Self {
        let rig = Self::new();
        rig.put_policy(yaml);
        rig
    }

    /// Another process on the same machine.
    pub fn process(&self, options: Options) -> Self {
        Self::open(Arc::clone(&self.dir), options)
    }

    /// The desktop app on the same machine, running.
    pub fn app(&self) -> Self {
        let app = self.process(Options {
            role: Role::App,
            ..Options::default()
        });
        app.control.start();
        app
    }

    fn open(dir: Arc<TempDir>, options: Options) -> Self {
        let home = Home::locate(Some(dir.path().join(".agent-firewall"))).unwrap();
        let mut system = System::new(Platform::Linux, dir.path().into(), []);
        system.root = dir.path().into();
        let options = Options {
            system: Some(system),
            cli: Some(dir.path().join("program")),
            ..options
        };
        let control = Control::new(home.clone(), options);
        let (sender, notices) = mpsc::channel();
        control.subscribe(move |notice| sender.send(notice.clone()).is_ok());
        Self {
            control,
            home,
            notices,
            dir,
        }
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.dir.path().join(file)
    }

    pub fn write(&self, file: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        af_store::write_atomic(&self.path(file), text.as_ref()).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    /// Writes the policy as an editor would.
    pub fn put_policy(&self, yaml: impl AsRef<[u8]>) {
        self.write(".agent-firewall/policy.yaml", yaml);
    }

    pub fn policy_text(&self) -> String {
        self.read(".agent-firewall/policy.yaml")
    }

    pub fn save(&self, proposal: Proposal) {
        self.save_policy(proposal.yaml, proposal.base, proposal.summary)
            .unwrap();
    }

    pub fn db(&self) -> Db {
        Db::open(&self.home).unwrap()
    }

    /// Returns the event's `seq`.
    pub fn log(&self, event: Event) -> i64 {
        self.db().append([event]).unwrap();
        self.db().last_seq().unwrap()
    }

    /// Logs a call with the verdict that the saved policy gives it.
    pub fn log_call(&self, tool: &str, arguments: Value) -> i64 {
        let mut event = call(tool, &arguments);
        let verdict = self.verdict(SERVER, tool, &arguments);
        event.decision = if verdict.action.stops() {
            Decision::Blocked
        } else {
            Decision::Allowed
        };
        event.explain(&verdict);
        self.log(event)
    }

    pub fn verdict(&self, server: &str, tool: &str, arguments: &Value) -> Verdict {
        let trial = Trial::Call {
            server: server.into(),
            tool: tool.into(),
            arguments: arguments.to_string(),
        };
        self.try_action(trial, None).unwrap()
    }

    pub fn tool(&self, server: &str, tool: &str) -> Action {
        self.verdict(server, tool, &json!({})).action
    }

    /// The command is only judged, never run.
    pub fn command(&self, server: &str, command: &str) -> Action {
        self.verdict(server, SHELL, &json!({"command": command})).action
    }

    /// Waits for the first notice that `pick` accepts.
    pub fn notice<T>(&self, mut pick: impl FnMut(Notice) -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            if let Some(found) = pick(self.notices.recv_timeout(left).expect("the notice did not come")) {
                return found;
            }
        }
    }
}

impl Deref for Rig {
    type Target = Control;

    fn deref(&self) -> &Control {
        &self.control
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.control.stop();
        // The watchers must be done before the folder goes, or they would make it again.
        let deadline = Instant::now() + PATIENCE;
        while Arc::strong_count(&self.control) > 1 && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

pub fn call(tool: &str, arguments: &Value) -> Event {
    Event {
        host: "cursor".into(),
        server: SERVER.into(),
        method: "tools/call".into(),
        name: tool.into(),
        arguments: arguments.to_string(),
        ..Event::default()
    }
}

/// Has the form of a credential, and opens nothing.
pub fn token(filler: &str) -> String {
    format!(
        "ghp_{}",
        format!("{filler}7Kq2Zx9Lm4Rt8Vb3Nc6Hw1Ys5Dp0Fg7Ju2Ea9").split_at(36).0
    )
}

pub fn changes(value: Value) -> serde_json::Map<String, Value> {
    serde_json::from_value(value).unwrap()
}

#[track_caller]
pub fn eventually<T>(mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}
