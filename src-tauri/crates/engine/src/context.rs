//! What the engine may know beside the subject. It does no I/O, so whoever calls it supplies the answers.

use std::fmt::Debug;
use std::time::SystemTime;

use crate::calls::ToolHints;
use crate::history::{History, Reading};
use crate::loss::{Loss, Push, Remote, Stake};
use crate::paths::Machine;
use crate::rules::Edit;
use crate::secrets::KnownSecrets;

/// The circumstances of one evaluation.
#[derive(Debug, Clone, Copy)]
pub struct Context<'a> {
    /// The home folder, and the folder that the call starts in.
    pub machine: &'a Machine,
    /// The id of the agent's host, such as `codex`; empty if it is not known.
    pub host: &'a str,
    pub location: Location,
    pub facts: &'a dyn Facts,
    pub session: Option<&'a dyn Memory>,
    pub secrets: Option<&'a dyn SecretSource>,
    /// What the server has said about its tools.
    pub hints: Option<&'a ToolHints>,
    /// Whether a secret in the call's result could be masked.
    pub results: Replaceable,
    /// Neither the disk nor the session is consulted, as under the `literal` template.
    pub by_spelling: bool,
    /// What the call that is being judged does to the files that it names.
    pub edits: Option<&'a dyn Edits>,
    /// The call's commands are known to go to PowerShell.
    pub is_powershell: bool,
    /// The session will not learn of a yes to this call.
    pub misses_answer: bool,
}

/// Where a call acts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Location {
    /// On the disk that we see.
    #[default]
    Here,
    /// Perhaps here. What the disk shows can stop the call, but cannot excuse it.
    Unknown,
    /// On another machine, or in a container.
    Elsewhere,
}

impl<'a> Context<'a> {
    /// With no disk and no session.
    pub fn new(machine: &'a Machine) -> Self {
        Self {
            machine,
            host: "",
            location: Location::Elsewhere,
            facts: &NoFacts,
            session: None,
            secrets: None,
            hints: None,
            results: Replaceable::Always,
            by_spelling: false,
            edits: None,
            is_powershell: false,
            misses_answer: false,
        }
    }

    /// The disk, if the call is sure to act on it.
    pub fn disk(&self) -> Option<&'a dyn Facts> {
        (self.location == Location::Here && !self.by_spelling).then_some(self.facts)
    }

    pub fn known_secrets(&self, reach: Reach) -> &'a KnownSecrets {
        self.secrets
            .map_or(KnownSecrets::none(), |source| source.secrets(reach))
    }

    /// Whether a yes to this call will cover later ones.
    pub(crate) fn remembers_answer(&self) -> bool {
        self.session.is_some() && !self.by_spelling && !self.misses_answer
    }

    /// When this agent session noted `key`, if it has.
    pub fn since(&self, key: &str) -> Option<SystemTime> {
        self.session.filter(|_| !self.by_spelling)?.since(key)
    }
}

/// What is on the disk. Paths are absolute, with forward slashes. Each default is the answer of one who cannot see.
pub trait Facts: Debug {
    /// The Git work tree, or else the folder that the agent was given. Never the home folder or above.
    fn project(&self) -> Option<String> {
        None
    }

    /// True only if there is surely nothing at `path`.
    fn is_absent(&self, _path: &str) -> bool {
        false
    }

    fn is_folder(&self, _path: &str) -> bool {
        false
    }

    /// Whether `path` leads into a folder for temporary files, and not into the project or the home folder.
    fn is_temporary(&self, _path: &str) -> bool {
        false
    }

    /// Whether `path` lies in a folder of the project that a tool or a build makes again.
    fn is_built(&self, _path: &str) -> bool {
        false
    }

    /// The value of `TMPDIR`, or of `TEMP` on Windows, if that is set and can be trusted.
    fn temporary_folder(&self) -> Option<String> {
        None
    }

    /// What a small text file holds.
    fn text(&self, _path: &str) -> Option<String> {
        None
    }

    /// Whether Git tracks the file, and it holds just what was committed.
    fn is_committed(&self, _path: &str) -> bool {
        false
    }

    /// What these losses, taken together, come to.
    fn stake(&self, _losses: &[Loss], _session: Option<&dyn Memory>) -> Stake {
        Stake::default()
    }

    /// What the session is to note when a call makes `path`, so that it may later remove it again.
    fn notes_on_making(&self, _path: &str) -> Vec<String> {
        Vec::new()
    }

    /// The same for a move, so that work does not become scratch by being moved among the temporary files.
    fn notes_on_moving(&self, _from: &str, _to: &str) -> Vec<String> {
        Vec::new()
    }

    /// The remote that a push in `folder` would use.
    fn remote(&self, _folder: &str, _push: Push) -> Option<Remote> {
        None
    }

    /// Whether `folder` is among the temporary files, and so is any repository that it belongs to.
    fn is_scratch_repository(&self, _folder: &str) -> bool {
        false
    }

    /// A digest of `text` that cannot be made, or guessed at, without this user's key.
    fn keyed_digest(&self, _text: &str) -> Option<String> {
        None
    }
}

#[derive(Debug)]
struct NoFacts;

impl Facts for NoFacts {}

/// What one agent session has done, and what its user has agreed to.
pub trait Memory: Debug {
    /// When `key` was noted: a verdict's `grant` after a yes, or one of its `notes` after the call went on.
    fn since(&self, key: &str) -> Option<SystemTime>;

    /// The flagged texts that it has read since the user last spoke, oldest first.
    fn flagged(&self) -> Vec<Reading> {
        Vec::new()
    }

    fn history(&self) -> &History {
        static EMPTY: std::sync::LazyLock<History> = std::sync::LazyLock::new(History::default);
        &EMPTY
    }
}

/// The user's own secrets, which are read only when they are asked for.
pub trait SecretSource: Debug {
    fn secrets(&self, reach: Reach) -> &KnownSecrets;
}

/// How far `.env` files are looked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// In the project's top folder, and the one that the call starts in.
    Near,
    /// In the project's folders below too, which takes longer.
    Project,
}

/// When a host lets us put something else in the place of a result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Replaceable {
    #[default]
    Always,
    UnlessFailed,
    Never,
}

/// The changes that a file tool or a patch spells out.
pub trait Edits: Debug {
    /// The change to the file that the call names as `path`, if there is no doubt about it.
    fn of(&self, path: &str) -> Option<Edit>;
}
