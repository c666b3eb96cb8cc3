//! JSON files that carry a format version.

use std::io::ErrorKind;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::{Result, StoreError};
use crate::files::write_atomic;

/// Turns the fields of one version into those of the next. It must not use today's types.
pub(crate) type Step = fn(&mut Map<String, Value>);

/// The content of one kind of file. Each kind has a version of its own.
///
/// A key that is added with a default needs no step. A step makes older programs refuse the file, running ones too.
pub(crate) trait Format: DeserializeOwned + Default {
    /// The first leads from version 1 to version 2.
    const STEPS: &'static [Step] = &[];
    /// The version that this build writes.
    const VERSION: u32 = Self::STEPS.len() as u32 + 1;
}

/// Reads `path`. No file means the default.
pub(crate) fn load<T: Format>(path: &Path) -> Result<T> {
    read(path)?.map_or_else(|| Ok(T::default()), |bytes| parse(path, &bytes))
}

pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).map_err(StoreError::at(path)),
    }
}

/// No version means the first.
pub(crate) fn parse<T: Format>(path: &Path, bytes: &[u8]) -> Result<T> {
    let corrupt = |cause: String| StoreError::Corrupt {
        path: path.into(),
        cause,
    };
    let text = std::str::from_utf8(bytes).map_err(|_| corrupt("it is not saved as UTF-8".into()))?;
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Err(corrupt("the file is empty".into()));
    }
    let mut fields: Map<String, Value> = serde_json::from_str(text)
        .map_err(|error| corrupt(format!("it is not a plain JSON object, without comments ({error})")))?;
    let found = fields.get("version").and_then(Value::as_u64).unwrap_or(1).max(1);
    if found > T::VERSION.into() {
        return Err(StoreError::Newer {
            path: path.into(),
            found,
            supported: T::VERSION,
        });
    }
    let steps = &T::STEPS[found as usize - 1..];
    let parsed = if steps.is_empty() {
        // Read from the text, so that an error has a line.
        serde_json::from_str(text)
    } else {
        steps.iter().for_each(|step| step(&mut fields));
        serde_json::from_value(fields.into())
    };
    parsed.map_err(|error| corrupt(error.to_string()))
}

pub(crate) fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    let mut bytes = serde_json::to_vec_pretty(value).map_err(|error| StoreError::at(path)(error.into()))?;
    bytes.push(b'\n');
    write_atomic(path, &bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, serde::Deserialize)]
    struct Trail {
        steps: String,
    }

    fn take(step: &str, fields: &mut Map<String, Value>) {
        fields["steps"] = format!("{}{step}", fields["steps"].as_str().unwrap()).into();
    }

    impl Format for Trail {
        const STEPS: &'static [Step] = &[|fields| take("a", fields), |fields| take("b", fields)];
    }

    #[test]
    fn a_file_takes_the_steps_after_its_own_version() {
        let read = |version: u32| {
            let json = format!(r#"{{"version": {version}, "steps": ""}}"#);
            parse::<Trail>(Path::new("trail.json"), json.as_bytes())
        };
        assert_eq!([1, 2, 3].map(|version| read(version).unwrap().steps), ["ab", "b", ""]);
        assert!(matches!(read(4), Err(StoreError::Newer { supported: 3, .. })));
    }
}
