//! What is valid in a policy, yet probably not what was meant.

use af_engine::policy::document::{Exception, PolicyFile};
use af_engine::policy::{Glob, Policy};
use af_engine::{Action, rules};

use super::known_tools::{KnownTools, host_and_name};
use crate::api::Remark;
use crate::editing::{Listed, Yaml, under};

/// More would not be read, and each costs a search of the text.
const MAX_WARNINGS: usize = 100;

/// A warning, with the keys and the list item that it is about.
struct Warning<'a>(Vec<&'a str>, Option<usize>, String);

pub(super) fn find(text: &str, policy: &Policy, known: &KnownTools) -> Vec<Remark> {
    let document = policy.document();
    let mut found = section(policy, "", document, known);
    for (server, own) in &document.servers {
        if !known.is_empty() && !known.keys().any(|name| is_about(server, name)) {
            found.push(Warning(
                vec!["servers", server],
                None,
                format!("No server called {server} is known"),
            ));
        }
        found.extend(section(policy, server, own, known));
    }
    let position = Yaml::new(text).positions();
    let remark = |Warning(keys, index, message): Warning| {
        let (line, column) = position(&keys, index).unwrap_or((1, 1));
        Remark { message, line, column }
    };
    let mut remarks: Vec<_> = found.into_iter().take(MAX_WARNINGS).map(remark).collect();
    remarks.sort_by_key(|remark| (remark.line, remark.column));
    remarks
}

fn section<'a, Servers>(
    policy: &Policy,
    server: &'a str,
    keys: &PolicyFile<Servers>,
    known: &KnownTools,
) -> Vec<Warning<'a>> {
    let in_scope = known
        .iter()
        .filter(|(name, _)| server.is_empty() || is_about(server, name));
    let tools: Vec<_> = in_scope.flat_map(|(_, known)| known.tools.keys()).collect();
    let mut found = Vec::new();
    for listed in Listed::ALL {
        let written = listed.written(policy, server);
        let effective = listed.effective(policy.for_server(server));
        let fits = |glob: &Glob, value: &str| glob.matches(value, effective.case_insensitive);
        for (list, globs) in [
            ("allow", written.allow.unwrap_or_default()),
            ("ask", written.ask),
            ("deny", written.deny),
        ] {
            for (index, glob) in globs.iter().enumerate() {
                let mut warn =
                    |message| found.push(Warning(under(server, &[listed.key(), list]), Some(index), message));
                let hider = effective
                    .deny
                    .iter()
                    .filter(|_| list != "deny")
                    .find(|deny| fits(deny, glob.as_str()));
                if let Some(deny) = hider {
                    warn(format!("\"{glob}\" has no effect: \"{deny}\" in the deny list wins"));
                } else if listed == Listed::Tools
                    && !tools.is_empty()
                    && !tools.iter().any(|tool| fits(glob, tool))
                    && !super::templates::lists_tool(glob.as_str())
                {
                    warn(format!("\"{glob}\" matches no known tool"));
                }
            }
        }
    }
    for (index, exception) in keys.exceptions.iter().enumerate() {
        found.extend(
            about_exception(policy, exception)
                .map(|message| Warning(under(server, &["exceptions"]), Some(index), message)),
        );
    }
    for (index, host) in keys.containment.hosts.iter().flatten().enumerate() {
        let problem = af_sandbox::check_host(host).err();
        found.extend(
            problem.map(|error| Warning(under(server, &["containment", "hosts"]), Some(index), error.to_string())),
        );
    }
    // A policy that stops nothing at all is plainly meant to only observe.
    let stops_something = rules::IDS
        .iter()
        .any(|rule| policy.for_server(server).rule_action(*rule).stops());
    if stops_something
        && keys
            .rules
            .iter()
            .any(|(rule, action)| *rule == rules::TAMPER && *action < Action::Ask)
    {
        let message = "An agent can now turn the firewall off or edit this policy".into();
        found.push(Warning(
            under(server, &["rules", rules::TAMPER.as_str()]),
            None,
            message,
        ));
    }
    found
}

/// Whether the section may be about the server `name`, in whichever host.
fn is_about(section: &str, name: &str) -> bool {
    let names = [name, af_engine::policy::without_project(name)];
    names.contains(&section) || names.contains(&host_and_name(section).1)
}

fn about_exception(policy: &Policy, exception: &Exception) -> Option<String> {
    let rule = exception.rule.as_str();
    let document = policy.document();
    let mut own_rules = document
        .arguments
        .iter()
        .chain(document.servers.values().flat_map(|own| &own.arguments));
    let exists = rule.parse::<rules::RuleId>().is_ok()
        || [
            "semantic",
            "inspection",
            af_proxy::contain::HOSTS_RULE,
            af_engine::judge::MASKING,
        ]
        .contains(&rule)
        || af_engine::judge::is_kind_rule(rule)
        || Listed::of_rule(rule).is_some()
        || own_rules.any(|own| own.id == rule);
    if !exists {
        return Some(format!("No rule is called {rule}, so this exception has no effect"));
    }
    af_engine::judge::why_unsafe(exception).map(String::from)
}
