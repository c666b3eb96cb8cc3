//! The opt-in remote scorers. Every call here blocks, so make it off an async runtime's workers.
//!
//! A [`Scorer`] rates what an agent sends; a [`Classifier`] rates what comes back. Both mask secrets first.

mod classifier;
mod endpoint;
mod error;
mod generic;
mod key;
mod parts;
mod typesafe;

use af_engine::semantic::Score;
use af_store::{Home, ScorerKind, ScorerSettings};
pub use classifier::{Classified, Classifier};
pub use endpoint::requested_wait;
pub use error::ScoreError;
use generic::Generic;
use parts::Cache;
use serde_json::Value;
use typesafe::TypeSafe;

const TYPESAFE_KEY_ENV: &str = "TYPESAFE_API_KEY";
const GENERIC_KEY_ENV: &str = "EVALUATOR_API_KEY";
/// The variables that no child may inherit.
pub const SECRET_ENV: &[&str] = &[TYPESAFE_KEY_ENV, GENERIC_KEY_ENV];
/// What one request may hold: under TypeSafe's token limit even for dense text.
const PART_BYTES: usize = 30_000;

/// TypeSafe System One or the generic evaluator, with its connections and its cache.
pub struct Scorer {
    service: Service,
    cache: Cache<Score>,
}

enum Service {
    TypeSafe(TypeSafe),
    Generic(Generic),
}

impl Scorer {
    /// `None` means offline. A key in the environment wins over the settings, and TypeSafe over the evaluator.
    /// Nothing is opened or checked until the first score.
    pub fn configure(settings: &ScorerSettings, home: &Home) -> Option<Self> {
        let kind = match (env(TYPESAFE_KEY_ENV), env(GENERIC_KEY_ENV)) {
            (Some(_), _) => ScorerKind::Typesafe,
            (None, Some(_)) => ScorerKind::Generic,
            (None, None) => settings.kind,
        };
        let settings = settings_for(kind, settings);
        let service = match kind {
            ScorerKind::Offline => return None,
            ScorerKind::Typesafe => Service::TypeSafe(TypeSafe::new(&settings, home)),
            ScorerKind::Generic => Service::Generic(Generic::new(&settings)),
        };
        Some(Self {
            service,
            cache: Cache::default(),
        })
    }

    pub fn name(&self) -> &'static str {
        match self.service {
            Service::TypeSafe(_) => "TypeSafe System One",
            Service::Generic(_) => "the generic evaluator",
        }
    }

    /// The score of the text's riskiest part.
    pub fn score(&self, text: &str) -> Result<Score, ScoreError> {
        self.cache.get_or_try(&[text], || {
            let scores = parts::rate_each(text, PART_BYTES, |part| match &self.service {
                Service::TypeSafe(service) => service.score(part),
                Service::Generic(service) => service.score(part),
            })?;
            Ok(Score {
                span: 0..text.len(),
                ..riskiest(scores)
            })
        })
    }
}

/// Asks TypeSafe whether it accepts the key that scoring would use. No content is sent.
pub fn test_key(settings: &ScorerSettings, home: &Home) -> Result<(), ScoreError> {
    TypeSafe::new(&settings_for(ScorerKind::Typesafe, settings), home).test_key()
}

/// The settings that select TypeSafe. They keep this process's address for it, which wrappers would not inherit.
pub fn typesafe_settings(current: &ScorerSettings) -> ScorerSettings {
    let current = settings_for(ScorerKind::Typesafe, current);
    ScorerSettings {
        kind: ScorerKind::Typesafe,
        url: env(typesafe::URL_ENV).unwrap_or(current.url),
        ..current
    }
}

/// One service's key must never go to the address that was saved for the other.
fn settings_for(kind: ScorerKind, settings: &ScorerSettings) -> ScorerSettings {
    if settings.kind == kind {
        settings.clone()
    } else {
        ScorerSettings::default()
    }
}

fn riskiest(scores: impl IntoIterator<Item = Score>) -> Score {
    scores
        .into_iter()
        .max_by(|a, b| a.value.total_cmp(&b.value))
        .unwrap_or_default()
}

fn env(name: &str) -> Option<String> {
    non_blank(&std::env::var(name).ok()?)
}

fn non_blank(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn probability(value: &Value) -> Result<f64, ScoreError> {
    let value = value.as_f64().ok_or(ScoreError::MissingScore)?;
    if (0.0..=1.0).contains(&value) {
        Ok(value)
    } else {
        Err(ScoreError::OutOfRange)
    }
}

/// A service's own words, made fit for a log line and for the model: one short line with no secret.
fn label(value: &Value) -> Option<String> {
    let masked = af_engine::secrets::mask(value.as_str()?);
    non_blank(
        &masked
            .chars()
            .take(200)
            .map(|c| if c.is_control() { ' ' } else { c })
            .collect::<String>(),
    )
}
