//! Takes questions from the socket, and holds each until the user answers.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use af_engine::{Approval, Authority};
use af_guard::ask::{HEARTBEAT, Inquiry, socket_name};
use af_store::{Home, Timestamp};
use interprocess::local_socket::traits::{Listener as _, Stream as _};
use interprocess::local_socket::{ListenerOptions, Stream};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::api::{Answer, Prompt};
use crate::editing::Exemption;

const HOUR_MS: i64 = 60 * 60 * 1000;
const MAX_INQUIRY_BYTES: u64 = 1024 * 1024;
/// How long a peer may take to send its question, or to read what we send.
const STALL: Duration = Duration::from_secs(5);
/// Further questions are denied at once: nobody reads this many.
const MAX_WAITING: usize = 256;

pub(crate) struct Questions {
    state: Mutex<State>,
    changed: Box<dyn Fn() + Send + Sync>,
}

#[derive(Default)]
struct State {
    last_id: u64,
    cases: Vec<Case>,
    /// When each "Allow for an hour" ends, by the wall clock, which also runs while the machine sleeps.
    allowed_until: HashMap<Action, i64>,
    closed: bool,
}

/// What makes two questions the same: all that is shown as well as the asker's digest, so that no asker can get
/// one action approved under the look of another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Action([u8; 32]);

impl Action {
    fn of(inquiry: &Inquiry) -> Self {
        let mut timeless = inquiry.clone();
        timeless.question.timeout_ms = 0;
        Self(Sha256::digest(format!("{timeless:?}")).into())
    }
}

struct Case {
    id: u64,
    action: Action,
    inquiry: Inquiry,
    asked_at: i64,
    waiters: Vec<Waiter>,
}

struct Waiter {
    id: u64,
    expires_at: i64,
    reply: Sender<Approval>,
}

impl Questions {
    /// `changed` is called whenever the prompts may have changed.
    pub fn new(changed: impl Fn() + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self {
            state: Mutex::default(),
            changed: Box::new(changed),
        })
    }

    pub fn open(self: &Arc<Self>, home: &Home) -> io::Result<()> {
        // Or two that start together would each replace the other's socket.
        let _lock = af_store::lock(&home.socket()).map_err(io::Error::other)?;
        if is_open(home) {
            return Err(io::Error::other(
                "the app or `agent-firewall watch` is already taking the questions",
            ));
        }
        let listener = ListenerOptions::new()
            .name(socket_name(home)?)
            .try_overwrite(true)
            .create_sync()?;
        let questions = Arc::clone(self);
        let accept = move || {
            loop {
                let accepted = listener.accept();
                if questions.state.lock().closed {
                    return;
                }
                let questions = Arc::clone(&questions);
                if let Err(error) =
                    accepted.and_then(|stream| thread::Builder::new().spawn(move || questions.serve(stream)))
                {
                    tracing::warn!("cannot take a question: {error}");
                    thread::sleep(HEARTBEAT);
                }
            }
        };
        thread::Builder::new().name("approvals".into()).spawn(accept).map(drop)
    }

    /// Denies what is held, and stops listening.
    pub fn close(&self, home: &Home) {
        let mut state = self.state.lock();
        state.closed = true;
        state
            .cases
            .drain(..)
            .for_each(|case| case.settle(Approval::Unanswerable));
        drop(state);
        // The connection wakes the listener, which then ends.
        is_open(home);
    }

    pub fn prompts(&self) -> Vec<Prompt> {
        self.state.lock().cases.iter().map(Case::prompt).collect()
    }

    /// What `answer` would write for a prompt that is still there.
    pub fn exemption(&self, id: u64, answer: Answer) -> Option<Result<Exemption, &'static str>> {
        self.state
            .lock()
            .cases
            .iter()
            .find(|case| case.id == id)
            .map(|case| case.exemption(answer))
    }

    /// Returns whether the prompt was still there.
    pub fn settle(&self, id: u64, answer: Answer) -> bool {
        let mut state = self.state.lock();
        let Some(index) = state.cases.iter().position(|case| case.id == id) else {
            return false;
        };
        let case = state.cases.remove(index);
        let must_ask_each_time = case
            .inquiry
            .question
            .verdict
            .matches()
            .any(|found| found.decided_by == Authority::Administrator);
        if answer == Answer::Hour && !must_ask_each_time {
            state.allowed_until.insert(case.action, now() + HOUR_MS);
        }
        case.settle(if answer == Answer::Deny {
            Approval::Denied
        } else {
            Approval::Approved
        });
        drop(state);
        (self.changed)();
        true
    }

    /// Reads one question and nothing more, so no message can stand for an answer.
    fn serve(&self, mut stream: Stream) -> io::Result<()> {
        // Windows pipes have no timeouts, and there a peer that stalls keeps only its own thread.
        let _ = stream
            .set_recv_timeout(Some(STALL))
            .and_then(|()| stream.set_send_timeout(Some(STALL)));
        let mut line = Vec::new();
        BufReader::new((&mut stream).take(MAX_INQUIRY_BYTES)).read_until(b'\n', &mut line)?;
        let inquiry: Inquiry = serde_json::from_slice(&line)?;
        let timeout = Duration::from_millis(inquiry.question.timeout_ms);
        let expires_at = now().saturating_add(timeout.as_millis().try_into().unwrap_or(i64::MAX));
        let (waiter, answer) = self.admit(inquiry, now(), expires_at);
        (self.changed)();
        let approval = loop {
            match answer.recv_timeout(HEARTBEAT) {
                Ok(approval) => break approval,
                Err(_) if now() >= expires_at => break Approval::TimedOut,
                Err(_) if stream.write_all(b"\n").is_err() => break Approval::Withdrawn,
                Err(_) => {}
            }
        };
        self.leave(waiter);
        // An answer that came just before the waiter left still counts, as the window was told that it did.
        let approval = answer.try_recv().unwrap_or(approval);
        writeln!(stream, "{}", serde_json::to_string(&approval)?)
    }

    fn admit(&self, inquiry: Inquiry, now: i64, expires_at: i64) -> (u64, Receiver<Approval>) {
        let action = Action::of(&inquiry);
        let mut state = self.state.lock();
        state.allowed_until.retain(|_, until| *until > now);
        state.last_id += 1;
        let id = state.last_id;
        let (reply, answer) = mpsc::channel();
        let waiter = Waiter { id, expires_at, reply };
        if state.allowed_until.contains_key(&action) {
            waiter.tell(Approval::Approved);
        } else if state.closed || state.cases.iter().map(|case| case.waiters.len()).sum::<usize>() >= MAX_WAITING {
            waiter.tell(Approval::Unanswerable);
        } else if let Some(case) = state.cases.iter_mut().find(|case| case.action == action) {
            case.waiters.push(waiter);
        } else {
            state.cases.push(Case {
                id,
                action,
                inquiry,
                asked_at: now,
                waiters: vec![waiter],
            });
        }
        (id, answer)
    }

    fn leave(&self, waiter: u64) {
        self.state.lock().cases.retain_mut(|case| {
            case.waiters.retain(|other| other.id != waiter);
            !case.waiters.is_empty()
        });
        (self.changed)();
    }
}

/// Whether the app or `watch` takes questions for this home folder.
pub(crate) fn is_open(home: &Home) -> bool {
    socket_name(home).and_then(Stream::connect).is_ok()
}

impl Case {
    fn prompt(&self) -> Prompt {
        let question = self.inquiry.question.clone();
        let in_words = |answer| self.exemption(answer).ok().map(|exemption| exemption.to_string());
        Prompt {
            id: self.id,
            host: question.host,
            server: question.server,
            method: question.method,
            name: question.name,
            arguments: question.arguments,
            inexact: self.inquiry.inexact,
            verdict: question.verdict,
            asked_at: self.asked_at,
            expires_at: self
                .waiters
                .iter()
                .map(|waiter| waiter.expires_at)
                .max()
                .unwrap_or_default(),
            waiting: self.waiters.len(),
            always: in_words(Answer::Always),
            project: in_words(Answer::Project),
        }
    }

    fn exemption(&self, answer: Answer) -> Result<Exemption, &'static str> {
        let question = &self.inquiry.question;
        let exemption = Exemption::lifting(&question.verdict, &question.server, &question.method, &question.name)?;
        match answer {
            Answer::Project => exemption.held_to_project(""),
            _ => Ok(exemption),
        }
    }

    fn settle(self, approval: Approval) {
        self.waiters.into_iter().for_each(|waiter| waiter.tell(approval));
    }
}

impl Waiter {
    fn tell(self, approval: Approval) {
        // A waiter that has just gone needs no answer.
        let _ = self.reply.send(approval);
    }
}

fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

#[cfg(test)]
mod tests {
    use af_guard::ask::Question;

    use super::*;

    fn inquiry(number: u16) -> Inquiry {
        let question = Question {
            server: number.to_string(),
            ..Question::default()
        };
        Inquiry {
            question,
            digest: [0; 32],
            inexact: false,
        }
    }

    #[test]
    fn an_hour_ends() {
        let questions = Questions::new(|| {});
        let (id, _answer) = questions.admit(inquiry(1), now(), i64::MAX);
        assert!(questions.settle(id, Answer::Hour));
        assert_eq!(
            questions.admit(inquiry(1), now() + HOUR_MS / 2, i64::MAX).1.try_recv(),
            Ok(Approval::Approved)
        );
        assert!(
            questions
                .admit(inquiry(1), now() + HOUR_MS + 1, i64::MAX)
                .1
                .try_recv()
                .is_err()
        );
        assert_eq!(questions.prompts().len(), 1);
    }

    #[test]
    fn a_flood_of_questions_is_refused_past_the_limit() {
        let questions = Questions::new(|| {});
        let answers: Vec<_> = (0..300)
            .map(|number| questions.admit(inquiry(number), now(), i64::MAX).1)
            .collect();
        assert_eq!(questions.prompts().len(), MAX_WAITING);
        assert_eq!(answers[MAX_WAITING].try_recv(), Ok(Approval::Unanswerable));
    }
}
