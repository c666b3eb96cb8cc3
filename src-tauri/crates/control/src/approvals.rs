//! What the user decides: held actions and withheld tools.

use af_store::Pin;
use serde_json::Value;

use crate::Control;
use crate::api::{Answer, Diff, Failure, FailureKind, Prompt, WithheldTool};
use crate::background::Change;
use crate::failure::Result;
use crate::text::revision;

impl Control {
    /// Makes this process the one that is asked about held calls. It fails while another is.
    pub fn take_questions(&self) -> Result<()> {
        self.questions.open(&self.home).map_err(Failure::failed)
    }

    pub fn prompts(&self) -> Result<Vec<Prompt>> {
        Ok(self.questions.prompts())
    }

    /// Answers a prompt. This is not a `Request`, so that only the app's own window and `watch` can reach it.
    /// If its exception cannot be saved, the prompt stays for another answer.
    pub fn answer(&self, id: u64, answer: Answer) -> Result<()> {
        let gone = || Failure::not_found("That call is no longer waiting: it timed out or was cancelled");
        let writes_exception = matches!(answer, Answer::Project | Answer::Always);
        if writes_exception {
            let exemption = self
                .questions
                .exemption(id, answer)
                .ok_or_else(gone)?
                .map_err(Failure::invalid)?;
            self.save_exemption(&exemption)?;
        }
        if self.questions.settle(id, answer) || writes_exception {
            Ok(())
        } else {
            Err(gone())
        }
    }

    pub fn withheld(&self) -> Result<Vec<WithheldTool>> {
        let describe = |pin: Pin| WithheldTool {
            diff: Diff::between(&readable(pin.definition.as_deref()), &readable(pin.pending.as_deref())),
            revision: revision_of(&pin),
            host: Some(pin.host).filter(|host| host != Pin::ANY_HOST).unwrap_or_default(),
            server: pin.server,
            tool: pin.tool,
            reason: pin.reason,
        };
        Ok(self.db()?.withheld()?.into_iter().map(describe).collect())
    }

    pub fn accept_tool(&self, server: String, tool: String, seen: String) -> Result<()> {
        self.check_policy_writable()?;
        let db = self.db()?;
        let mut waiting = db.withheld()?;
        waiting.retain(|pin| pin.server == server && pin.tool == tool);
        if waiting.is_empty() {
            return Err(Failure::not_found("That tool is no longer withheld"));
        }
        let reviewed = waiting.iter().find(|pin| revision_of(pin) == seen);
        if !reviewed.map_or(Ok(false), |pin| db.accept_pin(pin))? {
            return Err(Failure::new(
                FailureKind::Conflict,
                "The tool has changed again. Review the new definition",
            ));
        }
        self.record(
            "accept",
            format!("The definition of {tool} on {server} was accepted"),
            false,
        );
        self.background.home_watcher.notify(Change::Log);
        Ok(())
    }
}

/// Another host's server of the same name may wait with the same definition.
fn revision_of(pin: &Pin) -> String {
    revision(format!("{}\n{}", pin.host, pin.pending.as_deref().unwrap_or_default()))
}

fn readable(definition: Option<&str>) -> String {
    let Some(json) = definition else { return String::new() };
    let pretty = serde_json::from_str::<Value>(json).map_or_else(|_| json.to_owned(), |value| format!("{value:#}"));
    format!("{}\n", af_engine::secrets::mask(&pretty))
}
