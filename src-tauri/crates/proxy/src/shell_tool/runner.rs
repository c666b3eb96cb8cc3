//! Runs commands, each in the sandbox that the mode and the policy call for at that moment.

use std::io::{self, Read, Write};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use af_sandbox::{Report, Sandbox, SandboxError};
use af_store::RunGuard;
use parking_lot::Mutex;

use super::Options;
use super::output::Output;
use super::shell::Shell;
use crate::child::{self, Tree};
use crate::contain::{self, Launch};
use af_guard::{Guard, Origin};

const TICK: Duration = Duration::from_millis(50);
/// How long the end of the output is waited for after the shell has gone. A background job may keep it open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(1);

enum Happening {
    Output(Vec<u8>),
    Exited(u8),
}

/// Gives each command its sandbox.
type Sandboxes = Box<dyn Fn() -> Result<Sandbox, SandboxError> + Send + Sync>;

pub(super) struct Runner {
    pub shell: Shell,
    sandboxes: Sandboxes,
    timeout: Duration,
    max_output: usize,
    /// Commands that have left jobs running. Those end with the server.
    background: Mutex<Vec<(Tree, Sandbox)>>,
}

impl Runner {
    pub(super) fn new(
        shell: Shell,
        guard: Arc<Guard>,
        origin: Origin,
        options: &Options,
    ) -> Result<Self, SandboxError> {
        let launch = launch(&shell, options);
        let first = contain::sandbox(&guard, &origin, &launch)?;
        contain::warn_of_cuts(&guard, &origin, &first);
        let report = first.report().clone();
        let run = contain::announce(&guard, &origin, &report);
        // The sandbox that the app shows for this server.
        let listed: Mutex<(Report, Option<RunGuard>)> = Mutex::new((report, run));
        let sandboxes = move || {
            let sandbox = contain::sandbox(&guard, &origin, &launch)?;
            let report = sandbox.report();
            let mut listed = listed.lock();
            if listed.0.needs_restart(report.contain, &report.policy) {
                *listed = (report.clone(), contain::announce(&guard, &origin, report));
            }
            Ok(sandbox)
        };
        Ok(Self::with(shell, Box::new(sandboxes), options))
    }

    /// For a server that is already inside an agent's sandbox.
    pub(super) fn inside_agent(shell: Shell, options: &Options) -> Result<Self, SandboxError> {
        let launch = launch(&shell, options);
        contain::sandbox_inside_agent(&launch)?;
        Ok(Self::with(
            shell,
            Box::new(move || contain::sandbox_inside_agent(&launch)),
            options,
        ))
    }

    fn with(shell: Shell, sandboxes: Sandboxes, options: &Options) -> Self {
        Self {
            shell,
            sandboxes,
            timeout: options.timeout,
            max_output: options.max_output,
            background: Mutex::default(),
        }
    }

    /// The output; or, as an error, the output and what went wrong.
    pub(super) fn run(&self, script: &str, cancelled: &AtomicBool) -> Result<String, String> {
        // bash would drop it, and so run other text than was judged.
        if script.contains('\0') {
            return Err("the command holds a NUL character, which bash cannot run".into());
        }
        let sandbox = (self.sandboxes)().map_err(|error| format!("firewall BLOCK [containment]: {error}"))?;
        let (tree, happenings) = start(&self.shell, &sandbox, script)
            .map_err(|error| format!("cannot run {}: {error}", self.shell.program.display()))?;
        let mut output = Output::new(self.max_output);
        let code = collect(&happenings, &mut output, self.timeout, cancelled);

        let mut background = self.background.lock();
        background.extend(code.map(|_| (tree, sandbox)));
        background.retain(|(tree, _)| tree.is_running());
        let failure = match code {
            Some(0) => return Ok(output.into_text()),
            Some(code) => format!("exit status {code}"),
            None => format!("timed out after {} s", self.timeout.as_secs()),
        };
        Err(format!("{}\n{failure}", output.into_text().trim()).trim_start().into())
    }
}

fn launch(shell: &Shell, options: &Options) -> Launch {
    Launch {
        command: vec![shell.program.clone().into()],
        flags: options.flags.clone(),
        ..Launch::default()
    }
}

fn start(shell: &Shell, sandbox: &Sandbox, script: &str) -> io::Result<(Tree, Receiver<Happening>)> {
    // One pipe for both streams keeps them in the order in which they were written.
    let (reader, writer) = io::pipe()?;
    let mut command = sandbox.command(child::command)?;
    shell.run_input(&mut command);
    command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
    let (tree, mut process) = Tree::spawn_session(&mut command)?;
    let mut input = process.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
    let script = script.to_owned();
    // It fails only if the shell has gone, which its exit code then tells.
    thread::Builder::new().spawn(move || input.write_all(script.as_bytes()).is_ok())?;
    let (tell, happenings) = mpsc::sync_channel(4);
    let exited = tell.clone();
    thread::Builder::new().spawn(move || {
        exited
            .send(Happening::Exited(process.wait().map_or(1, child::exit_code)))
            .is_ok()
    })?;
    thread::Builder::new().spawn(move || forward(reader, &tell))?;
    Ok((tree, happenings))
}

/// Reads on when nobody listens any more, so that a background job does not die of a closed pipe.
fn forward(mut reader: impl Read, tell: &SyncSender<Happening>) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(count @ 1..) = reader.read(&mut buffer) {
        let _ = tell.send(Happening::Output(buffer[..count].to_vec()));
    }
}

/// The exit code, or none if the command ran out of time or was cancelled.
fn collect(
    happenings: &Receiver<Happening>,
    output: &mut Output,
    mut patience: Duration,
    cancelled: &AtomicBool,
) -> Option<u8> {
    let mut since = Instant::now();
    let mut code = None;
    while since.elapsed() < patience && !cancelled.load(Ordering::Relaxed) {
        match happenings.recv_timeout(TICK) {
            Ok(Happening::Output(bytes)) => output.push(&bytes),
            Ok(Happening::Exited(exit)) => (since, patience, code) = (Instant::now(), LAST_OUTPUT, Some(exit)),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => break,
        }
    }
    code
}
