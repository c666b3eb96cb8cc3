//! Works out whose tool is being called, and whether the call will meet the firewall again.

use af_engine::Location;
use af_engine::policy::{Glob, NameRules};
use af_engine::roles::{self, BUILT_IN};
use af_store::{Db, Home, Run};

use super::call::{HookedCall, Tool};
use super::{Hook, HookFormat, Server};

const UNKNOWN: &str = "unknown";

pub(super) struct Callee {
    pub server: String,
    pub tool: String,
    pub judged_elsewhere: JudgedElsewhere,
    pub location: Location,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum JudgedElsewhere {
    No,
    /// Enough to leave the asking to the other, but not a block.
    Probably,
    Yes,
}

impl Hook<'_> {
    pub(super) fn callee(&self, call: &HookedCall) -> Callee {
        let mut callee = Callee::find(self, call);
        if self.format == HookFormat::Codex && callee.server != BUILT_IN {
            let origin = self.origin(call, &callee);
            let policy = self.guard.policy_for(&self.guard.snapshot().policy, &origin);
            for layer in policy.for_server(&origin.server_id()).each() {
                callee.respell(&layer.tools);
            }
        }
        callee
    }
}

impl Callee {
    fn find(hook: &Hook, call: &HookedCall) -> Self {
        let Hook { format, files, .. } = *hook;
        let home = hook.guard.home();
        let has_own_hook = hook.is_borrowed && files.has_hook(format.id());
        let directory = || {
            let runs = Run::list(home)
                .unwrap_or_default()
                .into_iter()
                .filter(|_| !call.is_unlisted);
            let with_certainty = |run: Run| match hook.caller.started(&hook.guard.sessions, &run) {
                Some(true) => Some((run, JudgedElsewhere::Yes)),
                Some(false) => None,
                None => Some((run, JudgedElsewhere::Probably)),
            };
            let mut servers = files.servers(format.id(), &call.folder);
            servers
                .iter_mut()
                .for_each(|server| server.is_protected &= !call.is_unlisted);
            Directory {
                servers,
                runs: runs.filter_map(with_certainty).collect(),
            }
        };
        let callee = match &call.tool {
            Tool::BuiltIn(name) => {
                return Self::new(
                    BUILT_IN,
                    name,
                    if has_own_hook {
                        JudgedElsewhere::Probably
                    } else {
                        JudgedElsewhere::No
                    },
                );
            }
            Tool::Mcp {
                server: Some(server),
                name,
            } => directory()
                .named(server, name)
                .unwrap_or_else(|| Self::new(server, name, JudgedElsewhere::No)),
            Tool::Mcp { server: None, name } => directory()
                .by_pinned_tool(home, |tool| tool == name)
                .unwrap_or_else(|| Self::new(UNKNOWN, name, JudgedElsewhere::No)),
            Tool::Joined { text, separator } => {
                let directory = directory();
                // VS Code names a server after its own title, cut short, which no config holds.
                let fits = |tool: &str| {
                    text.strip_suffix(tool)
                        .is_some_and(|server| server.ends_with(separator))
                };
                let by_tool = || (format == HookFormat::VsCode).then(|| directory.by_pinned_tool(home, fits))?;
                let (server, tool) = text.split_once(separator).unwrap_or((UNKNOWN, text));
                let known = directory.split(text, separator).or_else(by_tool);
                known.unwrap_or_else(|| Self::new(server, tool, JudgedElsewhere::No))
            }
        };
        if has_own_hook {
            Self {
                judged_elsewhere: JudgedElsewhere::Yes,
                ..callee
            }
        } else {
            callee
        }
    }

    /// Codex turns each `-` and `.` of a tool's name into `_`. This goes back to the spelling that the policy lists.
    fn respell(&mut self, tools: &NameRules) {
        let dashed = self.tool.replace('_', "-");
        let spelling = |glob: &Glob| {
            let literal = Some(glob.as_str()).filter(|name| glob.is_literal() && is_spelling(name, &self.tool));
            let mut spellings = [self.tool.as_str(), &dashed].into_iter().chain(literal);
            spellings
                .find(|name| glob.matches(name, tools.case_insensitive))
                .map(String::from)
        };
        if let Some(listed) = tools
            .deny
            .iter()
            .chain(&tools.ask)
            .chain(&tools.allow)
            .find_map(spelling)
        {
            self.tool = listed;
        }
    }

    fn new(server: &str, tool: &str, judged_elsewhere: JudgedElsewhere) -> Self {
        let location = match server {
            BUILT_IN => Location::Here,
            _ if roles::acts_elsewhere(server) => Location::Elsewhere,
            _ => Location::Unknown,
        };
        Self {
            server: server.into(),
            tool: tool.into(),
            judged_elsewhere,
            location,
        }
    }
}

/// The servers in the host's files, and the running wrappers that are this session's, or may be.
struct Directory {
    servers: Vec<Server>,
    runs: Vec<(Run, JudgedElsewhere)>,
}

impl Directory {
    /// A host goes on using the server that it started, so a rewritten entry counts only once its wrapper runs.
    fn passes_through_us(&self, server: &Server) -> JudgedElsewhere {
        let is_its = |run: &Run| run.server == server.label && (run.host == server.host || run.host.is_empty());
        let wrappers = self.runs.iter().filter(|(run, _)| is_its(run));
        match server {
            Server {
                is_protected: false, ..
            } => JudgedElsewhere::No,
            // Nothing tells us whether the host has taken up a routed entry's new address.
            Server { is_remote: true, .. } => JudgedElsewhere::Probably,
            _ => wrappers.map(|(_, judged)| *judged).max().unwrap_or(JudgedElsewhere::No),
        }
    }

    /// Where several entries have the name, the host may mean any, so all must pass through us.
    fn named(&self, name: &str, tool: &str) -> Option<Callee> {
        let named: Vec<_> = self
            .servers
            .iter()
            .filter(|server| is_spelling(name, &server.name))
            .collect();
        let judged_elsewhere = match named.iter().all(|server| server.is_protected) {
            false => JudgedElsewhere::No,
            true if named.iter().any(|server| server.is_remote) => JudgedElsewhere::Probably,
            true => named.iter().map(|server| self.passes_through_us(server)).max()?,
        };
        // Of equal names, a project's entry comes last and wins.
        let server = named.last()?;
        let callee = Callee::new(&server.label, tool, judged_elsewhere);
        let location = if server.is_remote {
            Location::Elsewhere
        } else {
            callee.location
        };
        Some(Callee { location, ..callee })
    }

    /// Names may hold the separator, so the longest known one decides where the tool's starts.
    fn split(&self, text: &str, separator: &str) -> Option<Callee> {
        let known = self.servers.iter().filter_map(|server| {
            let end = text.char_indices().nth(server.name.chars().count())?.0;
            let (name, rest) = text.split_at(end);
            Some((name, rest.strip_prefix(separator)?)).filter(|_| is_spelling(name, &server.name))
        });
        known
            .max_by_key(|(name, _)| name.len())
            .and_then(|(name, tool)| self.named(name, tool))
    }

    /// The protected server that has listed a fitting tool; of several tools, the longest.
    fn by_pinned_tool(&self, home: &Home, fits: impl Fn(&str) -> bool) -> Option<Callee> {
        let mut covered = self
            .servers
            .iter()
            .filter(|server| self.passes_through_us(server) != JudgedElsewhere::No)
            .peekable();
        covered.peek()?;
        let db = Db::open(home).ok()?;
        let pins = covered.flat_map(|server| db.pins(server.host, &server.label).unwrap_or_default());
        let pin = pins.filter(|pin| fits(&pin.tool)).max_by_key(|pin| pin.tool.len())?;
        Some(Callee::new(&pin.server, &pin.tool, JudgedElsewhere::Probably))
    }
}

/// Hosts change a name's letter case, and replace what a model's tool names may not hold.
fn is_spelling(spelt: &str, name: &str) -> bool {
    let plain = |c: char| {
        if c.is_ascii_alphanumeric() {
            c.to_ascii_lowercase()
        } else {
            '_'
        }
    };
    spelt.chars().map(plain).eq(name.chars().map(plain))
}
