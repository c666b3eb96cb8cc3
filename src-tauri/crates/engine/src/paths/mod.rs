//! Paths as the operating system will read them, and which of them matter.

mod alias;
mod known;
pub mod places;
mod wildcard;

pub use alias::Alias;
pub(crate) use known::{Known, Secrecy, Setting, is_disk, is_system_root};
pub use wildcard::matches as wildcard_matches;

use std::sync::Arc;

use percent_encoding::percent_decode_str;

/// No system opens a longer path, so there are no links to follow in one.
pub(crate) const LONGEST_PATH: usize = 4096;
/// How many missing folders may lie between a new file and the link that leads to it.
const MISSING_FOLDERS: usize = 8;

const OUR_FILES: [&str; 6] = [
    "settings.json",
    "policy.yaml",
    "routes.json",
    "firewall.db",
    "app.sock",
    "bin",
];

/// In our home folder: what was saved for `undo`, and the key of the digests in exceptions. No agent may read them.
pub const SAVED_FOLDER: &str = "saved";
pub const DIGEST_KEY_FILE: &str = "digest.key";

const HOME_SPELLINGS: [&str; 8] = [
    "~",
    "$HOME",
    "${HOME}",
    "%USERPROFILE%",
    "%HOMEDRIVE%%HOMEPATH%",
    "$env:USERPROFILE",
    "${env:USERPROFILE}",
    "$env:HOME",
];

/// What the engine must know about the machine to resolve a path.
#[derive(Debug, Clone)]
pub struct Machine {
    pub home: String,
    pub cwd: String,
    pub firewall_home: String,
    /// Follows symbolic links; `None` if the path does not exist. The caller supplies it, as the engine has no I/O.
    pub resolve: fn(&str) -> Option<String>,
    /// The sensitive places that a variable such as `CODEX_HOME` has moved.
    pub moved: Arc<[Alias]>,
    /// The sensitive places in the given home folder that are links. It reads the disk, so it is asked last.
    pub links: fn(&str) -> Arc<[Alias]>,
}

impl Default for Machine {
    fn default() -> Self {
        Self {
            home: "/home/user".into(),
            cwd: "/home/user/project".into(),
            firewall_home: "/home/user/.agent-firewall".into(),
            resolve: |_| None,
            moved: Arc::default(),
            links: |_| Arc::default(),
        }
    }
}

impl Machine {
    pub(crate) fn is_windows(&self) -> bool {
        self.home.as_bytes().get(1) == Some(&b':')
    }

    /// Makes `path` absolute, with forward slashes. `..` stays, as its meaning depends on links.
    pub(crate) fn absolute(&self, path: &str, cwd: &str) -> String {
        let path = file_uri_path(path)
            .unwrap_or_else(|| path.to_owned())
            .replace('\\', "/");
        let joined = if let Some(rest) = after_home(&path) {
            format!("{}{rest}", self.home)
        } else if let Some(user_and_rest) = path.strip_prefix('~') {
            format!("/home/{user_and_rest}")
        } else if let Some(on_drive) = self.is_windows().then(|| with_drive_letter(&path)).flatten() {
            on_drive
        } else if is_absolute(&path) {
            return path;
        } else {
            format!("{cwd}/{path}")
        };
        joined.replace('\\', "/")
    }

    /// The canonical form of the place that an absolute path leads to, even if its last parts do not exist yet.
    pub(crate) fn follow_links(&self, absolute: &str, may_be_new: bool) -> Option<String> {
        if absolute.len() > LONGEST_PATH {
            return None;
        }
        let parents = absolute.rmatch_indices('/').map(|(at, _)| at).filter(|&at| at > 0);
        let parents = parents.take(if may_be_new { MISSING_FOLDERS } else { 0 });
        std::iter::once(absolute.len()).chain(parents).find_map(|end| {
            let target = (self.resolve)(&absolute[..end])?;
            Some(canonical(&format!("{target}{}", &absolute[end..])))
        })
    }

    /// Tries each canonical name of a path until `test` finds something: as written, with its links followed, and
    /// as the sensitive place that a variable or a link has put there. What needs the disk comes last.
    pub(crate) fn find_under_names<T>(
        &self,
        path: &str,
        cwd: &str,
        may_be_new: bool,
        mut test: impl FnMut(&str) -> Option<T>,
    ) -> Option<T> {
        let absolute = self.absolute(path, cwd);
        let written = canonical(&absolute);
        if let Some(found) = test(&written) {
            return Some(found);
        }
        let target = self.follow_links(&absolute, may_be_new);
        // Most words that a program is given are no files at all.
        let may_be_file = target.is_some() || may_be_new || path.contains(['/', '\\']) || wildcard::is_pattern(path);
        let target = target.filter(|target| *target != written);
        if let Some(found) = target.as_deref().and_then(&mut test) {
            return Some(found);
        }
        let mut test_aliases = |aliases: &[Alias]| {
            std::iter::once(&written)
                .chain(&target)
                .flat_map(|name| aliases.iter().filter_map(move |alias| alias.usual_path(name)))
                .find_map(|usual| test(&usual))
        };
        test_aliases(&self.moved).or_else(|| test_aliases(&may_be_file.then(|| (self.links)(&self.home))?))
    }

    /// The usual path of what a variable such as `CODEX_HOME` names. Wherever it points, the rules are the same.
    pub(crate) fn usual_place(&self, variable: &str) -> Option<String> {
        let moved = places::MOVED.iter().find(|moved| moved.variable == variable)?;
        let usual = moved.usual.strip_suffix(moved.below).unwrap_or(moved.usual);
        Some(format!("{}/{usual}", self.home).trim_end_matches('/').into())
    }

    /// Whether removing the folder at a canonical path takes a host's configuration along.
    pub(crate) fn is_host_folder(&self, path: &str) -> bool {
        let home = canonical(&self.home);
        let moved = self.moved.iter().filter_map(|alias| alias.usual_path(path));
        std::iter::once(path.to_owned())
            .chain(moved)
            .any(|path| Known::new(&path, &home).is_host_folder())
    }

    /// Our home folder is hidden unless it was moved, and most paths have no hidden part.
    fn is_far_from_ours(&self, path: &str) -> bool {
        let parent = self.firewall_home.strip_suffix(".agent-firewall");
        parent.is_some_and(|parent| parent.ends_with(['/', '\\'])) && !path.contains("/.")
    }

    /// Whether reading a canonical path, with all that it holds, shows what we keep from agents.
    pub(crate) fn is_kept_from_agents(&self, path: &str) -> bool {
        if self.is_far_from_ours(path) {
            return false;
        }
        let ours = canonical(&self.firewall_home);
        let inside = path
            .strip_prefix(&ours)
            .or_else(|| Some(path.split_once("/.agent-firewall")?.1));
        let is_private = |name: &str| {
            [SAVED_FOLDER, DIGEST_KEY_FILE]
                .iter()
                .any(|private| wildcard_matches(name, private))
        };
        match inside {
            Some("") => canonical(&self.cwd) != ours,
            inside => inside
                .and_then(|rest| rest.strip_prefix('/')?.split('/').next())
                .is_some_and(is_private),
        }
    }

    /// Whether a canonical path is our home folder or lies in it.
    pub(crate) fn is_ours(&self, path: &str, with_contents: bool) -> bool {
        if self.is_far_from_ours(path) {
            return false;
        }
        let ours = canonical(&self.firewall_home);
        let inside = |path: &str| {
            let rest = path
                .strip_prefix(&ours)
                .filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some(rest.split('/').nth(1).unwrap_or_default().to_owned())
        };
        // Where the folder is also somebody's place of work, only our own files in it count.
        let is_shared = || inside(&canonical(&self.cwd)).is_some();
        let is_own_file = |name: &str| {
            OUR_FILES
                .iter()
                .any(|file| name.starts_with(file) || wildcard_matches(name, file))
        };
        (ours.len() > 1
            && inside(path)
                .is_some_and(|name| !is_shared() || is_own_file(&name) || (with_contents && name.is_empty())))
            || path.split('/').any(|part| wildcard::names(part, ".agent-firewall"))
    }
}

/// One spelling for comparisons: lower case, forward slashes, no drive, no `.` or `..`.
pub(crate) fn canonical(absolute: &str) -> String {
    let mut path = String::with_capacity(absolute.len());
    for part in absolute.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => path.truncate(path.rfind('/').unwrap_or(0)),
            _ if path.is_empty() && (part == "?" || (part.len() == 2 && part.ends_with(':'))) => {}
            _ => {
                path.push('/');
                // Windows opens the same file with a stream name or trailing dots and spaces.
                let name = part.strip_suffix("::$DATA").unwrap_or(part);
                path.push_str(name.trim_end_matches(['.', ' ']));
            }
        }
    }
    if path.is_empty() {
        path.push('/');
    }
    path.make_ascii_lowercase();
    path
}

/// An absolute path without `.`, `..` and needless slashes, as it reads if there are no links in it.
pub(crate) fn normalised(absolute: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for (at, part) in absolute.split('/').enumerate() {
        match part {
            "" | "." if at > 0 => {}
            ".." => parts.truncate(parts.len().saturating_sub(1).max(1)),
            _ => parts.push(part),
        }
    }
    if parts == [""] { "/".into() } else { parts.join("/") }
}

/// Whether the text can only be a path: it starts at a root, at the home folder or with `file:`.
pub(crate) fn is_rooted(text: &str) -> bool {
    is_absolute(text) || after_home(text).is_some() || strip_prefix_ignoring_case(text, "file:").is_some()
}

fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..])
}

/// `C:/a` for what Git Bash, Cygwin, WSL and a `file:` address call `/c/a`, `/cygdrive/c/a`, `/mnt/c/a` and `/c:/a`.
fn with_drive_letter(path: &str) -> Option<String> {
    let below = ["/cygdrive/", "/mnt/", "/"]
        .iter()
        .find_map(|root| path.strip_prefix(root))?;
    let (drive, rest) = below.split_once('/').unwrap_or((below, ""));
    let is_drive = matches!(drive.as_bytes(), [letter] | [letter, b':'] if letter.is_ascii_alphabetic());
    is_drive.then(|| format!("{}:/{rest}", drive[..1].to_ascii_uppercase()))
}

fn after_home(path: &str) -> Option<&str> {
    HOME_SPELLINGS
        .iter()
        .filter_map(|spelling| strip_prefix_ignoring_case(path, spelling))
        .find(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))
}

fn file_uri_path(uri: &str) -> Option<String> {
    let rest = strip_prefix_ignoring_case(uri, "file:")?;
    let rest = rest.split(['?', '#']).next().unwrap_or(rest);
    let rest = match rest.strip_prefix("//") {
        Some(after) if after.starts_with(['~', '.', '$']) => after,
        Some(after) => after.find('/').map_or(after, |at| &after[at..]),
        None => rest,
    };
    // Some servers decode twice.
    let once = percent_decode_str(rest).decode_utf8_lossy();
    Some(percent_decode_str(&once).decode_utf8_lossy().into_owned())
}

pub(crate) fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_path_has_one_canonical_form() {
        let machine = Machine::default();
        for path in [
            "~/.ssh/key",
            "${HOME}/.ssh/key",
            "../.ssh/./key",
            "%USERPROFILE%\\.SSH\\key.",
            "C:\\home\\user\\.ssh\\key::$DATA",
            "file://localhost/home/user/%252essh/key?x",
            "~user//.ssh/a/../key",
        ] {
            assert_eq!(
                canonical(&machine.absolute(path, &machine.cwd)),
                "/home/user/.ssh/key",
                "{path}"
            );
        }
    }

    #[test]
    fn a_drive_has_many_spellings_on_windows_only() {
        let windows = Machine {
            home: r"C:\Users\ann".into(),
            ..Machine::default()
        };
        for path in [
            "/d/work/a",
            "/cygdrive/d/work/a",
            "/mnt/d/work/a",
            "file:///d%3A/work/a",
            r"D:\work\a",
        ] {
            assert_eq!(windows.absolute(path, "C:/"), "D:/work/a", "{path}");
        }
        assert_eq!(windows.absolute("/tmp/a", "C:/"), "/tmp/a");
        assert_eq!(Machine::default().absolute("/d/work/a", "/"), "/d/work/a");
    }

    #[test]
    fn a_new_file_is_followed_through_its_folder() {
        let machine = Machine {
            resolve: |path| (path == "/p/link").then(|| "/etc".into()),
            ..Machine::default()
        };
        assert_eq!(
            machine.follow_links("/p/link/cron.d/new", true).as_deref(),
            Some("/etc/cron.d/new")
        );
        assert_eq!(machine.follow_links("/p/link/cron.d/new", false), None);
    }
}
