//! From the engine's verdict to what happens: the remote scorer, the mode, the user's answer, the log.

pub(crate) mod allowing;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use af_engine::{Action, Approval, Decision, Event, Layer, Verdict};

use crate::ask::{self, Question};
use crate::{ASK_TIMEOUT, Guard, Origin, Snapshot};

/// An action outside MCP, with the verdict that [`af_engine::Judge`] gave it.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub method: String,
    pub name: String,
    pub uri: String,
    /// The id that the host gave it.
    pub id: String,
    /// See [`Event::call`].
    pub call: String,
    /// JSON. Its strings are what a remote scorer sees.
    pub arguments: String,
    pub verdict: Verdict,
    pub asking: Asking,
    /// Set it to withdraw the request while it waits.
    pub cancelled: Arc<AtomicBool>,
}

/// Who is asked when the verdict is `ask`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Asking {
    /// Our app, for at most this long.
    App(Duration),
    /// The host's own prompt: the verdict stays `ask`.
    Host,
    /// Nobody: the user has just said yes to this very call.
    Answered,
}

impl Default for Asking {
    fn default() -> Self {
        Self::App(ASK_TIMEOUT)
    }
}

/// An action on its way to a decision.
pub struct Case<'a> {
    pub origin: &'a Origin,
    /// With its origin, and without a decision yet.
    pub event: Event,
    pub verdict: Verdict,
    pub scorer_text: Option<String>,
    pub asking: Asking,
    pub cancelled: &'a AtomicBool,
}

impl Guard {
    /// Settles and logs one action, waiting for the scorer and the user if need be.
    /// `Block` means refuse it, `Ask` comes only with [`Asking::Host`], and anything else lets it go.
    pub fn decide(&self, origin: &Origin, request: Request) -> Verdict {
        let snapshot = self.snapshot();
        if !snapshot.on {
            return Verdict::default();
        }
        let Request {
            method,
            name,
            uri,
            id,
            call,
            arguments,
            verdict,
            asking,
            cancelled,
        } = request;
        let scorer_text = snapshot.scorer.as_ref().and_then(|_| {
            af_engine::mcp::scorer_text(af_engine::json::Document::parse(arguments.as_bytes()).ok()?.root())
        });
        let event = origin.attribute(Event {
            method,
            name,
            uri,
            id,
            call,
            arguments,
            ..Event::default()
        });
        self.settle(
            &snapshot,
            Case {
                origin,
                event,
                verdict,
                scorer_text,
                asking,
                cancelled: &cancelled,
            },
        )
    }

    /// How our app is asked, by this process's options.
    pub fn asking(&self) -> Asking {
        Asking::App(self.options.ask_timeout.unwrap_or(ASK_TIMEOUT))
    }

    pub fn settle(&self, snapshot: &Snapshot, case: Case) -> Verdict {
        let started = Instant::now();
        let Case {
            origin,
            mut event,
            mut verdict,
            scorer_text,
            asking,
            cancelled,
        } = case;
        verdict.conduct.iter().for_each(|conduct| event.describe(conduct));
        let scorer_text = scorer_text.map(|mut text| {
            self.secrets.mask(&mut text);
            text
        });
        let mut score = None;
        if let (Some(scorer), Some(text)) = (&snapshot.scorer, scorer_text.filter(|_| verdict.action < Action::Block)) {
            verdict.tighten(match scorer.score(&text) {
                Ok(scored) => {
                    score = Some(scored.value);
                    self.scope(origin)
                        .judge(&snapshot.policy)
                        .scored(&event.name, &text, scored)
                }
                Err(error) => unscored(Layer::Semantic, &error.to_string()),
            });
        }

        let is_unblocked =
            snapshot.enforces() && verdict.action == Action::Block && self.is_allowed_once(&event, &mut verdict);
        if is_unblocked {
            verdict.action = Action::Ask;
        }
        // Before the question, which must say if there will be no undo.
        self.save_for_undo(snapshot, origin, &mut event, &mut verdict);
        if snapshot.enforces() && verdict.action == Action::Ask {
            let approval = match asking {
                _ if is_unblocked || self.is_allowed_once(&event, &mut verdict) => Approval::Approved,
                Asking::Host => Approval::Deferred,
                Asking::Answered => Approval::Approved,
                Asking::App(time) => self.ask(&event, &verdict, time.saturating_sub(started.elapsed()), cancelled),
            };
            answer(&mut verdict, approval);
            event.approval = Some(approval);
        }
        if snapshot.enforces() && verdict.action < Action::Block && cancelled.load(Ordering::Relaxed) {
            verdict = Verdict::cancelled();
            event.approval = Some(Approval::Withdrawn);
        }

        self.revise_saved(origin, &mut event, &verdict);
        event.decision = Decision::of(verdict.action, snapshot.enforces());
        if event.decision == Decision::WouldBlock {
            verdict.action = Action::Flag;
        }
        event.explain(&verdict);
        event.score = verdict.score.or(score);
        verdict.score = event.score.filter(|_| verdict.action < Action::Ask).or(verdict.score);
        self.remember(snapshot, origin, &event, &verdict);
        self.record_call(event, &mut verdict);
        verdict
    }

    /// Notes what a call that goes on leaves behind, and what the user's yes covers.
    fn remember(&self, snapshot: &Snapshot, origin: &Origin, event: &Event, verdict: &Verdict) {
        let Some(session) = self
            .sessions
            .get(&event.session)
            .filter(|_| verdict.action < Action::Block)
        else {
            return;
        };
        let remembers = self.scope(origin).judge(&snapshot.policy).remembers();
        let grants = verdict.matches().map(|found| &*found.grant);
        let grants = grants.filter(|grant| !grant.is_empty() && remembers);
        session.note(verdict.notes.iter().map(String::as_str).filter(|_| remembers));
        match event.approval {
            Some(Approval::Approved) => session.note(grants),
            Some(Approval::Deferred) => session.ask(&event.call, &event.name, grants),
            _ => {}
        }
    }

    fn ask(&self, event: &Event, verdict: &Verdict, time: Duration, cancelled: &AtomicBool) -> Approval {
        let mut question = Question {
            host: event.host.clone(),
            server: event.server.clone(),
            method: event.method.clone(),
            name: if event.name.is_empty() { &event.uri } else { &event.name }.clone(),
            arguments: event.arguments.clone(),
            verdict: verdict.clone(),
            timeout_ms: time.as_millis().try_into().unwrap_or(u64::MAX),
        };
        self.secrets.mask(&mut question.arguments);
        self.secrets.mask_verdict(&mut question.verdict);
        ask::ask(&self.home, &question, cancelled)
    }
}

/// The block that follows when a remote scorer gives no usable answer.
pub fn unscored(layer: Layer, cause: &str) -> Verdict {
    Verdict {
        detail: "The scorer that the user chose gave no score, and what cannot be judged is blocked.".into(),
        ..Verdict::new(Action::Block, layer, af_engine::event::UNSCORED, cause)
    }
}

fn answer(verdict: &mut Verdict, approval: Approval) {
    let outcome = match approval {
        Approval::Deferred => return,
        Approval::Approved => return verdict.action = Action::Allow,
        Approval::Denied => "The user denied it.",
        Approval::TimedOut => "It needs the user's approval, and nobody answered in time.",
        Approval::Unanswerable => {
            "It needs the user's approval, and the Agent Firewall app is not running, nor `agent-firewall watch`."
        }
        Approval::Withdrawn => "It was cancelled while it waited for the user's approval.",
    };
    verdict.action = Action::Block;
    verdict.detail = format!("{} {outcome}", verdict.detail).trim_start().to_owned();
}
