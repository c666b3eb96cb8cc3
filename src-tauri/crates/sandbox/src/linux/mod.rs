//! Linux: Landlock for files, programs and signals; seccomp for the network. Neither needs root or a user namespace.

mod entry;
mod filter;
mod images;
mod kernel;
mod rules;
mod supervisor;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::sync::Arc;

use filter::Filter;
use images::Images;
pub(crate) use kernel::System;
use rules::Readable;
use supervisor::Supervisor;

use crate::sandbox::Plan;

/// Everything that a child needs in order to enter the sandbox, and that its supervisor needs afterwards.
struct Prepared {
    ruleset: Option<OwnedFd>,
    filter: Filter,
    images: Images,
    readable: Readable,
    plan: Plan,
}

pub(crate) struct Jail(Arc<Prepared>);

impl Jail {
    pub(crate) fn new(system: System, plan: Plan, notes: &mut Vec<String>) -> io::Result<Self> {
        let images = Images::new(&plan);
        let mut readable = Readable::default();
        let ruleset = if system.landlock > 0 {
            Some(rules::ruleset(system, &plan, &images.loaders, &mut readable)?)
        } else {
            None
        };
        if plan.agent.is_none() || !system.reads_callers() {
            notes.extend(plan.files.iter().flat_map(rules::notes));
        }
        Ok(Self(Arc::new(Prepared {
            ruleset,
            filter: Filter::new(system, &plan),
            images,
            readable,
            plan,
        })))
    }

    pub(crate) fn command(&self, program: OsString, new: impl FnOnce(OsString) -> Command) -> io::Result<Command> {
        let channel = self.0.filter.supervised.then(|| self.start_supervisor()).transpose()?;
        let mut command = new(program);
        entry::on_start(&mut command, Arc::clone(&self.0), channel);
        Ok(command)
    }

    fn start_supervisor(&self) -> io::Result<UnixStream> {
        let (ours, childs) = UnixStream::pair()?;
        let prepared = Arc::clone(&self.0);
        std::thread::Builder::new().name("supervisor".into()).spawn(move || {
            if let Some((program, listener)) = entry::receive_listener(ours) {
                Supervisor::new(listener, program, &prepared).run();
            }
        })?;
        Ok(childs)
    }
}
