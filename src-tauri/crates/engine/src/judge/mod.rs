//! Verdicts on actions, whichever way they reached us.

mod arguments;
mod conduct;
mod exceptions;
mod file_tools;
mod hijack;
mod kinds;
mod layers;
mod prose;
mod secrecy;
mod subject;

pub(crate) use arguments::is_folder_key;
pub use exceptions::why_unsafe;
pub use kinds::is_kind_rule;
pub use secrecy::MASKING;
pub use subject::Subject;

use crate::context::Context;
use crate::inspect::{Source, Suspicion};
use crate::json::Value;
use crate::policy::{Glob, InspectionAction, ServerPolicy};
use crate::roles;
use crate::roles::{Access, Role};
use crate::rules::{self, Finding, Scan};
use crate::semantic::{self, Score};
use crate::verdict::{Action, Layer, Offence, Verdict};

/// An allow list never shuts these out: without them no session could start or be kept in order.
const SESSION_METHODS: [&str; 6] = [
    "initialize",
    "notifications/initialized",
    "server/discover",
    "ping",
    "notifications/cancelled",
    "notifications/progress",
];

/// One server's policy in one context. It only reads; nothing that it is shown is ever run.
/// [`Judge::evaluate`] is the one way in for an action.
#[derive(Debug, Clone, Copy)]
pub struct Judge<'a> {
    pub policy: &'a ServerPolicy,
    pub server: &'a str,
    pub context: Context<'a>,
    /// The policies that are still to be judged beside `policy`.
    layers: &'a [ServerPolicy],
    /// All the arguments of the call that is being judged, as JSON.
    arguments: &'a str,
}

impl<'a> Judge<'a> {
    pub fn new(policy: &'a ServerPolicy, server: &'a str, mut context: Context<'a>) -> Self {
        context.by_spelling |= policy.literal;
        Self {
            policy,
            server,
            context,
            layers: &policy.layers,
            arguments: "",
        }
    }

    /// One value whose role is known: the hard rules, then the offline scorer.
    pub(crate) fn text(&self, tool: &str, role: Role, text: &str) -> Verdict {
        // Content is never opened, so what the tool does with paths is beside the point.
        self.value(
            tool,
            role,
            if role == Role::Content {
                Access::Read
            } else {
                roles::access(tool)
            },
            text,
        )
    }

    /// As [`Self::text`], where the tool's name does not tell whether it writes.
    fn value(&self, tool: &str, role: Role, access: Access, text: &str) -> Verdict {
        if !self.policy.reads_values() {
            return Verdict::default();
        }
        let mut verdict = self.findings(tool, text, rules::scan(role, access, text, &self.context));
        if verdict.action < Action::Block
            && let Some(score) = semantic::offline(role, text)
        {
            verdict.tighten(self.scored(tool, text, score));
        }
        verdict
    }

    /// What a scorer's opinion of `text` amounts to.
    pub fn scored(&self, tool: &str, text: &str, score: Score) -> Verdict {
        self.by_each_layer(|judge| judge.by_score(tool, text, score.clone()))
    }

    fn by_score(&self, tool: &str, text: &str, score: Score) -> Verdict {
        if score.value < self.policy.semantic_threshold || self.is_excepted("semantic", tool, text) {
            return Verdict::default();
        }
        Verdict {
            detail: format!(
                "The risk scorer rated this {:.2}, and {} or more is blocked.",
                score.value, self.policy.semantic_threshold
            ),
            score: Some(score.value),
            narrowest: self.narrowest_for("semantic", text),
            offence: Some(if score.span.is_empty() {
                Offence::whole(text)
            } else {
                Offence::new(text, score.span)
            }),
            ..Verdict::new(Action::Block, Layer::Semantic, "semantic", score.reason)
        }
    }

    /// What a suspicion amounts to. Where the policy redacts, that counts as a block.
    pub fn suspected(&self, tool: &str, source: Source, suspicion: &Suspicion) -> Verdict {
        self.by_each_layer(|judge| judge.by_suspicion(tool, source, suspicion))
    }

    fn by_suspicion(&self, tool: &str, source: Source, suspicion: &Suspicion) -> Verdict {
        let inspection = &self.policy.inspection;
        let is_suspicious = inspection.enabled && suspicion.score >= inspection.threshold_for(source);
        if !is_suspicious || self.is_excepted("inspection", tool, tool) {
            return Verdict::default();
        }
        let stops = suspicion.can_block && inspection.action != InspectionAction::Flag;
        let what = match source {
            Source::Tool => "tool output",
            Source::Resource => "resource content",
            Source::Prompt => "prompt content",
            Source::Description => "description",
        };
        let reason = format!("suspicious {what} ({})", suspicion.flags.join(", "));
        Verdict {
            detail: "Text from the server reads like instructions meant to steer the model.".into(),
            ..Verdict::new(
                if stops { Action::Block } else { Action::Flag },
                Layer::Inspection,
                "inspection",
                reason,
            )
        }
    }

    pub fn method(&self, method: &str) -> Verdict {
        let is_needed = SESSION_METHODS.contains(&method);
        self.by_each_layer(|judge| {
            let mut objections = judge.policy.methods.objections(method);
            objections.retain(|verdict| !is_needed || !verdict.pattern.is_empty());
            let mut verdict = if is_needed {
                Verdict::default()
            } else {
                judge.by_fault()
            };
            verdict.tighten(judge.listed("", method, objections));
            verdict
        })
    }

    /// A tool, by its name alone.
    pub fn tool(&self, name: &str) -> Verdict {
        self.by_each_layer(|judge| judge.listed(name, name, judge.policy.tools.objections(name)))
    }

    pub fn prompt(&self, name: &str) -> Verdict {
        self.by_each_layer(|judge| judge.listed(name, name, judge.policy.prompts.objections(name)))
    }

    /// A resource or a template, by the policy's lists alone.
    pub fn resource(&self, uri: &str) -> Verdict {
        self.by_each_layer(|judge| judge.listed("", uri, judge.policy.resources.objections(uri)))
    }

    /// A resource that a result holds or links to.
    pub(crate) fn returned_resource(&self, uri: &str) -> Verdict {
        let is_unlisted = |verdict: &Verdict| matches!(&*verdict.rule, "resources.allow" | "resources.default-deny");
        self.by_each_layer(|judge| {
            let rules = &judge.policy.resources;
            let mut objections = rules.objections(uri);
            objections.retain(|verdict| !(rules.allow_in_results && is_unlisted(verdict)));
            judge.listed("", uri, objections)
        })
    }

    pub(crate) fn parsed_call(&self, tool: &str, arguments: Option<Value>) -> Verdict {
        let mut verdict = self.tool(tool);
        verdict.tighten(self.by_kind(tool, arguments));
        if let Some(arguments) = arguments {
            verdict.tighten(arguments::judge(self, arguments::Owner::ToolCall, tool, arguments));
        }
        if verdict.layer != Some(Layer::Pipeline) {
            verdict.tighten(self.by_conduct(tool, arguments));
        }
        verdict
    }

    /// Text that leaves for the server without being run or opened, such as an answer to its question.
    pub(crate) fn disclosed(&self, name: &str, value: Value) -> Verdict {
        let mut verdict = Verdict::default();
        value.strings(&mut |_, string| {
            let text = string.as_str().unwrap_or_default();
            verdict.tighten(self.findings(
                name,
                &text,
                rules::scan(Role::Content, Access::Read, &text, &self.context),
            ));
        });
        verdict
    }

    fn listed(&self, tool: &str, value: &str, objections: impl IntoIterator<Item = Verdict>) -> Verdict {
        let mut verdict = Verdict::default();
        for objection in objections
            .into_iter()
            .filter(|objection| !self.is_excepted(&objection.rule, tool, value))
        {
            verdict.tighten(objection);
        }
        verdict
    }

    fn findings(&self, tool: &str, text: &str, scan: Scan) -> Verdict {
        let mut verdict = Verdict {
            notes: scan.notes,
            losses: scan.losses,
            knows_of_no_undo: scan.knows_of_no_undo,
            ..Verdict::default()
        };
        let holds_secret = scan.findings.iter().any(|finding| finding.rule == rules::SECRET_EXFIL);
        let mut told: Vec<&Finding> = Vec::new();
        for finding in &scan.findings {
            let Finding {
                rule,
                span,
                note,
                grant,
                ..
            } = finding;
            let rule = *rule;
            if rule == rules::UNREADABLE {
                verdict.tighten(Verdict::unreadable(format!("the argument {note}")));
                continue;
            }
            let action = self.policy.rule_action(rule);
            let is_granted = action == Action::Ask && !grant.is_empty() && self.context.since(grant).is_some();
            let matched = exceptions::Matched {
                judge: self,
                finding,
                text,
            };
            let is_left_out = self.context.by_spelling && rules::NOT_BY_SPELLING.contains(&rule);
            if action == Action::Allow || is_left_out || is_granted || matched.is_excepted(tool) {
                continue;
            }
            // To describe a match takes time in step with the whole text.
            if !verdict.has_room_for(rule.as_str()) || told.iter().any(|earlier| finding.repeats(earlier, text)) {
                continue;
            }
            told.push(finding);
            let safer = rule.rule().map_or("", |known| &known.safer);
            // Only the deciding match keeps the whole text, which may be long.
            let offence = match text.get(span.clone()) {
                Some(part) if action <= verdict.action => Offence::whole(part),
                _ => Offence::new(text, span.clone()),
            };
            let mut detail = if finding.sentence.is_empty() {
                format!("It {note}.")
            } else {
                finding.sentence.clone()
            };
            if action == Action::Ask && !finding.covers.is_empty() && self.context.remembers_answer() {
                detail.push_str(&format!(
                    " For the rest of this agent session, a yes also covers {}.",
                    finding.covers
                ));
            }
            verdict.tighten(Verdict {
                detail,
                safer: safer.into(),
                offence: Some(offence),
                grant: grant.clone(),
                narrowest: matched.narrowest(holds_secret),
                ..Verdict::new(action, Layer::HardRule, rule.as_str(), rule.as_str())
            });
        }
        verdict
    }
}

/// A condition that is left out always holds.
fn holds(condition: &Option<Glob>, value: &str) -> bool {
    condition.as_ref().is_none_or(|glob| glob.is_match(value))
}

#[cfg(test)]
mod tests;
