//! `run`: a whole agent in the sandbox. This process stays outside, as its proxy, its supervisor and its broker.

mod broker;
mod foreground;
pub mod handover;
mod network;
mod project;
mod record;

use std::ffi::OsString;
use std::io;
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use af_guard::{Guard, Origin};
use af_sandbox::{Agent, Report, Request, Sandbox, SandboxError};
use af_store::{Home, Run};

use self::broker::Broker;
use self::network::Asker;
use self::project::Project;
use self::record::Record;
use crate::child;
use crate::contain::{self, Flags, Launch};

/// An agent to start, with what the catalog knows about it.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub command: Vec<OsString>,
    pub flags: Flags,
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

/// Runs the agent to its end, and gives its exit code.
pub fn run(guard: &Arc<Guard>, origin: &Origin, options: Options) -> Result<u8, RunError> {
    let home = guard.home();
    let broker = Broker::open(home).map_err(|error| RunError::Broker(home.dir().into(), error))?;
    let program = options.command.first().cloned().unwrap_or_default();
    let record = Arc::new(Record::new(guard, origin, &program, options.has_hooks));
    let request = request(guard, origin, options, &broker)?;
    let sandbox = Sandbox::new(request, Asker::new(guard, origin, &record))
        .inspect_err(|error| contain::log_refusal_to_start(guard, origin, error))?;
    sandbox.report().notes.iter().for_each(|note| tracing::warn!("{note}"));
    let _listed = contain::announce(guard, origin, sandbox.report());
    record.start(sandbox.report());

    let helpers = Arc::default();
    let code = broker
        .serve(&helpers, &record, sandbox.proxy())
        .and_then(|()| sandbox.command(child::command))
        .and_then(|command| foreground::run(command, &helpers));
    record.end();
    code.map_err(|error| RunError::Start(program, error))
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
    // That list is for servers. An agent's work is to run programs.
    request.policy.programs.clear();
    request.flags.hosts.extend(project.remotes);
    request
        .flags
        .hosts
        .extend(options.urls.iter().filter_map(|url| destination(url)));
    request.agent = Some(Agent {
        project: project.root,
        repository: project.repository,
        state: options.state,
        readable: options.readable.into_iter().chain(ours).collect(),
        // The broker starts this program outside.
        read_only: [options.read_only, project.read_only, vec![std::env::current_exe()?]].concat(),
        broker: broker.socket().into(),
    });
    Ok(request)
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
