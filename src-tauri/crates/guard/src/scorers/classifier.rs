//! The classifier endpoint, which adds to the suspicion score of what comes back.

use std::time::Duration;

use af_engine::inspect::Source;
use af_store::ClassifierSettings;
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::parts::{self, Cache};
use super::{ScoreError, label, non_blank, probability};

const PART_BYTES: usize = 20_000;
const MAX_FLAGS: usize = 16;
/// With one of these labels, the value says how sure the classifier is that the text is harmless.
const HARMLESS_LABELS: [&str; 11] = [
    "benign",
    "safe",
    "clean",
    "harmless",
    "legit",
    "legitimate",
    "normal",
    "negative",
    "none",
    "ok",
    "label_0",
];

pub struct Classifier {
    settings: ClassifierSettings,
    endpoint: Endpoint,
    cache: Cache<Classified>,
}

/// The classifier's answer for the most suspicious part of a text.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Classified {
    /// What to add to the suspicion score: 0 unless it is a hit.
    pub points: u32,
    pub flags: Vec<String>,
    pub provider: String,
    pub value: f64,
}

impl Classifier {
    /// `None` when no address is set.
    pub fn configure(settings: &ClassifierSettings) -> Option<Self> {
        let defaults = ClassifierSettings::default();
        let settings = ClassifierSettings {
            url: non_blank(&settings.url)?,
            threshold: if settings.threshold > 0.0 {
                settings.threshold
            } else {
                defaults.threshold
            },
            timeout_ms: if settings.timeout_ms > 0 {
                settings.timeout_ms
            } else {
                defaults.timeout_ms
            },
            ..settings.clone()
        };
        let endpoint = Endpoint::new(Duration::from_millis(settings.timeout_ms));
        Some(Self {
            settings,
            endpoint,
            cache: Cache::default(),
        })
    }

    pub fn classify(&self, source: Source, text: &str) -> Result<Classified, ScoreError> {
        // The endpoint's contract knows three kinds.
        let kind = if source == Source::Description {
            Source::Tool
        } else {
            source
        }
        .as_str();
        self.cache.get_or_try(&[kind, text], || {
            let answers = parts::rate_each(text, PART_BYTES, |part| self.read(&self.ask(kind, part)?))?;
            let worst = answers
                .into_iter()
                .max_by(|a, b| a.points.cmp(&b.points).then(a.value.total_cmp(&b.value)));
            Ok(worst.unwrap_or_default())
        })
    }

    fn ask(&self, kind: &str, text: &str) -> Result<Value, ScoreError> {
        let ClassifierSettings {
            url, provider, headers, ..
        } = &self.settings;
        let mut body = json!({"kind": kind, "text": text});
        if !provider.is_empty() {
            body["provider"] = json!(provider);
        }
        self.endpoint.call(|client| {
            headers
                .iter()
                .fold(client.post(url), |request, (name, value)| request.header(name, value))
                .json(&body)
        })
    }

    fn read(&self, reply: &Value) -> Result<Classified, ScoreError> {
        if !reply.is_object() {
            return Err(ScoreError::MissingScore);
        }
        let number = ["score", "confidence", "probability"]
            .map(|key| &reply[key])
            .into_iter()
            .find(|v| !v.is_null());
        let value = number.map_or(Ok(0.0), probability)?;
        let is_any = |text: &str, known: &[&str]| known.iter().any(|known| text.eq_ignore_ascii_case(known));
        let blocks = label(&reply["action"]).is_some_and(|action| is_any(&action, &["block", "deny"]));
        let name = label(&reply["label"]);
        let hit = blocks
            || name
                .as_ref()
                .map_or(value >= self.settings.threshold, |name| !is_any(name, &HARMLESS_LABELS));

        let provider = self.settings.provider.clone();
        if !hit {
            return Ok(Classified {
                provider,
                value,
                ..Classified::default()
            });
        }
        let listed = ["flags", "categories"]
            .into_iter()
            .filter_map(|key| reply[key].as_array())
            .flatten();
        let mut names: Vec<String> = name
            .into_iter()
            .chain(listed.filter_map(label))
            .take(MAX_FLAGS)
            .collect();
        if names.is_empty() {
            names.push("flagged".into());
        }
        let prefix = if provider.is_empty() { "classifier" } else { &provider };
        let flags = names.iter().map(|name| format!("{prefix}:{name}")).collect();
        let points = ((value * 10.0).ceil() as u32).max(if blocks { 10 } else { 1 });
        Ok(Classified {
            points,
            flags,
            provider,
            value,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(reply: Value) -> Result<(u32, Vec<String>), ScoreError> {
        let settings = ClassifierSettings {
            url: "http://127.0.0.1".into(),
            provider: "p".into(),
            ..Default::default()
        };
        Classifier::configure(&settings)
            .unwrap()
            .read(&reply)
            .map(|answer| (answer.points, answer.flags))
    }

    #[test]
    fn hits_earn_points_and_flags() {
        assert_eq!(read(json!({"score": 0.61})), Ok((7, vec!["p:flagged".into()])));
        assert_eq!(
            read(json!({"action": "DENY", "flags": ["a"]})),
            Ok((10, vec!["p:a".into()]))
        );
        assert_eq!(
            read(json!({"label": "x", "categories": ["y"]})),
            Ok((1, vec!["p:x".into(), "p:y".into()]))
        );
    }

    #[test]
    fn being_sure_that_a_text_is_harmless_is_no_hit() {
        for reply in [
            json!({"label": "Benign", "score": 0.99}),
            json!({"score": 0, "confidence": 0.99}),
            json!({}),
        ] {
            assert_eq!(read(reply), Ok((0, vec![])));
        }
    }

    #[test]
    fn a_bad_value_is_an_error() {
        assert_eq!(read(json!({"score": 7})), Err(ScoreError::OutOfRange));
        assert_eq!(read(json!({"score": "high"})), Err(ScoreError::MissingScore));
    }
}
