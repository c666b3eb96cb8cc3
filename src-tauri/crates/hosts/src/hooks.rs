//! Registers our hooks beside the user's own, and says whether the host will run them.

use serde_json::{Value, json};

use crate::binary::is_executable;
use crate::document::{ConfigText, Node, quote};
use crate::draft::Draft;
use crate::host::Hook;
use crate::ledger::Before;
use crate::{FileProblem, HookReport, HookStatus, Hosts, Platform, Protection, disk, wrapper};

impl Hosts {
    pub(crate) fn install_hook(&self, hook: &Hook, draft: &mut Draft) -> Result<(), FileProblem> {
        let missing: Vec<_> = hook
            .events
            .iter()
            .filter(|event| self.position(hook, &draft.document, event).is_none())
            .collect();
        if missing.is_empty() {
            return Ok(());
        }
        if hook.versioned && draft.document.at(&["version"]).is_none() {
            draft.add(&[], Some("version"), &json!(1))?;
            draft.notes.insert("version".into(), Before::Absent);
        } else if !has_hook(hook, &draft.document) {
            draft.notes.remove("version");
        }
        for (event, template) in missing {
            // Ours goes last, as a host may tie its trust in the other hooks to their places.
            draft.add(&["hooks", event], None, &self.hook_entry(hook, template))?;
            while draft.remove(&["hooks", event], |list| find_ours(hook, list, 1))? {}
        }
        draft.summary.push("install the hook".into());
        Ok(())
    }

    /// Where our entry stands in the event's list, if it is there exactly as we write it.
    fn position(&self, hook: &Hook, document: &ConfigText, (event, template): &(&str, &str)) -> Option<usize> {
        let expected = self.hook_entry(hook, template);
        document
            .at(&["hooks", event])?
            .items()
            .iter()
            .position(|item| document.equals(item, &expected))
    }

    fn hook_entry(&self, hook: &Hook, template: &str) -> Value {
        let mut words = vec![self.program(), "hook".into(), hook.dialect.into()];
        words.extend(wrapper::home_arguments(self.home_flag(false)));
        let lines = CommandLines::new(self.system.platform, words);
        let filled = [
            ("POSIX", &lines.posix),
            ("POWERSHELL", &lines.powershell),
            ("NATIVE", &lines.native),
            ("COMMAND", &lines.any),
        ]
        .iter()
        .fold(template.to_owned(), |text, (name, line)| {
            text.replace(&format!("\"${name}\""), &quote(line))
        });
        serde_json::from_str(&filled).unwrap_or_default()
    }

    pub(crate) fn hook_report(&self, hook: &Hook) -> Option<HookReport> {
        let path = self.system.paths(hook.place).into_iter().next()?;
        let missing = |todo| (HookStatus::Missing, Protection::Unprotected, todo);
        let (status, state, todo) = match disk::document(&path) {
            Ok(document) if has_hook(hook, &document) => self.hook_status(hook, &document),
            Ok(_) => missing(None),
            Err(problem) => missing(Some(format!("Fix {problem}"))),
        };
        Some(HookReport {
            path,
            status,
            state,
            note: None,
            covers: Vec::new(),
            gaps: Vec::new(),
            not_in: Vec::new(),
            todo,
        })
    }

    fn hook_status(&self, hook: &Hook, document: &ConfigText) -> (HookStatus, Protection, Option<String>) {
        let found = hook
            .events
            .iter()
            .map_while(|event| self.position(hook, document, event));
        let positions: Vec<_> = found.collect();
        let is_whole = positions.len() == hook.events.len();
        // The first event is always the one before a tool, and the last one that the first release did not use.
        let is_installed = |(event, _): &(&str, &str)| has_entry(hook, document, event);
        let is_outdated = !positions.is_empty() && !hook.events.last().is_some_and(is_installed);
        if !(is_whole || is_outdated) || !is_executable(&self.home.stable_binary()) {
            return (
                HookStatus::Broken,
                Protection::Failing,
                Some("The hook was changed, or its program cannot be run. Protect again.".into()),
            );
        }
        match self.hook_stopped(hook, document, &positions) {
            Some((state, todo)) => (HookStatus::NeedsUser, state, Some(todo)),
            None if is_whole => (HookStatus::Active, Protection::Protected, None),
            None => (
                HookStatus::Outdated,
                Protection::Partial,
                Some("Its results are not inspected or masked yet. Open the app, or protect again.".into()),
            ),
        }
    }
}

pub(crate) fn remove_hook(hook: &Hook, draft: &mut Draft) -> Result<(), FileProblem> {
    if !has_hook(hook, &draft.document) {
        return Ok(());
    }
    // A file that came from another machine has no notes, and what is then left empty was made for us.
    let has_other_settings = draft.document.root.as_ref().is_some_and(|root| root.fields().len() > 1);
    if has_other_settings && !hook.versioned {
        draft.notes.entry("hooks".into()).or_insert(Before::Absent);
    }
    for (event, _) in hook.events.iter().rev() {
        draft.notes.entry(format!("hooks/{event}")).or_insert(Before::Absent);
        while draft.remove(&["hooks", event], |list| find_ours(hook, list, 0))? {}
    }
    // Hooks that the user has since put into a file of our making still need its version.
    let made = |key: &str| draft.notes.get(key) == Some(&Before::Absent);
    if made("version") && !(made("hooks") && draft.document.at(&["hooks"]).is_some()) {
        draft.remove(&[], |root| Some((root, root.get("version")?)))?;
    }
    draft.summary.push("remove the hook".into());
    Ok(())
}

pub(crate) fn has_hook(hook: &Hook, document: &ConfigText) -> bool {
    hook.events.iter().any(|(event, _)| has_entry(hook, document, event))
}

fn has_entry(hook: &Hook, document: &ConfigText, event: &str) -> bool {
    let list = document.at(&["hooks", event]);
    list.and_then(|list| find_ours(hook, list, 0)).is_some()
}

/// An entry of ours with its parent, ignoring the last `spared` items. In a group that also holds the user's
/// handlers, it is only our handler.
fn find_ours<'a>(hook: &Hook, list: &'a Node, spared: usize) -> Option<(&'a Node, &'a Node)> {
    let call = format!(" hook {}", hook.dialect);
    let is_ours = |handler: &&Node| {
        let line = handler
            .text_at("command")
            .or(handler.text_at("bash"))
            .unwrap_or_default();
        let is_stable_copy =
            wrapper::is_stable_copy(line) || (line.contains("/bin/agent-firewall") && line.contains(" --home "));
        is_stable_copy && line.contains(&call)
    };
    list.items()
        .iter()
        .rev()
        .skip(spared)
        .find_map(|item| match item.get("hooks") {
            Some(group) if group.items().len() > 1 => Some((group, group.items().iter().find(is_ours)?)),
            Some(group) => group.items().iter().find(is_ours).map(|_| (list, item)),
            None => is_ours(&item).then_some((list, item)),
        })
}

/// One command, spelt for each shell that a host may hand it to.
struct CommandLines {
    posix: String,
    powershell: String,
    native: String,
    /// On Windows, it also works in cmd.exe and Git Bash.
    any: String,
}

impl CommandLines {
    fn new(platform: Platform, mut words: Vec<String>) -> Self {
        if platform == Platform::Windows {
            // Git Bash eats backslashes, and Windows takes either slash.
            words.iter_mut().for_each(|word| *word = word.replace('\\', "/"));
        }
        let is_plain = |word: &String| word.chars().all(|c| c.is_ascii_alphanumeric() || "/:._-".contains(c));
        let spell = |quote: &str| {
            let spelt = words.iter().map(|word| {
                if is_plain(word) {
                    word.clone()
                } else {
                    format!("'{}'", word.replace('\'', quote))
                }
            });
            spelt.collect::<Vec<_>>().join(" ")
        };
        let posix = spell(r"'\''");
        let powershell = format!("& {}", spell("''"));
        let (native, any) = match platform {
            Platform::Windows if words.iter().all(is_plain) => (powershell.clone(), posix.clone()),
            Platform::Windows => (
                powershell.clone(),
                format!("powershell -NoProfile -Command \"{powershell}\""),
            ),
            Platform::Linux | Platform::Mac => (posix.clone(), posix.clone()),
        };
        Self {
            posix,
            powershell,
            native,
            any,
        }
    }
}
