//! A verdict as `check` prints it, with its secrets masked.

use af_control::visible;
use af_engine::inspect::Suspicion;
use af_engine::{Action, Authority, Layer, Offence, Verdict};
use af_store::{scrub_text, scrub_verdict};
use serde::Serialize;
use serde_json::Number;

/// The most characters shown on each side of the offending part, and of the part itself.
const CONTEXT: usize = 30;
const MARKED: usize = 120;

#[derive(Serialize)]
pub(super) struct Report {
    pub decision: Action,
    layer: Option<Layer>,
    rule: Option<String>,
    #[serde(rename = "decidedBy", skip_serializing_if = "Authority::is_user")]
    decided_by: Authority,
    /// A scorer's risk, from 0 to 1, for a command; the suspicion's points for a text.
    score: Option<Number>,
    #[serde(skip_serializing_if = "String::is_empty")]
    reason: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    detail: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    safer: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pattern: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    offence: Option<Offence>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    flags: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    excerpt: String,
    /// The secrets that the model would not see.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    masked: Vec<String>,
    /// Every match beside the deciding one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    also: Vec<Report>,
}

impl Report {
    pub fn new(mut verdict: Verdict, suspicion: Option<Suspicion>) -> Self {
        scrub_verdict(&mut verdict);
        let Verdict {
            action,
            layer,
            decided_by,
            rule,
            reason,
            detail,
            safer,
            pattern,
            score,
            offence,
            also,
            ..
        } = verdict;
        let points = suspicion.as_ref().map(|suspicion| suspicion.score.into());
        let Suspicion { flags, mut excerpt, .. } = suspicion.unwrap_or_default();

        scrub_text(&mut excerpt);
        let rule = (!rule.is_empty()).then_some(rule);
        let score = points.or(score.and_then(Number::from_f64));
        Self {
            decision: action,
            decided_by,
            layer,
            rule,
            score,
            reason,
            detail,
            safer,
            pattern,
            offence,
            flags,
            excerpt,
            masked: Vec::new(),
            also: also.into_iter().map(|found| Self::new(found, None)).collect(),
        }
    }

    pub fn with_masked(self, masked: Vec<String>) -> Self {
        Self { masked, ..self }
    }

    pub fn unreadable(cause: String) -> Self {
        Self::new(Verdict::unreadable(cause), None)
    }

    /// For a person at a terminal.
    pub fn explanation(&self) -> String {
        let cause = self
            .layer
            .map(|layer| format!(" [{}]: {}", layer.as_str(), visible(&self.reason)));
        let score = self.score.as_ref().map(|score| format!(" (score={score})"));
        let headline = [
            self.decision.as_str().to_uppercase(),
            cause.unwrap_or_default(),
            score.unwrap_or_default(),
        ];
        let mut lines = vec![headline.concat()];
        lines.extend(self.offence.as_ref().map(underlined));
        let masked = self.masked.join(", ");
        let decided_by = match self.decided_by {
            Authority::User => String::new(),
            other => other.policy_name().into(),
        };
        let notes = [
            ("Masked", &masked),
            ("Near", &self.excerpt),
            ("Why", &self.detail),
            ("Pattern", &self.pattern),
            ("Decided by", &decided_by),
            ("Safer", &self.safer),
        ];
        let notes = notes.into_iter().filter(|(_, note)| !note.is_empty());
        lines.extend(notes.map(|(label, note)| format!("{label}: {}", visible(note))));
        lines.extend(self.also.iter().map(|found| format!("\nAlso {}", found.explanation())));
        lines.join("\n")
    }
}

/// The line on which the offending part starts, with carets below that part.
fn underlined(offence: &Offence) -> String {
    let before = visible(offence.before.rsplit('\n').next().unwrap_or_default());
    let before = match before.char_indices().nth_back(CONTEXT) {
        Some((cut, _)) => format!("…{}", &before[cut..]),
        None => before,
    };
    let marked = head(&visible(&offence.marked), MARKED);
    let after = head(&visible(offence.after.lines().next().unwrap_or_default()), CONTEXT);
    let indent = " ".repeat(before.chars().count());
    let carets = "^".repeat(marked.chars().count().max(1));
    format!("  {before}{marked}{after}\n  {indent}{carets}")
}

fn head(text: &str, length: usize) -> String {
    text.char_indices()
        .nth(length)
        .map_or_else(|| text.into(), |(cut, _)| format!("{}…", &text[..cut]))
}
