//! Reads the server entries of a file, whichever host's shape they have.

use std::path::Path;

use crate::bridge::{self, Bridge};
use crate::catalog::MANIFEST;
use crate::discover::ConfigFile;
use crate::document::{ConfigText, Kind, Node};
use crate::wrapper::{self, Launcher};
use crate::{FileScope, ServerTransport};

pub(crate) struct Entry<'a> {
    pub file: &'a ConfigFile,
    pub document: &'a ConfigText,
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
}

pub(crate) enum Target<'a> {
    Local(Local<'a>),
    Remote { url: &'a Node },
    Bridged(Bridge<'a>),
    Unknown,
}

pub(crate) struct Local<'a> {
    pub command: &'a Node,
    /// The list that holds the arguments. In some hosts, the program is its first item.
    pub list: Option<&'a Node>,
    pub args: &'a [Node],
    pub launcher: Launcher,
}

pub(crate) fn entries<'a>(file: &'a ConfigFile, document: &'a ConfigText) -> Vec<Entry<'a>> {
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
            // Other settings stand among the servers here.
            _ if section.is_empty() || file.host.fields.command_is_list => {
                let is_server = |node: &&Node| {
                    node.get("command")
                        .or(node.get("url"))
                        .is_some_and(|field| !field.is_map())
                };
                maps(document.at(section))
                    .filter(is_server)
                    .for_each(|node| add(node, &node.key, None));
            }
            _ => {
                let section = document.at(section);
                // A plugin may list several maps of servers.
                let listed = section.filter(|_| file.plugin.is_some()).map_or(&[][..], Node::items);
                let servers = section.into_iter().chain(listed).flat_map(|map| maps(Some(map)));
                servers.for_each(|node| add(node, &node.key, None));
                for bundle in section.filter(|_| file.plugin.is_some()).into_iter().chain(listed) {
                    bundle_name(bundle).into_iter().for_each(|name| add(bundle, name, None));
                }
            }
        }
    }
    entries
}

/// The name of a packed server, which a plugin gives by its path or URL.
fn bundle_name(node: &Node) -> Option<&str> {
    let file = node.text()?.rsplit('/').next()?;
    file.strip_suffix(".mcpb").or(file.strip_suffix(".dxt"))
}

fn maps(section: Option<&Node>) -> impl Iterator<Item = &Node> {
    section
        .map_or(&[][..], Node::fields)
        .iter()
        .filter(|node| node.is_map())
}

impl<'a> Entry<'a> {
    fn read(
        file: &'a ConfigFile,
        document: &'a ConfigText,
        id: String,
        name: &'a str,
        node: &'a Node,
        project: Option<&'a Node>,
    ) -> Self {
        let nested = ["transport", "command"]
            .into_iter()
            .find_map(|key| node.get(key).filter(|node| node.is_map()));
        let off_list = project
            .and_then(|project| project.get("disabledMcpServers"))
            .map_or(&[][..], Node::items);
        let disabled = node.has("disabled", true)
            || node.has("enabled", false)
            || off_list.iter().any(|off| off.text() == Some(name))
            || file.plugin.as_ref().is_some_and(|plugin| !plugin.enabled);
        let mut entry = Self {
            file,
            document,
            id,
            name,
            label: String::new(),
            wanted_label: String::new(),
            project: project.map(|project| project.key.as_str()),
            disabled,
            node,
            holder: nested.unwrap_or(node),
            target: Target::Unknown,
            transport: ServerTransport::Unknown,
        };
        entry.target = entry.read_target();
        entry.transport = entry.read_transport();
        let given = file.labels.get(&entry.id).map(String::as_str);
        entry.label = match (entry.own_name().or(given), &file.plugin) {
            (_, Some(plugin)) => format!("plugin:{}:{name}", plugin.name),
            (Some(label), None) => label.into(),
            (None, None) => wrapper::inert(name),
        };
        entry.wanted_label = given.unwrap_or(&entry.label).into();
        entry
    }

    fn filled(&self, key: &str) -> Option<&'a Node> {
        self.holder.get(key).filter(|node| is_filled(node))
    }

    fn url_field(&self) -> Option<&'a Node> {
        let mut keys = self.file.host.url_keys.iter().chain(&["url"]);
        keys.find_map(|key| self.filled(key))
    }

    fn read_target(&self) -> Target<'a> {
        let kind = self.type_field().and_then(Node::text);
        match (self.read_local(), self.url_field(), kind) {
            (Some(local), None, _) | (Some(local), _, Some("stdio" | "local")) => {
                let bridge = Bridge::read(local.command, local.args, self.env());
                bridge.map_or(Target::Local(local), Target::Bridged)
            }
            (None, Some(url), _) | (_, Some(url), Some(_)) => Target::Remote { url },
            _ => Target::Unknown,
        }
    }

    fn read_local(&self) -> Option<Local<'a>> {
        let (command, list, args) = if self.file.host.fields.command_is_list {
            let list = self.holder.get("command")?;
            let (command, args) = list.items().split_first().filter(|(command, _)| is_filled(command))?;
            (command, Some(list), args)
        } else {
            let is_nested = !std::ptr::eq(self.holder, self.node);
            let command = self.filled("command").or(self.filled("path").filter(|_| is_nested))?;
            let list = self.holder.get("args");
            (command, list, list.map_or(&[][..], Node::items))
        };
        let words: Vec<_> = args.iter().map(|arg| self.document.word(arg)).collect();
        let launcher = Launcher::read(self.document.word(command), &words);
        Some(Local {
            command,
            list,
            args,
            launcher,
        })
    }

    fn read_transport(&self) -> ServerTransport {
        let is_sse = match (&self.target, self.type_field().and_then(Node::text)) {
            (Target::Unknown, _) => return ServerTransport::Unknown,
            (Target::Local(_), _) => return ServerTransport::Stdio,
            (Target::Bridged(bridge), _) => bridge.is_sse,
            (Target::Remote { .. }, Some(kind)) => kind == "sse",
            (Target::Remote { .. }, None) => self.file.host.bare_url_is_sse,
        };
        if is_sse {
            ServerTransport::Sse
        } else {
            ServerTransport::Http
        }
    }

    pub fn launcher(&self) -> Option<&Launcher> {
        match &self.target {
            Target::Local(local) => Some(&local.launcher),
            _ => None,
        }
    }

    pub fn bridge(&self) -> Option<&Bridge<'a>> {
        match &self.target {
            Target::Bridged(bridge) => Some(bridge),
            _ => None,
        }
    }

    pub fn env(&self) -> Option<&'a Node> {
        self.holder.get(self.file.host.fields.env)
    }

    /// The name that its wrapper or bridge already goes by.
    pub fn own_name(&self) -> Option<&str> {
        match self.launcher() {
            Some(Launcher::Wrapped(wrapping)) => wrapping.name.as_deref(),
            _ => self.bridge()?.name,
        }
    }

    /// The program and arguments that the host starts, our own included.
    pub fn written_argv(&self) -> Vec<&'a str> {
        let nodes = self
            .read_local()
            .into_iter()
            .flat_map(|local| std::iter::once(local.command).chain(local.args));
        nodes.map(|node| self.document.word(node)).collect()
    }

    /// The server's own program and arguments, without any wrapper.
    pub fn argv(&self) -> Vec<&'a str> {
        match self.launcher() {
            None => Vec::new(),
            Some(Launcher::Wrapped(wrapping)) => self.written_argv().split_off(wrapping.separator + 2),
            Some(_) => self.written_argv(),
        }
    }

    /// The address that the host connects to, which may be our proxy's.
    pub fn direct_url(&self) -> Option<&'a str> {
        match self.target {
            Target::Remote { url } => url.text(),
            _ => None,
        }
    }

    /// The address that the host or our bridge connects to.
    pub fn url(&self) -> Option<&'a str> {
        self.direct_url().or_else(|| self.bridge()?.url.text())
    }

    /// What it starts or connects to.
    pub fn identity(&self) -> Vec<&'a str> {
        self.url().map_or_else(|| self.argv(), |url| vec![url])
    }

    /// The project that it is for, if it is not for all.
    pub fn project_folder(&self) -> Option<&'a Path> {
        self.project.map(Path::new).or(self.file.project.as_deref())
    }

    /// Whether its `env` would send our wrapper to another home folder.
    pub fn moves_home(&self) -> bool {
        ["HOME", "USERPROFILE", af_store::HOME_ENV]
            .iter()
            .any(|name| self.env().is_some_and(|env| env.get(name).is_some()))
    }

    /// Why we cannot put ourselves in front of it, going by the entry alone.
    pub fn obstacle(&self) -> Option<&'static str> {
        match &self.target {
            _ if self.file.scope == FileScope::Managed => self.file.note,
            Target::Local(local) => self.local_obstacle(local),
            Target::Remote { url } => bridge::obstacle(self, self.document.word(url)),
            Target::Bridged(_) => None,
            Target::Unknown if self.url_field().is_some() => {
                Some("It has both a command and a URL, and no `type` to choose by.")
            }
            Target::Unknown => Some("It has no command or URL here: an extension or another file provides the server."),
        }
    }

    fn local_obstacle(&self, local: &Local<'_>) -> Option<&'static str> {
        let command = self.document.word(local.command);
        if local.list.is_some_and(|list| list.kind != Kind::Array) {
            Some("Its `args` is not a list.")
        } else if self.node.has("remote", true) {
            Some("It runs on the remote machine, where the firewall is not installed.")
        } else if is_command_line(command) {
            Some("Its `command` holds arguments too. Move them to `args`, and it can be protected.")
        } else if self.file.host.starts_in_shell && (command.starts_with('~') || command.contains(['$', '%'])) {
            Some("A shell expands its `command`. Write the full path, and it can be protected.")
        } else {
            None
        }
    }
}

fn is_filled(node: &Node) -> bool {
    node.text().is_some_and(|text| !text.trim().is_empty())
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
