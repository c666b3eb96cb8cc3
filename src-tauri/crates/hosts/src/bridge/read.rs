//! Reads an entry that starts `connect`.

use af_engine::bridge::{BEARER_FROM, HEADER, HEADER_FROM, URL};

use super::WAS;
use crate::document::{ConfigText, Node, quote};
use crate::wrapper::is_our_program;

pub(crate) struct Bridge<'a> {
    pub command: &'a Node,
    /// The argument or the variable that holds the server's address.
    pub url: &'a Node,
    pub name: Option<&'a str>,
    pub home: Option<&'a str>,
    pub is_sse: bool,
    /// The flags that protect does not choose, such as `--policy FILE`.
    pub flags: Vec<String>,
    env: &'a [Node],
}

pub(crate) struct Header<'a> {
    pub name: &'a str,
    pub value: &'a str,
    /// The value, spelt as in the file.
    pub literal: String,
}

impl<'a> Bridge<'a> {
    pub fn read(command: &'a Node, args: &'a [Node], env: Option<&'a Node>) -> Option<Self> {
        let mut args = args.iter();
        if !is_our_program(command.text()?) || args.next()?.text()? != "connect" {
            return None;
        }
        let mut url = env.and_then(|env| env.get(URL));
        let mut name = None;
        let mut home = None;
        let mut is_sse = false;
        let mut flags = Vec::new();
        // Every flag of `connect` has a value.
        while let Some(arg) = args.next() {
            let word = arg.text()?;
            if !word.starts_with("--") {
                url = Some(arg);
                continue;
            }
            match word.split_once('=').or_else(|| Some((word, args.next()?.text()?)))? {
                ("--host", _) => {}
                ("--name", value) => name = Some(value),
                ("--home", value) => home = Some(value),
                ("--transport", "sse") => is_sse = true,
                (flag, value) => flags.extend([flag.into(), value.into()]),
            }
        }
        Some(Self {
            command,
            url: url.filter(|url| url.text().is_some())?,
            name,
            home,
            is_sse,
            flags,
            env: env.map_or(&[][..], Node::fields),
        })
    }

    /// One that the user wrote is theirs to change.
    pub fn is_by_protect(&self) -> bool {
        self.variable(WAS).is_some()
    }

    pub(super) fn variable(&self, name: &str) -> Option<&'a Node> {
        self.env.iter().rfind(|node| node.key == name && node.text().is_some())
    }

    pub fn headers(&self, document: &ConfigText) -> Vec<Header<'a>> {
        self.numbered(HEADER, document)
    }

    /// The headers whose `value` is the name of a variable.
    pub(super) fn headers_from_variables(&self, document: &ConfigText) -> Vec<Header<'a>> {
        self.numbered(HEADER_FROM, document)
    }

    /// The variables that are ours, and the user's own.
    pub(super) fn split_env(&self) -> (Vec<&'a Node>, Vec<&'a Node>) {
        let is_ours =
            |node: &&Node| node.key.starts_with(HEADER) || [URL, BEARER_FROM, WAS].contains(&node.key.as_str());
        self.env.iter().partition(is_ours)
    }

    fn numbered(&self, prefix: &str, document: &ConfigText) -> Vec<Header<'a>> {
        let read = |node: &'a Node| {
            let number: u32 = node.key.strip_prefix(prefix)?.parse().ok()?;
            let (name, rest) = node.text()?.split_once(':')?;
            let value = rest.strip_prefix(' ').unwrap_or(rest);
            let (opening, inside) = document.literal(node).split_at_checked(1)?;
            let spelt = inside.strip_prefix(&format!("{name}: "));
            let literal = spelt.map_or_else(|| quote(value), |spelt| format!("{opening}{spelt}"));
            Some((number, Header { name, value, literal }))
        };
        let mut headers: Vec<_> = self.env.iter().filter_map(read).collect();
        headers.sort_by_key(|(number, _)| *number);
        headers.into_iter().map(|(_, header)| header).collect()
    }
}
