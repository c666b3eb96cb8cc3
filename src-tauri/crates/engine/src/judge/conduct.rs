//! Classifies a call, and applies the rules that go by what it does.

use super::{Judge, hijack, holds, layers, secrecy};
use crate::calls::{self, Conduct, Form};
use crate::json::Value;
use crate::roles::{self, Role};
use crate::verdict::Verdict;

/// With no session, what a call does matters only if it holds one of these: it may upload a secret, or write a mask.
const WORTH_CLASSIFYING: [&str; 7] = ["http", "curl", "nc ", "ssh ", "mail ", "gist ", "masked"];

impl Judge<'_> {
    /// What a call of `tool` does.
    pub fn conduct(&self, tool: &str, arguments: Option<Value>) -> Conduct {
        if self.layers.is_empty() {
            return self.classify(tool, arguments);
        }
        let readings = self.each().map(|one| (one.policy, one.classify(tool, arguments)));
        layers::conduct_to_remember(readings.collect()).unwrap_or_default()
    }

    fn classify(&self, tool: &str, arguments: Option<Value>) -> Conduct {
        let mut conduct = calls::classify(self, tool, arguments);
        let is_download = |file: &String| self.context.since(&download_note(file)).is_some();
        if conduct.form != Some(Form::Prose) && conduct.read_files.iter().any(is_download) {
            conduct.bring_in(Form::Prose);
        }
        conduct
    }

    pub(super) fn by_conduct(&self, tool: &str, arguments: Option<Value>) -> Verdict {
        if !self.policy.reads_values() && !self.policy.masking.covers(tool) {
            return Verdict::default();
        }
        let text = arguments.map_or("", Value::raw);
        let is_needed = self.context.session.is_some() || WORTH_CLASSIFYING.iter().any(|sign| text.contains(sign));
        let conduct = if is_needed {
            self.conduct(tool, arguments)
        } else {
            Conduct::default()
        };
        let judged = arguments.map(|arguments| secrecy::judge(self, tool, arguments, &conduct));
        let mut verdict = judged.unwrap_or_default();
        if self.context.session.is_some() {
            if !self.context.by_spelling {
                verdict.tighten(hijack::judge(self, tool, &conduct));
                verdict
                    .notes
                    .extend(conduct.downloads.iter().map(|file| download_note(file)));
            }
            verdict.conduct = Some(conduct.into());
        }
        verdict
    }

    /// The role of the value under `key`: as the policy says, or else as the names suggest.
    pub(crate) fn role_of(&self, tool: &str, key: &str) -> Role {
        self.role_in_policy(tool, key)
            .unwrap_or_else(|| roles::infer(tool, key))
    }

    pub(super) fn role_in_policy(&self, tool: &str, key: &str) -> Option<Role> {
        let mut rules = self.policy.roles.iter();
        let set = rules.rfind(|rule| holds(&rule.tool, tool) && super::arguments::names(&rule.key, key));
        set.map(|rule| rule.role)
    }
}

/// A file that the session downloaded is outside text when it is read.
fn download_note(file: &str) -> String {
    format!("downloaded {}", crate::paths::canonical(file))
}
