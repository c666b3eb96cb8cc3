//! What a draft would have changed about recent traffic, and what the log cannot tell of that.

use std::collections::{BTreeSet, HashMap};

use std::sync::Arc;

use af_engine::paths::Machine;
use af_engine::policy::server_id;
use af_engine::rules::RuleId;
use af_engine::{Action, Direction, Event, Layer, Policy, Verdict};
use af_store::Filter;

use super::replay::{RECENT_CALLS, is_call, is_replayable};
use crate::Control;
use crate::api::{Impact, ImpactRow};
use crate::editing::{Difference, differences};
use crate::failure::Result;
use crate::team::with_administrators;
use crate::text::{counted, grouped};

const MAX_ROWS: usize = 200;
/// What a server may ask of its client. The policy's `methods` judge these too.
const SERVER_REQUESTS: [&str; 3] = ["sampling/createMessage", "elicitation/create", "roots/list"];
/// A replay shows all that these keys do.
const ON_NAMES: [&str; 5] = ["version", "metadata", "methods", "tools", "prompts"];
/// It shows what these do to a call whose arguments were logged whole.
const ON_ARGUMENTS: [&str; 8] = [
    "rules",
    "arguments",
    "roles",
    "kinds",
    "tool_kinds",
    "exceptions",
    "semantic",
    "literal",
];

struct Comparison<'a> {
    control: &'a Control,
    machine: Machine,
    saved: Arc<Policy>,
    draft: Arc<Policy>,
    /// Has every built-in rule on, and no exception.
    default: Arc<Policy>,
    differences: Vec<Difference>,
    /// Calls that a changed exception may or may not fit.
    unsure: usize,
}

impl Control {
    pub fn impact(&self, yaml: String) -> Result<Impact> {
        let saved = self.saved_policy().ok();
        let saved_text = saved.as_ref().map(|_| self.policy_file().yaml).unwrap_or_default();
        let mut comparison = Comparison {
            control: self,
            machine: self.machine(),
            saved: with_administrators(saved.unwrap_or_default()),
            draft: with_administrators(Policy::parse(&yaml)?),
            default: with_administrators(Policy::default()),
            differences: differences(&saved_text, &yaml),
            unsure: 0,
        };
        let mut impact = Impact::default();
        let mut by_method = HashMap::new();
        let mut stopped_methods = BTreeSet::new();
        self.each_event(&Filter::default(), |event| {
            if is_call(&event) {
                impact.calls += 1;
                impact.inexact += usize::from(event.inexact);
                if let Some((before, after)) = comparison.change(&event) {
                    *match after.action {
                        Action::Block => &mut impact.blocked,
                        Action::Ask => &mut impact.asked,
                        Action::Allow | Action::Flag => &mut impact.allowed,
                    } += 1;
                    add_row(&mut impact, event, before, after);
                }
            } else if is_replayable(&event) || is_server_request(&event) {
                let key = [&event.host, &event.server, &event.method].map(String::clone);
                let change = by_method.entry(key).or_insert_with(|| comparison.change(&event));
                if let Some((before, after)) = change.clone() {
                    impact.handshakes += 1;
                    stopped_methods.extend(after.action.stops().then(|| event.method.clone()));
                    add_row(&mut impact, event, before, after);
                }
            }
            impact.calls < RECENT_CALLS
        })?;
        let mut sentences = comparison.not_replayed(impact.inexact);
        impact.partial = !sentences.is_empty();
        sentences.extend(about_handshakes(impact.handshakes, stopped_methods));
        sentences.extend(about_calls(&impact));
        impact.sentence = sentences.join(" ");
        Ok(impact)
    }
}

impl Comparison<'_> {
    /// The action under the saved policy and the verdict under the draft, if one of them stops what the other does not.
    fn change(&mut self, event: &Event) -> Option<(Action, Verdict)> {
        let mut before = self.judge(&self.saved, event);
        let mut after = self.judge(&self.draft, event);
        for rule in self.rules_beyond_replay(event) {
            let policies =
                [&self.saved, &self.draft].map(|policy| policy.for_server(&server_id(&event.host, &event.server)));
            let mut exceptions = policies.iter().flat_map(|policy| &policy.exceptions);
            if exceptions.any(|exception| exception.rule == rule.as_str()) {
                let is_changed = |difference: &Difference| difference.rule().as_deref() == Some(rule.as_str());
                self.unsure += usize::from(!event.inexact && self.differences.iter().any(is_changed));
                continue;
            }
            for (verdict, policy) in [&mut before, &mut after].into_iter().zip(policies) {
                verdict.tighten(Verdict::new(
                    policy.rule_action(rule),
                    Layer::HardRule,
                    rule.as_str(),
                    rule.as_str(),
                ));
            }
        }
        let matters = before.action != after.action && (before.action.stops() || after.action.stops());
        matters.then_some((before.action, after))
    }

    /// The built-in rules that matched at the time on what the log does not keep: a secret, the disk or the session.
    fn rules_beyond_replay(&self, event: &Event) -> BTreeSet<RuleId> {
        let others = event.also.iter().map(|found| (found.layer, &found.rule));
        let mut logged: BTreeSet<RuleId> = others
            .chain([(event.layer, &event.policy_rule)])
            .filter(|(layer, _)| *layer == Some(Layer::HardRule))
            .filter_map(|(_, rule)| rule.parse().ok())
            .collect();
        if !logged.is_empty() {
            let again = self.judge(&self.default, event);
            logged.retain(|rule| again.matches().all(|found| found.rule != rule.as_str()));
        }
        logged
    }

    fn judge(&self, policy: &Arc<Policy>, event: &Event) -> Verdict {
        self.control.judge_under(policy, &self.machine, event)
    }

    fn changes_inspection(&self) -> bool {
        let sections = self
            .saved
            .document()
            .servers
            .keys()
            .chain(self.draft.document().servers.keys());
        let mut servers = sections.map(String::as_str).chain([""]);
        servers.any(|server| self.saved.for_server(server).inspection != self.draft.for_server(server).inspection)
    }

    fn not_replayed(&self, inexact: usize) -> Vec<String> {
        let mut keys: BTreeSet<_> = self
            .differences
            .iter()
            .filter_map(|found| found.keys().first())
            .cloned()
            .collect();
        let mut sentences = Vec::new();
        let reads_arguments = ON_ARGUMENTS.iter().any(|key| keys.contains(*key));
        keys.retain(|key| !ON_NAMES.contains(&key.as_str()) && !ON_ARGUMENTS.contains(&key.as_str()));
        if !self.changes_inspection() {
            keys.remove("inspection");
        }
        keys.extend(
            self.differences
                .iter()
                .filter_map(Difference::rule)
                .filter(|rule| rule == "inspection"),
        );
        for key in keys {
            sentences.push(match key.as_str() {
                "resources" => "Resources inside results cannot be replayed, as the log keeps no results.".into(),
                "containment" => "What a sandbox allows cannot be replayed.".into(),
                _ => format!("The change to {key} cannot be replayed, as the log keeps no results."),
            });
        }
        if reads_arguments && inexact > 0 {
            let calls = counted(inexact, "call");
            sentences.push(format!(
                "{calls} cannot be replayed exactly, as secrets were masked or long text was cut."
            ));
        }
        if self.unsure > 0 {
            let calls = counted(self.unsure, "call");
            sentences.push(format!(
                "{calls} cannot be replayed, as the verdict rested on the disk or the session at the time."
            ));
        }
        sentences
    }
}

fn is_server_request(event: &Event) -> bool {
    event.direction == Direction::ToClient && SERVER_REQUESTS.contains(&event.method.as_str())
}

fn add_row(impact: &mut Impact, event: Event, before: Action, after: Verdict) {
    if impact.rows.len() < MAX_ROWS {
        impact.rows.push(ImpactRow { event, before, after });
    }
}

fn about_handshakes(count: usize, stopped: BTreeSet<String>) -> Option<String> {
    let requests = counted(count, "request");
    match Vec::from_iter(stopped).join(", ") {
        _ if count == 0 => None,
        stopped if stopped.is_empty() => Some(format!("This would have allowed {requests} other than calls.")),
        stopped => Some(format!(
            "This would have changed {requests} other than calls. It stops {stopped}, which a server may need in order to work at all."
        )),
    }
}

fn about_calls(impact: &Impact) -> Option<String> {
    let [blocked, asked, allowed] = [impact.blocked, impact.asked, impact.allowed].map(grouped);
    let calls = counted(impact.calls, "call");
    let subject = if impact.partial {
        "Apart from that, this"
    } else {
        "This"
    };
    Some(match impact.blocked + impact.asked + impact.allowed {
        // Without its handshake, a server would have had none of those calls.
        0 if impact.handshakes > 0 => return None,
        0 if impact.calls == 0 => "There are no calls in the log to compare with yet.".into(),
        0 => format!("{subject} would have changed none of your last {calls}."),
        _ if impact.asked == 0 => {
            format!("{subject} would have blocked {blocked} and allowed {allowed} of your last {calls}.")
        }
        _ => format!(
            "{subject} would have blocked {blocked}, asked about {asked} and allowed {allowed} of your last {calls}."
        ),
    })
}
