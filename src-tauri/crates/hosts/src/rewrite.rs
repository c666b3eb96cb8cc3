//! Protects and unprotects the text of one file.

use serde_json::json;

use crate::discover::ConfigFile;
use crate::document::{ConfigText, Edit, Node, quote};
use crate::draft::Draft;
use crate::entry::{Entry, Target, entries};
use crate::routing::{Records, Routing, spelling};
use crate::wrapper::{self, Launcher, SHELL_SERVER, Wrapper, Wrapping};
use crate::{FileProblem, HostSelection, Hosts, ServerStatus};

/// How an `args` that we added starts. The space tells it from a list that was there but empty.
const ADDED_ARGS: &str = "[ \"wrap\"";

type Step = Option<(&'static str, Vec<Edit>)>;

impl Hosts {
    pub(crate) fn protect_servers(
        &self,
        file: &ConfigFile,
        selection: &HostSelection,
        records: &mut Records,
        draft: &mut Draft,
    ) -> Result<(), FileProblem> {
        each_entry(file, selection, draft, |document, entry| match &entry.target {
            _ if entry.obstacle.is_some() => None,
            Target::Local {
                command,
                args,
                launcher,
            } => self.wrap(file, document, entry, command, *args, launcher),
            Target::Remote { url } => {
                let verb = match (self.status(entry, records).0, self.routing(records, document.word(url))) {
                    (ServerStatus::Unprotected, Routing::Direct) => "route",
                    (_, Routing::Go { .. }) => "take over",
                    (_, Routing::Ours { works: false, .. }) => "repair",
                    _ => return None,
                };
                records
                    .can_route
                    .then(|| (verb, vec![self.route(records, file.host.id, document, entry, url)]))
            }
            Target::Unknown => None,
        })
    }

    fn wrap(
        &self,
        file: &ConfigFile,
        document: &ConfigText,
        entry: &Entry<'_>,
        command: &Node,
        args: Option<&Node>,
        launcher: &Launcher,
    ) -> Step {
        let ours = |flags: &[String]| {
            let words = wrapper::arguments(file.host.id, &entry.wanted_label, self.home_flag(entry.moves_home()), flags);
            words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(", ")
        };
        let program = document.word(command);
        let wanted = &self.options.wrap_args;
        let mut edits = vec![Edit::replace(command.span.clone(), quote(&self.program()))];
        let wrapping = match launcher {
            Launcher::Bare => {
                let literals = format!("{}, {}", ours(wanted), document.literal(command));
                match args {
                    Some(args) => edits.push(document.prepend(args, &literals)),
                    None => edits.extend(document.add_field(entry.holder, command, "args", &format!("[ {literals} ]"))),
                }
                return Some(("wrap", edits));
            }
            Launcher::Shell => {
                if entry.name != SHELL_SERVER || program == self.program() {
                    return None;
                }
                edits.push(Edit::replace(
                    args?.span.clone(),
                    json!(self.shell_args(file)).to_string(),
                ));
                return Some(("repair", edits));
            }
            Launcher::Wrapped(wrapping) => wrapping,
        };
        let has_wanted = entry.label == entry.wanted_label && (wanted.is_empty() || wrapping.flags.as_ref() == Some(wanted));
        let verb = match wrapping.by {
            Wrapper::UserWritten | Wrapper::TakenOver => return None,
            Wrapper::Protect if has_wanted && self.owns(program.as_ref(), wrapping) => return None,
            Wrapper::Protect => "repair",
            Wrapper::Go => "take over",
        };
        // With flags that only the Go command line has, the program's path is all that changes.
        if let Some(flags) = &wrapping.flags {
            let items = args?.items();
            let span = items[0].start..items[wrapping.separator].span.end;
            edits.push(Edit::replace(
                span,
                ours(if wanted.is_empty() { flags } else { wanted }),
            ));
        }
        Some((verb, edits))
    }

    pub(crate) fn unprotect_servers(
        &self,
        file: &ConfigFile,
        selection: &HostSelection,
        records: &Records,
        draft: &mut Draft,
    ) -> Result<(), FileProblem> {
        let go_too = self.options.unwrap_go;
        each_entry(file, selection, draft, |document, entry| match &entry.target {
            Target::Local {
                command,
                args,
                launcher: Launcher::Wrapped(wrapping),
            } if wrapping.is_by_protect() || go_too => {
                Some(("unwrap", unwrap(document, entry, command, (*args)?, wrapping)))
            }
            Target::Remote { url } => {
                let routing = self.routing(records, document.word(url));
                let (id, upstream) = routing
                    .route()
                    .filter(|_| go_too || matches!(routing, Routing::Ours { .. }))?;
                Some((
                    "unroute",
                    vec![Edit::replace(url.span.clone(), spelling(records, entry, id, upstream))],
                ))
            }
            _ => None,
        })
    }

    fn shell_args(&self, file: &ConfigFile) -> Vec<String> {
        let home = self
            .home_flag(false)
            .into_iter()
            .flat_map(|home| ["--home".into(), home]);
        ["shell", "--host", file.host.id]
            .map(String::from)
            .into_iter()
            .chain(home)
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

    /// Whether protect has left anything in this text.
    pub(crate) fn has_traces(&self, file: &ConfigFile, document: &ConfigText, records: &Records) -> bool {
        let is_ours = |entry: &Entry<'_>| match &entry.target {
            Target::Local {
                launcher: Launcher::Wrapped(wrapping),
                ..
            } => wrapping.is_by_protect(),
            Target::Remote { url } => {
                matches!(
                    self.routing(records, document.word(url)),
                    Routing::Ours { .. } | Routing::Lost
                )
            }
            _ => is_registered_shell(entry),
        };
        entries(file, document).iter().any(is_ours)
            || file.hook().is_some_and(|hook| crate::hooks::has_hook(hook, document))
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

fn is_registered_shell(entry: &Entry<'_>) -> bool {
    entry.name == SHELL_SERVER
        && matches!(
            entry.target,
            Target::Local {
                launcher: Launcher::Shell,
                ..
            }
        )
}

fn unwrap(document: &ConfigText, entry: &Entry<'_>, command: &Node, args: &Node, wrapping: &Wrapping) -> Vec<Edit> {
    let program = wrapping.separator + 1;
    let was_added = args.children.len() == program + 1 && document.literal(args).starts_with(ADDED_ARGS);
    let whole_field = was_added
        .then(|| document.remove_field(entry.holder, command, args))
        .flatten();
    let mut edits = vec![Edit::replace(
        command.span.clone(),
        document.literal(&args.children[program]),
    )];
    edits.extend(whole_field.unwrap_or_else(|| document.remove_through(args, program)));
    edits
}

fn each_entry(
    file: &ConfigFile,
    selection: &HostSelection,
    draft: &mut Draft,
    mut step: impl FnMut(&ConfigText, &Entry<'_>) -> Step,
) -> Result<(), FileProblem> {
    let mut edits = Vec::new();
    for entry in entries(file, &draft.document)
        .iter()
        .filter(|entry| selection.has_entry(entry))
    {
        if let Some((verb, more)) = step(&draft.document, entry) {
            draft.summary.push(format!("{verb} {}", entry.label));
            edits.extend(more);
        }
    }
    draft.document.edit(edits)
}
