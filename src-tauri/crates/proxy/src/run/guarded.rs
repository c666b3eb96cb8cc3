//! The guarded files that an agent was refused a change to, and what to tell the user about them at the end.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

/// What is inside chooses the names, and must not fill the log or the terminal.
const MOST_FILES: usize = 32;

/// Each file, and whether Git was among the programs refused.
#[derive(Default)]
pub(super) struct RefusedChanges(Mutex<BTreeMap<PathBuf, bool>>);

impl RefusedChanges {
    /// Returns whether the file is new here.
    pub fn add(&self, file: &Path, is_by_git: bool) -> bool {
        let mut files = self.0.lock();
        if let Some(was_by_git) = files.get_mut(file) {
            *was_by_git |= is_by_git;
            return false;
        }
        files.len() < MOST_FILES && files.insert(file.into(), is_by_git).is_none()
    }

    /// Sentences for a terminal whose working folder is `here`.
    pub fn advice(&self, here: &Path) -> Vec<String> {
        let mut all = Vec::new();
        let mut left_behind = Vec::new();
        for (file, is_by_git) in self.0.lock().iter() {
            let name = safe_name(file.strip_prefix(here).unwrap_or(file));
            if *is_by_git && !file.iter().any(|part| part == ".git") {
                left_behind.push(name.clone());
            }
            all.push(name);
        }
        let mut lines = Vec::new();
        if !all.is_empty() {
            let files = all.join(", ");
            lines.push(format!(
                "The sandbox refused changes to {files}. If you want them, make them outside `run`."
            ));
        }
        if !left_behind.is_empty() {
            let files = left_behind.join(" ");
            lines.push(format!(
                "Git could not update {files}, so a commit can undo a change there. Check `git log -p -- {files}` and \
                 `git status`. To take Git's version, run `git restore -- {files}`."
            ));
        }
        lines
    }
}

/// A name that is safe both to show and to paste into a shell.
fn safe_name(file: &Path) -> String {
    af_guard::shell_word(file).replace(char::is_control, "?")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_steer_the_terminal_or_the_shell() {
        let refused = RefusedChanges::default();
        assert!(refused.add(Path::new("/project/.claude/\x1b[2J'$(id)"), true));
        let advice = refused.advice(Path::new("/project"));
        assert!(
            advice[1].ends_with(r"`git restore -- '.claude/?[2J'\''$(id)'`."),
            "{advice:?}"
        );
    }
}
