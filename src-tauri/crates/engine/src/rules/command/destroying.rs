//! Which paths a command would destroy, given what its earlier parts made, moved and linked.

use std::ops::Range;

use super::listings::Listing;
use super::{Analysis, marks};
use crate::context::Location;
use crate::loss::{Loss, NameTest, Search};
use crate::paths::{self, normalised, wildcard_matches};
use crate::rules::Target;
use crate::rules::losses::Destruction;

/// Looking at the disk costs as much as reading this many bytes.
const LOOK_COST: usize = 64;
/// Past this many moves or new paths we stop following them, and no longer trust what we see.
const MOST_FOLLOWED: usize = 256;

/// A path that an earlier part of the command gave a second name.
pub(super) struct Renaming {
    from: String,
    /// The new name, or the folder that it was put in.
    to: String,
    is_link: bool,
}

impl Analysis<'_> {
    /// Whether the disk has a say about this part of the command.
    pub(super) fn may_look(&self) -> bool {
        !self.context.by_spelling && self.context.location != Location::Elsewhere
    }

    /// The absolute paths that `written` may stand for. None if that cannot be known.
    pub(super) fn places(&self, written: &str) -> Option<Vec<String>> {
        // We match neither classes of characters nor ranges.
        let is_odd = written.contains("[:") || (written.contains('{') && written.contains(".."));
        if written.is_empty() || written.contains(marks::is_mark) || written.len() > paths::LONGEST_PATH || is_odd {
            return None;
        }
        if paths::is_rooted(written) {
            return Some(vec![self.machine.absolute(written, &self.cwd)]);
        }
        Some(
            self.possible_folders()?
                .iter()
                .map(|folder| self.machine.absolute(written, folder))
                .collect(),
        )
    }

    /// Adds the removal of `written`, which may be what `find` printed.
    pub(super) fn add_removal(&mut self, destruction: &mut Destruction, written: &str, recursive: bool) {
        if let Some(listing) = Listing::of(written) {
            return self.add_listed(destruction, listing, recursive);
        }
        // `while read` is walked once, with all the lines as its value.
        if written.trim_end_matches('\n').contains('\n') {
            for line in written.lines() {
                self.add_removal(destruction, line, recursive);
            }
            // It may also be one name with a line break in it.
        }
        if let Some(pattern) = Listing::as_pattern(written) {
            destruction.is_kept |= self.state.is_guessing && destruction.losses.is_empty();
            return self.add_removal(destruction, &pattern, recursive);
        }
        if self.state.in_packages && !paths::is_rooted(written) {
            return self.add_in_packages(destruction, written, recursive);
        }
        let searched = self.state.searches.iter().rfind(|(printed, _)| printed == written);
        let (start, search) = match (searched, written.split_once("**/")) {
            (Some((_, search)), _) => (search.start.clone(), Some(search.clone())),
            (None, Some((start, rest))) => {
                let test = Some(NameTest::name(rest)).filter(|_| !rest.contains('/'));
                let start = if start.is_empty() { "." } else { start };
                (
                    start.into(),
                    Some(Search {
                        test,
                        min_depth: 1,
                        ..Search::default()
                    }),
                )
            }
            (None, None) => (written.to_owned(), None),
        };
        let Some(places) = self.places(&start) else {
            return destruction.is_partly_unknown = true;
        };
        for path in places {
            if !self.spend(path.len()) {
                return;
            }
            if search.is_none() {
                destruction.targets.push(Target {
                    written: written.into(),
                    absolute: normalised(&path),
                });
            }
            for path in self.earlier_names(path, false) {
                destruction.losses.push(Loss::Remove {
                    path,
                    recursive,
                    search: search.clone(),
                });
            }
        }
    }

    /// A list that has passed a filter may hold anything or nothing, so all of it is saved and none of it asked about.
    fn add_listed(&mut self, destruction: &mut Destruction, listing: Listing, recursive: bool) {
        destruction.is_partly_unknown = true;
        destruction.is_kept |= self.state.is_guessing && destruction.losses.is_empty();
        if listing == Listing::Entries {
            return self.add_removal(destruction, "*", recursive);
        }
        for folder in self.places(".").unwrap_or_default() {
            for loss in listing.git_losses(&folder) {
                let folder = folder.clone();
                destruction.losses.push(Loss::Git { folder, loss });
            }
        }
    }

    /// Any folder of the project may be a package, so everything of that name counts.
    fn add_in_packages(&mut self, destruction: &mut Destruction, written: &str, recursive: bool) {
        let name = written.trim_start_matches("./").trim_end_matches('/');
        let is_one_name = !name.contains('/') && !name.contains(marks::is_mark) && !matches!(name, "" | "." | "..");
        let Some(path) = self.context.facts.project().filter(|_| is_one_name) else {
            return destruction.is_partly_unknown = true;
        };
        let search = Some(Search {
            test: Some(NameTest::name(name)),
            min_depth: 1,
            ..Search::default()
        });
        destruction.losses.push(Loss::Remove {
            path,
            recursive,
            search,
        });
    }

    /// Notes what `test`, `[` or `[[` asks about a file.
    pub(super) fn note_test(&mut self, words: &[&str]) {
        let (words, is_negated) = match words {
            ["!", rest @ ..] => (rest, true),
            _ => (words, false),
        };
        if let ["-f" | "-e" | "-s", file] | ["-f" | "-e" | "-s", file, "]"] = words {
            self.state.last_test = Some((normalised(&self.machine.absolute(file, &self.cwd)), is_negated));
        }
    }

    /// `joint` follows the pipeline that has just been walked.
    pub(super) fn after_test(&mut self, joint: crate::shell::Joint) {
        if let Some((file, is_negated)) = self.state.last_test.take()
            && is_negated != (joint == crate::shell::Joint::Or)
            && self.state.tested_absent.len() < MOST_FOLLOWED
        {
            self.state.tested_absent.push(file);
        }
    }

    pub(super) fn remove(&mut self, written: &str, recursive: bool, span: &Range<usize>) {
        let mut destruction = Destruction::new("delete");
        self.add_removal(&mut destruction, written, recursive);
        self.destroy(destruction, span);
    }

    /// The file is written whole, or made if it is not there.
    pub(super) fn replace(&mut self, written: &str, span: &Range<usize>) {
        if !self.may_look() || written.starts_with("/dev/") {
            return;
        }
        let mut destruction = Destruction::new("overwrite");
        for path in self.places(written).unwrap_or_default() {
            self.note_for_session(&path);
            destruction.is_kept |= self.is_cleared(&path);
            destruction.targets.push(Target {
                written: written.into(),
                absolute: normalised(&path),
            });
            destruction
                .losses
                .extend(self.earlier_names(path, true).into_iter().map(Loss::Replace));
        }
        self.destroy(destruction, span);
    }

    pub(super) fn destroy(&mut self, mut destruction: Destruction, span: &Range<usize>) {
        if (destruction.losses.is_empty() && destruction.spelt.is_none())
            || !self.spend(LOOK_COST * destruction.losses.len())
        {
            return;
        }
        destruction.is_partly_unknown |= self.state.is_guessing || destruction.losses.is_empty();
        let scan = destruction.weigh(&self.context, span);
        self.losses.extend(scan.losses);
        self.knows_of_no_undo |= scan.knows_of_no_undo;
        scan.findings
            .into_iter()
            .for_each(|finding| self.report_finding(finding));
    }

    /// Remembers that `path` is there from now on, for this command and for the agent's session.
    pub(super) fn note_making(&mut self, path: &str) {
        if self.may_look() && self.state.made.len() < MOST_FOLLOWED {
            self.state.made.push(normalised(path));
            self.note_for_session(path);
        }
    }

    fn note_for_session(&mut self, made: &str) {
        if self.context.session.is_some() && self.notes.len() < MOST_FOLLOWED {
            self.notes.extend(self.context.facts.notes_on_making(made));
        }
    }

    pub(super) fn is_made_here(&self, folder: &str) -> bool {
        let folder = normalised(folder);
        self.state.made.iter().any(|made| below(made, &folder).is_some())
    }

    pub(super) fn note_renaming(&mut self, from: &str, to: &str, is_link: bool) {
        if self.state.renamings.len() >= MOST_FOLLOWED {
            return self.state.is_guessing = true;
        }
        if !is_link && self.context.session.is_some() {
            self.notes.extend(self.context.facts.notes_on_moving(from, to));
        }
        self.state.renamings.push(Renaming {
            from: normalised(from),
            to: normalised(to),
            is_link,
        });
    }

    /// Whether an earlier part of the command should have seen to it that nothing is at `path`.
    pub(super) fn is_cleared(&self, path: &str) -> bool {
        let path = normalised(path);
        let mut renamings = self.state.renamings.iter();
        renamings.any(|renaming| !renaming.is_link && renaming.from == path) || self.state.tested_absent.contains(&path)
    }

    /// `path`, and where all that will be there by then is now.
    fn earlier_names(&mut self, path: String, follows_last_link: bool) -> Vec<String> {
        let mut names = vec![path];
        if !self.spend(self.state.renamings.len()) {
            return names;
        }
        for Renaming { from, to, is_link } in self.state.renamings.iter().rev() {
            let inside = format!("{to}/{}", from.rsplit('/').next().unwrap_or_default());
            let mut earlier = Vec::new();
            for name in names.iter().take(MOST_FOLLOWED) {
                // Removing a link leaves what it leads to.
                let enters = !is_link || follows_last_link || name.ends_with(['/', '.']);
                let name = normalised(name);
                for new in [&inside, to] {
                    match overlap(&name, new) {
                        Some(rest) if !rest.is_empty() || enters => earlier.push(format!("{from}{rest}")),
                        _ => continue,
                    }
                    break;
                }
            }
            names.extend(earlier);
        }
        names
    }
}

/// The rest of `path` after `folder`, if it is that folder or lies in it.
pub(super) fn below<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    path.strip_prefix(folder)
        .filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The part of `place` that `pattern` reaches: empty for all of it, and none if they lie apart.
fn overlap(pattern: &str, place: &str) -> Option<String> {
    let mut parts = pattern.split('/');
    for (name, part) in place.split('/').zip(&mut parts) {
        if part != name && !wildcard_matches(part, name) {
            return None;
        }
    }
    Some(parts.map(|part| format!("/{part}")).collect())
}
