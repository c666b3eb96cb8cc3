//! Carries an operation out. The program, the notes, the routes and the backup are on disk before the file that needs
//! them, and each file is replaced in one step, so a run that is killed leaves every server working.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use af_store::{RouteOrigin, Routes};

use crate::backup::is_in_work_tree;
use crate::discover::{ConfigFile, Found};
use crate::entry::entries;
use crate::ledger::Ledger;
use crate::plan::Revision;
use crate::routing::{Records, Routing};
use crate::{FileChange, FileProblem, HostOperation, HostOutcome, Hosts, binary, disk};

const ATTEMPTS: usize = 3;

impl Hosts {
    /// A file that fails is left alone, and the others proceed.
    pub fn apply(&self, operation: &HostOperation) -> HostOutcome {
        self.try_apply(operation).unwrap_or_else(HostOutcome::failed)
    }

    fn try_apply(&self, operation: &HostOperation) -> Result<HostOutcome, FileProblem> {
        let lock = match crate::lock(&self.home) {
            Err(problem) if operation.protects() => return Err(problem),
            // A home folder that cannot be written must not keep anyone from getting their configs back.
            lock => lock.ok(),
        };
        self.check_ledger(operation)?;
        if operation.protects() {
            self.ensure_binary()?;
        }
        let (mut records, found, mut outcome) = self.prepare(operation);
        outcome.errors.extend(self.ask_network(operation, &found, &mut records));
        for file in found.files.iter().filter(|file| operation.touches(file)) {
            match self.apply_to(operation, &found, file, &mut records) {
                Ok(change) => outcome.changes.extend(change),
                Err(problem) => outcome.errors.push(problem),
            }
        }
        if operation.protects() && Ledger::load(&self.ledger_file()).is_ok_and(|saved| saved != records.ledger) {
            outcome.errors.extend(records.ledger.save(&self.ledger_file()).err());
        }
        if lock.is_some() {
            outcome.errors.extend(self.tidy_backups_of(&found, &records));
        }
        if !operation.protects() && !outcome.changes.is_empty() {
            outcome.errors.extend(self.tidy_routes(&found, &records).err());
        }
        Ok(outcome)
    }

    fn ensure_binary(&self) -> Result<(), FileProblem> {
        let stable = self.home.stable_binary();
        match &self.options.binary {
            Some(source) => binary::install(&self.home, source).map(drop),
            None if stable.is_file() => Ok(()),
            None => Err(FileProblem::new(stable, "the firewall's program is not installed here")),
        }
    }

    fn apply_to(
        &self,
        operation: &HostOperation,
        found: &Found,
        file: &ConfigFile,
        records: &mut Records,
    ) -> Result<Option<FileChange>, FileProblem> {
        for _ in 0..ATTEMPTS {
            let mut revised = records.clone();
            let Some(revision) = self.revise(operation, found, file, &mut revised)? else {
                return Ok(None);
            };
            if file
                .path
                .metadata()
                .is_ok_and(|metadata| metadata.permissions().readonly())
            {
                return Err(FileProblem::new(
                    &file.path,
                    "it is read-only; make it writable, or change it where it is made",
                ));
            }
            if operation.protects() {
                revised.ledger.folders.extend(missing_folders(&file.path));
                revised.ledger.save(&self.ledger_file())?;
                self.save_routes(&records.routes, &revised.routes)?;
            }
            *records = revised;
            if let Some(change) = self.write(operation, file, &revision, records)? {
                return Ok(Some(change));
            }
        }
        Err(FileProblem::new(
            &file.path,
            "the host keeps writing this file; quit the host and try again",
        ))
    }

    /// None if the host wrote the file after we read it.
    fn write(
        &self,
        operation: &HostOperation,
        file: &ConfigFile,
        revision: &Revision,
        records: &mut Records,
    ) -> Result<Option<FileChange>, FileProblem> {
        let before = revision.before.as_deref();
        let after = revision.after.as_deref();
        let mut change = revision.describe(file);
        if before == after {
            return Ok(Some(change));
        }
        if let Some(folder) = file.path.parent() {
            fs::create_dir_all(folder).map_err(|error| FileProblem::new(folder, format!("cannot be made: {error}")))?;
        }
        // A file that goes away held nothing but our own entries.
        if let Some(bytes) = before.filter(|_| self.options.backup && after.is_some()) {
            change.backup = match self.take_backup(&file.path, bytes, operation.protects()) {
                // Unprotect loses nothing of the user's, so a home folder that cannot be written does not stop it.
                Err(_) if matches!(operation, HostOperation::Unprotect { .. }) && is_in_work_tree(&file.path) => None,
                taken => Some(taken?),
            };
        }
        let swapped = disk::swap(&file.path, before, after);
        if !matches!(swapped, Ok(true)) {
            change.backup.iter().for_each(|unused| drop(fs::remove_file(unused)));
        } else if after.is_none() {
            let made = file
                .path
                .ancestors()
                .skip(1)
                .take_while(|folder| records.ledger.folders.contains(*folder));
            made.for_each(|folder| drop(fs::remove_dir(folder)));
        } else if let Some(backup) = change.backup.as_ref().filter(|_| operation.protects()) {
            self.note_original(file, backup, records);
        }
        Ok(swapped?.then_some(change))
    }

    /// Writes only what differs, as the user may edit the routes file too.
    fn save_routes(&self, old: &Routes, new: &Routes) -> Result<(), FileProblem> {
        if old == new {
            return Ok(());
        }
        let path = self.routes_file();
        fs::create_dir_all(path.parent().unwrap_or(&path)).map_err(|error| FileProblem::new(&path, error))?;
        let saved = Routes::update_file(&path, |saved| {
            let is_gone = |id: &String| old.routes.contains_key(id) && !new.routes.contains_key(id);
            saved.routes.retain(|id, _| !is_gone(id));
            saved.origins.retain(|id, _| !is_gone(id));
            for (id, upstream) in new
                .routes
                .iter()
                .filter(|(id, upstream)| old.routes.get(*id) != Some(upstream))
            {
                saved.routes.insert(id.clone(), upstream.clone());
                saved
                    .origins
                    .extend(new.origins.get(id).map(|origin| (id.clone(), origin.clone())));
            }
        });
        saved.map(drop).map_err(|error| FileProblem::new(path, error))
    }

    /// Drops our routes that no file uses any more, and brings back those that a restored backup needs.
    fn tidy_routes(&self, found: &Found, records: &Records) -> Result<(), FileProblem> {
        let mut routes = records.routes.clone();
        let mut used = BTreeSet::new();
        let mut all_read = true;
        for file in &found.files {
            let Ok(document) = disk::document(&file.path) else {
                all_read &= !records.ledger.files.contains_key(&file.path);
                continue;
            };
            for entry in entries(file, &document) {
                if let Some(Routing::Ours { id, upstream, .. }) =
                    entry.direct_url().map(|url| self.routing(records, url))
                {
                    routes.routes.insert(id.clone(), upstream);
                    routes.origins.entry(id.clone()).or_insert(RouteOrigin {
                        host: file.host.id.into(),
                        server: entry.label,
                    });
                    used.insert(id);
                }
            }
        }
        // A route without a note is the only record of its upstream, so it stays.
        routes
            .routes
            .retain(|id, _| !all_read || used.contains(id) || !records.ledger.routes.contains_key(id));
        if records.can_route {
            self.save_routes(&records.routes, &routes)
        } else {
            Ok(())
        }
    }
}

fn missing_folders(file: &Path) -> impl Iterator<Item = PathBuf> {
    file.ancestors()
        .skip(1)
        .take_while(|folder| !folder.exists())
        .map(Into::into)
}
