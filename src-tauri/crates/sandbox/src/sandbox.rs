//! Turns a request into commands that start contained, and a report of what holds.

use std::ffi::OsString;
use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::SandboxError;
use crate::egress::{Egress, Refusal};
use crate::files::{Area, FilePlan};
use crate::hosts::HostList;
use crate::launcher::Launcher;
use crate::programs::ProgramPlan;
use crate::report::{Limit, LimitStatus, Report};
use crate::request::{Request, uncontainable};
use crate::system::{Jail, System};

/// The limits that a system is to enforce.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub network: bool,
    pub proxy: Option<SocketAddr>,
    pub files: Option<FilePlan>,
    pub programs: Option<ProgramPlan>,
    pub processes: bool,
}

/// Keep it for as long as the server runs: it owns the proxy and any private temp folder.
pub struct Sandbox {
    request: Request,
    report: Report,
    advice: Option<String>,
    jail: Option<Jail>,
    _egress: Option<Egress>,
    _temp: Option<TempDir>,
}

impl Sandbox {
    /// Fails if a limit that was asked for cannot be enforced, unless best effort is chosen.
    /// A request that asks for nothing costs nothing, and gives plain commands.
    pub fn new(request: Request, on_refusal: impl Fn(&Refusal) + Send + Sync + 'static) -> Result<Self, SandboxError> {
        Self::on(System::detect, request, on_refusal)
    }

    pub(crate) fn on(
        system: impl FnOnce() -> System,
        request: Request,
        on_refusal: impl Fn(&Refusal) + Send + Sync + 'static,
    ) -> Result<Self, SandboxError> {
        let report = Report {
            contain: request.contain,
            policy: request.policy.clone(),
            ..Report::default()
        };
        let mut sandbox = Self {
            request,
            report,
            advice: None,
            jail: None,
            _egress: None,
            _temp: None,
        };
        if Limit::ALL.into_iter().any(|limit| sandbox.request.asks(limit)) {
            sandbox.build(system(), on_refusal)?;
        }
        Ok(sandbox)
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    /// What to tell the user if the server fails to start.
    pub fn advice(&self) -> Option<&str> {
        self.advice.as_deref()
    }

    /// The request's command, good for one start. `new` makes a plain command for a program, as `Command::new` does.
    /// The caller starts it in the request's working directory, as the leader of a new process group.
    pub fn command(&self, new: impl FnOnce(OsString) -> Command) -> io::Result<Command> {
        let (program, arguments) = self.request.command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = match &self.jail {
            Some(jail) => jail.command(program.clone(), new)?,
            None => new(program.clone()),
        };
        command.args(arguments).envs(self.request.env.iter().cloned());
        Ok(command)
    }

    fn build(
        &mut self,
        system: System,
        on_refusal: impl Fn(&Refusal) + Send + Sync + 'static,
    ) -> Result<(), SandboxError> {
        let granted = [self.request.policy.hosts.as_slice(), &self.request.flags.hosts].concat();
        let hosts = if self.request.asks(Limit::Network) {
            HostList::parse(&granted)?
        } else {
            HostList::default()
        };
        let can_proxy = self.settle_limits(system)?;
        if !self.report.is_sandboxed() {
            return Ok(());
        }
        let launcher = Launcher::of(&self.request);
        let holds = |limit| self.report.holds(limit);
        let mut plan = Plan {
            network: holds(Limit::Network),
            proxy: None,
            files: holds(Limit::Files).then(|| FilePlan::new(&self.request, launcher.as_ref())),
            programs: holds(Limit::Programs).then(|| ProgramPlan::new(&self.request, launcher.as_ref())),
            processes: holds(Limit::Processes),
        };
        if plan.network {
            if let Some(launcher) = &launcher
                && let Some((name, value)) = launcher.offline_switch(&self.request, &hosts)
            {
                self.request.env.push((name.into(), value.into()));
                self.advice = Some(launcher.offline_advice());
            }
            // It runs even with no host granted, so that the user learns which ones the server wants.
            if can_proxy {
                let egress = Egress::start(hosts, on_refusal)?;
                self.request.env.extend(
                    egress
                        .environment()
                        .into_iter()
                        .map(|(name, value)| (name.into(), value.into())),
                );
                plan.proxy = Some(egress.address);
                self.report.hosts = granted;
                self._egress = Some(egress);
            }
        }
        if let Some(files) = &mut plan.files {
            self.ensure_temp(files)?;
            self.request
                .env
                .extend(launcher.as_ref().and_then(Launcher::folder_switch));
            self.report.writable = texts(files.writable.iter().chain(&files.temp).map(|area| &area.root));
            self.report.notes.append(&mut files.notes);
        }
        if let Some(programs) = &mut plan.programs {
            self.report.programs = texts(&programs.files);
            self.report.notes.append(&mut programs.notes);
        }
        self.jail = Some(Jail::new(system, &plan, &mut self.report.notes)?);
        Ok(())
    }

    /// Fills in which limits hold, and tells whether the proxy can be reached.
    fn settle_limits(&mut self, system: System) -> Result<bool, SandboxError> {
        let mut support = system.support();
        let obstacle = uncontainable(&self.request.command);
        if let Some(reason) = &obstacle {
            support.limits = Limit::ALL
                .map(|limit| LimitStatus {
                    limit,
                    holds: false,
                    reason: reason.clone(),
                })
                .into();
        }
        let can_proxy = support
            .limits
            .iter()
            .any(|status| status.limit == Limit::Hosts && status.holds);
        self.report.mechanism = support.mechanism;
        self.report.limits = support
            .limits
            .into_iter()
            .filter(|status| self.request.asks(status.limit))
            .collect();
        match self.report.missing() {
            Some(missing) if !(self.request.policy.best_effort || self.request.flags.best_effort) => {
                Err(SandboxError::Unenforceable(missing))
            }
            _ => Ok(can_proxy),
        }
    }

    /// Landlock lets nothing be created beside a protected path, so a temp folder that holds one is of no use.
    fn ensure_temp(&mut self, files: &mut FilePlan) -> io::Result<()> {
        let usual = self.request.temp_dir().canonicalize().ok();
        if files
            .temp
            .iter()
            .any(|area| Some(&area.root) == usual.as_ref() && area.except.is_empty())
        {
            return Ok(());
        }
        let parent = files.temp.first().map_or(Path::new("/tmp"), |area| &area.root);
        let folder = tempfile::Builder::new().prefix("agent-firewall-").tempdir_in(parent)?;
        files.temp.push(Area {
            root: folder.path().into(),
            except: Vec::new(),
        });
        self.request.env.push(("TMPDIR".into(), folder.path().into()));
        self._temp = Some(folder);
        Ok(())
    }
}

fn texts<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<String> {
    paths.into_iter().map(|path| path.display().to_string()).collect()
}
