//! Which session a hook or a wrapper belongs to, and whether a hook was really started by its host.
//!
//! The first process to speak for a session owns it. A link says which session a host's process is in just now.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use af_engine::json::Value;
use af_store::Run;
use parking_lot::Mutex;

use super::process::Process;
use super::{LIFETIME, Sessions, call_id, file};

const LONGEST_ID: usize = 128;
/// No hook runs in less, so a link that was read this recently cannot have missed one.
const LINK_FRESH_FOR: Duration = Duration::from_millis(1);
const SWEEP_EVERY: Duration = Duration::from_secs(60 * 60);
/// Noted by a session that began in a process which already had servers running.
const TOOK_OVER: &str = "took over its host's servers";

/// Whoever started this hook.
pub struct Caller {
    pub session: String,
    /// False if it may be the agent itself. Then nothing that it says makes us more lenient.
    pub is_host: bool,
}

impl Caller {
    /// `id` is the session that the payload names.
    pub fn find(sessions: &Sessions, host: &str, id: Option<&str>) -> Self {
        // A host starts its hook through a shell that does nothing else.
        let is_launcher =
            |command: &String| command.contains(" hook ") && !command.contains(['|', '<', ';', '&', '\n']);
        let starter = Process::ancestors().find(|process| !process.shell_command.as_ref().is_some_and(is_launcher));
        let is_direct = starter.as_ref().is_none_or(|starter| starter.shell_command.is_none());
        let (session, is_host) = match id.filter(|id| !id.is_empty()).map(tidy) {
            Some(session) => {
                let is_host = starter.is_none_or(|starter| sessions.admit(&session, &starter));
                (session, is_host)
            }
            None => (stand_in(Process::host().as_ref(), host), is_direct),
        };
        Self {
            session,
            is_host: is_host && !sessions.is_contained,
        }
    }

    /// Whether `run` wraps a server of this very session.
    pub fn started(&self, sessions: &Sessions, run: &Run) -> Option<bool> {
        let took_over = || {
            sessions
                .get(&self.session)
                .is_some_and(|session| session.has(TOOK_OVER))
        };
        if !run.session.is_empty() {
            let is_same = tidy(&run.session) == self.session;
            return Some(is_same || (took_over() && Self::shares_host(run) != Some(false)));
        }
        Self::shares_host(run)
    }

    fn shares_host(run: &Run) -> Option<bool> {
        let host = Process::host().filter(|_| run.parent != 0)?;
        Some(Process::host_from(run.parent).is_some_and(|its| its == host))
    }

    /// The session goes on in a process whose servers still bear an earlier session's id, as after `/clear`.
    pub fn take_over(&self, sessions: &Sessions) {
        sessions.get(&self.session).inspect(|session| session.note([TOOK_OVER]));
    }

    /// Tells the wrapper or the proxy that will get a call with these `arguments` which session it is from.
    pub fn hand_over(&self, sessions: &Sessions, host: &str, arguments: Value) {
        sessions
            .get(&self.session)
            .inspect(|session| session.note([&*handed_over(Some(arguments))]));
        write_if_other(&sessions.path(&stand_in(None, host), "link"), &self.session);
    }
}

/// Finds the session of each call that a wrapper or a proxy carries.
#[derive(Debug)]
pub struct ServerSide {
    host: String,
    /// False for a listener, whose clients are other processes than its parent.
    is_child: bool,
    known: OnceLock<Known>,
    link: Mutex<Option<(Instant, Option<String>)>>,
    claimed: Mutex<String>,
}

#[derive(Debug)]
struct Known {
    process: Option<Process>,
    /// The session that the host named when it started us.
    given: Option<String>,
    stand_in: String,
    link: std::path::PathBuf,
}

impl ServerSide {
    pub fn new(host: &str, is_child: bool) -> Self {
        Self {
            host: host.into(),
            is_child,
            known: OnceLock::new(),
            link: Mutex::default(),
            claimed: Mutex::default(),
        }
    }

    /// The session of a request with these `params`.
    pub fn session(&self, sessions: &Sessions, params: Option<Value>) -> String {
        let known = self.known.get_or_init(|| self.look(sessions));
        let meta = params.and_then(|params| params.get("_meta"));
        let named = meta.and_then(|meta| {
            meta.get_str("sessionId")
                .or_else(|| meta.get_str("vscode.conversationId"))
        });
        let named = named.filter(|id| !id.is_empty()).map(|id| tidy(&id));
        // The id that we were started with holds until another session takes the host's servers over.
        let may_be_stale = named.is_none() && known.given.is_some();
        let own = named.or_else(|| known.given.clone());
        let was_handed_over = |id: &String| {
            let key = handed_over(params.and_then(|params| params.get("arguments")));
            sessions
                .get(id)
                .is_some_and(|session| session.has(&key) && (!may_be_stale || session.has(TOOK_OVER)))
        };
        match (own, self.linked(known)) {
            (None, Some(linked)) if known.process.is_some() => linked,
            (own, Some(linked)) if own.as_ref() == Some(&linked) || was_handed_over(&linked) => linked,
            (Some(own), _) => self.claim(sessions, known, own),
            (None, _) => known.stand_in.clone(),
        }
    }

    fn look(&self, sessions: &Sessions) -> Known {
        sessions.sweep();
        let process = self.is_child.then(Process::host).flatten();
        let given = Some(Run::session_in_environment()).filter(|id| self.is_child && !id.is_empty());
        let stand_in = stand_in(process.as_ref(), &self.host);
        Known {
            link: sessions.path(&stand_in, "link"),
            given: given.map(|id| tidy(&id)),
            process,
            stand_in,
        }
    }

    fn linked(&self, known: &Known) -> Option<String> {
        let mut link = self.link.lock();
        link.take_if(|(read_at, _)| read_at.elapsed() >= LINK_FRESH_FOR);
        let read = || {
            (
                Instant::now(),
                fs::read_to_string(&known.link).ok().filter(|id| !id.is_empty()),
            )
        };
        link.get_or_insert_with(read).1.clone()
    }

    /// Where no hook has spoken for the session, the agent must not be the first to.
    fn claim(&self, sessions: &Sessions, known: &Known, session: String) -> String {
        let mut claimed = self.claimed.lock();
        if let Some(process) = known.process.as_ref().filter(|_| *claimed != session) {
            if sessions.owner(&session).is_none() {
                write_if_other(&sessions.path(&session, "owner"), &process.to_string());
            }
            claimed.clone_from(&session);
        }
        session
    }
}

impl Sessions {
    fn owner(&self, session: &str) -> Option<Process> {
        Process::named(&fs::read_to_string(self.path(session, "owner")).ok()?)
    }

    /// Whether `starter` may speak for the session. If so it owns it from now on, and its servers are linked to it.
    fn admit(&self, session: &str, starter: &Process) -> bool {
        let name = starter.to_string();
        let owner_file = self.path(session, "owner");
        if !fs::read_to_string(&owner_file).is_ok_and(|owner| owner == name) {
            if self
                .owner(session)
                .is_some_and(|owner| !starter.is_second_copy_of(&owner))
            {
                return false;
            }
            self.sweep();
        }
        // A shell for one command is gone by the next.
        if starter.shell_command.is_none() {
            write_if_other(&owner_file, &name);
            write_if_other(&self.path(&name, "link"), session);
        }
        true
    }

    /// Removes the files of sessions that have expired.
    fn sweep(&self) {
        let age = |path: &Path| fs::metadata(path).ok()?.modified().ok()?.elapsed().ok();
        let marker = self.folder.join("swept");
        if age(&marker).is_some_and(|age| age < SWEEP_EVERY) {
            return;
        }
        let files = fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let has_live_owner = |path: &Path| {
            let is_owner = path.extension().is_some_and(|extension| extension == "owner");
            is_owner && fs::read_to_string(path).is_ok_and(|name| Process::named(&name).is_some())
        };
        for path in files.filter(|path| age(path).is_some_and(|age| age > LIFETIME) && !has_live_owner(path)) {
            // What stays is tried again at the next sweep.
            let _ = fs::remove_file(path);
        }
        let _ = fs::write(marker, ".");
    }
}

/// With no id, the host's process stands for the session; and where that is not known, the host.
fn stand_in(process: Option<&Process>, host: &str) -> String {
    match process {
        Some(process) => process.to_string(),
        None if host.is_empty() => "any-host".into(),
        None => format!("any-{host}"),
    }
}

/// An id as the log and a terminal can show it.
fn tidy(id: &str) -> String {
    let is_plain = id.len() <= LONGEST_ID && id.bytes().all(|byte| byte.is_ascii_graphic());
    if is_plain { id.into() } else { call_id(id) }
}

fn handed_over(arguments: Option<Value>) -> String {
    format!(
        "handed over {}",
        arguments.map_or_else(|| "{}".into(), Value::canonical)
    )
}

/// Replaces the file in one step. If that fails, hooks and wrappers go on with less knowledge of each other.
fn write_if_other(path: &Path, text: &str) {
    if fs::read_to_string(path).is_ok_and(|old| old == text) {
        return;
    }
    let draft = path.with_added_extension(std::process::id().to_string());
    let written = file::create(&draft, OpenOptions::new().write(true).truncate(true))
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .and_then(|()| fs::rename(&draft, path));
    if let Err(error) = written {
        tracing::debug!("cannot write {}: {error}", path.display());
    }
}
