//! The edits that buttons make. Each gives a proposal, and none saves.

use af_engine::policy::Glob;
use af_engine::roles::{self, Role};
use af_engine::secrets::MASK;
use af_engine::{Action, Event, Layer, Offence, Transport, Verdict, rules};
use af_sandbox::{Grants, check_host};
use serde_json::{Map, Value, json};

use super::replay::{is_replayable, judge_again};
use crate::Control;
use crate::api::{Diff, Failure, PolicyEdit, Proposal};
use crate::editing::{Draft, Exemption, Listed, MAX_OBJECTIONS, Yaml, logged_verdict, own_grants, under};
use crate::failure::Result;
use crate::servers::refused_host;

const RESTART: &str = "A sandbox is set when a server starts, so restart the server to apply this.";

impl Control {
    pub fn edit_policy(&self, edit: PolicyEdit, yaml: Option<String>) -> Result<Proposal> {
        self.propose(yaml, |draft, notes| match edit {
            PolicyEdit::Rule { id, action } => set_rule(draft, &id, action, notes),
            PolicyEdit::Tool {
                action: Action::Flag, ..
            } => Err(Failure::invalid("A tool is allowed, asked about or blocked")),
            PolicyEdit::Tool { server, tool, action } => set_listed(draft, Listed::Tools, &server, &tool, action),
            PolicyEdit::Grants { server, grants } => {
                set_grants(draft, &server, grants, notes)?;
                Ok(format!("Change the grants of {}", named(&server)))
            }
            PolicyEdit::AllowHost { server, host } => allow_host(draft, &server, host, notes),
            PolicyEdit::RemoveException { section, index } => {
                remove_exception(draft, &section.unwrap_or_default(), index)
            }
            PolicyEdit::AllowEvent { seq } => allow_event(draft, &self.logged(seq)?, notes),
            PolicyEdit::BlockEvent { seq } => block_event(draft, &self.logged(seq)?),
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

fn named(server: &str) -> &str {
    if server.is_empty() { "every server" } else { server }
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

fn set_listed(draft: &mut Draft, listed: Listed, server: &str, value: &str, action: Action) -> Result<String> {
    draft.set_listed(listed, server, value, action)?;
    let verb = match action {
        Action::Block => "Block",
        Action::Ask => "Ask about",
        Action::Allow | Action::Flag => "Allow",
    };
    Ok(format!("{verb} the {} {value} on {}", listed.noun(), named(server)))
}

fn set_grants(draft: &mut Draft, server: &str, wanted: Grants, notes: &mut Vec<String>) -> Result<()> {
    let present = own_grants(&draft.policy, server);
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
    notes.push(RESTART.into());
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

fn remove_exception(draft: &mut Draft, section: &str, index: usize) -> Result<String> {
    let document = draft.policy.document();
    let list = if section.is_empty() {
        Some(&document.exceptions)
    } else {
        document.servers.get(section).map(|own| &own.exceptions)
    };
    let exception = list
        .and_then(|list| list.get(index))
        .ok_or_else(|| Failure::not_found("That exception is gone"))?;
    let summary = format!("Remove an exception to {}", exception.rule);
    draft
        .remove(&under(section, &["exceptions"]), index..=index)
        .map(|()| summary)
}

/// Lifts what decided the event, then whatever else would stop the same action.
fn allow_event(draft: &mut Draft, event: &Event, notes: &mut Vec<String>) -> Result<String> {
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
    let logged = logged_verdict(event);
    for found in logged
        .matches()
        .filter(|found| Listed::of_rule(&found.rule).is_none() || !is_replayable(event))
    {
        steps.extend(lift(draft, event, found)?);
    }
    // The lists may have changed since, and one may hide another.
    while is_replayable(event) && steps.len() < MAX_OBJECTIONS {
        let replayed = judge_again(draft.judge(&event.server), event);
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
        Some((listed, value)) => set_listed(draft, listed, &event.server, &value, Action::Allow).map(Some),
        None => Ok(draft.except(&exemption)?.then(|| exemption.to_string())),
    }
}

/// Blocks the command, query, path or URL that the call carried; if it had none, the tool.
fn block_event(draft: &mut Draft, event: &Event) -> Result<String> {
    let Event {
        server,
        method,
        name,
        uri,
        ..
    } = event;
    if !is_replayable(event) && (event.transport == Transport::System || name.is_empty() || method != "tools/call") {
        return Err(Failure::invalid("This event is not a call that the policy can block"));
    }
    let is_blocked = |draft: &Draft| judge_again(draft.judge(server), event).action == Action::Block;
    if is_blocked(draft) {
        return Err(Failure::invalid("The policy blocks this already"));
    }
    let arguments: Map<String, Value> = serde_json::from_str(&event.arguments).unwrap_or_default();
    let telling = [Role::Command, Role::Sql, Role::Query, Role::Path, Role::Url]
        .into_iter()
        .find_map(|role| {
            let mut texts = arguments
                .iter()
                .filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)));
            texts.find(|(key, text)| roles::infer(name, key) == role && !text.trim().is_empty())
        });
    let summary = match (method.as_str(), telling) {
        ("prompts/get", _) => set_listed(draft, Listed::Prompts, server, name, Action::Block),
        _ if !uri.is_empty() => set_listed(draft, Listed::Resources, server, uri, Action::Block),
        ("tools/call", None) => set_listed(draft, Listed::Tools, server, name, Action::Block),
        // The lists of tools do not reach a REST API.
        _ if method == "tools/call" || event.transport == Transport::Gateway => block_arguments(draft, event, telling),
        _ => set_listed(draft, Listed::Methods, server, method, Action::Block),
    }?;
    let obstacle = match event.transport {
        _ if is_blocked(draft) => return Ok(summary),
        Transport::Gateway if arguments.is_empty() => "The policy judges a request's values, and this one has none",
        _ => "An exception in the policy allows this. Remove that exception instead",
    };
    Err(Failure::invalid(obstacle))
}

/// Adds a rule against one value of the event's tool, or against any.
fn block_arguments(draft: &mut Draft, event: &Event, argument: Option<(&str, &str)>) -> Result<String> {
    let mut rule = json!({"id": format!("blocked-{}", event.seq), "tool": Glob::escape(&event.name)});
    let mut which = String::new();
    if let Some((key, value)) = argument {
        let mut pattern = Glob::escape(value);
        // What was masked or cut could have been anything, and a block may err on the wide side.
        if event.inexact {
            pattern = pattern.replace(&Glob::escape(MASK), "*").replace('…', "*");
        }
        rule["key"] = Glob::escape(key).into();
        rule["match"] = pattern.into();
        which = format!(" with exactly “{value}”");
    }
    rule["reason"] = "The user blocked this from the activity log.".into();
    draft.push(&under(&event.server, &["arguments"]), rule)?;
    Ok(format!("Block {}{which} on {}", event.name, named(&event.server)))
}
