//! Allow, deny and ask lists, over names and over URIs.

use super::Glob;
use super::document::{Lists, Resources};
use super::server::set;
use super::uri::Uri;
use crate::verdict::{Action, Authority, Layer, Offence, Verdict};

#[derive(Debug, Clone, PartialEq)]
pub struct NameRules {
    /// The policy key that holds these lists.
    section: &'static str,
    pub(super) authority: Authority,
    pub allow: Vec<Glob>,
    pub deny: Vec<Glob>,
    pub ask: Vec<Glob>,
    pub strict: bool,
    pub case_insensitive: bool,
}

impl NameRules {
    pub(super) fn new(section: &'static str) -> Self {
        Self {
            section,
            authority: Authority::User,
            allow: Vec::new(),
            deny: Vec::new(),
            ask: Vec::new(),
            strict: false,
            case_insensitive: false,
        }
    }

    /// A server's section can add refusals but not drop them: that takes an exception.
    pub(super) fn overlay(&mut self, lists: &Lists) {
        set(&mut self.allow, lists.allow.clone());
        self.deny.extend_from_slice(&lists.deny);
        self.ask.extend_from_slice(&lists.ask);
        set(&mut self.strict, lists.strict);
        set(&mut self.case_insensitive, lists.case_insensitive);
    }

    /// Every list that objects to `name`, the first to report first.
    pub fn objections(&self, name: &str) -> Vec<Verdict> {
        let allowed = self.find(&self.allow, &[name]).is_some();
        self.weigh(name, &[name], allowed, ["matched deny list", "not in allow list"])
    }

    pub(crate) fn is_open(&self) -> bool {
        !self.strict && self.allow.is_empty() && self.deny.is_empty() && self.ask.is_empty()
    }

    fn find<'a>(&self, patterns: &'a [Glob], spellings: &[impl AsRef<str>]) -> Option<&'a Glob> {
        patterns.iter().find(|glob| {
            spellings
                .iter()
                .any(|value| glob.matches(value.as_ref(), self.case_insensitive))
        })
    }

    fn weigh<S: AsRef<str>>(
        &self,
        value: &str,
        spellings: &[S],
        allowed: bool,
        [denied, unlisted]: [&str; 2],
    ) -> Vec<Verdict> {
        let deny = self
            .find(&self.deny, spellings)
            .map(|glob| self.verdict(Action::Block, "deny", denied, value, Some(glob)));
        let ask = self
            .find(&self.ask, spellings)
            .map(|glob| self.verdict(Action::Ask, "ask", "matched ask list", value, Some(glob)));
        // What the user wants to be asked about need not be on the allow list as well.
        let outside = match self.allow.is_empty() {
            _ if allowed || ask.is_some() => None,
            false => Some(self.verdict(Action::Block, "allow", unlisted, value, None)),
            true => self
                .strict
                .then(|| self.verdict(Action::Block, "default-deny", "default deny (strict)", value, None)),
        };
        deny.into_iter().chain(outside).chain(ask).collect()
    }

    fn verdict(&self, action: Action, list: &str, reason: &str, value: &str, glob: Option<&Glob>) -> Verdict {
        let rule = format!("{}.{list}", self.section);
        let policy = self.authority.policy_name();
        let detail = match glob {
            Some(glob) => format!("It matches \"{glob}\" under {rule} in {policy}."),
            None => format!("It is not among the {} that {policy} allows.", self.section),
        };
        Verdict {
            detail,
            pattern: glob.map(Glob::to_string).unwrap_or_default(),
            offence: Some(Offence::whole(value)),
            ..Verdict::new(action, Layer::Policy, rule, reason)
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct ResourceRules {
    pub uris: NameRules,
    pub allow_schemes: Vec<Glob>,
    pub deny_schemes: Vec<Glob>,
    pub normalize: bool,
    /// `allow` and `strict` do not apply to a resource inside a result.
    pub allow_in_results: bool,
}

impl Default for ResourceRules {
    fn default() -> Self {
        Self {
            uris: NameRules::new("resources"),
            allow_schemes: Vec::new(),
            deny_schemes: Vec::new(),
            normalize: false,
            allow_in_results: false,
        }
    }
}

impl ResourceRules {
    pub(super) fn overlay(&mut self, keys: &Resources) {
        self.uris.overlay(&keys.lists());
        set(&mut self.allow_schemes, keys.allow_schemes.clone());
        self.deny_schemes.extend_from_slice(&keys.deny_schemes);
        set(&mut self.normalize, keys.normalize);
        set(&mut self.allow_in_results, keys.allow_in_results);
    }

    pub(crate) fn is_open(&self) -> bool {
        self.uris.is_open() && self.allow_schemes.is_empty() && self.deny_schemes.is_empty()
    }

    /// Every list that objects to `text`, however a server might read it.
    pub fn objections(&self, text: &str) -> Vec<Verdict> {
        let uris = &self.uris;
        if self.is_open() {
            return Vec::new();
        }
        let uri = Uri::new(text);
        let scheme_in = |patterns: &[Glob]| patterns.iter().find(|glob| glob.matches(uri.scheme(), true)).cloned();
        let refuse = |list, reason, glob: Option<&Glob>| uris.verdict(Action::Block, list, reason, text, glob);

        let mut found = Vec::new();
        found.extend(scheme_in(&self.deny_schemes).map(|glob| refuse("deny_schemes", "scheme denied", Some(&glob))));
        let scheme_allowed = scheme_in(&self.allow_schemes).is_some();
        let allowed = if uris.allow.is_empty() {
            scheme_allowed
        } else {
            self.allows(text, &uri)
        };
        found.extend(uris.weigh(
            text,
            &uri.spellings(),
            allowed,
            ["resource denied", "resource not in allow list"],
        ));
        if !scheme_allowed && !self.allow_schemes.is_empty() {
            found.retain(|verdict| verdict.rule != "resources.default-deny");
            found.push(refuse("allow_schemes", "scheme not in allow list", None));
        }
        found
    }

    fn allows(&self, text: &str, uri: &Uri) -> bool {
        let uris = &self.uris;
        let every_reading_listed = || {
            uri.readings()
                .iter()
                .all(|forms| uris.find(&uris.allow, forms).is_some())
        };
        match uris.find(&uris.allow, &[text]) {
            Some(glob) => glob.is_literal() || !uri.can_mislead() || every_reading_listed(),
            None => self.normalize && every_reading_listed(),
        }
    }
}
