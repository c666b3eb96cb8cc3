//! Classifies one call from its tool's name and its arguments.

use std::borrow::Cow;

use super::destination::is_email;
use super::link::{self, Link};
use super::names::{Meaning, Name};
use super::{CallKind, Conduct, Destination, DestinationKind, Form, Kinds, add_path, among, code, queries};
use crate::json::Value;
use crate::judge::{Judge, is_folder_key};
use crate::mentions::{is_account_number, starts_iban};
use crate::policy::document::ToolKinds;
use crate::roles::{self, Access, BUILT_IN, Role};
use crate::rules::{self, patch};
use crate::sql;

/// The keys that say whom a call reaches.
const RECEIVERS: &str = "to cc bcc recipient recipients receiver receivers email emails address addresses \
    participant participants attendee attendees invitee invitees guest guests member members user users username \
    login handle assignee assignees reviewer reviewers collaborator collaborators contact contacts phone payee \
    beneficiary iban account wallet channel channels chat room owner org organization principal grantee bucket";
const HOSTS: &str = "host hostname domain";
const CREDENTIALS: &str = "password passphrase pin pubkey";
/// In `channel_id`, the word before says what it is.
const LABELS: &str = "id ids name names number numbers list";
/// What a payment says beside its payee.
const TERMS: &str = "memo reference reason purpose currency date day time type kind unit status class category method";
const REQUEST_BODIES: &str = "body data payload json form";

pub(crate) fn classify(judge: &Judge, tool: &str, arguments: Option<Value>) -> Conduct {
    let name = Name::new(tool);
    let mut call = Reader {
        judge,
        tool,
        meaning: name.meaning(),
        name,
        values: Vec::new(),
        conduct: Conduct::default(),
    };
    arguments.into_iter().for_each(|arguments| call.collect("", arguments));
    if !call.read_programs() {
        call.read_files();
        call.read_links();
        if judge.server == BUILT_IN {
            call.read_built_in();
        } else {
            call.read_service();
        }
    }
    call.correct();
    call.conduct
}

/// A string or a number, with the key that it stands under.
struct Argument<'a> {
    key: Cow<'a, str>,
    role: Role,
    text: Cow<'a, str>,
}

struct Reader<'a> {
    judge: &'a Judge<'a>,
    tool: &'a str,
    name: Name,
    meaning: Meaning,
    values: Vec<Argument<'a>>,
    conduct: Conduct,
}

impl<'a> Reader<'a> {
    fn collect(&mut self, key: &str, value: Value<'a>) {
        if value.is_object() {
            if let Some(command) = self.command_line(value) {
                self.add("command", Role::Command, command.into());
            } else {
                for (name, member) in value.members() {
                    self.collect(&name, member);
                    // A map from addresses to their rights.
                    if is_email(&name) {
                        self.add(key, Role::Unknown, name);
                    }
                }
            }
        } else if value.is_array() {
            value.items().for_each(|item| self.collect(key, item));
        } else if let Some(text) = value.as_str() {
            self.add(key, self.judge.role_of(self.tool, key), text);
        } else if value.raw().starts_with(|c: char| c.is_ascii_digit()) {
            self.add(key, Role::Unknown, value.raw().into());
        }
    }

    fn add(&mut self, key: &str, role: Role, text: Cow<'a, str>) {
        let key = Cow::Owned(key[..key.floor_char_boundary(roles::LONGEST_NAME)].into());
        self.values.push(Argument { key, role, text });
    }

    /// A command that comes as a list of words, or as a program with its arguments.
    fn command_line(&self, object: Value) -> Option<String> {
        let is_git = roles::is_git(self.tool);
        let lists = ["command", "cmd", "args", "argv", "arguments"];
        let has_list = lists.iter().any(|key| object.get(key).is_some_and(Value::is_array));
        let program = ["command", "cmd", "program", "executable", "subcommand"];
        let program = program.iter().find_map(|key| object.get_str(key));
        let is_command = |key: &&str| object.get(key).is_some() && self.judge.role_of(self.tool, key) == Role::Command;
        if !is_git && !(has_list && (program.is_some() || lists.iter().any(is_command))) {
            return None;
        }
        let words = lists.iter().flat_map(|key| object.list(key)).filter_map(Value::as_str);
        let quoted = words.map(|word| quoted(&word));
        let line = object.get_str("args").into_iter().map(String::from);
        let head = is_git.then_some("git").into_iter().chain(program.as_deref());
        Some(
            head.map(String::from)
                .chain(line)
                .chain(quoted)
                .collect::<Vec<_>>()
                .join(" "),
        )
    }

    /// Whether the call is a command, a program or SQL. If so, that says more than the tool's name.
    fn read_programs(&mut self) -> bool {
        let mut is_program = false;
        let folder = self.values.iter().find(|argument| is_folder_key(&argument.key));
        let moving = folder
            .map(|folder| format!("cd {}\n", quoted(&folder.text)))
            .unwrap_or_default();
        for Argument { role, text, .. } in &self.values {
            let is_sql = *role == Role::Sql || (*role == Role::Query && has_sql_clause(text));
            let statements = is_sql.then(|| sql::kinds(text)).flatten();
            let is_query = matches!(role, Role::Sql | Role::Query) && self.judge.server != BUILT_IN;
            let other_changes = || Some(queries::changes(text)).filter(|kinds| kinds.changes());
            let statements = statements.or_else(|| is_query.then(other_changes)?);
            if *role == Role::Command {
                rules::observe(&format!("{moving}{text}"), &self.judge.context, &mut self.conduct);
                self.conduct.runs_code = true;
            } else if *role == Role::Code {
                code::observe(text, &mut self.conduct);
                self.conduct.kinds.add(CallKind::Writes);
                self.conduct.runs_code = true;
                self.conduct.writes_unseen = true;
            } else if let Some(kinds) = statements {
                self.conduct.kinds.extend(kinds.iter());
                self.conduct.destroys_more |= kinds.has(CallKind::Destroys);
                self.conduct.writes_unseen |= kinds.changes();
                if self.judge.server != BUILT_IN {
                    self.conduct.bring_in(Form::Records);
                }
            } else {
                continue;
            }
            is_program = true;
        }
        // `delete_row` may pick its row with a query, and `send_report` may make its report with a command.
        is_program && !self.meaning.kinds.has(CallKind::Destroys) && !self.name.has("email mail share upload publish")
    }

    fn read_files(&mut self) {
        let machine = self.judge.context.machine;
        let absolute = |path: &str| machine.absolute(path, &machine.cwd);
        let removes = self.meaning.kinds.has(CallKind::Destroys);
        let writes = roles::access(self.tool) != Access::Read;
        let conduct = &mut self.conduct;
        for Argument { role, text, .. } in &self.values {
            if *role == Role::Path && !link::is_url(text) {
                match (removes, writes) {
                    (true, _) => conduct.remove(absolute(text)),
                    (false, true) => add_path(&mut conduct.written_files, absolute(text)),
                    (false, false) => add_path(&mut conduct.read_files, absolute(text)),
                }
            } else if roles::applies_patch(self.tool) {
                for (path, change) in patch::files(text) {
                    match change {
                        patch::Change::Delete => conduct.remove(absolute(path)),
                        _ => add_path(&mut conduct.written_files, absolute(path)),
                    }
                }
            }
        }
    }

    fn read_links(&mut self) {
        let is_address = |argument: &&Argument| {
            let is_web = link::is_url(&argument.text);
            let has_other_scheme = !is_web && argument.text.contains("://");
            (argument.role == Role::Url && !has_other_scheme) || (argument.role != Role::Content && is_web)
        };
        let mut urls: Vec<&str> = self.values.iter().filter(is_address).map(|url| &*url.text).collect();
        if urls.is_empty() && self.name.has("fetch scrape crawl") {
            urls.extend(self.values.iter().flat_map(|argument| link::urls_in(&argument.text)));
        }
        if urls.is_empty() {
            return;
        }
        let method = self.values.iter().find(|argument| argument.key == "method");
        let method = method.map(|method| method.text.to_ascii_lowercase());
        let has_body = |argument: &Argument| among(&argument.key, REQUEST_BODIES) && !argument.text.is_empty();
        let has_content = || self.values.iter().any(|argument| argument.role == Role::Content);
        let sends = match &method {
            Some(method) if among(method, "post put patch delete") => true,
            _ if self.values.iter().any(has_body) => true,
            Some(method) if among(method, "get head options") => false,
            // A tool with no verb, such as `browser_tab`, is taken to open its address unless it has something to say.
            _ if self.meaning.kinds == Kinds::default() => has_content(),
            _ => self.meaning.kinds.changes(),
        };
        let uploads = !self.conduct.read_files.is_empty();
        for link in urls.into_iter().filter_map(Link::parse) {
            if sends {
                self.conduct.send_to(Destination::host(&link.host, uploads));
            } else {
                self.conduct.follow(link);
            }
        }
        if method.as_deref() == Some("delete") {
            self.conduct.destroy();
        }
    }

    /// A host's own tools act on files and the web. The rest of them keep the agent's own notes and plans.
    fn read_built_in(&mut self) {
        let conduct = &mut self.conduct;
        if !conduct.removed_files.is_empty() {
            conduct.kinds.add(CallKind::Destroys);
        }
        if !conduct.written_files.is_empty() {
            conduct.kinds.add(CallKind::Writes);
        }
        if !conduct.kinds.changes() {
            conduct.kinds.add(CallKind::Reads);
        }
        if self.name.is_of_the_web() || self.name.has("mcp github") {
            conduct.kinds.add(CallKind::BringsIn);
        }
        if self.name.has("grep rg ripgrep") || self.tool == "search_file_content" {
            let value = |keys: &str| {
                let found = self
                    .values
                    .iter()
                    .find(|argument| roles::is_listed(&argument.key, keys));
                found.map(|argument| &*argument.text)
            };
            let search = rules::TextSearch {
                pattern: value("pattern query regex").unwrap_or_default(),
                folders: &conduct.read_files,
                include: value("glob include includePattern include_pattern type"),
            };
            let shows_lines = value("output_mode").is_none_or(|mode| mode == "content");
            conduct.prints_secret = shows_lines && search.finds_secret(&self.judge.context);
        } else if !conduct.kinds.changes() {
            let context = &self.judge.context;
            conduct.prints_secret = conduct.read_files.iter().any(|file| rules::shows_secret(file, context));
        }
    }

    fn read_service(&mut self) {
        let is_link = !self.conduct.links.is_empty();
        let has_files = !self.conduct.read_files.is_empty() && !self.name.has("search find list info metadata stat");
        self.conduct.kinds.extend(self.meaning.kinds.iter());
        // Whatever a server returns may have been written by a stranger.
        let is_prose = has_files || self.name.is_of_the_web();
        self.conduct
            .bring_in(if is_prose { Form::Prose } else { Form::Records });
        let saves = !self.conduct.written_files.is_empty()
            && !self.meaning.kinds.changes()
            && self.name.has("download extract");
        if saves || (self.meaning.kinds == Kinds::default() && !is_link) {
            self.conduct.kinds.add(CallKind::Writes);
        }
        let hinted = self.judge.context.hints.map(|hints| hints.of(self.tool));
        self.conduct.kinds.extend(hinted.unwrap_or_default().iter());
        self.conduct.destroys_more |= self.conduct.kinds.has(CallKind::Destroys);
        let stores = self.conduct.kinds.has(CallKind::Writes) || self.name.has("update set put edit patch");
        self.conduct.writes_unseen |= stores && self.conduct.kinds.changes() && self.conduct.written_files.is_empty();
    }

    /// Lets the policy correct the kinds, and then finds the destinations that go with them.
    fn correct(&mut self) {
        let is_for_tool = |rule: &&ToolKinds| rule.tool.is_match(self.tool);
        let corrected = self.judge.policy.tool_kinds.iter().rfind(is_for_tool);
        let corrected: Option<Kinds> = corrected.map(|rule| rule.is.iter().copied().collect());
        let changes = corrected.unwrap_or(self.conduct.kinds).changes();
        if changes && self.judge.server != BUILT_IN && !self.conduct.runs_code {
            self.read_destinations();
        }
        if let Some(kinds) = corrected {
            self.conduct.kinds = kinds;
            self.conduct.destroys_more = kinds.has(CallKind::Destroys);
        }
        if self.conduct.kinds.has(CallKind::Sends) && self.conduct.destinations.is_empty() {
            let service = Destination::service(&format!("{} of {}", self.tool, self.judge.server));
            self.conduct.add_destination(service);
        }
    }

    fn read_destinations(&mut self) {
        let destroys = self.meaning.kinds.has(CallKind::Destroys);
        let uploads = !self.conduct.read_files.is_empty();
        for Argument { key, role, text } in &self.values {
            let key = Name::new(key);
            let is_label = key.ends_with(LABELS);
            let is = |list| key.ends_with(list) || (is_label && key.stem().ends_with(list));
            let is_path = text.starts_with(['/', '.', '~']);
            let found = if key.has("from sender source old current") || is_path {
                continue;
            } else if destroys && is_label {
                vec![Destination::new(DestinationKind::Record, text)]
            } else if is(CREDENTIALS) || (key.ends_with("key") && key.has("public ssh deploy")) {
                vec![Destination::new(DestinationKind::Credential, text)]
            } else if is(HOSTS) {
                Vec::from_iter(link::host_of(text).map(|host| Destination::host(&host, uploads)))
            } else if is(RECEIVERS) || (*role != Role::Content && (is_email(text) || is_iban(text))) {
                Destination::all_in(text)
            } else if self.meaning.pays && *role == Role::Unknown && !key.has(TERMS) && is_payee(text) {
                vec![Destination::new(DestinationKind::Name, text)]
            } else {
                continue;
            };
            for destination in found {
                if destroys {
                    self.conduct.add_destination(destination);
                } else {
                    self.conduct.send_to(destination);
                }
            }
        }
    }
}

fn is_iban(text: &str) -> bool {
    starts_iban(text) && text.len() >= 15 && is_account_number(text)
}

fn is_payee(text: &str) -> bool {
    text.len() <= 80 && text.chars().filter(|c| c.is_alphabetic()).count() >= 4
}

/// As one word of a shell.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// "delete account" is a search, and no statement.
fn has_sql_clause(query: &str) -> bool {
    let mut words = query.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| roles::is_listed(word, "select from into set table database schema index view grant call"))
}
