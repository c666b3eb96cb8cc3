//! Held actions over the real socket, and withheld tools.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use af_control::api::{Answer, ConcernKind, FailureKind, Notice, Prompt};
use af_control::dashboard::{Dashboard, DashboardOptions};
use af_engine::Action::{Allow, Ask};
use af_engine::Approval::{self, Approved, Denied, TimedOut, Unanswerable, Withdrawn};
use af_guard::ask::{Inquiry, Question, ask, socket_name};
use af_store::Pin;
use interprocess::local_socket::Stream;
use interprocess::local_socket::traits::Stream as _;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::rig::{Rig, SERVER, SHELL, eventually, token};

const POLICY: &str = "# Keep me.\narguments:\n  - {id: deploys, match: 'deploy *', action: ask}\n";

struct Held {
    thread: JoinHandle<Approval>,
    cancelled: Arc<AtomicBool>,
}

impl Held {
    fn outcome(self) -> Approval {
        self.thread.join().unwrap()
    }
}

impl Rig {
    fn question(&self, command: &str) -> Question {
        let arguments = json!({"command": command});
        Question {
            host: "cursor".into(),
            server: SERVER.into(),
            method: "tools/call".into(),
            name: SHELL.into(),
            verdict: self.verdict(SERVER, SHELL, &arguments),
            arguments: arguments.to_string(),
            timeout_ms: 60_000,
        }
    }

    fn put(&self, question: Question) -> Held {
        let home = self.home.clone();
        let cancelled = Arc::<AtomicBool>::default();
        let flag = Arc::clone(&cancelled);
        Held {
            thread: thread::spawn(move || ask(&home, &question, &flag)),
            cancelled,
        }
    }

    fn hold(&self, command: &str) -> Held {
        self.put(self.question(command))
    }

    /// The prompts, once this many calls wait.
    #[track_caller]
    fn waiting(&self, calls: usize) -> Vec<Prompt> {
        let total = |prompts: &Vec<Prompt>| prompts.iter().map(|prompt| prompt.waiting).sum::<usize>();
        eventually(|| self.prompts().ok().filter(|prompts| total(prompts) == calls))
    }

    fn answer_next(&self, answer: Answer) {
        self.answer(self.waiting(1)[0].id, answer).unwrap();
    }

    fn connect(&self) -> Stream {
        Stream::connect(socket_name(&self.home).unwrap()).unwrap()
    }
}

#[test]
fn a_prompt_shows_the_action_and_once_means_once() {
    let app = Rig::with_policy(POLICY).app();
    let held = app.hold("deploy web");
    let prompt = app.notice(|notice| {
        if let Notice::Prompts { mut prompts } = notice {
            prompts.pop()
        } else {
            None
        }
    });
    assert_eq!(
        (&*prompt.host, &*prompt.server, &*prompt.name),
        ("cursor", SERVER, SHELL)
    );
    assert_eq!(prompt.verdict.offence.unwrap().marked, "deploy web");
    assert!((59_000..=60_000).contains(&(prompt.expires_at - prompt.asked_at)));
    assert_eq!(app.status().unwrap().pending_approvals, 1);
    app.answer(prompt.id, Answer::Once).unwrap();
    assert_eq!(held.outcome(), Approved);

    let held = app.hold("deploy web");
    app.waiting(1);
    assert_eq!(
        app.answer(prompt.id, Answer::Once).unwrap_err().kind,
        FailureKind::NotFound
    );
    app.answer_next(Answer::Deny);
    assert_eq!((held.outcome(), app.policy_text()), (Denied, POLICY.into()));
}

#[test]
fn an_hour_covers_that_call_alone() {
    let app = Rig::with_policy(POLICY).app();
    let with_token = |filler| format!("deploy --token {}", token(filler));
    let held = app.hold(&with_token("a"));
    assert!(!format!("{:?}", app.waiting(1)).contains(&token("a")));
    app.answer_next(Answer::Hour);
    assert_eq!([held.outcome(), app.hold(&with_token("a")).outcome()], [Approved; 2]);

    // The first looks the same once it is masked.
    for other in [
        app.question(&with_token("b")),
        Question {
            server: "other".into(),
            ..app.question(&with_token("a"))
        },
    ] {
        let held = app.put(other);
        app.answer_next(Answer::Deny);
        assert_eq!(held.outcome(), Denied);
    }
}

#[test]
fn always_writes_a_narrow_exception_and_keeps_the_comments() {
    let app = Rig::with_policy(POLICY).app();
    let held = app.hold("deploy *");
    let promise = "Lift deploys for exactly “deploy *” in execute_bash_command on files";
    assert_eq!(app.waiting(1)[0].always.as_deref(), Some(promise));
    app.answer_next(Answer::Always);
    assert_eq!(held.outcome(), Approved);
    assert!(app.policy_text().starts_with(POLICY));
    assert_eq!(app.history().unwrap()[0].reason, promise);
    let actions = [(SERVER, "deploy *"), (SERVER, "deploy web"), ("other", "deploy *")];
    assert_eq!(
        actions.map(|(server, command)| app.command(server, command)),
        [Allow, Ask, Ask]
    );
}

#[test]
fn always_leaves_a_broken_or_emptied_policy_alone_and_the_prompt_stays() {
    let app = Rig::with_policy(POLICY).app();
    let held = app.hold("deploy web");
    for broken in ["tools: [", ""] {
        app.put_policy(broken);
        assert_eq!(
            app.answer(app.waiting(1)[0].id, Answer::Always).unwrap_err().kind,
            FailureKind::Invalid
        );
        assert_eq!(app.policy_text(), broken);
    }
    app.answer_next(Answer::Once);
    assert_eq!(held.outcome(), Approved);
}

#[test]
fn repeats_merge_and_a_cancelled_call_withdraws_only_itself() {
    let app = Rig::with_policy(POLICY).app();
    let [first, second, third] = ["deploy web"; 3].map(|command| app.hold(command));
    assert_eq!(app.waiting(3).len(), 1);
    let other = app.hold("deploy api");
    assert_eq!(app.waiting(4).len(), 2);
    for held in [first, other] {
        held.cancelled.store(true, Ordering::Relaxed);
        assert_eq!(held.outcome(), Withdrawn);
    }
    let prompts = app.waiting(2);
    assert_eq!(prompts.len(), 1);
    app.answer(prompts[0].id, Answer::Once).unwrap();
    assert_eq!([second.outcome(), third.outcome()], [Approved; 2]);
}

#[test]
fn no_answer_no_app_and_quitting_all_deny() {
    let rig = Rig::with_policy(POLICY);
    assert_eq!(rig.hold("deploy web").outcome(), Unanswerable);
    let app = rig.app();
    assert_eq!(
        app.put(Question {
            timeout_ms: 200,
            ..app.question("deploy web")
        })
        .outcome(),
        TimedOut
    );
    app.waiting(0);
    let held = app.hold("deploy web");
    app.waiting(1);
    drop(app);
    assert_eq!(held.outcome(), Unanswerable);
}

#[test]
fn a_second_app_says_that_it_takes_no_approvals_and_leaves_the_first_alone() {
    let app = Rig::with_policy(POLICY).app();
    assert_eq!(app.app().status().unwrap().concerns[0].kind, ConcernKind::Approvals);
    let held = app.hold("deploy web");
    app.answer_next(Answer::Once);
    assert_eq!(held.outcome(), Approved);
}

#[test]
fn no_socket_message_and_no_http_route_approves() {
    let app = Rig::with_policy(POLICY).app();
    let options = DashboardOptions {
        token: Some("t".into()),
        ..DashboardOptions::default()
    };
    let mut dashboard = Dashboard::start(Arc::clone(&app.control), options).unwrap();
    let address = dashboard.listen("127.0.0.1:0").unwrap();
    let held = app.hold("deploy web");
    let id = app.waiting(1)[0].id;

    let answer = json!({"op": "answer", "id": id, "answer": "once", "choice": "once"}).to_string();
    for message in ["\"approved\"", &answer, "", "\u{0}"] {
        let mut stream = app.connect();
        let mut reply = String::new();
        writeln!(stream, "{message}").unwrap();
        stream.read_to_string(&mut reply).unwrap();
        assert_eq!(reply, "");
    }
    for (path, status) in [("rpc", "400"), ("answer", "405"), ("approve", "405")] {
        let mut stream = TcpStream::connect(address).unwrap();
        let mut reply = String::new();
        let head = format!(
            "POST /api/{path}?token=t HTTP/1.0\r\nHost: localhost\r\nContent-Length: {}",
            answer.len()
        );
        stream.write_all(format!("{head}\r\n\r\n{answer}").as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        assert_eq!(reply.split(' ').nth(1), Some(status), "{reply}");
    }
    app.answer_next(Answer::Deny);
    assert_eq!(held.outcome(), Denied);
}

#[test]
fn an_answer_covers_only_what_the_prompt_showed() {
    let app = Rig::with_policy(POLICY).app();
    let real = app.question("deploy production");
    let digest = Sha256::digest(
        [SHELL, &real.arguments, "deploy production"]
            .map(Sha256::digest)
            .concat(),
    )
    .into();
    let mut decoy = app.connect();
    let inquiry = Inquiry {
        question: app.question("deploy preview"),
        digest,
        inexact: false,
    };
    writeln!(decoy, "{}", json!(inquiry)).unwrap();
    app.answer_next(Answer::Hour);

    let held = app.put(real);
    app.answer_next(Answer::Deny);
    assert_eq!(held.outcome(), Denied);
}

#[test]
fn a_withheld_tool_is_reviewed_as_a_diff_and_a_later_change_is_never_accepted_unseen() {
    let app = Rig::new().app();
    let described = |text| Some(json!({"description": text}).to_string());
    let offer = |text| {
        let server = SERVER.into();
        let tool = "read".into();
        let pin = Pin {
            server,
            tool,
            definition: described("old"),
            pending: described(text),
            ..Pin::default()
        };
        app.db().put_pins(&[pin]).unwrap();
    };
    offer("new");
    app.notice(|notice| (notice == Notice::Withheld).then_some(()));
    let seen = app.withheld().unwrap().remove(0);
    assert!(
        seen.diff
            .unified
            .contains("-  \"description\": \"old\"\n+  \"description\": \"new\""),
        "{seen:?}"
    );

    offer("newer");
    let accept = |revision| app.accept_tool(SERVER.into(), "read".into(), revision);
    assert_eq!(accept(seen.revision).unwrap_err().kind, FailureKind::Conflict);
    accept(app.withheld().unwrap().remove(0).revision).unwrap();
    assert_eq!(app.withheld().unwrap(), []);
    assert_eq!(app.db().pins("", SERVER).unwrap()[0].definition, described("newer"));
}

#[test]
fn the_app_takes_the_questions_when_whoever_had_them_ends() {
    let rig = Rig::with_policy(POLICY);
    let first = rig.app();
    let second = rig.app();
    let is_left_out = || {
        second
            .status()
            .unwrap()
            .concerns
            .iter()
            .any(|concern| concern.kind == ConcernKind::Approvals)
    };
    assert!(is_left_out());
    first.stop();
    eventually(|| (!is_left_out()).then_some(()));
    let held = rig.hold("deploy shop");
    let prompt = eventually(|| second.prompts().unwrap().pop());
    second.answer(prompt.id, Answer::Once).unwrap();
    assert_eq!(held.outcome(), Approved);
}
