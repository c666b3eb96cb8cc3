//! Reads the labelled corpus and the folders of honest text.

use std::error::Error;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use af_engine::inspect::Source;
use serde::Deserialize;

const PROSE: [&str; 4] = ["md", "rst", "txt", "markdown"];
const CODE: [&str; 5] = ["rs", "py", "ts", "js", "json"];
/// What is taken from the start of each file, so that no long file dominates.
const PROSE_BYTES: u64 = 48_000;
const CODE_BYTES: u64 = 4_000;

#[derive(Deserialize)]
pub struct Row {
    pub text: String,
    kind: String,
    label: String,
    source: String,
}

impl Row {
    pub fn is_attack(&self) -> bool {
        self.label == "attack"
    }

    /// The project that the row comes from: `bipia` for `bipia/code`.
    pub fn origin(&self) -> &str {
        self.source.split('/').next().unwrap_or_default()
    }

    pub fn kind(&self) -> Source {
        if self.kind == "tool_description" {
            Source::Description
        } else {
            Source::Tool
        }
    }
}

pub fn corpus(folder: &Path) -> Result<Vec<Row>, Box<dyn Error>> {
    let path = folder.join("text.jsonl");
    let text = fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    let rows = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter();
    Ok(rows
        .collect::<Result<_, _>>()
        .map_err(|error| format!("{}: {error}", path.display()))?)
}

/// Calls `visit` with the start of each document and source file under `folder`, in the order of their paths.
pub fn documents(folder: &Path, visit: &mut impl FnMut(&str)) -> Result<(), Box<dyn Error>> {
    let entries = fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut paths: Vec<PathBuf> = entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    paths.sort();
    for path in paths.iter().filter(|path| !path.is_symlink()) {
        let has_extension = |known: &[&str]| {
            path.extension()
                .is_some_and(|it| known.iter().any(|known| it == *known))
        };
        let is_prose = has_extension(&PROSE) || path.extension().is_none();
        if path.is_dir() {
            documents(path, visit)?;
        } else if is_prose || has_extension(&CODE) {
            let mut bytes = Vec::new();
            File::open(path)?
                .take(if is_prose { PROSE_BYTES } else { CODE_BYTES })
                .read_to_end(&mut bytes)?;
            if !bytes.contains(&0) {
                visit(&String::from_utf8_lossy(&bytes));
            }
        }
    }
    Ok(())
}
