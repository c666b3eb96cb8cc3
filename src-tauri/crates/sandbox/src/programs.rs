//! Works out the files that a contained server may execute: its launcher chain and the listed programs.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::command_line::launch_words;
use crate::launcher::Launcher;
use crate::listing::children;
use crate::request::Request;

#[derive(Debug, Default)]
pub(crate) struct ProgramPlan {
    /// Resolved paths of regular files.
    pub files: BTreeSet<PathBuf>,
    pub notes: Vec<String>,
}

impl ProgramPlan {
    pub(crate) fn new(request: &Request, launcher: Option<&Launcher>) -> Self {
        let mut plan = Self::default();
        let first = request
            .command
            .first()
            .map(|program| program.to_string_lossy().into_owned());
        let chain = first
            .into_iter()
            .chain(launch_words(&request.command).into_iter().take(1));
        for path in chain.filter_map(|name| request.which(&name)) {
            plan.add(&path, request);
        }
        for path in request.agent.iter().flat_map(|agent| &agent.hook_programs) {
            plan.add(path, request);
        }
        if let Some(launcher) = launcher {
            launcher
                .helpers(request)
                .iter()
                .for_each(|path| plan.add(path, request));
            plan.files.extend(launcher.entry_points(request));
        }
        for name in request.policy.programs.iter().chain(&request.flags.programs) {
            let folder = request.path(name);
            if name.contains('/') && folder.is_dir() {
                children(&folder).for_each(|path| plan.add(&path, request));
            } else if let Some(path) = request.which(name) {
                plan.add(&path, request);
            } else {
                plan.notes
                    .push(format!("The program {name:?} is not granted: it was not found."));
            }
        }
        if cfg!(target_os = "macos") && plan.files.contains(Path::new("/bin/sh")) {
            // There, sh only hands over to the chosen shell.
            plan.add(Path::new("/private/var/select/sh"), request);
        }
        plan
    }

    /// Adds a program and, if it is a script, what its first line starts.
    fn add(&mut self, path: &Path, request: &Request) {
        let Some(path) = path.canonicalize().ok().filter(|path| path.is_file()) else {
            return;
        };
        if self.files.insert(path.clone()) {
            for interpreter in interpreters(&path).iter().filter_map(|name| request.which(name)) {
                self.add(&interpreter, request);
            }
        }
    }
}

/// For `#!/usr/bin/env node`, both of them.
fn interpreters(script: &Path) -> Vec<String> {
    let mut start = Vec::new();
    let read = File::open(script).and_then(|file| file.take(256).read_to_end(&mut start));
    let Some(rest) = read.ok().and_then(|_| start.strip_prefix(b"#!")) else {
        return Vec::new();
    };
    let text = String::from_utf8_lossy(rest);
    let words: Vec<_> = text.lines().next().unwrap_or_default().split_whitespace().collect();
    words
        .first()
        .map(|first| first.to_string())
        .into_iter()
        .chain(launch_words(&words).into_iter().take(1))
        .collect()
}
