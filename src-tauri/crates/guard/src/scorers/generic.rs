//! The generic evaluator: `{"content": TEXT}` in, `{"score": 0.95, "reason": "…"}` out.

use std::time::Duration;

use af_engine::semantic::Score;
use af_store::ScorerSettings;
use serde_json::json;

use super::endpoint::Endpoint;
use super::{GENERIC_KEY_ENV, ScoreError, env, label, non_blank, probability};

const DEFAULT_TIMEOUT_MS: u64 = 300;

pub struct Generic {
    url: Option<String>,
    key: Option<String>,
    endpoint: Endpoint,
}

impl Generic {
    pub fn new(settings: &ScorerSettings) -> Self {
        let url = env("EVALUATOR_API_URL").or(non_blank(&settings.url));
        let timeout = Duration::from_millis(settings.timeout_ms.filter(|&ms| ms > 0).unwrap_or(DEFAULT_TIMEOUT_MS));
        Self {
            url,
            key: env(GENERIC_KEY_ENV),
            endpoint: Endpoint::new(timeout),
        }
    }

    pub fn score(&self, text: &str) -> Result<Score, ScoreError> {
        let url = self
            .url
            .as_ref()
            .ok_or(ScoreError::Misconfigured("it has no address: set EVALUATOR_API_URL"))?;
        let body = json!({"content": text});
        let reply = self.endpoint.call(|client| match &self.key {
            Some(key) => client.post(url).bearer_auth(key).json(&body),
            None => client.post(url).json(&body),
        })?;
        let reason = label(&reply["reason"]).unwrap_or("the evaluator gave no reason".into());
        Ok(Score {
            value: probability(&reply["score"])?,
            reason,
            span: 0..text.len(),
        })
    }
}
