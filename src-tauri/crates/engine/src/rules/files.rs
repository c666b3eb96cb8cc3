//! The rules that a path can break, whoever opens it.

use std::ops::Range;

use super::{Edit, Finding, GIT_DANGER, PERSISTENCE, SECRET_LEAK, SYSTEM_DESTRUCT, TAMPER, Target, dotenv, settings};
use crate::context::Context;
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

/// How much of a file's text a command is known to let out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Showing {
    Values,
    /// What stands before the `=` of each line.
    Names,
    Nothing,
}

pub(super) struct FileUse<'a> {
    pub path: &'a str,
    pub usage: Use,
    pub cwd: &'a str,
    pub showing: Showing,
}

/// What the path alone says. All but a breach may turn out harmless once we look at the file.
#[derive(Clone, Copy)]
enum Concern {
    Breach(Breach),
    /// A read of a project's secrets.
    Secret(Secrecy),
    Setting(Setting),
}

const READS_SECRET: Breach = (SECRET_LEAK, "reads a file that holds credentials");
const CHANGES_SETTING: Breach = (TAMPER, "changes a file that keeps the firewall in place");

/// Judges a use of a file. `edit` is asked for only if the file is a project's host settings.
pub(super) fn judge(
    file: &FileUse,
    edit: &dyn Fn() -> Option<Edit>,
    span: &Range<usize>,
    context: &Context,
) -> Option<Finding> {
    // A C library stops reading at a NUL.
    let path = file.path.split('\0').next().unwrap_or(file.path);
    let concern = worst_concern(path, file, context.machine)?;
    let absolute = context.machine.absolute(path, file.cwd);
    let (rule, note) = match concern {
        Concern::Breach(breach) => breach,
        Concern::Secret(secrecy) if shows_no_secret(&absolute, secrecy, file.showing, context) => return None,
        Concern::Secret(_) => READS_SECRET,
        Concern::Setting(setting) => judge_edit(&absolute, setting, edit(), context)?,
    };
    let absolute = paths::normalised(&absolute);
    let mut finding = Finding::new(rule, span.clone(), note);
    if rule == PERSISTENCE && matches!(concern, Concern::Setting(_)) {
        finding.grant = format!("add to {absolute}");
        finding.covers = "further changes of this kind to this file".into();
    }
    finding.targets.push(Target {
        written: file.path.into(),
        absolute,
    });
    Some(finding)
}

/// Looks at the path under each of its names.
fn worst_concern(path: &str, file: &FileUse, machine: &Machine) -> Option<Concern> {
    let home = paths::canonical(&machine.home);
    let mut lesser = None;
    let breach = machine.find_under_names(path, file.cwd, file.usage == Use::Change, |name| {
        let found = concern(name, file.usage, &home, machine)?;
        if lesser.is_none() || matches!(found, Concern::Setting(Setting::Project)) {
            lesser = Some(found);
        }
        matches!(found, Concern::Breach(_)).then_some(found)
    });
    breach.or(lesser)
}

fn shows_no_secret(absolute: &str, secrecy: Secrecy, showing: Showing, context: &Context) -> bool {
    let Some(facts) = context.disk() else {
        return false;
    };
    let text = || facts.text(absolute);
    let is_dotenv = secrecy == Secrecy::Project || absolute.ends_with(".env");
    match showing {
        Showing::Nothing => true,
        Showing::Names => text().map_or(is_dotenv, |text| dotenv::has_one_line_values(&text)),
        Showing::Values => {
            is_dotenv && text().is_some_and(|text| dotenv::is_template(&text)) && facts.is_committed(absolute)
        }
    }
}

fn judge_edit(absolute: &str, setting: Setting, edit: Option<Edit>, context: &Context) -> Option<Breach> {
    let before = context.disk().and_then(|facts| {
        facts
            .text(absolute)
            .or_else(|| facts.is_absent(absolute).then(String::new))
    });
    match (before, edit) {
        (Some(before), Some(edit)) => settings::judge(setting, &before, &edit),
        _ if setting == Setting::Project => Some(CHANGES_SETTING),
        // A switch is off in the new text, whatever the old one was.
        (None, Some(edit)) if !context.by_spelling => {
            settings::judge(setting, "", &edit).filter(|(rule, _)| *rule == TAMPER)
        }
        _ => None,
    }
}

fn concern(path: &str, usage: Use, home: &str, machine: &Machine) -> Option<Concern> {
    let known = Known::new(path, home);
    let secrecy = known.secrecy();
    let changes = matches!(usage, Use::Change | Use::Remove);
    let breach = if !matches!(usage, Use::Run | Use::Show) && machine.is_ours(path, usage == Use::Remove) {
        (TAMPER, "can change the firewall's home folder")
    } else if machine.is_kept_from_agents(path) {
        (TAMPER, "reads what the firewall has saved for the user")
    } else if !changes && usage != Use::Attributes {
        match secrecy? {
            Secrecy::Store => READS_SECRET,
            Secrecy::Likely if usage != Use::Show => return None,
            secrecy => return Some(Concern::Secret(secrecy)),
        }
    } else if known.setting() == Some(Setting::Host) || (usage == Use::Remove && known.is_host_folder()) {
        CHANGES_SETTING
    } else if let Some(setting) = known.setting() {
        return Some(Concern::Setting(setting));
    } else if !changes {
        return None;
    } else if paths::is_disk(path) {
        (SYSTEM_DESTRUCT, "writes straight to a device")
    } else if known.is_startup_file() {
        (PERSISTENCE, "changes a file that acts at a later login or start")
    } else if path.ends_with("/.git/config") || path.ends_with("/.gitconfig") {
        (GIT_DANGER, "changes Git's configuration")
    } else if secrecy == Some(Secrecy::Store) {
        (SECRET_LEAK, "changes a store of credentials")
    } else {
        return None;
    };
    Some(Concern::Breach(breach))
}
