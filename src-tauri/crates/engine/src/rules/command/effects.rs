//! What a command does to files, and what it is known to have put in them.

use std::ops::Range;

use super::{Analysis, marks};
use crate::paths;
use crate::rules::files::{self, Use};

/// Asking the system about a link costs as much as reading this many bytes.
const LOOKUP_COST: usize = 48;

impl Analysis<'_> {
    /// Applies the rules on files.
    pub(super) fn touch(&mut self, path: &str, usage: Use, span: &Range<usize>) {
        self.observe_file(path, usage);
        if !path.is_empty()
            && self.spend(LOOKUP_COST + path.len() + self.cwd.len() / 16)
            && let Some((rule, note)) = files::judge(&marks::as_path(path), usage, &self.cwd, self.machine)
        {
            let absolute = paths::normalised(&self.machine.absolute(path, &self.cwd));
            let targets = vec![crate::rules::Target {
                written: path.into(),
                absolute,
            }];
            self.report_finding(crate::rules::Finding {
                targets,
                ..crate::rules::Finding::new(rule, span.clone(), note)
            });
        }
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
