//! Turns a request into commands that start contained, and a report of what holds.

use std::ffi::OsString;
use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use crate::command_line::uncontainable;
use crate::files::{self, Area, FilePlan};
use crate::launcher::{Launcher, Tool};
use crate::network::{Egress, Gate, Gatekeeper, HostList};
use crate::programs::ProgramPlan;
use crate::refused::Refused;
use crate::report::{Limit, LimitStatus, Report};
use crate::request::{Agent, Request};
use crate::system::{Jail, System};
use crate::{SandboxError, npmrc, playwright};

/// The limits that a system is to enforce.
#[derive(Default)]
pub(crate) struct Plan {
    pub network: bool,
    pub proxy: Option<SocketAddr>,
    pub gate: Option<Arc<Gate>>,
    pub files: Option<FilePlan>,
    pub programs: Option<ProgramPlan>,
    pub processes: bool,
    pub agent: Option<Agent>,
    pub refused: Arc<Refused>,
}

/// Keep it for as long as the server runs: it owns the proxy and any private temp folder.
pub struct Sandbox {
    request: Request,
    report: Report,
    advice: Option<String>,
    cuts: Vec<String>,
    guarded: Vec<PathBuf>,
    refused: Arc<Refused>,
    jail: Option<Jail>,
    egress: Option<Egress>,
    temp: Option<TempDir>,
}

impl Sandbox {
    /// Fails if a limit that was asked for cannot be enforced, unless best effort is chosen.
    /// A request that asks for nothing costs nothing, and gives plain commands.
    pub fn new(request: Request, keeper: impl Gatekeeper + 'static) -> Result<Self, SandboxError> {
        Self::on(System::detect, request, keeper)
    }

    pub(crate) fn on(
        system: impl FnOnce() -> System,
        request: Request,
        keeper: impl Gatekeeper + 'static,
    ) -> Result<Self, SandboxError> {
        let report = Report {
            contain: request.contain,
            agent: request.agent.is_some(),
            policy: request.policy.clone(),
            ..Report::default()
        };
        let mut sandbox = Self {
            request,
            report,
            advice: None,
            cuts: Vec::new(),
            guarded: Vec::new(),
            refused: Arc::default(),
            jail: None,
            egress: None,
            temp: None,
        };
        sandbox.cuts = sandbox.request.cut_to_ceiling();
        if Limit::ALL.into_iter().any(|limit| sandbox.request.asks(limit)) {
            sandbox.build(system(), Box::new(keeper))?;
        }
        Ok(sandbox)
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    /// What the command line asked for, and the administrator's ceiling does not grant in full.
    pub fn cuts(&self) -> &[String] {
        &self.cuts
    }

    /// The places in an agent's project that it may not change.
    pub fn guarded(&self) -> &[PathBuf] {
        &self.guarded
    }

    /// What to tell the user if the server fails; `None` if the sandbox is not known to have been in its way.
    pub fn advice(&self) -> Option<String> {
        let refused = self.refused.list();
        let refused = (!refused.is_empty()).then(|| {
            format!(
                "The sandbox refused: {}. Grant what the server needs, or take it out of containment in Servers or \
                 with containment.enabled: false in its section of the policy.",
                refused.join("; ")
            )
        });
        let sentences: Vec<_> = self.advice.iter().cloned().chain(refused).collect();
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    /// The address of the proxy, if the sandbox has one.
    pub fn proxy(&self) -> Option<SocketAddr> {
        self.egress.as_ref().map(|egress| egress.address)
    }

    /// The request's command, good for one start. `new` makes a plain command for a program, as `Command::new` does.
    /// The caller starts it in the request's working directory, and a server as the leader of a new process group.
    pub fn command(&self, new: impl FnOnce(OsString) -> Command) -> io::Result<Command> {
        let (program, arguments) = self.request.command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = match &self.jail {
            Some(jail) => jail.command(program.clone(), new)?,
            None => new(program.clone()),
        };
        command.args(arguments).envs(self.request.env.iter().cloned());
        Ok(command)
    }

    fn build(&mut self, system: System, keeper: Box<dyn Gatekeeper>) -> Result<(), SandboxError> {
        let granted = [self.request.policy.hosts.clone(), self.request.fixed_hosts()].concat();
        let hosts = if self.request.asks(Limit::Network) {
            HostList::parse(&granted)?
        } else {
            HostList::default()
        };
        let can_proxy = self.settle_limits(system)?;
        if !self.report.is_sandboxed() {
            return Ok(());
        }
        let agent = self.request.agent.clone().map(|agent| Agent {
            broker: files::resolve(&agent.broker),
            ..agent
        });
        let launcher = Launcher::of(&self.request).filter(|_| agent.is_none());
        let is_playwright = playwright::is_started_by(&self.request, launcher.as_ref());
        if is_playwright && self.report.holds(Limit::Files) {
            playwright::give_cache(&mut self.request);
        }
        let holds = |limit| self.report.holds(limit);
        let mut plan = Plan {
            network: holds(Limit::Network),
            proxy: None,
            gate: None,
            files: holds(Limit::Files).then(|| FilePlan::new(&self.request, launcher.as_ref())),
            programs: holds(Limit::Programs).then(|| ProgramPlan::new(&self.request, launcher.as_ref())),
            processes: holds(Limit::Processes),
            agent,
            refused: Arc::clone(&self.refused),
        };
        if plan.network
            && let Some(launcher) = &launcher
            && let Some((name, value)) = launcher.offline_switch(&self.request, &hosts)
        {
            self.request.env.push((name.into(), value.into()));
            self.advice = Some(launcher.offline_advice());
        }
        // It runs even with no host granted, so that the user learns which ones are wanted.
        if plan.network && can_proxy {
            self.start_proxy(&mut plan, keeper)?;
            self.report.hosts = granted;
        }
        if let Some(proxy) = plan.proxy.filter(|_| is_playwright) {
            playwright::give_proxy(&mut self.request, proxy);
        }
        if let Some(files) = &mut plan.files {
            self.ensure_temp(files)?;
            let is_npm = launcher.as_ref().is_some_and(|launcher| launcher.tool == Tool::Npm);
            if is_npm || self.request.agent.is_some() {
                self.copy_npm_settings(files)?;
            }
            self.request
                .env
                .extend(launcher.as_ref().and_then(Launcher::folder_switch));
            self.report.writable = texts(files.changeable().map(|area| &area.root).filter(|root| root.exists()));
            self.report.notes.append(&mut files.notes);
            self.cuts.append(&mut files.cuts);
            self.guarded.clone_from(&files.guarded);
        }
        if let Some(programs) = &mut plan.programs {
            self.report.programs = texts(&programs.files);
            self.report.notes.append(&mut programs.notes);
        }
        self.jail = Some(Jail::new(system, plan, &mut self.report.notes)?);
        Ok(())
    }

    fn start_proxy(&mut self, plan: &mut Plan, keeper: Box<dyn Gatekeeper>) -> io::Result<()> {
        // Only Linux tells us whose a listener is.
        let knows_listeners = plan.agent.is_some() && cfg!(target_os = "linux");
        let gate = Arc::new(Gate::new(self.request.fixed_hosts(), keeper, knows_listeners));
        let egress = Egress::start(Arc::clone(&gate))?;
        let variables = egress.environment().into_iter();
        self.request
            .env
            .extend(variables.map(|(name, value)| (name.into(), value.into())));
        plan.proxy = Some(egress.address);
        plan.gate = Some(gate);
        self.egress = Some(egress);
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
        let folder = self.private_temp(files)?;
        self.request.env.push(("TMPDIR".into(), folder.into()));
        Ok(())
    }

    fn copy_npm_settings(&mut self, files: &mut FilePlan) -> io::Result<()> {
        if let Some(settings) = npmrc::without_credentials(&self.request, files) {
            let copy = self.private_temp(files)?.join("npmrc");
            std::fs::write(&copy, settings)?;
            self.request
                .env
                .extend(npmrc::VARIABLES.map(|name| (name.into(), copy.clone().into())));
        }
        Ok(())
    }

    /// A writable folder that is removed with the sandbox.
    fn private_temp(&mut self, files: &mut FilePlan) -> io::Result<PathBuf> {
        if let Some(folder) = &self.temp {
            return Ok(folder.path().into());
        }
        let parent = files.temp.first().map_or(Path::new("/tmp"), |area| &area.root);
        let folder = tempfile::Builder::new().prefix("agent-firewall-").tempdir_in(parent)?;
        let path = self.temp.insert(folder).path();
        files.temp.push(Area::new(path.into(), []));
        Ok(path.into())
    }
}

fn texts<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<String> {
    paths.into_iter().map(|path| path.display().to_string()).collect()
}
