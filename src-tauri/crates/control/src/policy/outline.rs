//! The simple view of a policy, and where in the text a rule stands.

use af_engine::judge::{Judge, is_kind_rule, why_unsafe};
use af_engine::policy::document::{Exception, PolicyFile};
use af_engine::policy::{Glob, Policy, section_keys, server_id};
use af_engine::{Action, Event, Layer, Subject, rules};
use af_guard::layers::AdministratorFile;

use super::known_tools::{KnownServer, host_and_name};
use crate::Control;
use crate::api::{ExceptionSetting, PolicyEdit, PolicyOutline, RuleOverride, RuleSetting, ServerTools, ToolSetting};
use crate::editing::{Listed, Yaml, own_grants, plain_name, under};
use crate::failure::Result;
use crate::text::revision;

impl Control {
    pub fn outline(&self, yaml: Option<String>) -> Result<PolicyOutline> {
        let policy = self.draft_or_saved(yaml)?;
        let machine = self.machine();
        let administrators = AdministratorFile::read().map(|file| file.layer());
        let mut known = self.known_tools();
        let document = policy.document();
        for server in document.servers.keys() {
            let in_any_host = known.get(host_and_name(server).1).cloned().unwrap_or_default();
            let tools = &mut known.entry(server.clone()).or_insert(in_any_host).tools;
            for tool in named_tools(&policy, server) {
                tools.entry(tool).or_default();
            }
        }
        let rule = |(rule, &id): (&rules::Rule, &rules::RuleId)| RuleSetting {
            id: rule.id.clone(),
            title: rule.title.clone(),
            reason: rule.reason.clone(),
            safer: rule.safer.clone(),
            action: policy.for_server("").rule_action(id),
            default_action: rule.action,
            least_action: administrators
                .as_ref()
                .map_or(Action::Allow, |layer| layer.for_server("").rule_action(id)),
            overrides: document
                .servers
                .iter()
                .filter_map(|(server, own)| Some((server.clone(), *own.rules.get(&id)?)))
                .filter(|(_, action)| *action != policy.for_server("").rule_action(id))
                .map(|(server, action)| RuleOverride { server, action })
                .collect(),
        };
        let server = |(server, KnownServer { tools, command }): (String, KnownServer)| {
            let judge = Judge::new(policy.for_server(&server), &server, af_engine::Context::new(&machine));
            let tool = |(name, description): (String, String)| ToolSetting {
                action: judge.tool(&name).action,
                by_kind: action_by_kind(&judge, &name),
                name,
                description,
            };
            ServerTools {
                tools: tools.into_iter().map(tool).collect(),
                command_tool: command.map(|(tool, _)| tool),
                grants: own_grants(&policy, &server),
                server,
            }
        };
        let own = document
            .servers
            .iter()
            .flat_map(|(name, own)| exceptions(Some(name), &own.exceptions));
        Ok(PolicyOutline {
            rules: rules::catalog().iter().zip(rules::IDS).map(rule).collect(),
            servers: known.into_iter().map(server).collect(),
            exceptions: exceptions(None, &document.exceptions).chain(own).collect(),
        })
    }

    pub fn find_rule(&self, seq: i64, yaml: Option<String>) -> Result<Option<usize>> {
        let event = self.logged(seq)?;
        if !event.decided_by.is_user() {
            return Ok(None);
        }
        let text = yaml.unwrap_or_else(|| self.policy_file().yaml);
        let policy = Policy::parse(&text)?;
        let position = Yaml::new(&text).positions();
        let document = policy.document();
        let within = |server: &str, (keys, index): (Vec<&str>, Option<usize>)| position(&under(server, &keys), index);
        let id = server_id(&event.host, &event.server);
        let in_section = |key: &str| within(key, deciding_key(&event, document.servers.get(key)?, &policy, key)?);
        // The narrowest section that spells it out decided.
        let found = section_keys(&id)
            .filter_map(in_section)
            .last()
            .or_else(|| within("", deciding_key(&event, document, &policy, "")?));
        Ok(found.map(|(line, _)| line))
    }
}

/// A name for an exception that differs whenever what it says does.
pub(super) fn exception_revision(exception: &Exception) -> String {
    revision(format!("{exception:?}"))
}

/// What the policy's `kinds` do to a call of `tool`, as far as its name tells.
fn action_by_kind(judge: &Judge, tool: &str) -> Action {
    let verdict = judge.evaluate(Subject::Call { tool, arguments: "" });
    let by_kind = verdict.matches().filter(|found| is_kind_rule(&found.rule));
    by_kind.map(|found| found.action).max().unwrap_or_default()
}

/// The tools that a server's section names one by one, whether or not they have been seen.
fn named_tools(policy: &Policy, server: &str) -> Vec<String> {
    let lists = Listed::Tools.written(policy, server);
    let patterns = lists.allow.iter().flatten().chain(&lists.ask).chain(&lists.deny);
    patterns.filter_map(plain_name).map(String::from).collect()
}

fn exceptions<'a>(section: Option<&'a String>, list: &'a [Exception]) -> impl Iterator<Item = ExceptionSetting> + 'a {
    let text = |glob: &Option<Glob>| glob.as_ref().map(Glob::to_string);
    list.iter().map(move |exception| ExceptionSetting {
        rule: exception.rule.clone(),
        server: section.cloned().or(text(&exception.server)).unwrap_or_default(),
        tool: text(&exception.tool).unwrap_or_default(),
        pattern: text(&exception.pattern).unwrap_or_default(),
        targets: exception.targets.iter().map(Glob::to_string).collect(),
        project: text(&exception.project).unwrap_or_default(),
        secret_to: exception
            .secret
            .as_ref()
            .map(|_| exception.to.iter().map(Glob::to_string).collect()),
        by_digest: exception.digest.is_some(),
        problem: why_unsafe(exception).map(String::from),
        note: exception.note.clone(),
        removal: PolicyEdit::RemoveException {
            section: section.cloned(),
            revision: exception_revision(exception),
        },
    })
}

/// The keys, and the item of their list, that decided `event`, if `keys` could hold them.
fn deciding_key<'a, Servers>(
    event: &'a Event,
    keys: &PolicyFile<Servers>,
    policy: &Policy,
    server: &str,
) -> Option<(Vec<&'a str>, Option<usize>)> {
    let rule = event.policy_rule.as_str();
    let item = |globs: &[Glob]| globs.iter().position(|glob| glob.as_str() == event.policy_pattern);
    Some(match (event.layer?, Listed::of_rule(rule).zip(rule.split_once('.'))) {
        (Layer::Policy, Some((listed, (key, list)))) => match list {
            "deny" => (vec![key, list], Some(item(&listed.written(policy, server).deny)?)),
            "ask" => (vec![key, list], Some(item(&listed.written(policy, server).ask)?)),
            "default-deny" => (vec![key, "strict"], None),
            _ => (vec![key, list], None),
        },
        (Layer::Policy, None) => (
            vec!["arguments"],
            Some(keys.arguments.iter().position(|own| own.id == rule)?),
        ),
        (Layer::HardRule, _) => (vec!["rules", rule], None),
        (Layer::Pipeline, _) => return None,
        (layer, _) => (vec![layer.as_str()], None),
    })
}
