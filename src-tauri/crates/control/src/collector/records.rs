//! Events as OpenTelemetry log records. They were masked when they were stored.

use std::collections::BTreeMap;
use std::env;

use af_engine::{Decision, Event};
use af_store::Timestamp;
use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::common::v1::{AnyValue, ArrayValue, InstrumentationScope, KeyValue};
use opentelemetry_proto::tonic::logs::v1::{LogRecord, ResourceLogs, ScopeLogs, SeverityNumber};
use opentelemetry_proto::tonic::resource::v1::Resource;
use serde_json::Value as Json;

use crate::text::revision;
use crate::visible;

const NAME: &str = "agent-firewall";
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Starts the names of our own attributes and events.
const NAMESPACE: &str = "agent_firewall";

/// Who is sending: what we know, and over it what the user has `given`.
pub(super) fn resource(given: &BTreeMap<String, String>) -> Resource {
    let known = [
        ("service.name", Some(NAME.into())),
        ("service.version", Some(VERSION.into())),
        ("host.name", hostname::get().ok()),
        ("user.name", env::var_os("USER").or_else(|| env::var_os("USERNAME"))),
    ];
    let mut all: BTreeMap<String, String> = known
        .into_iter()
        .filter_map(|(key, value)| Some((key.into(), value?.into_string().ok()?)))
        .collect();
    all.extend(given.clone());
    let attributes = all.into_iter().map(|(key, text)| attribute(key, text.into()));
    Resource {
        attributes: attributes.collect(),
        ..Resource::default()
    }
}

pub(super) fn request(resource: &Resource, log_records: Vec<LogRecord>) -> ExportLogsServiceRequest {
    let scope = InstrumentationScope {
        name: NAME.into(),
        version: VERSION.into(),
        ..InstrumentationScope::default()
    };
    let logs = ScopeLogs {
        scope: Some(scope),
        log_records,
        ..ScopeLogs::default()
    };
    ExportLogsServiceRequest {
        resource_logs: vec![ResourceLogs {
            resource: Some(resource.clone()),
            scope_logs: vec![logs],
            ..ResourceLogs::default()
        }],
    }
}

/// Each field of the event's JSON form becomes an attribute.
pub(super) fn record(event: &Event) -> LogRecord {
    let (severity, severity_text) = match event.decision {
        Decision::Allowed => (SeverityNumber::Info, "INFO"),
        Decision::Flagged | Decision::WouldBlock => (SeverityNumber::Warn, "WARN"),
        Decision::Blocked => (SeverityNumber::Error, "ERROR"),
    };
    let fields = match serde_json::to_value(event) {
        Ok(Json::Object(fields)) => fields,
        _ => serde_json::Map::new(),
    };
    let own = fields
        .into_iter()
        .map(|(field, json)| attribute(format!("{NAMESPACE}.{field}"), json));
    // The same each time that it is sent, so that a backend can drop a repeat.
    let id = revision(format!(
        "{} {} {} {}",
        event.seq, event.ts, event.request_id, event.session
    ));
    LogRecord {
        time_unix_nano: event.ts.parse().map(nanoseconds).unwrap_or_default(),
        observed_time_unix_nano: nanoseconds(Timestamp::now()),
        severity_number: severity.into(),
        severity_text: severity_text.into(),
        event_name: format!("{NAMESPACE}.{}", event.decision.as_str()),
        body: Some(value(summary(event).into())),
        attributes: own.chain([attribute("log.record.uid".into(), id.into())]).collect(),
        ..LogRecord::default()
    }
}

/// What is sent in place of an event that the collector refuses. It holds no text from an agent, and is dated now.
pub(super) fn stand_in(refused: &Event) -> LogRecord {
    record(&Event {
        seq: refused.seq,
        ts: format!("{:.3}", Timestamp::now()),
        direction: refused.direction,
        decision: refused.decision,
        transport: refused.transport,
        reason: format!("The collector refused this event of {}", refused.ts),
        ..Event::default()
    })
}

/// One line, whatever an agent put into the names.
fn summary(event: &Event) -> String {
    let parts = [
        event.decision.as_str(),
        &event.host,
        &event.server,
        &event.method,
        &event.name,
        &event.uri,
    ];
    let what: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    let separator = if event.reason.is_empty() { "" } else { ": " };
    visible(&format!("{}{separator}{}", what.join(" "), event.reason)).to_string()
}

fn attribute(key: String, json: Json) -> KeyValue {
    KeyValue {
        key,
        value: Some(value(json)),
        ..KeyValue::default()
    }
}

fn value(json: Json) -> AnyValue {
    let value = match json {
        Json::Null => None,
        Json::Bool(truth) => Some(Value::BoolValue(truth)),
        Json::Number(number) => {
            let whole = number.as_i64().map(Value::IntValue);
            whole.or(number.as_f64().map(Value::DoubleValue))
        }
        Json::String(text) => Some(Value::StringValue(text)),
        Json::Array(items) => Some(Value::ArrayValue(ArrayValue {
            values: items.into_iter().map(value).collect(),
        })),
        // Many backends drop nested attributes.
        Json::Object(_) => Some(Value::StringValue(json.to_string())),
    };
    AnyValue { value }
}

fn nanoseconds(time: Timestamp) -> u64 {
    time.as_nanosecond().try_into().unwrap_or_default()
}
