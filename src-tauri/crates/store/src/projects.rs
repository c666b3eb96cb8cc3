//! `projects/`: what is remembered of each project's own policy.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::{Result, StoreError};
use crate::versioned::Format;
use crate::{Home, files, versioned};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ProjectRecord {
    version: u32,
    /// With its links followed.
    pub folder: PathBuf,
    /// The text that the user last trusted.
    pub trusted: Option<String>,
    /// The last text that could be read. What it tightens stays while the file is broken.
    pub last_good: Option<String>,
    /// The fault that is in the log already, so that each hook does not log it again.
    pub logged_fault: Option<String>,
}

impl Format for ProjectRecord {}

impl ProjectRecord {
    /// A damaged record trusts nothing.
    pub fn load(home: &Home, folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            ..versioned::load(&path(home, folder)).unwrap_or_default()
        }
    }

    pub fn all(home: &Home) -> Vec<Self> {
        let files = std::fs::read_dir(home.projects_dir()).into_iter().flatten().flatten();
        let files = files
            .map(|file| file.path())
            .filter(|file| file.extension() == Some("json".as_ref()));
        let mut records: Vec<Self> = files.filter_map(|file| versioned::load(&file).ok()).collect();
        records.sort_by(|one, other| one.folder.cmp(&other.folder));
        records
    }

    pub fn update(home: &Home, folder: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        home.ensure()?;
        let records = home.projects_dir();
        std::fs::create_dir_all(&records).map_err(StoreError::at(&records))?;
        let path = path(home, folder);
        let _lock = files::lock(&path)?;
        let mut record = Self::load(home, folder);
        change(&mut record);
        record.version = Self::VERSION;
        versioned::save(&path, &record)
    }
}

fn path(home: &Home, folder: &Path) -> PathBuf {
    let digest = Sha256::digest(folder.as_os_str().as_encoded_bytes());
    home.projects_dir().join(format!("{}.json", hex::encode(&digest[..16])))
}
