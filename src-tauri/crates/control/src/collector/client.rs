//! One OTLP/HTTP request, and what its reply means. A reply's text is never shown: it may repeat a header.

use std::io::{self, Read, Write};
use std::time::Duration;

use af_guard::scorers::requested_wait;
use af_proxy::http::{blocking_builder, root_cause};
use flate2::Compression;
use flate2::write::GzEncoder;
use opentelemetry_proto::tonic::collector::logs::v1::{ExportLogsServiceRequest, ExportLogsServiceResponse};
use opentelemetry_proto::tonic::logs::v1::LogRecord;
use opentelemetry_proto::tonic::resource::v1::Resource;
use prost::Message;
use reqwest::blocking::Response;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE};
use reqwest::redirect::Policy;
use serde_json::Value;

use super::destination::{Destination, Encoding};
use super::records;

const MAX_REPLY_BYTES: u64 = 64 * 1024;

pub(super) struct Client {
    http: reqwest::blocking::Client,
    resource: Resource,
    pub destination: Destination,
}

pub(super) enum Reply {
    /// All but `rejected` of the records, which must not be sent again.
    Accepted { rejected: u64 },
    /// These records will never do, as they are.
    Refused(String),
}

/// A failure that is not the records' fault, so they go on waiting.
pub(super) struct SendError {
    pub message: String,
    /// The pause that the collector asked for.
    pub wait: Option<Duration>,
}

impl<E: ToString> From<E> for SendError {
    fn from(error: E) -> Self {
        Self {
            message: error.to_string(),
            wait: None,
        }
    }
}

impl Client {
    pub fn new(destination: Destination) -> Result<Self, String> {
        let mut builder = blocking_builder(&destination.url)
            // Any redirect may turn the POST into a GET, whose success would pass for delivery.
            .redirect(Policy::none())
            .timeout(destination.timeout)
            .default_headers(destination.headers.clone())
            .tls_certs_merge(destination.roots.clone());
        if let Some(identity) = destination.identity.clone() {
            builder = builder.identity(identity);
        }
        Ok(Self {
            http: builder.build().map_err(root_cause)?,
            resource: records::resource(&destination.resource),
            destination,
        })
    }

    pub fn send(&self, records: Vec<LogRecord>) -> Result<Reply, SendError> {
        let Destination { url, timeout, .. } = &self.destination;
        let (content_type, mut body) = self.encode(&records::request(&self.resource, records))?;
        let mut request = self.http.post(url.clone()).header(CONTENT_TYPE, content_type);
        if self.destination.gzip {
            body = gzip(&body)?;
            request = request.header(CONTENT_ENCODING, "gzip");
        }
        match request.timeout(*timeout).body(body).send() {
            Ok(response) => interpret(response, !self.destination.headers.is_empty()),
            Err(error) if error.is_timeout() => Err(format!("the collector did not answer in {timeout:?}").into()),
            Err(error) => Err(format!("the collector cannot be reached: {}", root_cause(error)).into()),
        }
    }

    fn encode(&self, request: &ExportLogsServiceRequest) -> serde_json::Result<(&'static str, Vec<u8>)> {
        Ok(match self.destination.encoding {
            Encoding::Protobuf => ("application/x-protobuf", request.encode_to_vec()),
            Encoding::Json => ("application/json", serde_json::to_vec(request)?),
        })
    }
}

fn gzip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes)?;
    encoder.finish()
}

fn interpret(response: Response, sent_headers: bool) -> Result<Reply, SendError> {
    let answered = format!("the collector answered {}", response.status());
    let advice = match response.status().as_u16() {
        200..=299 => return accepted(response),
        400 | 413 | 422 => return Ok(Reply::Refused(answered)),
        300..=399 => ". Redirects are not followed: give its final address",
        401 | 403 if sent_headers => ". Check OTEL_EXPORTER_OTLP_HEADERS",
        401 | 403 => ". Set OTEL_EXPORTER_OTLP_LOGS_HEADERS, and OTEL_EXPORTER_OTLP_LOGS_ENDPOINT to this address",
        404 | 405 => ". Check its address, and that it takes logs",
        _ => "",
    };
    Err(SendError {
        message: answered + advice,
        wait: requested_wait(response.headers()),
    })
}

fn accepted(response: Response) -> Result<Reply, SendError> {
    let content_type = response.headers().get(CONTENT_TYPE);
    let content_type = content_type.and_then(|value| value.to_str().ok());
    let content_type = content_type.unwrap_or_default().to_ascii_lowercase();
    if content_type.contains("html") {
        return Err("a web page answered in the collector's place. Check its address, and your network".into());
    }
    let mut body = Vec::new();
    let read = response.take(MAX_REPLY_BYTES).read_to_end(&mut body);
    read.map_err(|_| "the collector's answer broke off")?;
    // Some backends answer with a body of their own, which rejects nothing.
    let rejected = match content_type.contains("json") {
        true => rejected_in_json(&body),
        false => rejected_in_protobuf(&body),
    };
    Ok(Reply::Accepted {
        rejected: rejected.unwrap_or_default(),
    })
}

fn rejected_in_protobuf(body: &[u8]) -> Option<u64> {
    let partial = ExportLogsServiceResponse::decode(body).ok()?.partial_success?;
    partial.rejected_log_records.try_into().ok()
}

/// OTLP writes the number as a string or as a number, and the crate's type reads only the latter.
fn rejected_in_json(body: &[u8]) -> Option<u64> {
    let reply: Value = serde_json::from_slice(body).ok()?;
    let count = reply.pointer("/partialSuccess/rejectedLogRecords")?;
    count.as_u64().or_else(|| count.as_str()?.parse().ok())
}
