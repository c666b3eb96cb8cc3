//! Protects and unprotects the local servers of one file.

use crate::discover::ConfigFile;
use crate::document::{ConfigText, Edit, quote};
use crate::draft::Draft;
use crate::entry::{Entry, Local, Target, entries};
use crate::routing::{Records, Routing};
use crate::shell_server::is_registered_shell;
use crate::wrapper::{self, Launcher, Wrapper, Wrapping};
use crate::{FileProblem, HostSelection, Hosts, ServerStatus};

/// How an `args` that we added starts. The space tells it from a list that was there but empty.
const ADDED_ARGS: &str = "[ \"wrap\"";

/// The verb for the summary, and the edits. None leaves the entry alone.
pub(crate) type Step = Option<(&'static str, Vec<Edit>)>;

impl Hosts {
    pub(crate) fn protect_local_servers(
        &self,
        file: &ConfigFile,
        selection: &HostSelection,
        records: &mut Records,
        draft: &mut Draft,
    ) -> Result<(), FileProblem> {
        each_local_entry(file, selection, draft, |entry, local| {
            let status = self.status(entry, records);
            match &local.launcher {
                Launcher::Wrapped(wrapping) if status.must_hand_back => {
                    Some(("hand back", unwrap(entry, local, wrapping)?))
                }
                Launcher::Wrapped(wrapping) if wrapping.by != Wrapper::Go => self.rewrap(entry, local, wrapping),
                Launcher::Shell(_) => self.repair_shell(entry, local),
                _ if status.status != ServerStatus::Unprotected => None,
                Launcher::Wrapped(by_go) => self.rewrap(entry, local, by_go),
                Launcher::Bare => {
                    records.ledger.note_protected(entry);
                    Some(("wrap", self.wrap(entry, local)))
                }
            }
        })
    }

    /// Our arguments up to and including `--`, as literals.
    fn wrap_literals(&self, entry: &Entry<'_>, flags: &[String]) -> String {
        let home = self.home_flag(entry.moves_home());
        let own = wrapper::arguments("wrap", entry.file.host.id, &entry.wanted_label, home);
        let words = own.iter().chain(flags).map(String::as_str).chain(["--"]);
        words.map(quote).collect::<Vec<_>>().join(", ")
    }

    fn wrap(&self, entry: &Entry<'_>, local: &Local<'_>) -> Vec<Edit> {
        let document = entry.document;
        let program = quote(&self.program());
        let ours = self.wrap_literals(entry, &self.options.wrap_args);
        if let Some(list) = local.list.filter(|_| entry.file.host.fields.command_is_list) {
            return vec![document.prepend(list, &format!("{program}, {ours}"))];
        }
        let literals = format!("{ours}, {}", document.literal(local.command));
        let mut edits = vec![Edit::replace(local.command.span.clone(), program)];
        match local.list {
            Some(args) => edits.push(document.prepend(args, &literals)),
            None => edits.extend(document.add_field(entry.holder, local.command, "args", &format!("[ {literals} ]"))),
        }
        edits
    }

    fn rewrap(&self, entry: &Entry<'_>, local: &Local<'_>, wrapping: &Wrapping) -> Step {
        let wanted = &self.options.wrap_args;
        let is_current = self.owns(entry, local.command.text()?.as_ref(), wrapping.home.as_deref())
            && entry.label == entry.wanted_label
            && (wanted.is_empty() || wrapping.flags.as_ref() == Some(wanted));
        let verb = match wrapping.by {
            Wrapper::UserWritten | Wrapper::TakenOver => return None,
            Wrapper::Protect if is_current => return None,
            Wrapper::Protect => "repair",
            Wrapper::Go => "take over",
        };
        let mut edits = vec![Edit::replace(local.command.span.clone(), quote(&self.program()))];
        // With flags that only the Go command line has, the program's path is all that changes.
        if let Some(flags) = &wrapping.flags {
            let span = local.args.first()?.start..local.args.get(wrapping.separator)?.span.end;
            let flags = if wanted.is_empty() { flags } else { wanted };
            edits.push(Edit::replace(span, self.wrap_literals(entry, flags)));
        }
        Some((verb, edits))
    }

    pub(crate) fn unprotect_local_servers(
        &self,
        file: &ConfigFile,
        selection: &HostSelection,
        draft: &mut Draft,
    ) -> Result<(), FileProblem> {
        each_local_entry(file, selection, draft, |entry, local| match &local.launcher {
            Launcher::Wrapped(wrapping) if wrapping.is_by_protect() || self.options.unwrap_go => {
                Some(("unwrap", unwrap(entry, local, wrapping)?))
            }
            _ => None,
        })
    }

    /// Whether protect has left anything in this text.
    pub(crate) fn has_traces(&self, file: &ConfigFile, document: &ConfigText, records: &Records) -> bool {
        let is_ours = |entry: &Entry<'_>| {
            let routing = self.routing_of(entry, records);
            entry.is_rewritten(&routing) || routing == Routing::Lost || is_registered_shell(entry)
        };
        entries(file, document).iter().any(is_ours)
            || file.hook().is_some_and(|hook| crate::hooks::has_hook(hook, document))
    }
}

fn unwrap(entry: &Entry<'_>, local: &Local<'_>, wrapping: &Wrapping) -> Option<Vec<Edit>> {
    let document = entry.document;
    let list = local.list?;
    if entry.file.host.fields.command_is_list {
        return Some(document.remove_through(list, wrapping.separator + 1));
    }
    let program = wrapping.separator + 1;
    let was_added = local.args.len() == program + 1 && document.literal(list).starts_with(ADDED_ARGS);
    let whole_field = was_added
        .then(|| document.remove_field(entry.holder, local.command, list))
        .flatten();
    let own_program = document.literal(local.args.get(program)?);
    let mut edits = vec![Edit::replace(local.command.span.clone(), own_program)];
    edits.extend(whole_field.unwrap_or_else(|| document.remove_through(list, program)));
    Some(edits)
}

fn each_local_entry(
    file: &ConfigFile,
    selection: &HostSelection,
    draft: &mut Draft,
    mut step: impl FnMut(&Entry<'_>, &Local<'_>) -> Step,
) -> Result<(), FileProblem> {
    let mut edits = Vec::new();
    for entry in entries(file, &draft.document)
        .iter()
        .filter(|entry| selection.has_entry(entry))
    {
        if let Target::Local(local) = &entry.target
            && let Some((verb, more)) = step(entry, local)
        {
            draft.summary.push(format!("{verb} {}", entry.label));
            edits.extend(more);
        }
    }
    draft.document.edit(edits)
}
