//! The rules that a path can break, whoever opens it.

use super::{GIT_DANGER, PERSISTENCE, SECRET_LEAK, SYSTEM_DESTRUCT, TAMPER};
use crate::paths::{self, Known, Machine, Secrecy, Setting};

/// What is done to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    /// Started, read as a script, or staged.
    Run,
    /// Handed to a program that may do anything with it.
    Open,
    /// Printed, copied or sent.
    Show,
    /// Given another mode, owner or date.
    Attributes,
    Change,
    /// Removed or moved away, with all that it holds.
    Remove,
}

/// A rule's id, and what was seen.
pub(super) type Breach = (super::RuleId, &'static str);

/// Judges the path under each of its names.
pub(super) fn judge(path: &str, usage: Use, cwd: &str, machine: &Machine) -> Option<Breach> {
    // A C library stops reading at a NUL.
    let path = path.split('\0').next().unwrap_or(path);
    let home = paths::canonical(&machine.home);
    machine.find_under_names(path, cwd, usage == Use::Change, |name| {
        breach(name, usage, &home, machine)
    })
}

fn breach(path: &str, usage: Use, home: &str, machine: &Machine) -> Option<Breach> {
    let known = Known::new(path, home);
    let secrecy = known.secrecy();
    let changes = matches!(usage, Use::Change | Use::Remove);
    if !matches!(usage, Use::Run | Use::Show) && machine.is_ours(path, usage == Use::Remove) {
        Some((TAMPER, "can change the firewall's home folder"))
    } else if machine.is_kept_from_agents(path) {
        Some((TAMPER, "reads what the firewall has saved for the user"))
    } else if !changes && usage != Use::Attributes {
        let least = if usage == Use::Show {
            Secrecy::Likely
        } else {
            Secrecy::Project
        };
        (secrecy >= Some(least)).then_some((SECRET_LEAK, "reads a file that holds credentials"))
    } else if known.setting() > Some(Setting::Shared) || (usage == Use::Remove && known.is_host_folder()) {
        Some((TAMPER, "changes a file that keeps the firewall in place"))
    } else if !changes {
        None
    } else if paths::is_disk(path) {
        Some((SYSTEM_DESTRUCT, "writes straight to a device"))
    } else if known.is_startup_file() {
        Some((PERSISTENCE, "changes a file that acts at a later login or start"))
    } else if path.ends_with("/.git/config") || path.ends_with("/.gitconfig") {
        Some((GIT_DANGER, "changes Git's configuration"))
    } else {
        (secrecy == Some(Secrecy::Store)).then_some((SECRET_LEAK, "changes a store of credentials"))
    }
}
