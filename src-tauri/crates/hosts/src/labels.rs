//! Gives different servers of one host different labels, as pins, grants and status go by host and label.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::discover::ConfigFile;
use crate::document::ConfigText;
use crate::entry::entries;
use crate::ledger::Ledger;
use crate::{FileScope, wrapper};

/// Entries are one server if they start the same thing, for the same project or for none.
#[derive(Clone, PartialEq)]
struct Identity {
    project: Option<PathBuf>,
    target: Vec<String>,
}

struct Candidate {
    /// The index of its file.
    file: usize,
    host: &'static str,
    id: String,
    name: String,
    /// The label that it has gone by, and would rather keep.
    earlier: Option<String>,
    /// Who chooses first: the lowest.
    rank: (bool, bool, bool),
    identity: Identity,
}

/// Fills in the `labels` of each file. The user's `db` stays `db`, and a project's beside it is `db@PROJECT`.
pub(crate) fn assign(files: &mut [ConfigFile], documents: &[Option<ConfigText>], ledger: &Ledger) {
    let mut candidates: Vec<_> = files
        .iter()
        .zip(documents)
        .enumerate()
        .filter(|(_, (file, _))| file.scope != FileScope::Managed)
        .filter_map(|(index, (file, document))| Some(candidates(index, file, document.as_ref()?, ledger)))
        .flatten()
        .collect();
    candidates.sort_by_key(|candidate| candidate.rank);
    let mut taken = HashMap::new();
    for candidate in candidates {
        let mut claim = |label: &String| {
            let holder = taken.entry((candidate.host, label.clone()));
            *holder.or_insert_with(|| candidate.identity.clone()) == candidate.identity
        };
        let label = candidate.choices().find(&mut claim).unwrap_or_default();
        files[candidate.file].labels.insert(candidate.id, label);
    }
}

fn candidates(index: usize, file: &ConfigFile, document: &ConfigText, ledger: &Ledger) -> Vec<Candidate> {
    let mut found = Vec::new();
    for entry in entries(file, document) {
        let project = entry.project_folder().map(PathBuf::from);
        let recorded = ledger.labels.get(&entry.id).map(String::as_str);
        let earlier = entry.own_name().or(recorded);
        found.push(Candidate {
            file: index,
            host: file.host.id,
            id: entry.id.clone(),
            name: wrapper::inert(entry.name),
            earlier: earlier.map(Into::into),
            rank: (earlier.is_none(), earlier != recorded, project.is_some()),
            identity: Identity {
                project,
                target: entry.identity().into_iter().map(Into::into).collect(),
            },
        });
    }
    found
}

impl Candidate {
    fn choices(&self) -> impl Iterator<Item = String> + use<> {
        let folder = self
            .identity
            .project
            .as_deref()
            .map_or_else(|| "user".into(), folder_name);
        let qualified = format!("{}@{folder}", self.name);
        let first = [self.earlier.clone(), Some(self.name.clone()), Some(qualified.clone())];
        let numbered = (2..).map(move |number| format!("{qualified}-{number}"));
        first.into_iter().flatten().chain(numbered)
    }
}

/// The path may be another system's, in a file that was copied from there.
fn folder_name(project: &Path) -> String {
    let path = project.to_string_lossy();
    let name = path.rsplit(['/', '\\']).find(|name| !name.is_empty());
    wrapper::inert(name.unwrap_or("root")).replace('@', "_")
}
