//! The Settings view: everything but the three switches, and the scorer's key.

use std::net::SocketAddr;

use af_engine::inspect::Source;
use af_engine::secrets::MASK;
use af_guard::scorers::{Classifier, Scorer};
use af_store::{Retention, ScorerKind, ScorerSettings, Settings, keychain};
use url::Url;

use crate::api::{Failure, KeyStatus, SettingsChanges};
use crate::background::Change;
use crate::failure::Result;
use crate::{Control, team};

/// These have requests of their own, which check and log the change.
const SWITCHES: [&str; 4] = ["version", "enabled", "mode", "paused_until"];
const HARMLESS_SAMPLE: &str = "echo hello";
const MAX_EVENTS: u32 = 10_000_000;
const MAX_HISTORY: u32 = 1000;

impl Control {
    pub fn settings(&self) -> Result<Settings> {
        let mut settings = self.effective_settings();
        settings
            .classifier
            .headers
            .values_mut()
            .for_each(|value| *value = MASK.into());
        Ok(settings)
    }

    /// The settings that traffic is under: the last good ones if the file is unreadable, and this process's flags on top.
    pub(crate) fn effective_settings(&self) -> Settings {
        let mut settings = Settings::in_force(&self.home);
        settings.mode = self.options.guard.mode.unwrap_or(settings.mode);
        settings.enabled &= self
            .options
            .guard
            .enabled_file
            .as_ref()
            .is_none_or(|file| file.exists());
        settings.obey(team::lock());
        settings.policy_history = self.options.policy_history.unwrap_or(settings.policy_history);
        if let Some(address) = self.options.proxy_address {
            settings.listeners.proxy = address.to_string();
        }
        settings
    }

    pub fn update_settings(&self, changes: SettingsChanges) -> Result<Settings> {
        // They decide verdicts, and where the key and the agents' text are sent.
        if changes.contains_key("scorer") || changes.contains_key("classifier") {
            self.check_policy_writable()?;
        }
        let mut outcome = Ok(Settings::default());
        let after = Settings::update(&self.home, |settings| {
            outcome = changed(settings, &changes).and_then(|mut after| {
                // `settings` showed the address from this process's flag, and it has come back beside another change.
                if self
                    .options
                    .proxy_address
                    .is_some_and(|own| own.to_string() == after.listeners.proxy)
                {
                    after.listeners.proxy.clone_from(&settings.listeners.proxy);
                }
                self.prepare_collector(&settings.collector, &after.collector)?;
                Ok(std::mem::replace(settings, after))
            });
        })?;
        let before = outcome?;
        if before.scorer != after.scorer || before.classifier != after.classifier {
            self.record("settings", "The scorer's settings changed".into(), false);
        }
        self.record_collector(&before.collector, &after.collector);
        if before.retention != after.retention {
            self.db()?.prune(after.retention)?;
        }
        self.background.home_watcher.notify(Change::Home);
        self.sync_listeners();
        if before.listeners.proxy != after.listeners.proxy {
            self.replace_routes()?;
        }
        if before.project_folders != after.project_folders {
            let mut removed = before
                .project_folders
                .iter()
                .filter(|folder| !after.project_folders.contains(folder));
            removed.try_for_each(|folder| self.hosts()?.forget(folder))?;
            self.rescan();
        }
        self.settings()
    }

    pub fn count_past(&self, retention: Retention) -> Result<u32> {
        Ok(self.db()?.count_past(retention)?)
    }

    pub fn key_status(&self) -> Result<KeyStatus> {
        let key = keychain::get(&self.home);
        Ok(KeyStatus {
            stored: matches!(key, Ok(Some(_))),
            error: key.err().map(|error| error.to_string()),
        })
    }

    pub fn set_key(&self, key: String) -> Result<KeyStatus> {
        self.check_policy_writable()?;
        keychain::set(&self.home, &key).map_err(Failure::failed)?;
        self.key_status()
    }

    pub fn test_key(&self) -> Result<()> {
        af_guard::scorers::test_key(&self.effective_settings().scorer, &self.home).map_err(Failure::failed)
    }

    pub fn test_scorer(&self, planned: Option<ScorerSettings>) -> Result<String> {
        if let Some(planned) = &planned {
            // A key goes with the sample, to an address that has not been saved.
            self.check_policy_writable()?;
            check_url("The scorer's URL", &planned.url).map_err(Failure::invalid)?;
        }
        let settings = planned.unwrap_or_else(|| self.effective_settings().scorer);
        let scorer = Scorer::configure(&settings, &self.home)
            .ok_or_else(|| Failure::invalid("The offline scorer needs no test"))?;
        let score = scorer.score(HARMLESS_SAMPLE).map_err(Failure::failed)?;
        Ok(format!(
            "It works: {} rated a harmless sample {:.2}.",
            scorer.name(),
            score.value
        ))
    }

    pub fn test_classifier(&self) -> Result<String> {
        let classifier = Classifier::configure(&self.effective_settings().classifier)
            .ok_or_else(|| Failure::invalid("The classifier has no address"))?;
        match classifier
            .classify(Source::Tool, HARMLESS_SAMPLE)
            .map_err(Failure::failed)?
            .points
        {
            0 => Ok("The classifier answered, and let a harmless sample pass.".into()),
            _ => Err(Failure::failed(
                "The classifier answered, but found a harmless sample suspicious. Check its threshold",
            )),
        }
    }

    pub fn clear_key(&self) -> Result<KeyStatus> {
        self.check_policy_writable()?;
        keychain::clear(&self.home).map_err(Failure::failed)?;
        self.key_status()
    }
}

fn changed(before: &Settings, changes: &SettingsChanges) -> Result<Settings> {
    let mut fields = serde_json::to_value(before).map_err(Failure::failed)?;
    for (key, value) in changes {
        let field = fields
            .get_mut(key)
            .ok_or_else(|| Failure::invalid(format!("There is no setting called {key:?}")))?;
        if SWITCHES.contains(&key.as_str()) && field != value {
            return Err(Failure::invalid(format!(
                "{key} is changed with set_enabled, set_mode or pause"
            )));
        }
        field.clone_from(value);
    }
    // The parser's own message would repeat the value, which may be a secret.
    let mut after: Settings = serde_json::from_value(fields).map_err(|error| {
        let keys: Vec<_> = changes.keys().map(String::as_str).collect();
        let message = error.to_string();
        let expected = message
            .rsplit_once(", expected ")
            .map(|(_, expected)| format!(": expected {expected}"));
        Failure::invalid(format!(
            "Bad setting in {}{}",
            keys.join(" or "),
            expected.unwrap_or_default()
        ))
    })?;
    for folder in &mut after.project_folders {
        if let (Ok(rest), Some(home)) = (folder.strip_prefix("~"), std::env::home_dir()) {
            *folder = home.join(rest).components().collect();
        }
    }
    let mut folders = std::collections::HashSet::new();
    after.project_folders.retain(|folder| folders.insert(folder.clone()));
    let origins = [&before.classifier.url, &after.classifier.url].map(|url| Url::parse(url).map(|url| url.origin()));
    let is_moved = matches!(origins, [Ok(old), Ok(new)] if old != new);
    for (name, value) in after.classifier.headers.iter_mut().filter(|(_, value)| *value == MASK) {
        if is_moved {
            return Err(Failure::invalid(format!(
                "The header {name} was set for another address. Change both in settings.json"
            )));
        }
        let kept = before.classifier.headers.get(name);
        value.clone_from(kept.ok_or_else(|| Failure::invalid(format!("Enter the value of the header {name} again")))?);
    }
    // Only what was sent is checked, so that a bad value from a hand edit does not freeze the other settings.
    changes
        .keys()
        .try_for_each(|key| check(key, before, &after))
        .map_err(Failure::invalid)?;
    Ok(after)
}

fn check(key: &str, before: &Settings, after: &Settings) -> Result<(), String> {
    let require = |holds: bool, problem: &str| if holds { Ok(()) } else { Err(problem.to_owned()) };
    let Settings {
        scorer,
        classifier,
        listeners,
        retention,
        ..
    } = after;
    match key {
        "scorer" => {
            require(
                scorer.kind != ScorerKind::Generic || !scorer.url.is_empty(),
                "The generic evaluator needs a URL",
            )?;
            require(scorer.timeout_ms != Some(0), "The scorer's timeout must be above 0")?;
            check_url("The scorer's URL", &scorer.url)
        }
        "classifier" => {
            require(
                (0.0..=1.0).contains(&classifier.threshold),
                "The classifier's threshold must be from 0 to 1",
            )?;
            require(classifier.timeout_ms > 0, "The classifier's timeout must be above 0")?;
            check_url("The classifier's URL", &classifier.url)
        }
        "listeners" => {
            check_address("The MCP proxy's address", &listeners.proxy)?;
            check_address("The gateway's address", &listeners.gateway)?;
            let added = listeners
                .allow_origins
                .iter()
                .filter(|origin| !before.listeners.allow_origins.contains(origin));
            added.map(String::as_str).try_for_each(check_origin)?;
            check_url("The gateway's target", &listeners.gateway_target)
        }
        "retention" => {
            require(
                (1..=MAX_EVENTS).contains(&retention.max_events),
                "Keep from 1 to 10,000,000 events",
            )?;
            require(retention.max_days > 0, "Keep events for at least one day")
        }
        "policy_history" => require(
            after.policy_history <= MAX_HISTORY,
            "Keep at most 1,000 versions of the policy",
        ),
        "presets" => require(
            after.presets.iter().all(|preset| !preset.name.trim().is_empty()),
            "A preset needs a name",
        ),
        "project_folders" => {
            let mut added = after
                .project_folders
                .iter()
                .filter(|folder| !before.project_folders.contains(folder));
            let bad = added.find(|folder| !folder.is_absolute() || !folder.is_dir());
            bad.map_or(Ok(()), |folder| {
                Err(format!("{} is not the full path of a folder", folder.display()))
            })
        }
        _ => Ok(()),
    }
}

/// An empty URL means the default.
fn check_url(what: &str, url: &str) -> Result<(), String> {
    let valid = url.is_empty() || Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    if valid {
        Ok(())
    } else {
        Err(format!("{what} must be a URL that starts with http:// or https://"))
    }
}

/// An origin is compared with what a browser sends, so any other spelling of it would never match.
fn check_origin(origin: &str) -> Result<(), String> {
    let as_sent = Url::parse(origin).ok().and_then(|url| {
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        Some(format!("{}://{}{port}", url.scheme(), url.host_str()?))
    });
    let is_exact = as_sent.is_some_and(|sent| sent.eq_ignore_ascii_case(origin.trim_end_matches('/')));
    if origin == "*" || (is_exact && !origin.contains('*')) {
        return Ok(());
    }
    Err(format!(
        "{origin} is not an origin. Write it as a browser sends it, such as http://localhost:6274 or https://example.com"
    ))
}

fn check_address(what: &str, address: &str) -> Result<(), String> {
    let parsed = address.replacen("localhost:", "127.0.0.1:", 1).parse::<SocketAddr>();
    parsed
        .map(drop)
        .map_err(|_| format!("{what} must be an IP address and a port, such as 127.0.0.1:17880"))
}
