//! Registers our `shell` server in a host that has no hooks.

use serde_json::json;

use crate::discover::ConfigFile;
use crate::document::{Edit, quote};
use crate::draft::Draft;
use crate::entry::{Entry, Local, entries};
use crate::rewrite::Step;
use crate::wrapper::{self, Launcher};
use crate::{FileProblem, HostSelection, Hosts};

/// The key under which we register it.
pub(crate) const SHELL_SERVER: &str = "agent-firewall-shell";

impl Hosts {
    pub(crate) fn repair_shell(&self, entry: &Entry<'_>, local: &Local<'_>) -> Step {
        let is_registered = entry.name == SHELL_SERVER && !entry.file.host.fields.command_is_list;
        let args = local
            .list
            .filter(|_| is_registered && local.command.text() != Some(&self.program()))?;
        let words = [self.shell_args(entry.file), entry.own_flags().to_vec()].concat();
        let edits = vec![
            Edit::replace(local.command.span.clone(), quote(&self.program())),
            Edit::replace(args.span.clone(), json!(words).to_string()),
        ];
        Some(("repair", edits))
    }

    fn shell_args(&self, file: &ConfigFile) -> Vec<String> {
        let own = ["shell", "--host", file.host.id].map(String::from);
        own.into_iter()
            .chain(wrapper::home_arguments(self.home_flag(false)))
            .collect()
    }

    pub(crate) fn register_shell(&self, file: &ConfigFile, draft: &mut Draft) -> Result<(), FileProblem> {
        let Some(section) = file.sections.first() else {
            return Ok(());
        };
        if draft
            .document
            .at(section)
            .and_then(|servers| servers.get(SHELL_SERVER))
            .is_none()
        {
            draft.add(
                section,
                Some(SHELL_SERVER),
                &json!({"command": self.program(), "args": self.shell_args(file)}),
            )?;
            draft.summary.push(format!("add {SHELL_SERVER}"));
        }
        Ok(())
    }
}

pub(crate) fn unregister_shell(
    file: &ConfigFile,
    selection: &HostSelection,
    draft: &mut Draft,
) -> Result<(), FileProblem> {
    let is_chosen = |entry: &Entry<'_>| is_registered_shell(entry) && selection.has_server(&entry.id);
    if let Some(section) = file.sections.first()
        && file.host.hook.is_none()
        && entries(file, &draft.document).iter().any(is_chosen)
        && draft.remove(section, |servers| Some((servers, servers.get(SHELL_SERVER)?)))?
    {
        draft.summary.push(format!("remove {SHELL_SERVER}"));
    }
    Ok(())
}

pub(crate) fn is_registered_shell(entry: &Entry<'_>) -> bool {
    entry.name == SHELL_SERVER && matches!(entry.launcher(), Some(Launcher::Shell(_)))
}
