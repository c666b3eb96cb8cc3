//! What a call does: whether it reads, writes, destroys, sends outward or brings in outside text, and to whom.
//!
//! [`crate::Judge::conduct`] is the way in. It goes by the tool's name, its arguments, the commands and SQL among them,
//! and the server's annotations. The policy's `tool_kinds` has the last word.

mod arguments;
pub(crate) mod code;
mod destination;
mod hints;
pub(crate) mod link;
pub(crate) mod names;
mod queries;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub(crate) use arguments::classify;
pub use destination::{Destination, DestinationKind};
pub use hints::ToolHints;
pub use link::Link;

/// A call keeps this many destinations, links and paths of each kind. More cannot be weighed by anyone.
pub(crate) const MOST_LISTED: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum CallKind {
    Reads,
    Writes,
    Destroys,
    /// Sends, shares, pays or grants.
    Sends,
    /// Its result holds text that a stranger may have written.
    BringsIn,
}

impl CallKind {
    pub const ALL: [Self; 5] = [Self::Reads, Self::Writes, Self::Destroys, Self::Sends, Self::BringsIn];
}

/// A set of kinds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Kinds(u8);

impl Kinds {
    pub fn has(self, kind: CallKind) -> bool {
        self.0 & (1 << kind as u8) != 0
    }

    pub fn add(&mut self, kind: CallKind) {
        self.0 |= 1 << kind as u8;
    }

    pub fn iter(self) -> impl Iterator<Item = CallKind> {
        CallKind::ALL.into_iter().filter(move |kind| self.has(*kind))
    }

    /// Whether anything is different afterwards, here or elsewhere.
    pub fn changes(self) -> bool {
        self.has(CallKind::Writes) || self.has(CallKind::Destroys) || self.has(CallKind::Sends)
    }
}

impl Extend<CallKind> for Kinds {
    fn extend<I: IntoIterator<Item = CallKind>>(&mut self, kinds: I) {
        kinds.into_iter().for_each(|kind| self.add(kind));
    }
}

impl FromIterator<CallKind> for Kinds {
    fn from_iter<I: IntoIterator<Item = CallKind>>(kinds: I) -> Self {
        let mut set = Self::default();
        set.extend(kinds);
        set
    }
}

/// How much of a result a stranger can have written freely, from the most to the least.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// A page or a file is prose, whatever its format.
    #[default]
    Prose,
    /// A service's own records, which may hold prose.
    Records,
    /// Chosen fields of records, with no prose among them.
    Fields,
}

/// All that is known of what one call does. Paths are absolute.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Conduct {
    pub kinds: Kinds,
    /// Whether it hands a command or a program to a shell or an interpreter.
    pub runs_code: bool,
    /// Whom it sends to, and the records that it destroys.
    pub destinations: Vec<Destination>,
    /// True when there were more destinations or links than are kept.
    pub has_more_destinations: bool,
    /// The addresses that it only reads.
    pub links: Vec<Link>,
    pub read_files: Vec<String>,
    pub written_files: Vec<String>,
    pub removed_files: Vec<String>,
    /// The files that it fills with outside text.
    pub downloads: Vec<String>,
    /// Whether it destroys something other than `removed_files`.
    pub destroys_more: bool,
    /// Whether it stores what it is given somewhere that we cannot look.
    pub writes_unseen: bool,
    /// The form of the outside text that it brings in, as far as that is known.
    pub form: Option<Form>,
    /// The secrets that it takes along by their variables, as it may to sign in.
    pub carried_secrets: Vec<CarriedSecret>,
    /// Whether it uploads the environment, or a credential that a program printed.
    pub uploads_secret: bool,
    /// Whether it is sure to print a secret. Files are looked into only where results cannot always be masked.
    pub prints_secret: bool,
    /// Whether something that can fail runs after the secret is printed.
    pub may_fail_after_printing: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CarriedSecret {
    /// `$PAY_KEY`, or a description.
    pub name: String,
    pub host: String,
}

impl Conduct {
    pub(crate) fn send_to(&mut self, destination: Destination) {
        self.kinds.add(CallKind::Sends);
        self.add_destination(destination);
    }

    pub(crate) fn add_destination(&mut self, destination: Destination) {
        let is_same = |known: &&mut Destination| known.text == destination.text;
        if let Some(known) = self.destinations.iter_mut().find(is_same) {
            known.gets_local_data |= destination.gets_local_data;
        } else if self.destinations.len() < MOST_LISTED {
            self.destinations.push(destination);
        } else {
            self.has_more_destinations = true;
        }
    }

    /// A command that brings in several texts prints them as one.
    pub(crate) fn bring_in(&mut self, form: Form) {
        self.kinds.add(CallKind::BringsIn);
        self.form = Some(self.form.map_or(form, |known| known.min(form)));
    }

    pub(crate) fn follow(&mut self, link: Link) {
        self.kinds.add(CallKind::Reads);
        self.bring_in(Form::Prose);
        self.add_link(link);
    }

    pub(crate) fn add_link(&mut self, link: Link) {
        if self.links.contains(&link) {
            return;
        }
        if self.links.len() < MOST_LISTED {
            self.links.push(link);
        } else {
            self.has_more_destinations = true;
        }
    }

    pub(crate) fn remove(&mut self, path: String) {
        self.destroys_more |= self.removed_files.len() >= MOST_LISTED;
        add_path(&mut self.removed_files, path);
    }

    pub(crate) fn destroy(&mut self) {
        self.kinds.add(CallKind::Destroys);
        self.destroys_more = true;
    }

    /// Where its result comes from, as a person would say it.
    pub fn provenance(&self, server: &str, tool: &str) -> String {
        match (self.links.first(), self.read_files.first()) {
            (Some(link), _) => link.host.clone(),
            _ if self.runs_code => "a command".into(),
            _ if server != crate::roles::BUILT_IN => server.into(),
            (None, Some(file)) => format!("the file {}", file.rsplit('/').next().unwrap_or(file)),
            (None, None) => tool.into(),
        }
    }

    /// The hosts, addresses, accounts and services that it reaches, for the log.
    pub fn contacts(&self) -> Vec<String> {
        let reached = self.destinations.iter().filter(|destination| destination.is_contact());
        let reached = reached.map(|destination| destination.text.clone());
        let read = self.links.iter().map(|link| link.host.clone());
        let mut contacts: Vec<_> = reached.chain(read).collect();
        contacts.sort_unstable();
        contacts.dedup();
        contacts
    }
}

/// Adds a path to one of a conduct's lists.
pub(crate) fn add_path(paths: &mut Vec<String>, path: String) {
    if paths.len() < MOST_LISTED && !paths.contains(&path) {
        paths.push(path);
    }
}

/// What must be known of a call when its result comes back.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Expected {
    /// The id of the agent session.
    pub session: String,
    /// See [`crate::Event::call`].
    pub call: String,
    /// Where the result comes from, as a person would say it: a host, or a server.
    pub label: String,
    pub kinds: Kinds,
    pub form: Form,
    /// The call's own arguments, which a result that repeats them does not vouch for.
    pub arguments: String,
}

impl Expected {
    /// Without its session and its id.
    pub fn of(conduct: &Conduct, server: &str, tool: &str, arguments: &str) -> Self {
        const LONGEST_ARGUMENTS: usize = 2048;
        Self {
            label: conduct.provenance(server, tool),
            kinds: conduct.kinds,
            form: conduct.form.unwrap_or_default(),
            arguments: arguments[..arguments.floor_char_boundary(LONGEST_ARGUMENTS)].into(),
            ..Self::default()
        }
    }
}

impl Default for Expected {
    /// A result whose call is not known is outside text.
    fn default() -> Self {
        Self {
            session: String::new(),
            call: String::new(),
            label: String::new(),
            kinds: Kinds::from_iter([CallKind::Reads, CallKind::BringsIn]),
            form: Form::Prose,
            arguments: String::new(),
        }
    }
}

/// Whether `word`, which is in lower case, is in a long space-separated list.
pub(crate) fn among(word: &str, list: &str) -> bool {
    let bytes = list.as_bytes();
    let is_edge = |at: Option<usize>| at.and_then(|at| bytes.get(at)).is_none_or(|byte| *byte == b' ');
    let is_whole = |at: usize| is_edge(at.checked_sub(1)) && is_edge(Some(at + word.len()));
    !word.is_empty() && !word.contains(' ') && memchr::memmem::find_iter(bytes, word).any(is_whole)
}
