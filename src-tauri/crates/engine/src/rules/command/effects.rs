//! What a command does to files, and what it is known to have put in them.

use std::ops::Range;

use super::spelt::Intent;
use super::{Analysis, marks, programs};
use crate::context::{Context, Location};
use crate::paths;
use crate::rules::files::{self, FileUse, Showing, Use};
use crate::rules::{Edit, settings};

/// Asking the system about a link costs as much as reading this many bytes.
const LOOKUP_COST: usize = 48;
/// Each takes a call of the system, so a longer command gets no more of them.
const MOST_LOOKUPS: usize = 20_000;

impl Analysis<'_> {
    /// Applies the rules on files.
    pub(super) fn touch(&mut self, path: &str, usage: Use, span: &Range<usize>) {
        self.lookups += 1;
        if self.lookups > MOST_LOOKUPS {
            self.fuel = 0;
            return;
        }
        self.observe_file(path, usage);
        // The walk that only observes reports nothing.
        if self.observer.is_some() {
            return;
        }
        if path.is_empty() || !self.spend(LOOKUP_COST + path.len() + self.cwd.len() / 16) {
            return;
        }
        let intent = self.intent_at(span);
        let edit = || match intent {
            Some(Intent::Edits(edit)) if usage == Use::Change => Some(edit.clone()),
            Some(Intent::Patches(patch)) => settings::patch_edit(patch, path),
            _ if usage == Use::Remove => Some(Edit::Whole(String::new())),
            // Whatever else it writes, the command spells out a switch.
            _ => self.state.names_switch.then(settings::switching_off),
        };
        let judge = |showing, context: &Context| {
            let file = FileUse {
                path: &marks::as_path(path),
                usage,
                cwd: &self.cwd,
                showing,
            };
            files::judge(&file, &edit, span, context)
        };
        let unseen = Context {
            location: Location::Elsewhere,
            ..self.context
        };
        // Nearly every path is harmless by its name, and so needs no look at the disk.
        let by_name = judge(Showing::Values, &unseen);
        if by_name.is_none() && !matches!(intent, Some(Intent::Edits(_) | Intent::Patches(_))) {
            return;
        }
        let showing = match intent {
            _ if self.is_own_text(path) => Showing::Nothing,
            Some(Intent::Shows(showing)) => *showing,
            Some(Intent::ShowsVariable(name)) if self.is_plain_setting(path, name) => Showing::Nothing,
            Some(Intent::Loads) if !self.state.traces => Showing::Nothing,
            _ => Showing::Values,
        };
        // What shows nothing is harmless in whichever folder it runs.
        let finding = if showing == Showing::Nothing || self.is_sure_of(path) {
            judge(showing, &self.context)
        } else {
            by_name
        };
        match finding {
            Some(finding) => self.report_finding(finding),
            None if matches!(intent, Some(Intent::Loads)) => programs::load(self, path),
            None => {}
        }
    }

    /// Whether the `.env` file has no secret under this name.
    fn is_plain_setting(&self, path: &str, name: &str) -> bool {
        let facts = self
            .facts()
            .filter(|_| self.is_sure_of(path) && self.state.files.is_empty());
        let text = facts.and_then(|facts| facts.text(&self.machine.absolute(path, &self.cwd)));
        text.is_some_and(|text| !crate::secrets::env_secret_names(&text).contains(&name))
    }

    /// Whether the file is new, and holds only what this command has spelt out.
    fn is_own_text(&self, path: &str) -> bool {
        let absolute = self.machine.absolute(path, &self.cwd);
        let written = self.state.files.get(&paths::canonical(&absolute));
        written.is_some_and(|text| !text.contains(marks::is_mark))
            && self.is_sure_of(path)
            && self.facts().is_some_and(|facts| facts.is_absent(&absolute))
    }

    /// Whether the file that the disk has at `path` now is the one that the command will find there.
    pub(super) fn is_sure_of(&self, path: &str) -> bool {
        let has_one_place =
            !path.contains(['*', '?', '[']) && self.places(path).is_some_and(|places| places.len() == 1);
        has_one_place && !self.state.is_guessing && self.state.renamings.is_empty()
    }

    pub(super) fn is_folder(&self, path: &str) -> bool {
        let context = self
            .observer
            .as_ref()
            .map_or(&self.context, |observer| &observer.context);
        let absolute = self.machine.absolute(path, &self.cwd);
        context.disk().is_some_and(|facts| facts.is_folder(&absolute))
    }

    pub(super) fn canonical(&mut self, path: &str) -> String {
        self.spend(path.len() + self.cwd.len() / 16);
        paths::canonical(&self.machine.absolute(&marks::as_path(path), &self.cwd))
    }

    /// What this command is known to have put in a file.
    pub(super) fn written(&mut self, path: &str) -> Option<String> {
        if self.state.files.is_empty() {
            return None;
        }
        let path = self.canonical(path);
        let content = self.state.files.get(&path)?.clone();
        self.spend(content.len()).then_some(content)
    }

    /// Reads a file out.
    pub(super) fn read(&mut self, path: &str, stdin: &str, span: &Range<usize>) -> String {
        if matches!(path, "-" | "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0") {
            return if self.spend(stdin.len()) {
                stdin.into()
            } else {
                String::new()
            };
        }
        if is_socket(path) {
            return marks::SOCKET.into();
        }
        self.touch(path, Use::Show, span);
        self.written(path).unwrap_or_else(|| marks::UNKNOWN.into())
    }

    pub(super) fn write(&mut self, path: &str, content: &str, append: bool, span: &Range<usize>) {
        if !append {
            self.replace(path, span);
        }
        self.put(path, content, append, span);
    }

    /// As [`Self::write`], for a caller that works out by itself what is overwritten.
    pub(super) fn put(&mut self, path: &str, content: &str, append: bool, span: &Range<usize>) {
        if path == "/dev/null" || !self.spend(content.len()) {
            return;
        }
        self.touch(path, Use::Change, span);
        let path = self.canonical(path);
        let file = self.state.files.entry(path).or_default();
        // What cannot be known must not wipe out what is: the write may never happen.
        if !append && content.len() > 1 {
            file.clear();
        }
        file.push_str(content);
    }
}

pub(super) fn is_socket(path: &str) -> bool {
    path.starts_with("/dev/tcp/") || path.starts_with("/dev/udp/")
}
