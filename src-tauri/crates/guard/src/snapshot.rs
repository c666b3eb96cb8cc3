//! Follows the settings and the policy on disk. They are reread when traffic needs them, so an idle process sleeps.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use af_engine::policy::MAX_POLICY_BYTES;
use af_engine::{Mode, Policy};
use af_store::{ClassifierSettings, Home, Settings, Timestamp};
use parking_lot::Mutex;

use crate::journal::Journal;
use crate::layers::AdministratorFile;
use crate::scorers::{Classifier, Scorer};
use crate::{GuardError, GuardOptions};

pub(crate) const FRESH_FOR: Duration = Duration::from_millis(100);

/// What is in force at one moment. A message is judged under one snapshot from start to end.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub settings: Settings,
    /// With the administrator's layer. A [`crate::Scope`] adds those of its projects.
    pub policy: Arc<Policy>,
    /// False while protection is off or paused.
    pub on: bool,
    pub mode: Mode,
    pub scorer: Option<Arc<Scorer>>,
    pub classifier: Option<Arc<Classifier>>,
}

impl Snapshot {
    /// Whether verdicts are carried out, and not only logged.
    pub fn enforces(&self) -> bool {
        self.on && self.mode != Mode::Observe
    }

    /// The service that outgoing text is sent to, if any.
    pub fn scorer_name(&self) -> Option<&'static str> {
        self.scorer.as_deref().map(Scorer::name)
    }

    /// Whether [`crate::Guard::decide`] may have to wait for a remote scorer.
    pub fn scores_remotely(&self) -> bool {
        self.scorer.is_some()
    }
}

pub(crate) struct SnapshotSource(Mutex<State>);

struct State {
    snapshot: Arc<Snapshot>,
    read_at: Instant,
    /// The user's last good policy, and the administrator's file, as they went into the snapshot.
    users: Arc<Policy>,
    administrators: Option<AdministratorFile>,
    /// The text of the policy in force; none for the built-in default.
    policy_text: Option<String>,
    /// The faults last warned of, so that each is told once.
    policy_fault: Option<String>,
    settings_fault: Option<String>,
}

impl SnapshotSource {
    pub fn open(home: &Home, options: &GuardOptions, journal: &Journal) -> Result<Self, GuardError> {
        let policy = Arc::new(Policy::default().with_inspection(options.inspection));
        let snapshot = Arc::new(Snapshot {
            policy: Arc::clone(&policy),
            ..Snapshot::default()
        });
        let mut state = State {
            snapshot,
            read_at: Instant::now(),
            users: policy,
            administrators: None,
            policy_text: None,
            policy_fault: None,
            settings_fault: None,
        };
        let policy = match state.reread_policy(home, options) {
            Err(error) if !options.survive_broken_policy => return Err(error),
            policy => policy,
        };
        state.refresh(home, options, journal, policy, true);
        if let Some(fault) = state.snapshot.policy.fault().filter(|_| !options.survive_broken_policy) {
            return Err(GuardError::Administrator(fault.into()));
        }
        Ok(Self(Mutex::new(state)))
    }

    pub fn current(&self, home: &Home, options: &GuardOptions, journal: &Journal) -> Arc<Snapshot> {
        let mut state = self.0.lock();
        if state.read_at.elapsed() >= FRESH_FOR {
            let policy = state.reread_policy(home, options);
            state.refresh(home, options, journal, policy, false);
        }
        Arc::clone(&state.snapshot)
    }
}

impl State {
    /// Compares contents, since two saves can share one modification time.
    fn reread_policy(&mut self, home: &Home, options: &GuardOptions) -> Result<Arc<Policy>, GuardError> {
        let file: PathBuf = options.policy_file.clone().unwrap_or_else(|| home.policy_file());
        let may_be_missing = options.policy_file.is_none() && self.policy_text.is_none();
        let text = match read_policy(&file) {
            Ok(text) if Some(&text) != self.policy_text.as_ref() => text,
            Err(cause) if !(may_be_missing && is_missing(&cause)) => {
                return Err(GuardError::PolicyUnreadable { file, cause });
            }
            _ => return Ok(Arc::clone(&self.users)),
        };
        let policy = Policy::parse(&text).map_err(|cause| GuardError::PolicyBroken { file, cause })?;
        self.policy_text = Some(text);
        Ok(Arc::new(policy.with_inspection(options.inspection)))
    }

    /// `users` with the administrator's layer. It stays the same object while neither changes.
    fn with_administrators(&mut self, users: Arc<Policy>) -> Arc<Policy> {
        let file = AdministratorFile::read();
        if Arc::ptr_eq(&users, &self.users) && file == self.administrators {
            return Arc::clone(&self.snapshot.policy);
        }
        self.users = Arc::clone(&users);
        self.administrators = file;
        match &self.administrators {
            Some(file) => Arc::new(users.beside(&file.layer())),
            None => users,
        }
    }

    fn refresh(
        &mut self,
        home: &Home,
        options: &GuardOptions,
        journal: &Journal,
        policy: Result<Arc<Policy>, GuardError>,
        is_first: bool,
    ) {
        let old = Arc::clone(&self.snapshot);
        let settings = Settings::load(home);
        let fault = policy
            .as_ref()
            .err()
            .map(|error| format!("{error}; the last good policy stays in force"));
        warn_once(journal, &mut self.policy_fault, fault);
        let fault = settings
            .as_ref()
            .err()
            .map(|error| format!("{error}; enforcing with the last good settings until that is repaired"));
        warn_once(journal, &mut self.settings_fault, fault);

        let policy = self.with_administrators(policy.unwrap_or_else(|_| Arc::clone(&self.users)));
        let lock = policy.lock();
        let mut settings = settings.unwrap_or_else(|_| Settings::fallback(home, old.settings.clone()));
        settings.obey(lock);
        let is_there = |file: &PathBuf| file.try_exists().unwrap_or(true);
        let switched_on = lock.forbid_off || options.enabled_file.as_ref().is_none_or(is_there);
        if let Some(file) = options
            .enabled_file
            .as_ref()
            .filter(|_| !switched_on && (is_first || old.on))
        {
            journal.warn(format!("protection is off, because {} does not exist", file.display()));
        }

        let classifier_settings = |settings: &Settings| -> ClassifierSettings {
            options.classifier.as_ref().unwrap_or(&settings.classifier).clone()
        };
        let mut snapshot = Snapshot {
            on: switched_on && settings.is_on(Timestamp::now()),
            mode: lock.mode(options.mode.unwrap_or(settings.mode)),
            policy,
            settings,
            scorer: old.scorer.clone(),
            classifier: old.classifier.clone(),
        };
        // The scorers hold a cache and open connections, so they are made anew only when their settings change.
        if is_first || snapshot.settings.scorer != old.settings.scorer {
            snapshot.scorer = Scorer::configure(&snapshot.settings.scorer, home).map(Arc::new);
        }
        if is_first || classifier_settings(&snapshot.settings) != classifier_settings(&old.settings) {
            snapshot.classifier = Classifier::configure(&classifier_settings(&snapshot.settings)).map(Arc::new);
        }
        self.snapshot = Arc::new(snapshot);
        self.read_at = Instant::now();
    }
}

pub(crate) fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Reads just past the limit, which is enough for the parser to refuse the file.
pub(crate) fn read_policy(file: &Path) -> io::Result<String> {
    let mut text = String::new();
    File::open(file)?
        .take(MAX_POLICY_BYTES as u64 + 1)
        .read_to_string(&mut text)?;
    Ok(text)
}

fn warn_once(journal: &Journal, told: &mut Option<String>, fault: Option<String>) {
    if let Some(fault) = fault.as_ref().filter(|_| *told != fault) {
        journal.warn(fault.clone());
    }
    *told = fault;
}
