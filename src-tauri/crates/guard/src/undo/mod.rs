//! Saves what a call is about to destroy, and puts it back.

mod git;
mod restore;
mod save;

use af_store::saved::{Entry, Saved};
use af_store::{Home, StoreError};

pub use restore::Undone;

#[derive(Debug, thiserror::Error)]
pub enum UndoError {
    #[error("there is nothing to undo")]
    Nothing,
    #[error("nothing is saved under the id {0:?}; it may have expired")]
    Unknown(String),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{what}: {cause}")]
    Io { what: String, cause: std::io::Error },
    #[error("it is too large")]
    TooLarge,
    #[error("not all of it could be read")]
    Unread,
}

impl UndoError {
    fn at(path: &std::path::Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io {
            what: path.display().to_string(),
            cause,
        }
    }
}

/// What can be undone, newest first.
pub fn list(home: &Home) -> Result<Vec<Entry>, UndoError> {
    if !home.saved_dir().exists() {
        return Ok(Vec::new());
    }
    let saved = Saved::open(home)?;
    saved.prune_if_due()?;
    Ok(saved.entries()?)
}

/// Puts back what is saved under `id` or, with none, the latest that is really gone.
pub fn undo(home: &Home, id: Option<&str>) -> Result<Undone, UndoError> {
    let mut saved = Saved::open(home)?;
    let entry = match id {
        Some(id) => saved.entry(id)?.ok_or_else(|| UndoError::Unknown(id.into()))?,
        // A call may have failed, or been refused at the host's own prompt, after we had saved for it.
        None => {
            let is_open =
                |entry: &Entry| !entry.is_undone && !entry.is_from_undo && !entry.is_refused && restore::is_gone(entry);
            saved.entries()?.into_iter().find(is_open).ok_or(UndoError::Nothing)?
        }
    };
    restore::restore(&mut saved, entry)
}
