//! What one policy lets through that another does not, as the user reads it before trusting a project.

use super::document::KindActions;
use super::{Inspection, NameRules, Policy, ServerPolicy};
use crate::inspect::Source;
use crate::rules;
use crate::verdict::Action;

impl Policy {
    /// A sentence for each way in which trusting `project` would loosen this policy.
    pub fn loosened_by(&self, project: &Self) -> Vec<String> {
        let trusting = self.trusting(project);
        let general = differences(self.for_server(""), trusting.for_server(""));
        let mut sections: Vec<_> = trusting.servers.keys().collect();
        sections.sort();
        let mut sentences = general.clone();
        for section in sections {
            // A key that names a host is a server's id already.
            let own = differences(self.for_server(section), trusting.for_server(section));
            let own = own.into_iter().filter(|sentence| !general.contains(sentence));
            sentences.extend(own.map(|sentence| format!("{sentence}, for the server {section}")));
        }
        sentences
    }
}

fn differences(before: &ServerPolicy, after: &ServerPolicy) -> Vec<String> {
    let mut found = Vec::new();
    for &id in rules::IDS {
        let [was, is] = [before, after].map(|policy| policy.rule_action(id));
        if is < was {
            let is = if is == Action::Allow { "off" } else { is.as_str() };
            found.push(format!("The rule {} goes from {} to {is}", id.as_str(), was.as_str()));
        }
    }
    for exception in &after.exceptions[before.exceptions.len()..] {
        let conditions = exception
            .pattern
            .iter()
            .chain(&exception.tool)
            .chain(&exception.targets);
        let what = conditions.map(|glob| format!("“{glob}”")).next();
        found.push(format!(
            "An exception lifts {} for {}",
            exception.rule,
            what.as_deref().unwrap_or("everything")
        ));
    }
    let [was, is] = [before, after].map(|policy| &policy.containment);
    let grants = [
        ("reach", &was.hosts, &is.hosts),
        ("read", &was.read, &is.read),
        ("change", &was.write, &is.write),
    ];
    for (verb, was, is) in grants {
        let new = is
            .iter()
            .flatten()
            .filter(|grant| !was.iter().flatten().any(|old| old == *grant));
        found.extend(new.map(|grant| format!("Inside the sandbox, programs may {verb} {grant}")));
    }
    let limits_programs = was.programs.as_ref().is_some_and(|programs| !programs.is_empty());
    let turns_on = |was: Option<bool>, is: Option<bool>, value| is == Some(value) && was != is;
    let is_unmasked = turns_on(before.masking.enabled, after.masking.enabled, false)
        || after.masking.except.len() > before.masking.except.len();
    let [old_resources, resources] = [before, after].map(|policy| &policy.resources);
    let more_resources = lets_more_through(&old_resources.uris, &resources.uris)
        || (!old_resources.allow_schemes.is_empty() && old_resources.allow_schemes != resources.allow_schemes)
        || (resources.allow_in_results && !old_resources.allow_in_results)
        || (resources.normalize && !old_resources.normalize && !old_resources.is_open());
    let switches = [
        (
            limits_programs && was.programs != is.programs,
            "Inside the sandbox, more programs may start",
        ),
        (
            turns_on(was.enabled, is.enabled, false),
            "Contain mode starts servers without a sandbox",
        ),
        (
            turns_on(was.best_effort, is.best_effort, true),
            "A sandbox may start without some of its limits",
        ),
        (is_unmasked, "Secrets in results may reach the model"),
        (
            after.literal && !before.literal,
            "Calls are judged by spelling alone, with no undo",
        ),
        (
            lets_more_through(&before.methods, &after.methods),
            "More methods are allowed",
        ),
        (lets_more_through(&before.tools, &after.tools), "More tools are allowed"),
        (
            lets_more_through(&before.prompts, &after.prompts),
            "More prompts are allowed",
        ),
        (more_resources, "More resources are allowed"),
        (
            is_milder(before.kinds, after.kinds),
            "Some kinds of call are stopped less",
        ),
        (
            after.roles.len() > before.roles.len(),
            "Some arguments are read in another role",
        ),
        (
            after.tool_kinds.len() > before.tool_kinds.len(),
            "Some tools are taken for another kind",
        ),
        (
            inspects_less(&before.inspection, &after.inspection),
            "Results are inspected less strictly",
        ),
        (
            after.inspection.excerpt && !before.inspection.excerpt,
            "Suspicious text is kept in the log",
        ),
        (
            after.semantic_threshold > before.semantic_threshold,
            "The scorer blocks less",
        ),
    ];
    found.extend(
        switches
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, sentence)| sentence.into()),
    );
    found
}

fn lets_more_through(before: &NameRules, after: &NameRules) -> bool {
    let was_closed = before.strict || !before.allow.is_empty();
    let is_open = !after.strict && after.allow.is_empty();
    // What is asked about need not be on the allow list.
    let has_new = after.allow.iter().any(|glob| !before.allow.contains(glob)) || after.ask.len() > before.ask.len();
    (was_closed && (is_open || has_new)) || (!before.is_open() && before.case_insensitive != after.case_insensitive)
}

fn is_milder(before: KindActions, after: KindActions) -> bool {
    let each = |kinds: KindActions| kinds.each().map(Option::unwrap_or_default);
    each(after).into_iter().zip(each(before)).any(|(is, was)| is < was)
}

fn inspects_less(before: &Inspection, after: &Inspection) -> bool {
    let sources = [Source::Tool, Source::Resource, Source::Prompt, Source::Description];
    (before.enabled && !after.enabled)
        || after.action < before.action
        || after.withhold < before.withhold
        || sources
            .into_iter()
            .any(|source| after.threshold_for(source) > before.threshold_for(source))
}
