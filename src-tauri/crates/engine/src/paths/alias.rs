//! A sensitive place that really lies somewhere else.

use super::{canonical, wildcard};

/// `~/dotfiles/aws` is `~/.aws` if that is a link to it, and `/srv/codex` is `~/.codex` if `CODEX_HOME` says so.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Alias {
    real: String,
    usual: String,
}

impl Alias {
    /// Both paths are absolute.
    pub fn new(real: &str, usual: &str) -> Self {
        Self {
            real: canonical(real),
            usual: canonical(usual),
        }
    }

    /// The usual spelling of a canonical path or pattern, if it reaches into the real place.
    pub(crate) fn usual_path(&self, path: &str) -> Option<String> {
        let mut parts = path.split('/');
        // A wildcard never stands for a leading dot.
        let reaches = |part: &str, name: &str| {
            part == name || (part.starts_with('.') == name.starts_with('.') && wildcard::matches(part, name))
        };
        let is_inside = self
            .real
            .split('/')
            .all(|name| parts.next().is_some_and(|part| reaches(part, name)));
        is_inside.then(|| parts.fold(self.usual.clone(), |usual, part| usual + "/" + part))
    }
}
