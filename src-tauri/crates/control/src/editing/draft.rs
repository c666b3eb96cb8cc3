//! A policy under edit. The engine reads it again after every step, so a step that misfires is never proposed.

use af_engine::judge::Judge;
use af_engine::paths::Machine;
use af_engine::policy::document::Exception;
use af_engine::policy::{Glob, Policy, server_id};
use af_engine::{Action, Event};
use serde_json::Value;

use super::exemption::Exemption;
use super::written::{Listed, named, under};
use super::yaml::{Uneditable, Yaml};
use crate::api::Failure;
use crate::failure::Result;

/// More rules than this never object to one action.
pub(crate) const MAX_OBJECTIONS: usize = 16;

pub(crate) struct Draft {
    yaml: Yaml,
    pub policy: Policy,
    pub machine: Machine,
}

impl Draft {
    pub fn new(text: &str, machine: Machine) -> Result<Self> {
        Ok(Self {
            policy: Policy::parse(text)?,
            yaml: Yaml::new(text),
            machine,
        })
    }

    pub fn text(&self) -> String {
        self.yaml.text()
    }

    pub fn judge<'a>(&'a self, section: &'a str) -> Judge<'a> {
        let (host, server) = section.split_once('/').unwrap_or(("", section));
        self.judge_in(host, server)
    }

    /// Judges as for the server of `event`, in its host.
    pub fn judge_for<'a>(&'a self, event: &'a Event) -> Judge<'a> {
        self.judge_in(&event.host, &event.server)
    }

    fn judge_in<'a>(&'a self, host: &'a str, server: &'a str) -> Judge<'a> {
        let context = af_engine::Context {
            host,
            ..af_engine::Context::new(&self.machine)
        };
        Judge::new(self.policy.for_server(&server_id(host, server)), server, context)
    }

    pub fn set(&mut self, path: &[&str], value: impl Into<Value>) -> Result<()> {
        self.change(|yaml| yaml.set(path, &value.into()))
    }

    pub fn push(&mut self, path: &[&str], item: impl Into<Value>) -> Result<()> {
        self.change(|yaml| yaml.push(path, vec![item.into()]))
    }

    /// Removes the items at these ascending positions.
    pub fn remove(&mut self, path: &[&str], positions: impl DoubleEndedIterator<Item = usize>) -> Result<()> {
        self.change(|yaml| positions.rev().try_for_each(|position| yaml.remove(path, position)))
    }

    /// Makes a list hold `wanted`. Items that stay keep their place and their comments.
    pub fn replace_list(&mut self, path: &[&str], present: &[String], wanted: &[String]) -> Result<()> {
        self.remove(
            path,
            (0..present.len()).filter(|&position| !wanted.contains(&present[position])),
        )?;
        let added: Vec<Value> = wanted
            .iter()
            .filter(|item| !present.contains(item))
            .map(|item| item.as_str().into())
            .collect();
        if added.is_empty() {
            Ok(())
        } else {
            self.change(|yaml| yaml.push(path, added))
        }
    }

    /// Returns false if the policy has this exception already.
    pub fn except(&mut self, exemption: &Exemption) -> Result<bool> {
        let mut is_new = false;
        for one in exemption.each() {
            if !self
                .policy
                .document()
                .exceptions
                .iter()
                .any(|exception| one.is(exception))
            {
                self.push(&["exceptions"], one.to_yaml())?;
                is_new = true;
            }
        }
        Ok(is_new)
    }

    /// As [`Self::set_listed`], and gives the change in words.
    pub fn decide(&mut self, listed: Listed, server: &str, value: &str, action: Action) -> Result<String> {
        self.set_listed(listed, server, value, action)?;
        let verb = match action {
            Action::Block => "Block",
            Action::Ask => "Ask about",
            Action::Allow | Action::Flag => "Allow",
        };
        Ok(format!("{verb} the {} {value} on {}", listed.noun(), named(server)))
    }

    /// Makes the lists give `value` this action on `server`, and changes nothing for any other value or server.
    pub fn set_listed(&mut self, listed: Listed, server: &str, value: &str, action: Action) -> Result<()> {
        let literal = Glob::escape(value);
        let path = |list| under(server, &[listed.key(), list]);
        let own = listed.written(&self.policy, server);
        if listed.judge(self.judge(server), value).action == action {
            return Ok(());
        }
        // Undo our own earlier edits first, so that switching back and forth leaves nothing behind.
        for (list, globs) in [("deny", &own.deny), ("ask", &own.ask)] {
            self.remove(
                &path(list),
                (0..globs.len()).filter(|&position| globs[position].as_str() == literal),
            )?;
        }
        let is_ours = |exception: &Exception| {
            Listed::of_rule(&exception.rule) == Some(listed)
                && Exemption::listed(listed, &exception.rule, server, value).is(exception)
        };
        let exceptions = self.policy.document().exceptions.clone();
        self.remove(
            &["exceptions"],
            (0..exceptions.len()).filter(|&position| is_ours(&exceptions[position])),
        )?;

        for _ in 0..MAX_OBJECTIONS {
            let verdict = listed.judge(self.judge(server), value);
            let lists = listed.written(&self.policy, server);
            let has = |globs: &[Glob]| globs.iter().any(|glob| glob.as_str() == literal);
            let unlisted = verdict.rule.ends_with(".allow");
            match action {
                _ if verdict.action == action => return Ok(()),
                Action::Block if !has(&lists.deny) => self.push(&path("deny"), &*literal)?,
                Action::Ask if (verdict.action < action || unlisted) && !has(&lists.ask) => {
                    self.push(&path("ask"), &*literal)?
                }
                // A new allow list in a server's section would replace the general one, so only an existing one grows.
                Action::Allow if unlisted && lists.allow.is_some() => self.push(&path("allow"), &*literal)?,
                _ if verdict.action > action
                    && self.except(&Exemption::listed(listed, &verdict.rule, server, value))? => {}
                _ => break,
            }
        }
        Err(Failure::invalid(
            "A wider exception in the policy overrides this. Change it in the YAML editor",
        ))
    }

    fn change(&mut self, edit: impl FnOnce(&mut Yaml) -> Result<(), Uneditable>) -> Result<()> {
        edit(&mut self.yaml)?;
        let refusal = |error| {
            Failure::invalid(format!(
                "That change cannot be made automatically ({error}). Use the YAML editor"
            ))
        };
        self.policy = Policy::parse(&self.text()).map_err(refusal)?;
        Ok(())
    }
}

impl From<Uneditable> for Failure {
    fn from(error: Uneditable) -> Self {
        Self::invalid(error)
    }
}
