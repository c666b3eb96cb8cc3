//! Lists what was saved before a call destroyed it, and puts it back.

use af_guard::undo::{self, UndoError};
use af_store::saved::{Content, Entry};

use crate::Control;
use crate::api::{Failure, Undoable, Undone};
use crate::failure::Result;

/// A list shows this many of an entry's paths.
const SHOWN_PATHS: usize = 20;

impl Control {
    pub fn undoable(&self) -> Result<Vec<Undoable>> {
        Ok(undo::list(&self.home)
            .map_err(failure)?
            .into_iter()
            .filter(|entry| !entry.is_refused)
            .map(listed)
            .collect())
    }

    pub fn undo(&self, id: Option<String>) -> Result<Undone> {
        self.check_policy_writable()?;
        let undone = undo::undo(&self.home, id.as_deref()).map_err(failure)?;
        let files: Vec<_> = undone.files.iter().map(|path| path.display().to_string()).collect();
        let mut restored = undone.commits;
        match &files[..] {
            [] => {}
            [only] => restored.push(only.clone()),
            _ => restored.push(format!("{} files", files.len())),
        }
        let mut sentence = match restored.is_empty() {
            true => "Everything is still as it was, so nothing was changed.".into(),
            false => format!("Put back {}.", restored.join(" and ")),
        };
        if let Some(id) = &undone.replaced {
            sentence.push_str(&format!(" What was there is saved as {id}."));
        }
        self.record(
            "undo",
            format!("Undid {}: {}", undone.entry.id, undone.entry.summary),
            false,
        );
        Ok(Undone {
            id: undone.entry.id,
            sentence,
            files,
            replaced: undone.replaced,
        })
    }
}

fn failure(error: UndoError) -> Failure {
    match error {
        UndoError::Nothing => Failure::not_found("There is nothing to undo"),
        UndoError::Unknown(id) => {
            Failure::not_found(format!("Nothing is saved under the id {id:?}. It may have expired"))
        }
        other => Failure::failed(other),
    }
}

fn listed(entry: Entry) -> Undoable {
    let files: Vec<_> = entry
        .items
        .iter()
        .filter(|item| !matches!(item.content, Content::Folder { .. }))
        .collect();
    Undoable {
        paths: files
            .iter()
            .take(SHOWN_PATHS)
            .map(|item| item.path.display().to_string())
            .collect(),
        files: files.len(),
        time: entry.time.to_string(),
        id: entry.id,
        host: entry.host,
        session: entry.session,
        folder: entry.folder,
        call: entry.call,
        summary: entry.summary,
        is_undone: entry.is_undone,
    }
}
