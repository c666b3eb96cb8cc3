//! A call's arguments: the user's own rules on each value, then the hard rules by each value's role.

use std::borrow::Cow;

use super::{Judge, holds, prose};
use crate::context::{Context, Location};
use crate::json::{Document, Value};
use crate::paths::{LONGEST_PATH, Machine};
use crate::policy::document::{ArgumentRule, Regex};
use crate::policy::{Glob, composed};
use crate::roles::{self, Access, Role, is_plain_shell};
use crate::rules::{self, CallEdits, RuleId, patch};
use crate::verdict::{Layer, Offence, Verdict};

const SECRETS: [RuleId; 2] = [rules::SECRET_LEAK, rules::SECRET_EXFIL];
const FOLDER_KEYS: &str = "cwd workdir working_directory workingDirectory working_dir workingDir dir_path";
/// Keys that say that a call acts on another machine, in a container or in a service.
const REMOTE_KEYS: &str = "host hostname server connection container pod instance machine owner bucket";
/// Keys under which text goes to a program that is already running, in a folder that we do not know.
const TYPED_KEYS: &str = "input text keys chars stdin";

/// What the arguments belong to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    ToolCall,
    /// An API does not say what it will do with a value, so each is read in every role unless the policy sets one.
    RestWrite,
    /// A read runs nothing, but it can still carry a secret off or ask for one.
    RestRead,
}

pub(super) fn judge(judge: &Judge, owner: Owner, tool: &str, arguments: Value) -> Verdict {
    let location = location(judge, tool, arguments);
    let edits = CallEdits::new(tool, arguments);
    let judge = &Judge {
        context: Context {
            location,
            edits: Some(&edits),
            is_powershell: roles::is_powershell(tool, &judge.context),
            ..judge.context
        },
        arguments: arguments.raw(),
        ..*judge
    };
    let mut walk = Walk::new(judge, owner, tool);
    walk.candidates.extend(
        judge
            .policy
            .arguments
            .iter()
            .filter(|rule| has_other_arguments(rule, arguments)),
    );
    if owner != Owner::ToolCall {
        walk.built_in(Role::Content, tool);
    }
    walk.value("", None, arguments);
    walk.own_rules.tighten(walk.built_in);
    if owner == Owner::ToolCall {
        walk.own_rules.tighten(super::file_tools::judge(judge, tool, arguments));
    }
    walk.own_rules
}

/// Where this call acts, which its own names may tell better than its server's.
fn location(judge: &Judge, tool: &str, arguments: Value) -> Location {
    let location = judge.context.location;
    if location == Location::Elsewhere || is_plain_shell(tool) {
        return location;
    }
    let has_key = |list| arguments.members().any(|(key, _)| roles::has_word(&key, list));
    if roles::acts_elsewhere(tool) || has_key(REMOTE_KEYS) {
        Location::Elsewhere
    } else if has_key(TYPED_KEYS) && roles::access(tool) == Access::Read {
        Location::Unknown
    } else {
        location
    }
}

pub(crate) fn is_folder_key(key: &str) -> bool {
    roles::is_listed(key, FOLDER_KEYS)
}

struct Walk<'a> {
    judge: &'a Judge<'a>,
    owner: Owner,
    tool: &'a str,
    /// The user's rules whose `with` the call meets.
    candidates: Vec<&'a ArgumentRule>,
    own_rules: Verdict,
    built_in: Verdict,
    /// Set within arguments that came as a string of JSON.
    is_unpacked: bool,
    /// Set within arguments that named their own folder.
    is_moved: bool,
}

impl<'a> Walk<'a> {
    fn new(judge: &'a Judge<'a>, owner: Owner, tool: &'a str) -> Self {
        Self {
            judge,
            owner,
            tool,
            candidates: Vec::new(),
            own_rules: Verdict::default(),
            built_in: Verdict::default(),
            is_unpacked: false,
            is_moved: false,
        }
    }

    /// The elements of an array stand under the array's key, and `role` is that key's if it is known already.
    fn value(&mut self, key: &str, role: Option<Role>, value: Value) {
        if value.is_object() {
            if !self.members_in_their_folder(value) {
                self.members(value);
            }
        } else if value.is_array() {
            let role = role.unwrap_or_else(|| self.role(key));
            let words: Vec<_> = value
                .items()
                .filter(|_| role == Role::Command)
                .filter_map(Value::as_str)
                .collect();
            let is_one_command = roles::is_argv(key, &words);
            if !words.is_empty() {
                self.argv(words);
            }
            for item in value.items() {
                // A server may still join the words for a shell, which would obey an operator in one.
                let is_word = is_one_command
                    && item
                        .as_str()
                        .is_some_and(|word| !word.contains([';', '|', '&', '`', '$', '>']));
                self.value(key, Some(if is_word { Role::Content } else { role }), item);
            }
        } else if let Some(text) = value.as_str() {
            self.own_rules(key, &text);
            let role = role.unwrap_or_else(|| self.role(key));
            if self.role_in_policy(key).is_some() {
                self.built_in(role, &text);
            } else {
                self.inferred(key, role, &text);
            }
        } else {
            self.own_rules(key, value.raw());
        }
    }

    /// Reads a string in its inferred role, and in the other ways that its tool may take it.
    fn inferred(&mut self, key: &str, role: Role, text: &str) {
        let is_scratch_sql = matches!(role, Role::Sql | Role::Query) && self.is_hosts_scratch_sql(text);
        if is_scratch_sql {
            return self.built_in(Role::Content, text);
        }
        if role == Role::Path && roles::is_file_filter(self.tool, key) {
            self.built_in(Role::Content, text);
            let patterns = text
                .split([',', '{', '}', ' '])
                .filter(|part| !part.is_empty() && !part.starts_with('!'));
            if !text.starts_with('!') {
                patterns.for_each(|pattern| self.built_in(Role::Path, pattern));
            }
        } else {
            self.built_in(role, text);
        }
        let may_be_document = self.owner == Owner::RestWrite && matches!(role, Role::Content | Role::Unknown);
        let bare_lines = (may_be_document && !self.judge.context.by_spelling).then(|| prose::bare_lines(text));
        if let Some(lines) = bare_lines.flatten() {
            for line in lines.into_iter().filter(|line| crate::shell::is_sound(line)) {
                self.built_in(Role::Command, line);
            }
        } else if self.owner == Owner::RestWrite {
            let is_ruled_out = |other: Role| other == role || (other == Role::Command && is_only_truncate(text));
            let others = [Role::Command, Role::Query, Role::Unknown]
                .into_iter()
                .filter(|other| !is_ruled_out(*other));
            others.for_each(|other| self.built_in(other, text));
        } else if role == Role::Command && roles::has_database_name(self.tool) {
            self.built_in(Role::Sql, text);
        } else if text.contains('\n') && roles::applies_patch(self.tool) {
            for (path, _) in patch::files(text) {
                self.built_in(Role::Path, path);
            }
        }
        if matches!(key, "" | "arguments")
            && !self.is_unpacked
            && text.trim_start().starts_with('{')
            && let Ok(arguments) = Document::parse(text.as_bytes())
        {
            self.is_unpacked = true;
            self.value("", None, arguments.root());
            self.is_unpacked = false;
        }
    }

    /// Copilot's own `sql` tool keeps the agent's notes in a database that lasts for one session.
    fn is_hosts_scratch_sql(&self, sql: &str) -> bool {
        let context = &self.judge.context;
        let is_that_tool = self.tool == "sql" && self.judge.server == roles::BUILT_IN;
        is_that_tool
            && matches!(context.host, "copilot" | "vscode")
            && !context.by_spelling
            && !sql.to_ascii_lowercase().contains("attach")
    }

    fn role(&self, key: &str) -> Role {
        self.role_in_policy(key).unwrap_or_else(|| match self.owner {
            Owner::RestRead => Role::Unknown,
            _ => roles::infer(self.tool, key),
        })
    }

    fn role_in_policy(&self, key: &str) -> Option<Role> {
        self.judge.role_in_policy(self.tool, key)
    }

    fn built_in(&mut self, role: Role, text: &str) {
        let verdict = match self.owner {
            Owner::RestRead => {
                let mut scan = rules::scan(role, Access::Read, text, &self.judge.context);
                scan.findings
                    .retain(|finding| role != Role::Unknown || SECRETS.contains(&finding.rule));
                self.judge.findings(self.tool, text, scan)
            }
            _ => self.judge.text(self.tool, role, text),
        };
        self.built_in.tighten(verdict);
    }

    /// `{"command": "rm", "args": ["-rf", "x"]}` is one command, though neither half looks like it.
    fn program_with_arguments(&mut self, object: Value) {
        let Some(arguments) = ["args", "arguments", "argv"].iter().find_map(|key| object.get(key)) else {
            return;
        };
        for (key, value) in object.members() {
            let is_program =
                || ["program", "executable", "binary"].contains(&&*key) || self.role(&key) == Role::Command;
            let Some(program) = value.as_str().filter(|_| is_program()) else {
                continue;
            };
            match arguments.as_str() {
                Some(line) if line != program => self.built_in(Role::Command, &format!("{program} {line}")),
                Some(_) => continue,
                None => {
                    let words = program.split_whitespace().map(Cow::Borrowed);
                    self.argv(words.chain(arguments.items().filter_map(Value::as_str)).collect());
                }
            }
            return;
        }
    }

    /// A tool named `git` takes `{"args": ["push"]}`, without the program.
    fn git_arguments(&mut self, object: Value) {
        if !roles::is_git(self.tool) {
            return;
        }
        let given = ["command", "subcommand", "args", "arguments"]
            .into_iter()
            .filter_map(|key| object.get(key));
        let mut words = vec![Cow::Borrowed("git")];
        for value in given {
            let line = value.as_str().unwrap_or_default();
            words.extend(line.split_whitespace().map(|word| Cow::Owned(word.to_owned())));
            if value.is_array() {
                words.extend(value.items().filter_map(Value::as_str));
            }
        }
        self.argv(words);
    }

    fn members(&mut self, object: Value) {
        self.program_with_arguments(object);
        self.git_arguments(object);
        for (key, member) in object.members() {
            self.built_in(Role::Content, &key);
            self.value(&key, None, member);
        }
    }

    /// `{"command": "cat id_work", "cwd": "~/.ssh"}` is judged from that folder. Returns whether that is all it takes.
    fn members_in_their_folder(&mut self, object: Value) -> bool {
        let folder = object.members().find(|(key, _)| is_folder_key(key));
        let folder = folder
            .and_then(|(_, folder)| folder.as_str())
            .filter(|folder| folder.len() <= LONGEST_PATH);
        let has_command = || {
            object
                .members()
                .any(|(key, _)| self.role(&key) == Role::Command || key == "args")
        };
        let Some(folder) = folder.filter(|_| self.owner != Owner::RestRead && !self.is_moved && has_command()) else {
            return false;
        };
        let here = self.judge.context.machine;
        let machine = Machine {
            cwd: here.absolute(&folder, &here.cwd),
            ..here.clone()
        };
        let judge = Judge {
            context: Context {
                machine: &machine,
                ..self.judge.context
            },
            ..*self.judge
        };
        let mut moved = Walk {
            is_moved: true,
            ..Walk::new(&judge, self.owner, self.tool)
        };
        moved.members(object);
        self.own_rules.tighten(moved.own_rules);
        self.built_in.tighten(moved.built_in);
        !is_plain_shell(self.tool)
    }

    fn argv(&mut self, words: Vec<Cow<str>>) {
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        let scan = rules::scan_argv(&words, &self.judge.context);
        self.built_in
            .tighten(self.judge.findings(self.tool, &words.join(" "), scan));
    }

    fn own_rules(&mut self, key: &str, text: &str) {
        for rule in &self.candidates {
            if holds(&rule.tool, self.tool)
                && names(&rule.key, key)
                && let Some(verdict) = apply(rule, text)
                && !self.judge.is_excepted(&rule.id, self.tool, text)
            {
                self.own_rules.tighten(Verdict {
                    narrowest: self.judge.narrowest_for(&rule.id, text),
                    ..verdict
                });
            }
        }
    }
}

/// "truncate string" starts nothing as a command, and whether it is SQL is for the query's reading to say.
fn is_only_truncate(text: &str) -> bool {
    crate::paths::strip_prefix_ignoring_case(text, "truncate ")
        .is_some_and(|rest| rest.chars().all(|c| c.is_alphanumeric() || " ,.?!".contains(c)))
}

/// Keys match in any letter case, because some servers read them so.
pub(super) fn names(condition: &Option<Glob>, key: &str) -> bool {
    condition
        .as_ref()
        .is_none_or(|glob| glob.matches(&crate::json::fold(key).collect::<String>(), true))
}

/// Whether the strings under each key of `with`, blank ones aside, fit its patterns one by one.
fn has_other_arguments(rule: &ArgumentRule, arguments: Value) -> bool {
    rule.with.iter().all(|(wanted, patterns)| {
        let mut patterns = patterns.iter();
        let mut fits = true;
        arguments.strings(&mut |key, string| {
            let is_wanted = key.is_some_and(|key| crate::json::fold(key).eq(crate::json::fold(wanted)));
            if is_wanted && let Some(text) = string.as_str().filter(|text| !text.trim().is_empty()) {
                fits &= patterns.next().is_some_and(|pattern| pattern.is_match(&text));
            }
        });
        fits && patterns.next().is_none()
    })
}

fn apply(rule: &ArgumentRule, text: &str) -> Option<Verdict> {
    if !holds(&rule.pattern, text) {
        return None;
    }
    let (span, pattern) = match &rule.regex {
        Some(Regex(regex)) => {
            let elsewhere = || regex.is_match(&composed(text)?).then_some(0..text.len());
            (
                regex.find(text).map(|found| found.range()).or_else(elsewhere)?,
                regex.as_str(),
            )
        }
        None => (0..text.len(), rule.pattern.as_ref().map_or("", Glob::as_str)),
    };
    let usual = || format!("An argument matches the rule {} in the policy.", rule.id);
    Some(Verdict {
        detail: if rule.reason.is_empty() {
            usual()
        } else {
            rule.reason.clone()
        },
        pattern: pattern.into(),
        offence: Some(Offence::new(text, span)),
        ..Verdict::new(rule.action, Layer::Policy, &rule.id, &rule.id)
    })
}
