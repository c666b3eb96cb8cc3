//! Lets a logged, stopped call pass next time.

use af_engine::{Approval, Decision, Direction, Event, Transport};
use af_store::once::{self, Objections};

use crate::Control;
use crate::api::Failure;
use crate::editing::{Exemption, logged_verdict};
use crate::failure::Result;
use crate::sessions::project_of;

/// An exception that was made for the user.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Allowed {
    /// What it lets through, for a person.
    pub sentence: String,
    /// One line for each of the call's matches, as the policy would hold it under `exceptions`.
    pub exceptions: Vec<String>,
}

/// These are no `Request`s: no route lets a stopped call pass.
impl Control {
    /// Lifts what stopped the call for its next try within an hour. The policy stays as it is.
    pub fn allow_once(&self, seq: i64) -> Result<Allowed> {
        let event = self.stopped_call(seq)?;
        let exemption = Exemption::lifting_once(&logged_verdict(&event), &event.server, &event.method, &event.name);
        let exemption = exemption.map_err(Failure::invalid)?;
        let is_call = event.direction == Direction::ToServer && event.transport != Transport::Egress;
        let objections = Objections::to(&event, &logged_verdict(&event)).filter(|_| is_call);
        let objections =
            objections.ok_or_else(|| Failure::invalid("Only a call can be allowed once. Use --project"))?;
        once::allow(&self.home, objections)?;
        self.record("allow", format!("Event {seq} was allowed once. {exemption}"), true);
        Ok(Allowed::by(&exemption))
    }

    /// Writes the exceptions into the policy, held to the call's project.
    pub fn allow_in_project(&self, seq: i64) -> Result<Allowed> {
        let event = self.stopped_call(seq)?;
        let exemption = Exemption::lifting(&logged_verdict(&event), &event.server, &event.method, &event.name)
            .map_err(Failure::invalid)?
            .held_to_project(&project_of(&event.folder).unwrap_or_default())
            .map_err(|reason| Failure::invalid(format!("{reason}. Use --once")))?;
        self.save_exemption(&exemption)?;
        Ok(Allowed::by(&exemption))
    }

    fn stopped_call(&self, seq: i64) -> Result<Event> {
        let event = self.event(seq)?;
        let event = event.ok_or_else(|| Failure::not_found(format!("The log has no event {seq}")))?;
        let was_stopped = matches!(event.decision, Decision::Blocked | Decision::WouldBlock);
        if !was_stopped && event.approval.is_none_or(|approval| approval == Approval::Withdrawn) {
            return Err(Failure::invalid(format!(
                "Event {seq} was not stopped, so there is nothing to allow"
            )));
        }
        Ok(event)
    }
}

impl Allowed {
    fn by(exemption: &Exemption) -> Self {
        Self {
            sentence: exemption.to_string(),
            exceptions: exemption.lines(),
        }
    }
}
