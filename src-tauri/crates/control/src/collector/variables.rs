//! The standard `OTEL_*` variables. Some hold secrets, so no value is ever put into a message.

use std::collections::BTreeMap;
use std::env;

use percent_encoding::percent_decode_str;

const GENERAL: [&str; 6] = [
    "OTEL_SDK_DISABLED",
    "OTEL_LOGS_EXPORTER",
    "OTEL_SERVICE_NAME",
    "OTEL_RESOURCE_ATTRIBUTES",
    OTHER_ENDPOINTS[0],
    OTHER_ENDPOINTS[1],
];
const OTHER_ENDPOINTS: [&str; 2] = [
    "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
    "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT",
];
/// Each has two variables: see [`names_of`].
const OPTIONS: [&str; 8] = [
    "ENDPOINT",
    "HEADERS",
    "TIMEOUT",
    "PROTOCOL",
    "COMPRESSION",
    "CERTIFICATE",
    "CLIENT_CERTIFICATE",
    "CLIENT_KEY",
];

/// It has no `Debug`, on purpose.
#[derive(Default)]
pub(super) struct Variables(BTreeMap<String, String>);

#[derive(Clone, Copy)]
pub(super) struct Variable<'a> {
    pub name: &'a str,
    pub value: &'a str,
}

impl Variables {
    pub fn of_process() -> Self {
        Self::new(all_names().filter_map(|name| Some((name.clone(), env::var(name).ok()?))))
    }

    /// What a terminal would have, unless we were started in one. They stay out of the environment that servers inherit.
    #[cfg(unix)]
    pub fn of_login_shell() -> Option<Self> {
        if !crate::login_shell::is_started_from_desktop() {
            return None;
        }
        let names: Vec<_> = all_names().collect();
        let values = crate::login_shell::values(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
        let values = values.iter().map(|value| value.to_string_lossy().into_owned());
        Some(Self::new(names.into_iter().zip(values)))
    }

    /// Programs on Windows get the user's variables however they are started.
    #[cfg(not(unix))]
    pub fn of_login_shell() -> Option<Self> {
        None
    }

    /// An empty variable counts as unset.
    pub fn new(pairs: impl IntoIterator<Item = (String, String)>) -> Self {
        let trimmed = pairs.into_iter().map(|(name, value)| (name, value.trim().to_owned()));
        Self(trimmed.filter(|(_, value)| !value.is_empty()).collect())
    }

    pub fn get(&self, name: &str) -> Option<Variable<'_>> {
        let (name, value) = self.0.get_key_value(name)?;
        Some(Variable { name, value })
    }

    /// One of [`OPTIONS`].
    pub fn option(&self, option: &str) -> Option<Variable<'_>> {
        names_of(option).iter().find_map(|name| self.get(name))
    }

    /// Where traces and metrics go, if they have addresses of their own.
    pub fn other_endpoints(&self) -> impl Iterator<Item = Variable<'_>> {
        OTHER_ENDPOINTS.iter().filter_map(|name| self.get(name))
    }
}

impl Variable<'_> {
    pub fn is(self, word: &str) -> bool {
        self.value.eq_ignore_ascii_case(word)
    }

    /// Reads `key=value,key=value`, in which `%2C` is a comma.
    pub fn pairs(self) -> Result<Vec<(String, String)>, String> {
        let decode = |text: &str| Some(percent_decode_str(text.trim()).decode_utf8().ok()?.into_owned());
        let pair = |entry: &str| {
            let (key, value) = entry.split_once('=')?;
            Some((decode(key).filter(|key| !key.is_empty())?, decode(value)?))
        };
        let entries = self.value.split(',').filter(|entry| !entry.trim().is_empty());
        let pairs: Option<_> = entries.map(pair).collect();
        pairs.ok_or_else(|| format!("{} must be a list such as key=value,key=value", self.name))
    }
}

/// The one for logs wins over the one for every signal.
fn names_of(option: &str) -> [String; 2] {
    ["LOGS_", ""].map(|signal| format!("OTEL_EXPORTER_OTLP_{signal}{option}"))
}

fn all_names() -> impl Iterator<Item = String> {
    let general = GENERAL.into_iter().map(String::from);
    general.chain(OPTIONS.into_iter().flat_map(names_of))
}
