//! The working folder, and the folders that a command may be in instead because a `cd` failed or was skipped.

use std::rc::Rc;

use super::{Analysis, marks};
use crate::shell::{Command, Joint, Kind, Piece};

/// Past this many, the working folder counts as unknown.
const MOST_CHANGES: usize = 256;

/// One `cd`.
pub(super) struct FolderChange {
    from: Rc<str>,
    to: Rc<str>,
    /// Part of `to` could not be worked out.
    is_unknown: bool,
    /// An earlier part of the command made `to`.
    is_made: bool,
    /// It runs only if something else succeeds or fails.
    is_conditional: bool,
    /// What comes now runs even if it did not happen.
    is_passed_over: bool,
}

impl Analysis<'_> {
    pub(super) fn change_folder_to(&mut self, written: &str) {
        let to: Rc<str> = self.machine.absolute(&marks::as_path(written), &self.cwd).into();
        let stays_unknown = !crate::paths::is_rooted(written) && self.possible_folders().is_none();
        let is_unknown = stays_unknown || written.contains(marks::is_mark);
        let from = std::mem::replace(&mut self.cwd, Rc::clone(&to));
        if self.state.folder_changes.len() < MOST_CHANGES {
            let change = FolderChange {
                is_made: self.is_made_here(&to),
                from,
                to,
                is_unknown,
                is_conditional: false,
                is_passed_over: false,
            };
            self.state.folder_changes.push(change);
        } else {
            self.state.is_guessing = true;
        }
    }

    /// Notes how the changes of folder from `chain` on stand after `done`, of which those from `first` on are its own.
    pub(super) fn after_pipeline(&mut self, step: Step, chain: usize, first: usize) {
        let Step { done, before, next } = step;
        let is_conditional = matches!(before, Joint::And | Joint::Or)
            || done.joint == Joint::Background
            || !matches!(done.kind, Kind::Simple(_));
        let ends_on_failure = match done.joint {
            Joint::And => true,
            Joint::Or => next.is_some_and(leaves),
            Joint::Sequence => self.state.stops_on_error && !is_conditional,
            Joint::Background => false,
        };
        let changes = &mut self.state.folder_changes;
        changes
            .iter_mut()
            .skip(first)
            .for_each(|change| change.is_conditional |= is_conditional);
        if !ends_on_failure {
            changes
                .iter_mut()
                .skip(chain)
                .for_each(|change| change.is_passed_over = true);
        }
    }

    /// The working folder first. None if it cannot be known.
    pub(super) fn possible_folders(&self) -> Option<Vec<Rc<str>>> {
        let mut folders = vec![Rc::clone(&self.cwd)];
        for change in self.state.folder_changes.iter().rev() {
            if folders.last().is_some_and(|folder| Rc::ptr_eq(folder, &change.to)) {
                if change.is_unknown {
                    return None;
                }
                let may_fail = || change.is_conditional || self.context.facts.is_absent(&change.to);
                if !change.is_passed_over || change.is_made || !may_fail() {
                    break;
                }
                folders.push(Rc::clone(&change.from));
            }
        }
        Some(folders)
    }
}

/// A pipeline's last command, with what stands round it.
pub(super) struct Step<'s, 'a> {
    pub before: Joint,
    pub done: &'s Command<'a>,
    pub next: Option<&'s Command<'a>>,
}

/// Whether the command ends the script, as `exit 1` and `{ echo failed; exit 1; }` do.
fn leaves(command: &Command) -> bool {
    match &command.kind {
        Kind::Simple(words) => {
            let first = words
                .first()
                .and_then(|word| word.parts.first())
                .map(|part| &part.piece);
            matches!(first, Some(Piece::Text(name)) if name == "exit" || name == "return")
        }
        Kind::Group(script) => script.last().and_then(|pipeline| pipeline.last()).is_some_and(leaves),
        _ => false,
    }
}
