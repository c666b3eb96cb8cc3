//! `settings.json`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use af_engine::policy::Lock;
use af_engine::{Layer, Mode};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use ts_rs::TS;

use crate::error::{Result, StoreError};
use crate::versioned::Format;
use crate::{Filter, Home, files, versioned};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Settings {
    pub version: u32,
    pub enabled: bool,
    pub mode: Mode,
    /// A pause is a time, not a timer, so it ends even if the app has quit.
    #[ts(type = "string | null")]
    pub paused_until: Option<Timestamp>,
    pub scorer: ScorerSettings,
    pub classifier: ClassifierSettings,
    pub listeners: Listeners,
    pub collector: CollectorSettings,
    /// Where to look for projects' host configs.
    pub project_folders: Vec<PathBuf>,
    /// Whether the user agreed to changes in project files, which may be committed or synced.
    pub protect_projects: bool,
    /// Protect servers that appear later, without asking.
    pub auto_protect: bool,
    pub notifications: bool,
    pub retention: Retention,
    /// How many versions of the policy to keep.
    pub policy_history: u32,
    pub presets: Vec<Preset>,
    /// Whether the first run is over.
    pub onboarded: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: Self::VERSION,
            enabled: true,
            mode: Mode::Enforce,
            paused_until: None,
            scorer: ScorerSettings::default(),
            classifier: ClassifierSettings::default(),
            listeners: Listeners::default(),
            collector: CollectorSettings::default(),
            project_folders: Vec::new(),
            protect_projects: false,
            auto_protect: false,
            notifications: true,
            retention: Retention::default(),
            policy_history: 20,
            presets: Vec::new(),
            onboarded: false,
        }
    }
}

impl Format for Settings {}

impl Settings {
    /// No file means the defaults. An unreadable one is an error, on which callers warn and use [`Self::fallback`].
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.settings_file();
        let Some(bytes) = versioned::read(&path)? else {
            return Ok(Self::default());
        };
        let settings = versioned::parse(&path, &bytes)?;
        // Here and not only on saving, since people edit the file by hand.
        let copy = home.last_good_settings_file();
        if std::fs::read(&copy).ok().as_ref() != Some(&bytes)
            && let Err(error) = files::write_atomic(&copy, &bytes)
        {
            tracing::debug!("no copy of the settings is kept: {error}");
        }
        Ok(settings)
    }

    /// The settings that are in force, whether or not the file can be read.
    pub fn in_force(home: &Home) -> Self {
        Self::load(home).unwrap_or_else(|_| Self::fallback(home, Self::default()))
    }

    /// What applies while the file cannot be read: the last good settings, or else `otherwise`.
    /// Protection is then on and enforcing, since the damage may hide that the user asked for that.
    pub fn fallback(home: &Home, otherwise: Self) -> Self {
        let settings = Self::last_good(home).unwrap_or(otherwise);
        let damaged = std::fs::read(home.settings_file()).unwrap_or_default();
        let names_contain = memchr::memmem::find(&damaged.to_ascii_lowercase(), b"\"contain").is_some();
        let contains = settings.mode == Mode::Contain || names_contain;
        Self {
            enabled: true,
            paused_until: None,
            mode: if contains { Mode::Contain } else { Mode::Enforce },
            ..settings
        }
    }

    pub(crate) fn last_good(home: &Home) -> Option<Self> {
        let path = home.last_good_settings_file();
        versioned::parse(&path, &std::fs::read(&path).ok()?).ok()
    }

    /// Applies `change` under a lock and returns what was saved.
    /// A corrupt file is copied aside first, and the change then starts from the settings that were in force.
    pub fn update(home: &Home, change: impl FnOnce(&mut Self)) -> Result<Self> {
        home.ensure()?;
        let path = home.settings_file();
        let _lock = files::lock(&path)?;
        let mut settings = match Self::load(home) {
            Err(error @ StoreError::Corrupt { .. }) => {
                let copy = files::keep_damaged(&path)?;
                tracing::warn!(
                    "{error}. Starting from the last good settings; the old file is kept as {}",
                    copy.display()
                );
                Self::fallback(home, Self::default())
            }
            other => other?,
        };
        change(&mut settings);
        settings.version = Self::VERSION;
        versioned::save(&path, &settings)?;
        Self::load(home)
    }

    /// Undoes the switches that the administrator forbids.
    pub fn obey(&mut self, lock: Lock) {
        self.mode = lock.mode(self.mode);
        self.enabled |= lock.forbid_off;
        self.paused_until.take_if(|_| lock.forbid_pause);
    }

    /// Changes with the settings of the service that scores for `layer`. It is too short to give away a header.
    pub fn scorer_digest(&self, layer: Option<Layer>) -> String {
        let json = match layer {
            Some(Layer::Inspection) => serde_json::to_vec(&self.classifier),
            _ => serde_json::to_vec(&self.scorer),
        };
        hex::encode(&Sha256::digest(json.unwrap_or_default())[..3])
    }

    /// Enabled and not paused.
    pub fn is_on(&self, now: Timestamp) -> bool {
        self.enabled && self.paused_until.is_none_or(|until| until <= now)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ScorerKind {
    #[default]
    Offline,
    Typesafe,
    Generic,
}

/// An empty text or a missing timeout means the scorer's own default. The key is in the keychain.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct ScorerSettings {
    pub kind: ScorerKind,
    pub url: String,
    pub model: String,
    #[ts(type = "number | null")]
    pub timeout_ms: Option<u64>,
}

/// The endpoint that classifies results. An empty `url` turns it off.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct ClassifierSettings {
    pub url: String,
    pub provider: String,
    pub threshold: f64,
    #[ts(type = "number")]
    pub timeout_ms: u64,
    pub headers: BTreeMap<String, String>,
}

impl Default for ClassifierSettings {
    fn default() -> Self {
        let provider = "purplellama".into();
        Self {
            url: String::new(),
            provider,
            threshold: 0.5,
            timeout_ms: 2000,
            headers: BTreeMap::new(),
        }
    }
}

/// The HTTP listeners that the app runs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Listeners {
    /// The MCP proxy's address.
    pub proxy: String,
    pub allow_origins: Vec<String>,
    pub gateway_enabled: bool,
    /// The REST gateway's address.
    pub gateway: String,
    /// The API behind the gateway. Empty means the demo upstream.
    pub gateway_target: String,
}

impl Default for Listeners {
    fn default() -> Self {
        Self {
            proxy: "127.0.0.1:17880".into(),
            allow_origins: Vec::new(),
            gateway_enabled: false,
            gateway: "127.0.0.1:8286".into(),
            gateway_target: String::new(),
        }
    }
}

/// Sending the log to an OpenTelemetry collector. Its credentials are in variables, never here.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct CollectorSettings {
    pub enabled: bool,
    /// Empty means the one that the `OTEL_*` variables name.
    pub endpoint: String,
}

/// An event is dropped when it is past either limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Retention {
    pub max_events: u32,
    pub max_days: u32,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            max_events: 200_000,
            max_days: 30,
        }
    }
}

/// A saved filter of the Activity view. `last_minutes` is a time range that moves with the clock.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Preset {
    pub name: String,
    pub filter: Filter,
    pub last_minutes: Option<u32>,
}
