//! Copies what a call would destroy into the store.

use std::fs::{self, File, Metadata};
use std::io::{self, Cursor};
use std::path::Path;
use std::time::Duration;

use af_engine::json::Document;
use af_engine::loss::Loss;
use af_engine::{Action, Approval, Event, Layer, Offence, Verdict, rules};
use af_store::saved::{Commits, Content, Entry, GitObject, Item, Saved};
use af_store::scrub_text;

use super::UndoError;
use crate::disk::Doomed;
use crate::{Guard, Origin, Snapshot};

/// A host gives a hook half a minute or more, of which the question may need most.
const TIME_TO_LOOK: Duration = Duration::from_secs(4);
const LONGEST_CALL: usize = 200;

impl Guard {
    /// Saves what the call would destroy, and notes that in `event`. If that fails, the user has to be asked.
    pub(crate) fn save_for_undo(&self, snapshot: &Snapshot, origin: &Origin, event: &mut Event, verdict: &mut Verdict) {
        if verdict.losses.is_empty() || (snapshot.enforces() && verdict.action == Action::Block) {
            return;
        }
        let cause = match self.save(
            origin,
            event,
            &verdict.losses,
            snapshot.enforces() && verdict.action == Action::Ask,
        ) {
            Ok(id) => return event.saved = id,
            Err(UndoError::TooLarge) if verdict.knows_of_no_undo => return,
            Err(cause) => cause,
        };
        let scope = self.scope(origin);
        let judge = scope.judge(&snapshot.policy);
        let rule = rules::DATA_LOSS;
        let call = described(event);
        verdict.tighten(judge.by_each_layer(|judge| {
            if judge.is_excepted(rule.as_str(), &event.name, &call) {
                return Verdict::default();
            }
            Verdict {
                detail: format!("What it destroys cannot be saved ({cause}), so there will be no undo."),
                offence: Some(Offence::whole(&call)),
                ..Verdict::new(
                    judge.policy.rule_action(rule),
                    Layer::HardRule,
                    rule.as_str(),
                    rule.as_str(),
                )
            }
        }));
    }

    /// Drops what was saved for a call that does not go on. One that has waited for a yes is saved afresh.
    pub(crate) fn revise_saved(&self, origin: &Origin, event: &mut Event, verdict: &Verdict) {
        let replacement = match event.approval {
            _ if event.saved.is_empty() => return,
            None | Some(Approval::Deferred) => return,
            Some(Approval::Approved) => self.save(origin, event, &verdict.losses, false),
            Some(_) => Ok(String::new()),
        };
        let earlier = replacement.map(|id| std::mem::replace(&mut event.saved, id));
        if let Err(error) = earlier.and_then(|id| Ok(Saved::open(self.home())?.remove(&id)?)) {
            tracing::warn!("cannot revise what was saved for a call: {error}");
        }
    }

    /// Notes the answer that a host's own prompt got, so that `undo` passes over a call that never ran.
    pub fn note_answer_for_undo(&self, call: &str, approval: Approval) {
        let note = || -> Result<(), af_store::StoreError> {
            let saved = Saved::open(self.home())?;
            for mut entry in saved
                .entries()?
                .into_iter()
                .filter(|entry| entry.is_unanswered && entry.call_id == call)
            {
                entry.is_unanswered = false;
                entry.is_refused = approval != Approval::Approved;
                saved.write(&mut entry)?;
            }
            Ok(())
        };
        if self.home().saved_dir().exists()
            && let Err(error) = note()
        {
            tracing::warn!("cannot note the answer beside what was saved: {error}");
        }
    }

    /// The new entry's id, which is empty if there was nothing to save.
    fn save(&self, origin: &Origin, event: &Event, losses: &[Loss], is_unanswered: bool) -> Result<String, UndoError> {
        let scope = self.scope(origin);
        let doomed = scope
            .disk()
            .doomed(losses, scope.memory(), TIME_TO_LOOK)
            .ok_or(UndoError::Unread)?;
        match doomed {
            _ if doomed.is_too_large() => return Err(UndoError::TooLarge),
            _ if doomed.is_empty() => return Ok(String::new()),
            _ if doomed.is_partial => return Err(UndoError::Unread),
            _ => {}
        }
        let mut saved = Saved::open(self.home())?;
        let mut entry = Entry {
            host: event.host.clone(),
            session: event.session.clone(),
            folder: event.folder.clone(),
            call: described(event),
            call_id: event.call.clone(),
            is_unanswered,
            summary: doomed.summary(),
            ..contents(&mut saved, &doomed)?
        };
        scrub_text(&mut entry.summary);
        saved.write(&mut entry)?;
        if let Err(error) = saved.prune_if_due() {
            tracing::warn!("cannot drop old saved files: {error}");
        }
        Ok(entry.id)
    }
}

fn contents(saved: &mut Saved, doomed: &Doomed) -> Result<Entry, UndoError> {
    let mut entry = Entry::default();
    for path in doomed.paths() {
        entry.items.extend(item(saved, path).map_err(UndoError::at(path))?);
    }
    for lost in &doomed.commits {
        let keep = |(kind, bytes): &(gix::objs::Kind, Vec<u8>)| {
            Ok(GitObject {
                kind: kind.to_string(),
                object: saved.put(Cursor::new(bytes))?,
            })
        };
        entry.commits.push(Commits {
            objects: lost
                .objects
                .iter()
                .map(keep)
                .collect::<io::Result<_>>()
                .map_err(UndoError::at(&lost.repository))?,
            repository: lost.repository.clone(),
            branch: lost.branch.clone(),
            stash: lost.stash.clone(),
            tip: lost.tip.to_string(),
        });
    }
    Ok(entry)
}

/// Keeps what is at `path`, without what a folder holds. None if that is nothing, or a socket or the like.
pub(super) fn item(saved: &mut Saved, path: &Path) -> io::Result<Option<Item>> {
    let content = match fs::symlink_metadata(path) {
        Ok(found) if found.is_symlink() => Content::Link {
            target: fs::read_link(path)?,
        },
        Ok(found) if found.is_dir() => Content::Folder { mode: mode_of(&found) },
        Ok(found) if found.is_file() => Content::File {
            object: saved.put(File::open(path)?)?,
            mode: mode_of(&found),
        },
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => return Ok(None),
    };
    Ok(Some(Item {
        path: path.into(),
        content,
    }))
}

#[cfg(unix)]
pub(super) fn mode_of(found: &Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::mode(found) & 0o7777
}

#[cfg(not(unix))]
pub(super) fn mode_of(found: &Metadata) -> u32 {
    if found.permissions().readonly() { 0o444 } else { 0o644 }
}

/// The command, or else the tool, masked and cut short.
fn described(event: &Event) -> String {
    let arguments = Document::parse(event.arguments.as_bytes()).ok();
    let command = arguments
        .as_ref()
        .and_then(|arguments| arguments.root().get_str("command"));
    let mut call = command
        .filter(|command| command.contains(' '))
        .map_or_else(|| event.name.clone(), String::from);
    scrub_text(&mut call);
    call.truncate(call.floor_char_boundary(LONGEST_CALL));
    call
}
