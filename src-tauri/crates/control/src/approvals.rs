//! What the user decides: held actions and withheld tools.

use af_store::Pin;
use serde_json::Value;

use crate::Control;
use crate::api::{Answer, Diff, Failure, FailureKind, Prompt, WithheldTool};
use crate::background::Change;
use crate::failure::Result;
use crate::text::revision;

impl Control {
    pub fn prompts(&self) -> Result<Vec<Prompt>> {
        Ok(self.questions.prompts())
    }

    /// Answers a prompt. This is not a `Request`, so that only the app's own window can reach it.
    /// If "always" cannot be saved, the prompt stays for another answer.
    pub fn answer(&self, id: u64, answer: Answer) -> Result<()> {
        let gone = || Failure::not_found("That call is no longer waiting: it timed out or was cancelled");
        if answer == Answer::Always {
            let exemption = self
                .questions
                .exemption(id)
                .ok_or_else(gone)?
                .map_err(Failure::invalid)?;
            self.save_exemption(&exemption)?;
        }
        if self.questions.settle(id, answer) || answer == Answer::Always {
            Ok(())
        } else {
            Err(gone())
        }
    }

    pub fn withheld(&self) -> Result<Vec<WithheldTool>> {
        let describe = |pin: Pin| WithheldTool {
            diff: Diff::between(&readable(pin.definition.as_deref()), &readable(pin.pending.as_deref())),
            revision: revision(pin.pending.unwrap_or_default()),
            server: pin.server,
            tool: pin.tool,
            reason: pin.reason,
        };
        Ok(self.db()?.withheld()?.into_iter().map(describe).collect())
    }

    pub fn accept_tool(&self, server: String, tool: String, seen: String) -> Result<()> {
        self.check_policy_writable()?;
        let db = self.db()?;
        let pending = db
            .pins(&server)?
            .into_iter()
            .find(|pin| pin.tool == tool)
            .and_then(|pin| pin.pending);
        let pending = pending.ok_or_else(|| Failure::not_found("That tool is no longer withheld"))?;
        if revision(&pending) != seen || !db.accept_pin(&server, &tool, &pending)? {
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
        self.services.feed.ring(Change::Log);
        Ok(())
    }
}

fn readable(definition: Option<&str>) -> String {
    let Some(json) = definition else { return String::new() };
    let pretty = serde_json::from_str::<Value>(json).map_or_else(|_| json.to_owned(), |value| format!("{value:#}"));
    format!("{}\n", af_engine::secrets::mask(&pretty))
}
