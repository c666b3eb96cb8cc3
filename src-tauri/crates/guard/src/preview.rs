//! The verdict that something would get, remote scorers included. Nothing is run, asked or logged.

use af_engine::inspect::{Source, Suspicion};

use af_engine::{Action, Layer, Subject, Verdict, roles};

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
    pub fn preview_incoming(&self, server: &str, source: Source, text: &str) -> (Verdict, Suspicion) {
        let snapshot = self.snapshot();
        let origin = Origin {
            server: server.into(),
            ..Origin::default()
        };
        let scope = self.scope(&origin);
        let judge = scope.judge(&snapshot.policy);
        let (verdict, mut suspicion) = judge.incoming(source, text);
        let is_content = judge.policy.inspection.enabled && source != Source::Description && !text.trim().is_empty();
        match snapshot
            .classifier
            .as_ref()
            .filter(|_| is_content)
            .map(|classifier| classifier.classify(source, text))
        {
            Some(Ok(opinion)) => {
                suspicion.score += opinion.points;
                suspicion.can_block |= opinion.points > 0;
                suspicion.flags.extend(opinion.flags);
                (judge.suspected("", source, &suspicion), suspicion)
            }
            Some(Err(error)) => (unscored(Layer::Inspection, &error.to_string()), suspicion),
            None => (verdict, suspicion),
        }
    }
}
