//! Chooses the backup to go back to, and works out what going back does.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use url::Url;

use crate::backup::Stored;
use crate::discover::{ConfigFile, target};
use crate::document::{ConfigText, Edit};
use crate::entry::{Target, entries};
use crate::ledger::RouteNote;
use crate::plan::Revision;
use crate::routing::Records;
use crate::{Backup, FileProblem, Hosts, disk};

impl Hosts {
    /// A file's backups, newest first. The file itself may be gone.
    pub fn backups(&self, path: &Path) -> Vec<Backup> {
        let records = self.records();
        let files = self.discover(&records.ledger).files;
        let Some(file) = files.iter().find(|file| target(&file.path) == target(path)) else {
            return Vec::new();
        };
        let describe = |stored: Stored| Backup {
            taken: format!("{}Z", stored.taken),
            before_protection: self.is_before_protection(file, &stored, &records),
            path: stored.path,
        };
        self.stored_backups(&file.path).into_iter().map(describe).collect()
    }

    pub(crate) fn is_backup_of(&self, path: &Path, file: &ConfigFile) -> bool {
        let stored = self.stored_backups(&file.path);
        stored.iter().any(|stored| target(&stored.path) == target(path))
    }

    pub(crate) fn is_before_protection(&self, file: &ConfigFile, backup: &Stored, records: &Records) -> bool {
        backup.by_protect && self.holds_nothing_of_ours(file, &backup.path, records)
    }

    fn holds_nothing_of_ours(&self, file: &ConfigFile, backup: &Path, records: &Records) -> bool {
        let document = disk::read(backup).and_then(|bytes| disk::parse(&file.path, bytes.as_deref()));
        document.is_ok_and(|document| {
            !self.has_traces(file, &document, records) && stranded_urls(file, &document, records).is_empty()
        })
    }

    /// Records a backup that protect has just taken, if it is from before protection.
    pub(crate) fn note_original(&self, file: &ConfigFile, backup: &Path, records: &mut Records) {
        if self.holds_nothing_of_ours(file, backup, records) {
            let name = backup.file_name().unwrap_or_default().to_string_lossy();
            records.ledger.originals.insert(file.path.clone(), name.into_owned());
        }
    }

    /// The latest backup from before protection: the one that we recorded as such, or else by date.
    pub(crate) fn original(&self, file: &ConfigFile, records: &Records) -> Option<PathBuf> {
        let recorded = records.ledger.originals.get(&file.path);
        let mut stored = self.stored_backups(&file.path);
        stored.sort_by_key(|backup| !recorded.is_some_and(|name| backup.path.ends_with(name)));
        let original = stored
            .into_iter()
            .find(|backup| self.is_before_protection(file, backup, records));
        original.map(|backup| backup.path)
    }

    /// None if the file is as in the backup already.
    pub(crate) fn restored(
        &self,
        file: &ConfigFile,
        records: &Records,
        before: Option<Vec<u8>>,
        backup: &Path,
    ) -> Result<Option<Revision>, FileProblem> {
        let mut after = disk::read(backup)?.ok_or_else(|| FileProblem::new(backup, "this backup is gone"))?;
        let mut revision = Revision::default();
        let name = backup.file_name().unwrap_or_default();
        revision.summary.push(format!("restore {}", name.display()));
        if let Ok(mut document) = disk::parse(&file.path, Some(&after)) {
            let (names, edits): (Vec<_>, Vec<_>) = stranded_urls(file, &document, records).into_iter().unzip();
            document.edit(edits)?;
            let steps = names.iter().map(|name| format!("give {name} its own address back"));
            revision.summary.extend(steps);
            // What a damaged file holds is not known.
            if let Ok(today) = disk::parse(&file.path, before.as_deref()) {
                let now = server_names(file, &today);
                let then = server_names(file, &document);
                revision.revived = then.difference(&now).cloned().collect();
                revision.dropped = now.difference(&then).cloned().collect();
            }
            after = document.text.into_bytes();
        }
        revision.before = before;
        revision.after = Some(after);
        Ok((revision.before != revision.after).then_some(revision))
    }
}

fn server_names(file: &ConfigFile, document: &ConfigText) -> BTreeSet<String> {
    let entries = entries(file, document);
    let names = entries.iter().map(|entry| match entry.project {
        Some(project) => format!("{} (in {project})", entry.name),
        None => entry.name.into(),
    });
    names.collect()
}

/// The servers of a backup that point at an address where our proxy once was, each with the edit that mends it.
fn stranded_urls(file: &ConfigFile, backup: &ConfigText, records: &Records) -> Vec<(String, Edit)> {
    let mut stranded = Vec::new();
    for entry in entries(file, backup) {
        let Target::Remote { url } = entry.target else {
            continue;
        };
        let mut notes = records.ledger.routes.values();
        if let Some(note) = notes.find(|note| note.server == entry.id && is_earlier_address(note, backup.word(url))) {
            stranded.push((entry.name.into(), Edit::replace(url.span.clone(), &note.literal)));
        }
    }
    stranded
}

/// The first release kept only a route's latest address, so an earlier one is told by its path.
fn is_earlier_address(note: &RouteNote, url: &str) -> bool {
    let path = |url: &str| Url::parse(url).ok().map(|url| url.path().to_owned());
    let has_our_path = path(url) == path(&note.local) && path(url) != path(&note.upstream);
    url != note.local && url.starts_with("http://") && has_our_path
}
