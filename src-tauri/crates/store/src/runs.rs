//! Running wrappers. Each holds a lock on its file, so a killed one drops out by itself and no pid is mistaken.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use af_engine::Mode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use ts_rs::TS;

use crate::error::{Result, StoreError};
use crate::versioned::Format;
use crate::{Home, versioned};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Run {
    pub pid: u32,
    /// The process that started it; zero if that is not known.
    pub parent: u32,
    /// The agent session that its host named on starting it, if any.
    pub session: String,
    pub host: String,
    pub server: String,
    /// Where it works, and so which projects' policies it follows.
    pub folder: Option<String>,
    /// The mode in which the server started.
    pub mode: Mode,
    /// Whether a flag set that mode, so that the settings cannot change it.
    pub mode_is_fixed: bool,
    /// The file without which it judges nothing, if it was given one.
    pub enabled_file: Option<PathBuf>,
    /// The policy that it was given in place of the user's.
    pub policy_file: Option<PathBuf>,
    /// It stands in front of a server that it did not start.
    pub is_remote: bool,
    #[ts(type = "string")]
    pub started: Timestamp,
    /// What the sandbox enforces, or null.
    #[ts(type = "unknown")]
    pub containment: Value,
}

/// The run is listed for as long as this lives.
#[derive(Debug)]
#[must_use]
pub struct RunGuard {
    path: PathBuf,
    _lock: File,
}

#[derive(Serialize)]
struct Stored<'a> {
    version: u32,
    #[serde(flatten)]
    run: &'a Run,
}

impl Format for Run {}

impl Run {
    /// This process, starting now.
    pub fn new(host: &str, server: &str, mode: Mode, containment: Value) -> Self {
        let pid = std::process::id();
        let started = Timestamp::now();
        Self {
            pid,
            #[cfg(unix)]
            parent: std::os::unix::process::parent_id(),
            #[cfg(not(unix))]
            parent: 0,
            session: Self::session_in_environment(),
            host: host.into(),
            server: server.into(),
            mode,
            folder: None,
            mode_is_fixed: false,
            enabled_file: None,
            policy_file: None,
            is_remote: false,
            started,
            containment,
        }
    }

    /// The agent session that this process's host has named; empty if it named none.
    pub fn session_in_environment() -> String {
        let mut variables = ["CLAUDE_CODE_SESSION_ID", "COPILOT_AGENT_SESSION_ID"].into_iter();
        variables.find_map(|name| std::env::var(name).ok()).unwrap_or_default()
    }

    pub fn register(&self, home: &Home) -> Result<RunGuard> {
        home.ensure()?;
        live_files(home)?;
        let dir = home.runs_dir();
        let path = dir.join(format!("{}-{}.json", self.pid, self.started.as_microsecond()));
        let create = || {
            fs::create_dir_all(&dir)?;
            let file = tempfile::NamedTempFile::new_in(&dir)?;
            // Shared, because on Windows an exclusive lock keeps readers out; but it stops writes, so it comes last.
            std::io::Write::write_all(
                &mut file.as_file(),
                &serde_json::to_vec(&Stored {
                    version: Self::VERSION,
                    run: self,
                })?,
            )?;
            file.as_file().lock_shared()?;
            Ok(file.persist(&path)?)
        };
        let lock = create().map_err(StoreError::at(&dir))?;
        // Without it, the status only takes the server for one that has not started yet.
        let _ = self.note_start(home);
        Ok(RunGuard { path, _lock: lock })
    }

    fn note_start(&self, home: &Home) -> std::io::Result<()> {
        let file = start_file(home, &self.host, &self.server);
        fs::create_dir_all(file.parent().unwrap_or(&file))?;
        fs::write(file, self.started.to_string())
    }

    /// When this server last started through us, whether or not it still runs.
    pub fn last_start(home: &Home, host: &str, server: &str) -> Option<Timestamp> {
        fs::read_to_string(start_file(home, host, server)).ok()?.parse().ok()
    }

    /// The wrappers that are alive, oldest first.
    pub fn list(home: &Home) -> Result<Vec<Self>> {
        let files = live_files(home)?;
        let mut runs: Vec<Self> = files
            .iter()
            .filter_map(|path| versioned::parse(path, &fs::read(path).ok()?).ok())
            .collect();
        runs.sort_by_key(|run| run.started);
        Ok(runs)
    }
}

impl Drop for RunGuard {
    fn drop(&mut self) {
        // What stays behind is swept by the next listing.
        let _ = fs::remove_file(&self.path);
    }
}

/// A server's name may hold any character, and be longer than a file's may.
pub(crate) fn start_file(home: &Home, host: &str, server: &str) -> PathBuf {
    let digest = Sha256::digest(af_engine::policy::server_id(host, server));
    home.dir().join("started").join(hex::encode(&digest[..16]))
}

/// Also sweeps the files of dead wrappers.
fn live_files(home: &Home) -> Result<Vec<PathBuf>> {
    let dir = home.runs_dir();
    let entries = match fs::read_dir(&dir) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.map_err(StoreError::at(&dir))?,
    };
    let files = entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.extension() == Some("json".as_ref()));
    let (live, dead): (Vec<_>, Vec<_>) = files.partition(|path| is_held(path));
    for path in dead {
        let _ = fs::remove_file(path);
    }
    Ok(live)
}

fn is_held(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock().is_err())
}
