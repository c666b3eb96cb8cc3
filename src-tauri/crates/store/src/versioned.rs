//! JSON files that carry a format version.

use std::io::ErrorKind;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::{Result, StoreError};
use crate::files::write_atomic;

/// The version of every JSON format that this build writes.
pub(crate) const VERSION: u32 = 1;

/// Reads `path`. No file means the default, and no version means the first.
pub(crate) fn load<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(T::default()),
        other => other.map_err(StoreError::at(path))?,
    };
    let corrupt = |cause: String| StoreError::Corrupt {
        path: path.into(),
        cause,
    };
    let text = std::str::from_utf8(&bytes).map_err(|_| corrupt("it is not saved as UTF-8".into()))?;
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Err(corrupt("the file is empty".into()));
    }
    let fields: Map<String, Value> = serde_json::from_str(text)
        .map_err(|error| corrupt(format!("it is not a plain JSON object, without comments ({error})")))?;
    match fields.get("version").and_then(Value::as_u64) {
        Some(found) if found > VERSION.into() => Err(StoreError::Newer {
            path: path.into(),
            found,
            supported: VERSION,
        }),
        _ => serde_json::from_str(text).map_err(|error| corrupt(error.to_string())),
    }
}

pub(crate) fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    let mut bytes = serde_json::to_vec_pretty(value).map_err(|error| StoreError::at(path)(error.into()))?;
    bytes.push(b'\n');
    write_atomic(path, &bytes)
}
