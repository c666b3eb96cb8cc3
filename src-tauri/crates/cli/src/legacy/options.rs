//! The flags of mcp-firewall (Go) for which we have a setting, but no flag.

use std::path::PathBuf;

use af_engine::policy::{InspectionAction, InspectionKeys, Thresholds};
use af_guard::{GuardOptions, JsonLog};
use af_store::ClassifierSettings;

use super::Usage;
use super::flags::Flags;

pub fn guard(flags: &Flags) -> Result<GuardOptions, Usage> {
    let file = |name| flags.text(name).map(PathBuf::from);
    Ok(GuardOptions {
        enabled_file: file("enabled-file"),
        json_log: Some(JsonLog {
            file: file("log"),
            include_allowed: flags.is_on("log-allowed"),
        }),
        inspection: inspection(flags),
        classifier: flags
            .text("inspect-classifier-url")
            .map(|url| classifier(flags, url))
            .transpose()?,
        legacy_replies: true,
        by_spelling: true,
        ..GuardOptions::default()
    })
}

/// What no flag sets is left to the policy.
fn inspection(flags: &Flags) -> InspectionKeys {
    let threshold = flags.positive("inspect-threshold");
    let thresholds = Thresholds {
        tools: flags.positive("inspect-threshold-tools"),
        resources: flags.positive("inspect-threshold-resources"),
        prompts: flags.positive("inspect-threshold-prompts"),
        descriptions: None,
    };
    let is_asked = flags.is_on("inspect") || threshold.is_some() || thresholds != Thresholds::default();
    let is_declined = flags
        .integer("inspect-threshold")
        .is_some_and(|threshold| threshold <= 0);
    let actions = [
        ("inspect-block", InspectionAction::Block),
        ("inspect-redact", InspectionAction::Redact),
    ];
    InspectionKeys {
        enabled: (is_asked || is_declined).then_some(is_asked),
        action: actions
            .into_iter()
            .find(|(name, _)| flags.is_on(name))
            .map(|(_, action)| action),
        excerpt: flags.is_on("inspect-excerpt").then_some(true),
        threshold,
        thresholds,
        ..InspectionKeys::default()
    }
}

fn classifier(flags: &Flags, url: &str) -> Result<ClassifierSettings, Usage> {
    let defaults = ClassifierSettings::default();
    let timeout = flags
        .duration("inspect-classifier-timeout")
        .and_then(|timeout| timeout.as_millis().try_into().ok());
    Ok(ClassifierSettings {
        url: url.into(),
        provider: flags
            .text("inspect-classifier-provider")
            .map_or(defaults.provider, String::from),
        threshold: flags
            .number("inspect-classifier-threshold")
            .unwrap_or(defaults.threshold),
        timeout_ms: timeout.unwrap_or(defaults.timeout_ms),
        headers: flags
            .list("inspect-classifier-header")
            .map(header)
            .collect::<Result<_, _>>()?,
    })
}

/// The error does not repeat the text, which may be a key.
fn header(text: &str) -> Result<(String, String), Usage> {
    let pair = text
        .split_once([':', '='])
        .map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
    pair.filter(|(name, _)| !name.is_empty())
        .ok_or_else(|| Usage("write each -inspect-classifier-header as Name: value or Name=value".into()))
}
