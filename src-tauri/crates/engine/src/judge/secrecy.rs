//! What a call does with secrets: sends one, prints one where it cannot be masked, or overwrites one with its mask.

use super::Judge;
use crate::calls::{CallKind, Conduct};
use crate::context::{Location, Reach, Replaceable};
use crate::json::Value;
use crate::rules::{Finding, SECRET_EXFIL, SECRET_LEAK};
use crate::secrets::{self, placeholder_in};
use crate::verdict::{Action, Layer, Offence, Verdict};

/// The rule of what masking does: in events, and for exceptions.
pub const MASKING: &str = "masking";

pub(super) fn judge(judge: &Judge, tool: &str, arguments: Value, conduct: &Conduct) -> Verdict {
    let mut verdict = overwriting(judge, tool, arguments, conduct);
    if judge.context.by_spelling {
        return verdict;
    }
    let uses_network = conduct.kinds.has(CallKind::Sends) || conduct.kinds.has(CallKind::BringsIn);
    let known = judge
        .context
        .known_secrets(if uses_network { Reach::Project } else { Reach::Near });
    let mut longest = std::borrow::Cow::Borrowed("");
    arguments.strings(&mut |_, string| {
        let text = string.as_str().unwrap_or_default();
        let found = known.find(&text);
        if !found.is_empty() {
            // The rules have reported those of a well-known format already.
            let mut reported = secrets::credentials(&text);
            reported.sort_by_key(|credential| credential.span.start);
            let is_new = |start: usize| {
                let before = reported.partition_point(|credential| credential.span.start <= start);
                reported[..before]
                    .last()
                    .is_none_or(|credential| credential.span.end <= start)
            };
            let findings = found
                .into_iter()
                .filter(|(span, _)| is_new(span.start))
                .map(|(span, secret)| Finding::new(SECRET_EXFIL, span, format!("holds the value of ${}", secret.name)));
            verdict.tighten(judge.findings(tool, &text, findings.collect::<Vec<_>>().into()));
        }
        if text.len() > longest.len() {
            longest = text;
        }
    });
    let command = arguments.get_str("command").unwrap_or(longest);
    if conduct.uploads_secret {
        let note = "uploads the environment, or a credential that it has printed";
        let finding = Finding::new(SECRET_EXFIL, 0..command.len(), note);
        verdict.tighten(judge.findings(tool, &command, vec![finding].into()));
    }
    let is_unmaskable = match judge.context.results {
        Replaceable::Always => false,
        Replaceable::UnlessFailed => conduct.may_fail_after_printing,
        Replaceable::Never => true,
    };
    if conduct.prints_secret && is_unmaskable {
        verdict.tighten(judge.unmaskable(tool, &command));
    }
    verdict
}

impl Judge<'_> {
    /// The verdict on a call, spelt `text`, whose result would hold a secret that the host cannot mask.
    pub fn unmaskable(&self, tool: &str, text: &str) -> Verdict {
        self.by_each_layer(|judge| judge.by_unmaskable(tool, text))
    }

    fn by_unmaskable(&self, tool: &str, text: &str) -> Verdict {
        if self.context.by_spelling || !self.policy.masking.covers(tool) {
            return Verdict::default();
        }
        let when = match self.context.results {
            Replaceable::UnlessFailed => "once the command fails",
            _ => "in this tool's result",
        };
        let finding = Finding {
            sentence: format!("It prints a secret, which this host cannot mask {when}."),
            ..Finding::new(SECRET_LEAK, 0..text.len(), "prints a secret")
        };
        let mut verdict = self.findings(tool, text, vec![finding].into());
        verdict.safer = "Use a secret by its variable, without printing it. Leave .env files out of a search.".into();
        verdict
    }
}

/// A placeholder that is written back would take the place of the value that it stood for.
fn overwriting(judge: &Judge, tool: &str, arguments: Value, conduct: &Conduct) -> Verdict {
    let is_its_concern = judge.policy.authority.is_user() || judge.policy.masking.covers(tool);
    if !conduct.kinds.changes() || !is_its_concern {
        return Verdict::default();
    }
    let facts = judge.context.facts;
    let given = placeholder_in(arguments.raw()).map(|span| arguments.raw()[span].to_owned());
    // A copy that was written with placeholders may be moved over the original.
    let copied = || {
        let sources = conduct.read_files.iter().filter(|_| !conduct.written_files.is_empty());
        let mut texts = sources.take(8).filter_map(|file| facts.text(file));
        texts.find_map(|text| Some(text[placeholder_in(&text)?].to_owned()))
    };
    let is_given = given.is_some();
    let Some(placeholder) = given.or_else(copied) else {
        return Verdict::default();
    };
    let known = judge.context.known_secrets(Reach::Project);
    let holds_secret = |file: &String| match facts.text(file) {
        Some(text) => !known.all_in(&text).is_empty(),
        // It is too large to read, or is no plain file.
        None => is_given && !facts.is_absent(file) && !conduct.runs_code,
    };
    let is_remote = judge.context.location == Location::Elsewhere && !conduct.written_files.is_empty();
    let is_unseen = is_given && (conduct.writes_unseen || is_remote);
    let overwrites = is_unseen || conduct.written_files.iter().any(holds_secret);
    if !overwrites || judge.is_excepted(MASKING, tool, &placeholder) {
        return Verdict::default();
    }
    Verdict {
        detail: "It would write a placeholder where the real secret is. You were shown it in place of that value."
            .into(),
        safer: "Change only the lines that need changing, and leave each masked value as it is.".into(),
        offence: Some(Offence::whole(&placeholder)),
        narrowest: judge.narrowest_for(MASKING, &placeholder),
        ..Verdict::new(Action::Block, Layer::HardRule, MASKING, "placeholder over a secret")
    }
}
