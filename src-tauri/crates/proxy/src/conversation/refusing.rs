//! The replies to what is blocked or cannot be read.

use af_engine::json::{JsonError, Skimmer, Value};
use af_engine::mcp::{self, Malformed, RequestSummary};
use af_engine::{Decision, Direction, Event, Verdict};

use super::judging::Judging;
use super::{Delivery, Forward};

impl Judging<'_> {
    /// A refused request is answered in its receiver's place, and a refused response is replaced.
    pub fn refuse(&self, id: Option<&str>, has_method: bool, call: &RequestSummary, verdict: &Verdict) -> Delivery {
        let refusal = id.map(|id| mcp::refusal(id, call, verdict, self.conversation.guard.style()).into_bytes());
        match refusal {
            Some(refusal) if !has_method => Forward::Replace(refusal).into(),
            reply => Delivery {
                reply,
                ..Forward::Nothing.into()
            },
        }
    }

    pub fn malformed(&self, value: Value, malformed: &Malformed, verdict: Verdict) -> Delivery {
        let id = value.get("id").filter(|id| !id.is_object() && !id.is_array());
        let call = value
            .get_str("method")
            .map(|method| RequestSummary::new(&method, value.get("params")));
        match malformed {
            Malformed::NotJsonRpc => self.not_understood(verdict, None, None),
            _ => self.not_understood(
                verdict,
                id.map(Value::raw),
                call.or_else(|| value.get("method").map(|_| RequestSummary::default())),
            ),
        }
    }

    pub fn unreadable(&self, error: &JsonError, is_blank: bool, skimmer: &Skimmer) -> Delivery {
        let verdict = Verdict::unreadable(error.to_string());
        let delivery = match is_blank {
            true => Forward::Nothing.into(),
            false => self.not_understood(
                verdict,
                skimmer.id(),
                skimmer.has_method().then(RequestSummary::default),
            ),
        };
        self.by_mode(delivery)
    }

    /// Refuses what we cannot read, and sees to it that nobody waits for it in vain. `call` is none for a response.
    fn not_understood(&self, verdict: Verdict, id: Option<&str>, call: Option<RequestSummary>) -> Delivery {
        let has_method = call.is_some();
        let answered = || {
            let id = af_engine::json::Document::parse(id?.as_bytes()).ok()?;
            self.conversation.pending().take(id.root())
        };
        let call = match (call, self.direction) {
            (Some(call), _) => call,
            (None, Direction::ToServer) => RequestSummary::default(),
            (None, Direction::ToClient) => match answered() {
                Some(call) => call,
                None => {
                    return Delivery {
                        is_stray: true,
                        ..Forward::Nothing.into()
                    };
                }
            },
        };
        if self.snapshot.on {
            let method = call.method.clone();
            let name = call.name.clone();
            let id = id.unwrap_or_default().trim_matches('"').to_owned();
            let mut event = Event {
                direction: self.direction,
                decision: Decision::Blocked,
                method,
                name,
                id,
                ..Event::default()
            };
            event.explain(&verdict);
            self.record(event);
        }
        match id {
            None if self.direction == Direction::ToServer => {
                self.refuse(Some("null"), true, &RequestSummary::default(), &verdict)
            }
            _ => self.refuse(id, has_method, &call, &verdict),
        }
    }
}
