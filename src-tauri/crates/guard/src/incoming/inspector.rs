//! The one way in for what comes back, whatever carried it. It has no effects: nothing is logged or remembered.

use std::thread;

use af_engine::calls::{CallKind, Expected, Form};
use af_engine::context::Reach;
use af_engine::inspect::{Source, Suspicion};
use af_engine::json::{Document, quote};
use af_engine::mcp::{Content, Style};
use af_engine::mentions::{Collector, Digester, Mentions};
use af_engine::{Action, Judge, Layer, Verdict};

use crate::scorers::Classifier;
use crate::unscored;

/// From this size on, scoring a text on a thread of its own is worth the thread.
const LARGE: usize = 128 << 10;

pub struct Inspector<'a> {
    pub judge: &'a Judge<'a>,
    pub classifier: Option<&'a Classifier>,
    pub style: Style,
}

/// Something on its way to the model.
#[derive(Clone, Copy)]
pub struct Incoming<'a> {
    pub source: Source,
    /// The tool or the prompt that it answers, if that is known.
    pub name: &'a str,
    pub content: &'a Content<'a>,
    /// True where it only repeats what the agent wrote, as the result of an edit does. It is masked, but not scored.
    pub is_own_words: bool,
}

impl<'a> Incoming<'a> {
    pub fn unnamed(source: Source, content: &'a Content<'a>) -> Self {
        Self {
            source,
            name: "",
            content,
            is_own_words: false,
        }
    }
}

#[derive(Debug, Default)]
pub struct Inspected {
    /// `Block` means that it may not go on as it came.
    pub verdict: Verdict,
    pub suspicion: Suspicion,
    /// The remote classifier's name and value, if it was asked.
    pub classified: Option<(String, f64)>,
    /// What the user calls each secret that was masked.
    pub masked: Vec<String>,
    /// What goes on in its place, as JSON: with secrets masked and, if `is_redacted`, without the suspicious text.
    pub edited: Option<String>,
    pub is_redacted: bool,
    pub(super) mentions: Option<Mentions>,
}

impl Inspected {
    pub fn is_refused(&self) -> bool {
        self.verdict.action == Action::Block && !self.is_redacted
    }
}

impl Inspector<'_> {
    /// A text that comes by itself. `edited` is then a JSON string.
    pub fn inspect_text(&self, source: Source, text: &str) -> Inspected {
        let inspect = |content: &Content| self.inspect(Incoming::unnamed(source, content), None);
        as_content(text, inspect).unwrap_or_else(|verdict| Inspected {
            verdict: *verdict,
            ..Inspected::default()
        })
    }

    /// `remembering` is given where the words of outside text are wanted for a session's memory.
    pub fn inspect(&self, incoming: Incoming, remembering: Option<(Digester, &Expected)>) -> Inspected {
        let Incoming { source, content, .. } = incoming;
        let is_scored = self.judge.policy.inspects() && !incoming.is_own_words;
        let score = || {
            if is_scored {
                content.inspect(source)
            } else {
                Suspicion::default()
            }
        };
        let is_outside = remembering.is_some_and(|(_, call)| call.kinds.has(CallKind::BringsIn));
        let read = || self.mask_and_collect(incoming, remembering.filter(|_| is_outside));
        let (suspicion, mut inspected) = if is_scored && content.json().len() >= LARGE {
            side_by_side(score, read)
        } else {
            (score(), read())
        };
        inspected.suspicion = suspicion;
        if let Some(classifier) = self
            .classifier
            .filter(|_| is_scored && self.is_classified(source, content))
        {
            let masked = inspected
                .edited
                .as_ref()
                .and_then(|edited| content.reread(edited, |masked| masked.text()));
            if let Err(failure) = classify(
                classifier,
                source,
                &masked.unwrap_or_else(|| content.text()),
                &mut inspected,
            ) {
                inspected.verdict = *failure;
                return inspected;
            }
        }
        inspected.verdict = self.judge.suspected(incoming.name, source, &inspected.suspicion);
        if inspected.verdict.action == Action::Block {
            self.redact(incoming, &mut inspected);
        }
        // A file of the project's own that reads like an order is as good as a stranger's.
        if inspected.verdict.action != Action::Allow && !is_outside && remembering.is_some() {
            inspected.mentions = self.mask_and_collect(incoming, remembering).mentions;
        }
        inspected
    }

    /// Whether a remote classifier would be asked about `content`, which takes time.
    pub fn is_classified(&self, source: Source, content: &Content) -> bool {
        let is_on = self.classifier.is_some() && self.judge.policy.inspects();
        is_on && source != Source::Description && content.is_substantial()
    }

    /// Each string is unescaped once for both, and no secret is among the words.
    fn mask_and_collect(&self, incoming: Incoming, remembering: Option<(Digester, &Expected)>) -> Inspected {
        let masks = self.judge.policy.masks(incoming.name);
        let known = self.judge.context.known_secrets(Reach::Project);
        let mut collector = remembering.map(|(digester, call)| (Collector::new(digester), call));
        let mut labels = Vec::new();
        let edited = incoming.content.map(|key, text, is_structured| {
            let masked = known.conceal(text, &mut labels);
            let text = masked.as_deref().unwrap_or(text);
            if let Some((collector, call)) = &mut collector {
                match call.form {
                    Form::Prose => collector.prose(text),
                    Form::Records => collector.record(key, text, is_structured),
                    Form::Fields => collector.field(text),
                }
            }
            masked.filter(|_| masks)
        });
        let mentions = collector.map(|(mut collector, call)| {
            let parts = incoming.content.parts().iter().filter(|_| call.form == Form::Records);
            parts.for_each(|part| collector.ids(*part));
            collector.discount(
                &call.arguments,
                !call.kinds.has(CallKind::Reads) && call.form == Form::Records,
            );
            collector.finish()
        });
        Inspected {
            masked: if masks { labels } else { Vec::new() },
            edited,
            mentions,
            ..Inspected::default()
        }
    }

    /// Leaves `inspected` refused if the text is still suspicious afterwards, as when it stands in a key.
    fn redact(&self, incoming: Incoming, inspected: &mut Inspected) {
        let Incoming { source, content, .. } = incoming;
        // Refusing a handshake or a list would take the whole server down, so those are always redacted instead.
        if !self.judge.policy.redacts() && source != Source::Description {
            return;
        }
        let redact = |content: &Content| content.redact(source, self.style);
        let redacted = match &inspected.edited {
            Some(masked) => content.reread(masked, redact),
            None => Some(redact(content)),
        };
        let is_clean = |rest: &Content| {
            let verdict = self.judge.suspected(incoming.name, source, &rest.inspect(source));
            verdict.action < Action::Block
        };
        // What only the classifier objects to may stand where nothing was redacted.
        let redacted = redacted.filter(|redacted| redacted != inspected.edited.as_deref().unwrap_or(content.json()));
        if let Some(redacted) = redacted.filter(|redacted| content.reread(redacted, is_clean) == Some(true)) {
            inspected.edited = Some(redacted);
            inspected.is_redacted = true;
            inspected.verdict.detail.push_str(" It was redacted.");
        }
    }
}

/// Hands `work` a text as the content of a result.
pub fn as_content<T>(text: &str, work: impl FnOnce(&Content) -> T) -> Result<T, Box<Verdict>> {
    let quoted = quote(text);
    let document = Document::parse(quoted.as_bytes()).map_err(|error| Verdict::unreadable(error.to_string()))?;
    Ok(work(&Content::of_result(document.root())))
}

/// Adds the classifier's opinion to the suspicion. What it cannot judge is blocked.
fn classify(
    classifier: &Classifier,
    source: Source,
    text: &str,
    inspected: &mut Inspected,
) -> Result<(), Box<Verdict>> {
    if text.trim().is_empty() {
        return Ok(());
    }
    let opinion = classifier.classify(source, text);
    let opinion = opinion.map_err(|error| unscored(Layer::Inspection, &error.to_string()))?;
    inspected.suspicion.score += opinion.points;
    inspected.suspicion.can_block |= opinion.points > 0;
    inspected.suspicion.flags.extend(opinion.flags);
    inspected.classified = Some((opinion.provider, opinion.value));
    Ok(())
}

/// Runs `apart` on a second thread, if one can be had.
fn side_by_side<A: Send, B>(apart: impl Fn() -> A + Sync, here: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, &apart);
        let second = here();
        let first = thread.ok().and_then(|thread| thread.join().ok());
        (first.unwrap_or_else(&apart), second)
    })
}
