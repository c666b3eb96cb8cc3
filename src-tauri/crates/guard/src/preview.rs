//! The verdict that something would get, remote scorers included. Nothing is run, asked or logged.

use af_engine::inspect::Source;
use af_engine::{Action, Layer, Subject, Verdict, roles};

use crate::incoming::Inspected;
use crate::{Guard, Origin, unscored};

impl Guard {
    /// Judges `command` as a call of the shell tool.
    pub fn preview_command(&self, server: &str, command: &str) -> Verdict {
        let snapshot = self.snapshot();
        let origin = Origin {
            server: server.into(),
            ..Origin::default()
        };
        let scope = self.scope(&origin);
        let judge = scope.judge(&snapshot.policy);
        let mut verdict = judge.evaluate(Subject::Command(command));
        let is_open = verdict.action < Action::Block && !command.trim().is_empty();
        match snapshot
            .scorer
            .as_ref()
            .filter(|_| is_open)
            .map(|scorer| scorer.score(command))
        {
            Some(Ok(score)) => {
                verdict.score = Some(score.value);
                verdict.tighten(judge.scored(roles::shell_tool_of(server), command, score));
            }
            Some(Err(error)) => verdict.tighten(unscored(Layer::Semantic, &error.to_string())),
            None => {}
        }
        verdict
    }

    /// Judges `text` as if `server` had sent it.
    pub fn preview_incoming(&self, server: &str, source: Source, text: &str) -> Inspected {
        let snapshot = self.snapshot();
        let origin = Origin {
            server: server.into(),
            ..Origin::default()
        };
        let scope = self.scope(&origin);
        let judge = scope.judge(&snapshot.policy);
        self.inspector(&snapshot, &judge).inspect_text(source, text)
    }
}
