//! `run`: a whole agent in the sandbox. This process stays outside, as its proxy, its supervisor and its broker.

mod broker;
mod foreground;
mod guarded;
pub mod handover;
mod network;
mod project;
mod record;
mod staged;

use std::ffi::OsString;
use std::io;
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use af_guard::{Guard, Origin};
use af_sandbox::{Agent, Report, Request, Sandbox, SandboxError};
use af_store::{Home, Run};

use self::broker::Broker;
pub use self::foreground::Ending;
use self::guarded::RefusedChanges;
use self::network::Asker;
use self::project::Project;
use self::record::Record;
use self::staged::Staged;
use crate::child;
use crate::contain::{self, Flags, Launch};

/// An agent to start, with what the catalog knows about it.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub command: Vec<OsString>,
    pub flags: Flags,
    /// Its own API, as grants spell it.
    pub hosts: Vec<String>,
    /// The URLs of further APIs that it may reach.
    pub urls: Vec<String>,
    pub state: Vec<PathBuf>,
    pub readable: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
    /// Whether its hooks will tell us its sessions.
    pub has_hooks: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
    #[error("cannot open the broker's socket in {}", .0.display())]
    Broker(PathBuf, #[source] io::Error),
    #[error("cannot start {}", .0.display())]
    Start(OsString, #[source] io::Error),
}

/// Runs the agent to its end.
pub fn run(guard: &Arc<Guard>, origin: &Origin, options: Options) -> Result<Ending, RunError> {
    let home = guard.home();
    let broker = Broker::open(home).map_err(|error| RunError::Broker(home.dir().into(), error))?;
    let program = options.command.first().cloned().unwrap_or_default();
    let record = Arc::new(Record::new(guard, origin, &program, options.has_hooks));
    let request = request(guard, origin, options, &broker)?;
    let refused = Arc::new(RefusedChanges::default());
    let sandbox = Sandbox::new(request, Asker::new(guard, origin, &record, &refused))
        .inspect_err(|error| contain::log_refusal_to_start(guard, origin, error))?;
    sandbox.report().notes.iter().for_each(|note| tracing::warn!("{note}"));
    contain::warn_of_cuts(guard, origin, &sandbox);
    let _listed = contain::announce(guard, origin, sandbox.report());
    record.start(sandbox.report());

    let here = std::env::current_dir().unwrap_or_default();
    let read_staged = || Staged::read(&here, sandbox.guarded());
    // Linux tells us of each refusal as it happens.
    let staged = (!cfg!(target_os = "linux")).then(read_staged);

    let helpers = Arc::default();
    let ending = broker
        .serve(&helpers, &record, sandbox.proxy())
        .and_then(|()| sandbox.command(child::command))
        .and_then(|command| foreground::run(command, &helpers));
    record.end();
    for file in staged.iter().flat_map(|earlier| read_staged().left_behind(earlier)) {
        refused.add(&file, true);
        record.refused_change(&file);
    }
    refused.advice(&here).iter().for_each(|line| tracing::warn!("{line}"));
    ending.map_err(|error| RunError::Start(program, error))
}

fn request(guard: &Guard, origin: &Origin, options: Options, broker: &Broker) -> Result<Request, SandboxError> {
    let launch = Launch {
        command: options.command,
        flags: options.flags,
        ..Launch::default()
    };
    let mut request = contain::request(guard, origin, &launch)?;
    let project = Project::find(&request.cwd, &request.user_home);
    let stable_binary = guard.home().stable_binary();
    let ours = [stable_binary.parent(), broker.socket().parent()];
    let ours = ours.into_iter().flatten().map(Path::to_owned);
    request.contain = true;
    if !request.policy.programs.is_empty() {
        tracing::warn!("containment.programs in your or the project's policy limits servers, and not this agent.");
        request.policy.programs.clear();
    }
    if let Some(listed) = &request.ceiling.programs {
        let listed = listed.join(", ");
        tracing::warn!("The administrator's policy lets the agent start only its hooks and these programs: [{listed}]");
    }
    let urls = options.urls.iter().filter_map(|url| destination(url)).collect();
    request.agent = Some(Agent {
        project: project.root,
        repository: project.repository,
        state: options.state,
        readable: options.readable.into_iter().chain(ours).collect(),
        // The broker starts this program outside.
        read_only: [options.read_only, project.read_only, vec![std::env::current_exe()?]].concat(),
        hosts: [options.hosts, project.remotes, urls].concat(),
        hook_programs: hook_programs(guard.home(), options.has_hooks)?,
        broker: broker.socket().into(),
    });
    Ok(request)
}

/// Our own program, and the shells through which hosts start their hooks.
fn hook_programs(home: &Home, has_hooks: bool) -> io::Result<Vec<PathBuf>> {
    let mut programs = vec![std::env::current_exe()?, home.stable_binary()];
    if has_hooks {
        programs.extend(["/bin/sh", "/bin/bash"].map(PathBuf::from));
        programs.extend(std::env::var_os("SHELL").map(PathBuf::from));
    }
    Ok(programs)
}

/// `HOST:PORT`, as a grant spells it.
fn destination(url: &str) -> Option<String> {
    let url = url::Url::parse(url).ok()?;
    let authority = format!("{}:{}", url.host_str()?, url.port_or_known_default()?);
    af_sandbox::Destination::parse(&authority).map(|destination| destination.to_string())
}

/// For a process that the broker has started: the sandbox that the server which it judges runs in.
pub fn shared_report(home: &Home) -> Report {
    let runs = Run::list(home).unwrap_or_default();
    let agent = runs
        .into_iter()
        .find(|run| run.pid == std::os::unix::process::parent_id());
    let report = agent.and_then(|run| serde_json::from_value(run.containment).ok());
    Report {
        notes: vec!["It runs inside the sandbox of the agent that started it, and has that agent's grants.".into()],
        ..report.unwrap_or_default()
    }
}

/// For a process that the broker has started: fails unless the sandbox behind `proxy` may reach the server.
pub fn check_reachable(proxy: SocketAddr, target: &crate::bridge::Target) -> io::Result<()> {
    use std::io::{BufRead, Write};

    let destination = destination(target.url.as_str()).ok_or_else(|| io::Error::other("the URL names no host"))?;
    let mut stream = TcpStream::connect(proxy)?;
    write!(stream, "CONNECT {destination} HTTP/1.1\r\n\r\n")?;
    let mut status = String::new();
    io::BufReader::new(stream).read_line(&mut status)?;
    match status.split(' ').nth(1) {
        Some("200") => Ok(()),
        Some("403") => Err(io::Error::other(format!(
            "{destination} is not granted to this sandbox"
        ))),
        _ => Err(io::Error::other(format!("{destination} cannot be reached"))),
    }
}
