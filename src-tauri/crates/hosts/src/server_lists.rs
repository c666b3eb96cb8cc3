//! The lists by which a host allows or bans servers. Those that go by command or URL no longer know an entry once we
//! have rewritten it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::document::{ConfigText, Node};
use crate::entry::Entry;
use crate::host::{ListFormat, ServerList};
use crate::variables;

/// One file's lists.
#[derive(Debug)]
pub(crate) struct Lists {
    /// The name of the host that obeys them.
    pub host: &'static str,
    pub path: PathBuf,
    /// The project in which they hold; none if they hold everywhere.
    pub project: Option<PathBuf>,
    allowed: Vec<Item>,
    denied: Vec<Item>,
    /// Whether nothing is allowed by its name alone.
    allows_by_identity: bool,
}

#[derive(Debug)]
enum Item {
    Name(String),
    /// A program with all its arguments.
    Command(Vec<String>),
    /// A program with any arguments.
    Program(String),
    /// `*` stands for any text.
    Url(String),
}

/// A server as it is without the firewall.
pub(crate) struct Server<'a> {
    pub entry: &'a Entry<'a>,
    pub url: Option<&'a str>,
}

impl Lists {
    /// None if the file has no list.
    pub fn read(host: &'static str, list: &ServerList, document: &ConfigText, project: Option<&Path>) -> Option<Self> {
        let mut lists = Self {
            host,
            path: document.path.clone(),
            project: project.map(Into::into),
            allowed: Vec::new(),
            denied: Vec::new(),
            allows_by_identity: false,
        };
        match list.format {
            ListFormat::AllowAndDeny(allow, deny) => {
                lists.allowed = items(document.at(&[allow]));
                lists.denied = items(document.at(&[deny]));
            }
            ListFormat::Identities(key) => {
                let program = |server: &Node| Some(Item::Program(server.get("identity")?.text_at("command")?.into()));
                lists.allowed = document.at(&[key])?.fields().iter().filter_map(program).collect();
                lists.allows_by_identity = true;
            }
        }
        (lists.allows_by_identity || !lists.allowed.is_empty() || !lists.denied.is_empty()).then_some(lists)
    }

    pub fn bans_by_name(&self, name: &str) -> bool {
        self.denied
            .iter()
            .any(|item| matches!(item, Item::Name(banned) if banned == name))
    }

    /// Whether the ban would be lifted by our rewriting the entry.
    pub fn bans(&self, server: &Server<'_>) -> bool {
        let mut by_target = self.denied.iter().filter(|item| !matches!(item, Item::Name(_)));
        by_target.any(|item| item.may_match(server))
    }

    /// Whether the allow list would weigh the entry differently once it starts our program.
    pub fn allows_by_target(&self, server: &Server<'_>) -> bool {
        let counts = |item: &Item| match item {
            Item::Command(_) | Item::Program(_) => true,
            Item::Url(_) => server.url.is_some(),
            Item::Name(_) => false,
        };
        self.allows_by_identity || self.allowed.iter().any(counts)
    }

    pub fn has_on_allow_list(&self, server: &Server<'_>) -> bool {
        self.allowed.iter().any(|item| item.may_match(server))
    }

    /// Whether it allows this very command line, as it may one that starts our program.
    pub fn allows_command(&self, argv: &[&str]) -> bool {
        self.allowed.iter().any(|item| match item {
            Item::Command(words) => words == argv,
            Item::Program(program) => argv.first() == Some(&program.as_str()),
            Item::Name(_) | Item::Url(_) => false,
        })
    }
}

impl Item {
    /// Only the host knows what a variable stands for, so one may match anything.
    fn may_match(&self, server: &Server<'_>) -> bool {
        let same = |listed: &str, own: &str| listed == own || variables::has_any(listed) || variables::has_any(own);
        let argv = server.entry.argv();
        match self {
            Self::Name(name) => name == server.entry.name,
            Self::Command(words) => {
                words.len() == argv.len() && words.iter().zip(argv).all(|(listed, own)| same(listed, own))
            }
            Self::Program(program) => argv.first().is_some_and(|own| same(program, own)),
            Self::Url(pattern) => server
                .url
                .is_some_and(|url| same(pattern, url) || url_fits(pattern, url)),
        }
    }
}

/// Hosts differ in the details, so this errs towards a match.
fn url_fits(pattern: &str, url: &str) -> bool {
    let pattern = pattern.to_ascii_lowercase();
    let url = url.to_ascii_lowercase();
    let parsed = url::Url::parse(&url).ok();
    // The default port and a dot after the host's name are left out here.
    let usual = parsed.iter().map(|url| url.as_str().replacen("./", "/", 1));
    let origin = parsed.iter().map(|url| url.origin().ascii_serialization());
    let has_path = pattern.matches('/').count() > 2;
    let mut spellings = [url].into_iter().chain(usual).chain(origin.filter(|_| !has_path));
    spellings.any(|url| fits(&pattern, &url) || fits(pattern.trim_end_matches('/'), url.trim_end_matches('/')))
}

fn fits(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail));
    let after = |text: &'_ str, part: &str| text.find(part).map(|at| at + part.len());
    inside.is_some_and(|inside| {
        let mut parts = middle.split('*');
        parts
            .try_fold(0, |from, part| Some(from + after(&inside[from..], part)?))
            .is_some()
    })
}

/// A policy file may hold the list as a text of JSON.
fn items(list: Option<&Node>) -> Vec<Item> {
    let list = match list.map(Node::to_json) {
        Some(Value::String(text)) => serde_json::from_str(&text).unwrap_or_default(),
        other => other.unwrap_or_default(),
    };
    let item = |item: &Value| {
        let text = |key: &str| item[key].as_str().map(String::from);
        let command = || {
            serde_json::from_value(item["serverCommand"].clone())
                .ok()
                .map(Item::Command)
        };
        command()
            .or(text("serverUrl").map(Item::Url))
            .or(text("serverName").map(Item::Name))
    };
    list.as_array().into_iter().flatten().filter_map(item).collect()
}
