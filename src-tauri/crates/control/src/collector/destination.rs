//! Where and how to send, from the settings and the variables.

use std::collections::BTreeMap;
use std::time::Duration;

use af_engine::secrets::mask;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Identity};
use url::Url;

use super::variables::{Variable, Variables};

const DEFAULT_ENDPOINT: &str = "http://localhost:4318/v1/logs";
const LOGS_PATH: &str = "/v1/logs";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// Also what 0, "no limit", means: a connection that died silently must not end sending for good.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Protobuf,
    Json,
}

/// It has no `Debug`, as the headers and the URL may hold secrets.
pub(super) struct Destination {
    pub url: Url,
    pub headers: HeaderMap,
    pub timeout: Duration,
    pub encoding: Encoding,
    pub gzip: bool,
    pub roots: Vec<Certificate>,
    pub identity: Option<Identity>,
    /// The attributes that the user gave for this machine.
    pub resource: BTreeMap<String, String>,
}

impl Destination {
    /// `address` is the one in the settings, or empty.
    pub fn new(address: &str, variables: &Variables) -> Result<Self, String> {
        for (name, off) in [("OTEL_SDK_DISABLED", "true"), ("OTEL_LOGS_EXPORTER", "none")] {
            if variables.get(name).is_some_and(|variable| variable.is(off)) {
                return Err(format!("{name}={off} switches sending off"));
            }
        }
        let none = Variables::default();
        let (url, variables) = match address {
            "" => (url_from(variables)?, variables),
            _ => {
                let url = url_from_settings(address)?;
                let applies = are_meant_for(&url, variables);
                (url, if applies { variables } else { &none })
            }
        };
        Ok(Self {
            url,
            headers: variables
                .option("HEADERS")
                .map(headers)
                .transpose()?
                .unwrap_or_default(),
            timeout: variables.option("TIMEOUT").map_or(DEFAULT_TIMEOUT, timeout),
            encoding: variables.option("PROTOCOL").map_or(Ok(Encoding::Protobuf), encoding)?,
            gzip: variables.option("COMPRESSION").is_some_and(is_gzip),
            roots: variables.option("CERTIFICATE").map_or(Ok(Vec::new()), roots)?,
            identity: identity(variables)?,
            resource: resource(variables),
        })
    }

    /// The URL without the parts that may hold a secret.
    pub fn shown(&self) -> String {
        mask(&format!(
            "{}{}",
            self.url.origin().ascii_serialization(),
            self.url.path()
        ))
        .into_owned()
    }
}

/// People paste both the base address and the full one.
pub(crate) fn url_from_settings(address: &str) -> Result<Url, String> {
    let url = parse("The collector's address", address)?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
        let advice = "Credentials go in OTEL_EXPORTER_OTLP_HEADERS";
        return Err(format!(
            "The collector's address cannot hold a user, a password or a query. {advice}"
        ));
    }
    let is_full = url.path().ends_with(LOGS_PATH);
    Ok(if is_full { url } else { with_logs_path(url) })
}

fn url_from(variables: &Variables) -> Result<Url, String> {
    match variables.option("ENDPOINT") {
        Some(Variable { name, value }) if name.contains("_LOGS_") => parse(name, value),
        Some(Variable { name, value }) => parse(name, value).map(with_logs_path),
        None => parse("The default address", DEFAULT_ENDPOINT),
    }
}

fn parse(what: &str, text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| format!("{what} must be a URL that starts with http:// or https://"))
}

fn with_logs_path(mut base: Url) -> Url {
    base.set_path(&format!("{}{LOGS_PATH}", base.path().trim_end_matches('/')));
    base
}

/// Variables that name another collector belong to another program, and so does the key in their headers.
fn are_meant_for(url: &Url, variables: &Variables) -> bool {
    let is_ours = |endpoint: Variable| Url::parse(endpoint.value).is_ok_and(|named| named.origin() == url.origin());
    match variables.option("ENDPOINT") {
        Some(endpoint) => is_ours(endpoint),
        None => variables.other_endpoints().all(is_ours),
    }
}

fn headers(variable: Variable) -> Result<HeaderMap, String> {
    let header = |(name, value): (String, String)| {
        let mut value = HeaderValue::try_from(value).ok()?;
        value.set_sensitive(true);
        Some((HeaderName::try_from(name).ok()?, value))
    };
    let headers: Option<_> = variable.pairs()?.into_iter().map(header).collect();
    headers.ok_or_else(|| format!("{} holds a character that no header can", variable.name))
}

fn timeout(variable: Variable) -> Duration {
    match variable.value.parse() {
        Ok(0) => LONGEST_TIMEOUT,
        Ok(milliseconds) => Duration::from_millis(milliseconds).min(LONGEST_TIMEOUT),
        Err(_) => ignore(variable, "a number of milliseconds", DEFAULT_TIMEOUT),
    }
}

fn encoding(variable: Variable) -> Result<Encoding, String> {
    match variable.value.to_ascii_lowercase().as_str() {
        "http/protobuf" => Ok(Encoding::Protobuf),
        "http/json" => Ok(Encoding::Json),
        "grpc" => Err(format!(
            "{} asks for gRPC, and events are sent over HTTP only. Set OTEL_EXPORTER_OTLP_LOGS_PROTOCOL=http/protobuf \
             and OTEL_EXPORTER_OTLP_LOGS_ENDPOINT, usually to port 4318",
            variable.name
        )),
        _ => Ok(ignore(variable, "http/protobuf or http/json", Encoding::Protobuf)),
    }
}

fn is_gzip(variable: Variable) -> bool {
    match variable.value.to_ascii_lowercase().as_str() {
        "gzip" => true,
        "none" => false,
        _ => ignore(variable, "gzip or none", false),
    }
}

fn roots(variable: Variable) -> Result<Vec<Certificate>, String> {
    let roots = Certificate::from_pem_bundle(&read(variable)?).ok();
    roots
        .filter(|roots| !roots.is_empty())
        .ok_or_else(|| format!("the file in {} holds no PEM certificate", variable.name))
}

fn identity(variables: &Variables) -> Result<Option<Identity>, String> {
    let (certificate, key) = match ["CLIENT_CERTIFICATE", "CLIENT_KEY"].map(|option| variables.option(option)) {
        [None, None] => return Ok(None),
        [Some(certificate), Some(key)] => (certificate, key),
        _ => return Err("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY go together".into()),
    };
    let pem = [read(certificate)?, read(key)?].join(&b'\n');
    let not_pem = |_| format!("the files in {} and {} must be PEM", certificate.name, key.name);
    Identity::from_pem(&pem).map(Some).map_err(not_pem)
}

fn read(variable: Variable) -> Result<Vec<u8>, String> {
    std::fs::read(variable.value).map_err(|error| format!("the file in {} cannot be read: {error}", variable.name))
}

fn resource(variables: &Variables) -> BTreeMap<String, String> {
    let pairs = |given: Variable| {
        let pairs = given.pairs();
        pairs.unwrap_or_else(|_| ignore(given, "a list such as key=value,key=value", Vec::new()))
    };
    let attributes = variables.get("OTEL_RESOURCE_ATTRIBUTES").map(pairs);
    let service = variables.get("OTEL_SERVICE_NAME");
    let service = service.map(|name| ("service.name".to_owned(), name.value.to_owned()));
    attributes.into_iter().flatten().chain(service).collect()
}

/// What the specification asks for when a value makes no sense.
fn ignore<T>(variable: Variable, expected: &str, default: T) -> T {
    tracing::warn!("{} is ignored, as it is not {expected}", variable.name);
    default
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A name that does not start with `OTEL_` is short for an option of the exporter.
    fn destination(address: &str, variables: &[(&str, &str)]) -> Result<Destination, String> {
        let full = |&(name, value): &(&str, &str)| match name.starts_with("OTEL_") {
            true => (name.to_owned(), value.to_owned()),
            false => (format!("OTEL_EXPORTER_OTLP_{name}"), value.to_owned()),
        };
        Destination::new(address, &Variables::new(variables.iter().map(full)))
    }

    #[test]
    fn the_url_is_built_as_the_specification_says() {
        let url = |address, variables| destination(address, variables).unwrap().url.to_string();
        assert_eq!(url("", &[("ENDPOINT", " ")]), "http://localhost:4318/v1/logs");
        assert_eq!(url("", &[("ENDPOINT", "http://a:1")]), "http://a:1/v1/logs");
        assert_eq!(url("", &[("ENDPOINT", "https://a/b/")]), "https://a/b/v1/logs");
        let both = &[("ENDPOINT", "http://a"), ("LOGS_ENDPOINT", "http://b")];
        assert_eq!(url("", both), "http://b/");
        assert_eq!(url("http://c/otlp", both), "http://c/otlp/v1/logs");
        assert_eq!(url("http://c/v1/logs", both), "http://c/v1/logs");
    }

    #[test]
    fn headers_go_only_to_the_collector_that_they_were_set_for() {
        let has_key = |endpoint| {
            let found = destination("https://team.example", &[("HEADERS", "key=1"), endpoint]);
            found.unwrap().headers.contains_key("key")
        };
        assert!(has_key(("ENDPOINT", "")));
        assert!(has_key(("ENDPOINT", "https://team.example:443/otlp")));
        assert!(!has_key(("ENDPOINT", "http://team.example")));
        assert!(!has_key(("ENDPOINT", "vendor.example:4317")));
        assert!(!has_key(("LOGS_ENDPOINT", "https://vendor.example")));
        assert!(!has_key(("TRACES_ENDPOINT", "https://vendor.example")));
    }

    #[test]
    fn a_value_that_makes_no_sense_is_ignored() {
        let nonsense = [
            ("TIMEOUT", "-5"),
            ("PROTOCOL", "smoke"),
            ("COMPRESSION", "zip"),
            ("OTEL_RESOURCE_ATTRIBUTES", "a=1,b"),
            ("OTEL_SDK_DISABLED", "1"),
        ];
        let found = destination("", &nonsense).unwrap();
        assert_eq!(found.timeout, DEFAULT_TIMEOUT);
        assert_eq!(found.encoding, Encoding::Protobuf);
        assert!(!found.gzip && found.resource.is_empty());
        for endless in ["0", "18446744073709551615"] {
            let found = destination("", &[("TIMEOUT", endless)]).unwrap();
            assert_eq!(found.timeout, LONGEST_TIMEOUT);
        }
    }

    #[test]
    fn an_error_names_the_variable_and_not_its_value() {
        for (name, value) in [
            ("HEADERS", "Bearer hunter2"),
            ("HEADERS", "=hunter2"),
            ("HEADERS", "Authorization: Basic hunter2="),
            ("LOGS_HEADERS", "key=hunter2%0A"),
            ("ENDPOINT", "hunter2:4318"),
            ("PROTOCOL", "GRPC"),
            ("CERTIFICATE", "hunter2"),
            ("CLIENT_KEY", "hunter2"),
            ("OTEL_SDK_DISABLED", "TRUE"),
            ("OTEL_LOGS_EXPORTER", "none"),
        ] {
            let error = destination("", &[(name, value)]).err().unwrap();
            assert!(error.contains(name) && !error.contains("hunter2"), "{error}");
        }
        let found = destination("", &[("LOGS_ENDPOINT", "https://me:hunter2@a/logs?key=hunter2")]);
        assert_eq!(found.unwrap().shown(), "https://a/logs");
    }
}
