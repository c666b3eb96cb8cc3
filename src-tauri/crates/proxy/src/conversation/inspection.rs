//! What the server sends, on its way to the client: filtered, then inspected.

use af_engine::inspect::{Source, Suspicion};
use af_engine::json::{Document, Value};
use af_engine::mcp::{self, Kind, Message, RequestSummary};
use af_engine::policy::InspectionAction;
use af_engine::{Action, Decision, Direction, Event, Layer, Verdict};

use super::judging::{Judging, Later};
use super::{Delivery, Forward};
use af_guard::scorers::Classifier;
use af_guard::unscored;

impl<'a> Judging<'a> {
    pub(super) fn review(&mut self, message: Message<'a>, call: RequestSummary) -> Delivery {
        let (filtered, events) = mcp::filter(
            &self.judge,
            &self.conversation.guard.pins.of(&self.conversation.origin),
            &message,
        );
        for event in events {
            let about = self.event(&message, &call);
            let name = if event.name.is_empty() { about.name } else { event.name };
            self.record(Event {
                direction: about.direction,
                method: about.method,
                id: about.id,
                name,
                ..event
            });
        }
        if let Some(filtered) = filtered {
            let inspected = reread(&filtered, |message| self.inspect(message, &call)).flatten();
            return inspected.unwrap_or_else(|| Forward::Replace(filtered.into_bytes()).into());
        }
        let may_stop =
            self.judge.policy.inspection.action != InspectionAction::Flag || self.classifier(&message).is_some();
        if may_stop {
            return self.inspect(&message, &call).unwrap_or_default();
        }
        self.later.push(Later::Inspect(message, call));
        Delivery::default()
    }

    /// The classifier is asked about content, not about handshakes, lists or progress.
    pub(super) fn classifier(&self, message: &Message) -> Option<&'a Classifier> {
        let classifier = self
            .snapshot
            .classifier
            .as_deref()
            .filter(|_| self.judge.policy.inspection.enabled)?;
        let holders = [
            "content",
            "structuredContent",
            "contents",
            "messages",
            "result",
            "inputRequests",
        ];
        let holds_content = |body: Value| holders.iter().any(|key| body.get(key).is_some());
        message
            .result
            .or(message.params)
            .is_some_and(holds_content)
            .then_some(classifier)
    }

    /// Logs what is suspicious, and gives the delivery if the message may not go on as it is.
    pub(super) fn inspect(&self, message: &Message, call: &RequestSummary) -> Option<Delivery> {
        let settings = Some(&self.judge.policy.inspection).filter(|settings| settings.enabled)?;
        let source = mcp::source(call);
        let mut suspicion = mcp::inspect(source, message);
        let mut opinion = Event::default();
        let failure = self
            .classify(source, message, &mut suspicion, &mut opinion)
            .err()
            .map(|verdict| *verdict);
        let mut verdict = failure
            .clone()
            .unwrap_or_else(|| self.judge.suspected(&call.name, source, &suspicion));
        if verdict.action == Action::Allow {
            return None;
        }

        // Refusing a handshake or a list would take the whole server down, so those are redacted instead.
        let redacts =
            failure.is_none() && (settings.action == InspectionAction::Redact || source == Source::Description);
        let redacted = (verdict.action == Action::Block && redacts)
            .then(|| self.redacted(source, message, call))
            .flatten();
        if redacted.is_some() {
            verdict.detail.push_str(" It was redacted.");
        }
        let decision = if verdict.action == Action::Block {
            Decision::Blocked
        } else {
            Decision::Flagged
        };
        let Event {
            classifier,
            classifier_score,
            ..
        } = opinion;
        let mut event = Event {
            decision,
            classifier,
            classifier_score,
            ..self.event(message, call)
        };
        event.explain(&verdict);
        event.suspect(suspicion, settings.excerpt);
        self.record(event);

        let refusal = || {
            self.refuse(
                message.id.map(Value::raw),
                message.kind() != Kind::Response,
                call,
                &verdict,
            )
        };
        (decision == Decision::Blocked)
            .then(|| redacted.map_or_else(refusal, |text| Forward::Replace(text.into_bytes()).into()))
    }

    /// Adds the classifier's opinion to `suspicion`, and its name and value to `event`.
    fn classify(
        &self,
        source: Source,
        message: &Message,
        suspicion: &mut Suspicion,
        event: &mut Event,
    ) -> Result<(), Box<Verdict>> {
        let Some(classifier) = self.classifier(message) else {
            return Ok(());
        };
        let text = mcp::text(message);
        if text.trim().is_empty() {
            return Ok(());
        }
        let opinion = classifier
            .classify(source, &text)
            .map_err(|error| unscored(Layer::Inspection, &error.to_string()))?;
        suspicion.score += opinion.points;
        suspicion.can_block |= opinion.points > 0;
        suspicion.flags.extend(opinion.flags);
        event.classifier = opinion.provider;
        event.classifier_score = Some(opinion.value);
        Ok(())
    }

    /// None if the message is still suspicious afterwards, as when the text is in a key.
    fn redacted(&self, source: Source, message: &Message, call: &RequestSummary) -> Option<String> {
        let text = mcp::redact(source, message, self.conversation.guard.style());
        let is_clean = |rest: &Message| {
            self.judge
                .suspected(&call.name, source, &mcp::inspect(source, rest))
                .action
                < Action::Block
        };
        reread(&text, is_clean)?.then_some(text)
    }
}

fn reread<T>(edited: &str, work: impl FnOnce(&Message) -> T) -> Option<T> {
    let document = Document::parse(edited.as_bytes()).ok()?;
    Some(work(&Message::read(document.root(), Direction::ToClient).ok()?))
}
