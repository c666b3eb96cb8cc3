//! The policy's `kinds`: an action for each kind of call, whatever the tool is called.

use super::Judge;
use crate::calls::{CallKind, Conduct, Kinds};
use crate::context::{Context, Replaceable};
use crate::json::Value;
use crate::policy::document::KindActions;
use crate::roles::Role;
use crate::verdict::{Action, Layer, Narrowest, Offence, Verdict};

/// Files that hold private keys or passwords, unless they are only a certificate.
const KEY_ENDINGS: [&str; 10] = [
    ".pem",
    ".key",
    ".p8",
    ".p12",
    ".pfx",
    ".ppk",
    ".jks",
    ".keystore",
    ".tfstate",
    ".tfstate.backup",
];

/// One key under `kinds`.
struct Row {
    rule: &'static str,
    /// Completes "This call …".
    does: &'static str,
    action: fn(&KindActions) -> Option<Action>,
    /// `None` for `shows_secrets`, which is no kind that a tool has.
    kind: Option<CallKind>,
}

/// Of two equally strict matches the earlier is named, so the graver come first.
const ROWS: [Row; 6] = [
    Row {
        rule: "kinds.shows_secrets",
        does: "shows a secret",
        action: |set| set.shows_secrets,
        kind: None,
    },
    Row {
        rule: "kinds.destroys",
        does: "destroys something",
        action: |set| set.destroys,
        kind: Some(CallKind::Destroys),
    },
    Row {
        rule: "kinds.sends",
        does: "sends, shares, pays or grants",
        action: |set| set.sends,
        kind: Some(CallKind::Sends),
    },
    Row {
        rule: "kinds.writes",
        does: "may change something",
        action: |set| set.writes,
        kind: Some(CallKind::Writes),
    },
    Row {
        rule: "kinds.brings_in",
        does: "brings in outside text",
        action: |set| set.brings_in,
        kind: Some(CallKind::BringsIn),
    },
    Row {
        rule: "kinds.reads",
        does: "reads something",
        action: |set| set.reads,
        kind: Some(CallKind::Reads),
    },
];

/// Whether a verdict can have this as its rule, and so an exception can lift it.
pub fn is_kind_rule(rule: &str) -> bool {
    ROWS.iter().any(|row| row.rule == rule)
}

impl Judge<'_> {
    pub(super) fn by_kind(&self, tool: &str, arguments: Option<Value>) -> Verdict {
        if self.policy.kinds == KindActions::default() {
            return Verdict::default();
        }
        // Files are looked into only where a result cannot be masked, and this policy does not rely on masking.
        let unmasked = Judge {
            context: Context {
                results: Replaceable::Never,
                ..self.context
            },
            ..*self
        };
        let asks_about_secrets = self.policy.kinds.shows_secrets.is_some();
        let conduct = if asks_about_secrets { &unmasked } else { self }.conduct(tool, arguments);
        let shows_secret = asks_about_secrets && (conduct.prints_secret || self.reads_key(&conduct));
        let program = arguments.and_then(|arguments| self.program_in(tool, arguments));
        self.of_kinds(tool, program.as_deref(), conduct.kinds, shows_secret)
    }

    /// A request to a REST API, where `name` is `METHOD PATH`.
    pub(super) fn by_method(&self, name: &str) -> Verdict {
        let corrected = self.policy.tool_kinds.iter().rfind(|rule| rule.tool.is_match(name));
        let kinds: &[CallKind] = match (corrected, name.split(' ').next()) {
            (Some(rule), _) => &rule.is,
            (None, Some("GET" | "HEAD" | "OPTIONS")) => &[CallKind::Reads, CallKind::BringsIn],
            (None, Some("DELETE")) => &[CallKind::Destroys],
            (None, _) => &[CallKind::Writes, CallKind::Sends],
        };
        self.of_kinds(name, None, kinds.iter().copied().collect(), false)
    }

    /// An exception is for the `program` if the call has one, and otherwise for the tool.
    fn of_kinds(&self, tool: &str, program: Option<&str>, kinds: Kinds, shows_secret: bool) -> Verdict {
        let value = program.unwrap_or(tool);
        let mut verdict = Verdict::default();
        for row in ROWS
            .iter()
            .filter(|row| row.kind.map_or(shows_secret, |kind| kinds.has(kind)))
        {
            let action = (row.action)(&self.policy.kinds).unwrap_or(Action::Allow);
            if action == Action::Allow || self.is_excepted(row.rule, tool, value) {
                continue;
            }
            let narrowest = self.narrowest_for(row.rule, value).map(|narrowest| match program {
                Some(_) => narrowest,
                None => Box::new(Narrowest {
                    project: narrowest.project,
                    ..Narrowest::default()
                }),
            });
            let response = match action {
                Action::Block => "blocks",
                Action::Ask => "asks about",
                _ => "flags",
            };
            verdict.tighten(Verdict {
                detail: format!(
                    "This call {}, and {} {response} every such call.",
                    row.does,
                    self.policy.authority.policy_name()
                ),
                offence: Some(Offence::whole(value)),
                narrowest,
                ..Verdict::new(action, Layer::Policy, row.rule, format!("the call {}", row.does))
            });
        }
        verdict
    }

    /// The commands, code and SQL among the arguments.
    fn program_in(&self, tool: &str, arguments: Value) -> Option<String> {
        let mut parts = Vec::new();
        arguments.strings(&mut |key, string| {
            let key = key.unwrap_or_default();
            let is_program = matches!(
                self.role_of(tool, key),
                Role::Command | Role::Code | Role::Sql | Role::Query
            );
            if is_program || matches!(key, "args" | "arguments") {
                parts.extend(string.as_str().map(String::from));
            }
        });
        (!parts.is_empty()).then(|| parts.join(" "))
    }

    fn reads_key(&self, conduct: &Conduct) -> bool {
        let is_public = |file: &str| {
            let text = self.context.disk().and_then(|facts| facts.text(file));
            text.is_some_and(|text| text.contains("-----BEGIN") && !text.contains("PRIVATE"))
        };
        let may_be_key = |file: &&String| {
            KEY_ENDINGS
                .iter()
                .any(|ending| file.to_ascii_lowercase().ends_with(ending))
        };
        conduct
            .read_files
            .iter()
            .filter(may_be_key)
            .any(|file| !is_public(file))
    }
}
