//! Where the files are.

use std::fs::DirBuilder;
use std::path::{Path, PathBuf};

use crate::error::{Result, StoreError};

/// The environment variable that moves the home folder.
pub const HOME_ENV: &str = "AGENT_FIREWALL_HOME";

/// The home folder, by its absolute path. It need not exist yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    dir: PathBuf,
}

impl Home {
    /// `--home` if given, else `AGENT_FIREWALL_HOME`, else `~/.agent-firewall`.
    pub fn locate(flag: Option<PathBuf>) -> Result<Self> {
        let from_env = || {
            std::env::var_os(HOME_ENV)
                .filter(|dir| !dir.is_empty() && !is_installed())
                .map(PathBuf::from)
        };
        let dir = flag.or_else(from_env).or_else(default_dir).ok_or(StoreError::NoHome)?;
        Ok(Self {
            dir: std::path::absolute(&dir).map_err(StoreError::at(&dir))?,
        })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Whether a process that has only `HOME` set finds this folder without `--home`.
    pub fn is_default(&self) -> bool {
        default_dir().is_some_and(|dir| dir == self.dir)
    }

    pub fn settings_file(&self) -> PathBuf {
        self.dir.join("settings.json")
    }

    /// A copy of the settings as they last could be read.
    pub fn last_good_settings_file(&self) -> PathBuf {
        self.dir.join("settings.last-good.json")
    }

    pub fn policy_file(&self) -> PathBuf {
        self.dir.join("policy.yaml")
    }

    pub fn routes_file(&self) -> PathBuf {
        self.dir.join("routes.json")
    }

    pub fn database(&self) -> PathBuf {
        self.dir.join("firewall.db")
    }

    pub fn socket(&self) -> PathBuf {
        self.dir.join("app.sock")
    }

    /// What was saved for `undo`.
    pub fn saved_dir(&self) -> PathBuf {
        self.dir.join(af_engine::paths::SAVED_FOLDER)
    }

    pub fn digest_key_file(&self) -> PathBuf {
        self.dir.join(af_engine::paths::DIGEST_KEY_FILE)
    }

    /// One file for each project that has a policy of its own.
    pub fn projects_dir(&self) -> PathBuf {
        self.dir.join("projects")
    }

    /// One file for each running wrapper.
    pub fn runs_dir(&self) -> PathBuf {
        self.dir.join("runs")
    }

    /// The copy of the command line program that host configs point at.
    pub fn stable_binary(&self) -> PathBuf {
        self.dir
            .join("bin")
            .join(format!("agent-firewall{}", std::env::consts::EXE_SUFFIX))
    }

    /// Creates the folder, for its owner's eyes only.
    pub fn ensure(&self) -> Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(&self.dir)
            .map_err(StoreError::at(&self.dir))
    }
}

/// Whether this is the copy that hosts run. It ignores the variable, which an agent could set through a `.env` file.
fn is_installed() -> bool {
    let installed = default_dir().and_then(|dir| Home { dir }.stable_binary().canonicalize().ok());
    installed.is_some() && installed == std::env::current_exe().and_then(|program| program.canonicalize()).ok()
}

/// On Windows the agents' hosts go by `USERPROFILE`, which `dirs` does not read.
pub fn user_home() -> Option<PathBuf> {
    let profile = std::env::var_os("USERPROFILE").filter(|folder| cfg!(windows) && !folder.is_empty());
    profile.map(PathBuf::from).or_else(dirs::home_dir)
}

fn default_dir() -> Option<PathBuf> {
    user_home().map(|home| home.join(".agent-firewall"))
}
