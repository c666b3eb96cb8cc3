//! Works out what an operation makes of each file. Nothing is written here.

use crate::discover::{ConfigFile, Found};
use crate::draft::Draft;
use crate::ledger::Ledger;
use crate::routing::Records;
use crate::{
    FileChange, FileProblem, HostOperation, HostOutcome, HostSelection, Hosts, disk, hooks, mask, shell_server,
};

/// One file before and after. None stands for no file.
#[derive(Default)]
pub(crate) struct Revision {
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    pub summary: Vec<String>,
    pub revived: Vec<String>,
    pub dropped: Vec<String>,
}

impl Revision {
    pub fn describe(&self, file: &ConfigFile) -> FileChange {
        FileChange {
            host: file.host.id.into(),
            path: file.path.clone(),
            scope: file.scope,
            summary: self.summary.clone(),
            revived: self.revived.clone(),
            dropped: self.dropped.clone(),
            diff: mask::diff(&file.path, self.before.as_deref(), self.after.as_deref()),
            warning: file.warning(),
            backup: None,
        }
    }
}

impl Hosts {
    /// What [`Hosts::apply`] would do now.
    pub fn plan(&self, operation: &HostOperation) -> HostOutcome {
        if let Err(problem) = self.check_ledger(operation) {
            return HostOutcome::failed(problem);
        }
        let (mut records, found, mut outcome) = self.prepare(operation);
        outcome.errors.extend(self.ask_network(operation, &found, &mut records));
        for file in found.files.iter().filter(|file| operation.touches(file)) {
            match self.revise(operation, &found, file, &mut records) {
                Ok(revision) => outcome.changes.extend(revision.map(|revision| revision.describe(file))),
                Err(problem) => outcome.errors.push(problem),
            }
        }
        outcome
    }

    /// Protect must not write over a ledger that it cannot read, as unprotect finds project files by it.
    pub(crate) fn check_ledger(&self, operation: &HostOperation) -> Result<(), FileProblem> {
        if operation.protects() {
            Ledger::load(&self.ledger_file())?;
        }
        Ok(())
    }

    pub(crate) fn prepare(&self, operation: &HostOperation) -> (Records, Found, HostOutcome) {
        let mut records = self.records();
        let mut ledger = records.ledger.clone();
        // An entry that still points at us would stop working once the firewall is removed.
        if matches!(operation, HostOperation::Unprotect { .. }) {
            ledger.forgotten.clear();
        }
        let found = self.survey(&ledger);
        for file in &found.files {
            records.ledger.labels.extend(file.labels.clone());
        }
        let mut errors = [
            &records.errors[..],
            &found.errors,
            &operation.selection().unknown_names(&found),
        ]
        .concat();
        if let HostOperation::Restore {
            backup: Some(chosen), ..
        } = operation
            && !found
                .files
                .iter()
                .any(|file| operation.touches(file) && self.is_backup_of(chosen, file))
        {
            errors.push(FileProblem::new(
                chosen,
                "this is not a backup of a selected config file",
            ));
        }
        (
            records,
            found,
            HostOutcome {
                changes: Vec::new(),
                errors,
            },
        )
    }

    /// None if there is nothing to do. New routes and notes go into `records`.
    pub(crate) fn revise(
        &self,
        operation: &HostOperation,
        found: &Found,
        file: &ConfigFile,
        records: &mut Records,
    ) -> Result<Option<Revision>, FileProblem> {
        let before = disk::read(&file.path)?;
        if let HostOperation::Restore { backup: chosen, .. } = operation {
            let backup = match chosen {
                Some(chosen) if self.is_backup_of(chosen, file) => Some(chosen.clone()),
                Some(_) => return Ok(None),
                None => self.original(file, records),
            };
            // Without a backup, as for a file that protect made, unprotecting is the way back.
            if let Some(backup) = backup {
                return self.restored(file, records, before, &backup);
            }
        }
        let mut draft = Draft {
            document: disk::parse(&file.path, before.as_deref())?,
            exists: before.is_some(),
            notes: records.ledger.files.get(&file.path).cloned().unwrap_or_default(),
            summary: Vec::new(),
        };
        if operation.protects() {
            self.protect(operation.selection(), found, file, records, &mut draft)?;
        } else {
            self.unprotect(operation.selection(), file, records, &mut draft)?;
        }
        if draft.summary.is_empty() {
            return Ok(None);
        }
        records.ledger.files.insert(file.path.clone(), draft.notes);
        if operation.protects() {
            records.ledger.forgotten.remove(&file.path);
        }
        let after = draft.exists.then(|| draft.document.text.into_bytes());
        Ok(Some(Revision {
            before,
            after,
            summary: draft.summary,
            ..Revision::default()
        }))
    }

    fn protect(
        &self,
        selection: &HostSelection,
        found: &Found,
        file: &ConfigFile,
        records: &mut Records,
        draft: &mut Draft,
    ) -> Result<(), FileProblem> {
        self.protect_local_servers(file, selection, records, draft)?;
        self.protect_remote_servers(file, selection, records, draft)?;
        if selection.shell && found.shell_files(file.host).iter().any(|other| other.path == file.path) {
            self.register_shell(file, draft)?;
        }
        let is_wanted = file
            .hook_hosts
            .iter()
            .any(|host| selection.has_host(host.id) && found.installed.contains(&host.id));
        match file.hook() {
            Some(hook) if is_wanted && selection.has_hooks() => self.install_hook(hook, draft),
            _ => Ok(()),
        }
    }

    fn unprotect(
        &self,
        selection: &HostSelection,
        file: &ConfigFile,
        records: &Records,
        draft: &mut Draft,
    ) -> Result<(), FileProblem> {
        if let Some(hook) = file.hook().filter(|_| selection.has_hooks()) {
            hooks::remove_hook(hook, draft)?;
        }
        if selection.shell || selection.local {
            shell_server::unregister_shell(file, selection, draft)?;
        }
        self.unprotect_remote_servers(file, selection, records, draft)?;
        self.unprotect_local_servers(file, selection, draft)
    }
}
