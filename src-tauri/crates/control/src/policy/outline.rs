//! The simple view of a policy, and where in the text a rule stands.

use std::collections::BTreeMap;

use af_engine::judge::Judge;
use af_engine::policy::document::{Exception, PolicyFile};
use af_engine::policy::{Glob, Policy};
use af_engine::{Event, Layer, rules};
use af_store::Filter;
use serde_json::Value;

use super::replay::RECENT_CALLS;
use crate::api::{ExceptionSetting, PolicyEdit, PolicyOutline, RuleSetting, ServerTools, ToolSetting};
use crate::editing::{Listed, Yaml, own_grants, under};
use crate::failure::Result;
use crate::{Control, self_test};

/// Descriptions, by server and tool.
pub(super) type KnownTools = BTreeMap<String, BTreeMap<String, String>>;

impl Control {
    pub fn outline(&self, yaml: Option<String>) -> Result<PolicyOutline> {
        let policy = self.draft_or_saved(yaml)?;
        let machine = self.machine();
        let mut known = self.known_tools();
        let document = policy.document();
        for server in document.servers.keys() {
            known.entry(server.clone()).or_default();
        }
        let rule = |(rule, &id): (&rules::Rule, &rules::RuleId)| RuleSetting {
            id: rule.id.clone(),
            title: rule.title.clone(),
            reason: rule.reason.clone(),
            safer: rule.safer.clone(),
            action: policy.for_server("").rule_action(id),
            default_action: rule.action,
        };
        let server = |(server, tools): (String, BTreeMap<String, String>)| {
            let judge = Judge::new(policy.for_server(&server), &server, af_engine::Context::new(&machine));
            let tool = |(name, description): (String, String)| ToolSetting {
                action: judge.tool(&name).action,
                name,
                description,
            };
            ServerTools {
                tools: tools.into_iter().map(tool).collect(),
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
        let text = yaml.unwrap_or_else(|| self.policy_file().yaml);
        let policy = Policy::parse(&text)?;
        let position = Yaml::new(&text).positions();
        let document = policy.document();
        let within = |server: &str, (keys, index): (Vec<&str>, Option<usize>)| position(&under(server, &keys), index);
        let own = document
            .servers
            .get(&event.server)
            .and_then(|own| deciding_key(&event, own, &policy, &event.server));
        let found = own
            .and_then(|key| within(&event.server, key))
            .or_else(|| within("", deciding_key(&event, document, &policy, "")?));
        Ok(found.map(|(line, _)| line))
    }

    /// The servers that are configured or were seen, with the tools that they listed or that were called lately.
    pub(super) fn known_tools(&self) -> KnownTools {
        let mut known: KnownTools = self
            .current_scan()
            .servers()
            .map(|(_, _, server)| (server.label.clone(), BTreeMap::new()))
            .collect();
        let mut calls = 0;
        let from_log = self.each_call(
            &Filter {
                method: "tools/call".into(),
                ..Filter::default()
            },
            |event| {
                known.entry(event.server).or_default().entry(event.name).or_default();
                calls += 1;
                calls < RECENT_CALLS
            },
        );
        // The editor must work without the log.
        for pin in from_log.and_then(|()| Ok(self.db()?.all_pins()?)).unwrap_or_default() {
            let definition: Value = pin
                .definition
                .and_then(|json| serde_json::from_str(&json).ok())
                .unwrap_or_default();
            let mut description = definition["description"].as_str().unwrap_or_default().to_owned();
            af_store::scrub_text(&mut description);
            known.entry(pin.server).or_default().insert(pin.tool, description);
        }
        known.retain(|server, _| !server.is_empty() && server != self_test::NAME);
        known
    }
}

fn exceptions<'a>(section: Option<&'a String>, list: &'a [Exception]) -> impl Iterator<Item = ExceptionSetting> + 'a {
    let text = |glob: &Option<Glob>| glob.as_ref().map(Glob::to_string);
    list.iter().enumerate().map(move |(index, exception)| ExceptionSetting {
        rule: exception.rule.clone(),
        server: section.cloned().or(text(&exception.server)).unwrap_or_default(),
        tool: text(&exception.tool).unwrap_or_default(),
        pattern: text(&exception.pattern).unwrap_or_default(),
        note: exception.note.clone(),
        removal: PolicyEdit::RemoveException {
            section: section.cloned(),
            index,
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
