//! The narrowest exceptions that lift a verdict: one for each of its matches.

use std::fmt;

use af_engine::policy::Glob;
use af_engine::policy::document::Exception;
use af_engine::roles::BUILT_IN;
use af_engine::secrets::MASK;
use af_engine::{Authority, Event, Layer, Narrowest, Offence, Verdict};
use af_proxy::contain::HOSTS_RULE;
use serde_json::{Map, Value};

use super::written::Listed;

/// An exception to be written. Each condition is a literal value; an empty one is left out.
#[derive(Debug, Clone, Default)]
pub(crate) struct Exemption {
    rule: String,
    server: String,
    tool: String,
    conditions: Narrowest,
    /// Whether `conditions.project` is one of the conditions.
    is_held_to_project: bool,
    /// For the verdict's other matches.
    others: Vec<Exemption>,
}

impl Exemption {
    /// Fails, with the reason, where no exceptions could lift the verdict.
    pub fn lifting(verdict: &Verdict, server: &str, method: &str, name: &str) -> Result<Self, &'static str> {
        let stopping = verdict.also.iter().filter(|found| found.action.stops());
        Ok(Self {
            others: stopping
                .map(|found| Self::of_match(found, server, method, name))
                .collect::<Result<_, _>>()?,
            ..Self::of_match(verdict, server, method, name)?
        })
    }

    /// What lets a call pass once, which the user may do for a project's rules too.
    pub fn lifting_once(verdict: &Verdict, server: &str, method: &str, name: &str) -> Result<Self, &'static str> {
        let mut verdict = verdict.clone();
        let take_over = |decided_by: &mut Authority| {
            if *decided_by == Authority::Project {
                *decided_by = Authority::User;
            }
        };
        take_over(&mut verdict.decided_by);
        verdict
            .also
            .iter_mut()
            .for_each(|found| take_over(&mut found.decided_by));
        Self::lifting(&verdict, server, method, name)
    }

    /// For the one match, and not for those beside it.
    pub fn of_match(verdict: &Verdict, server: &str, method: &str, name: &str) -> Result<Self, &'static str> {
        if let Some(refusal) = beyond_the_user(verdict.decided_by) {
            return Err(refusal);
        }
        let value = verdict.offence.as_ref().map(Offence::text).unwrap_or_default();
        let is_exact = verdict.offence.as_ref().is_some_and(|offence| !offence.inexact) && !value.contains(MASK);
        let tool = if method.starts_with("resources/") || verdict.rule == HOSTS_RULE {
            ""
        } else {
            name
        };
        let exemption = |conditions| Self {
            rule: verdict.rule.clone(),
            server: server.into(),
            tool: tool.into(),
            conditions,
            ..Self::default()
        };
        match (verdict.layer, &verdict.narrowest) {
            (None | Some(Layer::Pipeline | Layer::Containment), _) if verdict.rule != HOSTS_RULE => {
                Err("No rule decided this, so no exception can allow it")
            }
            _ if verdict.rule == "scorer" => Err("The remote scorer gave no score. Check it in Settings"),
            (Some(Layer::Inspection), _) if verdict.rule == "inspection" => Ok(exemption(Narrowest::default())),
            (Some(Layer::Inspection), _) => Err("This is about a tool's definition. Review it under Approvals"),
            (_, Some(narrowest)) => Ok(exemption((**narrowest).clone())),
            _ if value.trim().is_empty() => Err("The judged value is not known, so no narrow exception can be written"),
            _ if !is_exact => {
                Err("The value was masked or cut when it was logged. Let the agent try again, and allow that call")
            }
            _ => Ok(match Listed::of_rule(&verdict.rule) {
                Some(listed) => Self::listed(listed, &verdict.rule, server, &value),
                None => exemption(Narrowest {
                    text: value,
                    ..Narrowest::default()
                }),
            }),
        }
    }

    /// Lifts a list, such as `tools.deny`, for one name or URI.
    pub(super) fn listed(listed: Listed, rule: &str, server: &str, value: &str) -> Self {
        let mut exemption = Self {
            rule: rule.into(),
            server: server.into(),
            ..Self::default()
        };
        match listed {
            Listed::Tools => exemption.tool = value.into(),
            _ => exemption.conditions.text = value.into(),
        }
        exemption
    }

    /// This one and then the others.
    pub(super) fn each(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.others)
    }

    pub(super) fn is(&self, exception: &Exception) -> bool {
        let one = |glob: &Option<Glob>| glob.iter().map(Glob::to_string).collect();
        let many = |globs: &[Glob]| globs.iter().map(Glob::to_string).collect();
        let written: [Vec<String>; 8] = [
            one(&exception.server),
            one(&exception.tool),
            one(&exception.project),
            one(&exception.pattern),
            many(&exception.targets),
            exception.secret.iter().cloned().collect(),
            many(&exception.to),
            exception.digest.iter().cloned().collect(),
        ];
        exception.rule == self.rule && self.patterns().map(|(_, patterns)| patterns) == written
    }

    /// Each exception on one line, as the policy could hold it.
    pub fn lines(&self) -> Vec<String> {
        self.each().map(|one| super::yaml::flow(&one.to_yaml())).collect()
    }

    pub(super) fn to_yaml(&self) -> Value {
        let mut keys = Map::from_iter([("rule".to_owned(), self.rule.clone().into())]);
        for (key, mut patterns) in self.patterns().into_iter().filter(|(_, patterns)| !patterns.is_empty()) {
            let is_list = matches!(key, "targets" | "to");
            keys.insert(
                key.into(),
                if is_list {
                    patterns.into()
                } else {
                    patterns.remove(0).into()
                },
            );
        }
        keys.into()
    }

    fn patterns(&self) -> [(&'static str, Vec<String>); 8] {
        let Narrowest {
            text,
            targets,
            secret,
            to,
            digest,
            project,
        } = &self.conditions;
        let one = std::slice::from_ref;
        [
            ("server", one(&self.server)),
            ("tool", one(&self.tool)),
            ("project", if self.is_held_to_project { one(project) } else { &[] }),
            ("match", one(text)),
            ("targets", targets),
            ("secret", one(secret)),
            ("to", to),
            ("digest", one(digest)),
        ]
        .map(|(key, texts)| {
            (
                key,
                texts
                    .iter()
                    .filter(|text| !text.is_empty())
                    .map(|text| Glob::escape(text))
                    .collect(),
            )
        })
    }

    fn sentence(&self) -> String {
        let Narrowest { text, project, .. } = &self.conditions;
        let mut sentence = if self.rule == HOSTS_RULE && self.server == BUILT_IN {
            format!("Let contained agents connect to {text} from now on")
        } else {
            self.what_it_lifts()
        };
        if self.is_held_to_project {
            sentence.push_str(&format!(", in the project {project} only"));
        }
        sentence
    }

    fn what_it_lifts(&self) -> String {
        let Narrowest {
            text,
            targets,
            secret,
            to,
            digest,
            ..
        } = &self.conditions;
        let what = match self.tool.as_str() {
            _ if !secret.is_empty() => format!("this one credential, sent to {}", to.join(" or ")),
            _ if !digest.is_empty() => "exactly this call".into(),
            "" if text.is_empty() => "everything".into(),
            tool if text.is_empty() => format!("the tool {tool}"),
            _ => format!("exactly “{text}”"),
        };
        let mut sentence = format!("Lift {} for {what}", self.rule);
        if targets.iter().any(|target| !text.contains(target.as_str())) {
            sentence.push_str(&format!(" at {}", targets.join(" and ")));
        }
        if !self.tool.is_empty() && !what.starts_with("the tool") {
            sentence.push_str(&format!(" in {}", self.tool));
        }
        sentence.push_str(&format!(
            " on {}",
            if self.server.is_empty() {
                "any server"
            } else {
                &self.server
            }
        ));
        sentence
    }

    /// Holds each exception to one project: the one that its match names, or else `project`.
    pub fn held_to_project(mut self, project: &str) -> Result<Self, &'static str> {
        if self.conditions.project.is_empty() {
            self.conditions.project = project.into();
        }
        if self.conditions.project.is_empty() {
            return Err("The call did not run in a project");
        }
        let project = self.conditions.project.clone();
        let others = self
            .others
            .drain(..)
            .map(|other| other.held_to_project(&project))
            .collect::<Result<_, _>>()?;
        Ok(Self {
            is_held_to_project: true,
            others,
            ..self
        })
    }
}

/// Why no exception in the user's policy lifts what this authority decided.
pub(crate) fn beyond_the_user(decided_by: Authority) -> Option<&'static str> {
    match decided_by {
        Authority::User => None,
        Authority::Project => {
            Some("The project's policy decided this. To allow it for good, change .agent-firewall.yaml")
        }
        Authority::Administrator => Some("Your administrator's policy decided this, so only they can allow it"),
    }
}

/// The verdict that an event logged, with all of its matches.
pub(crate) fn logged_verdict(event: &Event) -> Verdict {
    Verdict {
        layer: event.layer,
        decided_by: event.decided_by,
        rule: event.policy_rule.clone(),
        offence: event.offence.clone(),
        narrowest: event.narrowest.clone(),
        also: event.also.clone(),
        ..Verdict::default()
    }
}

impl fmt::Display for Exemption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.each().map(Self::sentence).collect::<Vec<_>>().join(". "))
    }
}
