//! The edits that buttons make. Each gives a proposal, and none saves.

use af_engine::judge::MASKING;
use af_engine::policy::Glob;
use af_engine::{Action, Decision, Direction, Event, Layer, Offence, Verdict, rules};
use af_sandbox::{Grants, check_host};

use super::blocking::block_event;
use super::outline::exception_revision;
use super::replay::{is_replayable, judge_again};
use crate::Control;
use crate::api::{Diff, EventOptions, Failure, PolicyEdit, Proposal};
use crate::editing::{
    Draft, Exemption, Listed, MAX_OBJECTIONS, Yaml, beyond_the_user, differences, logged_verdict, named, own_grants,
    under,
};
use crate::failure::Result;
use crate::servers::refused_host;
use crate::team::{locked, with_administrators};

const RESTART: &str = "A sandbox is set when a server starts, so restart the server to apply this.";

impl Control {
    pub fn edit_policy(&self, edit: PolicyEdit, yaml: Option<String>) -> Result<Proposal> {
        self.propose(yaml, |draft, notes| match edit {
            PolicyEdit::Rule { id, action } => set_rule(draft, &id, action, notes),
            PolicyEdit::Tool {
                action: Action::Flag, ..
            } => Err(Failure::invalid("A tool is allowed, asked about or blocked")),
            PolicyEdit::Tool { server, tool, action } => draft.decide(Listed::Tools, &server, &tool, action),
            PolicyEdit::Grants { server, grants } => {
                set_grants(draft, &server, grants, notes)?;
                Ok(format!("Change the grants of {}", named(&server)))
            }
            PolicyEdit::AllowHost { server, host } => allow_host(draft, &server, host, notes),
            PolicyEdit::RemoveException { section, revision } => {
                remove_exception(draft, &section.unwrap_or_default(), &revision)
            }
            PolicyEdit::AllowEvent { seq } => allow_event(draft, &self.logged(seq)?, notes),
            PolicyEdit::StopMasking { seq } => stop_masking(draft, &self.logged(seq)?, notes),
            PolicyEdit::BlockEvent { seq } => block_event(draft, &self.logged(seq)?, notes),
        })
    }

    /// Finds out by trying each edit, so that no button is offered that would only give an error.
    pub fn event_options(&self, seq: i64) -> Result<EventOptions> {
        let event = self.logged(seq)?;
        let has_policy = self.saved_policy().is_ok();
        let was_questioned = event.decision != Decision::Allowed || event.approval.is_some();
        let has_rule = !matches!(event.layer, None | Some(Layer::Pipeline)) || refused_host(&event).is_some();
        let allowing = (was_questioned && has_rule && event.direction == Direction::ToServer)
            .then(|| self.edit_policy(PolicyEdit::AllowEvent { seq }, None));
        Ok(EventOptions {
            replay: has_policy && is_replayable(&event),
            allow: matches!(allowing, Some(Ok(_))),
            why_not_allow: allowing.and_then(Result::err).map(|failure| failure.message),
            stop_masking: self.edit_policy(PolicyEdit::StopMasking { seq }, None).is_ok(),
            block: self.edit_policy(PolicyEdit::BlockEvent { seq }, None).is_ok(),
        })
    }

    pub(crate) fn save_exemption(&self, exemption: &Exemption) -> Result<()> {
        // This saves unseen, so it must not turn an emptied file into the defaults.
        self.saved_policy()?;
        let proposal = self.propose(None, |draft, _| draft.except(exemption).map(|_| exemption.to_string()))?;
        self.save_policy(proposal.yaml, proposal.base, proposal.summary)
            .map(drop)
    }

    /// Runs `edit`, which may add notes and returns its summary, on a draft or else on the saved policy.
    pub(super) fn propose(
        &self,
        yaml: Option<String>,
        edit: impl FnOnce(&mut Draft, &mut Vec<String>) -> Result<String>,
    ) -> Result<Proposal> {
        let saved = self.policy_file();
        let mut text = yaml.map_or_else(|| saved.clone().text(), Ok)?;
        let mut notes = Vec::new();
        if let Some(started) = Yaml::new(&text).started_with("version: 1") {
            notes.push("The policy was empty, so this starts from the defaults.".into());
            text = started;
        }
        let mut draft = Draft::new(&text, self.machine())?;
        let summary = edit(&mut draft, &mut notes)?;
        let yaml = draft.text();
        Ok(Proposal {
            diff: Diff::between(&saved.yaml, &yaml),
            base: saved.revision,
            yaml,
            summary,
            notes,
        })
    }
}

fn set_rule(draft: &mut Draft, id: &str, action: Action, notes: &mut Vec<String>) -> Result<String> {
    if id.parse::<rules::RuleId>().is_err() {
        return Err(Failure::not_found(format!("There is no built-in rule {id:?}")));
    }
    let word = if action == Action::Allow {
        "off"
    } else {
        action.as_str()
    };
    draft.set(&["rules", id], word)?;
    let overriding = draft
        .policy
        .document()
        .servers
        .iter()
        .filter(|(_, own)| own.rules.keys().any(|rule| rule.as_str() == id));
    notes.extend(overriding.map(|(server, _)| format!("{server} keeps its own setting for {id}.")));
    Ok(format!("Set {id} to {word}"))
}

fn set_grants(draft: &mut Draft, server: &str, wanted: Grants, notes: &mut Vec<String>) -> Result<()> {
    let present = own_grants(&draft.policy, server);
    let with_new_hosts = Grants {
        hosts: wanted.hosts.clone(),
        ..present.clone()
    };
    // A running server gets its hosts at once.
    notes.extend((with_new_hosts != wanted).then(|| RESTART.into()));
    let lists = [
        ("hosts", present.hosts, wanted.hosts),
        ("read", present.read, wanted.read),
        ("write", present.write, wanted.write),
        ("programs", present.programs, wanted.programs),
    ];
    for (key, present, wanted) in lists {
        let wanted: Vec<String> = wanted
            .iter()
            .map(|item| item.trim().into())
            .filter(|item: &String| !item.is_empty())
            .collect();
        if key == "hosts" {
            wanted
                .iter()
                .try_for_each(|host| check_host(host))
                .map_err(Failure::invalid)?;
        }
        draft.replace_list(&under(server, &["containment", key]), &present, &wanted)?;
    }
    if present.best_effort != wanted.best_effort {
        draft.set(&under(server, &["containment", "best_effort"]), wanted.best_effort)?;
    }
    if present.exempt != wanted.exempt {
        draft.set(&under(server, &["containment", "enabled"]), !wanted.exempt)?;
    }
    Ok(())
}

fn allow_host(draft: &mut Draft, server: &str, host: String, notes: &mut Vec<String>) -> Result<String> {
    // The name comes from the contained server, which must not be able to suggest a wildcard.
    if host.contains('*') {
        return Err(Failure::invalid(
            "That is a pattern, not a host. Add it in the server's grants if you mean it",
        ));
    }
    let summary = format!("Allow {host} for {}", named(server));
    let mut grants = own_grants(&draft.policy, server);
    grants.hosts.push(host);
    set_grants(draft, server, grants, notes).map(|()| summary)
}

fn remove_exception(draft: &mut Draft, section: &str, revision: &str) -> Result<String> {
    let document = draft.policy.document();
    let list = if section.is_empty() {
        Some(&document.exceptions)
    } else {
        document.servers.get(section).map(|own| &own.exceptions)
    };
    let (index, exception) = list
        .into_iter()
        .flatten()
        .enumerate()
        .find(|(_, exception)| exception_revision(exception) == revision)
        .ok_or_else(|| Failure::not_found("That exception is gone"))?;
    let summary = format!("Remove an exception to {}", exception.rule);
    draft
        .remove(&under(section, &["exceptions"]), index..=index)
        .map(|()| summary)
}

/// Lifts what decided the event, then whatever else would stop the same action.
fn allow_event(draft: &mut Draft, event: &Event, notes: &mut Vec<String>) -> Result<String> {
    let logged = logged_verdict(event);
    if let Some(refusal) = logged.matches().find_map(|found| beyond_the_user(found.decided_by)) {
        return Err(Failure::invalid(refusal));
    }
    if let Some(host) = refused_host(event) {
        return allow_host(
            draft,
            &af_engine::policy::server_id(&event.host, &event.server),
            host,
            notes,
        );
    }
    let mut steps = Vec::new();
    // The rules saw the disk and the secrets as they were, which a replay does not.
    for found in logged
        .matches()
        .filter(|found| Listed::of_rule(&found.rule).is_none() || !is_replayable(event))
    {
        steps.extend(lift(draft, event, found)?);
    }
    // The lists may have changed since, and one may hide another.
    while is_replayable(event) && steps.len() < MAX_OBJECTIONS {
        let replayed = judge_again(draft.judge_for(event), event);
        let is_of_policy = |found: &&Verdict| {
            found.layer == Some(Layer::Policy) && (!event.inexact || Listed::of_rule(&found.rule).is_some())
        };
        let Some(found) = replayed.matches().find(is_of_policy) else {
            break;
        };
        steps.push(lift(draft, event, found)?.ok_or_else(|| Failure::invalid("No exact exception can allow this"))?);
    }
    if steps.is_empty() {
        return Err(Failure::invalid("The policy allows this already"));
    }
    Ok(steps.join(". "))
}

/// Returns the step in words, or nothing if the policy has taken it already.
fn lift(draft: &mut Draft, event: &Event, verdict: &Verdict) -> Result<Option<String>> {
    let exemption =
        Exemption::of_match(verdict, &event.server, &event.method, &event.name).map_err(Failure::invalid)?;
    match Listed::of_rule(&verdict.rule).zip(verdict.offence.as_ref().map(Offence::text)) {
        Some((listed, value)) => draft.decide(listed, &event.server, &value, Action::Allow).map(Some),
        None => Ok(draft.except(&exemption)?.then(|| exemption.to_string())),
    }
}

/// For a tool whose job is to return a credential.
fn stop_masking(draft: &mut Draft, event: &Event, notes: &mut Vec<String>) -> Result<String> {
    let Event { server, name, .. } = event;
    let was_masked = event.policy_rule == MASKING || event.also.iter().any(|found| found.rule == MASKING);
    if !was_masked || name.is_empty() {
        return Err(Failure::invalid("No secret was masked in a tool's result here"));
    }
    let layers = with_administrators(Default::default());
    let mut layers = layers
        .for_server(&af_engine::policy::server_id(&event.host, server))
        .layers
        .iter();
    if layers.any(|layer| layer.masks(name)) {
        return Err(locked("stop masking"));
    }
    let before = draft.text();
    draft.push(&under(server, &[MASKING, "except"]), Glob::escape(name))?;
    if differences(&before, &draft.text()).is_empty() {
        return Err(Failure::invalid("Masking is off for this tool already"));
    }
    notes.push(format!(
        "Every secret that {name} returns will reach the model, and so its provider."
    ));
    Ok(format!(
        "Stop masking secrets in the results of {name} on {}",
        named(server)
    ))
}
