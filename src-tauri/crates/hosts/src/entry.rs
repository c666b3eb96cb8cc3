//! Reads the server entries of a file, whichever host's shape they have.

use std::path::Path;

use af_engine::secrets::is_secret_key;

use crate::catalog::MANIFEST;
use crate::discover::ConfigFile;
use crate::document::{ConfigText, Kind, Node};
use crate::host::Host;
use crate::wrapper::{self, Launcher};
use crate::{FileScope, ServerTransport};

const OAUTH_KEYS: [&str; 6] = [
    "auth",
    "oauth",
    "oauthClientId",
    "oauth_resource",
    "authProviderType",
    "scopes",
];
pub(crate) const OAUTH: &str = "It signs in with OAuth, which is tied to its real address and fails behind a proxy.";

pub(crate) struct Entry<'a> {
    pub id: String,
    pub name: &'a str,
    /// Its name in events and in the policy.
    pub label: String,
    /// The label that protect gives it. It differs while two wrapped servers go by one name.
    pub wanted_label: String,
    pub project: Option<&'a str>,
    pub disabled: bool,
    pub node: &'a Node,
    /// The map that holds the launch fields: the entry itself, or one nested in it.
    pub holder: &'a Node,
    pub target: Target<'a>,
    pub transport: ServerTransport,
    /// Why we must not change it.
    pub obstacle: Option<&'static str>,
}

pub(crate) enum Target<'a> {
    Local {
        command: &'a Node,
        args: Option<&'a Node>,
        launcher: Launcher,
    },
    Remote {
        url: &'a Node,
    },
    Unknown,
}

pub(crate) fn entries<'a>(file: &ConfigFile, document: &'a ConfigText) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for (index, &section) in file.sections.iter().enumerate() {
        // The first section's ids stay short, as people type them.
        let prefix = format!(
            "{}#{}",
            file.path.display(),
            if index == 0 { String::new() } else { format!("{index}/") }
        );
        let mut add = |node: &'a Node, name: &'a str, project: Option<&'a Node>| {
            let id = format!(
                "{prefix}{}{name}",
                project.map(|node| format!("{}#", node.key)).unwrap_or_default()
            );
            entries.push(Entry::read(file, document, id, name, node, project));
        };
        match section {
            MANIFEST => {
                let name = document.at(&["name"]).and_then(Node::text).unwrap_or("extension");
                document.at(section).into_iter().for_each(|node| add(node, name, None));
            }
            [outer, "*", inner] => {
                for project in document.at(&[outer]).map_or(&[][..], Node::fields) {
                    maps(project.get(inner)).for_each(|node| add(node, &node.key, Some(project)));
                }
            }
            [] => {
                let servers =
                    maps(document.root.as_ref()).filter(|node| node.get("command").or(node.get("url")).is_some());
                servers.for_each(|node| add(node, &node.key, None));
            }
            _ => maps(document.at(section)).for_each(|node| add(node, &node.key, None)),
        }
    }
    entries
}

fn maps(section: Option<&Node>) -> impl Iterator<Item = &Node> {
    section
        .map_or(&[][..], Node::fields)
        .iter()
        .filter(|node| node.is_map())
}

impl<'a> Entry<'a> {
    fn read(
        file: &ConfigFile,
        document: &'a ConfigText,
        id: String,
        name: &'a str,
        node: &'a Node,
        project: Option<&'a Node>,
    ) -> Self {
        let nested = ["transport", "command"]
            .into_iter()
            .find_map(|key| node.get(key).filter(|node| node.is_map()));
        let holder = nested.unwrap_or(node);
        let filled = |key: &str| {
            holder
                .get(key)
                .filter(|node| node.text().is_some_and(|text| !text.trim().is_empty()))
        };
        let command = filled("command").or_else(|| nested.and(filled("path")));
        let url = file.host.url_keys.iter().chain(&["url"]).find_map(|key| filled(key));
        let kind = holder.text_at("type").or(holder.text_at("transportType"));
        let (target, transport) = match (command, url, kind) {
            (Some(command), None, _) | (Some(command), _, Some("stdio" | "local")) => {
                let args = holder.get("args");
                let words: Vec<_> = args
                    .map_or(&[][..], Node::items)
                    .iter()
                    .map(|arg| document.word(arg))
                    .collect();
                let launcher = Launcher::read(document.word(command), &words);
                (
                    Target::Local {
                        command,
                        args,
                        launcher,
                    },
                    ServerTransport::Stdio,
                )
            }
            (None, Some(url), _) | (_, Some(url), Some(_)) => {
                let is_sse = kind.map_or(file.host.bare_url_is_sse, |kind| kind == "sse");
                (
                    Target::Remote { url },
                    if is_sse {
                        ServerTransport::Sse
                    } else {
                        ServerTransport::Http
                    },
                )
            }
            _ => (Target::Unknown, ServerTransport::Unknown),
        };
        let off_list = project
            .and_then(|project| project.get("disabledMcpServers"))
            .map_or(&[][..], Node::items);
        let disabled = node.has("disabled", true)
            || node.has("enabled", false)
            || off_list.iter().any(|off| off.text() == Some(name));
        let project = project.map(|project| project.key.as_str());
        let mut entry = Self {
            id,
            name,
            label: String::new(),
            wanted_label: String::new(),
            project,
            disabled,
            node,
            holder,
            target,
            transport,
            obstacle: None,
        };
        let given = file.labels.get(&entry.id).map(String::as_str);
        entry.label = entry.own_name().or(given).map_or_else(|| wrapper::inert(name), Into::into);
        entry.wanted_label = given.unwrap_or(&entry.label).into();
        entry.obstacle = match entry.target {
            _ if file.scope == FileScope::Managed => file.note,
            Target::Local { command, args, .. } => entry.local_obstacle(file.host, document.word(command), args),
            Target::Remote { url } => entry.remote_obstacle(file.host, document.word(url)),
            Target::Unknown if url.is_some() => Some("It has both a command and a URL, and no `type` to choose by."),
            Target::Unknown => Some("It has no command or URL here: an extension or another file provides the server."),
        };
        entry
    }

    /// The name that its wrapper already goes by.
    pub fn own_name(&self) -> Option<&str> {
        match &self.target {
            Target::Local {
                launcher: Launcher::Wrapped(wrapping),
                ..
            } => wrapping.name.as_deref(),
            _ => None,
        }
    }

    /// The server's own program and arguments, without any wrapper.
    pub fn argv(&self, document: &'a ConfigText) -> Vec<&'a str> {
        let Target::Local {
            command,
            args,
            launcher,
        } = &self.target
        else {
            return Vec::new();
        };
        let all = std::iter::once(*command).chain(args.map_or(&[][..], Node::items));
        let skipped = if let Launcher::Wrapped(wrapping) = launcher {
            wrapping.separator + 2
        } else {
            0
        };
        all.skip(skipped).map(|node| document.word(node)).collect()
    }

    pub fn url(&self) -> Option<&'a str> {
        match self.target {
            Target::Remote { url } => url.text(),
            _ => None,
        }
    }

    /// What it starts or connects to.
    pub fn identity(&self, document: &'a ConfigText) -> Vec<&'a str> {
        self.url().map_or_else(|| self.argv(document), |url| vec![url])
    }

    /// Whether its `env` would send our wrapper to another home folder.
    pub fn moves_home(&self) -> bool {
        let env = self.holder.get("env");
        ["HOME", "USERPROFILE", af_store::HOME_ENV]
            .iter()
            .any(|name| env.is_some_and(|env| env.get(name).is_some()))
    }

    /// Whether it authenticates by a header, and so not by OAuth.
    pub fn sends_credentials(&self) -> bool {
        let maps = ["headers", "http_headers", "env_http_headers"]
            .into_iter()
            .filter_map(|key| self.holder.get(key));
        self.holder.get("bearer_token_env_var").is_some()
            || maps.flat_map(Node::fields).any(|header| is_secret_key(&header.key))
    }

    fn local_obstacle(&self, host: &Host, command: &str, args: Option<&Node>) -> Option<&'static str> {
        if args.is_some_and(|args| args.kind != Kind::Array) {
            Some("Its `args` is not a list.")
        } else if self.node.has("remote", true) {
            Some("It runs on the remote machine, where the firewall is not installed.")
        } else if is_command_line(command) {
            Some("Its `command` holds arguments too. Move them to `args`, and it can be protected.")
        } else if host.starts_in_shell && (command.starts_with('~') || command.contains(['$', '%'])) {
            Some("A shell expands its `command`. Write the full path, and it can be protected.")
        } else {
            None
        }
    }

    fn remote_obstacle(&self, host: &Host, url: &str) -> Option<&'static str> {
        let is_set = |node: &Node| node.kind != Kind::Bool(false) && !node.has("enabled", false);
        let is_plain_http = url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        let starts_variable =
            |rest: &str| rest.starts_with(|next: char| next.is_ascii_alphabetic() || "{_".contains(next));
        if host.url_keys.is_empty() {
            Some("This host does not use `url` entries. Reach the server through mcp-remote, which can be protected.")
        } else if url.split('$').skip(1).any(starts_variable) {
            Some("Its URL holds a variable that only the host can fill in.")
        } else if OAUTH_KEYS.iter().any(|key| self.holder.get(key).is_some_and(is_set)) {
            Some(OAUTH)
        } else if self.holder.get("headersHelper").is_some() {
            Some("A helper makes its headers, and may need its real address.")
        } else if !is_plain_http || self.holder.text_at("type") == Some("ws") {
            Some("Only http and https addresses can go through the proxy.")
        } else {
            None
        }
    }
}

/// Tells `npx -y server`, which some hosts split and a wrapper would not, from a path with spaces.
fn is_command_line(command: &str) -> bool {
    let Some((first, rest)) = command.trim().split_once(' ') else {
        return false;
    };
    let is_argument = |word: &str| word.len() > 1 && word.starts_with(['-', '/', '~', '.', '@', '$', '"']);
    let is_script = [".js", ".mjs", ".py", ".ts"]
        .iter()
        .any(|ending| rest.ends_with(ending));
    (!first.contains(['/', '\\', '$']) || is_script || rest.split(' ').any(is_argument))
        && !Path::new(command).is_file()
}
