//! The two Go programs' flags, and Go's way of reading them.

use std::ffi::OsString;
use std::time::Duration;

use super::Usage;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Switch,
    Text,
    Integer,
    Number,
    Time,
}

const FLAGS: [(Kind, &str); 5] = [
    (
        Kind::Switch,
        "dry-run log-allowed policy-write discover inspect inspect-excerpt inspect-block inspect-redact no-network \
         no-network-best-effort enable disable status host-scan host-install host-uninstall host-restore host-dry-run \
         host-backup backend help h",
    ),
    (
        Kind::Text,
        "policy mode log client-framing server-framing listen upstream routes path allow-origins ui ui-path api-token \
         discover-out protocol-version inspect-classifier-url inspect-classifier-provider inspect-classifier-header \
         allow-bin enabled-file host-root host-output host-http-listen host-http-path host-routes target",
    ),
    (
        Kind::Integer,
        "log-buffer max-body policy-history inspect-threshold inspect-threshold-tools inspect-threshold-resources \
         inspect-threshold-prompts inspect-max-chars host-depth",
    ),
    (Kind::Number, "inspect-classifier-threshold"),
    (Kind::Time, "discover-timeout inspect-classifier-timeout"),
];

fn lookup(name: &str) -> Option<(&'static str, Kind)> {
    FLAGS.iter().find_map(|(kind, names)| {
        names
            .split(' ')
            .find(|known| *known == name)
            .map(|known| (known, *kind))
    })
}

/// The name and the value of `-name`, `--name` or `--name=value`.
fn split(word: &OsString) -> Option<(&str, Option<&str>)> {
    let word = word.to_str()?;
    let flag = word
        .strip_prefix("--")
        .or_else(|| word.strip_prefix('-'))
        .filter(|flag| !flag.is_empty())?;
    Some(
        flag.split_once('=')
            .map_or((flag, None), |(name, value)| (name, Some(value))),
    )
}

pub fn is_flag(word: &OsString) -> bool {
    split(word).is_some_and(|(name, _)| lookup(name).is_some())
}

pub fn undefined(name: &str) -> Usage {
    Usage(format!("flag provided but not defined: -{}", name.escape_debug()))
}

/// A command line whose values have all been checked.
pub struct Flags {
    given: Vec<(&'static str, String)>,
    /// What follows the flags.
    pub command: Vec<OsString>,
}

impl Flags {
    pub fn parse(words: &[OsString]) -> Result<Self, Usage> {
        let mut words = words.iter().peekable();
        let mut given = Vec::new();
        while let Some((name, value)) = words.peek().copied().filter(|word| *word != "--").and_then(split) {
            words.next();
            let (name, kind) = lookup(name).ok_or_else(|| undefined(name))?;
            let value = match value {
                Some(value) => value,
                None if kind == Kind::Switch => "true",
                None => {
                    let next = words
                        .next()
                        .ok_or_else(|| Usage(format!("flag needs an argument: -{name}")))?;
                    next.to_str()
                        .ok_or_else(|| Usage(format!("the value of -{name} is not UTF-8")))?
                }
            };
            let is_valid = match kind {
                Kind::Switch => switch(value).is_some(),
                Kind::Text => true,
                Kind::Integer => value.parse::<i64>().is_ok(),
                Kind::Number => value.parse().is_ok_and(f64::is_finite),
                Kind::Time => duration(value).is_some(),
            };
            if !is_valid {
                return Err(Usage(format!("invalid value {value:?} for flag -{name}")));
            }
            given.push((name, value.to_owned()));
        }
        words.next_if(|word| *word == "--");
        Ok(Self {
            given,
            command: words.cloned().collect(),
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.given.iter().map(|(name, _)| *name)
    }

    /// The last value. To the Go programs an empty one means none.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.values(name).last().filter(|value| !value.is_empty())
    }

    /// The items of a flag that may be repeated, or hold several between commas.
    pub fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        self.values(name)
            .flat_map(|value| value.split(','))
            .map(str::trim)
            .filter(|item| !item.is_empty())
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.text(name).and_then(switch) == Some(true)
    }

    /// For a switch that is on unless it is given as false.
    pub fn is_off(&self, name: &str) -> bool {
        self.text(name).and_then(switch) == Some(false)
    }

    pub fn integer(&self, name: &str) -> Option<i64> {
        self.text(name)?.parse().ok()
    }

    /// To the Go programs a limit of zero or less means that it is not set.
    pub fn positive<T: TryFrom<i64>>(&self, name: &str) -> Option<T> {
        self.integer(name).filter(|value| *value > 0)?.try_into().ok()
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.text(name)?.parse().ok()
    }

    pub fn duration(&self, name: &str) -> Option<Duration> {
        duration(self.text(name)?)
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        debug_assert!(lookup(name).is_some(), "{name} is not a Go flag");
        self.given
            .iter()
            .filter(move |(given, _)| *given == name)
            .map(|(_, value)| value.as_str())
    }
}

fn switch(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

/// `300ms`, `1m30s`, `1.5h` or `0`.
fn duration(text: &str) -> Option<Duration> {
    let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
    if text == "0" {
        return Some(Duration::ZERO);
    }
    let mut rest = text;
    let mut seconds = 0.0;
    loop {
        let (number, after) = rest.split_at(rest.find(|letter| !is_numeric(letter))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let scale = match unit {
            "ns" => 1e-9,
            "us" | "µs" | "μs" => 1e-6,
            "ms" => 1e-3,
            "s" => 1.0,
            "m" => 60.0,
            "h" => 3600.0,
            _ => return None,
        };
        seconds += number.parse::<f64>().ok()? * scale;
        if after.is_empty() {
            return Duration::try_from_secs_f64(seconds).ok();
        }
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Flags, Usage> {
        Flags::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn flags_take_one_dash_or_two_and_end_at_the_first_other_word() {
        let flags =
            parse("-policy a --policy=b=c -dry-run=false --allow-bin x,y -allow-bin=z -inspect false -mode m").unwrap();
        assert_eq!((flags.text("policy"), flags.text("mode")), (Some("b=c"), None));
        assert!(flags.is_off("dry-run") && flags.is_on("inspect"));
        assert_eq!(flags.list("allow-bin").collect::<Vec<_>>(), ["x", "y", "z"]);
        assert_eq!(flags.command, ["false", "-mode", "m"]);
        assert_eq!(parse("--log -- -- -- x").unwrap().command, ["--", "x"]);
    }

    #[test]
    fn mistakes_are_named() {
        for (line, error) in [
            ("--dry-run --nope", "flag provided but not defined: -nope"),
            ("--policy", "flag needs an argument: -policy"),
            ("--dry-run=yes", "invalid value \"yes\" for flag -dry-run"),
            ("--max-body 1MB", "invalid value \"1MB\" for flag -max-body"),
        ] {
            assert_eq!(parse(line).err().unwrap().0, error);
        }
    }

    #[test]
    fn durations_are_read_as_go_reads_them() {
        let millis = |text| duration(text).map(|duration| duration.as_millis());
        assert_eq!(
            ["300ms", "1m30s", "1.5h", "0"].map(millis),
            [300, 90_000, 5_400_000, 0].map(Some)
        );
        assert_eq!(["", "10", "s", "1d", "1s2", "-1s"].map(millis), [None; 6]);
    }
}
