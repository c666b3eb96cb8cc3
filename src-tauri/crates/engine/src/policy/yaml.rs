//! The only place that knows which YAML library reads the policy.

mod lenient;

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::str::FromStr;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, Visitor};

use self::lenient::Lenient;
use super::document::{NoServers, PolicyFile};

/// The largest policy that we read.
pub const MAX_POLICY_BYTES: usize = 4 << 20;

/// How the library ends its message about a quote that stays open.
const IN_QUOTES: &str = "while scanning a quoted scalar";

/// Why a policy was refused, and where. Lines and columns count from 1.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, serde::Serialize, ts_rs::TS)]
#[error("line {line}, column {column}: {message}")]
pub struct PolicyError {
    pub message: String,
    pub line: usize,
    pub column: usize,
}

impl PolicyError {
    fn at_start(message: &str) -> Self {
        Self {
            message: message.into(),
            line: 1,
            column: 1,
        }
    }

    /// A quote that is left open runs on to the next one, however far off, and only there does the parser stumble.
    fn moved_to_open_quote(mut self, text: &str) -> Self {
        /// Each later pair of quotes is read inside out, and may have moved the error on.
        const MOST_MOVES: usize = 8;
        for _ in 0..MOST_MOVES {
            let before: String = text.split_inclusive('\n').take(self.line.saturating_sub(1)).collect();
            let Some(quote) = syntax_error(&before).filter(|error| error.message.ends_with(IN_QUOTES)) else {
                break;
            };
            self = Self {
                message: "this quote is not closed on its line".into(),
                ..quote
            };
        }
        self
    }

    /// A no-break space makes a key read as text, and the parser stumbles on a later line or on none.
    fn moved_to_no_break_space(self, text: &str) -> Self {
        let place = |(index, line): (usize, &str)| {
            let (key, _) = line.split_once(":\u{a0}").filter(|(key, _)| !key.contains('#'))?;
            Some(Self {
                message: "a no-break space follows this colon, as in text copied from a web page".into(),
                line: index + 1,
                column: key.chars().count() + 1,
            })
        };
        let is_the_cause = |_: &Self| syntax_error(&text.replace(":\u{a0}", ": ")).is_none();
        text.lines()
            .enumerate()
            .find_map(place)
            .filter(is_the_cause)
            .unwrap_or(self)
    }

    /// The parser's own words do not name what pasting leaves behind.
    fn naming_stray_text(mut self, text: &str) -> Self {
        let line = text.lines().nth(self.line.saturating_sub(1)).unwrap_or_default();
        if line.trim_start_matches(' ').starts_with('\t') {
            self.message
                .push_str(" (YAML is indented with spaces, and this line has a tab)");
        } else if line.trim_start().starts_with("```") {
            self.message
                .push_str(" (remove this line, which is Markdown and not YAML)");
        } else if text.contains(":\u{a0}") || line.contains('\u{a0}') {
            self.message
                .push_str(" (there is a no-break space near here, as in text copied from a web page)");
        }
        self
    }
}

impl From<serde_yaml::Error> for PolicyError {
    fn from(error: serde_yaml::Error) -> Self {
        let (line, column) = error.location().map_or((1, 1), |at| (at.line(), at.column()));
        let message = error
            .to_string()
            .replacen(&format!(" at line {line} column {column}"), "", 1);
        unfinished(&message).unwrap_or(Self { message, line, column })
    }
}

/// A key with no colon, or a quote left open, is noticed lines later. The message ends with where it began.
fn unfinished(message: &str) -> Option<PolicyError> {
    let (message, place) = message
        .rsplit_once(" at line ")
        .filter(|(start, _)| start.ends_with("while scanning a simple key") || start.ends_with(IN_QUOTES))?;
    let (line, column) = place.split_once(" column ")?;
    Some(PolicyError {
        message: message.into(),
        line: line.parse().ok()?,
        column: column.parse().ok()?,
    })
}

pub(super) fn parse(text: &str) -> Result<PolicyFile, PolicyError> {
    if text.len() > MAX_POLICY_BYTES {
        return Err(PolicyError::at_start("the policy is larger than the limit of 4 MiB"));
    }
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let read = Option::deserialize(Lenient(serde_yaml::Deserializer::from_str(text)));
    let file = read.map_err(|error| {
        // Bad syntax comes first, as it makes sound keys before it look wrong.
        let explained = |error: PolicyError| error.moved_to_open_quote(text).naming_stray_text(text);
        match syntax_error(text) {
            Some(syntax) => explained(syntax).moved_to_no_break_space(text),
            None => explained(error.into()),
        }
    })?;
    file.ok_or_else(|| PolicyError::at_start("the policy is empty; `version: 1` alone means the defaults"))
}

fn syntax_error(text: &str) -> Option<PolicyError> {
    serde_yaml::from_str::<IgnoredAny>(text).err().map(PolicyError::from)
}

/// The keys and values of a YAML text, whatever they mean.
pub fn plain_values(text: &str) -> Option<serde_json::Value> {
    serde_yaml::from_str(text.strip_prefix('\u{feff}').unwrap_or(text)).ok()
}

/// Reads `key:` with nothing after it as the default.
pub(super) fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// Reads a boolean in any of the spellings that mcp-firewall (Go) accepts.
pub(super) fn flag<'de, D: Deserializer<'de>>(from: D) -> Result<Option<bool>, D::Error> {
    Ok(Option::<Flag>::deserialize(from)?.map(|flag| flag.0))
}

struct Flag(bool);

impl FromStr for Flag {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "y" => Ok(Self(true)),
            "false" | "no" | "off" | "n" => Ok(Self(false)),
            _ => Err(format!("expected true or false, not {text}")),
        }
    }
}

/// Parses a scalar inside the visitor, where an error still gets the scalar's own position.
pub(super) struct Parsed<T>(pub PhantomData<T>);

impl<T: FromStr<Err: Display>> Visitor<'_> for Parsed<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a single value")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}

macro_rules! deserialize_from_str {
    ($($name:ty),*) => {$(
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                from.deserialize_str($crate::policy::yaml::Parsed(std::marker::PhantomData))
            }
        }
    )*};
}
pub(super) use deserialize_from_str;

deserialize_from_str!(Flag);

impl<'de> Deserialize<'de> for NoServers {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Self)
    }
}

impl Visitor<'_> for NoServers {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("no `servers` inside a server")
    }
}
